import { anthropic } from "./apis/anthropic.ts";
import type { Api } from "./apis/api.ts";
import { bedrock } from "./apis/bedrock.ts";
import { completions, mistral } from "./apis/completions.ts";
import { google, interactions } from "./apis/google.ts";
import { piMessages } from "./apis/pi-messages.ts";
import { responses } from "./apis/responses.ts";

const APIS = [mistral, piMessages, completions, responses, anthropic, google, interactions, bedrock];

const BASE_PATHS = {
  "anthropic-messages": "",
  "azure-openai-responses": "/v1",
  "bedrock-converse-stream": "",
  "google-generative-ai": "/v1beta",
  "google-interactions": "/v1beta",
  "google-vertex": "/v1",
  "mistral-conversations": "/mistral",
  "openai-codex-responses": "",
  "openai-completions": "/v1",
  "openai-responses": "/v1",
  "pi-messages": "/pi",
};

export type ApiName = keyof typeof BASE_PATHS;
export const API_NAMES = Object.keys(BASE_PATHS) as ApiName[];

/** With these and a key, the SDKs of AWS and Google look for no other credentials, and ask no host but ours. */
export const LOOPBACK_ONLY: Record<string, string> = {
  AWS_BEDROCK_FORCE_HTTP1: "1",
  AWS_BEDROCK_SKIP_AUTH: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
};

/** Codex reads its account from the key. */
const CODEX_KEY = `x.${btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: "x" } }))}.x`;

/** A provider in Pi's models.json, without its models. */
export function providerAt(url: string, api: ApiName): object {
  const apiKey = api === "openai-codex-responses" ? CODEX_KEY : "x";
  return { baseUrl: url + BASE_PATHS[api], api, apiKey, ...(api === "google-interactions" && { authHeader: true }) };
}

export function apiOf(url: string): Api {
  const api = APIS.find((known) => known.url.test(url));
  if (!api) throw new Error(`No scripted API answers at ${url}`);
  return api;
}
