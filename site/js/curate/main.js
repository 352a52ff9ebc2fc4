// Go through the topics by keyboard: name, keep, drop, mark as a person, merge, undo.

import { fill, h } from "../dom.js";
import { counted, percent } from "../format.js";
import { actionFor, ask, byId, keyButtons, leaveControls, remembered, report } from "../local.js";
import { asTyped, folded, matcher } from "../search.js";
import { followTheme } from "../theme.js";
import { settleConflicts } from "./conflicts.js";
import { evidenceOf } from "./evidence.js";
import { chooseVersion } from "./history.js";
import { chooseLostName } from "./lost.js";
import { chooseTarget, fate } from "./merging.js";
import { nameField } from "./naming.js";
import { drawNotice, noticesOf } from "./notices.js";
import { Sheet } from "./sheet.js";
import { flagsOf, standingOf } from "./standing.js";

/** @import {Evidence} from "./evidence.js" */
/** @import {Change, Entry, Saved} from "./sheet.js" */

const POLL_EVERY_MS = 2000;

/**
 * @param {Evidence} evidence
 * @param {Saved} saved
 */
function start(evidence, saved) {
  const sheet = new Sheet(saved, draw, report);
  // The order is fixed at the start, so that no topic moves while the person works on it.
  const isUntouched = (/** @type {number} */ topic) =>
    [...sheet.entries.values()].every((other) =>
      other.topic === topic ? other.name === other.auto_name : other.merge_into !== topic,
    );
  const topics = evidence.topics
    .map((fitted) => ({ ...fitted, junk: fitted.junk && isUntouched(fitted.topic) }))
    .sort((a, b) => Number(a.junk) - Number(b.junk) || b.size - a.size);
  const junk = topics.filter((fitted) => fitted.junk);
  let junkIsShown = false;
  /** The topics that the person chose to keep, which changes no cell. */
  const approved = remembered(`kept ${saved.model}`, /** @type {number[]} */ ([]));
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const query = remembered("search", "");
  search.value = query.value;
  const name = nameField(sheet, () => entry());
  const [above, below] = [h("p", { class: "kicker" }), h("div")];
  fill(byId("topic"), h("h2", { class: "unseen" }, "This topic"), above, name.input, below);
  fill(byId("title"), evidence.title);
  let current = topics.find(({ topic }) => `#${topic}` === location.hash) ?? topics[0];

  const entry = (topic = current.topic) => /** @type {Entry} */ (sheet.entries.get(topic));
  const edit = (/** @type {Omit<Change, "topic">} */ change) =>
    sheet.edit({ topic: current.topic, ...change });

  function listed() {
    const { entries } = sheet;
    const texts = topics.map(({ topic, terms }) =>
      folded([entries.get(topic)?.name, ...terms].join("\n")),
    );
    const matches = matcher(asTyped(search.value, texts));
    const found = topics.filter((_, at) => matches(texts[at]));
    return junkIsShown || search.value ? found : found.filter((fitted) => !fitted.junk);
  }

  /** @param {number | undefined} topic */
  function go(topic) {
    const next = topics.find((fitted) => fitted.topic === topic) ?? current;
    // Otherwise the next key could drop a topic whose name is out of sight.
    if (next !== current) byId("topic").scrollTop = 0;
    current = next;
    junkIsShown ||= current.junk;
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

  function keep() {
    const { topic } = current;
    const isFirst = !approved.value.includes(topic);
    if (isFirst) approved.value = [...approved.value, topic];
    editAndGoOn({ keep: true, merge_into: null });
    sheet.onUndo(() => {
      if (isFirst) approved.value = approved.value.filter((other) => other !== topic);
    });
  }

  function toggleJunk() {
    junkIsShown = !junkIsShown;
    go(junkIsShown ? junk[0].topic : current.junk ? topics.at(-junk.length - 1)?.topic : undefined);
    document.querySelector(".first-junk")?.scrollIntoView();
  }

  /**
   * All the junk can be dropped only while it is in view. A topic that the person has kept, named
   * or merged is spared.
   * @returns {import("../local.js").Action[]}
   */
  function junkActions() {
    if (!junk.length) return [];
    const { entries } = sheet;
    const left = junk
      .map(({ topic }) => topic)
      .filter(
        (id) =>
          fate(entry(id), entries) === "kept" && isUntouched(id) && !approved.value.includes(id),
      );
    const label = `${junkIsShown ? "Hide" : "Show"} ${counted(junk.length, "junk topic")}`;
    /** @type {import("../local.js").Action[]} */
    const both = [
      [["f"], label, toggleJunk],
      [["a"], `Drop all ${left.length}`, () => sheet.drop(left)],
    ];
    return both.slice(0, junkIsShown && !search.value && left.length ? 2 : 1);
  }

  function readRobustness() {
    ask("robustness").then(
      (answer) => {
        evidence.robustness = answer.topics;
        draw();
      },
      ({ message }) => report(message, true),
    );
  }

  function nextToCheck() {
    const at = topics.indexOf(current) + 1;
    const onward = [...topics.slice(at), ...topics.slice(0, at)].map(({ topic }) => entry(topic));
    const { entries } = sheet;
    const next = onward.find((other) =>
      flagsOf(other, entries, evidence).some(({ check }) => check),
    );
    if (next) go(next.topic);
    else report("No topic is left to check.");
  }

  function draw() {
    const [{ entries }, own] = [sheet, entry()];
    const all = [...entries.values()];
    const tally = ["kept", "dropped", "merged"].map(
      (word) => `${all.filter((e) => fate(e, entries) === word).length} ${word}`,
    );
    const named = all.filter((e) => e.name !== e.auto_name).length;
    fill(byId("tally"), [...tally, `${named} named`].join(" · "));
    fill(
      byId("list"),
      listed().map(({ topic }) => {
        const other = /** @type {Entry} */ (entries.get(topic));
        const here = topic === current.topic;
        const attributes = {
          type: "button",
          tabindex: here ? 0 : -1,
          class: `${fate(other, entries)} ${other.name === other.auto_name ? "" : "named"}`,
          "aria-current": here && "true",
          onclick: () => {
            leaveControls();
            go(topic);
          },
        };
        return h(
          "li",
          { class: topic === junk[0]?.topic && "first-junk" },
          h(
            "button",
            attributes,
            h("span", {}, other.name),
            flagsOf(other, entries, evidence).map(({ word, check }) =>
              h("small", { class: check ? "check" : word }, word),
            ),
          ),
        );
      }),
    );
    fill(byId("junk"), keyButtons(junkActions()));
    const size = `${percent(current.size)} of the corpus · ${counted(current.articles, "article")}`;
    fill(
      above,
      `${topics.indexOf(current) + 1} of ${topics.length} · topic ${own.topic} · ${size}`,
    );
    name.draw();
    query.value = search.value;
    fill(
      below,
      standingOf(own, entries, sheet.saved.lost, evidence),
      evidenceOf(current, evidence, entries),
    );
    drawNotices();
  }

  const notices = () =>
    noticesOf(sheet, {
      settle: () => settleConflicts(sheet),
      attach: () => chooseLostName(sheet, go),
    });

  /** A screen reader announces each change here, so the same text is not drawn again. */
  function drawNotices() {
    const drawn = notices().map(drawNotice);
    const text = drawn.map((notice) => notice.textContent).join("");
    if (text !== byId("notices").textContent) fill(byId("notices"), drawn);
  }

  /** @type {import("../local.js").Action[]} */
  const actions = [
    [["j", "ArrowDown"], "Next", () => step(1)],
    [["k", "ArrowUp"], "Previous", () => step(-1)],
    [["n", "Enter"], "Name", name.begin],
    [["y"], "Keep", keep],
    [["d"], "Drop", () => editAndGoOn({ keep: false, merge_into: null })],
    [["p"], "Person", () => edit({ kind: entry().kind === "person" ? "general" : "person" })],
    [
      ["m"],
      "Merge",
      () => chooseTarget(current, sheet.entries, (into) => editAndGoOn({ merge_into: into })),
    ],
    [["u"], "Undo", () => go(sheet.undo())],
    [["s"], "Next to check", nextToCheck],
    [["/"], "Search", () => search.select()],
    [["h"], "History", () => sheet.history((versions) => chooseVersion(sheet, versions))],
    [["b"], "Build the site", () => sheet.build().then(readRobustness)],
  ];
  fill(byId("keys"), keyButtons(actions));

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    if (target instanceof HTMLInputElement) {
      const isName = target === name.input;
      if (event.repeat || (key !== "Enter" && key !== "Escape")) return;
      if (key === "Escape" && isName) name.cancel();
      else if (key === "Escape") search.value = "";
      leaveControls();
      return go(listed().includes(current) || isName ? current.topic : listed()[0]?.topic);
    }
    const act = actionFor(event, [
      ...actions,
      ...junkActions(),
      ...notices().flatMap(({ offers }) => offers),
    ]);
    if (!act) return;
    // A key that is held down edits once. Only Next and Previous go on.
    if (event.repeat && !actions.slice(0, 2).some((move) => move[2] === act)) {
      return event.preventDefault();
    }
    if (key === "Enter" && target instanceof HTMLButtonElement) return;
    event.preventDefault();
    leaveControls();
    act();
  });
  // A blur redraws the list, which would take a row from under the pointer before its click.
  for (const id of ["list", "junk"]) {
    byId(id).addEventListener("mousedown", (event) => event.preventDefault());
  }
  search.addEventListener("input", draw);
  addEventListener("beforeunload", (event) => sheet.busy && event.preventDefault());

  const watch = () => setTimeout(() => sheet.poll().then(watch), POLL_EVERY_MS);
  watch();
  report("Each edit is saved to topics.csv at once.");
  go(current.topic);
  name.resume();
  readRobustness();
}

followTheme();
Promise.all([ask("evidence"), ask("sheet")]).then(
  ([evidence, saved]) => start(evidence, saved),
  ({ message }) => report(message, true),
);
