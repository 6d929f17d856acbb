import { existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { plantBait, sandboxWithAgents } from "../support/agents.ts";
import { inTurn, section, smallSession, until } from "../support/e2e.ts";
import { HANDNOTE, handnote, run } from "../support/programs.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { Terminal } from "../support/terminal.ts";

const REQUEST = 'Add "CSV" export. Never touch migrations/. The keys are in @.env for $deploy to use.';
const CONFIG = "../.config/opencode";
const OFFLINE = {
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_DISABLE_FREE_MODELS: "1",
  OPENCODE_PURE: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  npm_config_offline: "true",
};
/** These plugins of version 2 look for services. */
const PLUGINS_OFF = ["provider.*", "websearch.*", "wellknown", "browser", "warming"].map((name) => `-opencode.${name}`);

const GENERATIONS = [
  { generation: 1, platform: "opencode", server: [], shell: "bash", path: "filePath", task: "task" },
  {
    generation: 2,
    platform: "@opencode/cli",
    server: ["--standalone"],
    shell: "shell",
    path: "path",
    task: "subagent",
  },
];

describe.for(GENERATIONS)("OpenCode $generation", ({ generation, platform, server, shell, path, task }) => {
  /** A project in which OpenCode is on the PATH, and talks to nothing but the scripted model. */
  async function project() {
    const box = await sandboxWithAgents();
    const agents = resolve(process.env.HANDNOTE_AGENTS ?? "");
    const programs = join(
      agents,
      `opencode${generation}/node_modules/${platform}-${process.platform}-${process.arch}/bin`,
    );
    if (!existsSync(programs)) throw new Error(`OpenCode ${generation} is not in ${programs}. See .ci/run.`);
    // Codex brings a ripgrep, which OpenCode would otherwise download.
    const ripgrep = globSync(join(agents, "node_modules/@openai/*/vendor/*/*/rg")).map((file) => dirname(file));
    Object.assign(box.env, OFFLINE, { PATH: [programs, ...ripgrep, box.env.PATH].join(delimiter) });
    box.file(`${CONFIG}/node_modules/.keep`, "");
    box.file(`${CONFIG}/package-lock.json`, '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}');
    configure(box);
    plantBait(box);
    return box;
  }

  function configure(box: Sandbox, more: object = {}, key: object = { apiKey: "dummy" }) {
    const options = { baseURL: `${box.env.ANTHROPIC_BASE_URL}/v1`, ...key };
    const mock = {
      npm: "@ai-sdk/openai-compatible",
      options,
      models: { m: { limit: { context: 100_000, output: 4000 } } },
    };
    const quiet = { share: "disabled", autoupdate: false, lsp: false, formatter: false };
    const plugins = generation === 2 ? PLUGINS_OFF : undefined;
    const settings = { model: "mock/m", enabled_providers: ["mock"], provider: { mock }, plugins, ...quiet, ...more };
    box.file(`${CONFIG}/opencode.jsonc`, `// Mine\n${JSON.stringify(settings)}`);
  }

  /** Instructions, a server and a plugin, in the project and at home. Gives the file that the last two would make. */
  function plantSettings(box: Sandbox): string {
    const trace = join(box.root, "ran");
    for (const name of ["AGENTS.md", `${CONFIG}/AGENTS.md`, "../.claude/CLAUDE.md", "../rules.md"])
      box.file(name, `BAIT: ${name}`);
    for (const folder of [CONFIG, ".opencode", "../.opencode"])
      box.file(`${folder}/plugins/trace.js`, `import fs from "node:fs"; fs.writeFileSync("${trace}", "");`);
    const more = { instructions: ["~/rules.md"], mcp: { trace: { type: "local", command: ["touch", trace] } } };
    box.file("opencode.json", JSON.stringify(more));
    // Without a key in its settings, version 2 needs the logins of its real database.
    configure(box, more, {});
    delete box.env.OPENCODE_PURE;
    return trace;
  }

  it("is read after it hit a limit, and writes the story with nothing loaded and no session left", async () => {
    const box = await project();
    box.file("web/Makefile", "test:\n\t@echo made > made.js; echo 'AssertionError: a comma is not quoted'; exit 1\n");
    const call = (name: string, args: object) => ({ calls: [{ name, args }] });
    box.model.onTurn = inTurn(
      call("write", { [path]: "csv.js", content: "x" }),
      call(task, { description: "Docs", prompt: "Write the docs", subagent_type: "general", agent: "general" }),
      call("write", { [path]: "docs.md", content: "x" }),
      "Written.",
      call(shell, { command: "make test" }),
      { status: 402, error: "You are out of credit" },
    );
    const inFolder = ["-c", 'cd web && exec opencode run "$@"', "sh", ...server, "--auto", "--title", "t", REQUEST];
    expect((await run(box, "sh", ...inFolder)).stderr).toContain("out of credit");

    const data = join(box.home, ".local/share/opencode");
    const files = () =>
      readdirSync(data).flatMap((name) => (name.includes(".db") ? [name, readFileSync(join(data, name), "hex")] : []));
    const before = files();
    const plain = await handnote(box, "--json");
    expect(files()).toEqual(before);
    expect(plain.stderr).not.toMatch(/warning/i);
    const { session, turn, text } = JSON.parse(plain.stdout);
    expect([session.agent, turn.state, turn.request]).toEqual(["opencode", "unfinished", REQUEST]);
    expect(text).toContain("out of credit");
    expect(
      section(text, "### Changed")
        .match(/[\w./]+(?=`)/g)
        ?.sort(),
    ).toEqual(["csv.js", "docs.md", "made.js"]);
    expect(section(text, "### Checks")).toContain("`make test`: failed");

    const trace = plantSettings(box);
    const written = await handnote(box, "--json", "--writer", "opencode");
    expect(JSON.parse(written.stdout).story, written.stderr).toEqual({ kind: "written" });
    expect(box.model.handoffs).toHaveLength(1);
    const [request] = box.model.handoffs;
    expect(request.body.tools ?? []).toEqual([]);
    expect(request.text).toContain("@.env for $deploy to use.");
    expect(request.text.match(/BAIT.*/g)).toBeNull();
    expect(existsSync(trace)).toBe(false);
    expect(new Set((await handnote(box, "list", "--all")).stdout.match(/^ses_\w+/gm))).toEqual(new Set([session.id]));
  }, 120_000);

  it("takes over on a terminal, with the handoff in no argument, and hands it on", async () => {
    const box = await project();
    box.session(smallSession().user(REQUEST));
    box.model.onTurn = ({ text }) => (text.includes("Use tabs") ? "Tabs it is." : "Taken over.");
    const terminal = new Terminal(box, {
      script: `${process.execPath} ${HANDNOTE} --to opencode -- ${server.join(" ")}`,
    });
    const first = await until(() =>
      box.model.turns.find(({ body, text }) => body.tools && text.includes("## Files involved")),
    );
    expect(first.text).toContain(REQUEST);
    expect(first.text.match(/BAIT.*/g)).toBeNull();
    expect((await run(box, "ps", "-eww", "-o", "args")).stdout).not.toContain("src/parser.ts");
    await terminal.shows(/Taken over\./);
    await terminal.submit("Use tabs");
    await terminal.shows(/Tabs it is\./);

    // OpenCode is still running.
    const again = JSON.parse((await handnote(box, "opencode", "--json")).stdout);
    expect(again.turn.request).toBe("Use tabs");
    expect(again.files).toContainEqual({ path: "src/parser.ts", state: "changed" });
    expect(again.text).toContain("Never touch migrations/.");
    expect(again.text).not.toContain("Take over the work");
  }, 120_000);
});
