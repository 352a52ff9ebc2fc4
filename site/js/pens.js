import { create, symbol, symbolCircle, symbolCross, symbolDiamond, symbolSquare } from "d3";
import { study } from "./data.js";
import { isDark } from "./theme.js";

/** @import {Topic} from "./contract.js" */
/** @typedef {{colour: string, dash: string | null, shape: string}} Pen */

const DASHES = [null, "7 3", "10 3 2 3", "3 2"];
const SHAPES = [symbolCircle, symbolSquare, symbolDiamond, symbolCross];

/** @param {Pick<Topic, "colour">} topic */
export const colourOf = ({ colour }) => study.palette[colour][Number(isDark())];

/** @type {(colour: number, turn: number) => Pen} */
const pen = (colour, turn) => ({
  colour: colourOf({ colour }),
  dash: DASHES[turn % DASHES.length],
  shape: symbol(SHAPES[turn % SHAPES.length], 38)() ?? "",
});

/**
 * A topic keeps its colour, so one that shares it with an earlier line is dashed instead.
 * @param {Topic} topic
 * @param {Topic[]} among
 * @returns {Pen}
 */
export function penOf(topic, among = [topic]) {
  return pen(topic.colour, among.filter(({ colour }) => colour === topic.colour).indexOf(topic));
}

/**
 * The pen of a word or a group, by its place in the list. Beside topics it is dashed, and has none
 * of their colours.
 * @param {number} place
 * @param {Topic[]} beside
 */
export function penAt(place, beside = []) {
  const free = [...study.palette.keys()].filter(
    (at) => !beside.some(({ colour }) => colour === at),
  );
  return pen(free[place % free.length], Math.floor(place / free.length) + (beside.length ? 3 : 0));
}

/** @param {Pen} pen */
export function swatch({ colour, dash }) {
  const svg = create("svg").attr("class", "swatch").attr("viewBox", "0 0 18 10");
  svg
    .attr("aria-hidden", true)
    .append("path")
    .attr("d", "M0 5h18")
    .attr("stroke", colour)
    .attr("stroke-width", 3)
    .attr("stroke-dasharray", dash);
  return svg.node();
}
