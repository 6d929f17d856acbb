import type { Agent } from "./agents.ts";

interface AgentProgram {
  /** Its command, which is also what people type to name it. */
  program: string;
  /** Answers one request from standard input, with its tools off, and leaves no session behind. */
  writer: string;
  /** A first prompt that stands for the handoff in a file. */
  promptFromFile(path: string): string;
}

const readItFirst = (path: string): string =>
  `Read the whole of ${path} first. It is a handoff from my last session: do its Task.`;

export const PROGRAMS: Record<Agent, AgentProgram> = {
  pi: {
    program: "pi",
    writer: "pi -p --no-tools --no-mcp --no-session --no-skills --no-context-files",
    promptFromFile: (path) => `@${path}`,
  },
  "claude-code": {
    program: "claude",
    writer: 'claude -p --tools "" --strict-mcp-config --no-session-persistence',
    promptFromFile: readItFirst,
  },
  codex: {
    program: "codex",
    // Codex has no one switch for its tools. Its patch tool stays, and the sandbox refuses what that tries.
    writer:
      "codex exec --ephemeral --skip-git-repo-check --sandbox read-only --disable shell_tool --disable view_image --disable apps --disable plugins -c web_search=disabled -c agents.enabled=false -",
    promptFromFile: readItFirst,
  },
};
