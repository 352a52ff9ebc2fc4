// Any topics, side by side over time.

import { greatest } from "d3";
import { details, history, study } from "../data.js";
import { button, fill, h, updateTracker } from "../dom.js";
import { counted } from "../format.js";
import { articleList, termList, topicLink } from "../parts/cards.js";
import { chips } from "../parts/chips.js";
import { figure } from "../parts/figure.js";
import { picker } from "../parts/picker.js";
import { recalled, remember } from "../place.js";
import { change, chosenPens, chosenTopics, link, NOTHING_OPEN, scale, toggle } from "../route.js";
import { during } from "../wording.js";

/** @import {Topic} from "../contract.js" */
/** @import {Pen} from "../pens.js" */

const FIRST_SUMMARIES = 12;

/**
 * A topic's terms, and the articles of its greatest spike in view, or else its best.
 * @param {Topic} topic
 * @param {Pen} pen
 */
async function summary(topic, pen) {
  const [{ spikes }, { best, card }] = await Promise.all([history(topic), details(topic)]);
  const [first, last] = scale().window;
  const spike = greatest(
    spikes.filter(({ peak }) => peak >= first && peak <= last),
    ({ score }) => score,
  );
  const rows = (spike?.rows ?? best).slice(0, 3);
  const about = spike ? `▲ Greatest spike: ${during(spike.start, spike.end)}` : "Best articles";
  return h(
    "section",
    { class: "story" },
    h(
      "header",
      {},
      h("h3", {}, topicLink(topic, pen)),
      termList(topic.terms.slice(0, 8)),
      h("p", { class: "note" }, about),
    ),
    await articleList(rows, { first: 3, load: card }),
  );
}

/** @param {HTMLElement} root */
export function timelineView(root) {
  if (!study.periods.period.length) {
    const all = h("a", { href: link("topics") }, "See all topics");
    fill(
      root,
      h("p", { class: "notice" }, "These articles have no dates, so there is no timeline. ", all),
    );
    return async () => {};
  }
  const [list, chart] = [picker(), figure({ names: true })];
  const chosen = chips("Topics on the chart");
  const summaries = h("section", { class: "summaries", "aria-label": "About these topics" });
  const heading = h("h2", { class: "unseen" }, "Timeline");
  const main = h(
    "div",
    { class: "stage" },
    heading,
    chosen.element,
    chart.element,
    chart.articles,
    summaries,
  );
  const skip = button("Skip to the chart", chart.focus, { class: "skip" });
  fill(root, h("div", { class: "timeline" }, skip, list.element, main));
  const startUpdate = updateTracker();

  return async function update() {
    const [isLatest, topics, pens] = [startUpdate(), chosenTopics(), chosenPens()];
    list.show(topics);
    // When groups are compared, the colours are theirs.
    const inColour = !scale().groups.length;
    chosen.show(
      topics.map((topic) => ({
        name: topic.name,
        pen: inColour ? pens(topic) : undefined,
        remove: () => toggle(topic),
      })),
      topics.length > 1 &&
        button("Clear", () => change({ ...NOTHING_OPEN, topics: "", colours: null }), {
          class: "plain",
        }),
      !topics.length && [
        h("span", { class: "note" }, "No topic is chosen. Pick some from the list, or"),
        button("start again", () => change({ topics: null, colours: null }), { class: "plain" }),
      ],
    );
    await chart.update(topics, [], pens);
    // The chart is painted before anything that lies below it is made.
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    list.drawOutlines();
    const wanted = chart.articles.hidden ? topics : [];
    const most = recalled("all summaries") ? Infinity : FIRST_SUMMARIES;
    const stories = await Promise.all(
      wanted.slice(0, most).map((topic) => summary(topic, pens(topic))),
    );
    if (!isLatest()) return;
    const showAll = () => {
      remember("all summaries", true);
      update();
    };
    const rest = wanted.length - stories.length;
    fill(
      summaries,
      stories.length > 0 && h("h2", {}, "Behind the lines"),
      stories,
      rest > 0 && button(`Show ${counted(rest, "more topic")}`, showAll, { class: "more" }),
    );
  };
}
