export const DEFAULTS = { timeoutSeconds: 120, inputTokens: 24_000 };

export const RANGES = { timeoutSeconds: [0.1, 86_400], inputTokens: [1000, 2_000_000] } as const;

export type NumberOption = keyof typeof RANGES;

/** What the option accepts, when `value` is not that. */
export function expectedRange(option: NumberOption, value: number | undefined): string | undefined {
  const [least, most] = RANGES[option];
  return value === undefined || (value >= least && value <= most) ? undefined : `a number from ${least} to ${most}`;
}
