/** Something that took effect outside the working tree, and must not be repeated. */
export interface DoneAction {
  /** The command, or the tool with what it acted on. */
  text: string;
  /** What it did, in a few words: "published a package". */
  effect: string;
  /** The call has no result, so it may not have taken effect. */
  unsure?: true;
  /** Milliseconds since 1970. */
  time?: number;
}
