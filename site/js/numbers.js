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

/** @typedef {{sum: number, squares: number, n: number}} Sample Weights of `n` articles. */

/**
 * The variance of a period's weights, over that of whole articles with the same mean. A period
 * with little weight takes it from the periods so far, which start from one imagined article.
 * @param {Sample} own
 * @param {Sample} soFar
 */
function dispersionOf(own, soFar) {
  /** @param {Sample} sample */
  const variances = ({ sum, squares, n }) => ({
    found: Math.max(squares - sum ** 2 / n, 0),
    whole: Math.max(sum - sum ** 2 / n, 0),
  });
  const [here, before] = [variances(own), variances(soFar)];
  const usual = (before.found + 1) / (before.whole + 1);
  const bias = 1 - (1 - usual) / Math.max(own.n - usual, TINY);
  return (here.found + usual) / (here.whole * Math.max(bias, 0) + 1);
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
    measure === "top3" ? { sums: top3, squares: top3, articles: top3 } : tallies;
  /** @type {number[]} A share for each period so far; `mean` skips those that are NaN. */
  const shares = [];
  const soFar = { sum: 0, squares: 0, n: 0 };
  return periods.articles.map((volume, at) => {
    const total = { corpus: volume, outlet: periods.outlet[at] ?? NaN, none: 1 }[denominator];
    const point = { at, articles: articles[at], total, status: periods.status[at] };
    shares.push(volume && total ? sums[at] / total : NaN);
    if (!volume || !total) {
      const status = volume ? point.status : "empty";
      return { ...point, share: NaN, smoothed: NaN, low: NaN, high: NaN, status };
    }
    const divisor = denominator === "none" ? null : total;
    const own = { sum: sums[at], squares: squares[at], n: divisor ?? Infinity };
    soFar.sum += own.sum;
    soFar.squares += own.squares;
    soFar.n += own.n;
    return {
      ...point,
      share: sums[at] / total,
      smoothed: mean(shares.slice(-smooth)) ?? NaN,
      ...interval(sums[at], divisor, dispersionOf(own, soFar)),
    };
  });
}
