import { create, symbol, symbolCircle, symbolCross, symbolDiamond, symbolSquare } from "d3";
import { study } from "./data.js";
import { isDark } from "./theme.js";

/** @import {Topic} from "./contract.js" */
/** @typedef {{colour: string, dash: string | null, shape: string}} Pen */

const DASHES = [null, "7 3", "10 3 2 3", "3 2"];
const SHAPES = [symbolCircle, symbolSquare, symbolDiamond, symbolCross];

/** @param {Topic} topic */
export const colourOf = (topic) => study.palette[topic.colour][Number(isDark())];

/**
 * A topic keeps its colour, so one that shares it with an earlier line is dashed instead.
 * @param {Topic} topic
 * @param {Topic[]} among
 * @returns {Pen}
 */
export function penOf(topic, among = [topic]) {
  const turn = among.filter(({ colour }) => colour === topic.colour).indexOf(topic) % DASHES.length;
  return { colour: colourOf(topic), dash: DASHES[turn], shape: symbol(SHAPES[turn], 38)() ?? "" };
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
