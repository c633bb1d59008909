// Numbers and calls, as people read them.

import { element } from "./dom.js";

export const clamp = (value, lowest, highest) => Math.min(Math.max(value, lowest), highest);

const digits = (value, count) => String(Number(value.toPrecision(count)));

export const hertz = (hz) => (hz < 1000 ? `${digits(hz, 4)} Hz` : `${digits(hz / 1000, 4)} kHz`);

export const duration = (seconds) => (seconds < 1 ? `${digits(seconds * 1000, 3)} ms` : `${digits(seconds, 4)} s`);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const callName = (call) => (call.selection ? `${call.file}, selection ${call.selection}` : call.file);

/** The parts of one line that names a call, in the queue or over a small picture. */
export function callLabel(call, showsReliability) {
  const score = showsReliability && call.reliability !== null ? call.reliability.toFixed(2) : "";
  const isFlagged = showsReliability && call.doubts.length > 0 && !call.review;
  return [
    element("span", { className: "name" }, element("bdi", {}, call.file)),
    element("span", { className: "selection" }, call.selection && `#${call.selection}`),
    element("span", { className: isFlagged ? "score doubt" : "score" }, isFlagged ? `⚑ ${score}` : score),
  ];
}
