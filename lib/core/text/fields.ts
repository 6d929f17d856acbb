export type Fields = Record<string, unknown>;

// Logs are read unchecked, so every field has a value to fall back on.

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function asFields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function asList(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(asFields) : [];
}

/** Milliseconds since 1970, from an ISO date. */
export function asTime(value: unknown): number | undefined {
  return Date.parse(asText(value)) || undefined;
}

/** A message's content is a string, or blocks of which some are text. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  return asList(content)
    .flatMap((block) => (block.type === "text" && typeof block.text === "string" ? [block.text] : []))
    .join("\n");
}

/** The object that a text holds as JSON, or one with no fields. */
export function jsonFields(text: string): Fields {
  try {
    return /^\s*\{/.test(text) ? JSON.parse(text) : {};
  } catch {
    return {};
  }
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}
