import { describe, expect, it } from "vitest";
import { files, observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const python = (code: string) => `python3 - <<'EOF'\n${code}\nEOF`;
const node = (code: string) => `node <<'EOF'\n${code}\nEOF`;

describe("inline programs", () => {
  it("bring a deleted file back", () => {
    const builder = record().write("a.txt").bash("rm a.txt").bash(`python3 -c "open('a.txt','w').write('hi')"`);
    expect(files(builder)).toEqual({ changed: ["a.txt"] });
  });

  it.each([
    [python('from pathlib import Path\nPath("b").write_text("x")'), ["b"]],
    [python('p = pathlib.Path("src/a.py")\ns = p.read_text()\nif "x" in s:\n    p.write_text(s)'), ["src/a.py"]],
    [
      python("out = 'o.json'\nwith open(out, mode='w', encoding='utf-8') as f:\n  json.dump(d, f)\nopen('r')"),
      ["o.json"],
    ],
    [python("p='a'\nopen(p,'w')\np='b'\nopen(p,'ab')\np='c'\nopen(p,'r')"), ["a", "b"]],
    [python("root = Path('web')\n(root / 'a').write_bytes(b'')\nopen(os.path.join('x', 'y'), 'w')"), ["web/a", "x/y"]],
    [
      python("Path('a').open('w')\nPath('b').open()\n# open('c','w')\nPath('d').write_text('''\nopen('e','w')\n''')"),
      ["a", "d"],
    ],
    [python("p = 'a'\nfor p in names:\n  open(p, 'w')\nopen(f'{n}.txt', 'w')\nopen('b' + n, 'w')"), undefined],
    [python("p = 'a'\nif x:\n  p = 'b'\nopen(p, 'w')"), undefined],
    [python("os.chdir(d)\nopen('a', 'w')"), undefined],
    [`cd api && uv run python -c 'open("a","w")'; python -c "open('$f','w')"`, ["api/a"]],
    [`python gen.py <<'EOF'\nopen('a','w')\nEOF`, undefined],
    [`node -e 'require("fs").writeFileSync("c", "x")'`, ["c"]],
    [
      node(
        "const file = `a.json`;\nawait fs.promises.writeFile(file, s); // writeFileSync('b')\nappendFileSync(dir + `/c`)",
      ),
      ["a.json"],
    ],
    [node("const f = 'a';\nnames.forEach((f) => fs.writeFileSync(f, ''))"), undefined],
  ])("%s", (script, changed) => {
    expect(files(record().bash(script))).toEqual({ changed });
  });

  it("delete too", () => {
    const builder = record()
      .bash(python("os.remove('a')\nPath('b').unlink()\nos.unlink('c')"))
      .bash(node("fs.rmSync('d')"));
    expect(files(builder)).toEqual({ deleted: ["a", "b", "c", "d"] });
  });

  it("only attempt when they crash, even behind another command", () => {
    const crash = 'Traceback (most recent call last):\n  File "<stdin>", line 1, in <module>\nAssertionError';
    expect(files(record().bash(`${python("assert 0\nopen('a','w')")}\nls`, crash))).toEqual({ attempted: ["a"] });
  });

  it("make a check stale also when the file cannot be named", () => {
    expect(observed(record().bash("npm test").bash(python("open(name, 'w')"))).checks()[0]?.stale).toBe(true);
  });
});

it.each([
  ["find out -name 'part_*.json' -delete", ["out/deep/part_2.json", "out/part_1.json"]],
  ["find out -maxdepth 1 -type f -name '*.json' -exec rm -f {} +", ["out/part_1.json"]],
  ["find . \\( -name '*.md' -o -name 'part_3*' \\) -print0 | xargs -0 rm", ["out/a.md", "part_3.json"]],
  ["find -type d -name deep -exec rm -rf {} +", ["out/deep", "out/deep/part_2.json"]],
  ["find out -name '*.json' -mtime +3 -delete; find out ! -name '*.md' -delete; find out -name '*.md'", undefined],
  ["rm out/*.md; rm -f out/*.md out/*rt_*", ["out/a.md", "out/part_1.json"]],
])("%s", (script, deleted) => {
  const builder = record()
    .write("out/part_1.json")
    .write("out/deep/part_2.json")
    .write("out/a.md")
    .write("part_3.json");
  expect(files(builder.bash(script)).deleted).toEqual(deleted);
});

it("matches a pattern again against files that came since", () => {
  const builder = record().write("a.orig").bash("rm *.orig").write("a.orig").write("b.orig").bash("rm *.orig");
  expect(files(builder)).toEqual({ deleted: ["a.orig", "b.orig"] });
});

it.each([
  ["cat out/r.md | head -3", "# Report", { changed: ["out/r.md"] }],
  ["cat out/r.md 2>/dev/null | head -3", "# Report", { changed: ["out/r.md"] }],
  ["cat out/r.md 2>/dev/null | head -3", "", { deleted: ["out", "out/r.md"] }],
  ["cat out/r.md | head -3", "cat: out/r.md: No such file or directory", { deleted: ["out", "out/r.md"] }],
])("after a folder was deleted and a script ran, %s prints %j", (script, output, expected) => {
  expect(files(record().write("out/r.md").bash("rm -rf out").bash("./gen.sh").bash(script, output))).toEqual(expected);
});

it("follows a sub-agent's calls", () => {
  const by = { by: "subagent" } as const;
  const builder = record()
    .bash("npm run lint")
    .read("seen.css", "", by)
    .bash("rm old.css", "", 0, by)
    .write("new.css", "", by);
  expect(files(builder)).toEqual({ changed: ["new.css"], deleted: ["old.css"], read: ["seen.css"] });
  expect(observed(builder).checks()).toMatchObject([{ stale: true }]);
});

describe("a skill", () => {
  const path = "skills/tidy/SKILL.md";
  const text = "---\nname: tidy\n---\nTidy up.";
  const names = (builder) => observed(builder).skills.map((skill) => skill.name);

  it.each([
    [`cat ${path} 2>/dev/null | head -50`, text, ["tidy"]],
    [`cat ${path} 2>/dev/null | head -50`, "", []],
    [`cat ${path} 2>/dev/null | head -50`, "(no output)", []],
    [`ls; cat ${path} 2>/dev/null || cat other/SKILL.md 2>/dev/null`, `a.ts\n${text}`, ["tidy"]],
    [`cat ${path} 2>/dev/null || echo none`, "none", []],
    [`sed -n 1,200p ${path}`, text, ["tidy"]],
  ])("%s, printing %j", (script, output, expected) => {
    expect(names(record().bash(script, output))).toEqual(expected);
  });

  it("is suggested when it was read after its last edit", () => {
    expect(names(record().read(path).edit(path))).toEqual([]);
    expect(names(record().read(path).edit(path).user("Now use it.").read(path))).toEqual(["tidy"]);
  });
});
