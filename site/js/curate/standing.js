// How a topic stands: kept, dropped or merged, and what the last fit did to it.

import { h } from "../dom.js";
import { fate, suggestedTarget } from "./merging.js";

/** @import {Evidence} from "./evidence.js" */
/** @import {Entry, Lost} from "./sheet.js" */

/**
 * @param {Entry} entry
 * @param {Map<number, Entry>} entries
 */
const mergeIsBroken = ({ merge_into }, entries) => merge_into !== null && !entries.has(merge_into);

/**
 * The entry's suggestion. One to merge names its target as it is called now, and lapses with it.
 * @param {Entry} entry
 * @param {Map<number, Entry>} entries
 */
function suggestionOf(entry, entries) {
  const [merge, reason] = /^merge into \d+ \(.*\): (.*)/.exec(entry.suggestion) ?? [];
  if (!merge) return entry.suggestion;
  const target = suggestedTarget(entry, entries);
  return target && `merge into “${target.name}”: ${reason}`;
}

/**
 * The words beside a topic in the list. Those with `check` ask for the person's attention.
 * @param {Entry} entry
 * @param {Map<number, Entry>} entries
 * @param {Evidence} evidence
 * @returns {{word: string, check: boolean}[]}
 */
export function flagsOf(entry, entries, { changes, robustness }) {
  const [change, state] = [changes[entry.topic]?.change, fate(entry, entries)];
  const flags = [];
  if (change === "new" || change === "split") {
    flags.push({ word: change, check: state === "kept" && entry.name === entry.auto_name });
  }
  if (mergeIsBroken(entry, entries)) flags.push({ word: "not merged", check: true });
  else if (state !== "kept") flags.push({ word: state, check: false });
  else if (suggestedTarget(entry, entries)) flags.push({ word: "merge?", check: true });
  else if (suggestionOf(entry, entries)) flags.push({ word: "check", check: true });
  else if (entry.kind === "person") flags.push({ word: "person", check: false });
  const verdict = state === "kept" && robustness?.[entry.topic]?.verdict;
  if (verdict) flags.push({ word: verdict, check: false });
  return flags;
}

/**
 * @param {Entry} own
 * @param {Map<number, Entry>} entries
 * @param {Lost[]} lost
 * @param {Evidence} evidence
 */
export function standingOf(own, entries, lost, { changes }) {
  /** @param {number | null | undefined} topic */
  const nameOf = (topic) => {
    const entry = entries.get(topic ?? NaN) ?? lost.find((other) => other.topic === topic);
    return entry ? `“${entry.name}”` : `topic ${topic}`;
  };
  const [state, target] = [fate(own, entries), nameOf(own.merge_into)];
  const { change = "", origin } = changes[own.topic] ?? {};
  const history = {
    new: "New in this fit",
    split: `Split from ${nameOf(origin)}`,
    returned: "Back from an earlier fit",
  }[change];
  const parts = [...entries.values()].filter(({ merge_into }) => merge_into === own.topic);
  const likely = lost.filter(
    ({ likeliest }) => likeliest[0] === own.topic && own.name === own.auto_name,
  );
  const suggestion = suggestionOf(own, entries);
  const alike = [...entries.values()].filter((other) => suggestedTarget(other, entries) === own);
  const advice = [
    mergeIsBroken(own, entries) && `Its merge into ${target} does not hold: that topic is gone`,
    likely.length > 0 && `Perhaps the lost ${likely.map(({ name }) => `“${name}”`).join(" or ")}`,
    suggestion && `Suggestion: ${suggestion}`,
    alike.length > 0 && `Could take in: ${alike.map(({ name }) => name).join("; ")}`,
  ];
  return h(
    "p",
    { class: "standing" },
    h(
      "b",
      { class: state },
      { kept: "Kept", dropped: "Dropped", merged: `Merged into ${target}` }[state],
    ),
    own.kind === "person" && h("b", {}, "Person"),
    history && h("b", {}, history),
    parts.length > 0 && h("span", {}, `Takes in: ${parts.map(({ name }) => name).join("; ")}`),
    advice.map((text) => text && h("span", { class: "suggestion" }, text)),
  );
}
