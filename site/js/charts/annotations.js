// Direct labels: each line's name, and what its greatest spikes were about.

import { greatest, least, max, sum } from "d3";
import { isolated, shortened } from "../format.js";
import { hasValue } from "../numbers.js";
import { fitted, inks, legible, widthOf } from "../theme.js";
import { when } from "../wording.js";
import { add } from "./axes.js";
import { Labels } from "./labels.js";

/** @import {Spike} from "../contract.js" */
/** @import {Layer} from "./axes.js" */
/** @import {Box, Spot} from "./labels.js" */
/** @import {Line, Plot} from "./lines.js" */
/** @typedef {{text: string, size: number, weight: number, fill: string}} Row */

const LEADING = 1.28;
const STRETCHES = 10;
const LOWEST_NOTE = 50;
const OFF_PEAK = 200; // the cost of naming a line at its foot

/**
 * A long name as two rows, parted near its middle, and after a comma if it has one.
 * @param {string} text
 * @param {number} most
 */
function broken(text, most) {
  const spaces = [...text.matchAll(text.includes(", ") ? /(?<=,) /g : / /g)].map(
    ({ index }) => index,
  );
  const at = text.length > most && least(spaces, (space) => Math.abs(space - text.length / 2));
  return at ? [text.slice(0, at), text.slice(at + 1)] : [text];
}

/**
 * @param {Spot} spot
 * @param {Row[]} rows
 * @param {number} cost
 * @param {Spike} [spike]
 */
const wish = (spot, rows, cost, spike) => ({
  spot,
  rows,
  cost,
  spike,
  width: max(rows, widthOf) ?? 0,
  height: sum(rows, ({ size }) => size * LEADING),
});

/**
 * @param {Layer} layer
 * @param {{wish: {spot: Spot, rows: Row[]}, box: Box, near: Spot}} placed
 * @param {string} colour
 */
function write(layer, { wish: { spot, rows }, box, near }, colour) {
  const length = Math.hypot(near.x - spot.x, near.y - spot.y);
  if (length > 16) {
    const [dx, dy] = [(near.x - spot.x) / length, (near.y - spot.y) / length];
    const d = `M${spot.x + 5 * dx} ${spot.y + 5 * dy}L${near.x - 2 * dx} ${near.y - 2 * dy}`;
    add(layer, "path", { d, stroke: colour, "stroke-width": 0.75 });
  }
  const side = box.x >= spot.x ? 0 : box.x + box.width <= spot.x ? 2 : 1;
  const halo = { stroke: inks().paper, "stroke-width": 3.5, "stroke-linejoin": "round" };
  let y = box.y;
  for (const { text, size, weight, fill } of rows) {
    add(layer, "text", {
      x: box.x + (side * box.width) / 2,
      y: y + size,
      "text-anchor": ["start", "middle", "end"][side],
      "font-size": size,
      "font-weight": weight,
      "paint-order": "stroke",
      fill,
      ...halo,
    }).text(isolated(text));
    y += size * LEADING;
  }
}

/**
 * @param {Plot} plot
 * @param {object} wanted
 * @param {Set<string>} wanted.unnamed A line's id leaves this set once it is labelled.
 * @param {boolean} wanted.choosy Name a line only at a clear peak: there are many, or panels.
 * @param {number} wanted.notes The most spikes to explain.
 */
