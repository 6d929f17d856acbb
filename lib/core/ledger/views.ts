// Between the ledger's items and the sections of a handoff's text, both ways.
import type { Answer } from "../document/sections/answers.ts";
import type { OpenWork } from "../document/sections/in-progress.ts";
import type { ListedItem } from "../document/sections/items.ts";
import type { Rule } from "../document/sections/rules.ts";
import type { Handoff, ReadHandoff } from "../document/types.ts";
import { detailText, holds, type ItemKind, itemId, type LedgerItem } from "./items.ts";

type Sections = Pick<Handoff, "rules" | "answers" | "items">;

export function newItem(kind: ItemKind, text: string, author: LedgerItem["author"], date: string): LedgerItem {
  return { id: itemId(kind, text), kind, text, author, date, state: "active" };
}

export function answerItem({ question, chosen, typed, result, doubted }: Answer, date: string): LedgerItem {
  const reply = [...chosen, typed].filter(Boolean).join("; ");
  const item = newItem("answer", `${question} → ${reply || result || "no answer"}`, reply ? "user" : "code", date);
  return { ...item, state: doubted ? "doubted" : "active", detail: { question, chosen, typed, result } };
}

export function openWorkItem({ text }: OpenWork, date: string): LedgerItem {
  return newItem("open work", text, "code", date);
}

function ruleItem({ text, pinned, meaning, later, doubt, date }: Rule, usualDate: string): LedgerItem {
  const item = newItem("rule", text, "user", date ?? usualDate);
  const state = doubt && !pinned ? "doubted" : "active";
  return { ...item, state, reason: doubt, pinned: pinned || undefined, detail: { meaning, later } };
}

function listedItem({ kind, text, date, isUsers, doubted }: ListedItem, usualDate: string): LedgerItem {
  const item = newItem(kind, text, kind === "done" ? "code" : isUsers ? "user" : "model", date ?? usualDate);
  return doubted ? { ...item, state: "doubted" } : item;
}

/** The items that a handoff's text shows. `date` is for those that it does not date. */
export function shownItems({ rules, answers, items, inProgress }: ReadHandoff, date: string): LedgerItem[] {
  return [
    ...rules.map((rule) => ruleItem(rule, date)),
    ...answers.map((answer) => answerItem(answer, date)),
    ...items.map((item) => listedItem(item, date)),
    ...inProgress.map((work) => openWorkItem(work, date)),
  ];
}

export function ruleOf(item: LedgerItem): Rule {
  return {
    text: item.text,
    pinned: item.pinned === true,
    meaning: detailText(item, "meaning"),
    later: detailText(item, "later"),
    doubt: item.state === "doubted" ? item.reason || "none given" : undefined,
  };
}

function answerOf(item: LedgerItem): Answer {
  const chosen = item.detail?.chosen;
  return {
    question: detailText(item, "question") ?? item.text,
    chosen: Array.isArray(chosen) ? chosen : [],
    typed: detailText(item, "typed"),
    result: detailText(item, "result"),
    doubted: item.state === "doubted" || undefined,
  };
}

/** The sections that show these items. `isEarlier` tells those of an earlier session, which are given with their day. */
export function sectionsOf(all: LedgerItem[], isEarlier: (item: LedgerItem) => boolean): Sections {
  const shown = all.filter((item) => holds(item) && !item.hidden);
  const rules = shown.filter(({ kind }) => kind === "rule");
  const isDated = rules.some((rule) => isEarlier(rule) || detailText(rule, "later"));
  return {
    rules: rules.map((rule) => ({ ...ruleOf(rule), date: isDated ? rule.date : undefined })),
    answers: shown.filter(({ kind }) => kind === "answer").map(answerOf),
    items: shown.flatMap((item): ListedItem[] => {
      const { kind, text, date, author, state } = item;
      if (kind === "rule" || kind === "answer" || kind === "open work") return [];
      const [isUsers, doubted] = [author === "user" || undefined, state === "doubted" || undefined];
      return [{ kind, text, date: isEarlier(item) ? date : undefined, isUsers, doubted }];
    }),
  };
}
