// Every topic as a small chart.

import { greatest, group, max } from "d3";
import { corpusChanges } from "../charts/axes.js";
import { ceiling, drawLines } from "../charts/lines.js";
import { sparkline } from "../charts/sparkline.js";
import { history, study, verdicts } from "../data.js";
import { fill, h, menu, updateTracker } from "../dom.js";
import { downloads, PICTURE } from "../download.js";
import { counted, percent } from "../format.js";
import { byKind } from "../kinds.js";
import { points } from "../numbers.js";
import { controls } from "../parts/controls.js";
import { timelineTable } from "../parts/panels.js";
import { searchText } from "../parts/picker.js";
import { badge } from "../parts/standing.js";
import { zoomButton } from "../parts/zoom-button.js";
import { colourOf, penOf } from "../pens.js";
import { isMostlyMix, recentCount, recentRise } from "../rise.js";
import { change, link, route, scale } from "../route.js";
import { asTyped, highlighter, matcher, showQuery } from "../search.js";
import { averagedIn, axisTitle, during, valueFormat, when } from "../wording.js";

/** @import {Topic} from "../contract.js" */
/** @import {Scale} from "../route.js" */
/** @typedef {Awaited<ReturnType<typeof measured>>} Measured */

const PICTURED = { across: 3, height: 130 };

/** @type {Record<string, {label: string, order: (a: Measured, b: Measured) => number}>} */
const SORTS = {
  size: { label: "Size", order: (a, b) => b.topic.size - a.topic.size },
  peak: { label: "Peak date", order: (a, b) => (a.peak?.at ?? 0) - (b.peak?.at ?? 0) },
  rise: { label: "Recent rise", order: (a, b) => (b.recent?.rise ?? 0) - (a.recent?.rise ?? 0) },
  name: { label: "Name", order: (a, b) => a.topic.name.localeCompare(b.topic.name) },
};

/**
 * @param {Topic} topic
 * @param {Scale} now
 * @param {string} sort
 */
async function measured(topic, now, sort) {
  const whole = points(await history(topic), study.periods, now);
  const line = whole.slice(now.window[0], now.window[1] + 1);
  const settled = line.filter(({ status }) => status === "ok");
  const recent = sort === "rise" ? await recentRise(topic, settled, now) : undefined;
  const peak = greatest(settled.length ? settled : line, ({ smoothed }) => smoothed);
  return { topic, whole, line, peak, recent, verdict: (await verdicts())[topic.id] };
}

/** @param {Measured} entry */
const lineOf = ({ topic, whole }) => ({
  id: topic.id,
  name: topic.name,
  topic,
  pen: penOf(topic),
  points: whole,
});

/**
 * A tile for a picture, where it needs axes of its own.
 * @param {Measured} entry
 * @param {Scale} now
 * @param {number} [top]
 */
function pictured(entry, now, top = ceiling(entry.line)) {
  const { across, height } = PICTURED;
  const width = Math.floor((PICTURE.width - PICTURE.gap * (across - 1)) / across);
  const { svg } = drawLines([lineOf(entry)], now, { width, height, top, small: true });
  return { name: entry.topic.name, svg };
}

/** @param {Measured} entry */
const partialIn = ({ line }) => line.map(({ status }) => status === "partial");

/**
 * @param {Measured} entry
 * @param {Scale} now
 * @param {ReturnType<typeof highlighter>} highlight
 * @param {number} [top]
 */