export function annotate(plot, { unnamed, choosy, notes }) {
  const {
    svg,
    x,
    y,
    lines,
    window: [first, last],
    marks,
  } = plot;
  const [[left, right], [base, top]] = [x.range(), y.range()];
  const labels = new Labels({
    x: left + 4,
    y: top - 4,
    width: right - left - 4,
    height: base - top,
  });
  const narrow = right - left < 520;
  const { muted } = inks();
  /** @param {Line} line */
  const visible = (line) => line.points.slice(first, last + 1).filter(hasValue);
  /** @param {{at: number, smoothed: number}} point */
  const spotOf = ({ at, smoothed }) => ({ x: x(at), y: Math.max(y(smoothed), top) });
  for (const line of lines) labels.avoid(visible(line).map(spotOf));
  for (const mark of marks) {
    labels.cover({ x: mark.x - 2, y: mark.y - 2, width: 4, height: 4 }, mark.spike ? 15 : 2);
  }

  /** @type {(row: Row) => Row} */
  const narrowed = (row) => ({ ...row, text: fitted(row, labels.area.width) });
  /** @type {(spike: Spike) => Row} */
  const note = ({ peak, terms }) => {
    const date = `${when(peak)}: `;
    const about = shortened(
      terms.slice(0, narrow ? 1 : 2).join(", "),
      (narrow ? 32 : 44) - date.length,
    );
    return narrowed({ text: date + isolated(about), size: 11.5, weight: 400, fill: muted });
  };
  const spikes = marks.flatMap((mark) =>
    mark.spike && mark.y < base - LOWEST_NOTE ? { ...mark, spike: mark.spike } : [],
  );
  const explained = new Set();
  const peak = new Map(lines.map((line) => [line, max(visible(line), (p) => p.smoothed) ?? 0]));
  const height = (/** @type {Line} */ line) => peak.get(line) ?? 0;

  const named = lines
    .filter((line) => unnamed.has(line.id) && !(choosy && y(height(line)) > base - 20))
    .sort((a, b) => height(b) - height(a));
  const prepared = named.map((line) => {
    const style = {
      size: narrow || choosy ? 12 : 13.5,
      weight: 600,
      fill: legible(line.pen.colour),
    };
    const name = broken(shortened(line.name, 44), narrow ? 16 : 28).map((text) =>
      narrowed({ text, ...style }),
    );
    const crest = greatest(visible(line), (p) => p.smoothed);
    // A higher line's name would otherwise drive this one away from its peak.
    const free = crest && !choosy ? labels.reserve(wish(spotOf(crest), name, 0)) : undefined;
    return { line, name, free };
  });

  for (const { line, name, free } of prepared) {
    free?.();
    const points = visible(line);
    const stretch = Math.ceil(points.length / STRETCHES);
    /** @type {(point: {at: number, smoothed: number}) => number} */
    const cost = ({ at, smoothed }) => {
      const buried = lines.filter((other) => other.points[at].smoothed > smoothed).length;
      return (
        OFF_PEAK * (1 - smoothed / (height(line) || 1)) ** 2 +
        6 * Math.min(buried, 4) +
        (notes ? 22 : 0)
      );
    };
    const wishes = Array.from({ length: STRETCHES }, (_, part) =>
      greatest(points.slice(part * stretch, (part + 1) * stretch), (p) => p.smoothed),
    ).flatMap((point) => (point ? wish(spotOf(point), name, cost(point)) : []));
    // On a phone, a name with a note under it would leave the others no room.
    for (const mark of notes && !narrow ? spikes.filter((spike) => spike.line === line) : []) {
      const saved = cost(line.points[mark.at]) - 22;
      wishes.push(wish(mark, [...name, note(mark.spike)], saved, mark.spike));
    }
    const placed = labels.place(
      wishes.sort((a, b) => a.cost - b.cost),
      choosy ? 40 : undefined,
    );
    if (!placed) continue;
    unnamed.delete(line.id);
    explained.add(placed.wish.spike);
    const layer = add(svg, "g", { class: "label", "data-topic": line.id });
    write(layer, placed, line.pen.colour);
  }

  const waiting = spikes.filter(({ spike }) => !explained.has(spike)).sort((a, b) => a.y - b.y);
  for (const mark of waiting.slice(0, Math.max(0, notes - spikes.length + waiting.length))) {
    const placed = labels.place([wish(mark, [note(mark.spike)], 0)], 7);
    if (placed) write(add(svg, "g", { "data-topic": mark.line.id }), placed, mark.line.pen.colour);
  }
}
