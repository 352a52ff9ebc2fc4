// Topics as lines, with their best articles as dots and their spikes as arrowheads.

import { area, create, greatest, line as linePath, max, pairs, scaleLinear } from "d3";
import { hasValue } from "../numbers.js";
import { FONT, inks } from "../theme.js";
import { add, caveats, timeAxis, timeScale, valueAxis, valueAxisWidth } from "./axes.js";
import { markEvents, roomForEvents } from "./events.js";

/** @import {History, Spike, Topic} from "../contract.js" */
/** @import {Point} from "../numbers.js" */
/** @import {Pen} from "../pens.js" */
/** @import {Scale} from "../route.js" */
/** @import {Term} from "../words.js" */
/** @import {Axis, Layer} from "./axes.js" */

/**
 * @typedef {object} Line A topic, in all articles or in one group's, or a term.
 * @property {string} id
 * @property {string} name
 * @property {Pen} pen
 * @property {Point[]} points
 * @property {Topic} [topic]
 * @property {string} [group]
 * @property {Term} [term]
 * @property {History} [history]
 */
/** @typedef {{x: number, y: number, at: number, line: Line, row?: number, spike?: Spike}} Mark */
/**
 * @typedef {object} Plot
 * @property {Layer} svg
 * @property {Axis} x
 * @property {Axis} y
 * @property {Line[]} lines
 * @property {[number, number]} window
 * @property {Mark[]} marks
 */

export const MARGIN = { top: 26, right: 8, bottom: 28, left: 44 };
const ARROWHEAD = "M0 -4.5L4.5 3.5H-4.5z";
const PARTIAL_HEADROOM = 1.5;

/**
 * The top of the axis. A partial period may run off it, rather than flatten all the rest.
 * @param {Point[]} points
 * @param {boolean} intervals
 */
export function ceiling(points, intervals = false) {
  /** @param {Point} point */
  const reach = ({ smoothed, high, envelope }) =>
    Math.max(smoothed, intervals ? high : 0, envelope?.[1] ?? 0);
  const settled = max(points, (point) => (point.status === "ok" ? reach(point) : NaN));
  return Math.min(max(points, reach) ?? 0, (settled || Infinity) * PARTIAL_HEADROOM) || 0.01;
}

/**
 * @param {Layer} layer
 * @param {Plot} plot
 * @param {Line} line
 * @param {boolean} intervals
 */
function stroke(layer, { x, y, window: [first, last], lines }, { points, pen }, intervals) {
  const shown = points.slice(first, last + 1);
  const top = y.range()[1];
  /** @type {(key: "share" | "smoothed" | "low" | "high") => (point: Point) => number} */
  const height = (key) => (point) => Math.max(y(point[key]), top - 8);
  const across = (/** @type {Point} */ point) => x(point.at);
  const path = linePath(across, height("smoothed")).digits(1);
  const alone = shown.filter(
    (p, at) => hasValue(p) && !hasValue(shown[at - 1]) && !hasValue(shown[at + 1]),
  );
  if (shown.some(({ envelope }) => envelope)) {
    /** @type {(end: number) => (point: Point) => number} */
    const edge = (end) => (point) => Math.max(y(point.envelope?.[end] ?? 0), top - 8);
    const range = area(across, edge(0), edge(1)).defined(({ envelope }) => !!envelope);
    const look = { fill: inks().neutral, stroke: "none", opacity: 0.45 };
    add(layer, "path", { class: "envelope", d: range.digits(1)(shown), ...look });
  } else if (lines.length === 1 && !intervals) {
    const d = area(across, () => y(0), height("smoothed"))
      .defined(hasValue)
      .digits(1)(shown);
    add(layer, "path", { d, fill: pen.colour, stroke: "none", opacity: 0.12 });
  }
  if (intervals) {
    const band = area(across, height("low"), height("high")).defined(hasValue).digits(1);
    add(layer, "path", {
      class: "band",
      d: band(shown),
      fill: pen.colour,
      stroke: "none",
      opacity: 0.16,
    });
    const whiskers = alone.map((p) => `M${across(p)} ${height("low")(p)}V${height("high")(p)}`);
    const raw = linePath(across, height("share")).defined(hasValue).digits(1)(shown);
    add(layer, "path", { d: raw + whiskers.join(""), "stroke-width": 0.75, opacity: 0.6 });
  }
  const unsure = pairs(shown).filter(
    (pair) => pair.every(hasValue) && pair.some(({ status }) => status === "partial"),
  );
  if (unsure.length) {
    const d = unsure.map((pair) => path(pair)).join("");
    add(layer, "path", { class: "partial", d, "stroke-width": 1.75, "stroke-dasharray": "0.1 4" });
  }
  add(layer, "path", {
    class: "line",
    d: path.defined(({ status }) => status === "ok")(shown),
    "stroke-width": lines.length > 12 ? 1.25 : Math.max(1, Math.min(2.25, 0.7 + (x(1) - x(0)) / 4)),
    "stroke-dasharray": pen.dash,
    "stroke-linecap": pen.dash ? "butt" : null,
  });
  const lone = shown.filter((p) => (p.status === "partial" && hasValue(p)) || alone.includes(p));
  const centre = { cx: across, cy: height("smoothed") };
  /** @param {Point} point */
  const fill = ({ status }) => (status === "partial" ? inks().paper : pen.colour);
  add(
    layer,
    "circle",
    { ...centre, r: shown.length > 12 ? 1.75 : 4.5, fill, "stroke-width": 1.25 },
    lone,
  );
}

