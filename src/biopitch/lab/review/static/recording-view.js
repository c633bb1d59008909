// The whole recording, to add a call that was missed, delete one that is false, and split or merge.

import { get, messageOf } from "./api.js";
import { display, displayCommands, showSuitableSpeed } from "./display.js";
import { byId, byIdAs, menuById, setOptions } from "./dom.js";
import { editCall, historyCommands, mergeWithNext, revert, split } from "./edits.js";
import { count, duration } from "./format.js";
import { cancelGesture } from "./input.js";
import { loadDetail } from "./loader.js";
import { COLOURS, drawBox, drawContour, drawLegend, sidesOf } from "./marks.js";
import { toast } from "./messages.js";
import { openView } from "./navigation.js";
import { drawCursor, stop, togglePlayback } from "./player.js";
import { LOADING, Plot } from "./plot.js";
import { watchPointer } from "./pointer.js";
import { goTo, onQueue, queue } from "./queue.js";
import { save } from "./saving.js";
import { callById, callsIn, onChange, store } from "./store.js";
import { drawStrip, watchStrip } from "./strip.js";
import { Zoom } from "./zoom.js";

/** @import { Drag } from "./pointer.js" */
/** @import { Box, Call, Contour, Point, Recording, Source, Tab, View } from "./types.js" */

const CALLS_IN_VIEW = 25; // the first view is this many times as long as a call
const BLIND_VIEW_SAMPLES = 2 ** 19; // and this long where there is no call to go by
const MOST_LABELS = 40; // more would run into each other
const SLIP_PX = 16; // a box that is smaller than this both ways was a click that slipped
const REACH_PX = 3; // by which a click may miss a box
const LINES = {
  "": { name: "not reviewed", colour: COLOURS.unreviewed, dash: [] },
  accepted: { name: "accepted", colour: COLOURS.accepted, dash: [] },
  corrected: { name: "corrected", colour: COLOURS.corrected, dash: [] },
  rejected: { name: "rejected", colour: COLOURS.rejected, dash: [3, 3] },
};

const section = byId("recording-view");
const [fileMenu, channelMenu] = ["recording-file", "recording-channel"].map(menuById);
const strip = byIdAs("recording-strip", HTMLCanvasElement);
export const plot = new Plot(byIdAs("recording-plot", HTMLCanvasElement), drawOver);
/** @param {View} view */
const windowFor = (view) => 0.4 * Math.sqrt((view.end - view.begin) / view.high); // about as sharp on both axes
const zoom = new Zoom(plot, { size: { columns: 1100, rows: 400 }, windowFor, onSharp: loadContours });
const state = {
  calls: /** @type {Call[]} */ ([]),
  contours: /** @type {Record<string, Contour>} */ ({}),
  newBoxes: /** @type {Set<Box>} */ (new Set()), // being drawn, or being saved
  selectedId: /** @type {string | null} */ (null),
  pointer: /** @type {Point | null} */ (null),
  speed: 1,
  opened: 0,
  asked: 0,
};

const isInView = (/** @type {Call} */ call) => call.end_s > plot.view.begin && call.begin_s < plot.view.end;
const selected = () => state.calls.find((call) => call.id === state.selectedId && plot.isOpen && isInView(call));

/** @param {CanvasRenderingContext2D} context */
function drawOver(context) {
  const inView = state.calls.filter(isInView);
  for (const call of inView) {
    const label = inView.length < MOST_LABELS ? `#${call.selection}` : "";
    drawBox(context, plot, call, { ...LINES[call.review], width: call.id === state.selectedId ? 3 : 1.25, label });
    const contour = state.contours[call.id];
    if (contour && call.review !== "rejected") drawContour(context, plot, contour, { width: 1.25 });
  }
  for (const box of state.newBoxes) drawBox(context, plot, box, { width: 2 });
  drawCursor(context, plot);
  if (zoom.sound) drawStrip(strip, zoom.sound.recording.duration_s, plot.view, state.calls);
}

