// The whole recording, to add a call that was missed or delete one that is false.

import { get } from "./api.js";
import { display, displayCommands, showSuitableSpeed } from "./display.js";
import { byId, setOptions } from "./dom.js";
import { count, duration } from "./format.js";
import { loadDetail } from "./loader.js";
import { COLOURS, drawBox, drawContour, sidesOf } from "./marks.js";
import { toast } from "./messages.js";
import { openView } from "./navigation.js";
import { drawCursor, stop, togglePlayback } from "./player.js";
import { Plot } from "./plot.js";
import { watchPointer } from "./pointer.js";
import { goTo, onQueue, queue } from "./queue.js";
import { save } from "./saving.js";
import { callsIn, onChange, store } from "./store.js";
import { drawStrip, watchStrip } from "./strip.js";
import { historyCommands, reject, revert } from "./verdicts.js";
import { Zoom } from "./zoom.js";

const CALLS_IN_VIEW = 25; // the first view is this many times as long as a call
const BLIND_VIEW_SAMPLES = 2 ** 19; // and this long where there is no call to go by
const [section, fileMenu, channelMenu] = ["recording-view", "recording-file", "recording-channel"].map(byId);
export const plot = new Plot(byId("recording-plot"), drawOver);
const windowFor = (view) => 0.4 * Math.sqrt((view.end - view.begin) / view.high); // about as sharp on both axes
const zoom = new Zoom(plot, { size: { columns: 1100, rows: 400 }, windowFor, onSharp: loadContours });
const state = { calls: [], contours: {}, newBox: null, speed: 1, opened: 0 };

const isInView = (call) => call.end_s > plot.view.begin && call.begin_s < plot.view.end;
const selected = () => state.calls.find((call) => call.id === queue.current);

function drawOver(context) {
  const inView = state.calls.filter(isInView);
  for (const call of inView) {
    const isRejected = call.review === "rejected";
    const style = { colour: COLOURS[call.review || "unreviewed"], width: call === selected() ? 3 : 1.25 };
    const label = inView.length < 40 ? `#${call.selection}` : "";
    drawBox(context, plot, call, { ...style, dash: isRejected ? [3, 3] : [], label });
    if (state.contours[call.id] && !isRejected) drawContour(context, plot, state.contours[call.id], { width: 1.25 });
  }
  if (state.newBox) drawBox(context, plot, state.newBox, { width: 2 });
  drawCursor(context, plot);
  drawStrip(byId("recording-strip"), zoom.recording.duration_s, plot.view, state.calls);
}

async function loadContours() {
  const [source, view] = [zoom.source, plot.view];
  const contours = await get("contours", { ...source, begin_s: view.begin, end_s: view.end }).catch(() => ({}));
  if (source !== zoom.source) return;
  state.contours = contours;
  plot.draw();
  section.dataset.shown = source.file;
}

function listCalls() {
  state.calls = callsIn(zoom.source.file).filter((call) => call.channel === zoom.source.channel);
  const kept = state.calls.filter((call) => call.review !== "rejected");
  byId("recording-facts").textContent = `${duration(zoom.recording.duration_s)}, ${count(kept.length, "call")}`;
}

async function viewAround(call, recording) {
  if (!call)
    return { begin: 0, end: BLIND_VIEW_SAMPLES / (2 * recording.nyquist_hz), low: 0, high: recording.nyquist_hz };
  const { view } = await loadDetail(call.id);
  const reach = (CALLS_IN_VIEW * (call.end_s - call.begin_s)) / 2;
  state.speed = view.speed;
  const high = callsIn(call.file).reduce((most, other) => Math.max(most, 1.5 * other.f0_median_hz), view.top_hz);
  return { begin: call.begin_s - reach, end: call.end_s + reach, low: 0, high };
}

