// Choose the topic that another is merged into.

import { choose } from "./chooser.js";

/** @import {Fitted} from "./evidence.js" */
/** @import {Entry} from "./sheet.js" */

/**
 * A merge into a topic that is gone does not hold, so it leaves the topic as it was.
 * @param {Entry} entry
 * @param {Map<number, Entry>} entries
 */
export const fate = ({ keep, merge_into }, entries) =>
  entries.has(merge_into ?? NaN) ? "merged" : keep ? "kept" : "dropped";

/**
 * The kept topic that a suggestion to merge leads to, after the merges that have been made.
 * @param {Entry} entry
 * @param {Map<number, Entry>} entries
 */
export function suggestedTarget(entry, entries) {
  let target = entries.get(Number(/^merge into (\d+)/.exec(entry.suggestion)?.[1]));
  // An edit that would close a circle is on the page until the server refuses it.
  for (let steps = entries.size; steps > 0 && target?.merge_into != null; steps--) {
    target = entries.get(target.merge_into);
  }
  return target?.keep && target !== entry && fate(entry, entries) === "kept" ? target : undefined;
}

/**
 * The suggested topic comes first, then the related ones.
 * One that is merged itself is not offered, so no circle can form.
 * @param {Fitted} fitted
 * @param {Map<number, Entry>} entries
 * @param {(target: number) => void} merge
 */
export function chooseTarget({ topic, related }, entries, merge) {
  const own = /** @type {Entry} */ (entries.get(topic));
  const suggested = suggestedTarget(own, entries)?.topic ?? NaN;
  const ids = new Set([suggested, ...related.map(({ id }) => Number(id)), ...entries.keys()]);
  const title = `Merge “${own.name}” into`;
  choose(
    { title, search: "Search names and terms", verb: "merges" },
    [...ids]
      .flatMap((id) => entries.get(id) ?? [])
      .filter((entry) => entry.topic !== topic && fate(entry, entries) === "kept")
      .map((entry) => ({
        label: entry.name,
        tag: entry.topic === suggested && "suggested",
        note: entry.terms,
        act: () => merge(entry.topic),
      })),
  );
}
