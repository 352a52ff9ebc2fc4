// The button that resets a zoom, or else shows the articles outside the usual periods.

import { sum } from "d3";
import { study } from "../data.js";
import { button } from "../dom.js";
import { counted } from "../format.js";
import { scale, zoom } from "../route.js";

/** It is one button throughout, and with nothing to do it stays until it loses the focus. */
export function zoomButton() {
  const { articles } = study.periods;
  const stray = sum(articles) - sum(articles.slice(study.window[0], study.window[1] + 1));
  const isZoomed = () => String(scale().window) !== String(study.window);
  const widens = () => stray > 0 && !isZoomed();
  const element = button("", () => zoom(widens() ? [0, articles.length - 1] : null), {
    class: "zoom",
  });
  return {
    element,
    show() {
      element.textContent = widens() ? `Show ${counted(stray, "outlying article")}` : "Reset zoom";
      element.ariaDisabled = String(!stray && !isZoomed());
    },
  };
}
