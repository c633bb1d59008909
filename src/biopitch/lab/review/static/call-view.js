// The view of one call: it follows the queue, and the edits that the server has saved.

import { messageOf } from "./api.js";
import { callCommands } from "./call-commands.js";
import { drawHeading, drawOverCall } from "./call-drawing.js";
import { startCallGestures } from "./call-gestures.js";
import { screen, shownNow, viewingTime } from "./call-state.js";
import { showSuitableSpeed } from "./display.js";
import { afterPause, byId, byIdAs } from "./dom.js";
import { cancelGesture } from "./input.js";
import { FULL_SIZE, firstView, loadCall, loadCandidates, loadDetail, preload } from "./loader.js";
import { stop } from "./player.js";
import { LOADING, Plot } from "./plot.js";
import { onQueue, queue, upcoming } from "./queue.js";
import { callById, callsIn, onChange, store } from "./store.js";
import { Zoom } from "./zoom.js";

/** @import { Call, Detail, Tab } from "./types.js" */

const NEIGHBOURS_REACH = 10; // times a call's length, within which other calls are drawn
const section = byId("call-view");
/** @type {Plot} */
export const plot = new Plot(byIdAs("call-plot", HTMLCanvasElement), (context) => drawOverCall(context, plot));
let windowS = 0; // stays as the call was first shown, so that an edit does not change the picture under it
const zoom = new Zoom(plot, { size: FULL_SIZE, windowFor: () => windowS });
let isLoadingCandidates = false;

// Only for a call that is dwelt on, since the tracker has to run again for them.
const showCandidatesSoon = afterPause(500, async () => {
  const shown = shownNow();
  if (section.hidden || !shown) return;
  if (isLoadingCandidates) {
    showCandidatesSoon(); // a browser has few connections, and the next call needs them more
    return;
  }
  isLoadingCandidates = true;
  shown.candidates = await loadCandidates(shown.call).catch(() => []); // an edit that needs the tracker will say why
  isLoadingCandidates = false;
  if (screen.shown === shown) section.dataset.candidates = String(shown.candidates.length);
  plot.redraw();
});

/**
 * @param {Call} call
 * @param {Detail} detail
 */
function show(call, detail) {
  const reach = NEIGHBOURS_REACH * (call.end_s - call.begin_s);
  const neighbours = callsIn(call.file)
    .filter((other) => other.end_s > call.begin_s - reach && other.begin_s < call.end_s + reach)
    .filter((other) => other.id !== call.id && other.channel === call.channel && other.review !== "rejected");
  screen.shown = { call, detail, neighbours, candidates: [] };
  delete section.dataset.candidates;
  drawHeading(call);
  showSuitableSpeed(detail.view.speed);
  showCandidatesSoon();
  plot.draw();
  section.dataset.shown = `${call.id} ${call.revision}`.trim();
}

/** @param {string} message */
function showNothing(message) {
  screen.shown = null;
  delete section.dataset.shown;
  zoom.close(message);
  drawHeading(callById(queue.current));
}

const showLoadingSoon = afterPause(200, () => section.ariaBusy === "true" && showNothing(LOADING));

async function showCurrent() {
  const call = callById(queue.current);
  if (section.hidden) return;
  if (shownNow() && section.ariaBusy !== "true") {
    drawHeading(shownNow()?.call); // the sample hides some of it
    return;
  }
  stop();
  cancelGesture();
  viewingTime.reset();
  section.ariaBusy = String(call !== undefined);
  if (!call) {
    showNothing(store.calls.size ? "No calls match these filters." : "No calls. Press W to add some to a recording.");
    return;
  }
  showLoadingSoon();
  try {
    const { detail, picture } = await loadCall(call, FULL_SIZE);
    if (call.id !== queue.current) return;
    Object.assign(screen, { span: null, sketch: null, movedBox: null });
    windowS = detail.view.window_s;
    zoom.open(call, detail.recording, firstView(detail), picture);
    show(call, detail);
    if (call !== callById(call.id)) showEdited();
  } catch (error) {
    if (call.id !== queue.current) return;
    showNothing(messageOf(error));
  }
  section.ariaBusy = "false";
  viewingTime.begin();
  preload(upcoming(3), FULL_SIZE);
}

/**
 * Keep the zoom, unless the edit has taken the contour or the box out of sight.
 * @param {Call} call
 * @param {Detail} before
 * @param {Detail} after
 */
function keepInSight(call, before, after) {
  const { begin, end, high } = plot.view;
  const wanted = firstView(after);
  const highest = (/** @type {Detail} */ { contour }) => Math.max(0, ...contour.f0_hz.map(Number));
  if (highest(after) > Math.max(high, highest(before))) zoom.show({ high: wanted.high });
  if (after.view.end_s > before.view.end_s && call.end_s > end) zoom.show({ end: wanted.end });
  if (after.view.begin_s < before.view.begin_s && call.begin_s < begin) zoom.show({ begin: wanted.begin });
}

async function showEdited() {
  const call = callById(queue.current);
  if (!call) return;
  try {
    const detail = await loadDetail(call);
    const before = shownNow();
    if (!before || call !== callById(queue.current)) return;
    if (call.outsideChanges !== before.call.outsideChanges) viewingTime.begin();
    keepInSight(call, before.detail, detail);
    show(call, detail);
  } catch (error) {
    // The contour on the screen is no longer the call's.
    if (call === callById(queue.current)) showNothing(messageOf(error));
  }
}

startCallGestures(plot);
onQueue("current", showCurrent);
onChange((ids) => !section.hidden && ids.has(shownNow()?.call.id ?? "") && showEdited());

/** @type {Tab} */
export const callView = {
  section,
  key: "c",
  label: "Call",
  commands: callCommands(plot, zoom),
  gestures: [
    ["Click", "a voice to follow it, or the contour to select it"],
    ["Drag", "a span or a box edge"],
    ["Shift-drag", "to draw"],
    ["Wheel", "to zoom"],
  ],
  enter() {
    showNothing(LOADING);
    showCurrent();
  },
};
