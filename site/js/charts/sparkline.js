import { area, create, line, max, pairs, range, scaleLinear } from "d3";

const NARROWEST_SHADE = 2;

/**
 * A line over a tinted area, which stretches to its box. NaN is a gap. A partial period is shaded,
 * and the line to it dotted.
 * @param {number[]} values
 * @param {{top?: number, colour?: string, partial?: boolean[]}} options
 */
export function sparkline(
  values,
  { top = max(values) || 1, colour = "currentColor", partial = [] } = {},
) {
  const x = scaleLinear([-0.5, values.length - 0.5], [0, 200]);
  const y = scaleLinear([0, top], [99, 3]).clamp(true);
  const places = range(values.length);
  const height = (/** @type {number} */ at) => y(values[at]);
  const known = (/** @type {number} */ at) => Number.isFinite(values[at]);
  const settled = (/** @type {number} */ at) => known(at) && !partial[at];
  const svg = create("svg").attr("class", "sparkline").attr("viewBox", "0 0 200 100");
  svg.attr("preserveAspectRatio", "none").attr("aria-hidden", true).attr("color", colour);
  /** @type {(name: string, d: string | null) => unknown} */
  const draw = (name, d) => d && svg.append("path").attr("class", name).attr("d", d);
  const half = Math.max(x(1) - x(0), NARROWEST_SHADE) / 2;
  const shades = places
    .filter((at) => partial[at])
    .map((at) => `M${x(at) - half} 0h${2 * half}V100h${-2 * half}z`);
  const unsure = pairs(places).filter((pair) => pair.every(known) && !pair.every(settled));
  const ridge = line(x, height).digits(1);
  const ground = area(x, () => 100, height).digits(1);
  draw("partial-periods", shades.join(""));
  draw("ground", ground.defined(settled)(places));
  draw("ridge partial", unsure.map((pair) => ridge(pair)).join(""));
  draw("ridge", ridge.defined(settled)(places));
  return /** @type {SVGSVGElement} */ (svg.node());
}
