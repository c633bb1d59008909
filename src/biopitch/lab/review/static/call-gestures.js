// What the pointer does to a call: select a span, follow a voice, draw, or move an edge of the box.

import { screen, shownNow, shownToEdit, switches } from "./call-state.js";
import { spanOf, strokeAt } from "./contour.js";
import { editCall } from "./edits.js";
import { sidesOf } from "./marks.js";
import { watchPointer } from "./pointer.js";

/** @import { Shown } from "./call-state.js" */
/** @import { Plot } from "./plot.js" */
/** @import { Drag } from "./pointer.js" */
/** @import { Box, Call, Point } from "./types.js" */

const GRASP_PX = 5; // from a line, to take hold of it
const CLICK_PX = 10; // by which a click may miss a voice
const SNAP_PX = 12; // by which a drawn line may move onto a ridge
/** @type {(keyof Box)[]} */
const EDGES = ["begin_s", "end_s", "low_hz", "high_hz"];

const isTime = (/** @type {keyof Box} */ edge) => edge.endsWith("_s");

/**
 * Only an edge that is in view can be grasped.
 * @param {Plot} plot
 * @param {Call} call
 * @param {Point} point
 */
function edgeAt(plot, call, point) {
  const sides = sidesOf(plot, call);
  const isAlong = point.x > sides.begin_s - GRASP_PX && point.x < sides.end_s + GRASP_PX;
  if (!isAlong || point.y < sides.high_hz - GRASP_PX || point.y > sides.low_hz + GRASP_PX) return undefined;
  return EDGES.find((edge) => {
    const [x, y] = isTime(edge) ? [sides[edge], point.y] : [point.x, sides[edge]];
    return plot.holds(x, y) && Math.hypot(x - point.x, y - point.y) <= GRASP_PX;
  });
}

/**
 * @param {Plot} plot
 * @param {Shown} shown
 * @param {Point} point
 */
function strokeUnder(plot, shown, point) {
  return switches.contour ? strokeAt(plot, shown.detail.contour, point, GRASP_PX) : undefined;
}

/**
 * @param {Plot} plot
 * @param {Shown} shown
 * @param {Point} point
 */
function cursorAt(plot, shown, point) {
  if (switches.pen) return "cell";
  const edge = edgeAt(plot, shown.call, point);
  if (edge) return isTime(edge) ? "ew-resize" : "ns-resize";
  return strokeUnder(plot, shown, point) ? "pointer" : "crosshair";
}

/**
 * @param {Point} start
 * @returns {Drag}
 */
function selecting(start) {
  const before = screen.span;
  return {
    move(point) {
      screen.span = [Math.min(start.time, point.time), Math.max(start.time, point.time)];
    },
    finish() {},
    cancel() {
      screen.span = before;
    },
  };
}

/**
 * The line stays on the screen until its edit has been answered.
 * @param {Plot} plot
 * @param {Call} call
 * @param {Point} start
 * @returns {Drag}
 */
function drawing(plot, call, start) {
  const sketch = { time_s: [start.time], f0_hz: [start.hz] };
  const snap = { snap_hz: switches.snap ? SNAP_PX * plot.hzPerPixel : 0, window_s: plot.picture?.windowS };
  const cancel = () => {
    if (screen.sketch === sketch) screen.sketch = null;
    plot.redraw();
  };
  screen.sketch = sketch;
  return {
    move(point) {
      // Going back over the line rubs it out, since a contour has one pitch at a time.
      const direction = Math.sign(point.time - start.time);
      const nKept = 1 + sketch.time_s.slice(1).filter((time) => direction * (time - point.time) < 0).length;
      sketch.time_s.splice(nKept, Infinity, point.time);
      sketch.f0_hz.splice(nKept, Infinity, point.hz);
    },
    finish() {
      editCall(call, "draw", { action: "draw", time_s: sketch.time_s, hz: sketch.f0_hz, ...snap }).then(cancel);
    },
    cancel,
  };
}

/**
 * @param {Plot} plot
 * @param {Call} call
 * @param {keyof Box} edge
 * @returns {Drag}
 */
function movingEdge(plot, call, edge) {
  /** @type {Box} */
  const box = { ...call };
  const cancel = () => {
    if (screen.movedBox === box) screen.movedBox = null;
    plot.redraw();
  };
  screen.movedBox = box;
  return {
    move(point) {
      box[edge] = isTime(edge) ? point.time : point.hz;
    },
    finish: () => editCall(call, "move the box", { action: "edge", edge, to: box[edge] }).then(cancel),
    cancel,
  };
}

/**
 * @param {Plot} plot
 * @param {Shown} shown
 * @param {Point} point
 */
function click(plot, shown, point) {
  const stroke = strokeUnder(plot, shown, point);
  const [begin, end] = screen.span ?? [shown.call.begin_s, shown.call.end_s];
  if (stroke) {
    screen.span = spanOf(shown.detail.contour, stroke);
  } else if (point.time < begin || point.time > end) {
    screen.span = null;
  } else {
    const place = { time_s: point.time, hz: point.hz, span: screen.span, window_s: plot.picture?.windowS };
    const reach = { reach_s: GRASP_PX * plot.secondsPerPixel, reach_hz: CLICK_PX * plot.hzPerPixel };
    editCall(shown.call, "follow a voice", { action: "follow", ...place, ...reach });
  }
}

/** @param {Plot} plot */
export function startCallGestures(plot) {
  watchPointer(plot, {
    onHover(point) {
      const shown = shownNow();
      screen.pointer = point;
      if (point && shown) plot.canvas.style.cursor = cursorAt(plot, shown, point);
    },
    onPress(start, event) {
      const shown = shownToEdit();
      if (!shown) return null;
      if (event.shiftKey || switches.pen) return { click() {}, drag: () => drawing(plot, shown.call, start) };
      const edge = edgeAt(plot, shown.call, start);
      if (edge) return { click() {}, drag: () => movingEdge(plot, shown.call, edge) };
      return { click: () => click(plot, shown, start), drag: () => selecting(start) };
    },
  });
}
