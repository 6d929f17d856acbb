import { describe, expect, it } from "vitest";
import { files, observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const DIFF = "--- a/src/a.ts\n+++ b/src/a.ts\n@@ -1 +1 @@\n-a\n+b\n--- a/old.ts\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n";

describe("a command that succeeded", () => {
  it.each([
    ["cd api && sed -i s/a/b/ app.py && mv old.py new.py", { changed: ["api/app.py", "api/new.py"] }],
    ["cat > run.sh <<'EOF'\nrm data.db\nEOF\necho \"a > b\"; make 2>/dev/null", { changed: ["run.sh"] }],
    ["echo x >> notes.txt 2>&1; ls &> out.log", { changed: ["notes.txt", "out.log"] }],
    ["echo x | sudo tee -a /etc/hosts b.txt >/dev/null", { changed: ["/etc/hosts", "b.txt"] }],
    ["sed -i '' 's/a/b/' a.ts b.ts", { changed: ["a.ts", "b.ts"] }],
    ["sed -i.bak -e 's/a/b/' -e 's/c/d/' .env", { changed: [".env"] }],
    ["sed -Ei 's/a/b/' a.ts; sed --in-place 1d b.ts", { changed: ["a.ts", "b.ts"] }],
    ["perl -0pi -e 's/a/b/' a.pl; perl -i.bak -pe 's/x/y/' b.pl; perl -ne print c.pl", { changed: ["a.pl", "b.pl"] }],
    [
      "sed -n '1,20p' a.ts; head -n 5 b.ts; tail -20 c.ts; cat -n d.ts | head; wc -l < e.ts",
      { read: ["a.ts", "b.ts", "c.ts", "d.ts", "e.ts"] },
    ],
    ["cp a.ts b.ts; cp c.ts d.ts lib/; cp -t out e.ts", { changed: ["b.ts", "lib/c.ts", "lib/d.ts", "out/e.ts"] }],
    ["mkdir -p lib && mv a.ts lib", { changed: ["lib/a.ts"] }],
    [
      "rm -rf -- -odd 'two words'; touch -d yesterday Makefile",
      { changed: ["Makefile"], deleted: ["-odd", "two words"] },
    ],
    ["git mv a.ts b.ts && git rm c.ts && git rm --cached d.ts", { changed: ["b.ts"], deleted: ["c.ts"] }],
    [
      "git -C api restore -s main a.ts; git restore --staged b.ts; git checkout HEAD~1 -- Makefile; git checkout v1.2; git checkout -b fix.it",
      { changed: ["Makefile", "api/a.ts"] },
    ],
    [`git apply <<'EOF'\n${DIFF}EOF`, { changed: ["src/a.ts"], deleted: ["old.ts"] }],
    [`cat <<'EOF' | patch -p1\n${DIFF}EOF`, { changed: ["src/a.ts"], deleted: ["old.ts"] }],
    [`cat > /tmp/x.patch <<'EOF'\n${DIFF}EOF\ngit apply /tmp/x.patch`, { changed: ["src/a.ts"], deleted: ["old.ts"] }],
    [`git apply --check <<'EOF'\n${DIFF}EOF`, {}],
    ["(cd a && touch x); touch y; cd b; cd ../c; touch z; cd -; touch w", { changed: ["a/x", "b/w", "c/z", "y"] }],
    ["pushd a; touch x; popd; touch y; cd b | cat; touch z", { changed: ["a/x", "y", "z"] }],
    ["cd api || exit 1\ntouch x", { changed: ["api/x"] }],
    ['cd "$DIR" && touch x ~/y', { changed: ["~/y"] }],
    ['rm $FILE *.log; echo x > "$OUT"; for f in a b; do rm $f; done; echo a b | xargs rm', {}],
    ["touch src/{a,b}.ts", { changed: ["src/a.ts", "src/b.ts"] }],
    ["bash -lc 'cd a && touch x'; FOO=1 timeout 5 env A=b rm y", { changed: ["a/x"], deleted: ["y"] }],
    ["{ echo a; echo b; } > both.txt; V=$(cat VERSION)", { changed: ["both.txt"], read: ["VERSION"] }],
    ["clean() { rm data.db; }; echo 'rm a' # rm b", {}],
    ["echo x > /tmp/a; echo y > /dev/stderr; cd /var/folders/x && touch z; cp a.ts /tmp", {}],
    ["curl -sL https://example.com/a.js -o vendor/a.js; cat https://example.com/b", { changed: ["vendor/a.js"] }],
    ["touch 'données/日本 語.md' \"app/[id].tsx\"\r\n", { changed: ["app/[id].tsx", "données/日本 語.md"] }],
    ["if grep -q x a; then rm b; fi; [ -f c ] && touch d; true", { attempted: ["b", "d"] }],
    ["git mv old/ new/; mkdir lib; mv a/ lib/", { changed: ["lib/a", "new"] }],
    [
      "touch app/[id]/page.tsx; rm pages/[...all].tsx src/[ab].ts",
      { changed: ["app/[id]/page.tsx"], deleted: ["pages/[...all].tsx"] },
    ],
    ["bash <<'EOF'\ntouch a\nEOF\nbash run.sh <<'EOF'\ntouch b\nEOF", { changed: ["a"] }],
    ["yq -i '.a=1' a.yml; yq .a b.yml; awk -i inplace '{print}' c.csv; awk 1 d.csv", { changed: ["a.yml", "c.csv"] }],
    ["touch a; exit 0; touch b", { changed: ["a"] }],
    ["touch a; if then (", {}],
  ])("%s", (command, expected) => {
    expect(files(record().bash(command))).toEqual(expected);
  });
});

describe("a command that went wrong", () => {
  it.each([
    ["sed -i s/a/b/ a.ts && npm test", "1 failed", 1, { changed: ["a.ts"] }],
    ["python gen.py && touch a.py && pytest", "=== 1 failed in 0.1s ===", 1, { changed: ["a.py"] }],
    ["python gen.py && touch a.py && pytest", "KeyError: 'x'", 1, { attempted: ["a.py"] }],
    ["npm test && rm a.ts", "1 failed", 1, {}],
    ["cd nope && rm a.ts", "bash: line 1: cd: nope: No such file or directory", 1, {}],
    ["cd nope; touch a.ts", "bash: line 1: cd: nope: No such file or directory", 0, { changed: ["a.ts"] }],
    ["npm test > out.log", "", 1, { changed: ["out.log"] }],
    ["echo x > /etc/motd", "bash: /etc/motd: Permission denied", 1, { attempted: ["/etc/motd"] }],
    ["rm a b", "rm: cannot remove 'b': Permission denied", 1, { deleted: ["a"], attempted: ["b"] }],
    ["mv a b; echo done", "mv: cannot stat 'a': No such file or directory\ndone", 0, { attempted: ["b"] }],
    [
      "sed -i 1d a; sed -i 1d b; ls",
      "sed: can't read a: No such file or directory",
      0,
      { changed: ["b"], attempted: ["a"] },
    ],
    ["set -e\ntouch a\nnpm test\ntouch b", "1 failed", 1, { changed: ["a"] }],
    ["git checkout upgrade/next.js", "Switched to branch 'upgrade/next.js'", 0, {}],
    ["cd maybe 2>/dev/null; touch a", "", 0, {}],
    ["cat gone.md", "cat: gone.md: No such file or directory", 1, {}],
    ["cat maybe.md 2>/dev/null || echo none", "none", 0, {}],
  ])("%s", (command, output, status, expected) => {
    expect(files(record().bash(command, output, status))).toEqual(expected);
  });

  it("changed nothing when it was blocked or never answered", () => {
    const blocked = record().bash("rm a", "Blocked by policy", { kind: "failed" });
    expect(files(blocked.bash("touch b", "", { kind: "unanswered" }))).toEqual({});
  });

  it("counts what ran before a timeout", () => {
    const builder = record().bash("touch a; sleep 99; touch b", "", { kind: "interrupted" });
    expect(files(builder)).toEqual({ changed: ["a"], attempted: ["b"] });
  });
});

it("moves the known files of a folder with it, and deletes them with it", () => {
  const builder = record().write("old/a.ts").write("tmp/b.ts").bash("mv old new && rm -r tmp");
  expect(files(builder)).toEqual({ changed: ["new", "new/a.ts"], deleted: ["tmp", "tmp/b.ts"] });
});

it("applies a glob only to files that the session named", () => {
  expect(files(record().write("a.log").write("b.ts").bash("rm *.log"))).toEqual({
    changed: ["b.ts"],
    deleted: ["a.log"],
  });
});

it("gives a recreated file or folder its last state", () => {
  expect(files(record().bash("rm -rf a.ts lib").write("a.ts").write("lib/b.ts"))).toEqual({
    changed: ["a.ts", "lib/b.ts"],
  });
});

it("loads a skill by cat", () => {
  expect(observed(record().bash("cd ~/.pi/skills && cat review/SKILL.md")).skills).toEqual([
    { name: "review", path: "~/.pi/skills/review/SKILL.md" },
  ]);
});

it.each([
  ["size", `touch a; echo ${"x".repeat(200_000)}`],
  ["nesting", `touch a; ${"( ".repeat(40)}touch b${" )".repeat(40)}`],
  ["nesting, far", `touch a; echo ${"$(echo ".repeat(5000)}${")".repeat(5000)}`],
])("leaves a command unread past the limit on %s", (_limit, command) => {
  expect(files(record().bash(command).write("next.ts"))).toEqual({ changed: ["next.ts"] });
});

describe("Deleted and Changed need evidence", () => {
  const removed = () => record().bash("rm css/a.css css/b.css old.css");

  it.each([
    `python3 - <<'EOF'\nfor name in ["a.css", "b.css"]:\n    open("css/" + name, "w").write("")\nEOF`,
    `python3 -c 'for n in ("a", "b"): Path(f"css/{n}.css").write_text("")'`,
    'for f in a.css b.css; do echo > "css/$f"; done',
    `cat > /tmp/gen.py <<'EOF'\nfor n in ["a.css", "b.css"]: open(f"css/{n}", "w")\nEOF\npython3 /tmp/gen.py`,
  ])("files are back after %s", (script) => {
    const expected = { changed: ["css/a.css", "css/b.css"], deleted: ["old.css"] };
    expect(files(removed().bash(script))).toEqual(expected);
    expect(files(record().bash(`rm css/a.css css/b.css old.css\n${script}`))).toEqual(expected);
  });

  it.each([
    `python3 -c 'for n in ["a.css", "b.css"]: print(os.path.exists(n))'`,
    'cat > "$notes" <<EOF\nWe no longer need "old.css" here.\nEOF',
    `python3 -c 'open(sys.argv[1], "w").write("Removed old.css for good")' notes`,
  ])("files stay deleted after %s", (script) => {
    expect(files(removed().bash(script)).deleted).toHaveLength(3);
  });

  it.each([
    ["git checkout -- a.css", {}],
    ["git restore a.css src/", {}],
    ["touch a.css && git checkout a.css", { read: ["a.css"] }],
    ["touch a.css && git commit -am A && touch a.css && git restore a.css", { changed: ["a.css"] }],
    ["rm a.css && touch new.css && git checkout -- .", { changed: ["new.css"] }],
    ["git checkout --theirs a.css", { changed: ["a.css"] }],
    ["rm -rf node_modules dist && npm install", {}],
    ["mv a b && mv b a", { changed: ["a"] }],
    ["touch old/a old/b && rm old/a && mv old new", { changed: ["new", "new/b"], deleted: ["old/a"] }],
    ["mv a /tmp/a", { deleted: ["a"] }],
    ["mv a b && rm b", { deleted: ["a", "b"] }],
  ])("%s", (script, expected) => expect(files(record().bash(script))).toEqual(expected));

  it("a move is one entry, which names the first place", () => {
    expect(observed(record().bash("mv a.ts b.ts && git mv b.ts src/c.ts").edit("src/c.ts")).files).toEqual([
      { path: "src/c.ts", state: "changed", note: "moved from a.ts" },
    ]);
  });
});

describe("suggested skills", () => {
  const skills = (builder) => observed(builder).skills.map(({ name }) => name);
  const release = () => record().user("Cut 1.0.1", { skill: { name: "release" } });

  it("leave out those of a survey", () => {
    const builder = record().user("What is in this repository?", { skill: { name: "tour" } });
    for (const name of "abcdefghijk") builder.read(`.pi/skills/${name}/SKILL.md`);
    expect(skills(builder.assistant("Eleven skills.").user("Use b.").read(".pi/skills/b/SKILL.md"))).toEqual([
      "tour",
      "b",
    ]);
  });

  it("leave out one for a release only when that is finished", () => {
    expect(skills(release().bash("npm publish").assistant("1.0.1 is live. Anything else?"))).toEqual([]);
    expect(skills(release().assistant("I would publish. Go ahead?"))).toEqual(["release"]);
    expect(skills(release().bash("npm publish", "", 1).assistant("It needs a code."))).toEqual(["release"]);
    expect(skills(release().bash("git push"))).toEqual(["release"]);
  });
});
