// Choose the groups to compare on one axis, such as two countries out of 200.

import { groups } from "../data.js";
import { button, h } from "../dom.js";
import { counted, groupName, joined, whole } from "../format.js";
import { penAt } from "../pens.js";
import { change, scale } from "../route.js";
import { asTyped, folded, matcher } from "../search.js";
import { chips } from "./chips.js";
import { finder } from "./finder.js";
import { chosenGroups } from "./panels.js";

/** @import {Scale} from "../route.js" */

const OFFERED = 60;

/** @param {string[]} names */
const compare = (names) => change({ groups: names, group: null });

/**
 * The groups that match and are not yet chosen: one of just that name, and then the largest.
 * @param {string} typed
 */
async function suggest(typed) {
  const { split: by, groups: chosen } = scale();
  if (!by) return [];
  const { names, articles } = await groups(by);
  const all = names
    .map((name, at) => ({ value: groupName(name, by), note: counted(articles[at], "article") }))
    .filter(({ value }) => !chosen.includes(value))
    .map((group) => ({ ...group, text: folded(group.value) }));
  const texts = all.map(({ text }) => text);
  const [matches, exact] = [matcher(asTyped(typed, texts)), folded(typed.trim())];
  return all
    .filter(({ text }) => text.startsWith(exact) || matches(text))
    .sort((a, b) => Number(b.text === exact) - Number(a.text === exact))
    .slice(0, OFFERED);
}

export function groupPicker() {
  const search = finder({
    suggest,
    choose: (name) => compare([...scale().groups, name]),
    none: "No other group has that name.",
  });
  const chosen = chips("Groups on the chart");
  const element = h("div", { class: "choosing", hidden: true }, search.element, chosen.element);
  return {
    element,
    /** @param {Scale} now */
    async show(now) {
      const by = now.split;
      const [index, known] = await Promise.all([by ? groups(by) : null, chosenGroups(now)]);
      element.hidden = !index;
      search.label(`Compare on one axis: any of ${whole(index?.names.length ?? 0)}`);
      const names = known.map(({ name }) => name);
      const gone = now.groups.filter((name) => !names.includes(name));
      chosen.show(
        names.map((name, place) => ({
          name,
          pen: penAt(place),
          remove: () => compare(names.filter((other) => other !== name)),
        })),
        names.length > 0 && button("Back to panels", () => compare([]), { class: "plain" }),
        gone.length > 0 &&
          h("span", { class: "note" }, `Not in this study: ${joined(gone, "; ")}.`),
      );
    },
  };
}
