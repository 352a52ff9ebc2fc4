// What waits for the person: conflicts, names that were not saved, and lost names.

import { h } from "../dom.js";
import { counted } from "../format.js";
import { keyButtons } from "../local.js";

/** @import {Action} from "../local.js" */
/** @import {Sheet} from "./sheet.js" */
/** @typedef {{text: string, alarming: boolean, offers: Action[]}} Notice */

/**
 * @param {Sheet} sheet
 * @param {{settle: () => void, attach: () => void}} open
 * @returns {Notice[]}
 */
export function noticesOf(sheet, open) {
  const { conflicts, lost } = sheet.saved;
  /** @type {Notice[]} */
  const notices = [];
  if (conflicts.length) {
    notices.push({
      text: `topics.csv disagrees with edits made elsewhere in ${counted(conflicts.length, "cell")}.`,
      alarming: true,
      offers: [[["c"], "Choose", open.settle]],
    });
  }
  for (const [topic, name] of sheet.refused) {
    const now = sheet.entries.get(topic)?.name;
    /** @type {Action[]} */
    const retry = now ? [[["r"], "Save my name", () => sheet.retry(topic)]] : [];
    notices.push({
      text: `Your name “${name}” is not saved. Topic ${topic} is ${now ? `called “${now}”` : "gone"}.`,
      alarming: true,
      offers: [...retry, [["x"], "Discard it", () => sheet.discard(topic)]],
    });
  }
  if (lost.length) {
    notices.push({
      text: `${counted(lost.length, "name")} found no topic in this model.`,
      alarming: false,
      offers: [[["l"], "Lost names", open.attach]],
    });
  }
  return notices;
}

/** @param {Notice} notice */
export const drawNotice = ({ text, alarming, offers }) =>
  h("p", {}, h("span", { class: alarming && "alarm" }, text), keyButtons(offers));
