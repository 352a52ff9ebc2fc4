// One topic: its line, terms, spikes, best articles, related topics and sections.

import { format } from "d3";
import { bars } from "../charts/bars.js";
import { details, history, linkedTopic, refits, study, topicOf } from "../data.js";
import { block, fill, h, updateTracker } from "../dom.js";
import { counted, groupName, percent } from "../format.js";
import { nounOf } from "../kinds.js";
import { articleList, termList, topicLink } from "../parts/cards.js";
import { figure } from "../parts/figure.js";
import { overlay } from "../parts/overlay.js";
import { standing } from "../parts/standing.js";
import { colourOf } from "../pens.js";
import { chosenTopics, ids, link, route } from "../route.js";
import { during, spikeRise } from "../wording.js";

/** @import {Topic} from "../contract.js" */

const KIND = {
  subject: "Subject",
  general: "Topic",
  person: "Person",
  category: "Seed-word category",
};

/** @param {Topic} topic */
async function evidence(topic) {
  const [{ spikes }, found, others] = await Promise.all([
    history(topic),
    details(topic),
    refits(topic),
  ]);
  const [colour, noun] = [colourOf(topic), nounOf(topic)];
  /** @param {number} peak */
  const survival = (peak) =>
    others &&
    peak in others.spikes &&
    h("p", { class: "note" }, `In ${others.spikes[peak]} of ${counted(others.fits, "other fit")}`);
  const stories = await Promise.all(
    spikes.map(async (spike) =>
      h(
        "section",
        { class: "story" },
        h(
          "header",
          {},
          h("h4", {}, `▲ ${during(spike.start, spike.end)}`),
          h("p", { class: "note" }, spikeRise(spike)),
          survival(spike.peak),
          termList(spike.terms),
        ),
        await articleList(spike.rows, { first: 2, load: found.card }),
      ),
    ),
  );
  const related = found.related.flatMap(({ id, share }) => {
    const other = topicOf(id);
    return other ? { label: topicLink(other), value: share } : [];
  });
  const terms = found.terms.map((label, at) => ({ label, value: found.weights[at], colour }));
  const sections = [
    ...found.sections.map(({ name, share }) => ({
      label: groupName(name, "section"),
      value: share,
    })),
    ...(found.other_sections ? [{ label: "All other sections", value: found.other_sections }] : []),
  ];
  return [
    h(
      "div",
      { class: "side" },
      terms.length > 0 &&
        (noun === "subject"
          ? block(
              "Terms",
              "How much more each weighs in its articles than in the rest",
              bars(terms, format(".3f")),
            )
          : block("Terms", "Weight in the topic", bars(terms, format(".2f")))),
      related.length > 0 &&
        block(
          "Related topics",
          `Share of this ${noun}’s articles that are also about each`,
          bars(related, percent),
        ),
      sections.length > 0 &&
        block("Sections", `Share of this ${noun}’s weight in each`, bars(sections, percent)),
    ),
    h(
      "div",
      {},
      stories.length > 0 &&
        block(
          "Spikes",
          "Rises that chance does not explain, and the articles behind them",
          stories,
        ),
      block(
        "Best articles",
        `The clearest examples of the ${noun}${study.passages && terms.length ? ", each with its best passage" : ""}`,
        await articleList(found.best, { first: 10, step: 15, load: found.card }),
      ),
    ),
  ];
}

/** @param {HTMLElement} root */
export function topicView(root) {
  const id = route().params.get("id");
  const topic = linkedTopic(id);
  if (!topic) {
    const all = h("a", { href: link("topics") }, "See all topics");
    fill(root, h("p", { class: "notice" }, "This study has no such topic or subject now. ", all));
    return async () => {};
  }
  const chart = study.periods.period.length ? figure({ names: false, envelope: true }) : null;
  const compare = h("a", {}, "Compare on the timeline");
  const trust = h("dl", { class: "standing" });
  const [words, columns] = [overlay(topic), h("div", { class: "columns" })];
  fill(
    root,
    h(
      "header",
      { class: "subject" },
      h("p", { class: "kicker" }, `${KIND[topic.kind]} · ${percent(topic.size)} of the corpus`),
      h("h2", { dir: "auto" }, topic.name),
      chart && compare,
    ),
    topic.id !== id && h("p", { class: "note" }, `Topic ${id} was merged into this one.`),
    topic.junk &&
      h(
        "p",
        { class: "note" },
        "This topic looks like general wording or boilerplate, not a subject, so lists put it last.",
      ),
    trust,
    chart && words.element,
    chart?.element,
    chart?.articles,
    columns,
  );
  let colour = "";
  const startUpdate = updateTracker();
  return async () => {
    const isLatest = startUpdate();
    compare.href = link("timeline", { topics: ids(new Set([...chosenTopics(), topic])) });
    const [terms, rows] = await Promise.all([words.update(), standing(topic)]);
    if (!isLatest()) return;
    fill(trust, rows);
    await chart?.update([topic], terms);
    if (colour === colourOf(topic)) return;
    const parts = await evidence(topic);
    if (!isLatest()) return;
    colour = colourOf(topic);
    fill(columns, parts);
  };
}
