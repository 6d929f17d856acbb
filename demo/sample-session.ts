/** A made-up afternoon of work, as the steps that `run.ts` turns into a Pi session. */
export type SampleStep =
  { user: string } | { reply: string } | { tool: string; args: Record<string, string>; output: string };

export const SAMPLE: SampleStep[] = [
  { user: "Add CSV export to the invoice list. Never touch migrations/." },
  { tool: "read", args: { path: "src/invoices.ts" }, output: "export function listInvoices() { /* … */ }" },
  { tool: "write", args: { path: "src/csv.ts", content: "export const toCsv = (rows) => rows.join();" }, output: "ok" },
  { tool: "bash", args: { command: "cd src && sed -i 's/toTsv/toCsv/' routes.ts && rm tsv.ts" }, output: "" },
  {
    tool: "bash",
    args: { command: "npm test | tail -3" },
    output: "AssertionError: expected 'Acme, Inc.' to be quoted\nTests  1 failed | 11 passed (12)",
  },
  { reply: "CSV export is in, and all tests pass." },
];
