// Find the vocabulary's terms by what a reader types, and load how many articles use them.

import { bisectRight, range } from "d3";
import { load } from "./data.js";
import { folded } from "./search.js";

/** @import {Spellings, Words} from "./contract.js" */

/**
 * @typedef {object} Term
 * @property {string} term As it is shown.
 * @property {string} spelling One way to write it.
 * @property {string} plain That spelling as it is matched.
 * @property {string} lemma
 * @property {number} number
 * @property {number} articles
 */

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const [COMPLETIONS, NEAR, LEAST_LIKENESS] = [8, 5, 0.5];

/** @type {() => Promise<Words>} */
export const vocabulary = () => load("words");

/**
 * A text without its case, accents and punctuation. A mark between digits stays: 9/11 is not 911.
 * @param {string} text
 */
const plain = (text) =>
  folded(text)
    .replace(/'s\b/g, "")
    .replace(/(\d[./:-](?=\d))|[^\p{L}\p{N}\p{M}\s]/gu, "$1")
    .replace(/\s+/g, " ")
    .trim();

/**
 * What the files of spellings are ordered by, as in newstide.explorer.dictionary.
 * @param {string} text
 */
const sortKey = (text) =>
  plain(text)
    .normalize("NFKD")
    .replace(/[^\p{L}\p{N} ]/gu, "");

/** @param {string} key */
const shardOf = async (key) => Math.max(0, bisectRight((await vocabulary()).keys, key) - 1);

/** @type {Map<number, Term[]>} */
const shards = new Map();

/** @param {number} shard */
async function termsIn(shard) {
  /** @type {Spellings} */
  const { spelling, term, words, number, articles } = await load(`words-spellings-${shard}`);
  const terms =
    shards.get(shard) ??
    spelling.map((written, at) => ({
      term: term[at] ?? written,
      spelling: written,
      plain: plain(written),
      lemma: words[at] ?? written,
      number: number[at],
      articles: articles[at],
    }));
  shards.set(shard, terms);
  return terms;
}

/** @param {string} text */
const termsAround = async (text) => termsIn(await shardOf(sortKey(text)));

/**
 * Of the terms that can be spelled so, the one that is shown most nearly so.
 * @param {string} text
 * @returns {Promise<Term | undefined>}
 */
async function spelled(text) {
  const [sought, lower] = [plain(text), text.toLowerCase()];
  /** @param {Term} candidate */
  const fit = ({ term, spelling }) =>
    [term === text, term.toLowerCase() === lower, spelling === lower, term === spelling].reduce(
      (score, holds) => 2 * score + Number(holds),
      0,
    );
  return (await termsAround(text))
    .filter((candidate) => candidate.plain === sought)
    .sort((a, b) => fit(b) - fit(a) || b.articles - a.articles)[0];
}

/**
 * A text's words, less those that only link the others, as "on" does in "war on terror".
 * @param {string} text
 */
export async function countedWords(text) {
  const [{ links }, words] = [await vocabulary(), text.split(/\s+/)];
  const isInner = (/** @type {number} */ at) => at > 0 && at < words.length - 1;
  return words.filter((word, at) => !(isInner(at) && links.includes(word.toLowerCase())));
}

/**
 * The term that a text counts as. A phrase is matched by its words' lemmas, as the model does it.
 * @param {string} typed
 */
export async function find(typed) {
  const [direct, words] = await Promise.all([spelled(typed), countedWords(typed)]);
  if (direct || words.length < 2) return direct;
  const lemmas = await Promise.all(words.map(async (word) => (await spelled(word))?.lemma ?? word));
  return spelled(lemmas.join(" "));
}

/**
 * The commonest terms that begin so. A start that too many share gets only the commonest words.
 * @param {string} typed
 */
export async function completions(typed) {
  const [start, key] = [plain(typed), sortKey(typed)];
  if (!key) return [];
  const [first, last] = await Promise.all([key, `${key}\uffff`].map(shardOf));
  const known =
    last - first < 2
      ? (await Promise.all(range(first, last + 1).map(termsIn))).flat()
      : await commonest();
  const found = known
    .filter((candidate) => candidate.plain.startsWith(start))
    .sort(
      (a, b) => Number(b.plain === start) - Number(a.plain === start) || b.articles - a.articles,
    );
  return [...new Map(found.map((each) => [each.term, each])).values()].slice(0, COMPLETIONS);
}

const commonest = async () =>
  (await vocabulary()).commonest.map(([term, articles]) => ({
    term,
    articles,
    plain: plain(term),
  }));

/** @param {string} text */
const letterPairs = (text) =>
  new Set([...` ${text}`].map((one, at) => one + ([...text][at] ?? "")));

/**
 * Terms to offer for a text that is none: its own words, and those that are spelled most alike.
 * @param {string} typed
 */
export async function near(typed) {
  const words = typed.split(/\s+/);
  if ((await vocabulary()).stopWords.includes(typed.toLowerCase())) return [];
  const own = words.length > 1 ? await Promise.all(words.map(spelled)) : [];
  const pairs = letterPairs(plain(typed));
  const alike = [...(await termsAround(typed)), ...(await commonest())]
    .map(({ term, articles, plain }) => {
      const others = letterPairs(plain);
      const shared = [...others].filter((pair) => pairs.has(pair)).length;
      return { term, articles, likeness: (2 * shared) / (pairs.size + others.size) };
    })
    .filter(({ likeness }) => likeness >= LEAST_LIKENESS)
    .sort((a, b) => b.likeness - a.likeness || b.articles - a.articles);
  return [...new Set([...own, ...alike].flatMap((found) => found?.term ?? []))].slice(0, NEAR);
}

/**
 * Read the digits that `encoded` in newstide.explorer.term_counts writes.
 * @param {string} digits
 * @returns {Map<number, number>} The count in each period that has one.
 */
function decoded(digits) {
  const numbers = (digits.match(/[g-z\d+/]*[A-Za-f]/g) ?? []).map((number) =>
    [...number].reduceRight((value, digit) => value * 32 + (DIGITS.indexOf(digit) % 32), 0),
  );
  const counts = new Map();
  for (let [at, period] = [0, 0]; at < numbers.length; at++) {
    period += numbers[at] >> 1;
    counts.set(period, numbers[at] % 2 ? numbers[++at] : 1);
  }
  return counts;
}

/** @param {Term} term */
export async function uses({ number }) {
  const { numbers } = await vocabulary();
  const shard = bisectRight(numbers, number) - 1;
  return decoded((await load(`words-counts-${shard}`)).counts[number - numbers[shard]]);
}
