// The menus that choose which calls are in the queue, and in what order.

import { byId, setOptions } from "./dom.js";
import { setQueue } from "./queue.js";
import { store } from "./store.js";

const ANY_DOUBT = "\0any";
const NO_DOUBT = "\0none";
const menus = ["filter-review", "filter-doubt", "filter-file", "filter-column", "filter-value"].map(byId);
const [review, doubt, file, column, value] = menus;
const order = byId("order");
let sampleIds = [];

// A call that a person added has no reliability, and comes with the most reliable.
const reliability = (call) => call.reliability ?? 1;
const ORDERS = {
  least: (one, other) => reliability(one) - reliability(other),
  most: (one, other) => reliability(other) - reliability(one),
  time: (one, other) => one.file.localeCompare(other.file, "en", { numeric: true }) || one.begin_s - other.begin_s,
};

function hasDoubt(call, wanted) {
  if (wanted === ANY_DOUBT) return call.doubts.length > 0;
  return wanted === NO_DOUBT ? call.doubts.length === 0 : call.doubts.includes(wanted);
}

function chosenCalls() {
  const [state, named, recording, cell, text] = menus.map((menu) => menu.value);
  return [...store.calls.values()].filter(
    (call) =>
      (!state || (call.review || "unreviewed") === state) &&
      (!named || hasDoubt(call, named)) &&
      (!recording || call.file === recording) &&
      (!cell || !text || `=${call.cells[cell]}` === text),
  );
}

function refill() {
  const isSample = order.value === "sample";
  for (const menu of menus) menu.disabled = isSample;
  const ids = isSample
    ? sampleIds.filter((id) => store.calls.has(id))
    : chosenCalls()
        .sort(ORDERS[order.value])
        .map((call) => call.id);
  setQueue(ids, { isSample, skipsReviewed: isSample || ["", "unreviewed"].includes(review.value) });
}

function distinct(texts) {
  return [...new Set(texts)].sort(new Intl.Collator("en", { numeric: true }).compare);
}

function listValues() {
  const cells = column.value ? distinct([...store.calls.values()].map((call) => call.cells[column.value])) : [];
  value.value = "";
  setOptions(value, [["", "Any value"], ...cells.map((cell) => [`=${cell}`, cell || "(empty)"])]);
}

/** Let the queue serve the random sample. `isChosen` also turns to it. */
export function offerSample(ids, isChosen) {
  sampleIds = ids;
  order.querySelector("[value=sample]").disabled = false;
  if (isChosen) order.value = "sample";
  if (order.value === "sample") refill();
}

export function startFilters() {
  const doubts = distinct([...store.calls.values()].flatMap((call) => call.doubts));
  const kinds = [
    ["", "Flagged or not"],
    [ANY_DOUBT, "Flagged"],
    [NO_DOUBT, "Not flagged"],
  ];
  setOptions(doubt, [...kinds, ...doubts.map((name) => [name, name])]);
  setOptions(file, [["", "All recordings"], ...store.files.map((name) => [name, name])]);
  setOptions(column, [["", "Your columns"], ...store.columns.map((name, number) => [String(number), name])]);
  column.hidden = store.columns.length === 0;
  value.hidden = column.hidden;
  listValues();
  column.addEventListener("change", listValues);
  for (const menu of [order, ...menus]) menu.addEventListener("change", refill);
  refill();
}
