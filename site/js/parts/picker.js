// The list of topics to tick, with a search over their names and terms.

import { sparkline } from "../charts/sparkline.js";
import { history, study } from "../data.js";
import { button, fill, h } from "../dom.js";
import { counted } from "../format.js";
import { byKind } from "../kinds.js";
import { points } from "../numbers.js";
import { recalled, remember } from "../place.js";
import { chosenPens, toggle } from "../route.js";
import { asTyped, folded, matcher } from "../search.js";

/** @import {Topic} from "../contract.js" */

/** @param {Topic} topic */
export const searchText = ({ name, terms }) => folded([name, ...terms].join("\n"));

/** @param {Topic} topic */
async function outline(topic) {
  const [first, last] = study.window;
  const smooth = Math.max(study.smoothing.opening, Math.round((last - first) / 40));
  const line = points(await history(topic), study.periods, { ...study.timeline, smooth });
  return sparkline(line.slice(first, last + 1).map(({ smoothed }) => smoothed));
}

export function picker() {
  const rows = [...study.topics]
    .sort((a, b) => b.size - a.size)
    .map((topic) => {
      const box = h("input", { type: "checkbox", value: topic.id, onchange: () => toggle(topic) });
      const name = h("span", {}, h("bdi", {}, topic.name));
      const [title, slot] = [topic.terms.join(", "), h("span")];
      const element = h("label", { class: "pick", title }, box, name, slot);
      return { topic, box, slot, element, text: searchText(topic) };
    });
  const fold = h("details", { class: "fold", "data-place": "junk" });
  const groups = byKind(rows).map(({ title, own, folded }) => {
    const labels = own.map((row) => row.element);
    if (folded) fill(fold, h("summary", {}, `${title} (${own.length})`), labels);
    const element = folded ? fold : h("fieldset", {}, h("legend", {}, title), labels);
    return { title, own, element };
  });
  const found = h("p", { class: "note", role: "status" });

  const texts = rows.map(({ text }) => text);
  const typed = () => matcher(asTyped(search.value, texts));

  function filter() {
    remember("picker", search.value);
    const matches = typed();
    for (const { element, text } of rows) element.hidden = !matches(text);
    for (const { element, own } of groups) element.hidden = own.every((row) => row.element.hidden);
    fold.open = !!search.value;
    const count = rows.filter(({ element }) => !element.hidden).length;
    found.textContent = search.value ? `${counted(count, "topic")} found` : "";
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    const visible = groups.flatMap(({ own }) => own).filter(({ element }) => !element.hidden);
    /** @type {HTMLElement[]} */
    const stops = [search, ...list.querySelectorAll("input, summary")].flatMap((stop) =>
      stop instanceof HTMLElement && !stop.closest("[hidden], .fold:not([open]) label") ? stop : [],
    );
    const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[at + step]?.focus();
    } else if (event.key === "Enter" && at === 0 && search.value) {
      const matches = typed();
      const named = visible.find(({ topic }) => matches(folded(topic.name)));
      const { box } = named ?? visible[0] ?? {};
      if (box && !box.checked) box.click();
    }
  }

  const search = h("input", {
    type: "search",
    placeholder: "Search names and terms",
    "aria-label": "Search topics",
    value: recalled("picker"),
    oninput: filter,
  });
  const list = h(
    "div",
    { class: "picks", "data-place": "picks" },
    groups.map(({ element }) => element),
  );
  const jumps = groups
    .filter(({ element }) => element !== fold)
    .map(({ title, own, element }) =>
      button(
        `${title} (${own.length})`,
        () => {
          list.scrollTop = element.offsetTop;
          own[0].box.focus({ preventScroll: true });
        },
        { class: "plain" },
      ),
    );
  const choice = rows.some(({ topic }) => topic.kind === "subject")
    ? "subjects and topics"
    : `from ${counted(rows.length, "topic")}`;
  const element = h(
    "details",
    { class: "picker", "data-place": "picker", onkeydown: move },
    h("summary", {}, `Choose ${choice}`),
    search,
    jumps.length > 1 && h("div", { class: "jumps" }, jumps),
    found,
    list,
  );
  filter();
  const wide = matchMedia("(min-width: 900px)");
  element.open = wide.matches;
  wide.onchange = () => {
    element.open = wide.matches;
  };

  // Only the rows in sight get a sparkline, so the first chart waits for none of them.
  const unwatched = [...rows];
  const sight = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        sight.unobserve(target);
        const row = rows.find(({ element }) => element === target);
        if (row) outline(row.topic).then((svg) => fill(row.slot, svg));
      }
    },
    { root: list, rootMargin: "200px" },
  );

  return {
    element,
    /** @param {Topic[]} chosen */
    show(chosen) {
      const pens = chosenPens();
      for (const { topic, box, element } of rows) {
        box.checked = chosen.includes(topic);
        if (box.checked) element.style.setProperty("--pen", pens(topic).colour);
      }
    },
    drawOutlines() {
      for (const { element } of unwatched.splice(0)) sight.observe(element);
    },
  };
}
