// One article: its summary, tags and topics, and the articles most and least like it.

import { sum } from "d3";
import { bars } from "../charts/bars.js";
import { article, isTopic, mixture, neighbours, rowOf } from "../data.js";
import { block, fill, h } from "../dom.js";
import { counted, dateName, headline, joined, percent } from "../format.js";
import { articleList, original, termList, topicLink } from "../parts/cards.js";
import { penOf } from "../pens.js";
import { link, route } from "../route.js";

/** @param {Awaited<ReturnType<typeof mixture>>} parts */
function topicsOf(parts) {
  const topics = parts
    .filter(({ topic, weight }) => isTopic(topic) && weight >= 0.005)
    .sort((a, b) => +a.topic.junk - +b.topic.junk || b.weight - a.weight);
  const category = parts.find(({ topic }) => topic.kind === "category")?.topic;
  const rest = 1 - sum(topics, ({ weight }) => weight);
  const shown = topics.map(({ topic }) => topic);
  const rows = [
    ...topics.map(({ topic, weight }) => {
      const pen = penOf(topic, shown);
      return { label: topicLink(topic, pen), value: weight, colour: pen.colour };
    }),
    ...(rest >= 0.005 ? [{ label: "All other topics", value: rest }] : []),
  ];
  return block(
    "Topic mixture",
    topics.length
      ? "Each topic’s weight in the article"
      : "None of the site’s topics is in this article.",
    topics.length > 0 && bars(rows, percent),
    category && h("p", {}, "Category: ", topicLink(category)),
  );
}

/** @param {Awaited<ReturnType<typeof mixture>>} parts */
function subjectsOf(parts) {
  const rows = parts
    .filter(({ topic }) => topic.kind === "subject")
    .map(({ topic, weight }) =>
      h(
        "li",
        {},
        topicLink(topic),
        weight < 1 && h("span", { class: "note" }, ` ${percent(weight)} likely`),
      ),
    );
  const note = "An article can be on any number of subjects, whatever its topics";
  return rows.length > 0 && block("Subjects", note, h("ul", { class: "queries" }, rows));
}

/** @param {number} row */
async function relatives(row) {
  const found = await neighbours(row);
  if (!found.similar.length) {
    const note = "None of its words is a term of the model, so it cannot be compared with others.";
    return h("p", { class: "note" }, note);
  }
  /** @type {(title: string, rows: number[]) => Promise<HTMLElement | false>} */
  const listed = async (title, rows) =>
    rows.length > 0 && block(title, false, await articleList(rows, { first: rows.length }));
  const lists = [listed("Most similar", found.similar), listed("Least similar", found.dissimilar)];
  return h("div", { class: "halves" }, await Promise.all(lists));
}

/** @param {HTMLElement} root */
export function articleView(root) {
  const id = route().params.get("id") ?? "";
  return async () => {
    const row = await rowOf(id);
    if (row === undefined) {
      const search = h("a", { href: link("articles") }, "Search the articles");
      return fill(
        root,
        h("p", { class: "notice" }, "This study has no such article now. ", search),
      );
    }
    const [card, parts, others] = await Promise.all([article(row), mixture(row), relatives(row)]);
    const length = card.words > 0 && counted(card.words, "word");
    const facts = new Set([dateName(card.date), card.speaker, card.source, card.section, length]);
    fill(
      root,
      h(
        "div",
        { class: "halves" },
        h(
          "article",
          { class: "subject piece" },
          h("p", { class: "kicker" }, joined([...facts], " · ")),
          h("h2", { dir: "auto" }, headline(card)),
          card.snippet && h("p", { class: "summary", dir: "auto" }, card.snippet),
          termList(card.tags ?? []),
          h("p", {}, original(card, "Read it at ")),
        ),
        h("div", {}, subjectsOf(parts), topicsOf(parts)),
      ),
      others,
    );
  };
}
