// topics.csv as the page knows it. An edit shows at once, and edits are saved one by one.

import { ask } from "../local.js";

/**
 * @typedef {object} Entry
 * @property {number} topic
 * @property {string} name
 * @property {boolean} keep
 * @property {"general" | "person"} kind
 * @property {number | null} merge_into
 * @property {string} terms
 * @property {string} suggestion
 * @property {string} auto_name
 */
/** @typedef {Partial<Pick<Entry, "name" | "keep" | "kind" | "merge_into">> & {topic: number}} Change */
/** @typedef {Entry & {likeliest: number[]}} Lost */
/**
 * @typedef {object} Conflict
 * @property {number} topic
 * @property {string} column
 * @property {string | number | boolean | null} in_file
 * @property {string | number | boolean | null} elsewhere
 */
/** @typedef {{version: string, model: string, entries: Entry[], lost: Lost[], conflicts: Conflict[]}} Saved */
/** @typedef {(message: string, alarming?: boolean) => void} Report */

const CHANGED_ELSEWHERE = "topics.csv was changed elsewhere, and is shown as it is now.";
const REFUSED_NAMES = `refused names ${location.pathname}`;

const alike = (/** @type {unknown} */ a, /** @type {unknown} */ b) =>
  JSON.stringify(a) === JSON.stringify(b);

/**
 * @param {Entry | undefined} entry
 * @param {Change} change
 */
const has = (entry, change) =>
  Object.entries(change).every(
    ([key, value]) => entry?.[/** @type {keyof Change} */ (key)] === value,
  );

export class Sheet {
  /** @type {Change[]} */
  #unsaved = [];
  /**
   * The cells before an edit and after it, or the number of a version to go back to.
   * @type {([before: Change, after: Change] | number)[]}
   */
  #undoStack = [];
  #queue = Promise.resolve();
  #sending = 0; // changes that are not shown until they are saved
  #unreadable = false;
  /**
   * Names that were typed but not saved, by topic. They outlast a reload.
   * @type {Map<number, string>}
   */
  refused = new Map(JSON.parse(sessionStorage.getItem(REFUSED_NAMES) ?? "[]"));

  /**
   * @param {Saved} saved
   * @param {() => void} redraw
   * @param {Report} report
   */
  constructor(saved, redraw, report) {
    this.saved = saved;
    this.redraw = redraw;
    this.report = report;
  }

  /** @returns {Map<number, Entry>} */
  get entries() {
    const entries = new Map(this.saved.entries.map((entry) => [entry.topic, { ...entry }]));
    for (const change of this.#unsaved) Object.assign(entries.get(change.topic) ?? {}, change);
    return entries;
  }

  get busy() {
    return this.#unsaved.length + this.#sending > 0;
  }

  /**
   * @param {Change} change
   * @param {Partial<Change>} [seen] What the cells showed when the person began the edit.
   */
  edit(change, seen) {
    const entry = this.entries.get(change.topic);
    if (has(entry, change)) return;
    const cells = Object.entries(entry ?? {}).filter(([key]) => key in change);
    const before = /** @type {Change} */ ({ ...Object.fromEntries(cells), ...seen });
    this.#undoStack.push([before, change]);
    this.#save(change, before);
  }

  /** Returns the topic that it restored, if the last edit was to one topic. */
  undo() {
    const last = this.#undoStack.pop();
    if (typeof last === "number") this.#send("restore", () => ({ number: last }));
    if (!Array.isArray(last)) return undefined;
    this.#save(...last);
    return last[0].topic;
  }

  /**
   * @param {number} topic
   * @param {string} name
   */
  keepRefused(topic, name) {
    this.refused.set(topic, name);
    this.#storeRefused();
  }

  /** @param {number} topic */
  retry(topic) {
    const name = this.refused.get(topic);
    this.discard(topic);
    this.edit({ topic, name });
  }

  /** @param {number} topic */
  discard(topic) {
    this.refused.delete(topic);
    this.#storeRefused();
    this.redraw();
  }

  /**
   * @param {Lost} lost
   * @param {number | null} topic With null, the name is discarded.
   */
  attach(lost, topic) {
    const shown = this.entries.get(topic ?? NaN)?.name;
    const body = () => {
      const at = this.saved.lost.findIndex((other) => alike(other, lost));
      const now = this.saved.entries.find((entry) => entry.topic === topic)?.name;
      return at >= 0 && now === shown && { lost: at, topic };
    };
    this.#send("attach", body, true);
  }

  /** @param {number[]} topics They are dropped as one edit, unless one has changed meanwhile. */
  drop(topics) {
    const among = (/** @type {Entry[]} */ all) => all.filter(({ topic }) => topics.includes(topic));
    const cells = (/** @type {Entry} */ { name, keep, merge_into }) => [name, keep, merge_into];
    const shown = among([...this.entries.values()]).map(cells);
    this.#send(
      "drop",
      () => alike(shown, among(this.saved.entries).map(cells)) && { topics },
      true,
    );
  }

