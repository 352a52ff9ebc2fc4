// Terms as lines: the share of articles that use each.

import { range, sum } from "d3";
import { study } from "../data.js";
import { counted } from "../format.js";
import { points } from "../numbers.js";
import { uses, vocabulary } from "../words.js";

/** @import {Line} from "../charts/lines.js" */
/** @import {Pen} from "../pens.js" */
/** @import {Scale} from "../route.js" */
/** @import {Term} from "../words.js" */

/**
 * Each period of a pool shows the whole pool's share or, with no denominator, its mean count.
 * @param {Term} term
 * @param {Pen} pen
 * @param {Scale} scale
 * @returns {Promise<Line>}
 */
export async function wordLine(term, pen, scale) {
  const [counts, { pools, withheld }] = await Promise.all([uses(term), vocabulary()]);
  const [volume, outlet] = [[...study.periods.articles], [...study.periods.outlet]];
  const articles = volume.map((_, at) => counts.get(at) ?? 0);
  const sums = [...articles];
  /** @type {Map<number, [number, number]>} */
  const poolOf = new Map();
  for (const pool of pools) {
    const filled = range(pool[0], pool[1] + 1).filter((at) => volume[at]);
    const totals = filled.map((at) => outlet[at]);
    const [count, size] = [articles[pool[0]], sum(filled, (at) => volume[at])];
    for (const at of filled) {
      poolOf.set(at, pool);
      [articles[at], volume[at]] = [count, size];
      sums[at] = scale.denominator === "none" ? count / filled.length : count;
      outlet[at] = totals.includes(null) ? null : sum(totals);
    }
  }
  const status = [...study.periods.status];
  for (const at of withheld) status[at] = "empty";
  const tallies = { sums, squares: sums, articles, top3: articles };
  const periods = { articles: volume, outlet, status };
  const line = points(tallies, periods, { ...scale, measure: "share" });
  for (const [at, pool] of poolOf) line[at].pool = pool;
  for (const at of withheld) {
    Object.assign(line[at], { articles: NaN, total: NaN, status: "withheld" });
  }
  return { id: `word-${term.number}`, name: term.term, term, pen, points: line };
}

/**
 * Say why some periods of the terms' lines are level, or missing.
 * @param {Line[]} lines
 * @param {number[]} window
 */
export async function thinPeriodsNote(lines, [first, last]) {
  const shown = lines.find(({ term }) => term)?.points.slice(first, last + 1) ?? [];
  const pooled = shown.filter(({ pool }) => pool).length;
  const withheld = shown.filter(({ status }) => status === "withheld").length;
  if (!pooled && !withheld) return "";
  const unit = study.timeline.period;
  const fates = [
    pooled && `${counted(pooled, unit)} pooled with neighbours`,
    withheld && `${counted(withheld, unit)} left out`,
  ].filter(Boolean);
  const { inPeriod } = (await vocabulary()).fewest;
  return `Words are never counted in fewer than ${inPeriod} articles, whose text that would give away: ${fates.join(", and ")}.`;
}
