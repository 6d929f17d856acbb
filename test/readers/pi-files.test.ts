import { expect, it } from "vitest";
import { files, observed } from "../support/pipeline.ts";
import { session } from "../support/session-builder.ts";

const skillBlock = (name: string, rest = "") =>
  `<skill name="${name}" location="/home/dev/.pi/skills/${name}/SKILL.md">\nBody.\n</skill>${rest}`;

it("lists written files whatever their names, and a failed edit as attempted", () => {
  const builder = session()
    .write("Makefile")
    .write(".gitignore")
    .write("docs/release notes.md")
    .tool("edit", { path: "src/x.ts" }, { failed: true });
  expect(files(builder)).toEqual({
    changed: [".gitignore", "Makefile", "docs/release notes.md"],
    attempted: ["src/x.ts"],
  });
});

it("keeps a change when a later edit fails, and ignores a failed read", () => {
  const builder = session()
    .write("a.ts")
    .tool("edit", { path: "a.ts" }, { failed: true })
    .tool("read", { path: "b.ts" }, { failed: true });
  expect(files(builder.tool("edit", { path: "c.ts" }, { unanswered: true }))).toEqual({
    changed: ["a.ts"],
    attempted: ["c.ts"],
  });
});

it.each([
  ["@src/a.ts", "src/a.ts"],
  ["./src/../src/a.ts:10-20", "src/a.ts"],
  ["/home/dev/app/src/a.ts", "src/a.ts"],
  ["file:///home/dev/app/a%20b.ts", "a b.ts"],
  ["~/notes.md", "~/notes.md"],
  ["/home/dev/application/a.ts", "~/application/a.ts"],
  ["/home/developer/a.ts", "/home/developer/a.ts"],
  ["D:\\data\\a.csv", "D:/data/a.csv"],
  ["https://example.com/a.ts", undefined],
  ["/tmp/scratch.txt", undefined],
])("reads %s as %s", (path, shown) => {
  expect(files(session().tool("read", { path })).read?.[0]).toBe(shown);
});

it("understands a Windows session on any host", () => {
  const builder = session()
    .write("c:\\users\\ana\\app\\src\\a.ts")
    .write("src\\a.ts")
    .write("C:\\Users\\ana\\b.txt")
    .bash("touch /c/Users/ana/app/c.ts");
  expect(files(builder, "C:\\Users\\ana\\app")).toEqual({ changed: ["c.ts", "src/a.ts", "~/b.txt"] });
});

it("keeps the files of a project that is itself in a temporary folder", () => {
  expect(files(session().write("a.ts").write("/tmp/other.txt"), "/tmp/work/app")).toEqual({ changed: ["a.ts"] });
});

it("counts other extensions' tools, details and nested calls", () => {
  const nestedCalls = {
    calls: [
      { name: "write", arguments: { path: "nested.ts" }, status: "ok" },
      { name: "edit", arguments: { path: "failed.ts" }, status: "error" },
      { name: "bash", arguments: { command: "rm gone.ts" }, status: "ok" },
      { name: "write", status: "ok" },
    ],
  };
  const builder = session()
    .tool("codemode", {}, { nestedCalls })
    .tool("MultiEdit", { file_path: "multi.ts" })
    .tool("apply_patch", {
      input: "*** Begin Patch\n*** Update File: p.ts\n*** Move to: q.ts\n*** Add File: new.ts\n*** End Patch",
    })
    .tool("refactor", {}, { details: { modifiedFiles: ["detail.ts"], readFiles: ["seen.ts"] } })
    .tool("edit", {}, { details: { path: "only-in-details.ts" } })
    .tool("grep", { path: "src" })
    .tool("bash", { command: "ls" }, { details: { fullOutputPath: "/var/log/pi.log" } });
  expect(files(builder)).toEqual({
    changed: ["detail.ts", "multi.ts", "nested.ts", "new.ts", "only-in-details.ts", "q.ts"],
    deleted: ["gone.ts"],
    attempted: ["failed.ts"],
    read: ["seen.ts"],
  });
});

it("takes files from summaries without overruling what it saw", () => {
  const builder = session().write("gone.ts").bash("rm gone.ts").tool("edit", { path: "failed.ts" }, { failed: true });
  builder.compact("Summary", builder.leaf, { readFiles: ["r.ts"], modifiedFiles: ["gone.ts", "failed.ts", "m.ts"] });
  builder.add({ type: "branch_summary", summary: "Tried B.\n\n<modified-files>\nb.ts\n</modified-files>" });
  expect(files(builder)).toEqual({
    changed: ["b.ts", "m.ts"],
    deleted: ["gone.ts"],
    attempted: ["failed.ts"],
    read: ["r.ts"],
  });
});

it("keeps a change whose result was edited out of the context", () => {
  const builder = session().write("a.ts");
  expect(files(builder.add({ type: "context_edit", targetId: builder.leaf, replacement: null }))).toEqual({
    changed: ["a.ts"],
  });
});

it("gets past malformed calls and unknown entries", () => {
  const builder = session()
    .tool("write", "not an object")
    .tool("edit", { path: 7 })
    .tool("bash", { command: ["ls"] })
    .tool("read", null);
  builder
    .add({ type: "from_the_future" })
    .message({ role: "assistant", content: null })
    .message({ role: "toolResult", toolCallId: "nobody" });
  expect(files(builder.write("a.ts"))).toEqual({ changed: ["a.ts"] });
});

it("suggests skills that were expanded or read, not mistyped or edited ones", () => {
  const builder = session()
    .user("/skill:reveiw the diff")
    .tool("read", { path: "skills/review/SKILL.md" })
    .user(skillBlock("deploy"));
  builder.tool("read", { path: "skills/draft/SKILL.md" }).tool("edit", { path: "skills/draft/SKILL.md" });
  builder
    .tool("read", { path: "skills/x/SKILL.md" }, { output: "---\nname: named\n---\n" })
    .tool("read", { path: "skills/gone/SKILL.md" }, { failed: true });
  expect(observed(builder).skills.map((skill) => skill.name)).toEqual(["deploy", "review", "named"]);
});

it("takes no file from a tool whose path is an address", () => {
  expect(files(session().tool("api_delete", { path: "/v1/users/3" }))).toEqual({});
});

it("counts the user's own ! commands, but not the hidden !! ones", () => {
  expect(files(session().shell("touch mine").shell("touch hidden", "", true))).toEqual({ changed: ["mine"] });
});

it("takes as the user's words neither a skill, an attached file, nor a message that was edited away", () => {
  const builder = session().user("Gone.");
  builder
    .add({ type: "context_edit", targetId: builder.leaf, replacement: null })
    .user(skillBlock("x", "\n\nKeep the API."))
    .user('<file name="/a.md">\nRewrite it.\n</file>\nRead it.');
  expect(observed(builder).steps.map((step) => step.words)).toEqual(["Keep the API.", "Read it."]);
});
