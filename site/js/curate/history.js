// Go back to an earlier version of topics.csv, or start again.

import { choose } from "./chooser.js";

/** @import {Sheet} from "./sheet.js" */

const CAUSES = {
  file: "Saved in the file",
  merge: "Merged with a saved file",
  model: "Written for a model",
  page: "Edited on this page",
  restore: "Taken from the history",
  reset: "Started again",
};

/**
 * @typedef {object} Version
 * @property {number} number
 * @property {string} time
 * @property {keyof typeof CAUSES} cause
 * @property {number} changed How many topics differ from the version before.
 * @property {string[]} names The first few of them.
 */

/**
 * @param {Sheet} sheet
 * @param {Version[]} versions
 */
export function chooseVersion(sheet, versions) {
  const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });
  const choices = versions.map(({ number, time, cause, changed, names }, at) => {
    const more = changed > names.length ? `, and ${changed - names.length} more` : "";
    return {
      label: `${clock.format(new Date(time))} · ${CAUSES[cause]}`,
      tag: at === 0 && "latest",
      note: changed ? `Changed: ${names.join("; ")}${more}` : "No topic’s edits changed",
      act: () => sheet.restore(number),
    };
  });
  const reset = {
    label: "Start again",
    note: "Clear every edit and lost name. They stay in the history.",
    act: () => sheet.restore(null),
  };
  choose(
    {
      title: "Go back to a version",
      about: "The present version stays in the history. To clear every edit, search “start again”.",
      search: "Search dates and names",
      verb: "goes back",
    },
    [...choices, reset],
  );
}
