// What the corpus holds, and how the numbers were made.

import { sum } from "d3";
import { changeSentence, corpusChanges } from "../charts/axes.js";
import { bars } from "../charts/bars.js";
import { interactive } from "../charts/cursor.js";
import { volumeChart } from "../charts/volume.js";
import { load, study, topicOf } from "../data.js";
import { block, button, fill, h } from "../dom.js";
import { downloads, PICTURE, SETTINGS, settingCells } from "../download.js";
import {
  counted,
  dateName,
  groupName,
  isolated,
  namesIsolated,
  otherGroups,
  percent,
  whole,
} from "../format.js";
import { topicLink } from "../parts/cards.js";
import { auditStatement, VERDICTS } from "../parts/standing.js";
import { zoomButton } from "../parts/zoom-button.js";
import { link, scale } from "../route.js";

/** @import {Commonest, Corpus, Methods} from "../contract.js" */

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

/** @type {(value: unknown) => string} */
function spelled(value) {
  if (Array.isArray(value)) return value.map(spelled).join(", ") || "none";
  if (value === null) return "not set";
  if (typeof value !== "object") return isolated(String(value));
  return `(${Object.entries(value)
    .map(([name, part]) => `${name} ${spelled(part)}`)
    .join(", ")})`;
}

/**
 * @param {Record<string, any>} record
 * @param {(value: any) => string} show
 */
const facts = (record, show = spelled) =>
  h(
    "dl",
    { class: "record" },
    Object.entries(record).map(([name, value]) =>
      h("div", {}, h("dt", {}, name.replaceAll("_", " ")), h("dd", {}, show(value))),
    ),
  );

/**
 * Counts, and their sum in a last row.
 * @param {string} title
 * @param {Record<string, number>} parts
 * @param {string} total The name of the sum.
 */
function addedUp(title, parts, total) {
  const rows = Object.entries(parts).filter(([, count]) => count);
  const all = { ...Object.fromEntries(rows), [total]: sum(rows, ([, count]) => count) };
  return block(title, false, facts(all, whole));
}

/** @param {Record<string, any>} record The methods record. */
function countBlocks({ counts, exclusions }) {
  const { read, modelled, on_timeline, undated, ...others } = counts;
  const leftOut = Object.entries(exclusions).map(([cause, count]) => [`left out: ${cause}`, count]);
  const placed = { on_timeline, undated, "dated far outside the rest": study.misdated };
  return [
    addedUp("Articles read", { modelled, ...Object.fromEntries(leftOut) }, "all read"),
    addedUp("Articles modelled", placed, "all modelled"),
    block("Other counts", false, facts(others, whole)),
  ];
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

/** @param {Methods} record */
function audits({ subjects = [], accuracy = [] }) {
  const ofSubjects = subjects.map(({ name, statement }) => {
    const line = study.topics.find((topic) => topic.kind === "subject" && topic.name === name);
    const audit = accuracy.find((row) => row.kind === "subject" && row.line === name);
    return h(
      "li",
      {},
      h("b", {}, line ? topicLink(line) : name),
      h("p", {}, namesIsolated(statement), " ", auditStatement(audit)),
    );
  });
  const ofTopics = accuracy.flatMap(({ kind, line, audited, statement }) => {
    const topic = kind === "topic" && audited && topicOf(String(line));
    return topic ? h("li", {}, h("b", {}, topicLink(topic)), h("p", {}, statement)) : [];
  });
  const rest = ofTopics.length ? "No other topic has been audited" : "No topic has been audited";
  return [
    subjects.length > 0 &&
      block("Subjects", false, h("ul", { class: "queries statements" }, ofSubjects)),
    block(
      "Audits of topics",
      rest,
      ofTopics.length > 0 && h("ul", { class: "queries statements" }, ofTopics),
    ),
  ];
}

/** @param {Methods} record */
function otherFits({ robustness }) {
  if (!robustness) return block("Other fits", "The topics have not been compared with other fits");
  const counts = Object.entries(VERDICTS).map(([key, label]) => ({
    label,
    value: robustness[key],
  }));
  return block(
    "Other fits",
    `Topics, by how they hold in ${counted(robustness.fits, "other fit")}`,
    bars(counts, whole),
  );
}

function changes() {
  const rows = corpusChanges([0, study.periods.period.length - 1]).map((change) =>
    h("li", {}, changeSentence(change)),
  );
  const note = "Any line may step at these, with no change in the news";
  return (
    rows.length > 0 &&
    block("Changes in the corpus", note, h("ul", { class: "queries statements" }, rows))
  );
}

/** @param {Methods} record */
function methods(record) {
  const copy = button("Copy", async () => {
    await navigator.clipboard.writeText(record.paragraph);
    copy.textContent = "Copied";
  });
  /** @type {{query: string, from: string, to: string | null}[]} */
  const queries = record.queries;
  const spans = queries.map(({ query, from, to }) =>
    h("li", {}, h("b", {}, isolated(query)), ` ${dateName(from)} – ${to ? dateName(to) : "now"}`),
  );
  return [
    h("h2", { class: "rubric" }, "Methods"),
    h(
      "div",
      { class: "citation" },
      h("p", {}, namesIsolated(record.paragraph)),
      h(
        "p",
        { class: "note" },
        navigator.clipboard && copy,
        " ",
        h("a", { href: `assets/${study.files.record}` }, "The whole record, as JSON"),
      ),
    ),
    h(
      "div",
      { class: "blocks" },
      audits(record),
      otherFits(record),
      changes(),
      countBlocks(record),
      spans.length > 0 && block("Queries", false, h("ul", { class: "queries" }, spans)),
      Object.entries(record.settings).map(([table, values]) =>
        block(`Settings: ${table}`, false, facts(values)),
      ),
      block("Fit", false, facts(record.fit)),
      block("Fitted with", false, facts(record.fitted_with)),
      block("Built with", false, facts(record.versions)),
    ),
  ];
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
        ? [whole(corpus.sources.distinct), counted(corpus.sources.distinct, "source").split(" ")[1]]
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
