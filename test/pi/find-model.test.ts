import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { expect, it } from "vitest";
import { findModel, modelName } from "../../lib/hosts/pi/model/models.ts";

const modelOf = (name: string) => ({ provider: name.split("/")[0], id: name.slice(name.indexOf("/") + 1) });
const available = ["home/large-2", "home/small-2", "away/large-2", "away/Tiny", "hub/away/Tiny", "hub/v/x:8b"].map(
  modelOf,
);
const ctx = {
  model: available[0],
  modelRegistry: { getAvailable: () => available, getAll: () => [...available, modelOf("locked/one")] },
} as unknown as ExtensionContext;

it.each([
  ["away/large-2", "away/large-2"],
  [' "Away / TINY" ', "away/Tiny"],
  ["ａｗａｙ／ｔｉｎｙ", "away/Tiny"],
  ["large-2", "home/large-2"],
  ["tiny", "away/Tiny"],
  ["small", "home/small-2"],
  ["away/larg", "away/large-2"],
  ["hub/away/tiny", "hub/away/Tiny"],
  ["v/x:8b", "hub/v/x:8b"],
])("takes %j for %s", (typed, name) => {
  expect(modelName(findModel(ctx, typed))).toBe(name);
});

it.each([
  ["-2", /fits several models.*home\/large-2, home\/small-2\./],
  ["tin", /no model "tin".*provider\/id: away\/Tiny, hub\/away\/Tiny\./],
  ["locked/one", /no key or login for locked.*\/login/],
  ["nothing", /no model "nothing".*and 1 more/],
  ["", /no model ""/],
])("says what to type in place of %j", (typed, message) => {
  expect(() => findModel(ctx, typed)).toThrow(message);
});
