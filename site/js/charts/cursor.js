// Reading a chart by pointer, touch or keyboard: values on hover, drag to zoom, click to open.

import { least, pointer } from "d3";
import { details, study } from "../data.js";
import { fill, h, updateTracker } from "../dom.js";
import { counted, dateName, headline, shortened } from "../format.js";
import { hasValue } from "../numbers.js";
import { swatch } from "../pens.js";
import { zoom } from "../route.js";
import { inks } from "../theme.js";
import { during, spikeRise, valueFormat, when } from "../wording.js";
import { add, changeSentence, corpusChanges } from "./axes.js";

/** @import {Topic} from "../contract.js" */
/** @import {Content} from "../dom.js" */
/** @import {Scale} from "../route.js" */
/** @import {Line, Mark, Plot} from "./lines.js" */

const REACH = { mouse: 9, touch: 16, line: 14, drag: 8 };
const LISTED = 20;

/**
 * @param {Plot} plot
 * @param {Scale} scale
 * @param {number} at
 * @param {number} volume
 * @param {Line} [pointed] The line under the pointer, which is listed however low it is.
 */
function values({ lines }, scale, at, volume, pointed) {
  const show = valueFormat(scale);
  const sorted = lines
    .filter(({ points }) => hasValue(points[at]))
    .sort((a, b) => b.points[at].smoothed - a.points[at].smoothed);
  const detailed = scale.smooth > 1 || scale.intervals;
  const sized = scale.groups.length > 0 && scale.denominator === "corpus";
  const listed = sorted.filter((line, rank) => rank < LISTED || line === pointed);
  const rest = sorted.filter((line) => !listed.includes(line));
  const highest = rest[0]?.points[at].smoothed;
  const rows = listed.map(({ name, pen, points }) => {
    const { smoothed, share, low, high, total } = points[at];
    const own = [
      scale.smooth > 1 && show(share),
      scale.intervals && `(${show(low)}–${show(high)})`,
    ];
    return h(
      "tr",
      {},
      h("td", {}, swatch(pen), shortened(name, 30)),
      h("td", { class: "value" }, show(smoothed)),
      detailed && h("td", { class: "note" }, own.filter(Boolean).join(" ")),
      sized && h("td", { class: "note" }, `of ${counted(total, "article")}`),
    );
  });
  const heads = ["", "Mean", `This ${study.timeline.period}`].map((text) => h("td", {}, text));
  const about = study.periods.status[at] === "partial" ? " · partial period" : "";
  const range = lines[0]?.points[at].envelope;
  const word = lines.find(({ term }) => term)?.points[at];
  return [
    h("strong", {}, when(at)),
    h(
      "span",
      { class: "note" },
      volume ? ` ${counted(volume, "article")}${about}` : " No articles",
    ),
    h("table", {}, rows.length > 0 && scale.smooth > 1 && h("tr", { class: "note" }, heads), rows),
    corpusChanges([at, at]).map((change) => h("p", { class: "note" }, changeSentence(change))),
    range && h("p", { class: "note" }, `Other fits: ${range.map(show).join("–")}`),
    word?.pool && h("p", { class: "note" }, `Words are counted over ${during(...word.pool)}.`),
    word?.status === "withheld" && h("p", { class: "note" }, "Too few articles to count words."),
    rest.length > 0 &&
      h(
        "p",
        { class: "note" },
        `${counted(rest.length, "more line")}, at ${show(highest)}${highest > 0 ? " or less" : ""}`,
      ),
  ];
}

/** @param {Mark} dot Only a topic's line has dots. */
export const cardOf = async ({ line, row = 0 }) =>
  (await details(/** @type {Topic} */ (line.topic))).card(row);

/** @param {Mark} mark */
async function described(mark) {
  const { line, spike } = mark;
  const topic = h("p", { class: "note" }, swatch(line.pen), line.name);
  if (spike) {
    const rise = `${spikeRise(spike)}. ${spike.terms.join(", ")}`;
    return [topic, h("strong", {}, `Spike: ${during(spike.start, spike.end)}`), h("p", {}, rise)];
  }
  const card = await cardOf(mark);
  const more = card.title
    ? [dateName(card.date), card.source].filter(Boolean).join(" · ")
    : card.snippet;
  return [topic, h("strong", { class: "serif" }, headline(card)), h("p", {}, more)];
}

/**
 * @param {Plot} plot
 * @param {Scale} scale
 * @param {{title: string, volume: number[], open?: (at: number, mark?: Mark, line?: Line) => void}} options
 */
