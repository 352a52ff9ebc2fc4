// The lines to draw: in one panel, or in one for each source or section.

import { range } from "d3";
import { history, layout, splitTallies, study } from "../data.js";
import { counted, groupName } from "../format.js";
import { points } from "../numbers.js";
import { penOf } from "../pens.js";

/** @import {Line} from "../charts/lines.js" */
/** @import {Layout, SplitBy, Topic} from "../contract.js" */
/** @import {Scale} from "../route.js" */
/** @typedef {{name?: string, volume: number[], lines: Line[]}} Panel */

/**
 * @param {Layout} cells
 * @param {SplitBy} by
 */
export const groupNames = ({ names, pooled }, by) => [
  ...names.map((name) => groupName(name, by)),
  ...(pooled ? [counted(pooled, `other ${by}`)] : []),
];

/**
 * @param {Topic[]} topics
 * @param {Scale} scale
 * @returns {Promise<Panel[]>}
 */
export async function panels(topics, scale) {
  const { periods } = study;
  const by = scale.split;
  if (!by) {
    const lines = (await Promise.all(topics.map(history))).map((tallies, at) => ({
      topic: topics[at],
      pen: penOf(topics[at], topics),
      points: points(tallies, periods, scale),
      history: tallies,
    }));
    return [{ volume: periods.articles, lines }];
  }
  const cells = await layout(by);
  const tallies = await Promise.all(topics.map((topic) => splitTallies(topic, by)));
  return groupNames(cells, by).map((name, group) => {
    const own = range(cells.group.length).filter((cell) => cells.group[cell] === group);
    /** @param {number[]} values */
    const byPeriod = (values) => {
      const spread = periods.period.map(() => 0);
      for (const cell of own) spread[cells.period[cell]] = values[cell];
      return spread;
    };
    const volume = byPeriod(cells.totals);
    const lines = topics.map((topic, at) => {
      const { sums, squares, articles, top3 } = tallies[at];
      const spread = {
        sums: byPeriod(sums),
        squares: byPeriod(squares),
        articles: byPeriod(articles),
        top3: byPeriod(top3),
      };
      const pen = penOf(topic, topics);
      return { topic, pen, points: points(spread, { ...periods, articles: volume }, scale) };
    });
    return { name, volume, lines };
  });
}

/**
 * The rows of `newstide export timeline` that are on the chart.
 * @param {Omit<Panel, "volume">[]} drawn
 * @param {Pick<Scale, "window" | "split">} scale
 */
export function timelineTable(drawn, { window: [first, last], split }) {
  const columns = /** @type {const} */ ([
    "articles",
    "total",
    "share",
    "smoothed",
    "low",
    "high",
    "status",
  ]);
  const rows = drawn.flatMap(({ name = "", lines }) =>
    lines.flatMap(({ topic, points }) =>
      points
        .slice(first, last + 1)
        .map((point) => [
          name,
          study.periods.period[point.at],
          topic.id,
          topic.name,
          ...columns.map((column) => point[column]),
        ]),
    ),
  );
  const header = [split ?? "", "period", "topic", "name", ...columns];
  return [header, ...rows].map((row) => row.slice(split ? 0 : 1));
}
