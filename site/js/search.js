// The matching behind every search box: whole words, whatever their case and accents.

import { h } from "./dom.js";
// Letters that Unicode does not take apart into a plain letter and an accent.
import LETTERS from "./plain-letters.json";

/** @type {Record<string, string>} */
const PLAIN = LETTERS;
const SPECIAL = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");
// In other scripts a mark makes another letter: バ is not パ, nor का क, nor й и.
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}е])\p{M}+/gu;
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}ـ]/gu;
/** What folds as one: a character with its marks, or a Korean syllable spelled in parts. */
const CLUSTER = /.(?:\p{M}|[\uff9e\uff9f\u1160-\u11ff])*/gsu;

// Korean has spaces, but its particles are joined to their words.
const UNSPACED = "Han Hiragana Katakana Hangul Thai Lao Khmer Myanmar Tibetan"
  .split(" ")
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const IN_WORD = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])`;
const BETWEEN_WORDS = "[^\\p{L}\\p{N}\\p{M}\\n]+";
// An apostrophe that shortens a verb joins two words: "we'll" is not "well".
const JOINER = "(?:[-\\u2010&]|'(?!(?:ll|re|ve|d)\\b))";
/** A word, with the signs that end a name such as "C++" or "C#". */
const WORD = /[\p{L}\p{N}\p{M}]+(?:[+#]+(?![\p{L}\p{N}]))?/gu;
const [STARTS_SPACED, ENDS_SPACED] = [`^${IN_WORD}`, `${IN_WORD}$`].map((p) => new RegExp(p, "u"));
const INITIALS = /(?<![\p{L}\p{N}])\p{L}(?:\.\p{L})+(?![\p{L}\p{N}])/gu;

/**
 * Spell a text as it is matched: in lower case, and without accents.
 * @param {string} text
 */
export const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(INVISIBLE, "")
    .replace(ACCENTS, "")
    .replace(SPECIAL, (letter) => PLAIN[letter])
    .normalize("NFC");

/** @param {string} text The result matches just this text in a regular expression. */
export const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * A word may be written with marks inside it, as "e-mail" and "1,000" are. A short one may also be
 * written as initials, but not as a part of longer ones.
 * @param {string} word
 */
function wordPattern(word) {
  if (/^\d{4,}$/.test(word)) {
    return `(?:${word}|(?<!\\d,)${word.replace(/\B(?=(?:\d{3})+$)/g, ",")}(?!,\\d))`;
  }
  const letters = [...word];
  // A mark between digits makes another number: "2-1" is not 21.
  const joined = letters
    .map((letter, at) => {
      const mayBeJoined = at > 0 && !/\d\d/.test(letters[at - 1] + letter);
      return (mayBeJoined ? `${JOINER}?` : "") + escaped(letter);
    })
    .join("");
  if (!/^\p{Ll}{2,8}$/u.test(word)) return joined;
  const [before, after] = [`(?<!(?<!${IN_WORD})\\p{L}\\.)`, `(?!\\.\\p{L}(?!${IN_WORD}))`];
  return `(?:${joined}|${before}${letters.join("\\. ?")}${after}(?:\\.(?!${IN_WORD}))?)`;
}

/** @param {string} term A word or a phrase. A `*` at either end stands for the rest of a word. */
function termPattern(term) {
  const words = term.match(WORD);
  if (!words) return escaped(term.trim());
  const start = term.startsWith("*") ? `${IN_WORD}*` : "";
  const end = term.endsWith("*") ? `${IN_WORD}*` : "";
  return [
    STARTS_SPACED.test(words[0]) ? `(?<!${IN_WORD})${start}` : "",
    words.map(wordPattern).join(BETWEEN_WORDS),
    ENDS_SPACED.test(words.join("")) ? `${end}(?!${IN_WORD})` : "",
  ].join("");
}

/**
 * One pattern for each word of the query, and for each phrase in quotation marks.
 * @param {string} query
 */
function patterns(query) {
  const terms = folded(query)
    .replace(INITIALS, (initials) => initials.replaceAll(".", ""))
    .split('"')
    .flatMap((part, at) => (at % 2 ? part : part.split(/\s+/)))
    .filter((term) => term.trim());
  // Punctuation is sought only when there is nothing else, so a pasted dash does no harm.
  const worded = terms.filter((term) => /[\p{L}\p{N}]/u.test(term));
  return (worded.length ? worded : terms).map((term) => new RegExp(termPattern(term), "gu"));
}

/**
 * Make a test of whether a folded text has every word and phrase of the query.
 * @param {string} query
 */
export function matcher(query) {
  const all = patterns(query);
  return (/** @type {string} */ text) => all.every((pattern) => text.search(pattern) >= 0);
}

/**
 * The query to run for what has been typed so far. If it finds nothing, its last word is taken
 * to be unfinished.
 * @param {string} typed
 * @param {string[]} texts Folded.
 */
export const asTyped = (typed, texts) =>
  /[\p{L}\p{N}\p{M}]$/u.test(typed) && !texts.some(matcher(typed)) ? `${typed}*` : typed;

/**
 * Show a query in its box, unless it is what `asTyped` made of the text that is there.
 * @param {HTMLInputElement} box
 * @param {string} query
 */
export function showQuery(box, query) {
  const typing = document.activeElement === box && query === `${box.value}*`;
  if (!typing && box.value !== query) box.value = query;
}

/**
 * Make a function that gives a text as strings and `mark` elements, one for each match.
 * @param {string} query
 */
export function highlighter(query) {
  const all = patterns(query);
  return (/** @type {string} */ text) => {
    if (!all.length) return [text];
    const clusters = text.match(CLUSTER) ?? [];
    const spelled = clusters.map((cluster) => folded(cluster).replace(/\s/, " "));
    const clusterAt = spelled.flatMap((part, at) => Array(part.length).fill(at));
    const marked = clusters.map(() => false);
    for (const { 0: found, index } of all.flatMap((p) => [...spelled.join("").matchAll(p)])) {
      marked.fill(true, clusterAt[index], clusterAt[index + found.length - 1] + 1);
    }
    const starts = [...marked.keys()].filter((at) => marked[at] !== marked[at - 1]);
    return starts.map((start, at) => {
      const run = clusters.slice(start, starts[at + 1]).join("");
      return marked[start] ? h("mark", {}, run) : run;
    });
  };
}
