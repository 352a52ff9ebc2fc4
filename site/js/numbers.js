// The arithmetic of newstide.analysis.timeline, so that a reader can change its settings.

import { mean } from "d3";

/** @import {Periods, Status, Tallies} from "./contract.js" */
/** @import {Scale} from "./route.js" */

/**
 * @typedef {object} Point A row of `newstide export timeline`. A missing number is NaN.
 * @property {number} at
 * @property {number} articles
 * @property {number} total
 * @property {number} share
 * @property {number} smoothed
 * @property {number} low
 * @property {number} high
 * @property {Status} status
 * @property {number[]} [envelope] The lowest and highest `smoothed` of other fits.
 * @property {[number, number]} [pool] The thin periods whose words are counted together.
 */

const Z = 1.959964;
const TINY = 1e-9;

/**
 * A period has no value if it has no articles, or if a paused crawl has yet to count its total.
 * @param {Point | undefined} point
 */
export const hasValue = (point) => !!point && !Number.isNaN(point.smoothed);

/**
 * Wilson's 95% interval of sum / total, or Poisson's score interval of the sum alone.
 * @param {number} sum
 * @param {number | null} total
 * @param {number} dispersion
 */
function interval(sum, total, dispersion) {
  const z2 = Z ** 2 * dispersion;
  if (total === null) {
    const half = Math.sqrt(z2 * (sum + z2 / 4));
    return { low: Math.min(Math.max(sum + z2 / 2 - half, 0), sum), high: sum + z2 / 2 + half };
  }
  const share = sum / total;
  const centre = (sum + z2 / 2) / (total + z2);
  const half = Math.sqrt(z2 * (sum * Math.max(1 - share, 0) + z2 / 4)) / (total + z2);
  return {
    low: Math.min(Math.max(centre - half, 0), share),
    high: Math.max(Math.min(centre + half, 1), share),
  };
}

/**
 * The variance of a period's weights, over that of whole articles with the same mean. The period
 * is pooled with one pseudo-observation that has the `latest` dispersion.
 * @param {number} sum
 * @param {number} squares
 * @param {number} n
 * @param {number} latest
 */
function dispersionOf(sum, squares, n, latest) {
  const [found, whole] = [squares, sum].map((value) => Math.max(value - sum ** 2 / n, 0));
  const bias = Math.max(1 - (1 - latest) / Math.max(n - latest, TINY), 0);
  return Math.min((found + latest) / (whole * bias + 1), 1);
}

/**
 * @param {Tallies} tallies
 * @param {Pick<Periods, "articles" | "outlet" | "status">} periods
 * @param {Pick<Scale, "measure" | "denominator" | "smooth">} scale
 * @returns {Point[]}
 */
export function points(tallies, periods, { measure, denominator, smooth }) {
  const { top3 } = tallies;
  const { sums, squares, articles } =
    measure === "top3" && !tallies.oneMeasure
      ? { sums: top3, squares: top3, articles: top3 }
      : tallies;
  /** @type {number[]} A share for each period so far; `mean` skips those that are NaN. */
  const shares = [];
  let dispersion = 1;
  return periods.articles.map((volume, at) => {
    const total = { corpus: volume, outlet: periods.outlet[at] ?? NaN, none: 1 }[denominator];
    const point = { at, articles: articles[at], total, status: periods.status[at] };
    // A group with no articles in a period has no share of its own, but its count there is zero.
    const empty = point.status === "empty" || total === 0;
    shares.push(empty ? NaN : sums[at] / total);
    if (empty || Number.isNaN(total)) {
      const status = empty ? "empty" : point.status;
      return { ...point, share: NaN, smoothed: NaN, low: NaN, high: NaN, status };
    }
    const divisor = denominator === "none" ? null : total;
    dispersion = dispersionOf(sums[at], squares[at], divisor ?? Infinity, dispersion);
    return {
      ...point,
      share: sums[at] / total,
      smoothed: mean(shares.slice(-smooth)) ?? NaN,
      ...interval(sums[at], divisor, dispersion),
    };
  });
}
