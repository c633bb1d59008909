// The view of one call: it follows the queue, and the edits that the server has saved.

import { callCommands } from "./call-commands.js";
import { drawHeading, drawOverCall } from "./call-drawing.js";
import { startCallGestures } from "./call-gestures.js";
import { callInHand, shown } from "./call-state.js";
import { showSuitableSpeed } from "./display.js";
import { afterPause, byId } from "./dom.js";
import { FULL_SIZE, firstView, loadCall, loadCandidates, loadDetail, preload } from "./loader.js";
import { toast } from "./messages.js";
import { stop } from "./player.js";
import { Plot } from "./plot.js";
import { onQueue, queue, upcoming } from "./queue.js";
import { callsIn, onChange, store } from "./store.js";
import { Zoom } from "./zoom.js";

const section = byId("call-view");
export const plot = new Plot(byId("call-plot"), (context) => drawOverCall(context, plot));
let windowS = 0; // stays as the call was first shown, so that an edit does not change the picture under it
const zoom = new Zoom(plot, { size: FULL_SIZE, windowFor: () => windowS });
let isListening = false;

// Only for a call that is dwelt on, since the tracker has to run again for them.
const showCandidatesSoon = afterPause(500, async () => {
  const detail = shown.detail;
  if (section.hidden || !callInHand()) return;
  if (isListening) {
    showCandidatesSoon(); // a browser has few connections, and the next call needs them more
    return;
  }
  isListening = true;
  const candidates = await loadCandidates(shown.id).catch(() => []); // an edit that needs the tracker will say why
  isListening = false;
  if (shown.detail !== detail) return;
  shown.candidates = candidates;
  section.dataset.candidates = candidates.length;
  plot.redraw();
});

function showDetail(detail) {
  const call = store.calls.get(shown.id);
  const reach = 10 * (call.end_s - call.begin_s);
  const isNear = (other) => other.end_s > call.begin_s - reach && other.begin_s < call.end_s + reach;
  const isInPlay = (other) => other !== call && other.channel === call.channel && other.review !== "rejected";
  const neighbours = callsIn(call.file).filter((other) => isNear(other) && isInPlay(other));
  Object.assign(shown, { detail, neighbours, candidates: [] });
  delete section.dataset.candidates;
  drawHeading(call);
  showSuitableSpeed(detail.view.speed);
  showCandidatesSoon();
  plot.draw();
  section.dataset.shown = `${call.id} ${detail.revision}`.trim();
}

function showNothing(message) {
  Object.assign(shown, { id: null, detail: null });
  plot.message = message;
  zoom.open(null, null, null);
  drawHeading(store.calls.get(queue.current));
}

async function showCurrent() {
  const id = queue.current;
  if (section.hidden || callInHand()) return;
  stop();
  if (id === null) {
    showNothing(store.calls.size ? "No calls match these filters." : "No calls. Press W to add some to a recording.");
    return;
  }
  try {
    const { detail, picture } = await loadCall(id, FULL_SIZE);
    if (id !== queue.current) return;
    Object.assign(shown, { id, span: null, sketch: null, movedBox: null });
    windowS = detail.view.window_s;
    zoom.open(store.calls.get(id), detail.recording, firstView(detail), picture);
    showDetail(detail);
    if (detail.revision !== store.calls.get(id).revision) showEdited();
  } catch (error) {
    if (id === queue.current) showNothing(error.message);
  }
  preload(upcoming(3), FULL_SIZE);
}

/** Keep the zoom, unless the edit has taken the contour or the box out of sight. */
function keepInSight(before, after) {
  const { begin, end, high } = plot.view;
  const wanted = firstView(after);
  const call = store.calls.get(shown.id);
  const highest = ({ contour }) => contour.f0_hz.reduce((most, hz) => Math.max(most, hz), 0);
  if (highest(after) > Math.max(high, highest(before))) zoom.show({ high: wanted.high });
  if (after.view.end_s > before.view.end_s && call.end_s > end) zoom.show({ end: wanted.end });
  if (after.view.begin_s < before.view.begin_s && call.begin_s < begin) zoom.show({ begin: wanted.begin });
}

async function showEdited() {
  const id = shown.id;
  try {
    const detail = await loadDetail(id);
    if (id !== shown.id || detail.revision !== store.calls.get(id)?.revision) return;
    keepInSight(shown.detail, detail);
    showDetail(detail);
  } catch (error) {
    showNothing(error.message); // the contour on the screen is no longer the call's
    toast(error.message);
  }
}

startCallGestures(plot);
onQueue("current", showCurrent);
onChange((ids) => ids.has(shown.id) && callInHand() && showEdited());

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
    shown.id = null;
    showCurrent();
  },
};
