const WAIT =
  /(?:resets?|again|retry(?:Delay)?|available|wait)\W{1,6}(?:in |after )?(?:about |~)?((?:\d[\d.]{0,11} ?[a-z]{1,12}[, ]{0,2}){1,4})/i;
const UNITS: [RegExp, number][] = [
  [/^(?:ms|milli)/, 1],
  [/^s(?:ec|$)/, 1000],
  [/^m(?:in|$)/, 60_000],
  [/^h(?:our|r|$)/, 3_600_000],
  [/^d(?:ay|$)/, 86_400_000],
];

/** How long a provider asks us to wait, in milliseconds: by its `Retry-After` header, or else in its message. */
export function statedWait(retryAfter: string | undefined, text: string): number | undefined {
  if (retryAfter) {
    const ms = Number.isNaN(Number(retryAfter)) ? Date.parse(retryAfter) - Date.now() : Number(retryAfter) * 1000;
    if (!Number.isNaN(ms)) return ms;
  }
  const amounts = [...(WAIT.exec(text)?.[1] ?? "").toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)];
  const ms = amounts.map(([, amount, unit = ""]) => Number(amount) * (UNITS.find(([is]) => is.test(unit))?.[1] ?? 0));
  return ms.reduce((sum, part) => sum + part, 0) || undefined;
}
