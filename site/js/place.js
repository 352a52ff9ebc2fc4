// A reader's place in each entry of the browser's history, for Back, Forward and a reload.

import { keep, stored } from "./storage.js";

/**
 * @typedef {object} Place
 * @property {Record<string, any>} notes What the view's parts ask to have remembered.
 * @property {number} [top]
 * @property {Record<string, {top: number, left: number, open?: boolean}>} [boxes]
 * @property {[string, number]} [link] The focused link's address, and which of those with it.
 */

const MOST_KEPT = 100;

/** @type {Map<string, Place>} */
const places = new Map(stored("sessionStorage", "places") ?? []);
let [entry, address] = ["", ""];
/** @type {Place} */
let place = { notes: {} };
let returning = false;

/** What scrolls or folds by itself names itself in `data-place`. */
const boxes = () =>
  /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll("[data-place]")]);

/** @param {string} hash */
const linksTo = (hash) =>
  [.../** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("main a"))].filter(
    (anchor) => anchor.hash === hash,
  );

function measure() {
  if (returning) return;
  const focused = document.activeElement;
  place.top = scrollY;
  place.link =
    focused instanceof HTMLAnchorElement
      ? [focused.hash, linksTo(focused.hash).indexOf(focused)]
      : undefined;
  place.boxes = Object.fromEntries(
    boxes().map(({ dataset, scrollTop: top, scrollLeft: left, open }) => [
      dataset.place,
      { top, left, open },
    ]),
  );
}

export function keepPlaces() {
  // The browser would scroll before the view is drawn, when the page is still too short.
  history.scrollRestoration = "manual";
  addEventListener("pagehide", () => {
    measure();
    keep("sessionStorage", "places", [...places].slice(-MOST_KEPT));
  });
  // A link to the present address keeps the entry, but empties its state.
  addEventListener("popstate", () => {
    if (!history.state && location.href === address) history.replaceState(entry, "");
  });
}

/**
 * Call this before a view changes, while the page still shows the entry that is being left.
 * @param {boolean} sameView If so, a new entry starts with the notes of the last.
 */
export function arrive(sameView) {
  address = location.href;
  if (entry && history.state === entry) return;
  measure();
  entry = history.state ?? String(Math.random());
  history.replaceState(entry, "");
  returning = places.has(entry);
  place = places.get(entry) ?? { notes: sameView ? { ...place.notes } : {} };
  places.set(entry, place);
}

/** Call this once the view is drawn. */
export function returnToPlace() {
  if (!returning) return;
  returning = false;
  for (const box of boxes()) {
    const was = place.boxes?.[box.dataset.place ?? ""];
    if (was?.open !== undefined) box.open = was.open;
    if (was) box.scrollTo(was.left, was.top);
  }
  if (place.link) linksTo(place.link[0])[place.link[1]]?.focus({ preventScroll: true });
  scrollTo({ top: place.top, behavior: "instant" });
}

/** @param {string} name */
export const recalled = (name) => place.notes[name];

/**
 * @param {string} name
 * @param {unknown} value
 */
export function remember(name, value) {
  place.notes[name] = value;
}
