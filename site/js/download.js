// A chart as a file: a picture that stands alone, or its numbers.

import { create, csvFormatRows } from "d3";
import { widthOf } from "./charts/annotations.js";
import { add } from "./charts/axes.js";
import { study } from "./data.js";
import { h } from "./dom.js";
import { folded } from "./format.js";
import { FONT, inks } from "./theme.js";

/** @import {Layer} from "./charts/axes.js" */
/** @import {Line} from "./charts/lines.js" */
/** @typedef {{name?: string, lines: Line[]}} Panel */

const PAD = 24;
const PNG_SCALE = 2;

/**
 * @param {Blob} blob
 * @param {string} suffix
 */
function save(blob, suffix) {
  const stem =
    folded(study.title)
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? "chart";
  const href = URL.createObjectURL(blob);
  h("a", { href, download: `${stem.slice(0, 60)}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Wrap a paragraph, and return the height that it reaches.
 * @param {Layer} svg
 * @param {string} text
 * @param {{y: number, width: number, size: number, weight?: number, fill: string}} style
 */
function paragraph(svg, text, { y, width, size, weight = 400, fill }) {
  const rows = [""];
  for (const word of text.split(" ")) {
    const longer = `${rows.at(-1)} ${word}`.trim();
    if (widthOf({ text: longer, size, weight }) > width) rows.push(word);
    else rows[rows.length - 1] = longer;
  }
  for (const row of rows) {
    y += size * 1.4;
    add(svg, "text", { x: PAD, y, fill, "font-size": size, "font-weight": weight }).text(row);
  }
  return y;
}

/**
 * @param {HTMLElement} plots
 * @param {Line[]} key
 * @param {string} subtitle
 * @param {string} note
 */
function picture(plots, key, subtitle, note) {
  const { paper, ink, muted } = inks();
  const { left, top, width, height } = plots.getBoundingClientRect();
  const svg = create("svg").attr("font-family", FONT);
  add(svg, "rect", { width: "100%", height: "100%", fill: paper });
  let y = paragraph(svg, study.title, { y: PAD - 8, width, size: 20, weight: 700, fill: ink });
  y = paragraph(svg, subtitle, { y: y + 4, width, size: 13, fill: muted }) + 24;
  let x = PAD;
  for (const { topic, pen } of key) {
    const wide = 42 + widthOf({ text: topic.name, size: 12, weight: 400 });
    if (x > PAD && x + wide > width + PAD) [x, y] = [PAD, y + 18];
    const look = { stroke: pen.colour, "stroke-width": 3, "stroke-dasharray": pen.dash };
    add(svg, "path", { d: `M${x} ${y - 4}h18`, ...look });
    add(svg, "text", { x: x + 24, y, fill: ink, "font-size": 12 }).text(topic.name);
    x += wide;
  }
  for (const part of plots.querySelectorAll(".plot > svg, h3")) {
    const box = part.getBoundingClientRect();
    const at = { x: PAD + box.left - left, y: y + 10 + box.top - top };
    if (part instanceof SVGElement) {
      const copy = add(svg, "g", { transform: `translate(${at.x} ${at.y})` });
      copy.append(() => /** @type {SVGElement} */ (part.cloneNode(true)));
      copy.selectAll(".guide, .underlay").remove();
    } else {
      add(svg, "text", { ...at, dy: 13, fill: ink, "font-size": 13, "font-weight": 600 }).text(
        part.textContent,
      );
    }
  }
  y = paragraph(svg, note, { y: y + 14 + height, width, size: 11, fill: muted });
  const size = [Math.ceil(width + 2 * PAD), Math.ceil(y + PAD)];
  svg
    .attr("width", size[0])
    .attr("height", size[1])
    .attr("viewBox", `0 0 ${size.join(" ")}`);
  // XML forbids most control characters, and a name may hold one.
  const markup = new XMLSerializer().serializeToString(/** @type {Node} */ (svg.node()));
  return new Blob([markup.replace(/\p{Cc}/gu, " ")], { type: "image/svg+xml" });
}

/** @param {Parameters<typeof picture>} parts */
export const saveSvg = (...parts) => save(picture(...parts), "svg");

/** @param {Parameters<typeof picture>} parts */
export async function savePng(...parts) {
  const image = h("img", { src: URL.createObjectURL(picture(...parts)) });
  await image.decode();
  const canvas = h("canvas", { width: image.width * PNG_SCALE, height: image.height * PNG_SCALE });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((blob) => blob && save(blob, "png"));
}

/**
 * The rows of `newstide export timeline` that are on the chart.
 * @param {Panel[]} panels
 * @param {{window: number[], split?: string}} scale
 */
export function saveCsv(panels, { window: [first, last], split }) {
  const numbers = /** @type {const} */ (["articles", "total", "share", "smoothed", "low", "high"]);
  // A spreadsheet would run a cell that starts like a formula.
  const text = (/** @type {string} */ cell) => cell.replace(/^'*[=+\-@\t\r]/, "'$&");
  const rows = panels.flatMap(({ name = "", lines }) =>
    lines.flatMap(({ topic, points }) =>
      points
        .slice(first, last + 1)
        .map((point) => [
          ...(split ? [text(name)] : []),
          study.periods.period[point.at],
          topic.id,
          text(topic.name),
          ...numbers.map((key) => (Number.isNaN(point[key]) ? "" : `${+point[key].toFixed(7)}`)),
          point.status,
        ]),
    ),
  );
  const header = [...(split ? [split] : []), "period", "topic", "name", ...numbers, "status"];
  const csv = `${csvFormatRows([header, ...rows])}\n`;
  // Without the byte-order mark, Excel garbles accents.
  save(new Blob([/\P{ASCII}/u.test(csv) ? "\ufeff" : "", csv], { type: "text/csv" }), "csv");
}
