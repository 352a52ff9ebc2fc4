// What the curate and check pages share: their server, their status line and their keys.

import { h } from "./dom.js";

/** @typedef {[keys: string[], label: string, act: () => unknown]} Action */

export const byId = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} message */
export function report(message, alarming = false) {
  byId("status").textContent = message;
  byId("status").className = alarming ? "alarm" : "note";
}

/**
 * A request with a body is posted, and goes on if the page is closed.
 * @param {string} name
 * @param {object} [body]
 */
export async function ask(name, body) {
  const options = body && { method: "POST", body: JSON.stringify(body), keepalive: true };
  const response = await fetch(name, options).catch(() => {
    const command = `newstide ${document.body.dataset.command}`;
    throw new Error(`\`${command}\` has stopped. Start it again, and open its new address.`);
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** @param {Action[]} actions */
export const keyButtons = (actions) =>
  actions.map(([[key], label, onclick]) =>
    h("button", { type: "button", onclick }, h("kbd", {}, key), ` ${label}`),
  );

/**
 * Caps Lock makes no difference, and Ctrl-Z is `u`.
 * @param {KeyboardEvent} event
 * @param {Action[]} actions
 */
export function actionFor({ key, ctrlKey, metaKey, altKey }, actions) {
  const typed = key.length === 1 ? key.toLowerCase() : key;
  const meant = ctrlKey || metaKey || altKey ? key === "z" && !altKey && "u" : typed;
  return actions.find(([keys]) => keys.some((one) => one === meant))?.[2];
}
