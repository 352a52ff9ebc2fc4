// A topic's top words, to draw beside its line.

import { study } from "../data.js";
import { h } from "../dom.js";
import { penAt } from "../pens.js";
import { change, listIn, scale } from "../route.js";
import { find } from "../words.js";
import { chips } from "./chips.js";

/** @import {Topic} from "../contract.js" */
/** @import {Term} from "../words.js" */

const OVERLAID = 3;

/** @param {Pick<Term, "term">[]} terms */
const draw = (terms) => change({ words: terms.map(({ term }) => term).join(",") || null });

/** @param {Topic} topic A few of its terms may be longer than the vocabulary's, or unpublished. */
async function topWords(topic) {
  const found = new Map();
  for (const text of topic.terms) {
    const term = found.size < OVERLAID && (await find(text));
    if (term) found.set(term.number, term);
  }
  return [...found.values()];
}

/** @param {Topic} topic */
export function overlay(topic) {
  const box = h("input", {
    type: "checkbox",
    onchange: async () => draw(box.checked ? await topWords(topic) : []),
  });
  const chosen = chips("Terms on the chart");
  const tick = h("label", { class: "control tick" }, box, h("span", {}, "Overlay its top words"));
  const element = h("div", { class: "choosing" }, tick, chosen.element);
  return {
    element,
    /** Give the terms that the address names. They are not counted by group. */
    async update() {
      element.hidden = !("words" in study.files) || !topic.terms.length || !!scale().split;
      const found = element.hidden ? [] : await Promise.all(listIn("words").map(find));
      const terms = found.filter((term) => term !== undefined);
      box.checked = terms.length > 0;
      chosen.show(
        terms.map((term, place) => ({
          name: term.term,
          pen: penAt(place, topic),
          remove: () => draw(terms.filter((other) => other !== term)),
        })),
      );
      return terms;
    },
  };
}
