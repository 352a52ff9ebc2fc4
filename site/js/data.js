// The study's data. All but its outline is loaded in shards, when a view asks.

/** @import {Article, Block, BlockTallies, Details, Groups, History} from "./contract.js" */
/** @import {Memberships, Mixtures, Neighbours, Study, Tallies, Topic} from "./contract.js" */
/** @import {Measure, Refits, Verdict} from "./contract.js" */
/** @typedef {{by: string, number: number}} Group */

/** @param {Element | null} script */
const dataOf = (script) => /** @type {any} */ (script)?.data;

/** @type {Study} */
export const study = dataOf(document.getElementById("study"));

/** @type {Map<string, Promise<any>>} */
const loaded = new Map();
/** @type {Map<string, number>} */
const rowsSeen = new Map();

/**
 * @param {string} name
 * @returns {Promise<any>}
 */
export function load(name) {
  const loading =
    loaded.get(name) ??
    new Promise((resolve) => {
      const script = document.createElement("script");
      script.src = `assets/${study.files[name]}`;
      script.onload = script.onerror = () => {
        script.remove();
        Object.assign(study.files, dataOf(script)?.files);
        if (dataOf(script) !== undefined) return resolve(dataOf(script));
        loaded.delete(name);
        // A page opened from disk hears of no unhandled rejection, so this is an event.
        dispatchEvent(new Event("loadfailure"));
      };
      document.head.append(script);
    });
  loaded.set(name, loading);
  return loading;
}

/**
 * @param {string} kind
 * @param {number} place
 * @param {number} size
 */
const item = async (kind, place, size = study.shards[kind]) =>
  (await load(`${kind}-${Math.floor(place / size)}`))[place % size];

/** @param {string} kind A kind of shard that has something for every article. */
export const shardCount = (kind) => Math.ceil(study.articles / study.shards[kind]);

/** @param {string | null} id */
export const topicOf = (id) => study.topics.find((topic) => topic.id === id);

/** @param {string | null} id From a link, which may be older than a merge. */
export const linkedTopic = (id) => topicOf(id) ?? topicOf(study.merged[id ?? ""]);

/** @param {Topic} line Only the model's own topics share out an article's weight between them. */
export const isTopic = ({ kind }) => kind === "general" || kind === "person";

/** @type {(topic: Topic) => Promise<History>} */
export const history = async (topic) => ({
  ...(await item("tallies", study.topics.indexOf(topic))),
  oneMeasure: topic.kind === "subject",
});

/**
 * The part of each period's share that its mix of outlets explains, if there are several outlets.
 * @type {(topic: Topic) => Promise<Record<Measure, number[]> | undefined>}
 */
export async function mixEffects(topic) {
  if (!("mix" in study.files)) return undefined;
  await load("mix");
  return item("mix", study.topics.indexOf(topic), study.shards.tallies);
}

/** @type {() => Promise<Record<string, Verdict>>} By topic; empty until `robust` has been run. */
export const verdicts = async () =>
  "refits" in study.files ? (await load("refits")).verdicts : {};

/** @type {(topic: Topic) => Promise<(Refits & {verdict: Verdict}) | undefined>} */
export async function refits({ id }) {
  const verdict = (await verdicts())[id];
  return verdict && { verdict, ...(await load(`refits-${id}`)) };
}

/** @type {(by: string) => keyof Memberships} */
const indexOf = (by) => `groups-${study.splits.indexOf(by)}`;

/** @type {(by: string) => Promise<Groups>} */
export const groups = (by) => load(indexOf(by));

/**
 * A group's block, and a function that lays out values of the block's cells by period.
 * @param {Group} group
 */
async function blockOf({ by, number }) {
  const name = `${indexOf(by)}-${(await groups(by)).blocks[number]}`;
  /** @type {Block} */
  const block = await load(name);
  /** @type {(values: number[], cells: number[]) => number[]} */
  const byPeriod = (values, cells) => {
    const spread = study.periods.period.map(() => 0);
    cells.forEach((cell, at) => {
      if (block.group[cell] === number) spread[block.period[cell]] = values[at];
    });
    return spread;
  };
  return { ...block, name, byPeriod };
}

