// The methods record as a page: the paragraph to cite, audits, counts and settings.

import { sum } from "d3";
import { changeSentence, corpusChanges } from "../charts/axes.js";
import { bars } from "../charts/bars.js";
import { study, topicOf } from "../data.js";
import { block, button, h } from "../dom.js";
import { counted, dateName, isolated, namesIsolated, whole } from "../format.js";
import { topicLink } from "./cards.js";
import { auditStatement, VERDICTS } from "./standing.js";

/** @import {Methods} from "../contract.js" */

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
export function methods(record) {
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
