// Reading a chart by pointer, touch or keyboard: values on hover, drag to zoom, click to open.

import { least, pointer } from "d3";
import { button, fill, h, updateTracker } from "../dom.js";
import { hasValue } from "../numbers.js";
import { zoom } from "../route.js";
import { inks } from "../theme.js";
import { add } from "./axes.js";
import { described, values } from "./tips.js";

/** @import {Content} from "../dom.js" */
/** @import {Scale} from "../route.js" */
/** @import {Line, Mark, Plot} from "./lines.js" */
/** @typedef {{at: number, mark?: Mark, line?: Line}} Target */
/** @typedef {(target: Target, byTouch?: boolean) => void} Opener */
/** @typedef {{target: Target, held: boolean, finger?: number}} Position */

const REACH = { mouse: 9, touch: 16, line: 14, drag: 8, finger: 28 };

/**
 * @param {Plot} plot
 * @param {Scale} scale
 * @param {object} options
 * @param {string} options.title
 * @param {number[]} options.volume
 * @param {Opener} [options.open]
 * @param {() => void} [options.reveal] Scroll to the articles, if `open` lists them on this page.
 */
export function interactive(plot, scale, { title, volume, open, reveal }) {
  const { svg, x, y, lines, marks, window } = plot;
  const [base, top] = y.range();
  const { ink, paper } = inks();
  const tip = h("div", { class: "tip", role: "status" });
  const help = [
    "Left and right arrows read values",
    marks.length > 0 && "up and down go to dots and spikes (with Shift, spikes only)",
    open && "Enter lists articles",
    "plus and minus zoom.",
  ]
    .filter(Boolean)
    .join(", ");
  const frame = h(
    "div",
    { class: "plot", tabindex: 0, role: "group", "aria-label": `${title}. ${help}` },
    svg.attr("role", "img").attr("aria-label", title).node(),
    tip,
    h("p", { class: "keys note", "aria-hidden": "true" }, help),
  );
  const guide = add(svg, "g", { class: "guide", "pointer-events": "none" });
  const startUpdate = updateTracker();
  /** @param {number} place */
  const within = (place) => Math.max(window[0], Math.min(window[1], Math.round(place)));
  const inOrder = marks.toSorted((a, b) => a.x - b.x);
  /** @type {Target} */
  let current = { at: window[0] };
  /** Whether a key or a tap put the tip there, so that it must outlast a redrawing. */
  let held = false;
  /** @type {number | undefined} How far down the chart a finger is, or was. */
  let finger;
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
    held = false;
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
    if (open && held && finger !== undefined) {
      tip.append(button("See the articles", reveal ?? (() => open(current)), { class: "plain" }));
    }
    const [wide, room] = [tip.offsetWidth, frame.offsetWidth];
    const left = across + 16 + wide < room ? across + 16 : across - 16 - wide;
    const inSight = -frame.getBoundingClientRect().top;
    const down =
      finger === undefined
        ? Math.max(0, Math.min(height, base - tip.offsetHeight))
        : Math.max(inSight, finger - REACH.finger - tip.offsetHeight);
    tip.style.left = `${Math.max(0, left)}px`;
    tip.style.top = `${down}px`;
  }

  /** @param {Target} target */
  function showPeriod({ at, line: pointed }) {
    add(guide, "path", { d: `M${x(at)} ${top}V${base}`, stroke: ink, opacity: 0.45 });
    for (const { points, pen } of lines.filter((line) => hasValue(line.points[at]))) {
      const cy = Math.max(y(points[at].smoothed), top - 8);
      const look = { fill: paper, stroke: pen.colour, "stroke-width": 2 };
      add(guide, "circle", { cx: x(at), cy, r: 3.5, ...look });
    }
    tell(x(at), values(plot, scale, at, volume[at], pointed));
  }

  /** @param {Mark} mark */
  async function showMark(mark) {
    const isLatest = startUpdate();
    const look = { fill: "none", stroke: ink, "stroke-width": 1.5 };
    add(guide, "circle", { cx: mark.x, cy: mark.y, r: 8, ...look });
    const content = await described(mark, scale);
    if (isLatest()) tell(mark.x, content, mark.y - 30);
  }

  /**
   * @param {Target} target
   * @param {boolean} hold
   */
  function show(target, hold) {
    clear();
    [current, held] = [target, hold];
    if (target.mark) showMark(target.mark);
    else showPeriod(target);
    emphasise(target.line);
  }

  /**
   * Go to the next dot or spike in time, or to the one before.
   * @param {1 | -1} by
   * @param {boolean} spikesOnly
   */
  function stepToMark(by, spikesOnly) {
    const ahead = by > 0 ? inOrder : inOrder.toReversed();
    const from = current.mark ? ahead.indexOf(current.mark) + 1 : 0;
    const mark = ahead
      .slice(from)
      .find(({ at, spike }) => by * (at - current.at) >= 0 && (spike || !spikesOnly));
    if (mark) show({ at: mark.at, mark, line: mark.line }, true);
  }

  /** @param {PointerEvent} event */
  function under(event) {
    const [across, down] = pointer(event, svg.node());
    const at = within(x.invert(across));
    finger = event.pointerType === "touch" ? down : undefined;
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
    const { across, ...target } = under(event);
    const span = event.pointerType !== "touch" && dragged(across);
    if (span) {
      clear();
      const d = `M${span[0]} ${top}H${span[1]}V${base}H${span[0]}z`;
      add(guide, "path", { d, fill: ink, opacity: 0.1 });
      return;
    }
    show(target, false);
  });
  svg.on("pointerup", (/** @type {PointerEvent} */ event) => {
    if (pressed === null) return;
    const { across, ...target } = under(event);
    const span = dragged(across);
    pressed = null;
    if (event.pointerType === "touch") {
      frame.focus({ preventScroll: true });
      show(target, true);
      if (reveal) open?.(target, true);
    } else if (span) zoom(span.map((edge) => within(x.invert(edge))));
    else open?.(target);
  });
  // A tap would go on to click on the tip that has just appeared.
  svg.on("touchend", (event) => event.cancelable && event.preventDefault());
  svg.on("pointerleave pointercancel", () => {
    pressed = null;
    if (!held) clear();
  });

  frame.addEventListener("focusout", ({ relatedTarget }) => {
    if (!frame.contains(/** @type {Node | null} */ (relatedTarget))) clear();
  });
  frame.addEventListener("keydown", (event) => {
    if (event.target !== frame || event.altKey || event.ctrlKey || event.metaKey) return;
    const { at } = current;
    const span = window[1] - window[0] + 1;
    const [leap, last] = [Math.ceil(span / 10), volume.length - 1];
    /** @param {number} reach */
    const around = (reach) =>
      zoom([Math.max(0, at - Math.ceil(reach)), Math.min(last, at + Math.ceil(reach))]);
    const step = (/** @type {number} */ by) => () => show({ at: within(at + by) }, true);
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: step(-1),
      ArrowRight: step(1),
      ...(marks.length > 0 && {
        ArrowDown: () => stepToMark(1, event.shiftKey),
        ArrowUp: () => stepToMark(-1, event.shiftKey),
      }),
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
    finger = undefined;
    keys[event.key]();
  });

  return {
    frame,
    /** @type {() => Position} */
    position: () => ({ target: current, held, finger }),
    /**
     * Take over the focus, and the tip, from the chart that this one replaces.
     * @param {Position} position
     */
    resume(position) {
      const { at, mark: was, line } = position.target;
      const mark = marks.find(
        (own) => was && own.line.id === line?.id && own.row === was.row && own.spike === was.spike,
      );
      frame.focus({ preventScroll: true });
      current = { at: mark?.at ?? within(at), mark, line: lines.find(({ id }) => id === line?.id) };
      finger = position.finger;
      if (position.held) show(current, true);
    },
  };
}
