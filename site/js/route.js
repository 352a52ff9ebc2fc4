// The view lives in the URL's fragment: `#timeline?topics=3,17&smooth=4`.

import { linkedTopic, study } from "./data.js";
import { farApart, penIn } from "./pens.js";

/** @import {Denominator, Measure, Topic} from "./contract.js" */
/** @typedef {Record<string, string | string[] | number | null | undefined>} Changes */

/**
 * @typedef {object} Scale How a topic's numbers are worked out, and for which periods.
 * @property {Measure} measure
 * @property {Denominator} denominator
 * @property {number} smooth
 * @property {boolean} intervals
 * @property {string | undefined} split
 * @property {string[]} groups Those of the split that are compared on one axis.
 * @property {[number, number]} window
 */

const CARRIED = [
  "topics",
  "colours",
  "measure",
  "denominator",
  "smooth",
  "intervals",
  "from",
  "to",
];

export const NOTHING_OPEN = { period: null, until: null, lead: null, dot: null, group: null };

/** @param {Iterable<Topic>} topics */
export const ids = (topics) => [...topics].map(({ id }) => id).join(",");

export function route() {
  const [view, query] = location.hash.slice(1).split(/\?(.*)/);
  const opening = study.periods.period.length ? "timeline" : "topics";
  return { view: view || opening, params: new URLSearchParams(query) };
}

/**
 * A link to a view. The chart's settings go along; given no view, all else does too.
 * @param {string | null} view
 * @param {Changes} changes
 */
export function link(view, changes = {}) {
  const now = route();
  const params = new URLSearchParams(
    [...now.params].filter(([name]) => !view || CARRIED.includes(name)),
  );
  for (const [name, value] of Object.entries(changes)) {
    if (value == null || Array.isArray(value)) params.delete(name);
    else params.set(name, String(value));
    if (Array.isArray(value)) for (const each of value) params.append(name, each);
  }
  const query = String(params).replaceAll("%2C", ",");
  return `#${view ?? now.view}${query && "?"}${query}`;
}

/**
 * @param {Changes} changes
 * @param {{replace?: boolean}} options
 */
export function change(changes, { replace = false } = {}) {
  // A refresh may change the opening topics, so a link to anything more names its own.
  const topics = route().view === "timeline" ? { topics: ids(chosenTopics()) } : {};
  const target = link(null, { ...topics, ...changes });
  if (target === location.hash) return;
  if (replace) history.replaceState(history.state, "", target);
  else history.pushState(null, "", target);
  dispatchEvent(new Event("hashchange"));
}

/** @returns {Topic[]} */
export function chosenTopics() {
  const named = route().params.get("topics")?.split(",") ?? study.opening;
  return [...new Set(named.flatMap((id) => linkedTopic(id) ?? []))];
}

/** @param {Topic[]} topics */
const usualColours = (topics) =>
  farApart(
    topics.length,
    topics.slice(0, 1).map(({ colour }) => colour),
  );

/** @param {Topic[]} chosen */
function chosenColours(chosen) {
  const named = route().params.get("colours")?.match(/\d+/g)?.map(Number) ?? [];
  const valid = named.filter((colour) => colour < study.palette.length);
  // A line that had to share its colour takes the first one that comes free.
  const shared = valid.findIndex((colour, at) => valid.indexOf(colour) < at);
  const kept = shared < 0 ? valid : valid.slice(0, shared);
  return kept.length ? farApart(chosen.length, kept) : usualColours(chosen);
}

/** Make a function that gives the pen of each topic on the timeline. */
export function chosenPens() {
  const chosen = chosenTopics();
  const colours = chosenColours(chosen);
  return (/** @type {Topic} */ topic) => penIn(colours, chosen.indexOf(topic));
}

/**
 * The other lines keep their colours, so the address names those that their order would not give.
 * @param {Topic} topic
 */
export function toggle(topic) {
  const chosen = chosenTopics();
  const next = chosen.includes(topic) ? chosen.filter((t) => t !== topic) : [...chosen, topic];
  const kept = chosenColours(chosen).filter((_, at) => chosen[at] !== topic);
  const usual = usualColours(next);
  const colours = kept.every((colour, at) => colour === usual[at]) ? null : kept.join(",");
  change({ topics: ids(next), colours });
}

/** @param {string} name A parameter that holds terms, with commas. That of "1,000" parts none. */
export function listIn(name) {
  const texts = (route().params.get(name) ?? "").split(/(?<!\d),|,(?!\d{3}(?!\d))/);
  return [...new Set(texts.map((text) => text.trim()).filter(Boolean))];
}

/** @param {string} name A parameter that holds a period's label. */
export function periodIn(name) {
  const place = study.periods.period.indexOf(route().params.get(name) ?? "");
  return place < 0 ? undefined : place;
}

/** @returns {Denominator[]} */
export function denominators() {
  const { articles, outlet } = study.periods;
  const known = articles.length && articles.every((count, at) => (outlet[at] ?? 0) >= count);
  return known || study.timeline.denominator === "outlet"
    ? ["corpus", "outlet", "none"]
    : ["corpus", "none"];
}

/** @returns {Scale} */
export function scale() {
  const { params } = route();
  /** @type {<T>(name: string, options: T[]) => T | undefined} */
  const oneOf = (name, options) => options.find((option) => option === params.get(name));
  const smooth = Number(params.get("smooth"));
  const ends = [periodIn("from") ?? study.window[0], periodIn("to") ?? study.window[1]];
  return {
    measure:
      oneOf("measure", /** @type {Measure[]} */ (["share", "top3"])) ?? study.timeline.measure,
    denominator: oneOf("denominator", denominators()) ?? study.timeline.denominator,
    smooth: Number.isInteger(smooth) && smooth > 0 ? smooth : study.smoothing.opening,
    intervals: params.get("intervals") === "1",
    split: oneOf("split", study.splits),
    groups: oneOf("split", study.splits) ? [...new Set(params.getAll("groups"))] : [],
    window: [Math.min(...ends), Math.max(...ends)],
  };
}

/**
 * The parameters that list the articles of some periods.
 * @param {number} first
 * @param {number} last
 */
export function listing(first, last) {
  const { period } = study.periods;
  const [from, to] = [Math.max(first, 0), Math.min(last, period.length - 1)];
  return { period: period[from], until: to > from ? period[to] : null };
}

/** @param {number[] | null} window */
export function zoom(window) {
  const [from, to] = (window ?? []).map((place) => study.periods.period[place]);
  change({ from, to });
}
