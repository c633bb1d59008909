// The contact sheet: look over a screenful of calls, hold back the wrong ones, and accept the rest with one key.

import { messageOf } from "./api.js";
import { displayCommands, onContrast, onWindow } from "./display.js";
import { byId, element } from "./dom.js";
import { accept, historyCommands, reject } from "./edits.js";
import { chosenType } from "./filters.js";
import { callLabel, callName, hertz, labelsOf } from "./format.js";
import { firstView, loadCall, preload, TILE_SIZE } from "./loader.js";
import { drawBox, drawContour } from "./marks.js";
import { toast } from "./messages.js";
import { giveType, nameType } from "./naming.js";
import { openView } from "./navigation.js";
import { Plot } from "./plot.js";
import { currentPlace, goTo, isHeldBack, onQueue, queue, toggleHeldBack } from "./queue.js";
import { askReason } from "./reasons.js";
import { callById, callsById, onChange } from "./store.js";
import { ViewingTime } from "./viewing-time.js";

/** @import { Call, Detail, Tab } from "./types.js" */
/** @typedef {{ call: Call, frame: HTMLElement, plot: Plot, detail: Detail | null }} Tile */

const TILES = 20;
const GLANCE_MS = 800; // longer than a double click takes, and shorter than a look at twenty calls
const section = byId("sheet-view");
const viewingTime = new ViewingTime(section, GLANCE_MS);
/** @type {Tile[]} */
let tiles = [];
/** @type {Set<string>} The calls of the last sheet that there was time to look at. */
let seenIds = new Set();
let showsContours = true;
/** @type {Set<string>} Calls that have a verdict cannot be held back, but can be picked to get a type. */
const picked = new Set();
const isMarked = (/** @type {string} */ id) => isHeldBack(id) || picked.has(id);

const openCall = (/** @type {string} */ id) => openView("c", () => goTo(id));
const focusedPlace = () => tiles.findIndex((tile) => tile.frame === document.activeElement);

/** @param {Call} call */
function makeTile(call) {
  const canvas = element("canvas");
  const pitch = element("span", { className: "pitch" }, call.f0_median_hz ? hertz(call.f0_median_hz) : "no pitch");
  const caption = element("span", { className: `caption ${call.review}` }, ...callLabel(call, !queue.isSample));
  const picture = element("span", { className: "plot" }, canvas, pitch);
  if (labelsOf(call)) picture.append(element("span", { className: "type" }, labelsOf(call)));
  const frame = element("button", { className: "tile", type: "button" }, caption, picture);
  frame.title = [callName(call), ...(queue.isSample ? [] : call.doubts)].join("\n");
  frame.dataset.id = call.id;
  frame.ariaPressed = String(isMarked(call.id));
  frame.onclick = () => {
    if (!call.review) toggleHeldBack(call.id);
    else if (!picked.delete(call.id)) picked.add(call.id);
    frame.ariaPressed = String(isMarked(call.id));
  };
  frame.ondblclick = () => openCall(call.id);

  /** @param {CanvasRenderingContext2D} context */
  const drawOver = (context) => {
    drawBox(context, tile.plot, call, { dash: [3, 3] });
    if (showsContours && tile.detail) drawContour(context, tile.plot, tile.detail.contour, { width: 1.5 });
  };
  /** @type {Tile} */
  const tile = { call, frame, plot: new Plot(canvas, drawOver, { hasAxes: false }), detail: null };
  return tile;
}

/** @param {Tile} tile */
async function fill(tile) {
  tile.plot.redraw();
  try {
    const { detail, picture } = await loadCall(tile.call, TILE_SIZE);
    tile.detail = detail;
    tile.plot.open(firstView(detail), picture);
  } catch (error) {
    tile.plot.close(messageOf(error));
  }
  tile.plot.draw();
  tile.frame.dataset.isShown = "true";
}

/** @param {string[]} ids */
const wanted = (ids) => callsById(ids).filter((call) => !(queue.skipsReviewed && call.review));

function afterThisSheet() {
  const last = tiles.at(-1);
  return last ? wanted(queue.ids.slice(queue.ids.indexOf(last.call.id) + 1)) : [];
}

/** @param {Call[]} calls */
async function showSheet(calls) {
  if (section.hidden) return;
  const focused = focusedPlace();
  if (viewingTime.isOver) seenIds = new Set(tiles.map((tile) => tile.call.id));
  const these = calls.map(makeTile);
  tiles = these;
  viewingTime.reset();
  const empty = element("p", {}, "No calls await a verdict from here on. Press C for those that you held back.");
  byId("sheet").replaceChildren(...(tiles.length > 0 ? tiles.map((tile) => tile.frame) : [empty]));
  tiles[focused]?.frame.focus();
  await Promise.all(tiles.map(fill));
  if (tiles !== these) return;
  viewingTime.begin({ wasSeen: calls.every((call) => seenIds.has(call.id)) });
  preload(afterThisSheet().slice(0, TILES), TILE_SIZE);
}