async function loadContours() {
  if (!zoom.sound) return;
  const { source } = zoom.sound;
  const stretch = { ...source, begin_s: plot.view.begin, end_s: plot.view.end, top_hz: plot.view.high };
  state.asked += 1;
  const turn = state.asked;
  const inView = await get("contours", stretch).catch((error) => toast(error.message));
  if (turn !== state.asked || source !== zoom.sound?.source) return;
  Object.assign(state, inView ?? { contours: {} });
  showSuitableSpeed(state.speed);
  plot.draw();
  section.dataset.shown = source.file;
}

function listCalls() {
  if (!zoom.sound) return;
  const { source, recording } = zoom.sound;
  state.calls = callsIn(source.file).filter((call) => call.channel === source.channel);
  const kept = state.calls.filter((call) => call.review !== "rejected");
  byId("recording-facts").textContent = `${duration(recording.duration_s)}, ${count(kept.length, "call")}`;
  plot.redraw();
}

/**
 * @param {Call | undefined} call
 * @param {Recording} recording
 * @returns {Promise<View>}
 */
async function viewAround(call, { nyquist_hz }) {
  if (!call) return { begin: 0, end: BLIND_VIEW_SAMPLES / (2 * nyquist_hz), low: 0, high: nyquist_hz };
  const { view } = await loadDetail(call);
  const reach = (CALLS_IN_VIEW * (call.end_s - call.begin_s)) / 2;
  const high = callsIn(call.file).reduce((most, other) => Math.max(most, 1.5 * (other.f0_median_hz ?? 0)), view.top_hz);
  return { begin: call.begin_s - reach, end: call.end_s + reach, low: 0, high };
}

/**
 * @param {string} file
 * @param {Call} [call]
 */
async function openRecording(file, call, channel = call?.channel ?? 1) {
  state.opened += 1;
  const turn = state.opened;
  const keptView = file === zoom.sound?.source.file && !call ? plot.view : null;
  stop();
  cancelGesture();
  zoom.close(LOADING);
  delete section.dataset.shown;
  fileMenu.value = file;
  try {
    /** @type {Recording} */
    const recording = await get("recording", { file });
    const view = keptView ?? (await viewAround(call, recording));
    if (turn !== state.opened) return;
    const channels = Array.from({ length: recording.channels }, (_, index) => [`${index + 1}`, `Channel ${index + 1}`]);
    setOptions(channelMenu, channels);
    Object.assign(channelMenu, { value: String(channel), hidden: recording.channels === 1 });
    state.newBoxes.clear();
    zoom.open({ file, channel }, recording, view);
    listCalls();
  } catch (error) {
    if (turn === state.opened) zoom.close(messageOf(error));
  }
}

function showCurrent() {
  const call = callById(queue.current);
  state.selectedId = queue.current;
  if (selected()) plot.redraw();
  else if (call) openRecording(call.file, call);
  else if (!plot.isOpen && store.files.length > 0) openRecording(store.files[0]);
}

/** @param {Point} point */
function callAt(point) {
  const under = state.calls.filter((call) => {
    const { begin_s, end_s, high_hz, low_hz } = sidesOf(plot, call);
    const isAlong = point.x > begin_s - REACH_PX && point.x < end_s + REACH_PX;
    return isAlong && point.y > high_hz - REACH_PX && point.y < low_hz + REACH_PX;
  });
  const place = under.findIndex((call) => call.id === state.selectedId);
  return under.at((place + 1) % under.length); // clicks go round calls that overlap
}

/** @param {Point} point */
function selectAt(point) {
  const call = callAt(point);
  if (call) goTo(call.id);
}

/**
 * @param {Source} source
 * @param {Point} start
 * @returns {Drag}
 */
