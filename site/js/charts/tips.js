// What a chart says of a period, a dot or a spike.

import { details, study } from "../data.js";
import { h } from "../dom.js";
import { counted, dateName, headline, isolated, joined, shortened } from "../format.js";
import { hasValue } from "../numbers.js";
import { swatch } from "../pens.js";
import { averagedIn, during, spikeRise, valueFormat, when } from "../wording.js";
import { changeSentence, corpusChanges } from "./axes.js";

/** @import {Topic} from "../contract.js" */
/** @import {Scale} from "../route.js" */
/** @import {Line, Mark, Plot} from "./lines.js" */

const LISTED = 20;

/**
 * @param {Plot} plot
 * @param {Scale} scale
 * @param {number} at
 * @param {number} volume
 * @param {Line} [pointed] The line under the pointer, which is listed however low it is.
 */
export function values({ lines }, scale, at, volume, pointed) {
  const show = valueFormat(scale);
  const sorted = lines
    .filter(({ points }) => hasValue(points[at]))
    .sort((a, b) => b.points[at].smoothed - a.points[at].smoothed);
  const detailed = scale.smooth > 1 || scale.intervals;
  const sized = scale.groups.length > 0 && scale.denominator === "corpus";
  const listed = sorted.filter((line, rank) => rank < LISTED || line === pointed);
  const rest = sorted.filter((line) => !listed.includes(line));
  const highest = rest[0]?.points[at].smoothed;
  const rows = listed.map(({ name, pen, points }) => {
    const { smoothed, share, low, high, total } = points[at];
    const own = [
      scale.smooth > 1 && show(share),
      scale.intervals && `(${show(low)}–${show(high)})`,
    ];
    return h(
      "tr",
      {},
      h("td", {}, swatch(pen), isolated(shortened(name, 30))),
      h("td", { class: "value" }, show(smoothed)),
      detailed && h("td", { class: "note" }, own.filter(Boolean).join(" ")),
      sized && h("td", { class: "note" }, `of ${counted(total, "article")}`),
    );
  });
  const heads = ["", "Mean", `This ${study.timeline.period}`].map((text) => h("td", {}, text));
  const about = study.periods.status[at] === "partial" ? " · partial period" : "";
  const range = lines[0]?.points[at].envelope;
  const word = lines.find(({ term }) => term)?.points[at];
  return [
    h("strong", {}, when(at)),
    h(
      "span",
      { class: "note" },
      volume ? ` ${counted(volume, "article")}${about}` : " No articles",
    ),
    h("table", {}, rows.length > 0 && scale.smooth > 1 && h("tr", { class: "note" }, heads), rows),
    corpusChanges([at, at]).map((change) => h("p", { class: "note" }, changeSentence(change))),
    range && h("p", { class: "note" }, `Other fits: ${range.map(show).join("–")}`),
    word?.pool && h("p", { class: "note" }, `Words are counted over ${during(...word.pool)}.`),
    word?.status === "withheld" && h("p", { class: "note" }, "Too few articles to count words."),
    rest.length > 0 &&
      h(
        "p",
        { class: "note" },
        `${counted(rest.length, "more line")}, at ${show(highest)}${highest > 0 ? " or less" : ""}`,
      ),
  ];
}

/** @param {Mark} dot Only a topic's line has dots. */
export const cardOf = async ({ line, row = 0 }) =>
  (await details(/** @type {Topic} */ (line.topic))).card(row);

/**
 * @param {Mark} mark
 * @param {Scale} scale
 */
export async function described(mark, scale) {
  const { line, spike, at } = mark;
  const mean = scale.smooth > 1 && at > 0 ? ", the mean of " : " in ";
  const topic = [
    h("p", { class: "note" }, swatch(line.pen), isolated(line.name)),
    h(
      "p",
      {},
      h("span", { class: "value" }, valueFormat(scale)(line.points[at].smoothed)),
      mean + averagedIn(at, scale),
    ),
  ];
  if (spike) {
    const rise = `${spikeRise(spike)}. ${joined(spike.terms, ", ")}`;
    return [
      ...topic,
      h("strong", {}, `Spike: ${during(spike.start, spike.end)}`),
      h("p", {}, rise),
    ];
  }
  const card = await cardOf(mark);
  const more = card.title ? [dateName(card.date), card.source] : [card.snippet];
  const title = h("strong", { class: "serif", dir: "auto" }, headline(card));
  return [...topic, title, h("p", {}, joined(more, " · "))];
}
