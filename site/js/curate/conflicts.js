// Choose between two values that were given to one cell.

import { button, h } from "../dom.js";
import { openDialog } from "./dialog.js";

/** @import {Conflict, Entry, Sheet} from "./sheet.js" */

/**
 * @param {string} column
 * @param {Conflict["in_file"]} value
 * @param {Map<number, Entry>} entries
 */
function worded(column, value, entries) {
  if (column === "merge_into") {
    const target = entries.get(Number(value))?.name ?? `topic ${value}`;
    return value === null ? "Not merged" : `Merged into ${target}`;
  }
  if (value !== "") return String(value);
  return column === "name" || column === "kind" ? `The automatic ${column}` : "Empty";
}

/** @param {Sheet} sheet */
export function settleConflicts(sheet) {
  const [{ conflicts }, { entries }] = [sheet.saved, sheet];
  const fields = conflicts.map(({ topic, column, in_file, elsewhere }, at) =>
    h(
      "fieldset",
      {},
      h("legend", {}, `Topic ${topic}, ${column}`),
      h("p", { class: "note" }, entries.get(topic)?.terms),
      Object.entries({ file: in_file, elsewhere }).map(([value, cell]) =>
        h(
          "label",
          {},
          h("input", { type: "radio", name: `conflict-${at}`, value, required: true }),
          h("b", {}, worded(column, cell, entries)),
          h("span", { class: "note" }, value === "file" ? "in the saved file" : "as it was here"),
        ),
      ),
    ),
  );
  const onsubmit = () => {
    const chosen = new FormData(form);
    sheet.settle(
      conflicts,
      conflicts.map((_, at) => chosen.get(`conflict-${at}`) === "file"),
    );
  };
  const form = h(
    "form",
    { method: "dialog", onsubmit },
    fields,
    h("button", { type: "submit" }, "Keep these"),
    button("Cancel", () => dialog.close()),
  );
  const dialog = openDialog(
    "Choose which to keep",
    h("p", { class: "note" }, "The value that you do not choose stays in the history."),
    form,
  );
}
