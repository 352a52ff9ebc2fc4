// The timeline chart with all that surrounds it: settings, zoom strip, key, downloads, articles.

import { annotate } from "../charts/annotations.js";
import { add, changeSentence, corpusChanges } from "../charts/axes.js";
import { interactive } from "../charts/cursor.js";
import { eventsSentence } from "../charts/events.js";
import { ceiling, drawLines } from "../charts/lines.js";
import { cardOf } from "../charts/tips.js";
import { zoomStrip } from "../charts/volume.js";
import { study } from "../data.js";
import { fill, h, updateTracker } from "../dom.js";
import { downloads, PICTURE } from "../download.js";
import { counted } from "../format.js";
import { penOf } from "../pens.js";
import { change, listing, NOTHING_OPEN, scale } from "../route.js";
import { inks } from "../theme.js";
import { axisTitle } from "../wording.js";
import { controls } from "./controls.js";
import { groupPicker } from "./group-picker.js";
import { addEnvelope, panels, timelineTable } from "./panels.js";
import { openSpan, reading } from "./reading.js";
import { subjectCaption } from "./standing.js";
import { thinPeriodsNote } from "./word-lines.js";
import { zoomButton } from "./zoom-button.js";

/** @import {Opener} from "../charts/cursor.js" */
/** @import {Plot} from "../charts/lines.js" */
/** @import {Topic} from "../contract.js" */
/** @import {Scale} from "../route.js" */
/** @import {Term} from "../words.js" */
/** @import {Panel, Pens} from "./panels.js" */

const PANEL = { width: 420, height: 210, mostStacked: 4 };

/**
 * What the chart's marks mean, and what is not on it.
 * @param {Scale} now
 * @param {Plot[]} plots
 */