function tile(entry, now, highlight, top) {
  const { topic, line, peak, recent, verdict } = entry;
  const show = valueFormat(now);
  const chart = line.length > 1 && peak;
  const left = recent
    ? `${show(recent.before)} → ${show(recent.lately)}${isMostlyMix(recent) ? ", mostly outlet mix" : ""}`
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
      h(
        "strong",
        {},
        h("bdi", {}, highlight(topic.name)),
        ...(verdict === "fragile" ? [" ", badge(verdict)] : []),
      ),
      h("span", { class: "tile-terms", dir: "auto" }, highlight(terms.join(", "))),
      chart &&
        sparkline(values, {
          top: top ?? ceiling(line),
          colour: colourOf(topic),
          partial: partialIn(entry),
        }),
      h(
        "span",
        { class: "tile-facts" },
        h("span", {}, left),
        chart &&
          h("span", {}, "Peak ", h("b", {}, show(peak.smoothed)), `, ${averagedIn(peak.at, now)}`),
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
  const fold = h("details", { class: "fold", "data-place": "junk" });
  const [subtitle, grid] = [h("p", { class: "axis-title" }), h("div")];
  const [settings, zooming] = [controls({ ofTiles: true }), zoomButton()];
  /** @returns {Scale} */
  const current = () => ({ ...scale(), intervals: false, split: undefined });
  /** @type {Measured[]} */
  let listed = [];
  /** @type {number | undefined} */
  let top;
  const saving = downloads(
    () => timelineTable(listed.map(lineOf), current()),
    () => ({
      panels: listed
        .filter(({ topic }) => fold.open || !topic.junk)
        .map((entry) => pictured(entry, current(), top)),
      key: [],
      subtitle: subtitle.textContent,
      note: top ? "" : "Each chart has its own scale.",
    }),
  );
  fill(
    root,
    h("h2", { class: "unseen" }, "All topics"),
    h(
      "div",
      { class: "controls" },
      search,
      sorting.element,
      dated && [heights.element, settings.element],
    ),
    h("div", { class: "figure-head" }, subtitle, dated && [zooming.element, saving]),
    grid,
  );
  const startUpdate = updateTracker();
  let searched = "";

  return async () => {
    const [isLatest, now, { params }] = [startUpdate(), current(), route()];
    const sort = sorts.find(([key]) => key === params.get("sort"))?.[0] ?? "size";
    sorting.select.value = sort;
    heights.select.value = params.get("heights") === "same" ? "same" : "own";
    const query = params.get("q") ?? "";
    showQuery(search, query);
    if (query !== searched) fold.open = !!query;
    searched = query;
    const [matches, highlight] = [matcher(query), highlighter(query)];
    const topics = study.topics.filter((_, at) => matches(texts[at]));
    const all = await Promise.all(topics.map((topic) => measured(topic, now, sort)));
    if (!isLatest()) return;
    settings.show(now, topics);
    zooming.show();
    const kinds = byKind(all.sort(SORTS[sort].order));
    listed = kinds.flatMap(({ own }) => own);
    top = heights.select.value === "same" ? max(all, ({ line }) => ceiling(line)) : undefined;
    const changed = [...group(corpusChanges(now.window), ({ of }) => of)].map(
      ([of, changes]) =>
        ` The ${of.toLowerCase()} changed in ${changes.map(({ at }) => when(at)).join(", ")}.`,
    );
    const recent = recentCount(all[0]?.line.filter(({ status }) => status === "ok").length ?? 0);
    fill(
      subtitle,
      dated
        ? `${axisTitle(now, { topics })}. ${during(...now.window)}.`
        : "Each topic’s share of all articles in the corpus.",
      sort === "rise" &&
        ` The rise compares the last ${counted(recent, study.timeline.period)} with the ${3 * recent} before${"mix" in study.files ? ", allowing for changes in the mix of outlets" : ""}.`,
      dated &&
        all.some((entry) => partialIn(entry).includes(true)) &&
        " Shaded periods are partial.",
      changed,
    );
    fill(
      grid,
      kinds.map(({ title, own, folded }) => {
        const heading = h("h3", {}, title, h("span", { class: "note" }, ` ${own.length}`));
        const tiles = h(
          "ul",
          { class: "tiles" },
          own.map((entry) => tile(entry, now, highlight, top)),
        );
        if (!folded) return [h("div", { class: "rubric" }, heading), tiles];
        fill(fold, h("summary", { class: "rubric" }, heading), tiles);
        return fold;
      }),
      !all.length && h("p", { class: "notice" }, "No topic matches."),
    );
  };
}
