import type { BlockContent } from "mdast";
import { code, listItems, listOf, verbatim } from "../markdown.ts";

export interface Skill {
  name: string;
  path?: string;
}

export function writeSkills(skills: Skill[]): BlockContent[] {
  return listOf(skills.map(({ name, path }) => (path ? [code(name), verbatim(": "), code(path)] : [code(name)])));
}

export function readSkills(body: string): Skill[] {
  return listItems(body).flatMap(({ codes: [name, path] }) => (name ? [{ name: name.value, path: path?.value }] : []));
}