/** @param {Group} group */
export async function groupVolume(group) {
  const { totals, byPeriod } = await blockOf(group);
  return byPeriod(totals, [...totals.keys()]);
}

/** @type {(topic: Topic, group: Group) => Promise<Tallies>} */
export async function groupTallies(topic, group) {
  const { name, shard, byPeriod } = await blockOf(group);
  /** @type {BlockTallies} */
  const found = await item(name, study.topics.indexOf(topic), shard);
  const [sums, squares, articles, top3] = [
    found.sums,
    found.squares,
    found.articles,
    found.top3,
  ].map((values) => byPeriod(values, found.cells));
  return { sums, squares, articles, top3, oneMeasure: topic.kind === "subject" };
}

/** @param {Article} article */
function seen(article) {
  rowsSeen.set(article.id, article.row);
  return article;
}

/** @type {(row: number) => Promise<Article>} */
export const article = async (row) => seen(await item("articles", row));

/**
 * @param {Topic} topic
 * @returns {Promise<Details & {card: (row: number) => Article}>}
 */
export async function details(topic) {
  /** @type {Details} */
  const found = await load(`topic-${topic.id}`);
  const cards = new Map(found.cards.map((card) => [card.row, seen(card)]));
  return { ...found, card: (row) => /** @type {Article} */ (cards.get(row)) };
}

/**
 * Links name an article by its id, because a refresh can change its row.
 * @param {string} id
 */
export async function rowOf(id) {
  for (let shard = 0; !rowsSeen.has(id) && shard < shardCount("ids"); shard++) {
    const at = (await load(`ids-${shard}`)).indexOf(id);
    if (at >= 0) rowsSeen.set(id, shard * study.shards.ids + at);
  }
  return rowsSeen.get(id);
}

/** @param {number} row */
export async function mixture(row) {
  const size = study.shards.mixtures;
  /** @type {Mixtures} */
  const { topics, weights } = await load(`mixtures-${Math.floor(row / size)}`);
  return topics[row % size].map((place, at) => ({
    topic: study.topics[place],
    weight: weights[row % size][at],
  }));
}

/** @param {number} row */
export async function neighbours(row) {
  const size = study.shards.mixtures;
  /** @type {Neighbours} */
  const { similar, dissimilar } = await load(`neighbours-${Math.floor(row / size)}`);
  return { similar: similar[row % size], dissimilar: dissimilar[row % size] };
}

/**
 * The rows that a topic counts as its own in these periods, strongest first.
 * @param {Topic} topic
 * @param {[number, number]} span
 * @param {Group[]} only If any are given, an article must be in one of them.
 */
export async function ranked(topic, [first, last], only) {
  const ends = study.periods.rows.slice(first, last + 1).flat();
  if (!ends.length) return [];
  const [size, place] = [study.shards.mixtures, study.topics.indexOf(topic)];
  const [from, to] = [Math.min(...ends), Math.max(...ends)].map((row) => Math.floor(row / size));
  /** @type {(Mixtures & Memberships)[]} */
  const shards = await Promise.all(
    Array.from({ length: to - from + 1 }, (_, step) => load(`mixtures-${from + step}`)),
  );
  return shards
    .flatMap((shard, step) =>
      shard.period.flatMap((period, at) => {
        const rank = shard.topics[at].indexOf(place);
        const leads = rank >= 0 && rank < shard.leads[at];
        const inGroup =
          !only.length || only.some(({ by, number }) => shard[indexOf(by)][at].includes(number));
        if (!(leads && inGroup && period >= first && period <= last)) return [];
        const strength = shard.weights[at][rank] * (shard.clarity[at] + 1);
        return { row: (from + step) * size + at, strength };
      }),
    )
    .sort((a, b) => b.strength - a.strength)
    .map(({ row }) => row);
}
