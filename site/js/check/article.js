// The article that a question is about: its passage, or its whole text.

import { h } from "../dom.js";
import { dateName, headline } from "../format.js";
import { escaped } from "../search.js";

/** @import {Question} from "./questions.js" */

/**
 * The text, with the passage marked. Their white space may differ.
 * @param {string} text
 * @param {string} passage
 */
function marked(text, passage) {
  const words = passage.replace(/^…|…$/g, "").trim();
  const pattern = escaped(words).replace(/\s+/g, "\\s+");
  const found = words && new RegExp(pattern).exec(text);
  if (!found || found[0] === text.trim()) return text;
  const after = text.slice(found.index + found[0].length);
  return [text.slice(0, found.index), h("mark", {}, found[0]), after];
}

/**
 * @param {Question} question
 * @param {string | undefined} text With none, the passage is shown.
 */
export function articleOf(question, text) {
  const { date, source, speaker, url, title, passage, again } = question;
  const body = text ?? passage ?? "";
  const link = /^https?:\/\//i.test(url ?? "") && {
    href: url,
    target: "_blank",
    rel: "noreferrer",
  };
  return h(
    "article",
    {},
    again && h("p", { class: "again" }, "You have seen this article before. Take a second look."),
    h("p", { class: "kicker" }, [dateName(date), speaker, source].filter(Boolean).join(" · ")),
    h("h2", { dir: "auto" }, headline(question)),
    body.trim() !== title?.trim() &&
      h("p", { class: "text", dir: "auto" }, text ? marked(text, passage ?? "") : body),
    link && h("p", { class: "note" }, h("a", link, "Open the original")),
  );
}
