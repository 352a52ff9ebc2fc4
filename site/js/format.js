// Dates are calendar days: they are read and written in UTC, so March is March everywhere.

import { format, utcFormat } from "d3";

/** @import {Article, Unit} from "./contract.js" */

export const whole = format(",.0f");

/** @param {number} share */
export function percent(share) {
  // Rounded, these would say "all" and "none".
  if (share >= 0.995 && share < 1) return ">99%";
  if (share > 0 && share < 0.00005) return "<0.01%";
  return format(share === 0 || share >= 0.0995 ? ".0%" : share >= 0.00995 ? ".1%" : ".2%")(share);
}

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
  return [speaker ?? source ?? "Untitled", date && dateName(date)].filter(Boolean).join(", ");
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
