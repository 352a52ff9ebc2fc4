// Articles and topics as they appear in lists.

import { article } from "../data.js";
import { button, h } from "../dom.js";
import { dateName, headline } from "../format.js";
import { penOf, swatch } from "../pens.js";
import { recalled, remember } from "../place.js";
import { link } from "../route.js";

/** @import {Article, Topic} from "../contract.js" */
/** @import {Pen} from "../pens.js" */
/** @typedef {(text: string) => (string | Node)[]} Highlight */

/**
 * Only http and https addresses become links.
 * @param {Article} article
 */
export function original({ url }, lead = "") {
  if (!url || !/^https?:\/\//i.test(url) || !URL.canParse(url)) return null;
  const host = new URL(url).hostname.replace(/^www\./, "");
  return h("a", { class: "out", href: url, target: "_blank", rel: "noopener" }, lead + host);
}

/** @param {Article} card */
const byline = ({ title, date, source, speaker }) =>
  title ? [dateName(date), speaker ?? source] : [speaker && source !== speaker && source];

/**
 * @param {Article} card
 * @param {boolean} current
 * @param {Highlight} highlight
 */
function articleCard(card, current, highlight) {
  const facts = [...byline(card), original(card)].filter(Boolean);
  // A snippet is searched only where there is no title.
  const snippet = card.snippet && (card.title ? card.snippet : highlight(card.snippet));
  return h(
    "li",
    { class: "card", "aria-current": current && "true" },
    h(
      "a",
      { class: "headline", dir: "auto", href: link("article", { id: card.id }) },
      highlight(headline(card)),
    ),
    snippet && h("p", { class: "snippet", dir: "auto" }, snippet),
    h(
      "p",
      { class: "facts" },
      facts.map((fact) => h("span", {}, h("bdi", {}, fact))),
    ),
  );
}

/**
 * A list that loads its articles a few at a time, and is as long again when the reader returns.
 * @param {number[]} rows
 * @param {object} options
 * @param {number} options.first
 * @param {number} [options.step]
 * @param {number} [options.current]
 * @param {(row: number) => Article | Promise<Article>} [options.load]
 * @param {Highlight} [options.highlight]
 */
export async function articleList(
  rows,
  { first, step = 12, current, load = article, highlight = (text) => [text] },
) {
  const name = `list ${rows.length} ${rows.slice(0, 5)}`;
  const list = h("ol", { class: "cards" });
  const more = button(
    "Show more",
    async () => {
      const [card] = await extend(step);
      remember(name, shown);
      card?.querySelector("a")?.focus({ preventScroll: true });
    },
    { class: "more" },
  );
  let shown = 0;
  /** @param {number} count */
  async function extend(count) {
    const next = rows.slice(shown, shown + count);
    shown += next.length;
    const cards = (await Promise.all(next.map(load))).map((c) =>
      articleCard(c, c.row === current, highlight),
    );
    list.append(...cards);
    more.hidden = shown === rows.length;
    return cards;
  }
  await extend(recalled(name) ?? first);
  return h("div", { class: "article-list" }, list, more);
}

/**
 * @param {Topic} topic
 * @param {Pen} pen
 */
export const topicLink = (topic, pen = penOf(topic)) =>
  h(
    "a",
    { class: "topic-link", href: link("topic", { id: topic.id }) },
    swatch(pen),
    h("bdi", {}, topic.name),
  );

/** @param {string[]} terms */
export const termList = (terms) =>
  terms.length > 0 &&
  h(
    "ul",
    { class: "terms" },
    terms.map((term) => h("li", { dir: "auto" }, term)),
  );
