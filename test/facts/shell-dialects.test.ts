import { describe, expect, it } from "vitest";
import { files, observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const shell = (builder, script, action = {}, extra = {}) =>
  builder.call("shell", script, [{ kind: "shell", script, ...action }], extra);
const powershell = (script, extra = {}) => shell(record("C:\\work\\app"), script, { dialect: "powershell" }, extra);

describe("PowerShell", () => {
  it.each([
    ["Remove-Item src\\b.ts; Set-Content c.txt hi", { changed: ["c.txt"], deleted: ["src/b.ts"] }],
    ["remove-item -Recurse -Force -LiteralPath 'my dir', b -ErrorAction Stop", { deleted: ["b", "my dir"] }],
    ["Set-Content -Value hi -Encoding utf8 -Path a\r\nAdd-Content b 'x; rm c'", { changed: ["a", "b"] }],
    ["'x' | Out-File -Append .\\a.txt; echo y>b.txt 2>$null; ls *>&1", { changed: ["a.txt", "b.txt"] }],
    ["@'\nRemove-Item a\n'@ | Set-Content run.ps1 # del b", { changed: ["run.ps1"] }],
    ["Move-Item -Destination b a; Copy-Item c -Dest lib\\", { changed: ["b", "lib/c"] }],
    ["Rename-Item src\\a.ts b.ts", { changed: ["src/b.ts"] }],
    ["New-Item -ItemType Directory lib | Out-Null; ni -Path lib -Name a; cp x lib", { changed: ["lib/a", "lib/x"] }],
    [
      "Set-Location api; del a; Push-Location c:\\WORK\\app\\w; del b; popd; del c",
      { deleted: ["api/a", "api/c", "w/b"] },
    ],
    ["(Get-Content a.ts -Raw) -replace 'x', 'y' |\n Set-Content b.ts", { changed: ["b.ts"], read: ["a.ts"] }],
    ["$p = 'a.ts'; $t=Get-Content b.ts; [IO.File]::WriteAllText($P, $t)", { changed: ["a.ts"], read: ["b.ts"] }],
    ["$p = 'a'; $p = Join-Path x y; rm $p; rm \"$env:TEMP\\x\"; rm b -WhatIf; rm src -Include *.o", {}],
    ["if (Test-Path a) { rm a }; try { rm b } catch { }; function f { rm c }", { attempted: ["a"], deleted: ["b"] }],
    ["& git mv src\\a.ts `\n src\\b.ts && git rm c", { changed: ["src/b.ts"], deleted: ["c"] }],
    ["rm a; if (", {}],
  ])("%s", (script, expected) => {
    expect(files(powershell(script), "C:\\work\\app")).toEqual(expected);
  });

  it.each(["Remove-Item: Cannot find path", "Remove-Item : Cannot find path"])("reads the error %s", (error) => {
    expect(files(powershell("Remove-Item a; ni b", { output: error }))).toEqual({ attempted: ["a"], changed: ["b"] });
  });

  it("lists a check as it was typed", () => {
    expect(observed(powershell("cd api; .\\gradlew.bat test")).checks()).toMatchObject([
      { command: "cd api && .\\gradlew.bat test", result: "passed" },
    ]);
  });

  it("is read inside a Bash command", () => {
    expect(files(record().bash("pwsh -NoProfile -Command 'Remove-Item a\\b'"))).toEqual({ deleted: ["a/b"] });
  });
});

describe("a shell whose directory persists", () => {
  const main = { persistentShell: "main" };

  it.each([
    ["cd api && ls", "", "api/x"],
    ["cd api; cd v1", "", "api/v1/x"],
    ["(cd api && ls); bash -c 'cd web'; cd lib &", "", "x"],
    ["cd nope; ls", "bash: cd: nope: No such file or directory", "x"],
    ['cd "$DIR"', "", undefined],
  ])("goes on after %s", (script, output, path) => {
    expect(files(shell(shell(record(), script, main, { output }), "touch x", main)).changed?.[0]).toBe(path);
  });

  it("is apart from other shells, and yields to a given directory", () => {
    const builder = shell(shell(record(), "cd api", main), "touch a", { persistentShell: "child" }).bash("touch b");
    shell(shell(builder, "touch c", { ...main, cwd: "web" }), "touch d", main);
    expect(files(builder)).toEqual({ changed: ["a", "b", "web/c", "web/d"] });
  });
});

it("takes every spelling of a Windows path for one file", () => {
  const builder = record("D:\\app").write("\\\\?\\D:\\app\\a").write("d:/app/a").write("/D:/app/a");
  expect(files(builder.bash("cd /d && touch app/a /cygdrive/d/app/a /mnt/d/app/a"))).toEqual({ changed: ["a"] });
});

it("counts the effects of a call whose exit status the log lacks, but not its check as passed", () => {
  const result = { kind: "unknown" } as const;
  const builder = record().edit("a.ts", "", { result }).bash("./gen.sh; rm b.ts; npm test", "", result);
  expect(files(builder)).toEqual({ changed: ["a.ts"], deleted: ["b.ts"] });
  expect(observed(builder).checks()).toMatchObject([{ result: "unknown" }]);
});
