import type { FileFact } from "../document/sections/files.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { hasFailed } from "../record/calls.ts";
import { lettersOf } from "../text/sentences.ts";
import { clipEnd, escapeRegExp, oneLine } from "../text/text.ts";

const NOTE_LENGTH = 300;
const LOOKS_LIKE_FILE = /^[^\s*?]+\.\w{1,10}$|\/[\w-]*file$/i;

/** The session's files with the model's notes. A note adds a file only if a tool's result showed it. */
export function notedFiles(facts: SessionFacts, written: Map<string, string>): FileFact[] {
  const { paths, scrub, files } = facts;
  const notes = new Map([...written].map(([name, note]) => [pathMeant(name, facts), note]));
  const known = new Set(files.map(({ path }) => paths.resolve(path)));
  const shown = [...notes.keys()]
    .filter((path) => !known.has(path))
    .map((path): FileFact => ({ path: paths.display(path), state: "read" }))
    .filter(({ path }) => wasShown(path, facts));
  const noted = [...files, ...shown].map((file) => {
    const carried = file.note && facts.clean(file.note);
    const own = notes.get(paths.resolve(file.path) ?? "");
    const note = own && carried && file.state === "changed" ? bothNotes(own, carried) : own || carried;
    return { ...file, path: scrub(file.path), note: note && clipEnd(oneLine(note), NOTE_LENGTH) };
  });
  // Reads are cut from the front, and one with a note matters next.
  return noted.sort((a, b) => Number(a.state === "read" && !!a.note) - Number(b.state === "read" && !!b.note));
}

/** What an earlier session changed in a file is still in it. */
function bothNotes(own: string, carried: string): string {
  const covers = (note: string, other: string): boolean =>
    other.split(/\s+/).every((word) => lettersOf(note).includes(lettersOf(word)));
  if (covers(own, carried)) return own;
  return covers(carried, own) ? carried : `${own.replace(/[.;]$/, "")}. Earlier: ${carried}`;
}

/** Models shorten paths. An ending that fits one file alone means that file. */
function pathMeant(name: string, { paths, files }: SessionFacts): string {
  const isListed = files.some(({ path }) => path === name);
  const [only, other] = isListed ? [] : files.filter(({ path }) => path.endsWith(`/${name}`));
  return paths.resolve(only && !other ? only.path : name) ?? name;
}

/** As a search or a listing shows a file: at the start of a line, and not as an error. */
function wasShown(path: string, { steps, paths }: SessionFacts): boolean {
  if (!LOOKS_LIKE_FILE.test(path)) return false;
  const outputs = steps.flatMap((step) => (step.kind === "call" && !hasFailed(step) ? [step] : []));
  const root = escapeRegExp(paths.root);
  // A search of one folder may name its files from there.
  return outputs.some(({ output, subject }) => {
    const folder =
      subject.split(/[\s"',]+/).find((word) => word && path.startsWith(`${word.replace(/\/$/, "")}/`)) ?? "";
    const names = [path, path.slice(folder.length).replace(/^\//, "")].map(escapeRegExp).join("|");
    return new RegExp(`^(?:\\./|${root}/)?(?:${names})(?:$|[:-]\\d|:(?! *(?:No such|cannot|Permission)))`, "m").test(
      output,
    );
  });
}
