// Any terms of the vocabulary, side by side over time.

import { study, topicOf } from "../data.js";
import { button, fill, h, updateTracker } from "../dom.js";
import { counted, isolated } from "../format.js";
import { chips } from "../parts/chips.js";
import { figure } from "../parts/figure.js";
import { finder } from "../parts/finder.js";
import { penAt } from "../pens.js";
import { change, listIn } from "../route.js";
import { completions, countedWords, find, near, vocabulary } from "../words.js";

const EXAMPLES = 6;

/** @param {string} text */
const quoted = (text) => `“${isolated(text)}”`;

/** @param {string[]} texts */
const ask = (texts) => change({ q: [...new Set(texts)].join(",") || null });

/**
 * @param {string[]} terms
 * @param {(term: string) => void} choose
 */
const offers = (terms, choose) =>
  terms.map((term) => button(term, () => choose(term), { class: "plain", dir: "auto" }));

/**
 * Say why a text has no line. Whether a few articles use it is itself not published.
 * @param {string} typed
 */
async function refusal(typed) {
  const { fewest, longest, stopWords } = await vocabulary();
  const words = await countedWords(typed);
  const stopped = words.find((word) => stopWords.includes(word.toLowerCase()));
  if (stopped) {
    const subject =
      words.length > 1 ? `${quoted(typed)} is not counted: ${quoted(stopped)}` : quoted(typed);
    return `${subject} is a stop word, which the study leaves out.`;
  }
  if (words.length > longest) {
    return `${quoted(typed)} is not counted: the study’s terms have at most ${counted(longest, "word")}. Put commas between terms.`;
  }
  if (!/\p{L}/u.test(typed))
    return `${quoted(typed)} is not counted: most numbers and signs are not terms.`;
  return `${quoted(typed)} is not in the vocabulary. That leaves out the rarest terms, any in fewer than ${fewest.withTerm} dated articles or in nearly all, and any that look like an address or a key.`;
}

/** @param {string} typed */
async function unknown(typed) {
  const [why, others] = await Promise.all([refusal(typed), near(typed)]);
  const swap = (/** @type {string} */ term) =>
    ask(listIn("q").map((text) => (text === typed ? term : text)));
  return h("p", {}, why, others.length > 0 && [" Try ", ...offers(others, swap)]);
}

/** A common word from each of the opening topics, and then from the others. */
async function examples() {
  const common = new Set((await vocabulary()).commonest.map(([term]) => term));
  const topics = [
    ...study.opening.flatMap((id) => topicOf(id) ?? []),
    ...study.topics.filter(({ junk }) => !junk),
  ];
  const terms = topics.flatMap((topic) => topic.terms.find((term) => common.has(term)) ?? []);
  const buttons = offers([...new Set(terms)].slice(0, EXAMPLES), (term) => ask([term]));
  const lead = "See what share of the articles use a word or a phrase, in any of its forms.";
  return h("p", {}, lead, buttons.length > 0 && [" Try ", ...buttons]);
}

/** @param {HTMLElement} root */
export function wordsView(root) {
  const search = finder({
    suggest: async (typed) =>
      (await completions(typed)).map(({ term, articles }) => ({
        value: term,
        note: counted(articles, "article"),
      })),
    choose: (typed) => ask([...listIn("q"), typed.trim()]),
  });
  search.label("Add words or phrases");
  const [chosen, chart] = [chips("Terms on the chart"), figure({ names: true, ofWords: true })];
  const remarks = h("div", { class: "remarks", role: "status" });
  fill(
    root,
    h("h2", { class: "unseen" }, "Words"),
    h("div", { class: "choosing large" }, search.element, chosen.element),
    remarks,
    chart.element,
  );
  const startUpdate = updateTracker();

  return async () => {
    const [isLatest, asked] = [startUpdate(), listIn("q")];
    const found = await Promise.all(asked.map(find));
    const said = await Promise.all(
      asked.map((typed, at) => {
        const term = found[at]?.term;
        if (!term) return unknown(typed);
        const differs = term.toLowerCase() !== typed.toLowerCase();
        return (
          differs && h("p", { class: "note" }, `${quoted(typed)} is counted as ${quoted(term)}.`)
        );
      }),
    );
    const introduction = !asked.length && (await examples());
    if (!isLatest()) return;
    const terms = [
      ...new Map(found.flatMap((term) => (term ? [[term.number, term]] : []))).values(),
    ];
    const without = (/** @type {(at: number) => boolean} */ goes) => () =>
      ask(asked.filter((_, at) => !goes(at)));
    chosen.show(
      [
        ...terms.map(({ term, number }, place) => ({
          name: term,
          pen: penAt(place),
          remove: without((at) => found[at]?.number === number),
        })),
        ...asked.flatMap((name, place) =>
          found[place] ? [] : { name, remove: without((at) => at === place) },
        ),
      ],
      asked.length > 1 && button("Clear", () => ask([]), { class: "plain" }),
    );
    fill(remarks, said, introduction);
    chart.element.hidden = !terms.length;
    if (terms.length) await chart.update([], terms);
  };
}