const showFromCurrent = () => showSheet(wanted(queue.ids.slice(Math.max(0, currentPlace()))).slice(0, TILES));
const showAgain = () => showSheet(callsById(tiles.map((tile) => tile.call.id)));

/** Returns whether there was another sheet. */
function nextSheet() {
  const [next] = afterThisSheet();
  if (next) goTo(next.id);
  return Boolean(next);
}

function previousSheet() {
  const place = tiles.length > 0 ? queue.ids.indexOf(tiles[0].call.id) : currentPlace();
  const [first] = wanted(queue.ids.slice(0, Math.max(0, place))).slice(-TILES);
  if (first) goTo(first.id);
}

function acceptSheet() {
  if (!viewingTime.hasPassed()) return;
  const drawn = tiles.filter((tile) => tile.detail).map((tile) => tile.call);
  const calls = drawn.filter((call) => !call.review && !isHeldBack(call.id));
  if (calls.length > 0) accept(calls, { keepsRejections: true }); // one may still be on its way to the disk
  if (nextSheet()) return;
  const first = queue.ids.find(isHeldBack);
  if (first) openCall(first);
  toast(first ? "That was the last sheet. Here are the calls that you held back." : "That was the last sheet.");
}

/** @param {number} offset */
function moveFocus(offset) {
  tiles.at(focusedPlace() < 0 ? 0 : (focusedPlace() + offset) % tiles.length)?.frame.focus();
}

function openFocused() {
  const tile = tiles[focusedPlace()];
  if (tile) openCall(tile.call.id);
  else toast("Choose a call with ↓ and ↑ first.");
}

/** The calls of this sheet that were clicked, or else the one that has the focus. */
function markedCalls() {
  const marked = tiles.filter((tile) => isMarked(tile.call.id));
  return (marked.length > 0 ? marked : tiles.filter((_, place) => place === focusedPlace())).map((tile) => tile.call);
}

/** @param {Call[]} calls */
function release(calls) {
  for (const { id } of calls) if (!picked.delete(id) && isHeldBack(id)) toggleHeldBack(id);
  showAgain();
}

function typeMarked() {
  const calls = markedCalls();
  if (calls.length > 0) giveType(calls, () => release(calls));
  else toast("Click the calls first.");
}

function rejectMarked() {
  const calls = markedCalls();
  if (calls.length === 0) return toast("Click the calls first.");
  askReason(async (reason) => (await reject(calls, reason)) && release(calls));
}

function nameShownType() {
  const type = chosenType() || tiles[focusedPlace()]?.call.call_type;
  if (type) nameType(type);
  else toast("Choose a type in the menu on the left first.");
}

function redrawTiles() {
  for (const tile of tiles) tile.plot.redraw();
}

function toggleContours() {
  showsContours = !showsContours;
  redrawTiles();
}

/** Coming back from one of its calls, the sheet is the one that was left, unless the queue is another by now. */
function enter() {
  const places = tiles.map((tile) => queue.ids.indexOf(tile.call.id));
  const isInOrder = places.every((place, number) => place > (places[number - 1] ?? -1));
  const current = callById(queue.current);
  if (isInOrder && tiles.some((tile) => tile.call.id === current?.id)) showAgain();
  else showFromCurrent();
}

onQueue("current", () => section.hidden || showFromCurrent());
onChange((ids) => tiles.some((tile) => ids.has(tile.call.id)) && showAgain());
onWindow(showAgain);
onContrast(redrawTiles);
new ResizeObserver(redrawTiles).observe(section);

/** @type {Tab} */
export const sheetView = {
  section,
  key: "s",
  label: "Sheet",
  commands: [
    { keys: ["a", "Enter"], label: "Accept all but those held back", run: acceptSheet },
    { keys: ["ArrowLeft"], shown: "←", label: "Back", run: previousSheet },
    { keys: ["ArrowRight"], shown: "→", label: "Skip", run: nextSheet },
    { keys: ["ArrowDown"], shown: "↓", label: "Next call", repeats: true, run: () => moveFocus(1) },
    { keys: ["ArrowUp"], shown: "↑", label: "Previous call", repeats: true, run: () => moveFocus(-1) },
    { keys: ["o"], label: "Open it", run: openFocused },
    { keys: ["r"], label: "Reject those clicked", run: rejectMarked },
    { keys: ["l"], label: "Give them a type", run: typeMarked },
    { keys: ["n"], label: "Name or merge the type", run: nameShownType },
    ...historyCommands,
    { keys: ["h"], label: "Contours", run: toggleContours, isOn: () => showsContours },
    ...displayCommands,
  ],
  gestures: [
    ["Click", "a call, or press Space on it, to hold it back"],
    ["Double-click", "to open it"],
  ],
  enter,
};
