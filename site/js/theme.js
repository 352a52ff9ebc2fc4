// Charts carry their colours as attributes, so that a downloaded one looks as it did on the page.

import { lch } from "d3";

export const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, Arial, sans-serif';

const root = document.documentElement;

export const isDark = () => root.dataset.theme === "dark";

/**
 * Follow the system's theme, and give the function that switches to the other.
 * @param {() => void} redraw
 */
export function followTheme(redraw = () => {}) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  const choose = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
  };
  choose(system.matches);
  system.addEventListener("change", () => {
    choose(system.matches);
    redraw();
  });
  return () => {
    choose(!isDark());
    redraw();
  };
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
