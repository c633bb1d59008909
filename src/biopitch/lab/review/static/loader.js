// Fetch calls with their pictures, and keep the recent ones, so that the next call is ready before it is wanted.

import { get } from "./api.js";
import { display } from "./display.js";
import { fetchPicture } from "./picture.js";
import { store } from "./store.js";

export const FULL_SIZE = { columns: 800, rows: 400 };
export const TILE_SIZE = { columns: 220, rows: 130 };
const KEPT = 100;
const kept = new Map();

function remembered(key, fetchIt) {
  if (!kept.has(key)) {
    const promise = fetchIt();
    promise.catch(() => kept.delete(key));
    kept.set(key, promise);
    if (kept.size > KEPT) kept.delete(kept.keys().next().value);
  }
  return kept.get(key);
}

const keyOf = (id) => `${id} ${store.calls.get(id).revision}`;

export const loadDetail = (id) => remembered(`detail ${keyOf(id)}`, () => get("call", { id }));

export const loadCandidates = (id) => remembered(`candidates ${keyOf(id)}`, () => get("candidates", { id }));

export const firstView = ({ view }) => ({ begin: view.begin_s, end: view.end_s, low: 0, high: view.top_hz });

export async function loadCall(id, size) {
  const [call, key] = [store.calls.get(id), keyOf(id)];
  const detail = await loadDetail(id);
  const windowS = detail.view.window_s * display.windowFactor();
  const fetchIt = () => fetchPicture(call, firstView(detail), windowS, size);
  return { detail, picture: await remembered(`picture ${key} ${size.columns} ${windowS}`, fetchIt) };
}

export async function preload(ids, size) {
  for (const id of ids) {
    // A call that cannot be loaded says so when its turn comes.
    if (store.calls.has(id)) await loadCall(id, size).catch(() => {});
  }
}
