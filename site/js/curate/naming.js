// The field in which a topic is named. What is typed there outlasts a reload.

import { h } from "../dom.js";
import { remembered } from "../local.js";

/** @import {Entry, Sheet} from "./sheet.js" */
/**
 * @typedef {object} Draft
 * @property {string} model
 * @property {number} topic
 * @property {string} seen The name that the field showed when the person began to type.
 * @property {string} text
 */

/** @param {string} text */
const tidied = (text) => text.trim().replace(/\s+/g, " ");

/**
 * @param {Sheet} sheet
 * @param {() => Entry} entry The topic in view.
 */
export function nameField(sheet, entry) {
  const input = h("input", { type: "text", class: "name", maxlength: 200, "aria-label": "Name" });
  const draft = remembered("draft", /** @type {Draft | null} */ (null));
  const { model } = sheet.saved;

  input.addEventListener("input", () => {
    const { topic, name } = entry();
    draft.value = { model, topic, seen: name, ...draft.value, text: input.value };
  });
  input.addEventListener("blur", () => {
    if (!draft.value) return;
    const { topic, seen, text } = draft.value;
    const name = tidied(text) || entry().auto_name;
    draft.value = null;
    if (name === seen) sheet.pass(topic);
    else sheet.edit({ topic, name }, { name: seen });
    sheet.redraw();
  });

  return {
    input,
    draw() {
      if (!draft.value && input.value !== entry().name) input.value = entry().name;
      input.placeholder = entry().auto_name;
    },
    begin() {
      input.focus();
      input.select();
    },
    cancel() {
      draft.value = null;
    },
    /** Go on where a reload broke off. After a refit the topic may differ, so the person is asked. */
    resume() {
      if (!draft.value) return;
      const { topic, text } = draft.value;
      if (draft.value.model === model && topic === entry().topic) {
        input.value = text;
        return input.focus();
      }
      draft.value = null;
      if (tidied(text)) sheet.keepRefused(topic, tidied(text));
      sheet.redraw();
    },
  };
}
