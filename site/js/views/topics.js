// Every topic as a small chart.

import { greatest, max, mean } from "d3";
import { queryChanges } from "../charts/axes.js";
import { ceiling } from "../charts/lines.js";
import { sparkline } from "../charts/sparkline.js";
import { history, study } from "../data.js";
import { fill, h, menu, updateTracker } from "../dom.js";
import { counted, percent } from "../format.js";
import { points } from "../numbers.js";
import { KINDS, searchText } from "../parts/picker.js";
import { colourOf } from "../pens.js";
import { change, link, route, scale } from "../route.js";
import { asTyped, highlighter, matcher, showQuery } from "../search.js";
import { axisTitle, during, valueFormat, when } from "../wording.js";

/** @import {Topic} from "../contract.js" */
/** @import {Scale} from "../route.js" */
/** @typedef {Awaited<ReturnType<typeof measured>>} Measured */

/** @type {Record<string, {label: string, order: (a: Measured, b: Measured) => number}>} */
const SORTS = {
  size: { label: "Size", order: (a, b) => b.topic.size - a.topic.size },
  peak: { label: "Peak date", order: (a, b) => (a.peak?.at ?? 0) - (b.peak?.at ?? 0) },
  rise: { label: "Recent rise", order: (a, b) => b.rise - a.rise },
  name: { label: "Name", order: (a, b) => a.topic.name.localeCompare(b.topic.name) },
};

/**
 * The last tenth of the periods in view, which "recent rise" sets against three times as many before.
 * @param {number} periods
 */
const recentCount = (periods) => Math.max(1, Math.round(periods / 10));

/**
 * @param {Topic} topic
 * @param {Scale} now
 */
async function measured(topic, now) {
  const line = points(await history(topic), study.periods, now).slice(
    now.window[0],
    now.window[1] + 1,
  );
  const settled = line.filter(({ status }) => status === "ok");
  const recent = recentCount(settled.length);
  const [before, lately] = [settled.slice(-4 * recent, -recent), settled.slice(-recent)].map(
    (part) => mean(part, ({ share }) => share),
  );
  const peak = greatest(settled.length ? settled : line, ({ smoothed }) => smoothed);
  return { topic, line, peak, before, lately, rise: (lately ?? 0) - (before ?? lately ?? 0) };
}

/**
 * @param {Measured} topic
 * @param {Scale} now
 * @param {string} sort
 * @param {ReturnType<typeof highlighter>} highlight
 * @param {number} [top]
 */
function tile({ topic, line, peak, before, lately }, now, sort, highlight, top) {
  const show = valueFormat(now);
  const chart = line.length > 1 && peak;
  const left =
    sort === "rise" && before !== undefined && lately !== undefined
      ? `${show(before)} → ${show(lately)}`
      : `${percent(topic.size)} overall`;
  const values = line.map(({ smoothed }) => smoothed);
  // Terms that match come first, so that the tile shows why it was found.
  const isPlain = (/** @type {string} */ term) => Number(highlight(term)[0] === term);
  const terms = [...topic.terms].sort((a, b) => isPlain(a) - isPlain(b)).slice(0, chart ? 5 : 10);
  return h(
    "li",
    {},
    h(
      "a",
      { class: "tile", href: link("topic", { id: topic.id }) },
      h("strong", {}, highlight(topic.name)),
      h("span", { class: "tile-terms" }, highlight(terms.join(", "))),
      chart && sparkline(values, { top: top ?? ceiling(line), colour: colourOf(topic) }),
      h(
        "span",
        { class: "tile-facts" },
        h("span", {}, left),
        chart && h("span", {}, "Peak ", h("b", {}, show(peak.smoothed)), `, ${when(peak.at)}`),
      ),
    ),
  );
}

/** @param {HTMLElement} root */
export function topicsView(root) {
  const dated = study.periods.period.length > 1;
  const sorts = Object.entries(SORTS).filter(([key]) => dated || key === "size" || key === "name");
  const sorting = menu(
    "Sort by",
    sorts.map(([key, { label }]) => [key, label]),
    (sort) => change({ sort }),
  );
  const heights = menu(
    "Heights",
    [
      ["own", "Each to its own peak"],
      ["same", "One scale for all"],
    ],
    (value) => change({ heights: value }),
  );
  const texts = study.topics.map(searchText);
  const search = h("input", {
    type: "search",
    placeholder: "Search names and terms",
    "aria-label": "Search topics",
    oninput: () => change({ q: asTyped(search.value, texts) || null }, { replace: true }),
  });
  const [subtitle, grid] = [h("p", { class: "axis-title" }), h("div")];
  fill(
    root,
    h("h2", { class: "unseen" }, "All topics"),
    h("div", { class: "controls" }, search, sorting.element, dated && heights.element),
    subtitle,
    grid,
  );
  const startUpdate = updateTracker();

  return async () => {
    const [isLatest, now, { params }] = [startUpdate(), scale(), route()];
    const sort = sorts.find(([key]) => key === params.get("sort"))?.[0] ?? "size";
    sorting.select.value = sort;
    heights.select.value = params.get("heights") === "same" ? "same" : "own";
    const query = params.get("q") ?? "";
    showQuery(search, query);
    const [matches, highlight] = [matcher(query), highlighter(query)];
    const topics = study.topics.filter((_, at) => matches(texts[at]));
    const all = await Promise.all(topics.map((topic) => measured(topic, now)));
    if (!isLatest()) return;
    const top = heights.select.value === "same" ? max(all, ({ line }) => ceiling(line)) : undefined;
    const changed = queryChanges(now.window)
      .map(({ at }) => when(at))
      .join(", ");
    const recent = recentCount(all[0]?.line.filter(({ status }) => status === "ok").length ?? 0);
    fill(
      subtitle,
      dated
        ? `${axisTitle(now)}. ${during(...now.window)}.`
        : "Each topic’s share of all articles in the corpus.",
      sort === "rise" &&
        ` The rise compares the last ${counted(recent, study.timeline.period)} with the ${3 * recent} before.`,
      changed && ` The queries changed in ${changed}.`,
    );
    fill(
      grid,
      Object.entries(KINDS).map(([kind, title]) => {
        const own = all.filter(({ topic }) => topic.kind === kind).sort(SORTS[sort].order);
        const count = h("span", { class: "note" }, ` ${own.length}`);
        return (
          own.length > 0 && [
            h("h3", { class: "rubric" }, title, count),
            h(
              "ul",
              { class: "tiles" },
              own.map((entry) => tile(entry, now, sort, highlight, top)),
            ),
          ]
        );
      }),
      !all.length && h("p", { class: "notice" }, "No topic matches."),
    );
  };
}
