// A heat map of the topics against the publisher's own sections.

import { interpolateBlues, interpolateRgb, lch, max, maxIndex, range } from "d3";
import { load, topicOf } from "../data.js";
import { fill, h } from "../dom.js";
import { downloads, SETTINGS, settingCells } from "../download.js";
import { counted, groupName, isolated, percent } from "../format.js";
import { link, route } from "../route.js";
import { inks, isDark } from "../theme.js";

/** @import {Sections} from "../contract.js" */

const [MOST_ROWS, LEADERS] = [60, 2];

/** Every topic in every section, of which the page shows only the largest. */
async function wholeTable() {
  /** @type {Sections} */
  const { topics, names, shares } = await load("all-sections");
  const own = ["topic", "name"];
  const heads = names.map((name) =>
    [...own, ...SETTINGS].includes(name) ? `${name} (section)` : groupName(name, "section"),
  );
  const settings = settingCells({ measure: "share", denominator: "section", smooth: 1 });
  return [
    [...own, ...heads, ...SETTINGS],
    ...topics.map((id, at) => [id, topicOf(id)?.name ?? "", ...shares[at], ...settings]),
  ];
}

/** @param {HTMLElement} root */
export function sectionsView(root) {
  return async () => {
    /** @type {Sections} */
    const table = await load("sections");
    const { unlisted, agreement } = table;
    // The articles with no section come last in the data, where a wide table would hide them.
    /** @type {<T>(row: T[]) => T[]} */
    const arranged = (row) =>
      table.names.includes("") ? [...row.slice(-1), ...row.slice(0, -1)] : row;
    const [given, articles] = [arranged(table.names), arranged(table.articles)];
    const topics = table.topics.flatMap((id) => topicOf(id) ?? []);
    const shares = table.shares.map(arranged);
    const names = given.map((name) => groupName(name, "section"));
    const top = max(shares.flat()) || 1;
    const ramp = isDark() ? interpolateRgb(inks().paper, "#7dbcff") : interpolateBlues;
    const shade = (/** @type {number} */ share) => ramp((share / top) ** 0.7);
    /**
     * @param {"td" | "span"} tag
     * @param {number} share
     * @param {string} [title]
     */
    function cell(tag, share, title) {
      const element = h(
        tag,
        { title },
        share >= top / 12 || !title
          ? percent(share)
          : h("span", { class: "unseen" }, percent(share)),
      );
      element.style.background = shade(share);
      element.style.color = lch(shade(share)).l > 49.5 ? "#000" : "#fff";
      return element;
    }
    // Each topic stands under the section that it fills most, which draws a diagonal.
    const home = shares.map((row) => maxIndex(row));
    const order = range(shares.length).sort(
      (a, b) =>
        +topics[a].junk - +topics[b].junk ||
        home[a] - home[b] ||
        shares[b][home[b]] - shares[a][home[a]],
    );
    const heads = names.map((name, at) =>
      h(
        "th",
        { scope: "col", title: `${isolated(name)}: ${counted(articles[at], "article")}` },
        h("span", {}, isolated(name)),
      ),
    );
    const sound = order.filter((place) => !topics[place].junk);
    const leaders = new Set(
      names.flatMap((_, at) =>
        sound.toSorted((a, b) => shares[b][at] - shares[a][at]).slice(0, LEADERS),
      ),
    );
    const all = route().params.has("all");
    const brief = sound.length > MOST_ROWS && !all;
    const listed = all ? order : sound.filter((place) => !brief || leaders.has(place));
    const rest = h("a", { href: link(null, { all: 1 }) }, `Show all ${order.length} topics`);
    const rows = listed.map((place) => {
      const { id, name } = topics[place];
      return h(
        "tr",
        {},
        h(
          "th",
          { scope: "row" },
          h("a", { href: link("topic", { id }), title: name }, isolated(name)),
        ),
        shares[place].map((share, at) =>
          cell("td", share, `${isolated(name)}: ${percent(share)} of ${isolated(names[at])}`),
        ),
      );
    });
    root.style.setProperty("--sections", String(names.length));
    fill(
      root,
      h(
        "header",
        { class: "subject" },
        h("h2", {}, "Topics against sections"),
        downloads(wholeTable),
      ),
      h(
        "p",
        { class: "axis-title" },
        "Each topic’s share of all articles in a section. The model never sees the sections. Agreement is ",
        h("b", {}, agreement.toFixed(2)),
        ", where 0 means that an article’s main topic says nothing of its section, and 1 that either one determines the other.",
        given.includes("") && " It leaves out the articles with no section.",
        " Cells with small shares have no figure.",
        unlisted > 0 && ` Not shown: ${counted(unlisted, "smaller section")}, which the CSV has.`,
        brief && ` Each section’s ${LEADERS} largest topics are listed.`,
        listed.length < order.length && [" ", rest],
      ),
      h(
        "p",
        { class: "heat-key", "aria-hidden": "true" },
        [0, 0.1, 0.25, 0.5, 1].map((part) => cell("span", part * top)),
      ),
      h(
        "div",
        {
          class: "heat",
          "data-place": "heat",
          tabindex: 0,
          role: "region",
          "aria-label": "Topics against sections",
        },
        h(
          "table",
          { class: names.length > 8 ? "many" : null },
          h("thead", {}, h("tr", {}, h("td"), heads)),
          h("tbody", {}, rows),
        ),
      ),
    );
  };
}
