// A mod cannot register a name with a colon, so each `/handoff:VERB` is a file whose command the mod intercepts.
import { VERBS } from "../../app/verbs.ts";

/** The model gets this only when the mod is not running. It explains, and asks for nothing. */
const BODY =
  "This command belongs to the handoff plugin, which is not running in this session, so nothing was done and the text after the command is no task. Claude Code may be too old for the plugin, or hooks may be turned off. In a terminal, `handnote` makes a handoff without the plugin, and `handnote install claude` checks the set-up.";

/** The plugin's generated files, by their paths. The build writes them. */
export const STUBS: Record<string, string> = Object.fromEntries(
  VERBS.map(({ name, does, takes }) => {
    const hint = takes ? [`argument-hint: ${JSON.stringify(takes)}`] : [];
    const fields = [`description: ${JSON.stringify(does)}`, ...hint, "disable-model-invocation: true"];
    return [`commands/${name || "checkpoint"}.md`, ["---", ...fields, "---", BODY, ""].join("\n")];
  }),
);
