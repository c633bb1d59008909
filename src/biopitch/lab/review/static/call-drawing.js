// Draw the call in the editor: its heading, and what lies over its spectrogram.

import { shown, switches } from "./call-state.js";
import { strokes } from "./contour.js";
import { byId, element } from "./dom.js";
import { callName, duration, hertz } from "./format.js";
import { COLOURS, drawBox, drawContour, drawLabel, drawSpan } from "./marks.js";
import { drawCursor } from "./player.js";
import { queue } from "./queue.js";
import { store } from "./store.js";

const GUIDES = [0.5, 2, 3]; // multiples of F0: sound at the half, or none at the others, suggests an octave error

export function drawHeading(call) {
  byId("call-title").textContent = call ? callName(call) : "";
  byId("call-state").textContent = call ? [call.review, call.reason].filter(Boolean).join(": ") : "";
  byId("call-state").className = call?.review ?? "";
  const facts = [];
  if (call) {
    facts.push(call.f0_median_hz === null ? "no pitch" : `median F0 ${hertz(call.f0_median_hz)}`);
    facts.push(` · ${duration(call.end_s - call.begin_s)}`);
    if (shown.detail?.recording.channels > 1) facts.push(` · channel ${call.channel}`);
  }
  if (call && !queue.isSample && call.review !== "corrected") {
    if (call.reliability !== null) facts.push(` · reliability ${call.reliability.toFixed(2)}`);
    if (call.doubts.length > 0) facts.push(" · ", element("b", { className: "doubt" }, call.doubts.join("; ")));
  }
  byId("call-facts").replaceChildren(...facts);
  // The shortest first: a species or an individual matters more than a path that would fill the line.
  const cells = (call?.cells ?? []).map((cell, column) => cell && `${store.columns[column]}: ${cell.slice(0, 200)}`);
  const stated = cells.filter(Boolean).sort((one, other) => one.length - other.length);
  Object.assign(byId("call-cells"), { textContent: stated.join(" · "), title: stated.join("\n") });
}

function drawCandidates(context, plot) {
  shown.candidates.forEach((candidate, place) => {
    drawContour(context, plot, candidate, { colour: COLOURS.candidate, width: 1.5 });
    const [longest] = strokes(candidate).sort((one, other) => other.last - other.first - (one.last - one.first));
    if (!longest) return;
    const middle = Math.round((longest.first + longest.last) / 2);
    const [x, y] = [plot.x(candidate.time_s[middle]), plot.y(candidate.f0_hz[middle])];
    drawLabel(context, String(place + 1), x, y + 22, COLOURS.box, "center");
  });
}

function drawReadout(context, plot) {
  const parts = [];
  if (shown.span) parts.push(`${duration(shown.span[1] - shown.span[0])} selected`);
  if (shown.pointer) parts.push(`${shown.pointer.time.toFixed(4)} s, ${hertz(shown.pointer.hz)}`);
  if (plot.picture) parts.push(`window ${duration(plot.picture.windowS)}`);
  drawLabel(context, parts.join(" · "), plot.area.left + plot.area.width - 6, plot.area.top + 15, "#4a555f", "right");
}

export function drawOverCall(context, plot) {
  const call = store.calls.get(shown.id);
  if (!call || !shown.detail) return;
  const { contour, tracked } = shown.detail;
  if (shown.span) drawSpan(context, plot, shown.span);
  for (const other of shown.neighbours) {
    drawBox(context, plot, other, { colour: COLOURS.other, dash: [2, 4], label: `#${other.selection}` });
  }
  drawBox(context, plot, shown.movedBox ?? call);
  if (switches.contour) {
    if (tracked) drawContour(context, plot, tracked, { colour: COLOURS.earlier, width: 1.5, dash: [1, 4] });
    drawCandidates(context, plot);
    drawContour(context, plot, contour, { colour: call.review === "rejected" ? COLOURS.rejected : COLOURS.contour });
  }
  if (switches.harmonics) {
    for (const times of GUIDES) drawContour(context, plot, contour, { width: 1, dash: [3, 5], times });
  }
  if (shown.sketch) drawContour(context, plot, shown.sketch, { colour: COLOURS.accepted });
  drawReadout(context, plot);
  drawCursor(context, plot);
}
