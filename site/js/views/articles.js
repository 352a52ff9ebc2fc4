// Search the headlines, newest first.

import { range } from "d3";
import { load, shardCount, study } from "../data.js";
import { fill, h, updateTracker } from "../dom.js";
import { counted } from "../format.js";
import { articleList } from "../parts/cards.js";
import { change, route } from "../route.js";
import { asTyped, folded, highlighter, matcher, showQuery } from "../search.js";

/** @type {Map<number, string[]>} */
const foldedShards = new Map();

/** @param {number} shard */
async function searchable(shard) {
  /** @type {(string | null)[]} */
  const texts = await load(`search-${shard}`);
  const ready = foldedShards.get(shard) ?? texts.map((text) => folded(text ?? ""));
  foldedShards.set(shard, ready);
  return ready;
}

const allTexts = async () =>
  (await Promise.all(range(shardCount("search")).map(searchable))).flat();

/** @param {string} query */
async function rowsMatching(query) {
  if (!query) return range(study.articles);
  const matches = matcher(query);
  const texts = await allTexts();
  return range(texts.length).filter((row) => matches(texts[row]));
}

/** @param {HTMLElement} root */
export function articlesView(root) {
  let typing = 0;
  const search = h("input", {
    type: "search",
    class: "large",
    placeholder: `Search ${counted(study.articles, "article")} by title`,
    "aria-label": "Search articles by title",
    oninput: () => {
      clearTimeout(typing);
      typing = setTimeout(searchAsTyped, 150);
    },
  });
  async function searchAsTyped() {
    const texts = await allTexts();
    if (search.isConnected) change({ q: asTyped(search.value, texts) || null }, { replace: true });
  }
  const [status, results] = [h("p", { class: "note", role: "status" }), h("div")];
  fill(
    root,
    h("h2", { class: "unseen" }, "Articles"),
    h("div", { class: "search" }, search, status),
    results,
  );
  const startUpdate = updateTracker();
  /** @type {string | undefined} */
  let shown;

  return async () => {
    const query = route().params.get("q") ?? "";
    if (query === shown) return;
    const isLatest = startUpdate();
    shown = query;
    showQuery(search, query);
    fill(status, "Searching…");
    const rows = (await rowsMatching(query.trim())).reverse();
    // The last rows are undated or dated far too late, so they are not the newest.
    const lastDated = study.periods.rows.at(-1)?.[1] ?? study.articles;
    const ordered = [
      ...rows.filter((row) => row <= lastDated),
      ...rows.filter((row) => row > lastDated),
    ];
    const list = await articleList(ordered, { first: 24, step: 24, highlight: highlighter(query) });
    if (!isLatest()) return;
    const order = rows.length > 1 && study.periods.period.length ? ", newest first" : "";
    const untitled = `the speaker${study.snippets ? " and opening words" : ""}`;
    const words = query.includes("*")
      ? "Parts of words match"
      : "Whole words match, and * stands for the rest of one";
    const reach = `. ${words}. Only titles are searched, or ${untitled} where there is none.`;
    const found = query.trim() ? ` found${order}${reach}` : order;
    fill(status, counted(rows.length, "article"), found);
    fill(results, list);
  };
}
