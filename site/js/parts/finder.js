// A search box that lists suggestions as the reader types.

import { fill, h, updateTracker } from "../dom.js";

/** @typedef {{value: string, note: string}} Suggestion */

let made = 0;

/**
 * @param {object} options
 * @param {(typed: string) => Promise<Suggestion[]>} options.suggest
 * @param {(value: string) => void} options.choose
 * @param {string} [options.none] With this message for no suggestion, only one can be chosen.
 */
export function finder({ suggest, choose, none }) {
  const id = `suggestions-${++made}`;
  const list = h("ul", { id, role: "listbox", "aria-label": "Suggestions", tabindex: -1 });
  const message = h("p", { class: "note", role: "status" });
  const startUpdate = updateTracker();
  /** @type {Suggestion[]} */
  let offered = [];
  let active = -1;

  /** @param {number} place */
  function activate(place) {
    active = place;
    for (const [at, option] of [...list.children].entries())
      option.ariaSelected = `${at === place}`;
    list.children[place]?.scrollIntoView({ block: "nearest" });
    box.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  /** @param {Suggestion[]} suggestions */
  function offer(suggestions) {
    offered = suggestions;
    const options = suggestions.map(({ value, note }, at) =>
      h(
        "li",
        { id: `${id}-${at}`, role: "option", onclick: () => take(value) },
        h("span", { dir: "auto" }, value),
        h("span", { class: "note" }, note),
      ),
    );
    fill(list, options);
    list.hidden = !options.length;
    box.ariaExpanded = `${!list.hidden}`;
    activate(-1);
  }

  async function refresh() {
    const isLatest = startUpdate();
    const suggestions = await suggest(box.value);
    if (!isLatest()) return;
    offer(suggestions);
    fill(message, !suggestions.length && none);
  }

  function close() {
    startUpdate();
    offer([]);
    fill(message);
  }

  /** @param {string | undefined} value */
  function take(value) {
    if (!value?.trim()) return;
    box.value = "";
    close();
    choose(value);
  }

  /** @param {KeyboardEvent} event */
  async function press(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      if (list.hidden) await refresh();
      activate(Math.max(-1, Math.min(active + step, offered.length - 1)));
    } else if (event.key === "Escape") {
      close();
    } else if (event.key === "Enter" && active >= 0) {
      take(offered[active].value);
    } else if (event.key === "Enter" && box.value.trim()) {
      take(none ? (await suggest(box.value))[0]?.value : box.value);
    }
  }

  const box = h("input", {
    type: "search",
    role: "combobox",
    autocomplete: "off",
    autocapitalize: "none",
    "aria-autocomplete": "list",
    "aria-controls": id,
    oninput: refresh,
    onclick: refresh,
    onblur: close,
    onkeydown: press,
  });
  // A press on the list would otherwise take the focus from the box, which closes the list.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  close();
  return {
    element: h("div", { class: "finder" }, box, list, message),
    /** @param {string} text */
    label(text) {
      box.placeholder = box.ariaLabel = text;
    },
  };
}
