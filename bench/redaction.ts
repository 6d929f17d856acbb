import { score } from "../test/support/exchanges.ts";
import type { Figure } from "./measure.ts";
import { UNSEEN } from "./redaction-unseen.ts";

export function redactionFigures(): Figure[] {
  const { secrets, harmless, leaked, damaged } = score(UNSEEN);
  const share = (name: string, wrong: number, all: number): Figure => ({
    name: `Redaction, exchanges not tuned on: ${name}`,
    value: (all - wrong) / all,
    detail: `${all - wrong} of ${all}`,
  });
  return [share("secrets removed", leaked.length, secrets), share("harmless text kept", damaged.length, harmless)];
}

if (import.meta.main) {
  for (const { name, value, detail } of redactionFigures())
    console.log(`${name}: ${(value * 100).toFixed(1)}%, ${detail}`);
  const { leaked, damaged } = score(UNSEEN);
  for (const line of leaked) console.log(`Leaks: ${line}`);
  for (const line of damaged) console.log(`Damaged: ${line}`);
}
