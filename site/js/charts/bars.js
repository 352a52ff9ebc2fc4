import { max } from "d3";
import { h } from "../dom.js";

/** @import {Content} from "../dom.js" */

/**
 * @param {{label: Content, value: number, colour?: string}[]} rows
 * @param {(value: number) => string} show
 */
export function bars(rows, show) {
  const full = max(rows, ({ value }) => value) || 1;
  return h(
    "ul",
    { class: "bars" },
    rows.map(({ label, value, colour }) => {
      const bar = h("i");
      bar.style.width = `${(100 * value) / full}%`;
      if (colour) bar.style.background = colour;
      return h(
        "li",
        {},
        h("span", { class: "what" }, h("bdi", {}, label)),
        h("span", { class: "track" }, bar),
        h("span", { class: "value" }, show(value)),
      );
    }),
  );
}
