// Text only ever enters the page as text nodes, so a headline's markup stays text.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Content */

/** @param {Content[]} content */
const nodes = (content) =>
  content.flat(2).flatMap((part) => (part instanceof Node ? part : part ? String(part) : []));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} [attributes] `onclick` and the like are listeners.
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodes(content));
  return element;
}

/**
 * @param {Element} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
  element.replaceChildren(...nodes(content));
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Record<string, unknown>} [attributes]
 */
export const button = (label, onclick, attributes) =>
  h("button", { type: "button", onclick, ...attributes }, label);

/**
 * @param {string} label
 * @param {string[][]} options Each one's value and text.
 * @param {(value: string) => void} choose
 */
export function menu(label, options, choose) {
  const select = h(
    "select",
    { onchange: () => choose(select.value) },
    options.map(([value, text]) => h("option", { value }, text)),
  );
  return { select, element: h("label", { class: "control" }, h("span", {}, label), select) };
}

/**
 * @param {string} title
 * @param {string | false} note
 * @param {Content[]} content
 */
export const block = (title, note, ...content) =>
  h(
    "section",
    { class: "block" },
    h("h3", {}, title),
    note && h("p", { class: "note" }, note),
    ...content,
  );

/**
 * Guard against a slow update finishing after a newer one. Call the result as an update starts: it
 * gives a function that says whether that update is still the latest.
 */
export function updateTracker() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
