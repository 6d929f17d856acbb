import { FOREIGN_KEY, FOREIGN_PASSWORD, NOT_SECRET } from "./names.ts";
import { isHash, isValue, MAX_LINE, unwrap } from "./outputs.ts";
import { type Request, strongest } from "./requests.ts";
import { isMadeUp, isPlainReply, isReference, looksLikePassword } from "./values.ts";

/** In "the token limit" the word names something else, so only a small word or no word may follow it. */
const SECRET_NOUN = new RegExp(
  String.raw`(?:(?<![a-z])(?:pass(?:word|phrase|code|wd)?|pwd?|pin|otp|token|secret|credentials?|creds|pat|(?:2fa|mfa|verification|recovery|one-time|auth\w*|security) code)|(?:api|access|secret|private|licen[cs]e|signing|encryption|master|deploy|the|your|new|_)[ -]?key|password)(?![a-z_]|['’]s )(?! (?!(?:for|of|to|on|in|and|or|so|as|if|is|do|you|your|here|from|that|with|when|again|before|should|please|value|now|below|then|first|i|it|we|did|does|was|will|would|can|protects|unlocks|used?|für|pour|d[aeiou]l?|para|per|van)\b)[a-z])|${FOREIGN_PASSWORD}|${FOREIGN_KEY}`,
  "i",
);
/** "What is the key for the translation?" asks for a name. */
const BARE_KEY = /\b(?:the|new) key\b(?!.*(?:pass|secret|token))/i;
const ASKS_FOR_VALUE =
  /\b(?:what(?:'s|’s| is| are| was)|what (?:\w+ ){0,2}(?:pass\w*|token|pin)|paste|provide|enter|type|send|give|share|supply|tell me|let me know|reply with|need|have the|wie lautet|was ist|gib|quel(?:le)? est|cuál es|qual (?:é|è)|wat is|jakie jest)(?![a-z])|какой|введите|пришлите|什么|多少|请(?:提供|输入)|教えて|入力|何ですか|알려|입력|무엇/i;
/** A question about a secret whose answer is a choice, a place or a name. */
const ASKS_SOMETHING_ELSE =
  /^\W*(?:should|shall|(?:do|would) you (?:want|like|prefer)|want me|which|where|how|when|why|is|are|does|did|can i|may i)\b|\b(?:name|called|named|path|file name|length|format|policy|algorithm|lifetime|expiry|ttl|prefix|scopes?|header|field|column|label|library|provider|manager|username|var|variable|commit|what type)\b/i;

/** A short question that takes yes or no, and is no prompt. */
const OFFERS =
  /^\W*(?:require|use|add|keep|enable|rotate|reset|remove|hash|store|save|change|generate|soll|möchte\w*|willst|veux|voulez|dois|quieres?|debo|devo|vuoi)\b/i;
/** The secret was named in an earlier sentence. */
const ASKS_FOR_IT = /\b(?:what(?:['’]s| is) (?:it|the (?:code|value))|(?:paste|send|enter|type|provide|share) it)\b/i;

/** Whether the end of a message, or a prompt, asks the user for a secret. */
export function questionRequest(text: string): Request | undefined {
  const sentences = text
    .slice(-600)
    .replace(/[*`]/g, "")
    .trim()
    .split(/(?<=[.!?])\s+|(?<=[。？])|\n+/)
    .slice(-6);
  const requestIn = (sentence: string): Request | undefined => {
    if (!SECRET_NOUN.test(sentence) || NOT_SECRET.test(sentence)) return undefined;
    if (/\bwhich (?:\w+ )?(?:password|passphrase) (?:should|do)\b/i.test(sentence)) return "secret";
    if (ASKS_SOMETHING_ELSE.test(sentence) || BARE_KEY.test(sentence)) return "maybe";
    const isPrompt = /[?？:：]$/.test(sentence) && sentence.split(" ").length <= 6 && !OFFERS.test(sentence);
    return isPrompt || ASKS_FOR_VALUE.test(sentence) ? "secret" : undefined;
  };
  const isMentioned = sentences.some((sentence) => SECRET_NOUN.test(sentence));
  if (isMentioned && ASKS_FOR_IT.test(sentences.at(-1) ?? "")) return "secret";
  return strongest(sentences.map(requestIn)) ?? (isMentioned ? "maybe" : undefined);
}

const LEAD_IN =
  /^(?:(?:sure|ok(?:ay)?|yes|yeah|yep|oh|ah|sorry)[,.!]? )?(?:(?:it['’]?s|it is|that['’]s|here(?: you go| it is)?|es ist|c['’]est|es|é|это)[:,]? |是)?/i;
/** A sentence has one of these, and a passphrase seldom does. */
const SMALL_WORDS =
  /(?<![\p{L}'])(?:i|i'm|i'll|you|we|it|it's|its|is|in|on|of|to|the|a|an|and|my|me|no|not|don't|dont|do|use|that|this|for|from|as|just|same|ask|check|skip|see|look|try|run|please|later|first|ich|nicht|das|die|der|je|pas|le|la|el|lo|de|en|não|не|я|в)(?![\p{L}'])/iu;

/** The secrets in what the user answered to a question. */
export function secretsInAnswer(answer: string, request: Request): string[] {
  if (answer.length > MAX_LINE) return [];
  const text = answer.replace(/^```\w*$/gm, "").trim();
  const bare = unwrap(text.split("\n", 1)[0]?.trim().replace(LEAD_IN, "") ?? "");
  const words = bare.split(" ");
  const quoted = /^(["'`])([^\n]{3,120})\1$/.exec(text)?.[2];
  if (request === "secret" && quoted && !isReference(quoted) && !isPlainReply(quoted)) return [quoted];
  const isSentence =
    words.length > 1 &&
    (words.length < 4 || words.length > 24 || /, |\bpassword\b/i.test(bare) || SMALL_WORDS.test(bare));
  // Chinese and Japanese sentences have no spaces.
  const isWhole = !isSentence && !/[\u3040-\u9fff\uac00-\ud7af]|[?？]$/.test(bare) && isValue(bare, "");
  // In `ana:hunter2`, the first part is the user.
  if (request === "secret" && isWhole) return [bare.replace(/^[a-z][a-z_.-]{1,30}:(?=\S{6})/, "")];
  const candidates = (text.match(/[!-~]+/g) ?? []).map(unwrap).filter(isMadeUp);
  const mayBeHash = request === "maybe" || /commit|\bsha\b|hash/i.test(text);
  return candidates.filter(
    (value) =>
      !(mayBeHash && isHash(value)) &&
      !/^[\w-]+=./.test(value) &&
      ((request === "secret" && text.length < 300 && !/^v\d|^[a-z\d]+$/.test(words.length > 4 ? value : "")) ||
        looksLikePassword(value)),
  );
}

const STATED = new RegExp(
  String.raw`(?<![a-z])(?:pass(?:word|phrase|code|wd)|pw|pin|${FOREIGN_PASSWORD})(?: (?:for|of|to|on|für|pour|de|du|del|para|do|da|от|для)(?: [^\s,;]{1,40}){1,5}?)?(?: is(?: now| still| just)?:?| was| ist| lautet| est| es| é|:| [-—=]) (?:(["'\x60])(?<quoted>[^\n]{3,120}?)\1|(?<word>\S{3,120}))`,
  "gim",
);
/** The few words after a word for logging in. */
const NEAR_LOGIN = new RegExp(
  String.raw`(?<=(?<![\w/.-])(?:pass(?:word|phrase|wd)?|pwd?|creds|credentials|(?:log ?in|sign in)(?= with| as|:)|${FOREIGN_PASSWORD}):? )\S{1,80}(?: \S{1,80}){0,6}(?!\S)`,
  "gi",
);
/** How a password is described: "the password is wrong". */
const DESCRIPTION =
  /^(?:[\p{L}-]+(?:ed|ing|ly|ble|ive|ful|less|ous|ary|ent|al)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|long|short|bad|good|there|here|below|above|different|same|hidden|shown|sent|gone|lost|old|new|stale|blank|safe|secure|mandatory|right|known|private|public|plaintext|string|falsch|leer|faux|incorrecta)$/iu;

/** The passwords that the user states in a sentence, as in "my sudo password for this box is swordfish". */
export function secretsInStatement(text: string): string[] {
  const nearby = [...text.matchAll(NEAR_LOGIN)].flatMap(([line]) =>
    line
      .replace(/\b(?:for|of|on|in) [A-Z][a-z]+\d+\b/g, "")
      .split(" ")
      .map(unwrap),
  );
  const stated = [...text.matchAll(STATED)].flatMap(({ groups: { quoted, word = "" } = {}, 0: match, index }) => {
    const value = quoted ?? unwrap(word);
    const endsClause =
      /[.,;]$/.test(word) ||
      /^(?: ?$| ?\n| (?:and|but|so|if|btw|[-—(]))/.test(text.slice(index + match.length, index + match.length + 6));
    const isPlainWord =
      endsClause && /^[\p{L}\d-]+$/u.test(value) && !DESCRIPTION.test(value) && !SMALL_WORDS.test(value);
    return isValue(value, "") && (quoted || isMadeUp(value) || isPlainWord) ? [value] : [];
  });
  return [...stated, ...nearby.filter(looksLikePassword)];
}
