/**
 * What a message of the user does. An "approval" tells the agent to go on; an "acknowledgement" does so only in
 * answer to a question; "small talk" asks for nothing.
 */
export type MessageKind = "request" | "approval" | "acknowledgement" | "small talk";

/** Phrases with commas between them. Those of a script without spaces match anywhere, and the others as whole words. */
function anyOf(...lists: string[]): RegExp {
  const phrases = lists
    .join(",")
    .split(/\s*,\s*/)
    .sort((a, b) => b.length - a.length);
  const isUnspaced = (phrase: string): boolean => /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]/u.test(phrase);
  const spaced = phrases.filter((phrase) => !isUnspaced(phrase)).join("|");
  const word = `(?<![a-zß-ɏа-яёіїє])(?:${spaced})(?![a-zß-ɏа-яёіїє])`;
  return new RegExp([word, ...phrases.filter(isUnspaced)].join("|"), "g");
}

const APPROVAL = anyOf(
  "y, ye+s+, ye[ap]h?, yup, ya, aye, sure, absolutely, definitely, of course, why not, approved?, agreed?, confirm(?:ed)?",
  "go, go ahead, go on, go for it, do, make it so, ship it, send it, lgtm, sgtm, works for me, \\+1, please, pls, plz",
  "continue, proceed, resume, keep going, keep at it, carry on, next, start, begin, finish, retry, try, again",
  "ja, jawohl, klar, gerne?, bitte, weiter, weitermachen, mache?, los, nochmal, einverstanden, fortfahren",
  "oui, ouais, vas-y, allez-y, allons-y, fais-le, continuez, réessaie, sí, si, sì, dale, claro, adelante, hazlo",
  "contin[uú][ae]r?, sigue, sim, pode, prossiga, vai, procedi, avanti, certo, fallo, ga door, doe maar, tak, dalej",
  "kontynuuj, evet, devam, ano, kör, fortsätt, lanjut(?:kan)?, iya, tiếp tục, да, ага, давай(?:те)?, конечно",
  "продолж(?:ай|айте|и|ить), делай, дальше, так, продовжуй, 네, 예, 응, 계속(?:해| ?해 ?줘|하세요)?, 진행(?:해| ?해 ?줘|하세요)?",
  "是的?, 对, 可以, 行, 继续, 繼續, 开始, 開始, 同意, 确认, 执行, 重试, はい, うん, お願い(?:します)?, 続けて, 進めて, 続行, どうぞ, やって",
  "نعم, تابع, כן, हाँ, हां, ใช่",
);
const ACKNOWLEDGEMENT = anyOf(
  "k+, o+k+(?:ay|ey|ie)?, alright, right, fine, good, great, cool, nice, perfect, awesome, excellent, amazing, got it",
  "gut, passt, super, prima, perfekt, alles klar, d'accord, parfait, bien, vale, bueno, perfecto, genial, de acuerdo",
  "beleza, ótimo, perfeito, va bene, perfetto, goed, dobrze, tamam, oke, ок, окей, хорошо, ладно, отлично, добре",
  "좋아요?, 알겠습니다, 好的?, 嗯, 没问题, 收到, 了解(?:です|しました)?, いいね, いいですよ?, わかりました, ठीक है, تمام",
);
const SMALL_TALK = anyOf(
  "thanks?, thx, ty, cheers, appreciated?, wow, lol, (?:ha)+, hm+, oh, ah, hi, hello, hey, yo, (?:good)?bye, see you",
  "good (?:morning|night), (?:good|great|nice) (?:job|work), well done, work(?:s|ed), (?:are )?you (?:still )?there",
  "that's all, that's it, danke(?:schön)?, vielen dank, hallo, tschüss, merci, salut, bonjour, gracias, hola",
  "obrigad[oa], valeu, grazie, ciao, bedankt, dzięki, dziękuję, teşekkürler, tack, terima kasih, cảm ơn, спасибо, привет",
  "дякую, 감사합니다, 고마워요?, 谢谢你?, 謝謝, 多谢, 你好, 辛苦了, ありがとう(?:ございま(?:す|した))?, こんにちは, شكرا, תודה, धन्यवाद",
);
/** Words that change nothing in a message made of the phrases above. */
const FILLER = anyOf(
  "it, that, this, them, so, all, both, and, then, now, just, let'?s, you, can, with, sounds?, looks?, seems, to me, plan",
  "very, much, a lot, many, really, is, that's, it's, for now, for today, for (?:the|your) help, man, mate, dude, idea",
  "(?:from )?where you (?:left off|stopped|were), the work, working, das, es, sehr, schön, klingt, mal, beaucoup, très",
  "ça marche, s'il (?:te|vous) pla[iî]t, por favor, per favore, muchas, muito, muy, mille, ser, fazer, et, graag, proszę",
  "пожалуйста, большое, 请, 請, 吧, 了, 啊, ください, 下さい, それで, です",
);
const LONGEST_SHORT_MESSAGE = 80;
const REFERS_BACK =
  /(?<!\p{L})(?:it|that|this|these|those|them|both|same|above|option|one|no|nope|das|es|nein|ça|cela|non|eso|isso|это|нет)(?!\p{L})|(?<![\w./-])(?:\d{1,2}|[b-d])(?![\w./-])|这|那|それ|これ/iu;
