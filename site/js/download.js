// A chart as a file: a picture that stands alone, or its numbers.

import { create, csvFormatRows } from "d3";
import { add } from "./charts/axes.js";
import { study } from "./data.js";
import { button, h } from "./dom.js";
import { shortened } from "./format.js";
import { folded } from "./search.js";
import { FONT, inks, widthOf } from "./theme.js";

/** @import {Layer} from "./charts/axes.js" */
/** @import {Line} from "./charts/lines.js" */

/**
 * @typedef {object} Chart
 * @property {HTMLElement} plots
 * @property {Line[]} key
 * @property {string} subtitle
 * @property {string} note
 */
/** @typedef {(string | number)[][]} Table Its first row is the header. */

const PAD = 24;
const PNG_SCALE = 2;

/**
 * @param {Blob} blob
 * @param {string} suffix
 */
function save(blob, suffix) {
  const stem =
    folded(study.title)
      .match(/[\p{L}\p{N}\p{M}]+/gu)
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
  const fits = (/** @type {string} */ row) => widthOf({ text: row.trim(), size, weight }) <= width;
  // A run with no spaces, as in Chinese, may have to break anywhere.
  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? word : [...word]))) {
    if (fits(rows.at(-1) + piece)) rows[rows.length - 1] += piece;
    else rows.push(piece);
  }
  for (const row of rows) {
    y += size * 1.4;
    add(svg, "text", { x: PAD, y, fill, "font-size": size, "font-weight": weight }).text(
      row.trim(),
    );
  }
  return y;
}

/**
 * Shorten a text until it fits on one row.
 * @param {{text: string, size: number, weight: number}} row
 * @param {number} width
 */
function fitted(row, width) {
  let most = row.text.length;
  while (most > 1 && widthOf({ ...row, text: shortened(row.text, most) }) > width) most--;
  return shortened(row.text, most);
}

/** @param {Chart} chart */
function picture({ plots, key, subtitle, note }) {
  const { paper, ink, muted } = inks();
  const { left, top, width, height } = plots.getBoundingClientRect();
  const svg = create("svg").attr("font-family", FONT);
  add(svg, "rect", { width: "100%", height: "100%", fill: paper });
  let y = paragraph(svg, study.title, { y: PAD - 8, width, size: 20, weight: 700, fill: ink });
  y = paragraph(svg, subtitle, { y: y + 4, width, size: 13, fill: muted }) + (key.length && 24);
  let x = PAD;
  for (const { name: whole, pen } of key) {
    const name = fitted({ text: whole, size: 12, weight: 400 }, width - 24);
    const wide = 42 + widthOf({ text: name, size: 12, weight: 400 });
    if (x > PAD && x + wide > width + PAD) [x, y] = [PAD, y + 18];
    const look = { stroke: pen.colour, "stroke-width": 3, "stroke-dasharray": pen.dash };
    add(svg, "path", { d: `M${x} ${y - 4}h18`, ...look });
    add(svg, "text", { x: x + 24, y, fill: ink, "font-size": 12 }).text(name);
    x += wide;
  }
  for (const part of plots.querySelectorAll(".plot > svg, h3")) {
    const box = part.getBoundingClientRect();
    const at = { x: PAD + box.left - left, y: y + 10 + box.top - top };
    if (part instanceof SVGElement) {
      const copy = add(svg, "g", { transform: `translate(${at.x} ${at.y})` });
      copy
        .append(() => /** @type {SVGElement} */ (part.cloneNode(true)))
        .attr("overflow", "visible");
      copy.selectAll(".guide, .underlay").remove();
    } else {
      add(svg, "text", { ...at, dy: 13, fill: ink, "font-size": 13, "font-weight": 600 }).text(
        fitted({ text: part.textContent, size: 13, weight: 600 }, box.width),
      );
    }
  }
  y = paragraph(svg, `${note} Chart: newstide.`, {
    y: y + 14 + height,
    width,
    size: 11,
    fill: muted,
  });
  const size = [Math.ceil(width + 2 * PAD), Math.ceil(y + PAD)];
  svg
    .attr("width", size[0])
    .attr("height", size[1])
    .attr("viewBox", `0 0 ${size.join(" ")}`);
  // XML forbids most control characters, and a name may hold one.
  const markup = new XMLSerializer().serializeToString(/** @type {Node} */ (svg.node()));
  return new Blob([markup.replace(/\p{Cc}/gu, " ")], { type: "image/svg+xml" });
}

/** @param {Blob} svg */
async function savePng(svg) {
  const image = h("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = h("canvas", { width: image.width * PNG_SCALE, height: image.height * PNG_SCALE });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((blob) => blob && save(blob, "png"));
}

/** @param {Table} table */
function saveCsv(table) {
  /** @param {string | number} value */
  function cell(value) {
    if (typeof value === "number") return Number.isNaN(value) ? "" : `${+value.toFixed(7)}`;
    // A spreadsheet would run a cell that starts like a formula.
    return value.replace(/^'*[=+\-@\t\r]/, "'$&");
  }
  const csv = `${csvFormatRows(table.map((row) => row.map(cell)))}\n`;
  // Without the byte-order mark, Excel garbles accents.
  save(new Blob([/\P{ASCII}/u.test(csv) ? "\ufeff" : "", csv], { type: "text/csv" }), "csv");
}

/**
 * @param {() => Table} table
 * @param {() => Chart} [chart]
 */
export const downloads = (table, chart) =>
  h(
    "div",
    { class: "downloads", role: "group", "aria-label": "Download the chart" },
    h("span", { class: "note" }, "Download"),
    chart && [
      button("SVG", () => save(picture(chart()), "svg")),
      button("PNG", () => savePng(picture(chart()))),
    ],
    button("CSV", () => saveCsv(table())),
  );
