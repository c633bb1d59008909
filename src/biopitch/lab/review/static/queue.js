// The calls to go through, and the current one. A call keeps its place when it gets a verdict.

import { session } from "./api.js";
import { recall, remember } from "./remembered.js";
import { callById, callsById, onChange, store } from "./store.js";

export const queue = {
  ids: /** @type {string[]} */ ([]),
  current: /** @type {string | null} */ (null),
  isChosen: true, // false if the current call only took the place of one that went
  isSample: false, // then reliability, score and doubts are hidden, so that they cannot sway the verdicts
  skipsReviewed: true, // false while the user goes through reviewed calls on purpose
};

/** @type {Record<"list" | "current", (() => unknown)[]>} */
const listeners = { list: [], current: [] };
const known = new Set();
/** @type {Set<string>} */
let heldBack = new Set();

/** @type {(event: keyof typeof listeners, listener: () => unknown) => unknown} */
export const onQueue = (event, listener) => listeners[event].push(listener);

/** @param {keyof typeof listeners} event */
function announce(event) {
  for (const listener of listeners[event]) listener();
}

/** Ids mean nothing after a rerun. */
const ofThisRun = (/** @type {string} */ name) => `${name} ${session.run_id}`;

/** Take up what was held back before a reload, and return the id of the call that was current. */
export function recallQueue() {
  heldBack = new Set(recall(ofThisRun("held back"), []));
  return recall(ofThisRun("current"), "");
}

/** A call is held back, on the contact sheet, until it has a verdict. */
export const isHeldBack = (/** @type {string} */ id) => heldBack.has(id) && !callById(id)?.review;

/** @param {string} id */
export function toggleHeldBack(id) {
  if (!heldBack.delete(id)) heldBack.add(id);
  remember(ofThisRun("held back"), [...heldBack]);
  announce("list");
}

/** @param {string | undefined} id */
export function goTo(id, { isChosen = true } = {}) {
  Object.assign(queue, { current: callById(id)?.id ?? null, isChosen });
  remember(ofThisRun("current"), queue.current);
  announce("current");
}

/**
 * @param {string[]} ids
 * @param {{ isSample: boolean, skipsReviewed: boolean, startAt: string }} options
 */
export function setQueue(ids, { isSample, skipsReviewed, startAt }) {
  for (const id of store.calls.keys()) known.add(id);
  Object.assign(queue, { ids, isSample, skipsReviewed });
  announce("list");
  goTo(ids.includes(startAt) ? startAt : (ids.find((id) => !(skipsReviewed && callById(id)?.review)) ?? ids[0]));
}

/** -1 if the current call is not in the queue. */
export const currentPlace = () => queue.ids.indexOf(queue.current ?? "");

/** @param {number} offset */
export function step(offset) {
  const id = queue.ids[currentPlace() + offset];
  if (id !== undefined) goTo(id);
}

/**
 * Up to `count` calls that await a verdict, from the one after the current one, and then from the top.
 * @param {number} count
 */
export function upcoming(count) {
  const place = currentPlace();
  const after = queue.ids.slice(place + 1);
  if (!queue.skipsReviewed) return callsById(after.slice(0, count));
  const around = [...after, ...queue.ids.slice(0, Math.max(place, 0))];
  return callsById(around.filter((id) => !callById(id)?.review).slice(0, count));
}

onChange((ids) => {
  const place = currentPlace();
  const added = [...ids].filter((id) => store.calls.has(id) && !known.has(id));
  for (const id of ids) known[store.calls.has(id) ? "add" : "delete"](id);
  if (!queue.isSample) queue.ids.splice(place + 1, 0, ...added);
  queue.ids = queue.ids.filter((id) => store.calls.has(id));
  announce("list");
  if (!callById(queue.current)) goTo(queue.ids[Math.max(place - 1, 0)], { isChosen: false });
});
