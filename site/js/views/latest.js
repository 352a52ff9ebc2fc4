// What is new in the last periods. The build has put it into words, as it has for the feed.

import { sparkline } from "../charts/sparkline.js";
import { history, load, study, topicOf } from "../data.js";
import { fill, h, menu, updateTracker } from "../dom.js";
import { points } from "../numbers.js";
import { articleList, termList, topicLink } from "../parts/cards.js";
import { colourOf } from "../pens.js";
import { change, link, periodIn, route } from "../route.js";
import { during } from "../wording.js";

/** @import {Topic} from "../contract.js" */
/**
 * @typedef {object} Item
 * @property {string | null} line Its id; a story has none.
 * @property {string} name
 * @property {string} change
 * @property {string[]} terms
 * @property {{row: number}[]} articles
 */
/**
 * @typedef {object} Bulletin
 * @property {string} period
 * @property {string} name
 * @property {string} verdict
 * @property {string} basis
 * @property {{heading: string, note: string, items: Item[]}[]} parts
 * @property {string[]} notes
 */

const PERIODS_DRAWN = 18;

/**
 * A line's share up to a period, as a link to all its articles then.
 * @param {Topic} line
 * @param {string} period
 */
async function recentShares(line, period) {
  const last = study.periods.period.indexOf(period);
  const first = Math.max(last + 1 - PERIODS_DRAWN, 0);
  const { measure } = study.timeline;
  const all = points(await history(line), study.periods, {
    measure,
    denominator: "corpus",
    smooth: 1,
  });
  const drawn = all.slice(first, last + 1);
  const partial = drawn.map(({ status }) => status === "partial");
  return h(
    "a",
    {
      class: "recent",
      href: link("timeline", { topics: line.id, period, colours: null, from: null, to: null }),
      "aria-label": `${during(first, last)}: ${line.name} on the timeline`,
    },
    sparkline(
      drawn.map(({ share }) => share),
      { colour: colourOf(line), partial },
    ),
    during(first, last),
  );
}

/**
 * @param {Item} item
 * @param {string} period
 */
async function itemOf({ line: id, name, change, terms, articles }, period) {
  const [line, rows] = [topicOf(id), articles.map(({ row }) => row)];
  const [shares, list] = await Promise.all([
    line && recentShares(line, period),
    rows.length > 0 && articleList(rows, { first: rows.length }),
  ]);
  return h(
    "section",
    { class: list && "story" },
    h(
      "header",
      {},
      h("h4", { dir: "auto" }, line ? topicLink(line) : name),
      h("p", {}, change),
      shares,
      termList(terms),
    ),
    list,
  );
}

/** @param {Bulletin} bulletin */
async function bulletinOf({ period, name, verdict, basis, parts, notes }) {
  const drawn = parts.map(async ({ heading, note, items }) =>
    h(
      "section",
      {},
      h("h3", { class: "rubric" }, heading, " ", h("span", { class: "note" }, note)),
      h(
        "div",
        { class: items.every(({ articles }) => !articles.length) && "unlisted" },
        await Promise.all(items.map((item) => itemOf(item, period))),
      ),
    ),
  );
  return h(
    "article",
    { class: "bulletin" },
    h("h2", {}, name),
    h("p", { class: "summary" }, verdict),
    [basis, ...notes].map((text) => h("p", { class: "note" }, text)),
    await Promise.all(drawn),
  );
}

/** @param {HTMLElement} root */
export function latestView(root) {
  const period = menu("Show", [["", "The newest"]], (value) => change({ period: value || null }));
  const feed = h(
    "a",
    { href: "feed.xml", type: "application/atom+xml" },
    "Follow in a feed reader",
  );
  const body = h("div");
  fill(root, h("div", { class: "latest-controls" }, period.element, feed), body);
  const startUpdate = updateTracker();
  let drawn = "";

  return async () => {
    const isLatest = startUpdate();
    /** @type {{bulletins: Bulletin[], leading: string[]}} */
    const { bulletins, leading } = await load("latest");
    if (period.select.length === 1) {
      period.select.append(...bulletins.map((one) => h("option", { value: one.period }, one.name)));
    }
    const asked = route().params.get("period");
    const chosen = bulletins.find((one) => one.period === asked);
    period.select.value = chosen?.period ?? "";
    // A new width changes nothing here, but a new theme changes the colours.
    const state = `${asked} ${colourOf(study.topics[0])}`;
    if (state === drawn) return;
    const shown = chosen ? [chosen] : bulletins.filter((one) => leading.includes(one.period));
    const parts = await Promise.all(shown.map(bulletinOf));
    if (!isLatest()) return;
    drawn = state;
    const gone =
      !chosen &&
      periodIn("period") !== undefined &&
      h(
        "p",
        { class: "note" },
        "That time is no longer among the latest. ",
        h("a", { href: link("timeline", { period: asked }) }, "See it on the timeline"),
      );
    fill(body, gone, parts);
  };
}
