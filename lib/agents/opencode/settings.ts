import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Fields, jsonFields } from "../../core/text/fields.ts";
import { attempt, expandHome } from "../../system/files.ts";

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const COMMENT = new RegExp(String.raw`(${STRING})|//.*|/\*[\s\S]*?\*/`, "g");
const LAST_COMMA = new RegExp(String.raw`(${STRING})|,(?=\s*[}\]])`, "g");

/** OpenCode's settings files in a folder. A later one overrides an earlier one. */
export function settingsIn(folder: string): Fields[] {
  return ["opencode.json", "opencode.jsonc"].flatMap((name) => settingsAt(join(folder, name)));
}

export function settingsAt(path: string): Fields[] {
  const text = attempt(() => (statSync(path).isFile() ? readFileSync(path, "utf8") : undefined));
  if (!text) return [];
  // `{file:PATH}` stands for a file's content, and counts from the settings file.
  const absolute = (_: string, file: string): string =>
    `{file:${resolve(path, "..", expandHome(file)).replaceAll("\\", "/")}}`;
  return [parseSettings(text.replace(/\{file:([^}]+)\}/g, absolute))];
}

/** JSON with comments and trailing commas. */
export function parseSettings(text: string): Fields {
  return jsonFields(text.trim().replace(COMMENT, "$1").replace(LAST_COMMA, "$1"));
}
