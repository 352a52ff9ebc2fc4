// Choose the topic that another is merged into.

import { fill, h } from "../dom.js";
import { asTyped, folded, matcher } from "../search.js";

/** @import {Fitted} from "./evidence.js" */
/** @import {Entry} from "./sheet.js" */

const LISTED = 8;

/**
 * Related topics come first. One that is merged itself is not offered, so no circle can form.
 * @param {Fitted} fitted
 * @param {Map<number, Entry>} entries
 * @param {(target: number) => void} merge
 */
export function chooseTarget({ topic, related }, entries, merge) {
  const ids = new Set([...related.map(({ id }) => Number(id)), ...entries.keys()]);
  const targets = [...ids]
    .flatMap((id) => entries.get(id) ?? [])
    .filter((entry) => entry.topic !== topic && entry.merge_into === null && entry.keep);
  let [found, at] = [targets, 0];

  /** @param {Entry | undefined} target */
  function choose(target) {
    if (!target) return;
    dialog.close();
    merge(target.topic);
  }

  function show() {
    const texts = targets.flatMap(({ name, terms }) => [name, terms].map(folded));
    const matches = matcher(asTyped(search.value, texts));
    const named = targets.filter(({ name }) => matches(folded(name)));
    const others = targets.filter(({ terms }) => matches(folded(terms)));
    found = [...new Set([...named, ...others])].slice(0, LISTED);
    at = Math.max(0, Math.min(at, found.length - 1));
    search.setAttribute("aria-activedescendant", found.length ? `target-${at}` : "");
    fill(
      options,
      found.map((entry, place) =>
        h(
          "li",
          {
            id: `target-${place}`,
            role: "option",
            "aria-selected": String(place === at),
            onclick: () => choose(entry),
          },
          h("b", {}, entry.name),
          h("span", { class: "note" }, entry.terms),
        ),
      ),
    );
  }

  const options = h("ul", { id: "targets", role: "listbox", "aria-label": "Kept topics" });
  const search = h("input", {
    type: "text",
    role: "combobox",
    placeholder: "Search names and terms",
    "aria-label": "Topic to merge into",
    "aria-controls": "targets",
    "aria-expanded": "true",
    oninput: () => {
      at = 0;
      show();
    },
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      at += step;
      if (step) show();
      else choose(found[at]);
    },
  });
  const dialog = h(
    "dialog",
    { "aria-label": "Merge", closedby: "any", onclose: () => dialog.remove() },
    h("h2", {}, `Merge “${entries.get(topic)?.name}” into`),
    search,
    options,
    h("p", { class: "note" }, "↑ ↓ choose · Enter merges · Esc cancels"),
  );
  document.body.append(dialog);
  show();
  dialog.showModal();
}
