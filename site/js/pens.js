// The colours, dashes and dots that tell lines apart.

import {
  create,
  greatest,
  min,
  range,
  symbol,
  symbolCircle,
  symbolCross,
  symbolDiamond,
  symbolSquare,
} from "d3";
import { study } from "./data.js";
import { isDark } from "./theme.js";

/** @import {Topic} from "./contract.js" */
/** @typedef {{readonly colour: string, dash: string | null, shape: string}} Pen */

const DASHES = [null, "7 3", "10 3 2 3", "3 2"];
const SHAPES = [symbolCircle, symbolSquare, symbolDiamond, symbolCross];

/** @param {Pick<Topic, "colour">} topic */
export const colourOf = ({ colour }) => study.palette[colour][Number(isDark())];

/**
 * Give each line that lacks a colour the one farthest from all those taken, as
 * newstide.explorer.palette does. No colour is used again while another is free.
 * @param {number} count
 * @param {number[]} given The places in the palette of the first lines.
 */
export function farApart(count, given) {
  const colours = given.slice(0, count);
  const uses = (/** @type {number} */ colour) => colours.filter((own) => own === colour).length;
  while (colours.length < count) {
    const fewest = min(study.palette.keys(), uses) ?? 0;
    const taken = colours.filter((colour) => uses(colour) > fewest);
    const free = range(study.palette.length).filter((colour) => uses(colour) === fewest);
    const room = (/** @type {number} */ colour) =>
      min(taken, (other) => study.distances[colour][other]) ?? 0;
    colours.push(greatest(free, room) ?? 0);
  }
  return colours;
}

/**
 * A line whose colour an earlier one has is dashed.
 * @param {number[]} colours
 * @param {number} place
 * @returns {Pen}
 */
export function penIn(colours, place, firstStyle = 0) {
  const style = firstStyle + colours.slice(0, place).filter((own) => own === colours[place]).length;
  return {
    // A picture is drawn in the light theme, whatever the page's.
    get colour() {
      return colourOf({ colour: colours[place] });
    },
    dash: DASHES[style % DASHES.length],
    shape: symbol(SHAPES[style % SHAPES.length], 38)() ?? "",
  };
}

/**
 * The pen of one of several topics, of which the first has its own colour.
 * @param {Topic} topic
 * @param {Topic[]} among
 */
export const penOf = (topic, among = [topic]) =>
  penIn(farApart(among.length, [among[0].colour]), among.indexOf(topic));

/**
 * The pen of a word or a group, by its place in the list. Beside a topic it is dashed.
 * @param {number} place
 * @param {Topic} [beside]
 */
export function penAt(place, beside) {
  const at = place + (beside ? 1 : 0);
  return penIn(farApart(at + 1, [beside?.colour ?? 0]), at, beside ? 3 : 0);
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
