// Charts carry their colours as attributes, so that a downloaded one needs no style sheet.

import { lch } from "d3";
import { shortened } from "./format.js";
import { keep, stored } from "./storage.js";

export const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, Arial, sans-serif';

const root = document.documentElement;

export const isDark = () => root.dataset.theme === "dark";

/**
 * Follow the system's theme unless the reader chose the other, and give the function that switches.
 * @param {() => void} redraw
 */
export function followTheme(redraw = () => {}) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @type {boolean | null} */
  let chosen = stored("localStorage", "dark");
  const apply = () => {
    root.dataset.theme = (chosen ?? system.matches) ? "dark" : "light";
  };
  apply();
  system.addEventListener("change", () => {
    apply();
    redraw();
  });
  return () => {
    chosen = isDark() === system.matches ? !isDark() : null;
    keep("localStorage", "dark", chosen);
    apply();
    redraw();
  };
}

/**
 * Draw in the light theme. The page's own is back before the browser paints.
 * @template Drawing
 * @param {() => Drawing} draw
 */
export function onLightPaper(draw) {
  const { theme } = root.dataset;
  root.dataset.theme = "light";
  try {
    return draw();
  } finally {
    root.dataset.theme = theme;
  }
}

export function inks() {
  const style = getComputedStyle(root);
  const names = ["paper", "ink", "muted", "rule", "faint", "neutral"];
  return Object.fromEntries(
    names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]),
  );
}

/**
 * A line's colour, with the contrast that text needs.
 * @param {string} colour
 */
export function legible(colour) {
  const { l, c, h } = lch(colour);
  return lch(isDark() ? Math.max(l, 64) : Math.min(l, 44), c, h).formatHex();
}

/** @type {CanvasRenderingContext2D | null} */
let ruler = null;

/**
 * Measure a text in the charts' font, in pixels.
 * @param {{text: string, size: number, weight: number}} row
 */
export function widthOf({ text, size, weight }) {
  ruler ??= /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

/**
 * Shorten a text until it fits on one row.
 * @param {{text: string, size: number, weight: number}} row
 * @param {number} width
 */
export function fitted(row, width) {
  let most = row.text.length;
  while (most > 1 && widthOf({ ...row, text: shortened(row.text, most) }) > width) most--;
  return shortened(row.text, most);
}
