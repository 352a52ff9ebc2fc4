// What the corpus holds, and how the numbers were made.

import { sum } from "d3";
import { bars } from "../charts/bars.js";
import { interactive } from "../charts/cursor.js";
import { volumeChart } from "../charts/volume.js";
import { load, study } from "../data.js";
import { block, fill, h } from "../dom.js";
import { downloads, PICTURE, SETTINGS, settingCells } from "../download.js";
import { groupName, otherGroups, percent, whole } from "../format.js";
import { methods } from "../parts/methods.js";
import { zoomButton } from "../parts/zoom-button.js";
import { link, scale } from "../route.js";

/** @import {Commonest, Corpus} from "../contract.js" */

/** @type {Record<string, string>} */
const TEXT_KINDS = { full: "Full text", abstract: "Abstract only", headline: "Headline only" };

/**
 * @param {string} title
 * @param {Commonest} commonest
 * @param {string} note
 */
function ranking(title, { distinct, top }, note = "Articles") {
  const part = top.length < distinct ? `; the ${top.length} commonest of ${whole(distinct)}` : "";
  const rows = top.map(([label, value]) => ({ label, value }));
  return top.length > 0 && block(title, note + part, bars(rows, whole));
}

/**
 * The commonest sources or sections, with rows for the rest, so that every article is counted.
 * @param {string} title
 * @param {Commonest} commonest
 * @param {string} by
 */
function groups(title, { distinct, top, others = 0, missing = 0 }, by) {
  const rows = [
    ...top.map(([label, value]) => ({ label, value })),
    { label: otherGroups(distinct - top.length, by), value: others },
    { label: groupName("", by), value: missing },
  ].filter(({ value }) => value);
  return top.length > 0 && block(title, "Articles", bars(rows, whole));
}

/** @param {Corpus["lengths"]} lengths */
function lengthBars({ edges, counts, median }) {
  const rows = counts.map((value, at) => {
    const from = whole(edges[at - 1] ?? 0);
    return { label: at in edges ? `${from}–${whole(edges[at] - 1)}` : `${from} or more`, value };
  });
  const used = rows.slice(counts.findIndex(Boolean), counts.findLastIndex(Boolean) + 1);
  return (
    median > 0 &&
    block("Lengths", `Articles by words; the median is ${whole(median)}`, bars(used, whole))
  );
}

/**
 * Count the articles by their kind of text. One that only repeats its headline has no more.
 * @param {Corpus} corpus
 * @param {Record<string, any>} record The methods record.
 */
function textKinds({ kinds }, { counts, text_kind }) {
  const found = { full: 0, abstract: 0, headline: 0, ...Object.fromEntries(kinds.top) };
  const kind = /** @type {keyof typeof found} */ (text_kind);
  const repeats = Math.min(counts.text_repeats_headline, found[kind]);
  found[kind] -= repeats;
  found.headline += repeats;
  return found;
}

function volume() {
  const title = `Articles in the corpus, by ${study.timeline.period} (counts, no denominator)`;
  const { period, articles, status } = study.periods;
  const [plots, zooming] = [h("div"), zoomButton()];
  const settings = settingCells({ measure: "articles", denominator: "none", smooth: 1 });
  const rows = period.map((label, at) => [label, articles[at], status[at], ...settings]);
  const saving = downloads(
    () => {
      const [first, last] = scale().window;
      return [["period", "articles", "status", ...SETTINGS], ...rows.slice(first, last + 1)];
    },
    () => ({
      panels: [volumeChart(scale().window, PICTURE.width)],
      key: [],
      subtitle: title,
      note: "",
    }),
  );
  /** @type {ReturnType<typeof interactive> | undefined} */
  let cursor;
  return {
    element: h(
      "figure",
      { class: "figure" },
      h("div", { class: "figure-head" }, h("p", { class: "axis-title" }, title), zooming.element),
      plots,
      h("div", { class: "figure-foot" }, h("p"), saving),
    ),
    draw() {
      const now = { ...scale(), smooth: 1 };
      const position = cursor?.frame === document.activeElement && cursor.position();
      cursor = interactive(volumeChart(now.window, plots.clientWidth), now, {
        title,
        volume: articles,
        open: ({ at }) => {
          location.hash = link("timeline", { period: period[at] });
        },
      });
      fill(plots, cursor.frame);
      if (position) cursor.resume(position);
      zooming.show();
    },
  };
}

/** @param {HTMLElement} root */
export function corpusView(root) {
  const chart = study.periods.period.length > 0 ? volume() : undefined;
  const [totals, rest] = [h("ul", { class: "figures" }), h("div")];
  fill(root, h("h2", { class: "unseen" }, "Corpus"), totals, chart?.element, rest);
  return async () => {
    /** @type {[Corpus, Record<string, any>]} */
    const [corpus, record] = await Promise.all([load("corpus"), load("methods")]);
    const texts = textKinds(corpus, record);
    const read = study.articles + sum(Object.values(record.exclusions));
    const figures = [
      [whole(study.articles), `articles modelled, of ${whole(read)}`],
      [percent(texts.full / study.articles), "have full text"],
      [whole(record.counts.topics_kept), `topics kept, of ${whole(record.counts.topics_fitted)}`],
      corpus.sources.distinct
        ? [whole(corpus.sources.distinct), corpus.sources.distinct > 1 ? "sources" : "source"]
        : [],
      study.undated ? [whole(study.undated), "undated"] : [],
      study.misdated ? [whole(study.misdated), "dated far outside the rest"] : [],
    ].filter((figure) => figure.length);
    const kinds = Object.entries(texts).flatMap(([kind, value]) =>
      value ? { label: TEXT_KINDS[kind], value } : [],
    );
    fill(
      totals,
      figures.map(([number, what]) => h("li", {}, h("b", {}, number), ` ${what}`)),
    );
    chart?.draw();
    fill(
      rest,
      h(
        "div",
        { class: "blocks" },
        groups("Sources", corpus.sources, "source"),
        ranking("Terms", corpus.terms, `Training ${corpus.unit} that use each`),
        ranking("Tags", corpus.tags),
        groups("Sections", corpus.sections, "section"),
        lengthBars(corpus.lengths),
        block("Text", "Articles by how much of their text is held", bars(kinds, whole)),
      ),
      methods(record),
    );
  };
}
