// The settings of a chart.

import { study } from "../data.js";
import { h, menu } from "../dom.js";
import { capitalised, counted } from "../format.js";
import { change, denominators } from "../route.js";

/** @import {Topic} from "../contract.js" */
/** @import {Scale} from "../route.js" */

const DENOMINATORS = {
  corpus: "The corpus",
  outlet: "The outlet’s output",
  none: "Nothing (counts)",
};

/**
 * @param {object} options
 * @param {boolean} [options.ofWords] Terms have no groups and, like subjects, one measure.
 * @param {boolean} [options.ofTiles] Tiles have no groups, and no intervals.
 */
export function controls({ ofWords = false, ofTiles = false }) {
  const unit = study.timeline.period;
  /** @type {(label: string, name: string, options: string[][]) => ReturnType<typeof menu>} */
  const setting = (label, name, options) =>
    menu(label, options, (value) =>
      change({ [name]: value || null, ...(name === "split" && { group: null, groups: null }) }),
    );
  const menus = {
    measure: setting("Measure", "measure", [
      ["share", "Topic weight"],
      ["top3", "In top three"],
    ]),
    denominator: setting(
      "Divide by",
      "denominator",
      denominators().map((name) => [name, DENOMINATORS[name]]),
    ),
    smooth: setting("Smoothing", "smooth", [
      ["1", "None"],
      ...[...new Set([...study.smoothing.offered, study.smoothing.opening])]
        .filter((span) => span > 1)
        .sort((a, b) => a - b)
        .map((span) => [String(span), counted(span, unit)]),
    ]),
    split: setting("Split by", "split", [
      ["", "Nothing"],
      ...study.splits.map((by) => [by, capitalised(by)]),
    ]),
  };
  menus.split.element.hidden = ofWords || ofTiles || !study.splits.length;
  const intervals = h("input", {
    type: "checkbox",
    onchange: () => change({ intervals: intervals.checked ? 1 : null }),
  });
  return {
    element: h(
      "div",
      { class: "controls" },
      Object.values(menus).map(({ element }) => element),
      !ofTiles && h("label", { class: "control tick" }, intervals, h("span", {}, "95% intervals")),
    ),
    /**
     * @param {Scale} scale
     * @param {Topic[]} topics
     */
    show(scale, topics) {
      const ofSubjects = topics.length > 0 && topics.every(({ kind }) => kind === "subject");
      menus.measure.element.hidden = ofWords || ofSubjects;
      const { select } = menus.smooth;
      if (![...select.options].some(({ value }) => Number(value) === scale.smooth)) {
        select.append(new Option(counted(scale.smooth, unit), String(scale.smooth)));
      }
      for (const name of /** @type {const} */ (["measure", "denominator", "smooth", "split"])) {
        menus[name].select.value = String(scale[name] ?? "");
      }
      intervals.checked = scale.intervals;
    },
  };
}
