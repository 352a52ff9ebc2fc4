// Dates are calendar days: they are read and written in UTC, so March is March everywhere.

import { format, utcFormat } from "d3";

/** @import {Article, Unit} from "./contract.js" */

export const whole = format(",.0f");

/** @param {number} share It is given to two significant digits. */
export function percent(share) {
  // Rounded, this would say "all".
  if (share >= 0.995 && share < 1) return ">99%";
  return format(share === 0 || share >= 1 ? ".0%" : ".2p")(share);
}

/** @param {number} count Weights add up to fractions, which keep two significant digits. */
export const weighted = (count) =>
  format(Number.isInteger(count) ? ",d" : count < 1 ? ".2r" : ",.1f")(count);

const RTL = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{1e800}-\\u{1efff}";
const REORDERS = new RegExp(`[${RTL}\\p{Bidi_Control}]`, "u");
const RTL_RUN = new RegExp(`[${RTL}](?:[${RTL} ]*[${RTL}])?`, "gu");

/**
 * A name to put in a line of other text, whose order one written right to left would upset.
 * @param {string} name
 */
export const isolated = (name) => (REORDERS.test(name) ? `\u2068${name}\u2069` : name);

/** @param {string} sentence An English one, which has names somewhere in it. */
export const namesIsolated = (sentence) => sentence.replace(RTL_RUN, isolated);

/**
 * @param {unknown[]} parts Those that are empty or false are left out.
 * @param {string} separator
 */
export const joined = (parts, separator) =>
  parts
    .filter(Boolean)
    .map((part) => isolated(String(part)))
    .join(separator);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const capitalised = (text) => text.replace(/^./u, (first) => first.toUpperCase());

/** @param {string | null} text */
export function dateName(text) {
  if (!text) return "Undated";
  return text.length === 4
    ? text
    : utcFormat(text.length === 7 ? "%b %Y" : "%b %-d, %Y")(new Date(text));
}

/**
 * @param {string} label
 * @param {Unit} unit
 */
export function periodName(label, unit) {
  if (unit === "quarter") return label.split("-").reverse().join(" ");
  return `${unit === "week" ? "Week of " : ""}${dateName(label)}`;
}

/** @param {Pick<Article, "title" | "speaker" | "source" | "date">} article */
export function headline({ title, speaker, source, date }) {
  if (title?.trim()) return title;
  return joined([speaker ?? source ?? "Untitled", date && dateName(date)], ", ");
}

/**
 * The name of a group, such as a source. The articles that have none are a group too.
 * @param {string} name
 * @param {string} by
 */
export const groupName = (name, by) => name || `No ${by} given`;

/**
 * The plural of a column that the user named is unknown, so its values are just groups.
 * @param {number} count
 * @param {string} by
 */
export const otherGroups = (count, by) =>
  counted(count, `other ${["source", "section"].includes(by) ? by : "group"}`);

/**
 * @param {string} text
 * @param {number} most
 */
export function shortened(text, most) {
  const characters = [...text];
  if (characters.length <= most) return text;
  return `${characters
    .slice(0, most - 1)
    .join("")
    .trimEnd()}…`;
}
