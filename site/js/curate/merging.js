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
 * Related topics come first. One that is merged itself is not offered, so no circle can form.
 * @param {Fitted} fitted
 * @param {Map<number, Entry>} entries
 * @param {(target: number) => void} merge
 */
export function chooseTarget({ topic, related }, entries, merge) {
  const ids = new Set([...related.map(({ id }) => Number(id)), ...entries.keys()]);
  const title = `Merge “${entries.get(topic)?.name}” into`;
  choose(
    { title, search: "Search names and terms", verb: "merges" },
    [...ids]
      .flatMap((id) => entries.get(id) ?? [])
      .filter((entry) => entry.topic !== topic && fate(entry, entries) === "kept")
      .map((entry) => ({ label: entry.name, note: entry.terms, act: () => merge(entry.topic) })),
  );
}
