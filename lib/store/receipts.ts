// A receipt says that this user saved a handoff file. It tells their files from those that came with a repository.
import { asText } from "../core/text/fields.ts";
import { oneLine } from "../core/text/text.ts";
import { attempt, realPath, sha256 } from "../system/files.ts";
import { earlierPath, repositoryPath } from "./folders.ts";
import { appendLine, linesFromEnd } from "./records.ts";

export interface Receipt {
  path: string;
  session: string;
  sha256: string;
}

/** `directory` is where the user works; the file may be elsewhere. */
export function keepReceipt(directory: string, path: string, session: string, text: string): void {
  const receipt: Receipt = { path: realPath(path), session, sha256: fingerprint(text) };
  appendLine(repositoryPath(directory, "saved.jsonl"), receipt);
}

/** True for a file that we wrote, edited since or not, and for an unchanged copy of one. */
export function hasReceipt(directory: string, path: string, session: string | undefined, text: string): boolean {
  const [real, content] = [realPath(path), fingerprint(text)];
  return readReceipts(directory).some(
    (receipt) =>
      receipt.sha256 === content || (receipt.path === real && receipt.session === (session ?? receipt.session)),
  );
}

/** Those of the repository, and those of version 0.1, which are of any repository. */
export function readReceipts(directory: string): Receipt[] {
  return [repositoryPath(directory, "saved.jsonl"), earlierPath("saved.jsonl")]
    .flatMap((journal) => attempt(() => [...linesFromEnd(journal)]) ?? [])
    .map((line) => ({ path: asText(line.path), session: asText(line.session), sha256: asText(line.sha256) }));
}

function fingerprint(text: string): string {
  return sha256(oneLine(text.normalize()));
}
