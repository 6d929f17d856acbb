import { expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { handoff, observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { realRun } from "../support/runner-output.ts";

function checkOf(name: string, lastLines = 0) {
  const { command, output, status } = realRun(name);
  const builder = lastLines
    ? record().bash(`${command} 2>&1 | tail -${lastLines}`, output.trimEnd().split("\n").slice(-lastLines).join("\n"))
    : record().bash(command, output, status);
  return observed(builder).checks()[0];
}

const named = (name: string, lastLines = 0) =>
  checkOf(name, lastLines)?.failures?.map(({ name, place, message }) => `${name} @ ${place ?? ""} :: ${message ?? ""}`);

it.each(
  Object.entries({
    bats: ["adds up @ cart.bats:3 :: `[ 4 -eq 5 ]' failed"],
    bun: [
      "cart > adds up @ bun/cart.test.js:5 :: error: expect(received).toBe(expected); Expected: 5; Received: 4",
      "cart > refund > rejects negatives @ bun/cart.test.js:9 :: TypeError: negative amount",
      "has a label @ bun/cart.test.js:14 :: error: expect(received).toEqual(expected)",
    ],
    "cargo-second": ["bad @ tests/api.rs:2 :: assertion failed: 1 > 2"],
    cargo: [
      'tests::label @  :: Error: "the label is wrong"',
      "tests::refund @ src/lib.rs:11 :: negative amount",
      "tests::total @ src/lib.rs:7 :: assertion `left == right` failed; left: 4; right: 5",
    ],
    ctest: ["total @  :: Failed"],
    "go-verbose": [
      "TestTotal @ cart_test.go:5 :: got 4, want 5",
      "TestRefund/negative_amount @ cart_test.go:9 :: no error",
      "TestLabel @ cart/cart_test.go:13 :: panic: the label is wrong",
    ],
    go: [
      "TestTotal @ cart_test.go:5 :: got 4, want 5",
      "TestRefund/negative_amount @ cart_test.go:9 :: no error",
      "TestLabel @ cart/cart_test.go:13 :: panic: the label is wrong",
    ],
    gradle: [
      "CartTest > refund @ CartTest.java:6 :: java.lang.IllegalStateException",
      "CartTest > total @ CartTest.java:5 :: java.lang.AssertionError",
    ],
    "jest-import": [
      "jest/broken.test.js @ jest/broken.test.js:1 :: Cannot find module './nowhere' from 'jest/broken.test.js'",
    ],
    jest: [
      "cart › adds up @ jest/cart.test.js:5 :: expect(received).toBe(expected); Expected: 5; Received: 4",
      "cart › refund › rejects negatives @ jest/cart.test.js:9 :: TypeError: negative amount",
      "has a label @ jest/cart.test.js:14 :: expect(received).toEqual(expected) // deep equality",
    ],
    maven: [
      "shop.CartTest.refund @ CartTest.java:6 :: java.lang.IllegalStateException: negative amount",
      "shop.CartTest.total @ CartTest.java:5 :: java.lang.AssertionError: expected:<5> but was:<4>",
    ],
    minitest: [
      "CartTest#test_total @ test/cart_test.rb:5 :: Expected: 5; Actual: 4",
      "CartTest#test_refund @ test/cart_test.rb:8 :: ArgumentError: negative amount",
    ],
    mix: [
      "adds up (CartTest) @ test/cart_test.exs:5 :: Assertion with == failed; left: 4; right: 5",
      "refunds (CartTest) @ test/cart_test.exs:8 :: ** (RuntimeError) negative amount",
    ],
    mocha: [
      "has a label @ mocha/cart.js:14 :: AssertionError [ERR_ASSERTION]: the label is wrong",
      "cart > adds up @ mocha/cart.js:5 :: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 4 !== 5",
      "cart > refund > rejects negatives @ mocha/cart.js:9 :: TypeError: negative amount",
    ],
    "node-cancelled": ["hangs @ node/slow.test.js:3 :: test timed out after 50ms"],
    "node-spec-22": [
      "adds up @ node/cart.test.js:5 :: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 4 !== 5",
      "rejects negatives @ node/cart.test.js:9 :: TypeError: negative amount",
      "has a label @ node/cart.test.js:14 :: AssertionError [ERR_ASSERTION]: the label is wrong",
    ],
    "node-spec": [
      "adds up @ node/cart.test.js:5 :: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 4 !== 5",
      "rejects negatives @ node/cart.test.js:9 :: TypeError [Error]: negative amount",
      "has a label @ node/cart.test.js:14 :: AssertionError [ERR_ASSERTION]: the label is wrong",
    ],
    "node-tap": [
      "adds up @ node/cart.test.js:5 :: Expected values to be strictly equal; expected: 5; actual: 4",
      "rejects negatives @ node/cart.test.js:9 :: negative amount",
      "has a label @ node/cart.test.js:14 :: the label is wrong",
    ],
    phpunit: [
      "CartTest::testRefund @ tests/CartTest.php:5 :: RuntimeException: negative amount",
      "CartTest::testTotal @ tests/CartTest.php:4 :: Failed asserting that 4 is identical to 5.",
    ],
    playwright: ["cart › adds up @ cart.spec.js:5 :: Error: expect(received).toBe(expected); Expected: 5; Received: 4"],
    "pytest-fixture": ["fix/test_fixture.py::test_query @ fix/test_fixture.py:4 :: RuntimeError: no database"],
    "pytest-import": [
      "broken/test_broken.py @ broken/test_broken.py:1 :: ModuleNotFoundError: No module named 'nowhere'",
    ],
    "pytest-quiet": [
      "tests/test_cart.py::test_total @ tests/test_cart.py:12 :: assert 4 == 5",
      "tests/test_cart.py::TestRefund::test_negative @ tests/test_cart.py:16 :: ValueError: negative amount",
      "tests/test_cart.py::test_label[a b - c] @ tests/test_cart.py:20 :: AssertionError: the label is wrong",
    ],
    "pytest-verbose": [
      "tests/test_cart.py::test_total @ tests/test_cart.py:12 :: assert 4 == 5",
      "tests/test_cart.py::TestRefund::test_negative @ tests/test_cart.py:5 :: ValueError: negative a...",
      "tests/test_cart.py::test_label[a b - c] @ tests/test_cart.py:20 :: AssertionError: the label is...",
    ],
    pytest: [
      "tests/test_cart.py::test_total @ tests/test_cart.py:12 :: assert 4 == 5",
      "tests/test_cart.py::TestRefund::test_negative @ tests/test_cart.py:16 :: ValueError: negative amount",
      "tests/test_cart.py::test_label[a b - c] @ tests/test_cart.py:20 :: AssertionError: the label is wrong",
    ],
    rspec: [
      "Cart adds up @ spec/cart_spec.rb:4 :: Failure/Error: expect(4).to eq(5); expected: 5; got: 4",
      "Cart refunds @ spec/cart_spec.rb:7 :: ArgumentError: negative amount",
    ],
    unittest: [
      "test_refund (test_unit.Cart.test_refund) @ test_unit.py:7 :: ValueError: negative amount",
      "test_total (test_unit.Cart.test_total) @ test_unit.py:5 :: AssertionError: 4 != 5",
    ],
    "vitest-import": [
      "test/broken.test.js @ test/broken.test.js:1 :: Error: Cannot find module './nowhere.js' imported from /home/dev/app/test/broken.test.js",
    ],
    vitest: [
      "cart > adds up @ test/cart.test.js:5 :: AssertionError: expected 4 to be 5 // Object.is equality",
      "cart > refund > rejects negatives @ test/cart.test.js:9 :: TypeError: negative amount",
      "has a label @ test/cart.test.js:14 :: AssertionError: expected { a: 1 } to deeply equal { a: 2 }",
    ],
  }),
)("names the failing tests of %s", (name, expected) => {
  expect(named(name)).toEqual(expected);
});

it.each([
  ["tsc", "src/bad.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'."],
  ["eslint", "/home/dev/app/src/bad.js:2:1 error 'missing' is not defined no-undef"],
  ["ruff", "bad.py:1:1: I001 [*] Import block is un-sorted or un-formatted"],
  ["cargo-build", "src/lib.rs:1:20: error[E0308]: mismatched types"],
  ["go-build", "./a_test.go:3:29: undefined: missing"],
  ["tox", "style: FAIL code 1 (0.04=setup[0.04]+cmd[0.00] seconds)"],
  ["vitest-unhandled", "Error: lost"],
])("gives the key line where %s names no test", (name, errorLine) => {
  expect(checkOf(name)).toMatchObject({ result: "failed", errorLine });
});

it("takes from a cut output what is left, and counts the rest", () => {
  expect(checkOf("pytest", 2)).toMatchObject({
    failures: [{ name: "tests/test_cart.py::test_label[a b - c]", message: "AssertionError: the label is..." }],
    moreFailures: 2,
  });
  expect(named("cargo", 8)).toEqual(["tests::label @  :: ", "tests::refund @  :: ", "tests::total @  :: "]);
  expect(named("rspec", 2)).toEqual([
    "Cart adds up @ spec/cart_spec.rb:3 :: ",
    "Cart refunds @ spec/cart_spec.rb:6 :: ",
  ]);
});

it.each(["pytest", "vitest", "jest", "go", "cargo"])("reads %s in colour, with CRLF, and behind a prefix", (name) => {
  const { output } = realRun(name);
  for (const dressed of [
    output.replace(/^(.+)\n/gm, "\u001b[31m$1\u001b[0m\r\n"),
    output.replace(/^/gm, "web:test: "),
  ]) {
    expect(observed(record().bash("make test", dressed, 2)).checks()[0]?.failures).toEqual(checkOf(name)?.failures);
  }
});

it("writes ten tests and a count, without secrets, and reads them back", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const lines = Array.from({ length: 14 }, (_, n) => `FAILED a.py::test_${n} - assert \`${token}\` == 1`);
  const text = await handoff(
    record()
      .user("Fix it")
      .bash("pytest", `${lines.join("\n")}\n14 failed in 1s`, 1),
  );
  expect(text).not.toContain(token);
  const [check] = readStored(text).checks;
  expect(check).toMatchObject({ result: "failed", moreFailures: 4, failures: { length: 10 } });
  expect(check?.failures?.[9]).toEqual({ name: "a.py::test_9", message: "assert `[redacted]` == 1" });
});
