// Attach the names that a refit left without a topic.

import { choose } from "./chooser.js";

/** @import {Entry, Lost, Sheet} from "./sheet.js" */

/**
 * @param {Sheet} sheet
 * @param {(topic: number) => void} show
 */
export function chooseLostName(sheet, show) {
  const { entries } = sheet;
  choose(
    {
      title: "Lost names",
      about: "No topic of this model is close enough to the topics that you made these edits to.",
      search: "Search lost names and terms",
      verb: "offers its topics",
    },
    sheet.saved.lost.map((lost) => {
      const likeliest = entries.get(lost.likeliest[0])?.name;
      return {
        label: lost.name,
        tag: (!lost.keep && "dropped") || (lost.merge_into !== null && "merged"),
        note: likeliest ? `Most like “${likeliest}” · ${lost.terms}` : lost.terms,
        act: () => chooseTopic(sheet, lost, show),
      };
    }),
  );
}

/**
 * @param {Sheet} sheet
 * @param {Lost} lost
 * @param {(topic: number) => void} show
 */
function chooseTopic(sheet, lost, show) {
  const { entries } = sheet;
  const topics = [...new Set([...lost.likeliest, ...entries.keys()])].map((topic) => {
    const { name, auto_name, terms } = /** @type {Entry} */ (entries.get(topic));
    const replaces = name !== auto_name && lost.name !== lost.auto_name;
    const tags = [lost.likeliest.includes(topic) && "likely", replaces && "replaces your name"];
    return {
      label: name,
      tag: tags.filter(Boolean).join(" · "),
      note: terms,
      act: () => {
        sheet.attach(lost, topic);
        show(topic);
      },
    };
  });
  topics.splice(lost.likeliest.length, 0, {
    label: "Discard this name",
    tag: "",
    note: "It stays in the history.",
    act: () => sheet.attach(lost, null),
  });
  const [title, about] = [`Attach “${lost.name}” to`, `Its terms were: ${lost.terms}`];
  choose({ title, about, search: "Search names and terms", verb: "attaches" }, topics);
}
