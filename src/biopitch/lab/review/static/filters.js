// The menus that choose which calls are in the queue, and in what order.

import { byId, byIdAs, inputById, menuById, setOptions } from "./dom.js";
import { labels } from "./format.js";
import { isHeldBack, recallQueue, setQueue } from "./queue.js";
import { recall, remember } from "./remembered.js";
import { callsById, store } from "./store.js";

/** @import { Call, Sample } from "./types.js" */

const ANY_DOUBT = "\0any";
const NO_DOUBT = "\0none";
const order = menuById("order");
const menus = ["filter-review", "filter-doubt", "filter-file", "filter-column", "filter-value"].map(menuById);
const [review, doubt, file, column, value] = menus;
const [lowestScore, highestScore] = ["score-from", "score-to"].map(inputById);
const filters = [...menus, lowestScore, highestScore];
/** @type {Sample["ids"]} */
let sampleIds = [];

// A call that a person added has no reliability, and comes with the most reliable. One without a score comes last.
/** @type {Record<string, (one: Call, other: Call) => number>} */
const ORDERS = {
  least: (one, other) => (one.reliability ?? 1) - (other.reliability ?? 1),
  most: (one, other) => (other.reliability ?? 1) - (one.reliability ?? 1),
  "lowest-score": (one, other) => (one.score ?? 2) - (other.score ?? 2),
  "highest-score": (one, other) => (other.score ?? -1) - (one.score ?? -1),
  time: (one, other) => one.file.localeCompare(other.file, "en", { numeric: true }) || one.begin_s - other.begin_s,
};

/** @param {Call} call */
function hasChosenDoubt(call) {
  if (doubt.value === ANY_DOUBT) return call.doubts.length > 0;
  return doubt.value === NO_DOUBT ? call.doubts.length === 0 : call.doubts.includes(doubt.value);
}

/** Each filter that is set, as a test of a call. A call without a score passes no limit on scores. */
function chosenTests() {
  /** @type {[unknown, (call: Call) => boolean][]} */
  const tests = [
    [review.value === "held", (call) => isHeldBack(call.id)],
    [review.value && review.value !== "held", (call) => (call.review || "unreviewed") === review.value],
    [doubt.value, hasChosenDoubt],
    [file.value, (call) => call.file === file.value],
    [column.value && value.value, (call) => `=${call.cells[Number(column.value)]}` === value.value],
    [lowestScore.value, (call) => call.score !== null && call.score >= lowestScore.valueAsNumber],
    [highestScore.value, (call) => call.score !== null && call.score <= highestScore.valueAsNumber],
  ];
  return tests.filter(([isSet]) => isSet).map(([, test]) => test);
}

function refill(startAt = "") {
  const isSample = order.value === "sample";
  for (const filter of filters) filter.disabled = isSample;
  remember("filters", Object.fromEntries([order, ...filters].map((control) => [control.id, control.value])));
  labels.figure = order.value.endsWith("score") ? "score" : "reliability";
  const tests = chosenTests();
  const calls = isSample
    ? callsById(sampleIds)
    : [...store.calls.values()].filter((call) => tests.every((test) => test(call))).sort(ORDERS[order.value]);
  const skipsReviewed = isSample || ["", "unreviewed", "held"].includes(review.value);
  const ids = calls.map((call) => call.id);
  setQueue(ids, { isSample, skipsReviewed, startAt });
}

/** @param {string[]} texts */
function distinct(texts) {
  return [...new Set(texts)].sort(new Intl.Collator("en", { numeric: true }).compare);
}

function listValues() {
  const cells = column.value ? distinct([...store.calls.values()].map((call) => call.cells[Number(column.value)])) : [];
  value.value = "";
  setOptions(value, [["", "Any value"], ...cells.map((cell) => [`=${cell}`, cell || "(empty)"])]);
}

/** @param {Sample} sample */
function listSample(sample) {
  sampleIds = sample.ids;
  byIdAs("order-sample", HTMLOptionElement).disabled = false;
}

/**
 * Let the queue serve the random sample. `isChosen` also turns to it.
 * @param {Sample} sample
 * @param {boolean} isChosen
 */
export function offerSample(sample, isChosen) {
  listSample(sample);
  if (isChosen) order.value = "sample";
  if (order.value === "sample") refill();
}

/** Set the filters as they were before a reload, where the menus still offer that. */
function recallFilters() {
  /** @type {Record<string, string>} */
  const earlier = recall("filters", {});
  for (const control of [order, ...filters]) {
    control.value = earlier[control.id] ?? control.value;
    if (control instanceof HTMLSelectElement && control.selectedIndex < 0) control.selectedIndex = 0;
    if (control === column) listValues();
  }
}

/** @param {Sample | null} sample One that is unfinished is taken up again. */
export function startFilters(sample) {
  const calls = [...store.calls.values()];
  const kinds = [
    ["", "Flagged or not"],
    [ANY_DOUBT, "Flagged"],
    [NO_DOUBT, "Not flagged"],
  ];
  setOptions(doubt, [...kinds, ...distinct(calls.flatMap((call) => call.doubts)).map((name) => [name, name])]);
  setOptions(file, [["", "All recordings"], ...store.files.map((name) => [name, name])]);
  setOptions(column, [["", "Your columns"], ...store.columns.map((name, number) => [String(number), name])]);
  column.hidden = store.columns.length === 0;
  value.hidden = column.hidden;
  if (sample) listSample(sample);
  if (sample?.is_of_this_batch && !sample.overall) order.value = "sample";
  const hasScores = calls.some((call) => call.score !== null);
  if (!hasScores) for (const part of byId("filters").querySelectorAll(".needs-scores")) part.remove();
  recallFilters();
  if (!hasScores) [lowestScore.value, highestScore.value] = ["", ""];
  column.addEventListener("change", listValues);
  for (const control of [order, ...filters]) control.addEventListener("change", () => refill());
  refill(recallQueue());
}
