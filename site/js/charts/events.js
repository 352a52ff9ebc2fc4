// The dates in the study's events.csv: numbered marks on a chart, and their key for its note.

import { study } from "../data.js";
import { dateName, isolated, periodName } from "../format.js";
import { fitted, inks, widthOf } from "../theme.js";
import { add, corpusChanges, periodOn } from "./axes.js";

/** @import {Axis, Layer} from "./axes.js" */

const FONT = { size: 11, weight: 400 };
const [ROW, GAP, LEAST_LABEL] = [15, 10, 48];
const DAY = 864e5;

/**
 * An event stands in the middle of its day, month or year, or of the part that is in view.
 * @param {number[]} window
 */
function eventsIn([first, last]) {
  const { start, end } = study.periods;
  const [opens, closes] = [Date.parse(start[first]), Date.parse(end[last]) + DAY];
  return study.events
    .flatMap((event) => {
      const from = Math.max(Date.parse(event.from), opens);
      const to = Math.min(Date.parse(event.to) + DAY, closes);
      if (from >= to) return [];
      const middle = (from + to) / 2;
      const at = periodOn(new Date(middle).toISOString().slice(0, 10));
      const [begins, ends] = [Date.parse(start[at]), Date.parse(end[at]) + DAY];
      return { ...event, place: at - 0.5 + (middle - begins) / (ends - begins) };
    })
    .sort((a, b) => a.place - b.place);
}

/**
 * How much lower the plot must start, for events' labels to stand above those of the changes.
 * @param {number[]} window
 */
export const roomForEvents = (window) =>
  eventsIn(window).length && corpusChanges(window).length ? ROW : 0;

/**
 * Each event gets its number, and as much of its label as there is room for.
 * @param {Layer} svg
 * @param {Axis} x
 * @param {number[]} window
 * @param {number[]} heights The labels' baseline, and the base of the plot.
 */
export function markEvents(svg, x, window, [top, base]) {
  const { ink, muted } = inks();
  const events = eventsIn(window).map((event) => ({ ...event, x: x(event.place) }));
  const layer = add(svg, "g", { class: "events", fill: ink, "font-size": FONT.size });
  const stems = events.map((event) => `M${event.x.toFixed(1)} ${top + 3}V${base}`).join("");
  add(layer, "path", { d: stems, stroke: muted, "stroke-width": 0.75 });
  const [left, right] = x.range();
  /** @param {string} text */
  const width = (text) => widthOf({ text, ...FONT });
  const widest = width(`${events.length}–${events.length}`);
  const starts = events.map((event) => Math.min(event.x - 3, right - widest));
  let taken = left - GAP;
  for (let first = 0, last = 0; first < events.length; first = ++last) {
    const number = () => (first === last ? `${first + 1}` : `${first + 1}–${last + 1}`);
    // Numbers that would touch are joined, as in 3–5.
    while (starts[last + 1] < starts[first] + width(number()) + GAP) last++;
    const { label: text, x: stem } = events[first];
    const after = (starts[last + 1] ?? right + GAP) - GAP - starts[first];
    const before = first === events.length - 1 ? stem - taken - GAP : 0;
    const flipped = after < width(`${number()}. ${text}`) && before > after;
    const room = (flipped ? before : after) - width(`${number()}. `);
    const hasRoom = first === last && room >= Math.min(LEAST_LABEL, width(text));
    const written = number() + (hasRoom ? `. ${isolated(fitted({ text, ...FONT }, room))}` : "");
    const edge = flipped && hasRoom ? stem + 3 - width(written) : starts[first];
    add(layer, "text", { x: edge, y: top }).text(written);
    taken = edge + width(written);
  }
}

/** @param {{from: string, to: string}} event */
function dateOf({ from, to }) {
  const [year, month] = [from.slice(0, 4), Number(from.slice(5, 7))];
  const months = Number(to.slice(5, 7)) - month + 1;
  if (months === 3) return periodName(`${year}-Q${(month + 2) / 3}`, "quarter");
  return dateName(from === to ? from : months === 1 ? from.slice(0, 7) : year);
}

/** @param {number[]} window */
export function eventsSentence(window) {
  const listed = eventsIn(window).map(
    (event, at) => `${at + 1}.\u00a0${isolated(event.label)} (${dateOf(event)})`,
  );
  return listed.length > 0 && `Events: ${listed.join("; ")}.`;
}
