import { expect, it } from "vitest";
import { entriesOf, inTurn, Rpc, sandbox, smallSession, until } from "../support/e2e.ts";

const NAMES = /Marisol|Quintero|Thaddeus|Oyelaran/;
const WARM = { text: "Done.", input: 9000, cached: 8000 };
const HIDE =
  'const hide = (value) => JSON.parse(JSON.stringify(value).replace(/Marisol Quintero|Thaddeus|Oyelaran/g, "<name>"));';
const CONTEXT_FILTER = `${HIDE} pi.on("context", ({ messages }) => ({ messages: messages.map((one) => one.role === "user" || one.role === "assistant" ? one : hide(one)) }))`;
const PAYLOAD_FILTER = `${HIDE} pi.on("before_provider_request", ({ payload }) => hide(payload))`;

const withNames = () =>
  smallSession()
    .user("Fix the billing test.")
    .bash("cat customers.csv", "id,name,plan\n7,Marisol Quintero,gold\nThaddeus")
    .bash("npm test", "FAIL billing.test.ts\nError: no invoice for Marisol Quintero in March", 1)
    .assistant("It still fails.");

it.for([
  ["context", CONTEXT_FILTER],
  ["payload", PAYLOAD_FILTER],
])(
  "keeps out what a %s filter that loads after us removes, everywhere and after a restart",
  async ([, source = ""]) => {
    const box = await sandbox();
    const spare = await box.provider("spare");
    box.git("init");
    box.file("Quintero.txt", "x");
    box.git("add", ".");
    box.git("commit", "-m", "Refund Marisol Quintero");
    box.file("Quintero.txt", "changed");
    box.file("late.txt", "owner: Oyelaran");
    box.model.onTurn = () => WARM;
    const opened = box.session(withNames());
    const pi = new Rpc(box, ...box.extension(source), ...opened);
    await pi.turn("go on");
    // No filter has seen this output yet.
    await pi.send("bash", { command: "cat late.txt" });
    expect(await pi.command("/handoff")).toContain("the whole conversation");
    await pi.command("/handoff --model spare/main");
    expect(spare.handoffs[0]?.text).toContain("no invoice for [withheld] [withheld] in March");
    await pi.command("/handoff --no-model");
    expect(await pi.handoff()).toMatch(/\[withheld\]\.txt/);
    await pi.quit();

    // Without the filter, only we can keep the names out.
    box.model.onTurn = inTurn(
      { calls: [{ name: "handoff_recall", args: { query: "invoice customers owner" } }] },
      "Done.",
    );
    const again = new Rpc(box, ...opened);
    await again.command("/handoff continue --redo");
    expect((await until(() => box.model.turns[2])).items.at(-1)?.content).toContain("no invoice for");

    const ours = entriesOf(opened[1]).filter(({ type }) => type === "custom");
    const sent = [...box.model.requests, ...spare.requests].map(({ text }) => text);
    for (const text of [...sent, JSON.stringify(ours), box.read(await again.file())]) expect(text).not.toMatch(NAMES);
  },
);
