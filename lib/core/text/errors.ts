/** A failure whose message is meant for the user: what happened, and what to do. */
export class UserFacingError extends Error {}

/** The user pressed Escape. Nothing else is called cancelled. */
export class Cancelled extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
