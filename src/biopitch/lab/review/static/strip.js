// The whole of a recording in one strip: a tick for each call, and a frame around the part in view.

import { freshContext } from "./dom.js";
import { COLOURS } from "./marks.js";

/** @import { Call, View } from "./types.js" */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} durationS
 * @param {View} view
 * @param {Call[]} calls
 */
export function drawStrip(canvas, durationS, view, calls) {
  const context = freshContext(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const x = (/** @type {number} */ time) => (time / durationS) * width;
  context.fillStyle = "#eef1f4";
  context.fillRect(0, 0, width, height);
  for (const call of calls) {
    context.fillStyle = COLOURS[call.review || "unreviewed"];
    context.fillRect(x(call.begin_s), 7, Math.max(1, x(call.end_s) - x(call.begin_s)), height - 14);
  }
  context.lineWidth = 2;
  context.strokeRect(x(view.begin) + 1, 1, Math.max(3, x(view.end) - x(view.begin) - 2), height - 2);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(share: number) => void} onSeek Gets the share of the recording that lies before the pointer.
 */
export function watchStrip(canvas, onSeek) {
  /** @param {PointerEvent} event */
  const seek = (event) => onSeek((event.clientX - canvas.getBoundingClientRect().left) / canvas.clientWidth);
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    seek(event);
  });
  canvas.addEventListener("pointermove", (event) => event.buttons === 1 && seek(event));
}
