import type { Paths } from "../../text/paths.ts";
import { launchedBy } from "../runners/check-commands.ts";
import { type CheckKind, jointKind } from "../runners/tools.ts";
import { flatten } from "../shell/flatten.ts";
import type { Invocation, Report } from "../shell/invocation.ts";
import { type Scope, scopeOf } from "./scope.ts";
import { narrowest, type View, viewOf } from "./view.ts";

/** What a command checks, and how far its wrappers let the result through. */
export interface Recognised {
  kind: CheckKind;
  /** Absent where a wrapper's script runs several checks. */
  scope?: Scope;
  /** The command's exit status says nothing about the check. */
  hidesStatus: boolean;
  /** How much of the output a wrapper's script lets out. */
  view: View;
  /** What that script prints itself. */
  reports?: Report[];
}

const MAX_DEPTH = 2;

export function recognise(command: Invocation, paths: Paths, depth: number = 0): Recognised | undefined {
  const launched = launchedBy(command);
  if (!launched) return undefined;
  const { tool, script, settings, hidesStatus } = launched;
  if (tool) return { kind: tool.kind, scope: scopeOf(tool, settings, command, paths), hidesStatus, view: "whole" };

  const inner = (script && depth < MAX_DEPTH && flatten(script, command.cwd, paths)) || [];
  const checks = inner.flatMap((run) => {
    const check = recognise(run, paths, depth + 1);
    return check ? [{ run, ...check }] : [];
  });
  const kind = jointKind(checks.map((check) => check.kind));
  const only = checks.length === 1 ? checks[0]?.scope : undefined;
  return (
    kind && {
      kind,
      scope: only && { ...only, setting: `${settings.join(" ")} ${only.setting}` },
      hidesStatus: hidesStatus || checks.some((check) => check.hidesStatus || !check.run.setsExitCode),
      reports: inner.flatMap(({ report }) => report ?? []),
      // One closing line cannot speak for several checks.
      view: checks.length > 1 ? "none" : narrowest(checks.flatMap(({ run, view }) => [view, viewOf(run, inner)])),
    }
  );
}

/** npm and pnpm print a script's text as they start it, so `npm test` can cover an earlier `npx vitest run a.ts`. */
export function scriptScope({ name, cwd }: Invocation, output: string, paths: Paths): Scope | undefined {
  const text = /^p?npm$/.test(name) ? /^\s*> .+\n> (.+)\n\n/.exec(output.slice(0, 1000))?.[1] : undefined;
  const [only, ...others] = (text && flatten(text, cwd, paths)) || [];
  return only && others.length === 0 ? recognise(only, paths)?.scope : undefined;
}
