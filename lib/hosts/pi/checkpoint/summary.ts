import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Checkpoint } from "../../../agents/pi/entries.ts";
import { countRedactions } from "../../../core/text/redact.ts";
import { plural } from "../../../core/text/text.ts";
import { isSameModel, modelName } from "../model/models.ts";

const ROUTES: Record<Checkpoint["route"], string> = {
  aligned: "written from the whole conversation",
  digest: "written from excerpts",
  facts: "facts only",
};

/** The middle of every closing line: size, files, how it was written and what that cost. */
export function summarise(
  ctx: ExtensionContext,
  checkpoint: Pick<Checkpoint, "text" | "files" | "route">,
  spent: Usage[] | "reused",
  writer: Model<Api> | undefined = ctx.model,
): string {
  const secrets = countRedactions(checkpoint.text);
  const size = [
    `${(Buffer.byteLength(checkpoint.text) / 1000).toFixed(1)} kB`,
    plural(checkpoint.files, "file"),
    secrets > 0 && `${plural(secrets, "secret")} redacted`,
  ];
  const by = writer && !isSameModel(writer, ctx.model) ? ` by ${modelName(writer)}` : "";
  const route =
    spent === "reused"
      ? [`${checkpoint.route === "facts" ? "facts-only handoff" : "checkpoint"} reused`, "no request"]
      : [ROUTES[checkpoint.route] + by, ...cost(ctx, spent, writer)];
  return `${size.filter(Boolean).join(", ")}; ${route.join(", ")}`;
}

function cost({ modelRegistry }: ExtensionContext, spent: Usage[], model: Model<Api> | undefined): string[] {
  const sum = (part: (usage: Usage) => number): number => spent.reduce((total, usage) => total + part(usage), 0);
  const input = sum((usage) => usage.input + usage.cacheRead + usage.cacheWrite);
  if (!model || input === 0) return [];
  const dollars = sum((usage) => usage.cost.total);
  const isSubscription =
    modelRegistry.isUsingOAuth(model) && modelRegistry.getProvider(model.provider)?.auth.oauth?.isSubscription;
  const tokens = `${(input + sum((usage) => usage.output)).toLocaleString("en")} tokens`;
  const price = isSubscription || dollars === 0 ? tokens : `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`;
  const cached = Math.round((sum((usage) => usage.cacheRead) / input) * 100);
  return cached > 0 ? [`${cached}% from cache`, price] : [price];
}
