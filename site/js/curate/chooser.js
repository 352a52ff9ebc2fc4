// Choose one of many by typing and with the arrow keys.

import { fill, h } from "../dom.js";
import { asTyped, folded, matcher } from "../search.js";
import { openDialog } from "./dialog.js";

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} note
 * @property {string | false} [tag]
 * @property {() => unknown} act
 */

/**
 * A search lists the choices whose label matches before those whose note does.
 * @param {{title: string, about?: string, search: string, verb: string}} words
 * @param {Choice[]} choices
 */
export function choose({ title, about, search: placeholder, verb }, choices) {
  const texts = choices.flatMap(({ label, note }) => [label, note].map(folded));
  let [found, at] = [choices, 0];

  /** @param {Choice | undefined} choice */
  function take(choice) {
    if (!choice) return;
    dialog.close();
    dialog.remove(); // at once, since the choice may open another with the same ids
    choice.act();
  }

  function select() {
    at = Math.max(0, Math.min(at, found.length - 1));
    search.setAttribute("aria-activedescendant", found.length ? `choice-${at}` : "");
    for (const [place, option] of [...options.children].entries()) {
      option.setAttribute("aria-selected", String(place === at));
    }
    options.children[at]?.scrollIntoView({ block: "nearest" });
  }

  function list() {
    const matches = matcher(asTyped(search.value, texts));
    const byLabel = choices.filter(({ label }) => matches(folded(label)));
    found = [...new Set([...byLabel, ...choices.filter(({ note }) => matches(folded(note)))])];
    fill(
      options,
      found.map((choice, place) =>
        h(
          "li",
          { id: `choice-${place}`, role: "option", onclick: () => take(choice) },
          h("b", {}, choice.label, choice.tag && h("small", { class: "tag" }, choice.tag)),
          h("span", { class: "note" }, choice.note),
        ),
      ),
    );
    at = 0;
    select();
  }

  const options = h("ul", { id: "choices", role: "listbox", "aria-label": title });
  const search = h("input", {
    type: "text",
    role: "combobox",
    placeholder,
    "aria-label": placeholder,
    "aria-controls": "choices",
    "aria-expanded": "true",
    oninput: list,
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      at += step;
      if (step) select();
      else take(found[at]);
    },
  });
  const dialog = openDialog(
    title,
    about && h("p", { class: "note" }, about),
    search,
    options,
    h("p", { class: "note" }, `↑ ↓ choose · Enter ${verb} · Esc cancels`),
  );
  list();
}
