// A line's recent rise, less what a change in the mix of outlets explains.

import { mean, median } from "d3";
import { corpusChanges } from "./charts/axes.js";
import { mixEffects, study } from "./data.js";

/** @import {Topic} from "./contract.js" */
/** @import {Point} from "./numbers.js" */
/** @import {Scale} from "./route.js" */

/**
 * The last tenth of the periods in view, which is set against three times as many before.
 * @param {number} periods
 */
export const recentCount = (periods) => Math.max(1, Math.round(periods / 10));

/**
 * @param {Topic} topic
 * @param {Point[]} settled Its complete periods in view.
 * @param {Scale} scale
 */
export async function recentRise(topic, settled, { measure, denominator }) {
  const recent = recentCount(settled.length);
  const [earlier, later] = [settled.slice(-4 * recent, -recent), settled.slice(-recent)];
  const [before, lately] = [earlier, later].map((part) => mean(part, ({ share }) => share));
  if (before === undefined || lately === undefined) return undefined;
  const raw = lately - before;
  // Counts rise with the volume, which is no mix of outlets unless one has entered or left.
  const compared = [earlier[0].at + 1, later[later.length - 1].at];
  const stepped = corpusChanges(compared).some(({ of }) => of === "Outlets");
  const mix = (denominator === "corpus" || stepped) && (await mixEffects(topic))?.[measure];
  if (!mix) return { before, lately, rise: raw };

  /** @param {Point} point What turns a share of the corpus into the chart's own unit. */
  const unit = ({ at, total }) => study.periods.articles[at] / total;
  /** @param {Point[]} part */
  const level = (part) => mean(part, (point) => point.share / unit(point) - mix[point.at]) ?? 0;
  const adjusted = (level(later) - level(earlier)) * (mean(later, unit) ?? 1);
  // The adjustment may take a rise or a fall away, but never makes one.
  return { before, lately, rise: median([raw, adjusted, 0]) ?? 0 };
}

/**
 * Whether a line moved by a fifth or more, and the mix of outlets explains most of that.
 * @param {{before: number, lately: number, rise: number}} recent
 */
export function isMostlyMix({ before, lately, rise }) {
  const moved = Math.abs(lately - before);
  return moved >= Math.max(before, lately) / 5 && Math.abs(rise) < moved / 2;
}
