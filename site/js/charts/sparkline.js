import { area, create, line, max, scaleLinear } from "d3";

/**
 * A line over a tinted area, which stretches to its box. NaN is a gap.
 * @param {number[]} values
 * @param {{top?: number, colour?: string}} options
 */
export function sparkline(values, { top = max(values) || 1, colour = "currentColor" } = {}) {
  const x = scaleLinear([-0.5, values.length - 0.5], [0, 200]);
  const y = scaleLinear([0, top], [99, 3]).clamp(true);
  const across = (/** @type {number} */ _, /** @type {number} */ at) => x(at);
  const known = (/** @type {number} */ value) => Number.isFinite(value);
  const svg = create("svg").attr("class", "sparkline").attr("viewBox", "0 0 200 100");
  svg.attr("preserveAspectRatio", "none").attr("aria-hidden", true).attr("color", colour);
  const ground = area(across, () => 100, y);
  svg.append("path").attr("class", "ground").attr("d", ground.defined(known).digits(1)(values));
  svg
    .append("path")
    .attr("class", "ridge")
    .attr("d", line(across, y).defined(known).digits(1)(values));
  return /** @type {SVGSVGElement} */ (svg.node());
}
