import { appendFile, mkdir, readdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { UserFacingError } from "../core/text/errors.ts";
import { oneLine } from "../core/text/text.ts";
import { fileProblem, PRIVATE, sha256, writeAtomically } from "./files.ts";

const MAX_FILE_BYTES = 1_000_000;
const receiptSchema = z.object({ version: z.literal(1), path: z.string(), session: z.string(), sha256: z.string() });

/** Gives the path. Never writes over another file. */
export async function saveHandoff(folder: string, words: string[], text: string): Promise<string> {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const stamp = `${local.slice(0, 10)}-${local.slice(11, 13)}${local.slice(14, 16)}`;
  for (let copy = 1; ; copy++) {
    const slug = copy === 1 ? words : [...words.slice(0, 4), copy];
    const path = join(folder, `${stamp}-${slug.join("-")}.md`);
    if (await writeAtomically(path, `${text}\n`)) return path;
  }
}

export async function listSaved(folder: string): Promise<{ path: string; createdAt: number }[]> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => /\.md$/i.test(name));
  const found = await Promise.all(
    names.map(async (name) => {
      const path = join(folder, name);
      const info = await stat(path).catch(() => undefined);
      if (!info?.isFile()) return [];
      // A clone or an edit resets the file's own time, so the name comes first.
      const named = new Date(name.replace(/^(\d{4}-\d\d-\d\d)-(\d\d)(\d\d).*|.*/s, "$1T$2:$3")).getTime();
      const isOwnTime = Number.isNaN(named) || (info.mtimeMs >= named && info.mtimeMs < named + 60_000);
      return [{ path, createdAt: isOwnTime ? info.mtimeMs : named }];
    }),
  );
  return found.flat();
}

export async function readSaved(path: string): Promise<string> {
  const refuse = (cause: string): never => {
    throw new UserFacingError(`Cannot resume from ${path}: ${cause}. Run /handoff resume alone to pick a handoff.`);
  };
  const info = await stat(path).catch((error) => refuse(fileProblem(error)));
  if (!info.isFile()) refuse("it is not a file");
  if (info.size > MAX_FILE_BYTES) refuse("it is over 1 MB, the limit for a handoff");
  const text = new TextDecoder().decode(await readFile(path).catch((error) => refuse(fileProblem(error))));
  if (text.includes("\0")) refuse("it is not UTF-8 text; save it as UTF-8");
  return text.trim() ? text : refuse("it is empty");
}

function fingerprint(text: string): string {
  return sha256(oneLine(text.normalize()));
}

/** Receipts tell this user's files from ones that came with a repository. */
export async function keepReceipt(receipts: string, path: string, session: string, text: string): Promise<void> {
  const receipt: z.infer<typeof receiptSchema> = {
    version: 1,
    path: await realpath(path),
    session,
    sha256: fingerprint(text),
  };
  await mkdir(dirname(receipts), { recursive: true, mode: PRIVATE.folder });
  await appendFile(receipts, `${JSON.stringify(receipt)}\n`, { mode: PRIVATE.file });
}

/** True for a file that we wrote, edited since or not, and for an unchanged copy of one. */
export async function hasReceipt(
  receipts: string,
  path: string,
  session: string | undefined,
  text: string,
): Promise<boolean> {
  const [real, content] = [await realpath(path), fingerprint(text)];
  const lines = (await readFile(receipts, "utf8").catch(() => "")).split("\n");
  return lines.some((line) => {
    try {
      const receipt = receiptSchema.parse(JSON.parse(line));
      return receipt.sha256 === content || (receipt.path === real && receipt.session === (session ?? receipt.session));
    } catch {
      return false;
    }
  });
}
