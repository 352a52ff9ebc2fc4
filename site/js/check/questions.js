// The queue of questions as the page knows it. An answer counts here at once, and is sent with
// every request until the server has confirmed it.

import { ask, remembered, report } from "../local.js";

/** @typedef {"yes" | "no" | "skip"} Answer */
/**
 * @typedef {object} Question
 * @property {number} number
 * @property {string} id
 * @property {string | null} date
 * @property {string | null} title
 * @property {string | null} source
 * @property {string | null} speaker
 * @property {string | null} url
 * @property {string | null} [passage]
 * @property {boolean} [again]
 * @property {Answer | null} answer
 */
/** @typedef {{queue: Question[], recent: Question[], answered: number}} State */
/**
 * @typedef {object} Learnt What the server made of the answers.
 * @property {string} name
 * @property {string | false} about
 * @property {import("./progress.js").Progress} [progress] Never in an audit.
 * @property {number} [audit] Its size.
 * @property {string | null} [accuracy] Only once the audit is finished.
 */
/** @typedef {{key: string, question: Question, answer: Answer | null}} Reply */

const RETRY_AFTER_MS = 1000;
const MOST_REPLIES = 100; // in one request, whose length the server limits

export class Questions {
  /** @type {State & {revision: number}} */
  #saved = { revision: 0, queue: [], recent: [], answered: 0 };
  #unsaved = remembered("unsaved answers", /** @type {Reply[]} */ ([]));
  #updating = false;
  #outdated = false;
  #retry = 0;
  /** @type {Learnt | undefined} */
  learnt;
  /** Whether the last request failed. */
  failing = false;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.redraw = redraw;
  }

  /** @returns {State} */
  get state() {
    let { queue, recent } = this.#saved;
    for (const { question, answer } of this.#unsaved.value) {
      const isOther = (/** @type {Question} */ { number }) => number !== question.number;
      [queue, recent] = [queue.filter(isOther), recent.filter(isOther)];
      if (answer) recent.push({ ...question, answer });
      else queue.unshift({ ...question, answer });
    }
    const answered = this.#saved.answered + recent.length - this.#saved.recent.length;
    return { queue, recent, answered };
  }

  get unsaved() {
    return this.#unsaved.value.length;
  }

  /** Whether `learnt` and the queue are yet to take in an answer. */
  get busy() {
    return this.unsaved > 0 || this.#updating;
  }

  /**
   * @param {Question} question
   * @param {Answer | null} answer With null, its answer is taken back.
   */
  reply(question, answer) {
    this.#unsaved.value = [...this.#unsaved.value, { key: crypto.randomUUID(), question, answer }];
    report("Saving…");
    this.sync();
  }

  /** Save what is unsaved, then have the server learn. A failure is tried again. */
  async sync() {
    try {
      if (this.unsaved) await this.#save();
      await this.#update();
    } catch (error) {
      this.failing = true;
      const { message } = /** @type {Error} */ (error);
      report(this.unsaved ? `Not saved: ${message}` : message, true);
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.sync(), RETRY_AFTER_MS);
    }
    this.redraw();
  }

  async #save() {
    const sent = this.#unsaved.value.slice(0, MOST_REPLIES);
    const replies = sent.map((reply) => ({ ...reply, question: reply.question.number }));
    this.#take(await ask("answer", { replies }));
    this.#unsaved.value = this.#unsaved.value.filter((reply) => !sent.includes(reply));
    if (sent.length === MOST_REPLIES && this.unsaved) await this.#save();
    if (this.unsaved) return;
    this.failing = false;
    report("Saved to checks.csv");
  }

  /** One update runs at a time, and the next takes in every answer that was given meanwhile. */
  async #update() {
    this.#outdated = true;
    if (this.#updating) return;
    this.#updating = true;
    try {
      while (this.#outdated) {
        this.#outdated = false;
        const update = await ask("update", {});
        if (!this.unsaved && (this.failing || !this.learnt)) {
          this.failing = false;
          report("Each answer is saved to checks.csv at once.");
        }
        this.learnt = update;
        this.#take(update);
        this.redraw();
      }
    } finally {
      this.#updating = false;
    }
  }

  /** @param {State & {revision: number}} saved */
  #take(saved) {
    if (saved.revision > this.#saved.revision) this.#saved = saved;
  }
}
