// The lines to draw: in one panel, in one for each group, or with chosen groups on one axis.

import { mean, range, sum } from "d3";
import { groups, groupTallies, groupVolume, history, refits, study } from "../data.js";
import { SETTINGS, settingCells } from "../download.js";
import { counted, groupName, otherGroups } from "../format.js";
import { points } from "../numbers.js";
import { penAt } from "../pens.js";
import { wordLine } from "./word-lines.js";

/** @import {Line} from "../charts/lines.js" */
/** @import {Topic} from "../contract.js" */
/** @import {Pen} from "../pens.js" */
/** @import {Scale} from "../route.js" */
/** @import {Term} from "../words.js" */
/** @typedef {{name?: string, group?: string, volume: number[], lines: Line[]}} Panel */
/** @typedef {(topic: Topic) => Pen} Pens */
/** @typedef {{by: string, name: string, number: number}} Group */

const NUMBERS = /** @type {const} */ (["articles", "total", "share", "smoothed", "low", "high"]);
// A column of the user's that has one of these names is written as `group`, as in the exports.
const COLUMNS = ["period", "topic", "name", "subject", "status", ...NUMBERS, ...SETTINGS];

/**
 * Every group of a column. If some have no panel of their own, the last stands for all of those.
 * @param {string} by
 * @returns {Promise<Group[]>}
 */
export async function allGroups(by) {
  const { names, panels } = await groups(by);
  const rest = names.length > panels ? [otherGroups(names.length - panels, by)] : [];
  const labels = [...names.map((name) => groupName(name, by)), ...rest];
  return labels.map((name, number) => ({ by, name, number }));
}

/** @param {Scale} scale */
export async function chosenGroups({ split, groups: chosen }) {
  const all = split ? await allGroups(split) : [];
  return chosen.flatMap((name) => all.find((group) => group.name === name) ?? []);
}

/**
 * @param {Topic} topic
 * @param {Group} group
 * @param {Pen} pen
 * @param {Scale} scale
 * @returns {Promise<Line>}
 */
async function groupLine(topic, group, pen, scale) {
  const [tallies, articles] = await Promise.all([groupTallies(topic, group), groupVolume(group)]);
  const line = points(tallies, { ...study.periods, articles }, scale);
  return { id: topic.id, name: topic.name, topic, group: group.name, pen, points: line };
}

/**
 * A panel for each topic, with a line for each group.
 * @param {Topic[]} topics
 * @param {Group[]} chosen
 * @param {Scale} scale
 */
async function comparison(topics, chosen, scale) {
  const volumes = await Promise.all(chosen.map(groupVolume));
  const volume = study.periods.period.map((_, at) => sum(volumes, (own) => own[at]));
  return Promise.all(
    topics.map(async (topic) => {
      const lines = chosen.map(async (group, place) => ({
        ...(await groupLine(topic, group, penAt(place), scale)),
        id: `group-${group.number}`,
        name: group.name,
      }));
      return { name: topic.name, volume, lines: await Promise.all(lines) };
    }),
  );
}

/**
 * A panel for each of the largest groups, and one for the rest.
 * @param {Topic[]} topics
 * @param {Pens} pens
 * @param {string} by
 * @param {Scale} scale
 */
async function groupPanels(topics, pens, by, scale) {
  const [all, { names, panels }] = await Promise.all([allGroups(by), groups(by)]);
  const made = [...range(panels), names.length]
    .flatMap((number) => all[number] ?? [])
    .map(async (group) => {
      const lines = topics.map((topic) => groupLine(topic, group, pens(topic), scale));
      const volume = await groupVolume(group);
      return { name: group.name, group: group.name, volume, lines: await Promise.all(lines) };
    });
  const [first, last] = scale.window;
  return (await Promise.all(made)).filter(({ volume }) => sum(volume.slice(first, last + 1)));
}

/**
 * Add the range over other fits to a topic's points. It is known in the study's own measure
 * and denominator. For another smoothing than the study's, its edges are averaged like the line.
 * @param {Line} line
 * @param {Scale} scale
 */
