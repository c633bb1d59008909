// The calls to go through, and the one in hand. A call keeps its place when it gets a verdict.

import { onChange, store } from "./store.js";

export const queue = {
  ids: [],
  current: null,
  isSample: false, // then reliability and doubts are hidden, so that they cannot sway the verdicts
  skipsReviewed: true, // false while the user goes through reviewed calls on purpose
};

const listeners = { list: [], current: [] };
const known = new Set();

/** `event` is "list" or "current". */
export const onQueue = (event, listener) => listeners[event].push(listener);

function announce(event) {
  for (const listener of listeners[event]) listener();
}

export function goTo(id) {
  queue.current = store.calls.has(id) ? id : null;
  announce("current");
}

export function setQueue(ids, { isSample, skipsReviewed }) {
  for (const id of store.calls.keys()) known.add(id);
  Object.assign(queue, { ids, isSample, skipsReviewed });
  announce("list");
  goTo(ids.find((id) => !store.calls.get(id).review) ?? ids[0]);
}

export function step(offset) {
  const id = queue.ids[queue.ids.indexOf(queue.current) + offset];
  if (id !== undefined) goTo(id);
}

/** Up to `count` calls that await a verdict, from the one after the current one, and then from the top. */
export function upcoming(count) {
  const place = queue.ids.indexOf(queue.current);
  const after = queue.ids.slice(place + 1);
  if (!queue.skipsReviewed) return after.slice(0, count);
  const around = [...after, ...queue.ids.slice(0, Math.max(place, 0))];
  return around.filter((id) => !store.calls.get(id).review).slice(0, count);
}

onChange((ids) => {
  const place = queue.ids.indexOf(queue.current);
  const added = [...ids].filter((id) => store.calls.has(id) && !known.has(id));
  for (const id of ids) known[store.calls.has(id) ? "add" : "delete"](id);
  if (!queue.isSample) queue.ids.splice(place + 1, 0, ...added);
  queue.ids = queue.ids.filter((id) => store.calls.has(id));
  announce("list");
  if (!store.calls.has(queue.current)) goTo(queue.ids[Math.max(place - 1, 0)]);
});
