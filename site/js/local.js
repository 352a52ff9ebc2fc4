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

/**
 * A value that outlasts a reload of this tab. It is stored when it is assigned.
 * @template T
 * @param {string} name
 * @param {T} initial
 */
export function remembered(name, initial) {
  const key = `${name} ${location.pathname}`;
  /** @type {T} */
  let value = JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial;
  return {
    get value() {
      return value;
    },
    set value(next) {
      value = next;
      sessionStorage.setItem(key, JSON.stringify(next));
    },
  };
}

/** A button that kept the focus would be pressed again by the next Enter or Space. */
export const leaveControls = () => document.querySelector("main")?.focus({ preventScroll: true });

/** @param {Action[]} actions A button that was pressed by keyboard keeps the focus. */
export const keyButtons = (actions) =>
  actions.map(([[key], label, act]) => {
    const onclick = (/** @type {MouseEvent} */ { detail: clicks }) => {
      if (clicks) leaveControls();
      // A double click must not judge a topic or an article that the person has yet to see.
      if (clicks < 2 || ["j", "k", "u"].includes(key)) act();
    };
    return h("button", { type: "button", onclick }, h("kbd", {}, key), ` ${label}`);
  });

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
