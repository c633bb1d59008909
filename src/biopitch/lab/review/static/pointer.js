// Turn a plot's pointer events into hovers, clicks and drags.

const DRAG_PX = 4; // a hand moves less than this during a click
const REFOCUS_MS = 250;
let focusedAt = -REFOCUS_MS;

// The click that brings the window to the front is not meant as an edit.
window.addEventListener("focus", () => {
  focusedAt = performance.now();
});

/**
 * `onHover(point)` gets null when the pointer leaves. `onDrag(start, event)` is called as a drag begins, and
 * returns { move(point), finish() } for the rest of it.
 */
export function watchPointer(plot, { onHover, onClick, onDrag }) {
  const canvas = plot.canvas;
  let press = null;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !plot.view) return;
    canvas.setPointerCapture(event.pointerId);
    press = { start: plot.pointOf(event), event, isRefocus: performance.now() - focusedAt < REFOCUS_MS };
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!plot.view) return;
    const point = plot.pointOf(event);
    if (press && Math.hypot(point.x - press.start.x, point.y - press.start.y) > DRAG_PX) {
      press.drag ??= onDrag(press.start, press.event);
    }
    if (press?.drag) press.drag.move(point);
    onHover(point.isInside ? point : null);
    plot.redraw();
  });

  canvas.addEventListener("pointerup", () => {
    const ended = press;
    press = null;
    if (ended?.drag) ended.drag.finish();
    else if (ended?.start.isInside && !ended.isRefocus) onClick(ended.start);
    plot.redraw();
  });

  canvas.addEventListener("pointerleave", () => {
    onHover(null);
    plot.redraw();
  });
}
