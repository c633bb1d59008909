// Numbers and calls, as people read them.

import { element } from "./dom.js";

/** @import { Call } from "./types.js" */

/** @type {(value: number, lowest: number, highest: number) => number} */
export const clamp = (value, lowest, highest) => Math.min(Math.max(value, lowest), highest);

/** @type {(value: number, count: number) => string} */
const digits = (value, count) => String(Number(value.toPrecision(count)));

/** @param {number} hz */
export const hertz = (hz) => (hz < 1000 ? `${digits(hz, 4)} Hz` : `${digits(hz / 1000, 4)} kHz`);

/** @param {number} seconds */
export const duration = (seconds) => (seconds < 1 ? `${digits(seconds * 1000, 3)} ms` : `${digits(seconds, 4)} s`);

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {Call} call */
export const callName = (call) => (call.selection ? `${call.file}, selection ${call.selection}` : call.file);

/** @param {Call} call Its type, and a model's label. */
export const labelsOf = (call) => [call.call_type, call.predicted].filter(Boolean).join(" · ");

/** The number that stands beside each call's name: the one that the queue is ordered by. */
export const labels = { figure: /** @type {"reliability" | "score" | "label_probability"} */ ("reliability") };

/**
 * The parts of one line that names a call, in the queue or over a small picture.
 * @param {Call} call
 * @param {boolean} showsFigure
 */
export function callLabel(call, showsFigure) {
  const figure = (showsFigure && call[labels.figure]?.toFixed(2)) || "";
  const isFlagged = showsFigure && call.doubts.length > 0 && !call.review;
  return [
    element("span", { className: "name" }, element("bdi", {}, call.file)),
    element("span", { className: "selection" }, call.selection && `#${call.selection}`),
    element("span", { className: isFlagged ? "figure doubt" : "figure" }, isFlagged ? `⚑ ${figure}` : figure),
  ];
}
