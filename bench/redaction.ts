import { damages, leaks, madeUpSecrets, type RedactionCases, TUNED } from "../test/support/redaction-cases.ts";
import type { Figure } from "./measure.ts";
import { UNSEEN } from "./redaction-unseen.ts";

export function redactionFigures(): Figure[] {
  return [...rates("tuned on", TUNED), ...rates("not tuned on", UNSEEN)];
}

function rates(table: string, cases: RedactionCases): Figure[] {
  const share = (name: string, wrong: number, all: number): Figure => ({
    name: `Redaction, cases ${table}: ${name}`,
    value: (all - wrong) / all,
    detail: `${all - wrong} of ${all}`,
  });
  return [
    share("secrets removed", leaks(cases).length, cases.secrets.length * madeUpSecrets(1).length),
    share("harmless text kept", damages(cases).length, cases.harmless.length),
  ];
}

if (import.meta.main) {
  for (const { name, value, detail } of redactionFigures())
    console.log(`${name}: ${(value * 100).toFixed(1)}%, ${detail}`);
  for (const line of leaks(UNSEEN)) console.log(`Leaks: ${JSON.stringify(line)}`);
  for (const line of damages(UNSEEN)) console.log(`Damaged: ${JSON.stringify(line)}`);
}