function notes({ window, intervals }, plots) {
  const statuses = study.periods.status.slice(window[0], window[1] + 1);
  const marks = plots.flatMap((plot) => plot.marks);
  const drawn = plots.flatMap(({ lines }) =>
    lines.flatMap(({ points }) => points.slice(window[0], window[1] + 1)),
  );
  return [
    marks.some(({ spike }) => !spike) && "● One of a line’s 25 best articles.",
    marks.some(({ spike }) => spike) && "▲ A spike.",
    intervals && "Bands are 95% intervals around the unsmoothed values.",
    statuses.includes("partial") && "Hatched periods are partial.",
    drawn.some(({ status }) => status === "empty") && "Gaps have no articles.",
    study.undated > 0 && `Not shown: ${counted(study.undated, "undated article")}.`,
    study.misdated > 0 &&
      `Not shown: ${counted(study.misdated, "article")} dated far outside the rest.`,
    eventsSentence(window),
    ...corpusChanges(window).map(changeSentence),
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Plot} plot */
function shadeOpenSpan({ svg, x, y, window: [first, last] }) {
  const span = openSpan();
  if (!span || span[0] > last || span[1] < first) return;
  const [left, right] = [x(Math.max(span[0], first) - 0.5), x(Math.min(span[1], last) + 0.5)];
  const [base, top] = y.range();
  const d = `M${left - 1} ${top}H${right + 1}V${base}H${left - 1}z`;
  add(svg.select(".underlay"), "path", { d, fill: inks().ink, opacity: 0.12 });
}

/**
 * @param {object} options
 * @param {boolean} options.names Label even a lone topic's line.
 * @param {boolean} [options.ofWords]
 * @param {boolean} [options.envelope] Draw the first line's range over other fits.
 */
export function figure({ names, ofWords = false, envelope = false }) {
  const [settings, picker, articles] = [controls({ ofWords }), groupPicker(), reading(focus)];
  const zooming = zoomButton();
  const subtitle = h("p", { class: "axis-title" });
  const [plots, strip] = ["plots", "zoom-strip"].map((name) => h("div", { class: name }));
  const note = h("p", { class: "note" });
  const startUpdate = updateTracker();
  /** @type {Panel[]} */
  let drawn = [];
  /** @type {ReturnType<typeof interactive>[]} */
  let cursors = [];
  let revealing = false;
  /** @returns {Scale} */
  const current = () => ({ ...scale(), ...(ofWords && { split: undefined, groups: [] }) });

  const saving = downloads(
    () =>
      timelineTable(
        drawn.flatMap(({ lines }) => lines),
        current(),
      ),
    () => ({
      panels: drawPanels(current(), PICTURE).made.map(({ svg }, at) => ({
        name: drawn[at].name,
        svg,
      })),
      key: drawn[0]?.lines ?? [],
      subtitle: subtitle.textContent,
      note: note.textContent,
    }),
  );

  function focus() {
    cursors[0]?.frame.focus();
  }

  /** @type {(group?: string) => Opener} */
  const opener =
    (group) =>
    async ({ at, mark, line }, byTouch) => {
      // A smoothed point is made by the articles of all the periods that it averages.
      const { start = at - current().smooth + 1, end = at } = mark?.spike ?? {};
      const dot = mark?.row === undefined ? null : (await cardOf(mark)).id;
      // On a phone, the articles would push the value that was tapped out of sight.
      revealing = !byTouch;
      const clicked = { lead: line?.topic?.id, dot, group: line?.group ?? group };
      change({ ...NOTHING_OPEN, ...listing(start, end), ...clicked });
    };

  /**
   * @param {Scale} now
   * @param {{width: number, height: number}} room For a chart of one panel.
   */
  function drawPanels(now, { width: room, height: tall }) {
    const [first, last] = now.window;
    const across =
      drawn.length > PANEL.mostStacked ? Math.max(1, Math.floor(room / PANEL.width)) : 1;
    const width = Math.floor((room - PICTURE.gap * (across - 1)) / across);
    const compared = drawn.some(({ name, group }) => name && !group);
    const small = !!now.split && !(compared && drawn.length === 1);
    const height = small ? PANEL.height : tall;
    const shown = drawn.flatMap(({ lines }) =>
      lines.flatMap((l) => l.points.slice(first, last + 1)),
    );
    const frame = {
      width,
      height: Math.round(height),
      top: ceiling(shown, now.intervals),
      small,
    };
    const key = drawn[0]?.lines ?? [];
    const unnamed = new Set(names || compared || key.length > 1 ? key.map(({ id }) => id) : []);
    const made = drawn.map(({ lines }) => {
      const plot = drawLines(lines, now, frame);
      const spikeNotes = now.split || lines.length > 8 ? 0 : Math.floor(width / 170);
      annotate(plot, { unnamed, choosy: small || lines.length > 12, notes: spikeNotes });
      return plot;
    });
    return { made, across };
  }

  /**
   * @param {Scale} now
   * @param {string[]} captions
   */
  function draw(now, captions) {
    const room = plots.clientWidth;
    const height = Math.max(300, Math.min(room * 0.9, innerHeight - 440, 520));
    const { made, across } = drawPanels(now, { width: room, height });
    made.forEach(shadeOpenSpan);
    const focused = cursors.findIndex(({ frame }) => frame === document.activeElement);
    const position = cursors[focused]?.position();
    cursors = drawn.map(({ name, group, volume, lines }, place) => {
      const about = lines.map((line) => line.name).join("; ");
      const title = [name, about, subtitle.textContent].filter(Boolean).join(". ");
      const open = ofWords ? undefined : opener(group);
      return interactive(made[place], now, {
        title,
        volume,
        open,
        reveal: () => reveal(articles.element),
      });
    });
    plots.style.gridTemplateColumns = `repeat(${across}, minmax(0, 1fr))`;
    fill(
      plots,
      drawn.map(({ name }, at) =>
        h("div", {}, name && h("h3", {}, h("bdi", {}, name)), cursors[at].frame),
      ),
    );
    cursors[focused]?.resume(position);
    fill(strip, study.periods.period.length > 2 && zoomStrip(now.window, room));
    fill(note, [...captions, notes(now, made)].filter(Boolean).join(" "));
  }

  /**
   * @param {Topic[]} topics
   * @param {Term[]} terms
   * @param {Pens} pens
   */
  async function update(topics, terms = [], pens = (topic) => penOf(topic, topics)) {
    const [isLatest, now] = [startUpdate(), current()];
    settings.show(now, topics);
    const [all] = await Promise.all([panels(topics, pens, terms, now), picker.show(now)]);
    const lines = all[0]?.lines ?? [];
    const captions = await Promise.all([
      ...topics.filter(({ kind }) => kind === "subject").map(subjectCaption),
      envelope && lines.length ? addEnvelope(lines[0], now) : "",
      thinPeriodsNote(lines, now.window),
    ]);
    if (!isLatest()) return;
    drawn = all;
    fill(subtitle, axisTitle(now, { topics, words: terms.length > 0 }));
    zooming.show();
    draw(now, captions);
    await articles.update(topics, pens);
    if (revealing) reveal(articles.element);
    revealing = false;
  }

  const element = h(
    "figure",
    { class: "figure" },
    settings.element,
    picker.element,
    h("div", { class: "figure-head" }, subtitle, zooming.element),
    plots,
    strip,
    h("div", { class: "figure-foot" }, note, saving),
  );
  return { element, articles: articles.element, update, focus };
}

/**
 * Scroll just far enough to show the first articles, so that the chart stays in sight.
 * @param {HTMLElement} element
 */
function reveal(element) {
  const hidden =
    element.getBoundingClientRect().top + Math.min(300, innerHeight / 2.5) - innerHeight;
  if (hidden > 0) scrollBy(0, hidden);
}
