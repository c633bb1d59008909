// Turn a plot's pointer events into hovers, clicks and drags.

import { beginGesture, cancelGesture, endGesture } from "./input.js";

/** @import { Plot } from "./plot.js" */
/** @import { Point } from "./types.js" */

/** @typedef {{ move: (point: Point) => void, finish: () => unknown, cancel: () => void }} Drag */
/** @typedef {{ click: () => void, drag: () => Drag }} Press What a press does, if the pointer stays or if it moves. */

const DRAG_PX = 6; // a hand moves less than this during a click
const REFOCUS_MS = 250;
let focusedAt = -REFOCUS_MS;

// The click that brings the window to the front is not meant as an edit.
window.addEventListener("focus", () => {
  focusedAt = performance.now();
});

/**
 * @param {Plot} plot
 * @param {object} handlers
 * @param {(point: Point | null) => void} handlers.onHover Gets null when the pointer leaves.
 * @param {(start: Point, event: MouseEvent) => Press | null} handlers.onPress Binds what follows to what is shown now.
 */
export function watchPointer(plot, { onHover, onPress }) {
  const canvas = plot.canvas;
  /** @type {{ start: Point, press: Press, isClick: boolean, drag?: Drag } | null} */
  let held = null;

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    const start = plot.pointOf(event);
    const press = event.button === 0 && plot.isOpen && start.isInside && onPress(start, event);
    if (!press) return;
    beginGesture(() => {
      held?.drag?.cancel();
      held = null;
      plot.redraw();
    });
    held = { start, press, isClick: performance.now() - focusedAt > REFOCUS_MS };
  });

  // The second click of a double click would act on what the first has changed. Only mouse events count clicks.
  canvas.addEventListener("mousedown", (event) => {
    if (held && event.detail > 1) held.isClick = false;
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!plot.isOpen) return;
    const point = plot.pointOf(event);
    if (held && Math.hypot(point.x - held.start.x, point.y - held.start.y) > DRAG_PX) held.drag ??= held.press.drag();
    held?.drag?.move(point);
    onHover(point.isInside ? point : null);
    plot.redraw();
  });

  canvas.addEventListener("pointerup", () => {
    const ended = held;
    held = null;
    endGesture();
    if (ended?.drag) ended.drag.finish();
    else if (ended?.isClick) ended.press.click();
    plot.redraw();
  });

  canvas.addEventListener("pointercancel", cancelGesture);
  canvas.addEventListener("pointerleave", () => {
    onHover(null);
    plot.redraw();
  });
}
