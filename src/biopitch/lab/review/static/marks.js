// What is drawn over a spectrogram. The colours stay apart for colour-blind eyes, and on black or white.

import { strokes } from "./contour.js";
import { element } from "./dom.js";
import { clamp } from "./format.js";

/** @import { Plot } from "./plot.js" */
/** @import { Box, Contour, Span } from "./types.js" */
/** @typedef {{ colour?: string, width?: number, dash?: number[] }} Line */

const OUT_OF_SIGHT_PX = 20; // beyond the plot's border, where a side that is not in view is put

export const COLOURS = {
  contour: "#ff2d55",
  candidate: "#00a3e0",
  earlier: "#e69f00",
  box: "#0067a5",
  other: "#7b8794",
  span: "#0067a526",
  accepted: "#009e73",
  corrected: "#0067a5",
  rejected: "#9aa3ab",
  unreviewed: "#d98200",
};

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Contour} contour
 * @param {Line & { times?: number }} line
 */
export function drawContour(
  context,
  plot,
  contour,
  { colour = COLOURS.contour, width = 2, dash = [], times = 1 } = {},
) {
  context.save();
  Object.assign(context, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.setLineDash(dash);
  context.beginPath();
  for (const { points } of strokes(contour)) {
    context.moveTo(plot.x(points[0][0]) - 0.01, plot.y(times * points[0][1])); // a lone frame is a dot
    for (const [time, hz] of points) context.lineTo(plot.x(time), plot.y(times * hz));
  }
  context.stroke();
  context.restore();
}

/**
 * A box's sides in pixels. A limit that is missing or out of view lies outside the plot.
 * @param {Plot} plot
 * @param {Box} box
 */
export function sidesOf(plot, box) {
  const [above, below] = [plot.area.top - OUT_OF_SIGHT_PX, plot.area.top + plot.area.height + OUT_OF_SIGHT_PX];
  return {
    begin_s: plot.x(box.begin_s),
    end_s: plot.x(box.end_s),
    high_hz: box.high_hz === null ? above : clamp(plot.y(box.high_hz), above, below),
    low_hz: box.low_hz === null ? below : clamp(plot.y(box.low_hz), above, below),
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Box} box
 * @param {Line & { label?: string }} line
 */
export function drawBox(context, plot, box, { colour = COLOURS.box, width = 1, dash = [5, 4], label = "" } = {}) {
  const sides = sidesOf(plot, box);
  context.save();
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dash);
  context.strokeRect(sides.begin_s, sides.high_hz, sides.end_s - sides.begin_s, sides.low_hz - sides.high_hz);
  context.restore();
  if (label) drawLabel(context, label, sides.begin_s + 2, Math.max(sides.high_hz - 4, plot.area.top + 14), colour);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} colour
 */
export function drawLabel(context, text, x, y, colour, textAlign = "left") {
  context.save();
  Object.assign(context, { strokeStyle: "#fff", fillStyle: colour, lineWidth: 3, lineJoin: "round", textAlign });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Span} span
 */
export function drawSpan(context, plot, [begin, end], colour = COLOURS.span) {
  context.fillStyle = colour;
  context.fillRect(plot.x(begin), plot.area.top, Math.max(1.5, plot.x(end) - plot.x(begin)), plot.area.height);
}

/**
 * @param {HTMLElement} legend
 * @param {(Line & { name: string })[]} lines
 */
export function drawLegend(legend, lines) {
  for (const { name, colour, dash } of lines) {
    const sample = element("i");
    sample.style.borderTop = `2px ${dash?.length ? "dotted" : "solid"} ${colour}`;
    legend.append(element("span", {}, sample, name));
  }
}