  /** @param {number | null} number With null, every edit is cleared. */
  restore(number) {
    this.#send("restore", () => ({ number }), true);
  }

  /**
   * @param {Conflict[]} conflicts
   * @param {boolean[]} file_wins
   */
  settle(conflicts, file_wins) {
    this.#send("settle", () => alike(conflicts, this.saved.conflicts) && { file_wins });
  }

  /** Show any edit that was made elsewhere. */
  poll() {
    return this.#enqueue(async () => {
      const wasUnreadable = this.#unreadable;
      this.#unreadable = true;
      const changed = await this.#refresh();
      this.#unreadable = false;
      if (changed) this.report(CHANGED_ELSEWHERE);
      else if (wasUnreadable) this.report("topics.csv can be read again.");
    });
  }

  build() {
    this.report("Building the site…");
    return this.#enqueue(async () => {
      const { page } = await ask("build", {});
      await this.#refresh();
      this.report(`The site is at ${page}`);
    });
  }

  /** @param {(versions: import("./history.js").Version[]) => void} show */
  history(show) {
    return this.#enqueue(async () => show((await ask("history")).versions));
  }

  /** @param {() => Promise<void>} work */
  #enqueue(work) {
    this.#queue = this.#queue.then(work).catch(({ message }) => this.report(message, true));
    return this.#queue;
  }

  #storeRefused() {
    sessionStorage.setItem(REFUSED_NAMES, JSON.stringify([...this.refused]));
  }

  /** Read the sheet again, and return whether anything that the page shows has changed. */
  async #refresh() {
    /** @type {Saved} */
    const now = await ask("sheet");
    const before = this.saved;
    this.saved = now;
    if (alike({ ...before, version: "" }, { ...now, version: "" })) return false;
    this.#undoStack = []; // an undo must not take back what was done elsewhere
    if (now.model === before.model) {
      this.redraw();
      return true;
    }
    for (const { topic, name } of this.#unsaved.splice(0)) if (name) this.keepRefused(topic, name);
    location.reload();
    return true;
  }

  /**
   * Post a request, and once more if the sheet had changed meanwhile.
   * @param {string} name
   * @param {() => object | false} body It gives false if what the person saw no longer holds.
   * @returns {Promise<number>} The number of the version that was replaced.
   */
  async #post(name, body, again = true) {
    const [{ version, model }, fields] = [this.saved, body()];
    try {
      if (!fields) throw new Error(CHANGED_ELSEWHERE);
      const { before, ...saved } = await ask(name, { version, ...fields });
      this.saved = saved;
      return before;
    } catch (error) {
      await this.#refresh().catch(() => {}); // the first error says more
      if (again && this.saved.version !== version && this.saved.model === model) {
        return this.#post(name, body, false);
      }
      throw new Error(`Not saved: ${/** @type {Error} */ (error).message}`);
    }
  }

  /**
   * Save a change that is not shown until the server has made it.
   * @param {string} name
   * @param {() => object | false} body
   */
  #send(name, body, undoable = false) {
    this.report("Saving…");
    this.#sending++;
    this.#enqueue(async () => {
      const before = await this.#post(name, body, name !== "restore").finally(
        () => this.#sending--,
      );
      if (undoable) this.#undoStack.push(before);
      this.redraw();
      if (!this.busy) this.report("Saved to topics.csv");
    });
  }

  /**
   * The change is saved only while its cells are as they were `before`.
   * @param {Change} change
   * @param {Change} before
   */
  #save(change, before) {
    const { topic, name } = change;
    const isSafe = () => {
      const entry = this.saved.entries.find((other) => other.topic === topic);
      return has(entry, before) || has(entry, change);
    };
    this.#unsaved.push(change);
    this.report("Saving…");
    this.redraw();
    this.#enqueue(async () => {
      if (this.#unsaved[0] !== change) return;
      try {
        await this.#post("edit", () => isSafe() && { change });
        if (name && this.refused.delete(topic)) this.#storeRefused();
        if (this.#unsaved.length + this.#sending === 1) this.report("Saved to topics.csv");
      } catch (error) {
        if (name) this.keepRefused(topic, name);
        this.#undoStack = this.#undoStack.filter(
          (step) => !Array.isArray(step) || step[1] !== change,
        );
        throw error;
      } finally {
        this.#unsaved.shift();
        this.redraw();
      }
    });
  }
}
