// How far a line can be trusted: what it counts, its audit, and what other fits found.

import { isTopic, load, refits } from "../data.js";
import { h } from "../dom.js";
import { counted, isolated, namesIsolated, percent, whole } from "../format.js";

/** @import {Accuracy, Methods, Topic, Verdict} from "../contract.js" */

/** @type {Record<Verdict, string>} */
export const VERDICTS = { sound: "Sound", varies: "Varies", fragile: "Fragile" };

/** @param {Verdict} verdict */
export const badge = (verdict) => h("b", { class: `badge ${verdict}` }, VERDICTS[verdict]);

/** @param {Topic} line */
async function recorded(line) {
  /** @type {Methods} */
  const { subjects = [], accuracy = [] } = await load("methods");
  const [kind, key] = isTopic(line) ? ["topic", line.id] : [line.kind, line.name];
  return {
    subject: subjects.find(({ name }) => kind === "subject" && name === key),
    audit: accuracy.find((row) => row.kind === kind && String(row.line) === key),
  };
}

/**
 * One sentence for the note under a chart, and so for its pictures.
 * @param {Topic} line A subject.
 */
export async function subjectCaption(line) {
  const { subject, audit } = await recorded(line);
  if (!subject) return "";
  const counts = subject.about
    ? `learnt from ${counted(subject.checks, "check")}`
    : `articles that match ${namesIsolated(subject.query ?? "")}`;
  const measures = /** @type {const} */ (["precision", "recall"]).flatMap((name) => {
    const [value, low, high] = [audit?.[name], audit?.[`${name}_low`], audit?.[`${name}_high`]];
    if (value == null || low == null || high == null) return [];
    return `${name} ${percent(value)} (${percent(low)}–${percent(high)})`;
  });
  const audited = audit?.audited
    ? [`${whole(audit.audited)} audited`, ...measures].join(", ")
    : "not audited";
  return `${isolated(line.name)}: ${counts}; ${audited}.`;
}

/** @param {Accuracy | undefined} audit */
export const auditStatement = (audit) =>
  audit?.statement ?? "Not audited: how often it is right has not been measured.";

/** @param {Topic} line */
export async function standing(line) {
  const [{ subject, audit }, others] = await Promise.all([recorded(line), refits(line)]);
  /** @type {[string, import("../dom.js").Content][]} */
  const rows = [
    ["What it counts", subject && namesIsolated(subject.statement)],
    ["Audit", line.kind !== "category" && auditStatement(audit)],
    ["Other fits", others && [badge(others.verdict), " ", others.note]],
  ];
  return rows.flatMap(([name, text]) =>
    text ? h("div", {}, h("dt", {}, name), h("dd", {}, text)) : [],
  );
}