export function interactive(plot, scale, { title, volume, open }) {
  const { svg, x, y, lines, marks, window } = plot;
  const [base, top] = y.range();
  const { ink, paper } = inks();
  const tip = h("div", { class: "tip", role: "status" });
  const help = `Arrow keys read values, ${open ? "Enter lists articles, " : ""}plus and minus zoom.`;
  const frame = h(
    "div",
    { class: "plot", tabindex: 0, role: "group", "aria-label": `${title}. ${help}` },
    svg.attr("role", "img").attr("aria-label", title).node(),
    tip,
  );
  const guide = add(svg, "g", { class: "guide", "pointer-events": "none" });
  const startUpdate = updateTracker();
  /** @param {number} place */
  const within = (place) => Math.max(window[0], Math.min(window[1], Math.round(place)));
  let current = window[0];
  /** @type {number | null} */
  let pressed = null;

  /** @param {Line} [line] */
  function emphasise(line) {
    svg.selectAll("[data-topic]").classed("faded", function () {
      return !!line && /** @type {SVGElement} */ (this).dataset.topic !== line.id;
    });
  }

  function clear() {
    startUpdate();
    guide.html("");
    fill(tip);
    emphasise();
  }

  /**
   * @param {number} across
   * @param {Content} content
   */
  function tell(across, content, height = top) {
    fill(tip, content);
    const [wide, room] = [tip.offsetWidth, frame.offsetWidth];
    const left = across + 16 + wide < room ? across + 16 : across - 16 - wide;
    tip.style.left = `${Math.max(0, left)}px`;
    tip.style.top = `${Math.max(0, Math.min(height, base - tip.offsetHeight))}px`;
  }

  /**
   * @param {number} at
   * @param {Line} [pointed]
   */
  function showPeriod(at, pointed) {
    clear();
    current = at;
    add(guide, "path", { d: `M${x(at)} ${top}V${base}`, stroke: ink, opacity: 0.45 });
    for (const { points, pen } of lines.filter((line) => hasValue(line.points[at]))) {
      const cy = Math.max(y(points[at].smoothed), top - 8);
      add(guide, "circle", {
        cx: x(at),
        cy,
        r: 3.5,
        fill: paper,
        stroke: pen.colour,
        "stroke-width": 2,
      });
    }
    tell(x(at), values(plot, scale, at, volume[at], pointed));
  }

  /** @param {Mark} mark */
  async function showMark(mark) {
    clear();
    const isLatest = startUpdate();
    add(guide, "circle", {
      cx: mark.x,
      cy: mark.y,
      r: 8,
      fill: "none",
      stroke: ink,
      "stroke-width": 1.5,
    });
    const content = await described(mark);
    if (isLatest()) tell(mark.x, content, mark.y - 30);
  }

  /** @param {PointerEvent} event */
  function under(event) {
    const [across, down] = pointer(event, svg.node());
    const at = within(x.invert(across));
    const distance = (/** @type {Mark} */ mark) => Math.hypot(mark.x - across, mark.y - down);
    const gap = (/** @type {Line} */ line) => Math.abs(y(line.points[at].smoothed) - down);
    // Of marks in one place, the last drawn is the one that is seen.
    const [mark, line] = [least([...marks].reverse(), distance), least(lines, gap)];
    const hit = mark && distance(mark) < REACH[event.pointerType === "touch" ? "touch" : "mouse"];
    if (hit) return { across, at: mark.at, mark, line: mark.line };
    return { across, at, line: line && gap(line) < REACH.line ? line : undefined };
  }

  /** @param {number} across */
  const dragged = (across) =>
    pressed !== null && Math.abs(across - pressed) > REACH.drag
      ? [pressed, across].sort((a, b) => a - b)
      : null;

  svg.on("pointerdown", (/** @type {PointerEvent} */ event) => {
    if (event.button) return;
    pressed = under(event).across;
    svg.node().setPointerCapture(event.pointerId);
  });
  svg.on("pointermove", (/** @type {PointerEvent} */ event) => {
    const { across, at, mark, line } = under(event);
    const span = event.pointerType !== "touch" && dragged(across);
    if (span) {
      clear();
      const d = `M${span[0]} ${top}H${span[1]}V${base}H${span[0]}z`;
      add(guide, "path", { d, fill: ink, opacity: 0.1 });
      return;
    }
    if (mark) showMark(mark);
    else showPeriod(at, line);
    emphasise(line);
  });
  svg.on("pointerup", (/** @type {PointerEvent} */ event) => {
    if (pressed === null) return;
    const { across, at, mark, line } = under(event);
    const span = dragged(across);
    pressed = null;
    if (!span) open?.(at, mark, line);
    else if (event.pointerType !== "touch") zoom(span.map((edge) => within(x.invert(edge))));
  });
  svg.on("pointerleave pointercancel", () => {
    pressed = null;
    clear();
  });

  frame.addEventListener("blur", clear);
  frame.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const span = window[1] - window[0] + 1;
    const [leap, last] = [Math.ceil(span / 10), volume.length - 1];
    /** @param {number} reach */
    const around = (reach) =>
      zoom([Math.max(0, current - Math.ceil(reach)), Math.min(last, current + Math.ceil(reach))]);
    const step = (/** @type {number} */ by) => () => showPeriod(within(current + by));
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: step(-1),
      ArrowRight: step(1),
      PageUp: step(-leap),
      PageDown: step(leap),
      Home: step(-span),
      End: step(span),
      Enter: () => open?.(current),
      Escape: clear,
      "+": () => around(span / 4),
      "=": () => around(span / 4),
      "-": () => around(span),
      0: () => zoom(null),
    };
    if (!(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  });

  return {
    frame,
    /** @param {number} at */
    resume: (at) => {
      current = within(at);
    },
    position: () => current,
  };
}