async function openRecording(file, call, channel = call?.channel ?? 1) {
  state.opened += 1;
  const turn = state.opened;
  stop();
  fileMenu.value = file;
  try {
    const recording = await get("recording", { file });
    const view = file === zoom.source?.file && !call ? plot.view : await viewAround(call, recording);
    if (turn !== state.opened) return;
    const channels = Array.from({ length: recording.channels }, (_, index) => String(index + 1));
    setOptions(
      channelMenu,
      channels.map((number) => [number, `Channel ${number}`]),
    );
    Object.assign(channelMenu, { value: String(channel), hidden: recording.channels === 1 });
    zoom.open({ file, channel }, recording, view);
    showSuitableSpeed(state.speed);
    listCalls();
  } catch (error) {
    plot.message = error.message;
    zoom.open(null, null, null);
  }
}

function showCurrent() {
  if (section.hidden) return;
  const call = store.calls.get(queue.current);
  if (plot.view && selected() && isInView(call)) plot.redraw();
  else if (call) openRecording(call.file, call);
  else if (!plot.view && store.files.length > 0) openRecording(store.files[0]);
}

function callAt(point) {
  const holds = (call) => {
    const { begin_s, end_s, high_hz, low_hz } = sidesOf(plot, call);
    return point.x > begin_s - 3 && point.x < end_s + 3 && point.y > high_hz - 3 && point.y < low_hz + 3;
  };
  const under = state.calls.filter(holds);
  return under[(under.indexOf(selected()) + 1) % under.length]; // clicks go round calls that overlap
}

function boxing(start) {
  return {
    move(point) {
      const [times, bounds] = [
        [start.time, point.time],
        [start.hz, point.hz],
      ];
      const [begin_s, end_s] = [Math.min(...times), Math.max(...times)];
      state.newBox = { begin_s, end_s, low_hz: Math.min(...bounds), high_hz: Math.max(...bounds) };
    },
    async finish() {
      const { file, channel } = zoom.source;
      const request = { action: "add", file, box: { ...state.newBox, channel } };
      const before = new Set(state.calls.map((call) => call.id));
      await save({ what: `add a call to ${file}` }, () => request);
      const added = state.calls.find((call) => !before.has(call.id));
      state.newBox = null;
      if (added) goTo(added.id);
      plot.redraw();
    },
  };
}

function deleteSelected() {
  const call = selected();
  if (!call || !isInView(call)) toast("Click a call first.");
  else if (call.is_added) revert(call);
  else reject(call, "not a call");
}

const openSelected = () => selected() && openView("c");
const play = () =>
  plot.view && togglePlayback(plot, zoom.source, [plot.view.begin, plot.view.end], display.speed(state.speed));

watchPointer(plot, {
  onHover(point) {
    plot.canvas.style.cursor = point && callAt(point) ? "pointer" : "crosshair";
  },
  onClick(point) {
    if (callAt(point)) goTo(callAt(point).id);
  },
  onDrag: boxing,
});
plot.canvas.addEventListener("dblclick", (event) => plot.view && callAt(plot.pointOf(event)) && openSelected());
watchStrip(byId("recording-strip"), (share) => {
  if (!plot.view) return;
  const [middle, half] = [share * zoom.recording.duration_s, (plot.view.end - plot.view.begin) / 2];
  zoom.show({ begin: middle - half, end: middle + half });
});
fileMenu.addEventListener("change", () => openRecording(fileMenu.value, callsIn(fileMenu.value)[0]));
channelMenu.addEventListener("change", () => openRecording(fileMenu.value, null, Number(channelMenu.value)));
onQueue("current", showCurrent);
onChange(() => {
  if (section.hidden || !plot.view) return;
  listCalls();
  loadContours();
});

export const recordingView = {
  section,
  key: "w",
  label: "Whole recording",
  commands: [
    { keys: ["ArrowLeft"], shown: "←", label: "Earlier", repeats: true, run: () => zoom.scroll(-0.8) },
    { keys: ["ArrowRight"], shown: "→", label: "Later", repeats: true, run: () => zoom.scroll(0.8) },
    { keys: [" "], shown: "Space", label: "Play", run: play },
    { keys: ["Delete", "Backspace"], shown: "Del", label: "Delete the call", run: deleteSelected },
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
    setOptions(
      fileMenu,
      store.files.map((file) => [file, file]),
    );
    zoom.open(null, null, null);
    showCurrent();
  },
};
