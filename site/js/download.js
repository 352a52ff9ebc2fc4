// A chart as a file: a picture that stands alone, or its numbers.

import { create, csvFormatRows } from "d3";
import { add } from "./charts/axes.js";
import { study } from "./data.js";
import { button, h } from "./dom.js";
import { isolated } from "./format.js";
import { route, scale } from "./route.js";
import { folded } from "./search.js";
import { FONT, fitted, inks, onLightPaper, widthOf } from "./theme.js";

/** @import {Layer} from "./charts/axes.js" */
/** @import {Line} from "./charts/lines.js" */

/**
 * @typedef {object} Chart
 * @property {{name?: string, svg: Layer}[]} panels All of one size.
 * @property {Line[]} key
 * @property {string} subtitle
 * @property {string} note
 */
/** @typedef {(string | number)[][]} Table Its first row is the header. */

const PAD = 24;
const PNG_SCALE = 2;
const MOST_PIXELS = 16e6; // Safari draws no larger canvas

/** A picture is as wide on a phone as anywhere. */
export const PICTURE = { width: 960, height: 480, gap: 20 };

/** The last columns of every CSV, which say where its numbers are from and what they are. */
export const SETTINGS = ["study", "measure", "denominator", "smooth"];

/** @param {{measure: string, denominator: string, smooth: number}} settings */
export const settingCells = ({ measure, denominator, smooth }) => [
  study.title,
  measure,
  denominator,
  smooth,
];

/** @param {string} text */
const slug = (text) =>
  [...(folded(text).match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).join("-")].slice(0, 40).join("");

/**
 * @param {Blob} blob
 * @param {string} suffix
 */
function save(blob, suffix) {
  const [{ view, params }, { split }] = [route(), scale()];
  const parts = [study.title, view, params.get("id") ?? "", split ? `by ${split}` : ""];
  const stem = parts.map(slug).filter(Boolean).join("-");
  const href = URL.createObjectURL(blob);
  h("a", { href, download: `${stem}.${suffix}` }).click();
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

/** @param {Chart} chart */
function picture({ panels, key, subtitle, note }) {
  const { paper, ink, muted } = inks();
  const { width, gap } = PICTURE;
  const svg = create("svg").attr("font-family", FONT);
  add(svg, "rect", { width: "100%", height: "100%", fill: paper });
  let y = paragraph(svg, isolated(study.title), {
    y: PAD - 8,
    width,
    size: 20,
    weight: 700,
    fill: ink,
  });
  y = paragraph(svg, subtitle, { y: y + 4, width, size: 13, fill: muted }) + (key.length && 24);
  let x = PAD;
  for (const { name: whole, pen } of key) {
    const name = fitted({ text: whole, size: 12, weight: 400 }, width - 24);
    const wide = 42 + widthOf({ text: name, size: 12, weight: 400 });
    if (x > PAD && x + wide > width + PAD) [x, y] = [PAD, y + 18];
    const look = { stroke: pen.colour, "stroke-width": 3, "stroke-dasharray": pen.dash };
    add(svg, "path", { d: `M${x} ${y - 4}h18`, ...look });
    add(svg, "text", { x: x + 24, y, fill: ink, "font-size": 12 }).text(isolated(name));
    x += wide;
  }
  let top = y + 10;
  x = PAD;
  for (const { name, svg: chart } of panels) {
    const [wide, high] = ["width", "height"].map((side) => Number(chart.attr(side)));
    if (x > PAD && x + wide > width + PAD) [x, top] = [PAD, y + 10];
    y = top + (name ? 18 : 0);
    if (name) {
      add(svg, "text", { x, y, fill: ink, "font-size": 13, "font-weight": 600 }).text(
        isolated(fitted({ text: name, size: 13, weight: 600 }, wide)),
      );
    }
    add(svg, "g", { transform: `translate(${x} ${y})` })
      .append(() => chart.node())
      .attr("overflow", "visible");
    [x, y] = [x + wide + gap, y + high];
  }
  y = paragraph(svg, `${note} Chart: newstide.`, { y: y + 4, width, size: 11, fill: muted });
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
  const times = Math.min(PNG_SCALE, Math.sqrt(MOST_PIXELS / (image.width * image.height)));
  const [width, height] = [image.width, image.height].map((side) => Math.floor(side * times));
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((blob) => blob && save(blob, "png"));
}

/** @param {Table} table */
function saveCsv(table) {
  /** @param {string | number} value */
  function cell(value) {
    if (typeof value === "number") return Number.isNaN(value) ? "" : `${+value.toPrecision(7)}`;
    // A spreadsheet would run a cell that starts like a formula.
    return value.replace(/^'*[=+\-@\t\r]/, "'$&");
  }
  const csv = `${csvFormatRows(table.map((row) => row.map(cell)))}\n`;
  // Without the byte-order mark, Excel garbles accents.
  save(new Blob([/\P{ASCII}/u.test(csv) ? "\ufeff" : "", csv], { type: "text/csv" }), "csv");
}

/**
 * @param {() => Table | Promise<Table>} table
 * @param {() => Chart} [chart] It draws the chart anew, at the size of `PICTURE`.
 */
export function downloads(table, chart) {
  const drawn = chart && (() => onLightPaper(() => picture(chart())));
  return h(
    "div",
    { class: "downloads", role: "group", "aria-label": "Download the chart" },
    h("span", { class: "note" }, "Download"),
    drawn && [button("SVG", () => save(drawn(), "svg")), button("PNG", () => savePng(drawn()))],
    button("CSV", async () => saveCsv(await table())),
  );
}
