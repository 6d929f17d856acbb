import type { Word } from "./parse.ts";

/** What a `find` selects. */
export interface Search {
  roots: Word[];
  /** Wildcard patterns, of which one must fit the name. */
  names: string[];
  type?: string;
  maxDepth: number;
}

const ACTION = /^-(?:delete|exec|execdir|print0?)$/;

/** `find … -delete`, or `-exec rm`. */
export function deletes(args: Word[]): boolean {
  return args.some(
    ({ text }, at) => text === "-delete" || (/^-exec(?:dir)?$/.test(text) && args[at + 1]?.text === "rm"),
  );
}

/** Undefined when it tests anything but names, type and depth, since only the disk could tell what then fits. */
export function searchOf(args: Word[]): Search | undefined {
  const first = args.findIndex(({ text }) => /^[-(!]/.test(text));
  const roots = first < 0 ? args : args.slice(0, first);
  const action = args.findIndex(({ text }) => ACTION.test(text));
  const tests = args.slice(roots.length, action < 0 ? undefined : action);
  const values = (name: string): string[] =>
    tests.flatMap(({ text }, at) => (tests[at - 1]?.text === name ? [text] : []));
  const shape = tests
    .map(({ text }, at) => (/^-(?:name|type|maxdepth)$/.test(tests[at - 1]?.text ?? "") ? "_" : text))
    .join(" ");
  // Outside brackets, `-o` would leave the action to the last name alone.
  const rest = shape
    .replace(/\( -name _(?: -or? -name _)* \)|-name _/, "")
    .replace(/-(?:type|maxdepth) _|-mindepth 1\b|-depth|-prune/g, "");
  if (rest.trim() || tests.some(({ kind }) => kind === "dynamic")) return undefined;
  const names = values("-name");
  return {
    roots: roots.length > 0 ? roots : [{ text: ".", kind: "literal" }],
    names: names.length > 0 ? names : ["*"],
    type: values("-type")[0],
    maxDepth: Number(values("-maxdepth")[0] ?? Number.POSITIVE_INFINITY),
  };
}