export async function addEnvelope({ topic, points }, { measure, denominator, smooth, split }) {
  const own = study.timeline;
  const isKnown = measure === own.measure && denominator === own.denominator && !split;
  const found = topic && isKnown && (await refits(topic));
  if (!found) return "";
  const { envelope, fits } = found;
  const isExact = [1, own.smooth].includes(smooth);
  const prefix = smooth > 1 && isExact ? "smoothed_" : "";
  const edges = [envelope[`${prefix}lowest`], envelope[`${prefix}highest`]];
  for (const [place, at] of envelope.at.entries()) {
    if (edges.some((edge) => edge[place] === null)) continue;
    const first = isExact ? place : envelope.at.findIndex((other) => other > at - smooth);
    points[at].envelope = edges.map((edge) => mean(edge.slice(first, place + 1)) ?? NaN);
  }
  const shown = points.some((point) => point.envelope);
  const averaged = isExact ? "" : ", averaged like the line";
  return shown
    ? `The grey band is the range over those of ${counted(fits, "other fit")} that have the topic${averaged}.`
    : "";
}

/**
 * @param {Topic[]} topics
 * @param {Pens} pens
 * @param {Term[]} terms They are counted in the whole corpus only.
 * @param {Scale} scale
 * @returns {Promise<Panel[]>}
 */
export async function panels(topics, pens, terms, scale) {
  const chosen = await chosenGroups(scale);
  if (chosen.length) return comparison(topics, chosen, scale);
  if (scale.split) return groupPanels(topics, pens, scale.split, scale);
  const lines = topics.map(async (topic) => {
    const tallies = await history(topic);
    const line = points(tallies, study.periods, scale);
    const { id, name } = topic;
    return { id, name, topic, pen: pens(topic), points: line, history: tallies };
  });
  const words = terms.map((term, place) => wordLine(term, penAt(place, topics[0]), scale));
  return [{ volume: study.periods.articles, lines: await Promise.all([...lines, ...words]) }];
}

/**
 * The rows of `newstide export timeline`, or `subjects`, that are on the chart. A term's rows also name the
 * periods that were pooled.
 * @param {Line[]} lines
 * @param {Scale} scale
 */
export function timelineTable(lines, { window: [first, last], split, ...scale }) {
  const { period } = study.periods;
  const isSubject = (/** @type {Line} */ { topic }) => topic?.kind === "subject";
  const [hasSubjects, hasTerms] = [lines.some(isSubject), lines.some(({ term }) => term)];
  const hasTopics = !lines.length || lines.some((line) => line.topic && !isSubject(line));
  /** @param {Line} line */
  const topicIn = (line) => (isSubject(line) ? undefined : line.topic);
  /** @typedef {(line: Line, point: Line["points"][0]) => string | number} Cell */
  /** @type {[string | false | undefined, Cell][]} */
  const all = [
    [
      split && (COLUMNS.includes(split.toLowerCase()) ? "group" : split),
      ({ group }) => group ?? "",
    ],
    ["period", (_, { at }) => period[at]],
    [hasTopics && "topic", (line) => topicIn(line)?.id ?? ""],
    [hasTopics && "name", (line) => topicIn(line)?.name ?? ""],
    [hasSubjects && "subject", (line) => (isSubject(line) && line.topic?.name) || ""],
    [hasTerms && "term", ({ term }) => term?.term ?? ""],
    ...NUMBERS.map((name) => /** @type {[string, Cell]} */ ([name, (_, point) => point[name]])),
    ["status", (_, { status }) => status],
    [hasTerms && "pooled", (_, { pool }) => pool?.map((at) => period[at]).join("/") ?? ""],
  ];
  const columns = all.flatMap(([name, cell]) => (name ? { name, cell } : []));
  const rows = lines.flatMap((line) =>
    line.points
      .slice(first, last + 1)
      .map((point) => [
        ...columns.map(({ cell }) => cell(line, point)),
        ...settingCells(line.term ? { ...scale, measure: "uses" } : scale),
      ]),
  );
  return [[...columns.map(({ name }) => name), ...SETTINGS], ...rows];
}
