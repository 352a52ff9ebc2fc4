// Dates are calendar days: they are read and written in UTC, so March is March everywhere.

import { format, utcFormat } from "d3";

/** @import {Article, Unit} from "./contract.js" */

export const whole = format(",.0f");

/** @param {number} share */
export const percent = (share) =>
  format(share === 0 || share >= 0.0995 ? ".0%" : share >= 0.00995 ? ".1%" : ".2%")(share);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text `2001`, `2001-09` or `2001-09-11` */
export const day = (text) => new Date(`${`${text}-01-01`.slice(0, 10)}T00:00:00Z`);

/** @param {string | null} text */
export function dateName(text) {
  if (!text) return "Undated";
  return text.length === 4
    ? text
    : utcFormat(text.length === 7 ? "%b %Y" : "%b %-d, %Y")(day(text));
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
 * For matching: without case or accents.
 * @param {string} text
 */
export const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * Whether a folded text has every word of the query.
 * @param {string} query
 */
export function matcher(query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  return (/** @type {string} */ text) => words.every((word) => text.includes(word));
}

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
