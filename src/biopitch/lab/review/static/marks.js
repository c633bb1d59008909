// What is drawn over a spectrogram. The colours stay apart for colour-blind eyes, and on black or white.

import { strokes } from "./contour.js";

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
  for (const { first, last } of strokes(contour)) {
    context.moveTo(plot.x(contour.time_s[first]) - 0.01, plot.y(times * contour.f0_hz[first])); // a lone frame is a dot
    for (let frame = first; frame <= last; frame += 1) {
      context.lineTo(plot.x(contour.time_s[frame]), plot.y(times * contour.f0_hz[frame]));
    }
  }
  context.stroke();
  context.restore();
}

/** A box's sides in pixels. A limit that is missing or out of sight lies at the plot's edge, where it can be grasped. */
export function sidesOf(plot, box) {
  const { top, height } = plot.area;
  return {
    begin_s: plot.x(box.begin_s),
    end_s: plot.x(box.end_s),
    high_hz: box.high_hz === null ? top + 1 : Math.max(top + 1, plot.y(box.high_hz)),
    low_hz: box.low_hz === null ? top + height - 1 : Math.min(top + height - 1, plot.y(box.low_hz)),
  };
}

export function drawBox(context, plot, box, { colour = COLOURS.box, width = 1, dash = [5, 4], label = "" } = {}) {
  const sides = sidesOf(plot, box);
  context.save();
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dash);
  context.strokeRect(sides.begin_s, sides.high_hz, sides.end_s - sides.begin_s, sides.low_hz - sides.high_hz);
  context.restore();
  if (label) drawLabel(context, label, sides.begin_s + 2, Math.max(sides.high_hz - 4, plot.area.top + 14), colour);
}

export function drawLabel(context, text, x, y, colour, textAlign = "left") {
  context.save();
  Object.assign(context, { strokeStyle: "#fff", fillStyle: colour, lineWidth: 3, lineJoin: "round", textAlign });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
  context.restore();
}

export function drawSpan(context, plot, [begin, end], colour = COLOURS.span) {
  context.fillStyle = colour;
  context.fillRect(plot.x(begin), plot.area.top, Math.max(1.5, plot.x(end) - plot.x(begin)), plot.area.height);
}
