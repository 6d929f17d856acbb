import fc from "fast-check";
import { expect, it } from "vitest";
import { parseScript } from "../../lib/agents/codex/script-calls.ts";

it.for<[string, unknown[]]>([
  [`await tools.run({ cmd: 'a\\n\\u00e9', "n": 1 })`, [{ cmd: "a\né", n: 1 }]],
  [`const cmd = "a" + "b"\nconst base = { dir: "x" }\ntools.run({ ...base, cmd })`, [{ dir: "x", cmd: "ab" }]],
  [`tools.run(["a", "b"].join("\\n")); tools.run(String.raw\`a\\n\`)`, ["a\nb", "a\\n"]],
  [`for (const n of [1, 2]) await tools.run(\`rm \${n}\`); tools.run("end")`, ["rm 1", "rm 2", "end"]],
  [`const all = [["x", "a"], ["y", "b"]]; all.map(async ([name, cmd], i) => { await tools.run(cmd) })`, ["a", "b"]],
  [`Promise.all([{ cmd: "a" }].map(each => tools.run(each.cmd)))`, ["a"]],
  [`for (const { cmd } of [{ cmd: "a" }]) { for (const n of [1, 2]) { tools.run(cmd + n) } }`, ["a1", "a2"]],
  [`// tools.run("a")\ntext('tools.run("b")')`, []],
  [`const cmd = "a"; found.map((cmd) => tools.run(cmd))`, [undefined]],
  [`const cmd = "a"; ["b"].map((cmd) => cmd); tools.run(cmd)`, ["a"]],
  [`let cmd = "rm a"; cmd += ".bak"; tools.run(cmd)`, [undefined]],
  [`const cmd = "rm a".replace("a", "b"); tools.run(cmd)`, [undefined]],
  [
    `tools.run(ok ? "a" : "b"); tools.run(\`rm \${load("x")}\`); tools.run(\`rm \${f({ a })}\`)`,
    [undefined, undefined, undefined],
  ],
  [`const all = ["a", "b"]; all.filter(wanted).map((cmd) => tools.run(cmd))`, [undefined]],
  [`const quote = /["'\`]/; tools.run(\`a \${\`b \${"c"}\`}\`)`, ["a b c"]],
  [`await run("a"); await run("b"); function run(cmd) { return tools["run"](cmd) }`, ["a", "b"]],
  [`let cmd = "a"; if (ok) cmd = "b"; tools.run(cmd); { const cmd = "c" } cmd = "d"; tools.run(cmd)`, [undefined, "d"]],
  [`for (let n = 0; n < 3; n++) tools.run("rm " + n)`, [undefined]],
  [`tools.run("a"); tools.run(`, []],
  [`tools.run("".constructor.constructor("return 1")()); tools.run([].map)`, [undefined, undefined]],
])("%s", ([script, expected]) => {
  expect(parseScript(script).calls.map((call) => call.argument)).toEqual(expected);
});

it("ends on any text, however deep or wide", () => {
  const pieces = ["tools.run(", "for (const a of ", ".map(", "a", "=", "=>", "+", '"x"', "`", "$", ...`()[]{},;.'`];
  const scripts = fc.sample(fc.array(fc.constantFrom(...pieces), { maxLength: 40 }), { seed: 1, numRuns: 2000 });
  const deep = [
    `tools.run(${"[".repeat(20_000)}`,
    `a = "xx";${"a = a + a;".repeat(60)}`,
    `${"for (const a of [1, 2, 3]) {".repeat(50)}tools.run(a)${"}".repeat(50)}`,
    `const f = () => { f(); f(); f() }; f(); tools.run("a")`,
    `let a = [1]; ${"a = [a, a, ...a];".repeat(60)} tools.run(a)`,
  ];
  for (const script of [...scripts.map((each) => each.join("")), ...deep])
    expect(parseScript(script).calls.length).toBeLessThan(1000);
});
