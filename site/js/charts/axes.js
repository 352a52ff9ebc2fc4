// The frame of a chart over time. On its horizontal scale, period n spans n ± 0.5.

import { bisectRight, format, max, range, scaleLinear, utcFormat, utcTicks } from "d3";
import { study } from "../data.js";
import { dateName, namesIsolated } from "../format.js";
import { inks, widthOf } from "../theme.js";
import { when } from "../wording.js";

/** @import {ScaleLinear, Selection} from "d3" */
/** @typedef {Selection<any, any, any, any>} Layer */
/** @typedef {ScaleLinear<number, number>} Axis */

const TICK_SPACING = 84;

/**
 * @param {Layer} parent
 * @param {string} tag
 * @param {Record<string, any>} attributes Values, or functions of each datum.
 * @param {any[]} [data] One element is added for each.
 */
export function add(parent, tag, attributes = {}, data) {
  const added = data ? parent.selectAll(null).data(data).join(tag) : parent.append(tag);
  for (const [name, value] of Object.entries(attributes)) added.attr(name, value);
  return /** @type {Layer} */ (added);
}

/**
 * @param {number[]} window
 * @param {number} left
 * @param {number} right
 */
export const timeScale = ([first, last], left, right) =>
  scaleLinear([first - 0.5, last + 0.5], [left, right]);

/** @param {string} date */
export const periodOn = (date) => bisectRight(study.periods.start, date) - 1;

/**
 * Round dates, each at the period that holds it.
 * @param {number[]} window
 * @param {number} room How many labels fit.
 */
function timeTicks([first, last], room) {
  const { start, end, period } = study.periods;
  const unit = study.timeline.period;
  const everyPeriod = last - first < room;
  const dates = everyPeriod
    ? range(first, last + 1).map((at) => new Date(start[at]))
    : utcTicks(new Date(start[first]), new Date(end[last]), room);
  const ticks = new Map(
    dates.reverse().map((date) => [periodOn(utcFormat("%Y-%m-%d")(date)), date]),
  );
  const monthly = dates.every((date) => date.getUTCDate() === 1);
  const yearly = monthly && dates.every((date) => date.getUTCMonth() === 0);
  let year = NaN;
  const labelled = [...ticks].reverse().map(([at, date]) => {
    const newYear = date.getUTCFullYear() !== year;
    year = date.getUTCFullYear();
    if (unit === "year" || (yearly && dates.length > 1)) return { at, text: String(year) };
    const quarter = period[at].slice(-2);
    const part = unit === "quarter" ? quarter : utcFormat(monthly ? "%b" : "%b %-d")(date);
    return { at, text: newYear ? `${part}${monthly ? "" : ","} ${year}` : part };
  });
  const step = Math.ceil(labelled.length / (room * (yearly ? 1.7 : 1.2)));
  return labelled.filter((_, place) => place % step === 0);
}

/**
 * @param {Layer} svg
 * @param {Axis} x
 * @param {number[]} window
 * @param {number} base
 */
export function timeAxis(svg, x, window, base) {
  const { muted } = inks();
  const [left, right] = x.range();
  const ticks = timeTicks(window, Math.max(2, Math.floor((right - left) / TICK_SPACING)));
  const axis = add(svg, "g", { class: "time-axis", fill: muted, "text-anchor": "middle" });
  const marks = ticks.map(({ at }) => `M${x(at)} ${base}v5`).join("");
  add(axis, "path", { d: `M${left} ${base}H${right}${marks}`, stroke: muted, fill: "none" });
  /** @param {{at: number, text: string}} tick */
  const inside = ({ at, text }) =>
    Math.max(text.length * 3.6, Math.min(x(at), right + 6 - text.length * 3.6));
  add(axis, "text", { x: inside, y: base + 19 }, ticks).text((tick) => tick.text);
}

/** @param {boolean} shares */
const valueLabel = (shares) => format(shares ? ".8~%" : ",~f");

/**
 * The room that a value axis needs to the left of its plot.
 * @param {Axis} y
 * @param {number} count
 * @param {boolean} shares
 */
export function valueAxisWidth(y, count, shares) {
  const labels = y.ticks(count).map(valueLabel(shares));
  return Math.ceil(max(labels, (text) => widthOf({ text, size: 12, weight: 400 })) ?? 0) + 10;
}

/**
 * @param {Layer} svg
 * @param {Axis} x
 * @param {Axis} y
 * @param {number} count
 * @param {boolean} shares
 */
export function valueAxis(svg, x, y, count, shares) {
  const { muted, rule } = inks();
  const [left, right] = x.range();
  const axis = add(svg, "g", { class: "value-axis", fill: muted, "text-anchor": "end" });
  const lines = y.ticks(count).map((tick) => `M${left} ${Math.round(y(tick)) + 0.5}H${right}`);
  add(axis, "path", { d: lines.slice(1).join(""), stroke: rule, fill: "none" });
  add(axis, "text", { x: left - 8, y, dy: "0.35em" }, y.ticks(count)).text(valueLabel(shares));
}

/**
 * Hatch the partial periods, and mark each change in the queries or the outlets.
 * @param {Layer} svg
 * @param {Axis} x
 * @param {number[]} window
 * @param {number[]} heights The top and the base.
 * @param {boolean} labelled
 */
export function caveats(svg, x, [first, last], [top, base], labelled) {
  const { muted, faint } = inks();
  const partial = range(first, last + 1).filter((at) => study.periods.status[at] === "partial");
  if (partial.length) {
    const tile = { id: "hatch", width: 5, height: 5, patternUnits: "userSpaceOnUse" };
    const pattern = add(add(svg, "defs"), "pattern", { ...tile, patternTransform: "rotate(45)" });
    add(pattern, "rect", { width: 1.2, height: 5, fill: faint });
    const d = partial.map((at) => `M${x(at - 0.5)} ${top}H${x(at + 0.5)}V${base}H${x(at - 0.5)}z`);
    add(svg, "path", { class: "partial-periods", d: d.join(""), fill: "url(#hatch)" });
  }
  let reach = -Infinity;
  for (const { of, date, at } of corpusChanges([first, last])) {
    const kind = of === "Queries" ? "query-change" : "outlet-change";
    const mark = add(svg, "g", { class: kind, transform: `translate(${x(at - 0.5)} 0)` });
    const flipped = x(at) > x.range()[1] - 180;
    const hasRoom = labelled && x(at) - (flipped ? 180 : 0) > reach;
    const d = `M0 ${hasRoom ? top - 14 : top}V${base}`;
    add(mark, "path", { d, stroke: muted, "stroke-dasharray": "2 3" });
    if (hasRoom) {
      const side = { x: flipped ? -5 : 5, "text-anchor": flipped ? "end" : "start" };
      add(mark, "text", { ...side, y: top - 6, fill: muted, "font-size": 11 }).text(
        `${of} changed, ${of === "Queries" ? dateName(date) : when(at)}`,
      );
      reach = x(at) + (flipped ? 0 : 180);
    }
  }
}

/** @param {number[]} window */
export const corpusChanges = ([first, last]) =>
  study.changes
    .map((change) => ({ ...change, at: periodOn(change.date) }))
    .filter(({ at, date }) => at >= first && date <= study.periods.end[last])
    .sort((a, b) => a.at - b.at);

/** @param {ReturnType<typeof corpusChanges>[0]} change */
export const changeSentence = ({ of, date, at, change }) =>
  `${of} changed ${of === "Queries" ? `on ${dateName(date)}` : `in ${when(at)}`}: ${namesIsolated(change)}.`;