function boxing({ file, channel }, start) {
  const box = { begin_s: start.time, end_s: start.time, low_hz: start.hz, high_hz: start.hz };
  let last = start;
  const cancel = () => {
    state.newBoxes.delete(box);
    plot.redraw();
  };
  const add = async () => {
    state.selectedId = null; // a key that follows at once is not meant for the call before
    const edited = await save({ what: `add a call to ${file}` }, () => ({
      action: "add",
      file,
      box: { ...box, channel },
    }));
    const added = state.calls.find((call) => call.id === edited?.[0]);
    const hasMovedOn = section.hidden || state.selectedId !== null || [...state.newBoxes].at(-1) !== box;
    if (added && isInView(added) && !hasMovedOn) goTo(added.id);
  };
  state.newBoxes.add(box);
  return {
    move(point) {
      last = point;
      [box.begin_s, box.end_s] = [Math.min(start.time, point.time), Math.max(start.time, point.time)];
      [box.low_hz, box.high_hz] = [Math.min(start.hz, point.hz), Math.max(start.hz, point.hz)];
    },
    async finish() {
      if (Math.max(Math.abs(last.x - start.x), Math.abs(last.y - start.y)) < SLIP_PX) selectAt(start);
      else await add();
      cancel();
    },
    cancel,
  };
}

/** @param {(call: Call) => unknown} action */
const withSelected = (action) => () => {
  const call = selected();
  if (call) action(call);
  else toast("Click a call first.");
};

/** @param {Call} call */
function deleteCall(call) {
  state.selectedId = null; // so that a second Delete finds nothing
  editCall(call, "delete", { action: "delete" });
}

/** @param {Call} call */
function splitAtPointer(call) {
  if (state.pointer) split(call, [state.pointer.time, state.pointer.time]);
  else toast("Point where the call should be split, and press X.");
}

const openSelected = withSelected((call) => openView("c", () => goTo(call.id)));

function play() {
  if (zoom.sound) togglePlayback(plot, zoom.sound.source, [plot.view.begin, plot.view.end], display.speed(state.speed));
}

watchPointer(plot, {
  onHover(point) {
    state.pointer = point;
    plot.canvas.style.cursor = point && callAt(point) ? "pointer" : "crosshair";
  },
  onPress(start) {
    const source = zoom.sound?.source;
    return source ? { click: () => selectAt(start), drag: () => boxing(source, start) } : null;
  },
});
plot.canvas.addEventListener("dblclick", (event) => plot.isOpen && callAt(plot.pointOf(event)) && openSelected());
watchStrip(strip, (share) => {
  if (!zoom.sound) return;
  const [middle, half] = [share * zoom.sound.recording.duration_s, (plot.view.end - plot.view.begin) / 2];
  zoom.show({ begin: middle - half, end: middle + half });
});
fileMenu.addEventListener("change", () => openRecording(fileMenu.value, callsIn(fileMenu.value)[0]));
channelMenu.addEventListener("change", () => openRecording(fileMenu.value, undefined, Number(channelMenu.value)));
onQueue("current", () => !section.hidden && queue.isChosen && showCurrent());
onChange(() => {
  if (section.hidden) return;
  listCalls();
  loadContours();
});
drawLegend(byId("recording-legend"), Object.values(LINES));

/** @type {Tab} */
export const recordingView = {
  section,
  key: "w",
  label: "Whole recording",
  commands: [
    { keys: ["ArrowLeft"], shown: "←", label: "Earlier", repeats: true, run: () => zoom.scroll(-0.8) },
    { keys: ["ArrowRight"], shown: "→", label: "Later", repeats: true, run: () => zoom.scroll(0.8) },
    { keys: [" "], shown: "Space", label: "Play", run: play },
    { keys: ["Delete", "Backspace"], shown: "Del", label: "Delete the call", run: withSelected(deleteCall) },
    { keys: ["x"], label: "Split", run: withSelected(splitAtPointer) },
    { keys: ["m"], label: "Merge with next", run: withSelected(mergeWithNext) },
    { keys: ["t"], label: "Back to tracker’s", run: withSelected(revert) },
    { keys: ["Enter"], shown: "Enter", label: "Open the call", run: openSelected },
    ...historyCommands,
    ...zoom.commands(),
    ...displayCommands,
  ],
  gestures: [
    ["Drag", "a box to add a call"],
    ["Click", "a call to select it"],
    ["Wheel", "to zoom"],
    ["Shift-wheel", "to scroll"],
  ],
  enter() {
    const files = store.files.map((file) => [file, file]);
    setOptions(fileMenu, files);
    zoom.close(files.length > 0 ? LOADING : "No recording of this batch could be read.");
    showCurrent();
  },
};
