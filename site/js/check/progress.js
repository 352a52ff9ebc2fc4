// The subject's line as it is learnt, and whether more answers still move it.

import { area, create, line, max, range, scaleLinear } from "d3";
import { add, timeScale, valueAxis, valueAxisWidth } from "../charts/axes.js";
import { block, h } from "../dom.js";
import { counted } from "../format.js";

/** @typedef {{period: string} & Record<"smoothed" | "low" | "high", number | null>} Point */
/**
 * @typedef {object} Progress
 * @property {number} checks
 * @property {number} yes
 * @property {number} needed How many more answers it takes to draw the line.
 * @property {boolean} settled
 * @property {string} statement
 * @property {string} accuracy
 * @property {Point[] | null} timeline
 * @property {boolean} is_share Or else the line counts articles.
 */

const [WIDTH, HEIGHT, BASE, TICKS] = [420, 220, 196, 4];
const COMPARED_WITH = 20; // answers ago

/** @type {Map<number, Point[]>} The lines that this page has drawn, by their number of answers. */
const drawn = new Map();

/**
 * @param {Point[]} points
 * @param {Point[]} earlier
 * @param {boolean} isShare
 */
function chart(points, earlier, isShare) {
  const label = "The subject’s line over time";
  const svg = create("svg").attr("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  svg.attr("role", "img").attr("aria-label", label);
  const top = max([...points, ...earlier], ({ smoothed }) => smoothed) || 0.01;
  const y = scaleLinear([0, top * 1.1], [BASE, 8]).clamp(true);
  const x = timeScale([0, points.length - 1], valueAxisWidth(y, TICKS, isShare), WIDTH - 4);
  valueAxis(svg, x, y, TICKS, isShare);

  const ticks = range(0, points.length, Math.ceil(points.length / TICKS));
  const axis = add(svg, "g", { class: "periods", "text-anchor": "middle" });
  const marks = ticks.map((at) => `M${x(at)} ${BASE}v5`).join("");
  add(axis, "path", { d: `M${x.range()[0]} ${BASE}H${x.range()[1]}${marks}` });
  add(axis, "text", { x, y: BASE + 19 }, ticks).text((at) => points[at].period);

  const across = (/** @type {Point} */ _, /** @type {number} */ at) => x(at);
  /** @type {(key: "smoothed" | "low" | "high") => (point: Point) => number} */
  const height = (key) => (point) => y(point[key] ?? 0);
  const band = area(across, height("low"), height("high")).defined(({ low }) => low !== null);
  const path = line(across, height("smoothed")).defined(({ smoothed }) => smoothed !== null);
  add(svg, "path", { class: "band", d: band(points) });
  add(svg, "path", { class: "earlier", d: path(earlier) });
  add(svg, "path", { class: "line", d: path(points) });
  return svg.node();
}

/** @param {Progress} progress */
export function progressOf({ checks, needed, settled, statement, accuracy, timeline, is_share }) {
  if (!timeline) {
    return block(
      "No line yet",
      false,
      h("progress", { value: checks, max: checks + needed, "aria-label": "Answers needed" }),
      h("p", { id: "statement" }, statement),
      h(
        "p",
        { class: "note" },
        "Your first answers show where the subject ends. Without them, its line can be several times too high.",
      ),
    );
  }
  drawn.set(checks, timeline);
  const then = max(drawn.keys(), (count) => (count <= checks - COMPARED_WITH ? count : null));
  const dashed = then ? ` Dashed: the line ${counted(checks - then, "answer")} ago.` : "";
  return block(
    "The line so far",
    timeline.length
      ? `Its ${is_share ? "share of the" : "number of"} articles, with each period’s 95% interval.${dashed}`
      : "No article has a date, so there is none to draw.",
    timeline.length > 0 && chart(timeline, drawn.get(then ?? NaN) ?? [], is_share),
    h(
      "p",
      { id: "statement" },
      h("b", { class: settled ? "tag settled" : "tag" }, settled ? "Settled" : "Still learning"),
      ` ${statement}`,
    ),
    h("p", { class: "note" }, accuracy),
  );
}
