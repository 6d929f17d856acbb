import type { Word } from "./parse.ts";

interface Parameters {
  /** By full name in lower case. A switch has no values. */
  named: Map<string, Word[]>;
  /** Each is a list, as in `a.txt, b.txt`. */
  positional: Word[][];
}

interface Cmdlet {
  /** The cmdlet, then its aliases. */
  names: string;
  /** The POSIX command that has the same effect on files. */
  like: string;
  operands(parameters: Parameters): Word[];
}

/** Parameters that take a value. PowerShell accepts any start of a name, and the first that fits wins. */
const VALUED = (
  "path literalpath filepath destination newname name value itemtype type encoding erroraction ea filter include " +
  "exclude totalcount tail head first last inputobject outfile uri method headers body width delimiter target"
).split(" ");
const SWITCHES = /^(?:r|f|fo|rf|p|v|n|no\w*)$/;

export const literal = (text: string): Word => ({ text, kind: "literal" });

/** Cmdlets take either slash on every system, and expand wildcards even in quotes. */
function asPath({ text, kind }: Word): Word {
  return { text: text.replaceAll("\\", "/"), kind: kind === "literal" && /[*?]/.test(text) ? "glob" : kind };
}

function namedPaths({ named }: Parameters): Word[] | undefined {
  return named.get("path") ?? named.get("literalpath") ?? named.get("filepath");
}

/** With none given they come from the pipeline, and a filter picks among them: either way they cannot be named. */
function paths(parameters: Parameters): Word[] {
  const given = namedPaths(parameters) ?? parameters.positional[0];
  const isFiltered = ["filter", "include", "exclude"].some((name) => parameters.named.has(name));
  return given && !isFiltered ? given.map(asPath) : [{ text: ".", kind: "dynamic" }];
}

function second(parameters: Parameters, name: string): Word {
  const given = parameters.named.get(name) ?? parameters.positional[namedPaths(parameters) ? 0 : 1];
  return asPath(given?.[0] ?? literal("."));
}

function joined(folder: string, path: Word, name: Word): Word {
  return { text: folder + name.text, kind: path.kind === "literal" ? name.kind : "dynamic" };
}

function transferred(parameters: Parameters): Word[] {
  return [...paths(parameters), second(parameters, "destination")];
}

function renamed(parameters: Parameters): Word[] {
  const [from = literal("")] = paths(parameters);
  const name = second(parameters, "newname");
  return [from, name.text.includes("/") ? name : joined(from.text.replace(/[^/]*$/, ""), from, name)];
}

function created(parameters: Parameters): Word[] {
  const [name] = parameters.named.get("name") ?? [];
  if (!name) return paths(parameters);
  const folders = namedPaths(parameters) ?? parameters.positional[0] ?? [literal(".")];
  return folders.map(asPath).map((folder) => joined(`${folder.text}/`, folder, asPath(name)));
}

const CMDLETS: Cmdlet[] = [
  { names: "remove-item ri rm del erase rd rmdir", like: "rm", operands: paths },
  {
    names: "set-content add-content ac clear-content clc out-file tee-object tee export-csv",
    like: "tee",
    operands: paths,
  },
  { names: "get-content gc cat type", like: "cat", operands: paths },
  { names: "move-item mi mv move", like: "mv", operands: transferred },
  { names: "copy-item cpi cp copy", like: "cp", operands: transferred },
  { names: "rename-item rni ren", like: "mv", operands: renamed },
  { names: "new-item ni", like: "touch", operands: created },
  { names: "mkdir md", like: "mkdir", operands: created },
  { names: "set-location sl cd chdir", like: "cd", operands: paths },
  { names: "push-location pushd", like: "pushd", operands: paths },
  { names: "pop-location popd", like: "popd", operands: () => [] },
  { names: "invoke-webrequest iwr", like: "tee", operands: ({ named }) => named.get("outfile")?.map(asPath) ?? [] },
  { names: "get-childitem gci ls dir", like: "ls", operands: () => [] },
  { names: "test-path", like: "test", operands: () => [] },
  { names: "select-string sls where-object", like: "grep", operands: () => [] },
  { names: "select-object select", like: "head", operands: () => [] },
  { names: "write-output write-host echo out-null out-string", like: "echo", operands: () => [] },
];
const BY_NAME = new Map(CMDLETS.flatMap((cmdlet) => cmdlet.names.split(" ").map((name) => [name, cmdlet] as const)));

function bind(lists: Word[][]): Parameters {
  const parameters: Parameters = { named: new Map(), positional: [] };
  const rest = lists.values();
  for (const list of rest) {
    const [, typed, inline] = /^-([a-z]+)(?::(.*))?$/is.exec(list[0]?.text ?? "") ?? [];
    const start = typed?.toLowerCase();
    const name = start && !SWITCHES.test(start) && VALUED.find((full) => full.startsWith(start));
    if (!start) parameters.positional.push(list);
    else if (!name) parameters.named.set(start, []);
    else parameters.named.set(name, inline ? [literal(inline)] : (rest.next().value ?? []));
  }
  return parameters;
}

/** A command in the words of a POSIX shell, so that one table of effects serves both. Programs keep their own. */
export function posixWords([first, ...lists]: Word[][]): Word[] {
  const program = first?.[0];
  if (!program) return [];
  const cmdlet = BY_NAME.get(program.text.toLowerCase());
  if (!cmdlet) return [{ ...program, text: program.text.replaceAll("\\", "/") }, ...lists.flat()];
  const parameters = bind(lists);
  if (parameters.named.has("whatif")) return [literal("echo")];
  const [type] = parameters.named.get("itemtype") ?? parameters.named.get("type") ?? [];
  const name = cmdlet.like === "touch" && /^d/i.test(type?.text ?? "") ? "mkdir" : cmdlet.like;
  return [literal(name), literal("--"), ...cmdlet.operands(parameters)];
}

/** Error lines begin with the cmdlet's name, which must match the name that `posixWords` gave it. */
export function posixErrors(output: string): string {
  return output.replace(/^([A-Za-z-]{2,20}) ?:(?: |$)/gm, (line, name: string) => {
    const cmdlet = BY_NAME.get(name.toLowerCase());
    return cmdlet ? `${cmdlet.like}: ` : line;
  });
}
