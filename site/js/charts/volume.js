// How many articles each period has: as a chart, and as the strip that zooms the timeline.

import { brushX, create, max, range, scaleLinear } from "d3";
import { study } from "../data.js";
import { zoom } from "../route.js";
import { FONT, inks } from "../theme.js";
import { when } from "../wording.js";
import { add, caveats, timeAxis, timeScale, valueAxis, valueAxisWidth } from "./axes.js";
import { MARGIN } from "./lines.js";

/** @import {D3BrushEvent} from "d3" */
/** @import {Axis} from "./axes.js" */

/**
 * @param {number[]} window
 * @param {Axis} x
 * @param {Axis} y
 */
function columns([first, last], x, y) {
  const step = x(1) - x(0);
  const half = Math.min(step > 3 ? (step - 1) / 2 : Math.max(step / 2, 0.4), 40);
  return range(first, last + 1)
    .filter((at) => study.periods.articles[at])
    .map((at) => {
      const top = Math.min(y(study.periods.articles[at]), y(0) - 1);
      return `M${(x(at) - half).toFixed(1)} ${y(0)}V${top.toFixed(1)}h${(2 * half).toFixed(1)}V${y(0)}z`;
    })
    .join("");
}

/** @param {number[]} window */
const most = ([first, last]) => max(study.periods.articles.slice(first, last + 1)) || 1;

/**
 * @param {[number, number]} window
 * @param {number} width
 */
export function volumeChart(window, width) {
  const height = 230;
  const svg = create("svg").attr("width", width).attr("height", height);
  svg.attr("font-family", FONT).attr("font-size", 12);
  const y = scaleLinear([0, most(window)], [height - MARGIN.bottom, MARGIN.top]).nice(4);
  const ticks = Math.min(4, most(window));
  const left = Math.max(MARGIN.left, valueAxisWidth(y, ticks, false));
  const x = timeScale(window, left, width - MARGIN.right);
  caveats(svg, x, window, [MARGIN.top, y(0)], true);
  valueAxis(svg, x, y, ticks, false);
  add(svg, "path", { fill: inks().neutral, d: columns(window, x, y) });
  timeAxis(svg, x, window, y(0));
  return { svg, x, y, window, lines: [], marks: [] };
}

/**
 * @param {number[]} window
 * @param {number} width
 */
export function zoomStrip(window, width) {
  const { faint, muted, paper } = inks();
  const extent = [Math.min(window[0], study.window[0]), Math.max(window[1], study.window[1])];
  const [left, right, base] = [MARGIN.left, width - MARGIN.right, 30];
  const x = timeScale(extent, left, right);
  const svg = create("svg")
    .attr("class", "strip")
    .attr("width", width)
    .attr("height", base + 18);
  svg.attr("aria-hidden", true).attr("font-size", 11).attr("fill", muted);
  const y = scaleLinear([0, most(extent)], [base, 3]);
  add(svg, "path", { d: columns(extent, x, y), fill: faint });
  const under = { y: base + 14 };
  add(svg, "text", { ...under, x: left }).text(when(extent[0]));
  add(svg, "text", { ...under, x: right, "text-anchor": "end" }).text(when(extent[1]));
  add(svg, "text", { ...under, x: (left + right) / 2, "text-anchor": "middle" }).text(
    `Articles each ${study.timeline.period}${width < 480 ? "" : " · drag to zoom"}`,
  );

  const brush = brushX()
    .extent([
      [left, 0],
      [right, base],
    ])
    .handleSize(14);
  const layer = add(svg, "g").call(brush);
  const grips = add(layer, "path", { fill: paper, stroke: muted, "pointer-events": "none" });
  const zoomed = String(window) !== String(extent);
  brush.on("start brush", (/** @type {D3BrushEvent<unknown>} */ { selection }) => {
    grips.attr("d", (selection ?? []).map((edge) => `M${Number(edge) - 2.5} 7h5v16h-5z`).join(""));
  });
  if (zoomed) layer.call(brush.move, [x(window[0] - 0.5), x(window[1] + 0.5)]);
  brush.on("end", (/** @type {D3BrushEvent<unknown>} */ { selection }) => {
    if (!selection) return zoom(null);
    const [from, to] = selection.map((edge) => x.invert(Number(edge)));
    const first = Math.min(Math.round(from + 0.5), extent[1]);
    zoom([first, Math.max(first, Math.round(to - 0.5))]);
  });
  return svg.node();
}
