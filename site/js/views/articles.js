// Search the headlines, newest first.

import { range } from "d3";
import { load, shardCount, study } from "../data.js";
import { fill, h, turns } from "../dom.js";
import { counted, folded, matcher } from "../format.js";
import { articleList } from "../parts/cards.js";
import { change, route } from "../route.js";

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

/** @param {string} query */
async function rowsMatching(query) {
  if (!query) return range(study.articles);
  const matches = matcher(query);
  const texts = (await Promise.all(range(shardCount("search")).map(searchable))).flat();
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
      const go = () => search.isConnected && change({ q: search.value || null }, { replace: true });
      typing = setTimeout(go, 150);
    },
  });
  const [status, results] = [h("p", { class: "note", role: "status" }), h("div")];
  fill(
    root,
    h("h2", { class: "unseen" }, "Articles"),
    h("div", { class: "search" }, search, status),
    results,
  );
  const turn = turns();
  /** @type {string | undefined} */
  let shown;

  return async () => {
    const query = route().params.get("q") ?? "";
    if (query === shown) return;
    const isLatest = turn();
    shown = search.value = query;
    fill(status, "Searching…");
    const rows = (await rowsMatching(query.trim())).reverse();
    // Undated articles hold the last rows, but are not the newest.
    const lastDated = study.periods.rows.at(-1)?.[1] ?? study.articles;
    const ordered = [
      ...rows.filter((row) => row <= lastDated),
      ...rows.filter((row) => row > lastDated),
    ];
    const list = await articleList(ordered, { first: 24, step: 24 });
    if (!isLatest()) return;
    const order = rows.length > 1 && study.periods.period.length ? ", newest first" : "";
    const reach =
      ". Only titles are searched, or the speaker and opening words where there is none.";
    const found = query.trim() ? ` found${order}${reach}` : order;
    fill(status, counted(rows.length, "article"), found);
    fill(results, list);
  };
}
