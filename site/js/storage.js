// What the browser keeps between visits. It may refuse, as in a frame on another site.

/** @typedef {"localStorage" | "sessionStorage"} Store */

/**
 * @param {Store} store
 * @param {string} name
 */
export function stored(store, name) {
  try {
    return JSON.parse(window[store].getItem(`newstide-${name}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {Store} store
 * @param {string} name
 * @param {unknown} value
 */
export function keep(store, name, value) {
  try {
    window[store].setItem(`newstide-${name}`, JSON.stringify(value));
  } catch {
    // The value then lasts only as long as the page.
  }
}
