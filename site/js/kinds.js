// The kinds of line, in the order in which every list gives them.

/** @import {Topic} from "./contract.js" */

const TITLES = {
  subject: "Subjects",
  category: "Categories",
  general: "Topics",
  person: "People",
  junk: "General wording and boilerplate",
};

/**
 * Junk topics come last, whatever their kind, and a list folds them away.
 * @template {{topic: Topic}} Entry
 * @param {Entry[]} entries
 */
export const byKind = (entries) =>
  Object.entries(TITLES).flatMap(([kind, title]) => {
    const own = entries.filter(({ topic }) => (topic.junk ? "junk" : topic.kind) === kind);
    return own.length ? { title, own, folded: kind === "junk" } : [];
  });

/** @param {Topic} line */
export const nounOf = ({ kind }) => (kind === "subject" || kind === "category" ? kind : "topic");
