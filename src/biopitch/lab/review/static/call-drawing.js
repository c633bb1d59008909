// Draw the call in the editor: its heading, and what lies over its spectrogram.

import { screen, switches } from "./call-state.js";
import { strokes } from "./contour.js";
import { byId, element } from "./dom.js";
import { callName, duration, hertz, labelsOf } from "./format.js";
import { COLOURS, drawBox, drawContour, drawLabel, drawLegend, drawSpan } from "./marks.js";
import { drawCursor } from "./player.js";
import { queue } from "./queue.js";
import { store } from "./store.js";

/** @import { Plot } from "./plot.js" */
/** @import { Call, Contour } from "./types.js" */

const GUIDES = [0.5, 2, 3]; // multiples of F0: sound at the half, or none at the others, suggests an octave error
const LINES = {
  contour: { name: "contour", colour: COLOURS.contour },
  tracked: { name: "the tracker’s", colour: COLOURS.earlier, width: 1.5, dash: [1, 4] },
  candidate: { name: "other voices", colour: COLOURS.candidate, width: 1.5 },
  box: { name: "box", colour: COLOURS.box, width: 1, dash: [5, 4] },
  neighbour: { name: "other calls", colour: COLOURS.other, width: 1, dash: [2, 4] },
};

/** @param {Call} call */
function factsOf(call) {
  /** @type {(string | Node)[]} */
  const facts = [call.f0_median_hz === null ? "no pitch" : `median F0 ${hertz(call.f0_median_hz)}`];
  facts.push(` · ${duration(call.end_s - call.begin_s)}`);
  if (screen.shown && screen.shown.detail.recording.channels > 1) facts.push(` · channel ${call.channel}`);
  if (labelsOf(call)) facts.push(` · ${labelsOf(call)}`);
  if (queue.isSample || call.review === "corrected") return facts;
  if (call.reliability !== null) facts.push(` · reliability ${call.reliability.toFixed(2)}`);
  if (call.score !== null) facts.push(` · score ${call.score.toFixed(2)}`);
  if (call.doubts.length > 0) facts.push(" · ", element("b", { className: "doubt" }, call.doubts.join("; ")));
  return facts;
}

/** @param {Call | undefined} call */
export function drawHeading(call) {
  byId("call-title").textContent = call ? callName(call) : "";
  byId("call-state").textContent = call ? [call.review, call.reason].filter(Boolean).join(": ") : "";
  byId("call-state").className = call?.review ?? "";
  byId("call-facts").replaceChildren(...(call ? factsOf(call) : []));
  // The shortest first: a species or an individual matters more than a path that would fill the line.
  const cells = (call?.cells ?? []).map((cell, column) => cell && `${store.columns[column]}: ${cell.slice(0, 200)}`);
  const stated = cells.filter(Boolean).sort((one, other) => one.length - other.length);
  Object.assign(byId("call-cells"), { textContent: stated.join(" · "), title: stated.join("\n") });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Contour[]} candidates
 */
function drawCandidates(context, plot, candidates) {
  candidates.forEach((candidate, place) => {
    drawContour(context, plot, candidate, LINES.candidate);
    const [longest] = strokes(candidate).sort((one, other) => other.points.length - one.points.length);
    if (!longest) return;
    const [time, hz] = longest.points[Math.floor(longest.points.length / 2)];
    drawLabel(context, String(place + 1), plot.x(time), plot.y(hz) + 22, COLOURS.box, "center");
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 */
function drawReadout(context, plot) {
  const parts = [];
  if (screen.span) parts.push(`${duration(screen.span[1] - screen.span[0])} selected`);
  if (screen.pointer) parts.push(`${screen.pointer.time.toFixed(4)} s, ${hertz(screen.pointer.hz)}`);
  if (plot.picture) parts.push(`window ${duration(plot.picture.windowS)}`);
  drawLabel(context, parts.join(" · "), plot.area.left + plot.area.width - 6, plot.area.top + 15, "#4a555f", "right");
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 */
export function drawOverCall(context, plot) {
  if (!screen.shown) return;
  const { call, detail, candidates, neighbours } = screen.shown;
  if (screen.span) drawSpan(context, plot, screen.span);
  for (const other of neighbours) drawBox(context, plot, other, { ...LINES.neighbour, label: `#${other.selection}` });
  drawBox(context, plot, screen.movedBox ?? call, LINES.box);
  if (switches.contour) {
    if (detail.tracked) drawContour(context, plot, detail.tracked, LINES.tracked);
    drawCandidates(context, plot, candidates);
    drawContour(context, plot, detail.contour, call.review === "rejected" ? { colour: COLOURS.rejected } : {});
  }
  if (switches.harmonics) {
    for (const times of GUIDES) drawContour(context, plot, detail.contour, { width: 1, dash: [3, 5], times });
  }
  if (screen.sketch) drawContour(context, plot, screen.sketch, { colour: COLOURS.accepted });
  drawReadout(context, plot);
  drawCursor(context, plot);
}

drawLegend(byId("call-legend"), Object.values(LINES));
