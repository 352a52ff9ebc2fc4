// How the study's periods and measures are put into words.

import { greatest, range } from "d3";
import { study } from "./data.js";
import { capitalised, percent, periodName, weighted } from "./format.js";
import { nounOf } from "./kinds.js";

/** @import {Spike, Topic} from "./contract.js" */
/** @import {Scale} from "./route.js" */

/** The articles that the `top3` measure counts for each kind of line. */
const COUNTED = {
  topic: "with the topic in their top three",
  subject: "on the subject",
  category: "in the category",
};

/** @param {number} at */
export const when = (at) => periodName(study.periods.period[at], study.timeline.period);

/**
 * @param {number} first
 * @param {number} last
 */
export const during = (first, last) =>
  first === last ? when(first) : `${when(first)} – ${when(last)}`;

/**
 * The periods that a point of a line averages.
 * @param {number} at
 * @param {Pick<Scale, "smooth">} scale
 */
export const averagedIn = (at, { smooth }) => during(Math.max(0, at - smooth + 1), at);

/**
 * How far a topic rose in some periods of a spike. A ratio belongs to one period, so of several
 * it names one: the peak if that is among them, or else the one that rose most.
 * @param {Spike} spike
 * @param {number[]} span The first and last period.
 */
export function spikeRise({ start, peak, end, ratios }, [first, last] = [start, end]) {
  const periods = range(Math.max(first, start), Math.min(last, end) + 1);
  const at = periods.includes(peak) ? peak : greatest(periods, (at) => ratios[at - start] ?? 0);
  const ratio = at === undefined ? null : ratios[at - start];
  if (at === undefined || ratio === null) return "";
  return `${ratio.toFixed(1)} times its usual share${first === last ? "" : ` in ${when(at)}`}`;
}

/**
 * What the vertical axis shows. It names the denominator.
 * @param {Pick<Scale, "measure" | "denominator" | "smooth" | "split">} scale
 * @param {{topics?: Topic[], words?: boolean}} drawn
 */
export function axisTitle({ measure, denominator, smooth, split }, { topics, words } = {}) {
  const unit = study.timeline.period;
  const whole = {
    corpus: split ? `each ${split}’s articles in the corpus` : "all articles in the corpus",
    outlet: "the outlet’s whole output",
    none: "",
  }[denominator];
  const counts = " (counts, no denominator)";
  /** @param {string} articles */
  const asShare = (articles) => articles + (whole ? `, as a share of ${whole}` : counts);
  const drawn = topics?.length ? topics.map(nounOf) : ["topic"];
  const kinds = Object.entries(COUNTED).filter(([kind]) => drawn.includes(kind));
  const noun = kinds.map(([kind]) => kind).join(" or ");
  const counted = kinds.map(([, articles]) => articles).join(", or ");
  const lines = {
    share: whole ? `${noun}’s share of ${whole}` : `articles weighted by ${noun}${counts}`,
    top3: asShare(`articles ${counted}`),
  }[measure];
  const terms = topics?.length ? `${lines}, and the same for articles that use each term` : null;
  const what = capitalised(words ? (terms ?? asShare("articles that use the term")) : lines);
  return `${what}, by ${unit}${smooth > 1 ? `; ${smooth}-${unit} trailing mean` : ""}`;
}

/** @param {Pick<Scale, "denominator">} scale */
export const valueFormat = ({ denominator }) => (denominator === "none" ? weighted : percent);
