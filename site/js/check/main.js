// Say by keyboard which articles belong to a subject: yes, no, skip, undo.

import { block, fill, h } from "../dom.js";
import { counted, headline, whole } from "../format.js";
import { actionFor, ask, byId, keyButtons, remembered, report } from "../local.js";
import { followTheme } from "../theme.js";
import { articleOf } from "./article.js";
import { progressOf } from "./progress.js";
import { Questions } from "./questions.js";

/** @import {Answer, Learnt, Question} from "./questions.js" */

const LISTED = 8;

const questions = new Questions(draw);

/** @type {Question | undefined} Only the person's own keys change it, so none answers for another. */
let current;
const wantsText = remembered("whole text", false);
/** @type {Map<string, string | undefined>} By article. A text that is on its way is undefined. */
const texts = new Map();
/** @type {Map<string, string>} */
const drawnFrom = new Map();

/**
 * Draw a part of the page if its data has changed, so that it keeps its scroll and its selection.
 * @param {string} id
 * @param {unknown} data
 * @param {() => import("../dom.js").Content} content
 */
function drawPart(id, data, content) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(id) === key) return;
  drawnFrom.set(id, key);
  fill(byId(id), content());
  byId(id).scrollTop = 0;
  byId(id).querySelector("mark")?.scrollIntoView({ block: "center" });
}

/** @param {Question} question */
function textOf({ id, number }) {
  if (!texts.has(id)) {
    texts.set(id, undefined);
    ask("text", { question: number }).then(
      ({ text }) => {
        texts.set(id, text);
        draw();
      },
      ({ message }) => {
        texts.delete(id);
        report(message, true);
      },
    );
  }
  return texts.get(id);
}

/** @param {Learnt} learnt */
function ending({ audit, accuracy }) {
  if (questions.busy || questions.failing) return ["One moment…"];
  const next = "Stop the command with Ctrl-C. `newstide build` then brings the site up to date.";
  if (audit === undefined) return ["No article is left to check", next];
  return ["The audit is finished", accuracy ?? "", next];
}

/**
 * @param {Learnt} learnt
 * @param {Question[]} queue
 */
function drawArticle(learnt, queue) {
  const question = current;
  if (!question) {
    const [title, ...lines] = ending(learnt);
    const paragraphs = lines.map((line) => h("p", { class: "text" }, line));
    return drawPart("article", [title, lines], () =>
      h("section", {}, h("h2", {}, title), paragraphs),
    );
  }
  const [text] =
    wantsText.value || learnt.audit ? [question, ...queue.slice(0, 4)].map(textOf) : [];
  drawPart("article", [question.number, text !== undefined], () => articleOf(question, text));
}

/** @param {Question[]} recent */
function recentOf(recent) {
  const latest = recent.filter(({ id }, at) => recent.findLastIndex((q) => q.id === id) === at);
  const items = latest.slice(-LISTED).map((question) => {
    const answer = h("b", { class: `tag ${question.answer}` }, question.answer);
    const attributes = { type: "button", onclick: () => takeBack(question) };
    return h("li", {}, h("button", attributes, answer, h("span", {}, headline(question))));
  });
  const list = h("ol", {}, items.reverse());
  return items.length > 0 && block("Your last answers", "Choose one to answer it again.", list);
}

/** @param {number} size */
const auditOf = (size) =>
  block(
    "Audit",
    `${counted(size, "article")}, drawn at random. The line never learns from these answers.`,
    h("progress", { value: questions.state.answered, max: size, "aria-label": "Answered" }),
    h("p", {}, "Judge each article by its meaning. The result is shown after the last one."),
  );

function draw() {
  const { learnt } = questions;
  if (!learnt) return;
  const { queue, recent, answered } = questions.state;
  const { name, about, audit, progress } = learnt;
  current ??= queue[0];
  document.title = `${progress ? "Check" : "Audit"}: ${name}`;
  drawPart("title", name, () => `Is this article about “${about || name}”?`);
  drawArticle(learnt, queue);
  drawPart(
    "recent",
    recent.map(({ number, answer }) => [number, answer]),
    () => recentOf(recent),
  );
  if (progress) {
    fill(byId("tally"), `${counted(progress.checks, "answer")} · ${whole(progress.yes)} yes`);
    drawPart("progress", progress, () => progressOf(progress));
  } else if (audit) {
    fill(byId("tally"), `${whole(Math.min(answered + 1, audit))} of ${whole(audit)}`);
    drawPart("progress", answered, () => auditOf(audit));
  }
  drawPart("keys", !progress, () => keyButtons(progress ? actions : actions.slice(0, -1)));
  for (const key of byId("keys").querySelectorAll("button")) key.disabled = questions.failing;
  byId("article").ariaBusy = String(!current && questions.busy);
}

/**
 * @param {Question | undefined} question
 * @param {Answer | null} answer
 */
function reply(question, answer) {
  if (!question || questions.failing) return;
  questions.reply(question, answer);
  current = undefined;
  draw();
  byId("article").focus(); // so that Space and the arrows scroll it, and press no button
}

/** @param {Question | undefined} question */
const takeBack = (question) => reply(question, null);

function toggleText() {
  wantsText.value = !wantsText.value;
  draw();
  byId("article").focus();
}

/** @type {import("../local.js").Action[]} */
const actions = [
  [["y"], "Yes", () => reply(current, "yes")],
  [["n"], "No", () => reply(current, "no")],
  [["s"], "Skip", () => reply(current, "skip")],
  [["u"], "Undo", () => takeBack(questions.state.recent.at(-1))],
  [["t"], "Whole text", toggleText],
];

addEventListener("keydown", (event) => {
  const act = actionFor(event, actions);
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act(); // a key that is held down answers once
});
addEventListener("focus", () => questions.sync()); // another tab may have gone on
addEventListener("beforeunload", (event) => {
  if (questions.failing && questions.unsaved) event.preventDefault();
});

followTheme(() => {
  drawnFrom.delete("progress");
  draw();
});
byId("article").focus();
questions.sync();
