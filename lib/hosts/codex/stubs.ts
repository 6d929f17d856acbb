// A plugin cannot add a slash command, so each `$handoff:VERB` is a skill whose prompt our hook takes.
import { VERBS } from "../../app/verbs.ts";
import { CHECKPOINT_VERB } from "./protocol.ts";

/** The model gets this only when the hook did not take the command. It explains, and asks for nothing. */
const BODY =
  "This is a command of the handoff plugin, not a task for the model, and it did not run: nothing was copied, saved or changed. It runs only at the very start of a message, and only while the plugin's hooks are trusted and Node.js is on the PATH. The user can trust the hooks under /hooks. In a terminal, `handnote install codex` checks the set-up, and `handnote` makes a handoff without the plugin.";

/** The plugin's generated files, by their paths. The build writes them. */
export const STUBS: Record<string, string> = Object.fromEntries(
  VERBS.filter(({ name }) => name !== "auto").flatMap(({ name: verb, does, takes }) => {
    const name = verb || CHECKPOINT_VERB;
    const description = JSON.stringify([does, takes].filter(Boolean).join(": "));
    return [
      [`skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: ${description}\n---\n${BODY}\n`],
      // This keeps it out of the list that every request carries.
      [`skills/${name}/agents/openai.yaml`, "policy:\n  allow_implicit_invocation: false\n"],
    ];
  }),
);
