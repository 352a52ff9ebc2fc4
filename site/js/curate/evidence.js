// One topic's terms, line and headlines.

import { format, max } from "d3";
import { bars } from "../charts/bars.js";
import { sparkline } from "../charts/sparkline.js";
import { block, h } from "../dom.js";
import { dateName, headline, percent } from "../format.js";

/** @import {Article} from "../contract.js" */
/** @import {Entry} from "./sheet.js" */

/**
 * @typedef {object} Fitted A topic as it was fitted.
 * @property {number} topic
 * @property {boolean} junk
 * @property {number} size
 * @property {number} articles
 * @property {string[]} terms
 * @property {number[]} weights
 * @property {(number | null)[]} line
 * @property {(Article & {passage: string | null})[]} headlines
 * @property {{id: string, share: number}[]} related
 */
/**
 * @typedef {object} Evidence
 * @property {string} title
 * @property {string[]} periods
 * @property {number} smooth
 * @property {Fitted[]} topics
 * @property {Record<number, {change: string, origin: number | null} | undefined>} changes By topic.
 * @property {Record<number, {verdict: string, note: string} | undefined> | null} [robustness]
 *   By kept topic. It is null if `robust` was not run, and comes after the rest.
 */

/**
 * @param {number} topic
 * @param {Evidence["robustness"]} robustness
 */
function robustnessOf(topic, robustness) {
  if (robustness === null) {
    return block("In other fits", "Run `newstide robust` to see whether they find this topic too.");
  }
  const found = robustness?.[topic];
  return (
    found &&
    block(
      "In other fits",
      "After a merge, building the site compares them again.",
      h("p", { class: "verdict" }, h("b", { class: found.verdict }, found.verdict), found.note),
    )
  );
}

/**
 * @param {Fitted} fitted
 * @param {Evidence} evidence
 * @param {Map<number, Entry>} entries
 */
export function evidenceOf(
  { topic, terms, weights, line, headlines, related },
  { periods, smooth, robustness },
  entries,
) {
  const values = line.map((share) => share ?? NaN);
  const about = `Share of all articles in the corpus${smooth > 1 ? ", smoothed" : ""}; peak ${percent(max(values) ?? 0)}`;
  const near = related.map(({ id, share }) => ({
    label: entries.get(Number(id))?.name,
    value: share,
  }));
  return h(
    "div",
    { class: "evidence" },
    h(
      "div",
      {},
      periods.length > 1 &&
        block(
          "Over time",
          about,
          sparkline(values),
          h("p", { class: "ends note" }, h("span", {}, periods[0]), h("span", {}, periods.at(-1))),
        ),
      robustnessOf(topic, robustness),
      block(
        "Terms",
        false,
        bars(
          terms.map((label, at) => ({ label, value: weights[at] })),
          format(".2f"),
        ),
      ),
    ),
    h(
      "div",
      {},
      block(
        "Best articles",
        false,
        h(
          "ol",
          { class: "headlines" },
          headlines.map((card) =>
            h(
              "li",
              {},
              h("span", { class: "serif" }, headline(card)),
              h(
                "span",
                { class: "note" },
                " ",
                card.title
                  ? [dateName(card.date), card.source].filter(Boolean).join(" · ")
                  : !card.passage && card.snippet,
              ),
              card.passage && h("p", { class: "passage", dir: "auto" }, card.passage),
            ),
          ),
        ),
      ),
      near.length > 0 &&
        block(
          "Shares articles with",
          false,
          bars(near.sort((a, b) => b.value - a.value).slice(0, 4), percent),
        ),
    ),
  );
}
