// topics.csv as the page knows it. An edit shows at once, and is saved in its turn.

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
/** @typedef {{version: string, model: string, entries: Entry[]}} Saved */
/** @typedef {(message: string, alarming?: boolean) => void} Report */

/**
 * @param {string} name
 * @param {object} [body]
 */
export async function ask(name, body) {
  const response = await fetch(name, body && { method: "POST", body: JSON.stringify(body) }).catch(
    () => {
      throw new Error("`newstide curate` has stopped. Start it again, and open its new address.");
    },
  );
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export class Sheet {
  /** @type {Change[]} */
  #unsaved = [];
  /** @type {Change[]} */
  #undoings = [];
  #queue = Promise.resolve();
  #unreadable = false;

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
    return this.#unsaved.length > 0;
  }

  /** @param {Change} change */
  edit(change) {
    const before = Object.entries(this.entries.get(change.topic) ?? {}).filter(
      ([key]) => key in change,
    );
    const undoing = /** @type {Change} */ (Object.fromEntries(before));
    if (before.every(([key, value]) => value === change[/** @type {keyof Change} */ (key)])) return;
    this.#undoings.push(undoing);
    this.#save(change);
  }

  /** Gives the topic that it restored, if there was an edit to undo. */
  undo() {
    const undoing = this.#undoings.pop();
    if (undoing) this.#save(undoing);
    return undoing?.topic;
  }

  /** Take up an edit made elsewhere. */
  look() {
    return this.#inTurn(async () => {
      const wasUnreadable = this.#unreadable;
      this.#unreadable = true;
      const now = await ask("sheet");
      this.#unreadable = false;
      if (now.version !== this.saved.version) {
        const changed = "topics.csv was changed elsewhere, and is shown as it is now.";
        this.report(this.busy ? `Not saved: ${changed}` : changed, this.busy);
        this.#restart(now);
      } else if (wasUnreadable) {
        this.report("topics.csv can be read again.");
      }
    });
  }

  build() {
    this.report("Building the site…");
    return this.#inTurn(async () => this.report(`The site is at ${(await ask("build", {})).page}`));
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.#queue = this.#queue.then(work).catch(({ message }) => this.report(message, true));
    return this.#queue;
  }

  /**
   * Neither a waiting edit nor an undoing may overwrite what was written elsewhere.
   * @param {Saved} saved
   */
  #restart(saved) {
    const refitted = saved.model !== this.saved.model;
    [this.saved, this.#unsaved, this.#undoings] = [saved, [], []];
    if (refitted) location.reload();
    else this.redraw();
  }

  /** @param {Change} change */
  #save(change) {
    this.#unsaved.push(change);
    this.report("Saving…");
    this.redraw();
    this.#inTurn(async () => {
      if (this.#unsaved[0] !== change) return;
      try {
        this.saved = await ask("edit", { version: this.saved.version, change });
        this.#unsaved.shift();
        if (!this.busy) this.report("Saved to topics.csv");
      } catch (error) {
        this.#restart(await ask("sheet").catch(() => this.saved));
        throw new Error(`Not saved: ${/** @type {Error} */ (error).message}`);
      }
    });
  }
}
