// What the pointer does to a call: select a span, follow a voice, draw, or move an edge of the box.

import { callInHand, editCall, shown, switches } from "./call-state.js";
import { spanOf, strokeAt } from "./contour.js";
import { sidesOf } from "./marks.js";
import { watchPointer } from "./pointer.js";

const GRASP_PX = 5; // from a line, to take hold of it
const CLICK_PX = 10; // by which a click may miss a voice
const SNAP_PX = 12; // by which a drawn line may move onto a ridge

function edgeAt(plot, point) {
  const sides = sidesOf(plot, callInHand());
  const isBetween = (value, low, high) => value > low - GRASP_PX && value < high + GRASP_PX;
  if (!isBetween(point.x, sides.begin_s, sides.end_s) || !isBetween(point.y, sides.high_hz, sides.low_hz)) return null;
  const distance = (edge) => Math.abs(sides[edge] - (edge.endsWith("_s") ? point.x : point.y));
  return Object.keys(sides).find((edge) => distance(edge) <= GRASP_PX);
}

function strokeUnder(plot, point) {
  return switches.contour ? strokeAt(plot, shown.detail.contour, point, GRASP_PX) : undefined;
}

function cursorAt(plot, point) {
  if (switches.pen) return "cell";
  const edge = edgeAt(plot, point);
  if (edge) return edge.endsWith("_s") ? "ew-resize" : "ns-resize";
  return strokeUnder(plot, point) ? "pointer" : "crosshair";
}

/** Keep a gesture's trace on the screen until its edit has been answered. */
async function saveTrace(plot, trace, what, fields) {
  const drawn = shown[trace];
  await editCall(what, fields);
  if (shown[trace] === drawn) shown[trace] = null;
  plot.redraw();
}

function selecting(start) {
  return {
    move(point) {
      shown.span = [Math.min(start.time, point.time), Math.max(start.time, point.time)];
    },
    finish() {},
  };
}

function drawing(plot, start) {
  const sketch = { time_s: [start.time], f0_hz: [start.hz] };
  shown.sketch = sketch;
  return {
    move(point) {
      // Going back over the line rubs it out, since a contour has one pitch at a time.
      const direction = Math.sign(point.time - start.time);
      while (sketch.time_s.length > 1 && direction * (sketch.time_s.at(-1) - point.time) >= 0) {
        sketch.time_s.pop();
        sketch.f0_hz.pop();
      }
      sketch.time_s.push(point.time);
      sketch.f0_hz.push(point.hz);
    },
    finish() {
      const snap = { snap_hz: switches.snap ? SNAP_PX * plot.hzPerPixel : 0, window_s: plot.picture.windowS };
      saveTrace(plot, "sketch", "draw", { action: "draw", time_s: sketch.time_s, hz: sketch.f0_hz, ...snap });
    },
  };
}

function movingEdge(plot, edge) {
  const { begin_s, end_s, low_hz, high_hz } = callInHand();
  const box = { begin_s, end_s, low_hz, high_hz };
  shown.movedBox = box;
  return {
    move(point) {
      box[edge] = edge.endsWith("_s") ? point.time : point.hz;
    },
    finish() {
      saveTrace(plot, "movedBox", "move the box", { action: "box", box });
    },
  };
}

function click(plot, point) {
  const stroke = strokeUnder(plot, point);
  const call = callInHand();
  const [begin, end] = shown.span ?? [call.begin_s, call.end_s];
  if (stroke) {
    shown.span = spanOf(shown.detail.contour, stroke);
  } else if (point.time < begin || point.time > end) {
    shown.span = null;
  } else {
    const reach = { reach_s: GRASP_PX * plot.secondsPerPixel, reach_hz: CLICK_PX * plot.hzPerPixel };
    editCall("follow a voice", {
      action: "follow",
      time_s: point.time,
      hz: point.hz,
      span: shown.span,
      window_s: plot.picture.windowS,
      ...reach,
    });
  }
}

export function startCallGestures(plot) {
  watchPointer(plot, {
    onHover(point) {
      shown.pointer = point;
      if (point && callInHand()) plot.canvas.style.cursor = cursorAt(plot, point);
    },
    onClick(point) {
      if (callInHand() && !switches.pen) click(plot, point);
    },
    onDrag(start, event) {
      if (!callInHand()) return selecting(start);
      if (event.shiftKey || switches.pen) return drawing(plot, start);
      const edge = edgeAt(plot, start);
      return edge ? movingEdge(plot, edge) : selecting(start);
    },
  });
}
