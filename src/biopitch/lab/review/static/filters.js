// The menus that choose which calls are in the queue, and in what order.

import { byId, byIdAs, inputById, menuById, setOptions } from "./dom.js";
import { labels } from "./format.js";
import { isHeldBack, recallQueue, setQueue } from "./queue.js";
import { recall, remember } from "./remembered.js";
import { callsById, labelCounts, onChange, store } from "./store.js";

/** @import { Call, Sample } from "./types.js" */

const ANY_DOUBT = "\0any";
const NO_DOUBT = "\0none";
const order = menuById("order");
const names = ["review", "doubt", "file", "type", "predicted", "column", "value"];
const menus = names.map((name) => menuById(`filter-${name}`));
const [review, doubt, file, type, predicted, column, value] = menus;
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
  "least-sure": (one, other) => (one.label_probability ?? 2) - (other.label_probability ?? 2),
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
    [type.value, (call) => `=${call.call_type}` === type.value && call.review !== "rejected"],
    [predicted.value, (call) => `=${call.predicted}` === predicted.value && call.review !== "rejected"],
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
  if (order.value === "least-sure") labels.figure = "label_probability";
  const tests = chosenTests();
  const calls = isSample
    ? callsById(sampleIds)
    : [...store.calls.values()].filter((call) => tests.every((test) => test(call))).sort(ORDERS[order.value]);
  const skipsReviewed = isSample || ["unreviewed", "held"].includes(review.value) || !(review.value || type.value);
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

/**
 * Offer each label with its number of calls. One that is chosen stays, though its last call has gone.
 * @param {HTMLSelectElement} menu
 * @param {"call_type" | "predicted"} field
 * @param {string} noun
 */
function listLabels(menu, field, noun) {
  const counts = labelCounts(field);
  if (menu.value && !counts.has(menu.value.slice(1))) counts.set(menu.value.slice(1), 0);
  const options = [...counts].map(([name, number]) => [`=${name}`, `${name || `No ${noun}`} (${number})`]);
  setOptions(menu, [["", `Any ${noun}`], ...options]);
  menu.hidden = !menu.value && ![...counts.keys()].some(Boolean);
}

function listAllLabels() {
  listLabels(type, "call_type", "type");
  listLabels(predicted, "predicted", "predicted label");
  byId("order-least-sure").hidden = Boolean(type.hidden && predicted.hidden);
}

/** The type that the queue is limited to; empty if it is not. */
export const chosenType = () => (type.disabled ? "" : type.value.slice(1));

/**
 * Stay with the calls of a type that has been renamed.
 * @param {string} name
 */
export function followType(name) {
  type.value = `=${name}`;
  listAllLabels();
  refill();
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
  listAllLabels();
  onChange(listAllLabels);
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
