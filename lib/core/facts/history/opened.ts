import type { Opened } from "../../document/sections/repository.ts";
import type { CallStep } from "../../record/record.ts";
import { option, splitArguments } from "../shell/arguments.ts";
import type { Run } from "../shell/outcome.ts";

const LINK =
  /https?:\/\/[\w.:-]+(?:\/[\w.~-]+){1,8}?\/(pulls?|pull-?requests?|merge_requests|issues|work_items)\/\d+(?![\w#/])/g;
const CREATES =
  /^(?:(?:gh|glab|tea|hub) (?:(?:-R|--repo) \S+ )?(pr|mr|pulls?|issues?) (?:create|new)|hub (pull)-request)\b/;
const POSTS = /^gh api .*\/(pulls|issues)(?= |$)/;

function linksIn(text: string): Opened[] {
  return [...text.matchAll(LINK)]
    .filter(([url]) => !/\/\/api\.|\/api\/v\d/.test(url))
    .map(([url, kind = ""]) => ({ kind: /issues|items/.test(kind) ? "issue" : "pull request", url }));
}

/** The pull requests and issues that a script's commands opened, by the addresses that they printed. */
export function openedByCommands(runs: Run[], output: string): Opened[] {
  const creating = runs.flatMap(creation);
  if (creating.length === 0) return [];
  // A refusal names the pull request that is already there.
  const lines = output.replace(/already exists:\s*\S+/g, "").split("\n");
  const alone = linksIn(lines.filter((line) => /^\s*https?:\S+\s*$/.test(line)).join("\n"));
  const links = alone.length > 0 ? alone : linksIn(lines.join("\n"));
  return creating.flatMap(({ kind, title, inLoop }) => {
    const fitting = links.filter((link) => link.kind === kind);
    const own = inLoop ? fitting : fitting.slice(0, 1);
    for (const link of own) links.splice(links.indexOf(link), 1);
    return own.map((link) => ({ ...link, title }));
  });
}

function creation({ name, args, ran, status, inLoop }: Run): (Omit<Opened, "url"> & { inLoop: boolean })[] {
  if (ran === "no" || status === "failed" || !["gh", "glab", "tea", "hub"].includes(name)) return [];
  const line = [name, ...args.map(({ text }) => text.slice(0, 200))].join(" ");
  const isPost = / (?:-[fF]|--field|--raw-field) title=/.test(line);
  const match = CREATES.exec(line) ?? (isPost ? POSTS.exec(line) : null);
  if (!match) return [];
  const title = option(splitArguments(args, { valued: "t title b body d description" }), "t title");
  const kind = match[1]?.startsWith("issue") ? "issue" : "pull request";
  return [{ kind, title: title?.kind === "literal" ? title.text : undefined, inLoop }];
}

/** A tool that was given a title but no existing item, and answered with an address that it was not given. */
export function openedByTool({ input, output, result, actions }: CallStep): Opened[] {
  if (result.kind !== "ok" || actions.length > 0 || typeof input !== "object" || input === null) return [];
  const { title, ...others } = input as Record<string, unknown>;
  const keys = Object.keys(others);
  const namesOne = keys.some((key) => /^(?:(?:issue|pull|pr|merge_?request)_?)?(?:number|i?id)$/i.test(key));
  if (typeof title !== "string" || namesOne || !keys.some((key) => /^(?:repo|project|body|head)/i.test(key))) return [];
  const given = JSON.stringify(input);
  const link = linksIn(output.slice(0, 20_000)).find(({ url }) => !given.includes(url));
  return link ? [{ ...link, title }] : [];
}

/** A pull request or issue that was merged or closed. Without a number, it is the current branch's. */
export interface Closing {
  kind: Opened["kind"];
  state: NonNullable<Opened["state"]>;
  number?: string;
  /** As `owner/name`. */
  repository?: string;
}

export function closedByCommand({ args, ran, status }: Run, output: string): Closing | undefined {
  const parsed = splitArguments(args, { valued: "R repo t subject b body c comment r reason match-head-commit" });
  const [noun = "", verb = "", which = ""] = parsed.operands.map(({ text }) => text);
  if (!/^(?:pr|mr|issue) (?:merge|close)$/.test(`${noun} ${verb}`) || option(parsed, "auto disable-auto help"))
    return undefined;
  const isShown = /[Mm]erged pull request|failed to delete (?:local|remote) branch|Closed (?:issue|pull request)/.test(
    output,
  );
  if (!isShown && (ran !== "yes" || status !== "ok")) return undefined;
  const [, inUrl, number] = /(?:\/\/[^/]+\/([^/]+\/[^/]+)\/.*?|^#?)(\d+)$/.exec(which) ?? [];
  return {
    kind: noun === "issue" ? "issue" : "pull request",
    state: verb === "merge" ? "merged" : "closed",
    number,
    repository: inUrl ?? option(parsed, "R repo")?.text,
  };
}

export function closedByTool({ tool, input, output, result }: CallStep): Closing | undefined {
  if (result.kind !== "ok" || !/merge_?(?:pull|pr\b|merge_?request)/i.test(tool) || /"merged": ?false/.test(output))
    return undefined;
  const number = Object.entries(input ?? {}).find(([key]) => /number|iid/i.test(key))?.[1];
  return number ? { kind: "pull request", state: "merged", number: String(number) } : undefined;
}
