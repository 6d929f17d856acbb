import { DEFAULTS } from "../../app/defaults.ts";

export const HELP = `Turn a session of Pi, Claude Code or Codex into the first prompt of a fresh one.

Usage:
  handnote [claude|codex|pi|<session id>|<log file>] [options]
  handnote list [claude|codex|pi] [--json]

With no source, it takes the newest session of any agent in this directory.
On a terminal the handoff goes to the clipboard. Into a pipe it is printed.

Options:
  --goal TEXT        What the next session should do
  --to AGENT         Start pi, claude or codex here with the handoff.
                     Arguments after -- go to that agent
  --writer COMMAND   Have a model write the story: pi, claude, codex, or a
                     command that reads a request and prints the reply.
                     Default: $HANDNOTE_WRITER. Without one, nothing is sent,
                     and the handoff has the facts and quotes the conversation
  --timeout SECONDS  How long the writer has (${DEFAULTS.timeoutSeconds})
  --input-tokens N   The most that the writer is sent (${DEFAULTS.inputTokens})
  --brief            The short form, for a ticket or a colleague
  --json             Print the handoff and its facts as JSON
  -h, --help         Show this
  -v, --version      Show the version

Examples:
  handnote                                  Copy a handoff of the newest session
  handnote claude --to codex                Go on in Codex after a usage limit
  handnote codex --writer pi > handoff.md   Have Pi's model write the story`;