/**
 * The period in which each spike's line is highest. A trailing mean can crest after the spike ends,
 * but a crest that two share belongs to the greater. While a peak is in view, so is its crest.
 * @param {Point[]} points
 * @param {Spike[]} spikes
 * @param {Pick<Scale, "window" | "smooth">} scale
 */
function crests(points, spikes, { window: [first, last], smooth }) {
  const inView = (/** @type {number} */ at) => at >= first && at <= last;
  /** @type {Map<Spike, number>} */
  const found = new Map();
  for (const spike of spikes.toSorted((a, b) => b.score - a.score)) {
    const { start, peak, end } = spike;
    const greater = [...found.keys()].map((other) => other.start).filter((at) => at > end);
    const taken = new Set(found.values());
    const raised = points
      .slice(start, Math.min(end + smooth, ...greater))
      .filter(({ at }) => !taken.has(at) && (inView(at) || !inView(peak)));
    found.set(spike, greatest(raised, ({ smoothed }) => smoothed)?.at ?? peak);
  }
  return found;
}

/**
 * @param {Plot} plot
 * @param {Line} line
 * @param {number} smooth
 * @returns {Mark[]}
 */
function marksOf({ x, y, window }, line, smooth) {
  const [first, last] = window;
  const { history, points } = line;
  if (!history) return [];
  const height = (/** @type {number} */ value) => Math.max(y(value), y.range()[1] - 8);
  const dots = history.dots.map((row, index) => {
    const place = history.places[index];
    const at = Math.round(place);
    const toward = at + Math.sign(place - at);
    const joined = toward >= first && toward <= last && hasValue(points[toward]);
    const rise = joined ? points[toward].smoothed - points[at].smoothed : 0;
    const value = points[at].smoothed + rise * Math.abs(place - at);
    return { x: x(joined || first === last ? place : at), y: height(value), at, line, row };
  });
  const spikes = [...crests(points, history.spikes, { window, smooth })].map(([spike, at]) => {
    return { x: x(at), y: height(points[at].smoothed) - 11, at, line, spike };
  });
  return [...dots.reverse(), ...spikes].filter(
    ({ at }) => at >= first && at <= last && hasValue(points[at]),
  );
}

/**
 * @param {Line[]} lines
 * @param {Scale} scale
 * @param {{width: number, height: number, top: number, small?: boolean}} frame
 * @returns {Plot}
 */
export function drawLines(lines, { window, intervals, denominator, smooth }, frame) {
  const { width, height, top, small = false } = frame;
  const { paper } = inks();
  const svg = create("svg").attr("width", width).attr("height", height);
  svg.attr("font-family", FONT).attr("font-size", small ? 11 : 12);
  const base = height - MARGIN.bottom;
  const ticks = small ? 3 : 5;
  const margin = small ? 14 : MARGIN.top;
  const y = scaleLinear(
    [0, top * (small ? 1 : 1.1)],
    [base, margin + (small ? 0 : roomForEvents(window))],
  );
  if (small) y.nice(ticks);
  const shares = denominator !== "none";
  const left = Math.max(MARGIN.left, valueAxisWidth(y, ticks, shares));
  const x = timeScale(window, left, width - MARGIN.right);
  caveats(svg, x, window, [y.range()[1], base], !small);
  markEvents(svg, x, window, [small ? 10 : margin - 8, base]);
  valueAxis(svg, x, y, ticks, shares);
  timeAxis(svg, x, window, base);
  add(svg, "g", { class: "underlay" });

  /** @type {Plot} */
  const plot = { svg, x, y, lines, window, marks: [] };
  const rounded = { "stroke-linejoin": "round", "stroke-linecap": "round", fill: "none" };
  for (const line of lines) {
    const own = { "data-topic": line.id, stroke: line.pen.colour };
    stroke(add(svg, "g", { ...own, ...rounded }), plot, line, intervals);
  }
  for (const line of lines) {
    const marks = marksOf(plot, line, smooth);
    const own = { "data-topic": line.id, fill: line.pen.colour, stroke: paper };
    const size = width < 520 || lines.length > 12 ? 0.75 : 1;
    /** @type {Record<string, (mark: Mark) => string>} */
    const look = {
      class: ({ spike }) => (spike ? "spike" : "dot"),
      d: ({ spike }) => (spike ? ARROWHEAD : line.pen.shape),
      transform: (mark) => `translate(${mark.x.toFixed(1)} ${mark.y.toFixed(1)}) scale(${size})`,
    };
    add(add(svg, "g", own), "path", look, marks);
    plot.marks.push(...marks);
  }
  return plot;
}
