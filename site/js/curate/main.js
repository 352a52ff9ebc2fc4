// Go through the topics by keyboard: name, keep, drop, mark as a person, merge, undo.

import { fill, h } from "../dom.js";
import { counted, percent } from "../format.js";
import { asTyped, folded, matcher } from "../search.js";
import { followTheme } from "../theme.js";
import { evidenceOf } from "./evidence.js";
import { chooseTarget } from "./merging.js";
import { ask, Sheet } from "./sheet.js";

/** @import {Evidence} from "./evidence.js" */
/** @import {Change, Entry, Report, Saved} from "./sheet.js" */

const LOOK_EVERY_MS = 2000;

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Report} */
function report(message, alarming = false) {
  byId("status").textContent = message;
  byId("status").className = alarming ? "alarm" : "note";
}

/** @param {Entry} entry */
const fate = ({ keep, merge_into }) => (merge_into !== null ? "merged" : keep ? "kept" : "dropped");

/**
 * @param {Evidence} evidence
 * @param {Saved} saved
 */
function start(evidence, saved) {
  const sheet = new Sheet(saved, draw, report);
  const topics = [...evidence.topics].sort((a, b) => b.size - a.size);
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const name = h("input", { type: "text", class: "name", maxlength: 200, "aria-label": "Name" });
  const [above, below] = [h("p", { class: "kicker" }), h("div")];
  fill(byId("topic"), h("h2", { class: "unseen" }, "This topic"), above, name, below);
  fill(byId("title"), evidence.title);
  let current = topics.find(({ topic }) => `#${topic}` === location.hash) ?? topics[0];

  let typed = false;

  const entry = (topic = current.topic) => /** @type {Entry} */ (sheet.entries.get(topic));
  const edit = (/** @type {Omit<Change, "topic">} */ change) =>
    sheet.edit({ topic: current.topic, ...change });

  function listed() {
    const texts = topics.map(({ topic, terms }) =>
      folded([sheet.entries.get(topic)?.name, ...terms].join("\n")),
    );
    const matches = matcher(asTyped(search.value, texts));
    return topics.filter((_, at) => matches(texts[at]));
  }

  /** @param {number | undefined} topic */
  function go(topic) {
    const next = topics.find((fitted) => fitted.topic === topic) ?? current;
    // Otherwise the next key could drop a topic whose name is out of sight.
    if (next !== current) byId("topic").scrollTop = 0;
    current = next;
    history.replaceState(null, "", `#${current.topic}`);
    draw();
    byId("list").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} by */
  const step = (by) => go(listed()[listed().indexOf(current) + by]?.topic);

  /** @param {Omit<Change, "topic">} change */
  function editAndGoOn(change) {
    const next = listed()[listed().indexOf(current) + 1];
    edit(change);
    go(next?.topic);
  }

  function nextSuggestion() {
    const at = topics.indexOf(current) + 1;
    const onward = [...topics.slice(at), ...topics.slice(0, at)].map(({ topic }) => entry(topic));
    const next = onward.find((other) => other.suggestion && fate(other) === "kept");
    if (next) go(next.topic);
    else report("No kept topic has a suggestion.");
  }

  function draw() {
    const [{ entries }, own] = [sheet, entry()];
    const all = [...entries.values()];
    const tally = ["kept", "dropped", "merged"].map(
      (word) => `${all.filter((e) => fate(e) === word).length} ${word}`,
    );
    const named = all.filter((e) => e.name !== e.auto_name).length;
    fill(byId("tally"), [...tally, `${named} named`].join(" · "));
    fill(
      byId("list"),
      listed().map(({ topic }) => {
        const other = /** @type {Entry} */ (entries.get(topic));
        const flag =
          fate(other) !== "kept"
            ? fate(other)
            : other.suggestion
              ? "check"
              : other.kind === "person" && "person";
        const here = topic === current.topic;
        const attributes = {
          type: "button",
          tabindex: here ? 0 : -1,
          class: `${fate(other)} ${other.name === other.auto_name ? "" : "named"}`,
          "aria-current": here && "true",
          onclick: () => {
            byId("topic").focus();
            go(topic);
          },
        };
        return h(
          "li",
          {},
          h(
            "button",
            attributes,
            h("span", {}, other.name),
            flag && h("small", { class: flag }, flag),
          ),
        );
      }),
    );
    const size = `${percent(current.size)} of the corpus · ${counted(current.articles, "article")}`;
    fill(
      above,
      `${topics.indexOf(current) + 1} of ${topics.length} · topic ${own.topic} · ${size}`,
    );
    if (!typed && name.value !== own.name) name.value = own.name;
    name.placeholder = own.auto_name;
    const parts = all.filter(({ merge_into }) => merge_into === own.topic).map((part) => part.name);
    const target = entries.get(own.merge_into ?? NaN)?.name ?? `topic ${own.merge_into}`;
    const state = { kept: "Kept", dropped: "Dropped", merged: `Merged into ${target}` }[fate(own)];
    fill(
      below,
      h(
        "p",
        { class: "standing" },
        h("b", { class: fate(own) }, state),
        own.kind === "person" && h("b", {}, "Person"),
        parts.length > 0 && h("span", {}, `Takes in: ${parts.join("; ")}`),
        own.suggestion && h("span", { class: "suggestion" }, `Suggestion: ${own.suggestion}`),
      ),
      evidenceOf(current, evidence, entries),
    );
  }

  function rename() {
    name.focus();
    name.select();
  }

  /** @type {[keys: string[], label: string, act: () => unknown][]} */
  const actions = [
    [["j", "ArrowDown"], "Next", () => step(1)],
    [["k", "ArrowUp"], "Previous", () => step(-1)],
    [["n", "Enter"], "Name", rename],
    [["y"], "Keep", () => editAndGoOn({ keep: true, merge_into: null })],
    [["d"], "Drop", () => editAndGoOn({ keep: false, merge_into: null })],
    [["p"], "Person", () => edit({ kind: entry().kind === "person" ? "general" : "person" })],
    [
      ["m"],
      "Merge",
      () => chooseTarget(current, sheet.entries, (into) => editAndGoOn({ merge_into: into })),
    ],
    [["u"], "Undo", () => go(sheet.undo())],
    [["s"], "Next suggestion", nextSuggestion],
    [["/"], "Search", () => search.select()],
    [["b"], "Build the site", () => sheet.build()],
  ];
  fill(
    byId("keys"),
    actions.map(([[key], label, onclick]) =>
      h("button", { type: "button", onclick }, h("kbd", {}, key), ` ${label}`),
    ),
  );

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    if (target instanceof HTMLInputElement) {
      if (key === "Escape") target.value = target === name ? entry().name : "";
      if (key !== "Enter" && key !== "Escape") return;
      byId("topic").focus();
      return go(listed().includes(current) || target === name ? current.topic : listed()[0]?.topic);
    }
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const meant = modified ? key === "z" && !event.altKey && "u" : key;
    const act = actions.find(([keys]) => keys.some((one) => one === meant))?.[2];
    if (!act || (key === "Enter" && target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    act();
  });
  name.addEventListener("input", () => {
    typed = true;
  });
  name.addEventListener("blur", () => {
    if (!typed) return;
    typed = false;
    edit({ name: name.value.trim() || entry().auto_name });
  });
  // A blur redraws the list, which would take a row from under the pointer before its click.
  byId("list").addEventListener("mousedown", (event) => event.preventDefault());
  search.addEventListener("input", draw);
  addEventListener("beforeunload", (event) => sheet.busy && event.preventDefault());

  const watch = () => setTimeout(() => sheet.look().then(watch), LOOK_EVERY_MS);
  watch();
  report("Each edit is saved to topics.csv at once.");
  go(current.topic);
}

followTheme();
Promise.all([ask("evidence"), ask("sheet")]).then(
  ([evidence, saved]) => start(evidence, saved),
  ({ message }) => report(message, true),
);