const ASKS_FOR_VALUE =
  /(?<!\p{L})(?:which|what|where|how (?:many|much|long)|or|welche\p{L}*|oder|quel\p{L}*|cuál|qual|како\p{L}+|или)(?!\p{L})|哪|还是|どれ|どの/iu;
const OFFER =
  /[?？؟]|\b(?:let me know|next steps?|next,? i|ready to|proposed_plan|say the word|if you(?:'d| would)? (?:want|like|agree|prefer)|(?:once|when) you (?:confirm|approve)|i (?:can|could|would|propose|suggest|recommend))\b/i;

export function kindOfWords(words: string): MessageKind {
  if (words.length > LONGEST_SHORT_MESSAGE) return "request";
  let rest = words.toLowerCase().replaceAll("’", "'").replace(/\s+/g, " ").trim();
  const isMistypedCommand = /^\/[\w:-]*$/.test(rest);
  if (isMistypedCommand) return "small talk";
  const takes = (phrases: RegExp): boolean => {
    const before = rest;
    rest = rest.replace(phrases, " ");
    return rest !== before;
  };
  const isChat = takes(SMALL_TALK);
  const approves = takes(APPROVAL);
  const acknowledges = takes(ACKNOWLEDGEMENT) || /[👍👌✅🚀]/u.test(rest);
  const hasFiller = takes(FILLER);
  if (/[\p{L}\d]/u.test(rest)) return "request";
  if (approves) return "approval";
  if (isChat) return "small talk";
  if (acknowledges) return isQuestion(rest) ? "request" : "acknowledgement";
  return hasFiller ? "request" : "small talk";
}

export function isQuestion(words: string): boolean {
  return /[?？؟]\s*$/.test(words);
}

/** The reply ends by asking the user something, or by offering more work. */
export function asksUser(reply: string): boolean {
  return OFFER.test(reply.slice(-400).replace(/`[^`]*`|https?:\S+/g, ""));
}

/** The request, such as "do 1 and 2" or "yes, but keep the alias", cannot be understood without the reply before it. */
export function dependsOn(request: string, reply: string): boolean {
  const isAnswer = asksUser(reply) && !isQuestion(request);
  if (request.length <= LONGEST_SHORT_MESSAGE && isAnswer) return true;
  if (request.length <= LONGEST_SHORT_MESSAGE / 2 && REFERS_BACK.test(request)) return true;
  const [opening = ""] = request.split(/[,.!;:，。、\n]| - /, 1);
  return kindOfWords(opening) === "approval" && asksUser(reply);
}

/** The words only answer the reply's last question, which asked for a value or a choice and not for the next task. */
export function givesDetail(words: string, reply: string): boolean {
  const question = /[^.!?。！\n]*[?？]\W*$/.exec(reply.slice(-300))?.[0] ?? "";
  const asksForValue = ASKS_FOR_VALUE.test(question) && !/\b(?:next|else|now|work on|help)\b/i.test(question);
  return asksForValue && words.length <= 40 && words.split(/\s+/).length <= 3 && !isQuestion(words);
}
