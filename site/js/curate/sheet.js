// topics.csv as the page knows it. An edit shows at once, and edits are saved one by one.

import { ask, remembered } from "../local.js";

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
/** @typedef {{topic?: number, undo?: () => void, also?: () => void}} Step */
/** @typedef {(message: string, alarming?: boolean) => void} Report */

const CHANGED_ELSEWHERE = "topics.csv was changed elsewhere, and is shown as it is now.";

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
  /** @type {Step[]} One for each action, even one that changed nothing or was refused. */
  #undoStack = [];
  #queue = Promise.resolve();
  #sending = 0; // changes that are not shown until they are saved
  #unreadable = false;
  /** Names that were typed but are not known to be saved. They outlast a reload. */
  #typed = remembered("unsaved names", /** @type {[number, string][]} */ ([]));
  /** @type {Map<number, string>} Those of them that are no longer on their way, by topic. */
  refused = new Map(this.#typed.value);

  /**
   * @param {Saved} saved
   * @param {() => void} redraw
   * @param {Report} report
   */
  constructor(saved, redraw, report) {
    this.saved = saved;
    this.redraw = redraw;
    this.report = report;
    for (const { topic, name } of saved.entries) {
      if (this.refused.get(topic) === name) this.refused.delete(topic);
    }
    this.#storeNames();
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
    if (has(entry, change)) return this.pass(change.topic);
    const cells = Object.entries(entry ?? {}).filter(([key]) => key in change);
    const before = /** @type {Change} */ ({ ...Object.fromEntries(cells), ...seen });
    /** @type {Step} */
    const step = { topic: change.topic, undo: () => this.#save(before, change) };
    this.#undoStack.push(step);
    this.#save(change, before, step);
  }

  /** @param {number} topic The action on it changed nothing, and so neither will its undo. */
  pass(topic) {
    this.#undoStack.push({ topic });
  }

  /** @param {() => void} also What else undoing the last action does. */
  onUndo(also) {
    Object.assign(this.#undoStack.at(-1) ?? {}, { also });
  }

  /** Returns the topic of the last action, if it had just one. */
  undo() {
    const last = this.#undoStack.pop();
    last?.also?.();
    if (last?.undo) last.undo();
    else this.report(last ? "That step had changed nothing." : "Nothing is left to undo.");
    return last?.topic;
  }

  /**
   * @param {number} topic
   * @param {string} name
   */
  keepRefused(topic, name) {
    this.refused.set(topic, name);
    this.#storeNames();
  }

  /** @param {number} topic */
  retry(topic) {
    const name = this.refused.get(topic);
    this.refused.delete(topic);
    this.#storeNames();
    this.edit({ topic, name });
    this.redraw();
  }

  /** @param {number} topic */
  discard(topic) {
    const name = this.refused.get(topic) ?? "";
    this.#undoStack.push({ topic, undo: () => this.keepRefused(topic, name) });
    this.refused.delete(topic);
    this.#storeNames();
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

  #storeNames() {
    const names = new Map(this.refused);
    for (const { topic, name } of this.#unsaved) if (name) names.set(topic, name);
    this.#typed.value = [...names];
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
    /** @type {number | undefined} */
    let number;
    /** @type {Step} It is there at once, so that a quick undo takes back no earlier action. */
    const step = { undo: () => this.#send("restore", () => number !== undefined && { number }) };
    if (undoable) this.#undoStack.push(step);
    const stack = this.#undoStack;
    this.report("Saving…");
    this.#sending++;
    this.#enqueue(async () => {
      try {
        number = await this.#post(name, body, name !== "restore");
      } catch (error) {
        delete step.undo;
        throw error;
      } finally {
        this.#sending--;
      }
      // It came after whatever was done elsewhere meanwhile, so it can still be undone.
      if (stack !== this.#undoStack && stack.includes(step)) this.#undoStack.push(step);
      this.redraw();
      if (!this.busy) this.report("Saved to topics.csv");
    });
  }

  /**
   * The change is saved only while its cells are as they were `before`.
   * @param {Change} change
   * @param {Change} before
   * @param {Step} [step] It has nothing to undo if the change is refused.
   */
  #save(change, before, step) {
    const { topic, name } = change;
    const isSafe = () => {
      const entry = this.saved.entries.find((other) => other.topic === topic);
      return has(entry, before) || has(entry, change);
    };
    this.#unsaved.push(change);
    this.#storeNames();
    this.report("Saving…");
    this.redraw();
    this.#enqueue(async () => {
      if (this.#unsaved[0] !== change) return;
      try {
        await this.#post("edit", () => isSafe() && { change });
        if (name) this.refused.delete(topic);
        if (this.#unsaved.length + this.#sending === 1) this.report("Saved to topics.csv");
      } catch (error) {
        if (name) this.keepRefused(topic, name);
        delete step?.undo;
        throw error;
      } finally {
        this.#unsaved.shift();
        this.#storeNames();
        this.redraw();
      }
    });
  }
}
