// The articles behind a dot, a spike or a period.

import { article, details, history, linkedTopic, ranked, rowOf, study } from "../data.js";
import { button, fill, h, updateTracker } from "../dom.js";
import { counted, joined } from "../format.js";
import { change, listing, NOTHING_OPEN, periodIn, route, scale } from "../route.js";
import { during, spikeRise, when } from "../wording.js";
import { articleList, termList, topicLink } from "./cards.js";
import { allGroups, chosenGroups } from "./panels.js";

/** @import {Topic} from "../contract.js" */
/** @import {Group, Pens} from "./panels.js" */

/** @type {Partial<Record<Topic["kind"], string>>} */
const ROLES = { category: "The category", subject: "The subject" };

/** @returns {[number, number] | undefined} */
export function openSpan() {
  const first = periodIn("period");
  return first === undefined ? first : [first, Math.max(first, periodIn("until") ?? first)];
}

/** The group whose panel or line was clicked, or else those that are compared. */
async function openGroups() {
  const [now, name] = [scale(), route().params.get("group")];
  const clicked = now.split ? (await allGroups(now.split)).filter((g) => g.name === name) : [];
  return clicked.length ? clicked : chosenGroups(now);
}

/**
 * A clicked dot comes first, then the articles that explain a spike, then the strongest.
 * @param {Topic} topic
 * @param {[number, number]} span
 * @param {Group[]} only
 */
async function storyOf(topic, span, only) {
  const { params } = route();
  const leads = linkedTopic(params.get("lead")) === topic;
  const [strongest, { spikes }, dot] = await Promise.all([
    ranked(topic, span, only),
    history(topic),
    leads && params.has("dot") ? rowOf(params.get("dot") ?? "") : undefined,
  ]);
  const spike = only.length ? undefined : spikes.find((spike) => spikeRise(spike, span));
  const inside = new Set(strongest);
  const explaining = spike?.rows.filter((row) => inside.has(row)) ?? [];
  const rows = [...new Set([...(dot === undefined ? [] : [dot]), ...explaining, ...strongest])];
  return { topic, leads, dot, spike, rows, count: strongest.length };
}

/** @param {Topic} topic Its best articles, and those of its spikes, have its own passage. */
async function cardsOf(topic) {
  const own = study.passages ? await details(topic) : undefined;
  return (/** @type {number} */ row) => own?.card(row) ?? article(row);
}

/** @param {() => void} onClose */
export function reading(onClose) {
  const element = h("section", {
    class: "reading",
    "aria-label": "Articles from the chosen time",
    hidden: true,
  });
  const startUpdate = updateTracker();

  /**
   * @param {Topic[]} topics
   * @param {Pens} pens
   */
  async function update(topics, pens) {
    const isLatest = startUpdate();
    const span = openSpan();
    if (!span || !topics.length) {
      element.hidden = true;
      return fill(element);
    }
    const only = await openGroups();
    const stories = await Promise.all(topics.map((topic) => storyOf(topic, span, only)));
    stories.sort((a, b) => Number(b.leads) - Number(a.leads) || b.count - a.count);
    const told = stories.filter(({ rows }) => rows.length);
    const sections = await Promise.all(
      told.map(async ({ topic, rows, count, dot, spike }) =>
        h(
          "section",
          { class: "story", "data-topic": topic.id },
          h(
            "header",
            {},
            h("h3", {}, topicLink(topic, pens(topic))),
            h(
              "p",
              { class: "note" },
              `${ROLES[topic.kind] ?? "Among the three heaviest topics"} of ${counted(count, "article")}`,
            ),
            spike && [
              h("p", { class: "note" }, `▲ Spike: ${spikeRise(spike, span)}`),
              termList(spike.terms),
            ],
          ),
          await articleList(rows, {
            first: told.length > 1 ? 3 : 6,
            current: dot,
            load: await cardsOf(topic),
          }),
        ),
      ),
    );
    if (!isLatest()) return;
    const silent = stories.filter(({ rows }) => !rows.length).map(({ topic }) => topic.name);
    const { smooth } = scale();
    /** @type {(label: string, first: number) => HTMLElement} */
    const stepTo = (label, first) =>
      button(label, () => change({ dot: null, ...listing(first, first + smooth - 1) }), {
        "data-key": label,
        disabled: first + smooth <= 0 || first >= study.periods.period.length,
      });
    const averaged =
      smooth > 1 &&
      span[1] - span[0] + 1 === smooth &&
      `The point for ${when(span[1])} is the mean of these ${counted(smooth, study.timeline.period)}.`;
    const focused = element.querySelector("button:focus")?.getAttribute("data-key");
    fill(
      element,
      h(
        "header",
        {},
        h(
          "h2",
          {},
          joined(
            [
              during(...span),
              joined(
                only.map(({ name }) => name),
                "; ",
              ),
            ],
            " · ",
          ),
        ),
        stepTo("← Earlier", span[0] - smooth),
        stepTo("Later →", span[1] + 1),
        button("Close", () => {
          onClose();
          change(NOTHING_OPEN);
        }),
        averaged && h("p", { class: "note" }, averaged),
      ),
      sections,
      silent.length > 0 &&
        h("p", { class: "note" }, `No articles then on: ${joined(silent, "; ")}.`),
    );
    element.hidden = false;
    /** @type {HTMLElement | null} */ (element.querySelector(`[data-key="${focused}"]`))?.focus();
  }

  return { element, update };
}
