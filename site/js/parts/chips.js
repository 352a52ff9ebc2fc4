// What is on a chart, as a row of buttons that each take one thing off it.

import { fill, h } from "../dom.js";
import { swatch } from "../pens.js";

/** @import {Content} from "../dom.js" */
/** @import {Pen} from "../pens.js" */
/** @typedef {{name: string, pen?: Pen, remove: () => void}} Chip */

/** @param {string} label */
export function chips(label) {
  const element = h("div", { class: "chips", role: "group", "aria-label": label });
  return {
    element,
    /**
     * The focus stays in its place in the row.
     * @param {Chip[]} chosen
     * @param {Content[]} after
     */
    show(chosen, ...after) {
      const buttons = () => [...element.querySelectorAll("button")];
      const focused = buttons().findIndex((button) => button.matches(":focus"));
      const made = chosen.map(({ name, pen, remove }) =>
        h(
          "button",
          { type: "button", class: "chip", "aria-label": `Remove ${name}`, onclick: remove },
          pen && swatch(pen),
          h("span", { dir: "auto" }, name),
        ),
      );
      fill(element, made, ...after);
      buttons()
        .slice(0, focused + 1)
        .at(-1)
        ?.focus();
    },
  };
}
