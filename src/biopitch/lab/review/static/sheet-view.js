// The contact sheet: look over a screenful of calls, hold back the wrong ones, and accept the rest with one key.

import { displayCommands, onContrast, onWindow } from "./display.js";
import { byId, element } from "./dom.js";
import { callLabel, callName, hertz } from "./format.js";
import { firstView, loadCall, preload, TILE_SIZE } from "./loader.js";
import { drawBox, drawContour } from "./marks.js";
import { toast } from "./messages.js";
import { openView } from "./navigation.js";
import { Plot } from "./plot.js";
import { goTo, onQueue, queue } from "./queue.js";
import { onChange, store } from "./store.js";
import { accept, historyCommands } from "./verdicts.js";

const TILES = 20;
const section = byId("sheet-view");
const heldBack = new Set();
let tiles = [];
let showsContours = true;

function makeTile(id) {
  const call = store.calls.get(id);
  const canvas = element("canvas");
  const pitch = element(
    "span",
    { className: "pitch" },
    call.f0_median_hz === null ? "no pitch" : hertz(call.f0_median_hz),
  );
  const caption = element("div", { className: `caption ${call.review}` }, ...callLabel(call, !queue.isSample));
  const frame = element(
    "div",
    { className: "tile", role: "button" },
    caption,
    element("div", { className: "plot" }, canvas, pitch),
  );
  frame.title = [callName(call), ...(queue.isSample ? [] : call.doubts)].join("\n");
  frame.dataset.id = id;
  frame.ariaPressed = String(heldBack.has(id));
  frame.onclick = () => {
    if (!heldBack.delete(id)) heldBack.add(id);
    frame.ariaPressed = String(heldBack.has(id));
  };
  frame.ondblclick = () => openView("c", () => goTo(id));

  const tile = { id, frame, detail: null, isSettled: false };
  const drawOver = (context) => {
    drawBox(context, tile.plot, call, { dash: [3, 3] });
    if (showsContours) drawContour(context, tile.plot, tile.detail.contour, { width: 1.5 });
  };
  tile.plot = new Plot(canvas, drawOver, { hasAxes: false });
  return tile;
}

async function fill(tile) {
  try {
    const { detail, picture } = await loadCall(tile.id, TILE_SIZE);
    tile.detail = detail;
    Object.assign(tile.plot, { view: firstView(detail), picture });
  } catch (error) {
    tile.plot.message = error.message;
  }
  tile.plot.draw();
  tile.isSettled = true;
  tile.frame.dataset.isShown = true;
}

const isWanted = (id) => !(queue.skipsReviewed && store.calls.get(id).review);

function wantedFrom(id) {
  return queue.ids.slice(Math.max(0, queue.ids.indexOf(id))).filter(isWanted);
}

async function showSheet() {
  if (section.hidden) return;
  const ids = wantedFrom(queue.current);
  tiles = ids.slice(0, TILES).map(makeTile);
  const empty = element("p", {}, "No calls await a verdict from here on. Press C for those that you held back.");
  byId("sheet").replaceChildren(...(tiles.length > 0 ? tiles.map((tile) => tile.frame) : [empty]));
  await Promise.all(tiles.map(fill));
  preload(ids.slice(TILES, 2 * TILES), TILE_SIZE);
}

/** Returns whether there was another sheet. */
function nextSheet() {
  const shownIds = new Set(tiles.map((tile) => tile.id));
  const next = tiles.length > 0 ? wantedFrom(tiles.at(-1).id).find((id) => !shownIds.has(id)) : undefined;
  if (next) goTo(next);
  return Boolean(next);
}

function previousSheet() {
  const earlier = queue.ids.slice(0, Math.max(0, queue.ids.indexOf(queue.current))).filter(isWanted);
  if (earlier.length > 0) goTo(earlier.slice(-TILES)[0]);
}

function acceptSheet() {
  if (!tiles.every((tile) => tile.isSettled)) return; // no verdict on a call that was not seen
  const isOpen = (tile) => tile.detail && !heldBack.has(tile.id) && !store.calls.get(tile.id).review;
  const ids = tiles.filter(isOpen).map((tile) => tile.id);
  if (ids.length > 0) accept(ids, { keepsRejections: true }); // one may still be on its way to the disk
  if (nextSheet()) return;
  const first = queue.ids.find((id) => heldBack.has(id) && !store.calls.get(id).review);
  if (first) openView("c", () => goTo(first));
  toast(first ? "That was the last sheet. Here are the calls that you held back." : "That was the last sheet.");
}

function redrawTiles() {
  for (const tile of tiles) tile.plot.redraw();
}

function toggleContours() {
  showsContours = !showsContours;
  redrawTiles();
}

onQueue("current", showSheet);
onChange((ids) => tiles.some((tile) => ids.has(tile.id)) && showSheet());
onWindow(showSheet);
onContrast(redrawTiles);
new ResizeObserver(redrawTiles).observe(section);

export const sheetView = {
  section,
  key: "s",
  label: "Sheet",
  commands: [
    { keys: ["a", "Enter"], label: "Accept all but those held back", run: acceptSheet },
    { keys: ["ArrowLeft"], shown: "←", label: "Back", run: previousSheet },
    { keys: ["ArrowRight"], shown: "→", label: "Skip", run: nextSheet },
    ...historyCommands,
    { keys: ["h"], label: "Contours", run: toggleContours, isOn: () => showsContours },
    ...displayCommands,
  ],
  gestures: [
    ["Click", "a call to hold it back"],
    ["Double-click", "to open it"],
  ],
  enter: showSheet,
};
