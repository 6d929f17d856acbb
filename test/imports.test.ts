import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** A file may import only from its own layer and those before it. */
const LAYERS = [
  ...["text", "document", "record", "ledger", "recall", "facts", "story", "pipeline"].map(
    (name) => `lib/core/${name}/`,
  ),
  ...["system/", "agents/", "store/", "app/", "hosts/", "index.ts"].map((name) => `lib/${name}`),
];

const imports = globSync("lib/**/*.ts").flatMap((file) =>
  [...readFileSync(file, "utf8").matchAll(/(?:^import |^(?:import|export|\}) ?.*from |import\()"([^"]+)"/gm)].map(
    ([, name]) => ({ file, target: name.startsWith(".") ? join(dirname(file), name) : name }),
  ),
);

const layerOf = (path: string) => LAYERS.findIndex((layer) => path.startsWith(layer));
const hostOf = (path: string) => /^lib\/hosts\/([^/]+)\//.exec(path)?.[1];

test("imports run one way", () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(({ file, target }) => layerOf(file) < 0 || layerOf(target) > layerOf(file))).toEqual([]);
});

test("no host imports another", () => {
  expect(
    imports.filter(({ file, target }) => hostOf(file) && hostOf(target) && hostOf(file) !== hostOf(target)),
  ).toEqual([]);
});

test("only Pi's host imports Pi", () => {
  expect(
    imports.filter(({ file, target }) => /^@earendil-works\/|^typebox/.test(target) && hostOf(file) !== "pi"),
  ).toEqual([]);
});

test("the core does no I/O", () => {
  const isIo = (name: string) => /^node:(?!path$|url$|crypto$)|^clipboardy/.test(name);
  expect(imports.filter(({ file, target }) => file.startsWith("lib/core/") && isIo(target))).toEqual([]);
});
