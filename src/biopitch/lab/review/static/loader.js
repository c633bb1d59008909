// Fetch calls with their pictures, and keep the recent ones, so that the next call is ready before it is wanted.

import { get } from "./api.js";
import { display } from "./display.js";
import { fetchPicture } from "./picture.js";

/** @import { Call, Contour, Detail, Size, View } from "./types.js" */

export const FULL_SIZE = { columns: 800, rows: 400 };
export const TILE_SIZE = { columns: 220, rows: 130 };
const KEPT = 100;
/** @type {Map<string, Promise<unknown>>} */
const kept = new Map();

/**
 * @template T
 * @param {string} kind
 * @param {Call} call
 * @param {() => Promise<T>} fetchIt
 */
function fetchOnce(kind, call, fetchIt) {
  const key = `${kind} ${call.id} ${call.revision}`;
  if (!kept.has(key)) {
    const promise = fetchIt();
    promise.catch(() => kept.delete(key));
    kept.set(key, promise);
    if (kept.size > KEPT) kept.delete([...kept.keys()][0]);
  }
  return /** @type {Promise<T>} */ (kept.get(key));
}

/**
 * The server may be a revision ahead of the page. Its answer is not kept then, as an undo brings the old one back.
 * @param {Call} call
 * @returns {Promise<Detail>}
 */
export async function loadDetail(call) {
  const detail = await fetchOnce("detail", call, () => get("call", { id: call.id }));
  if (detail.revision !== call.revision) kept.clear();
  return detail;
}

/** @type {(call: Call) => Promise<Contour[]>} */
export const loadCandidates = (call) =>
  fetchOnce("candidates", call, () => get("candidates", { id: call.id, revision: call.revision }));

/** @type {(detail: Detail) => View} */
export const firstView = ({ view }) => ({ begin: view.begin_s, end: view.end_s, low: 0, high: view.top_hz });

/**
 * @param {Call} call
 * @param {Size} size
 */
export async function loadCall(call, size) {
  const detail = await loadDetail(call);
  const windowS = detail.view.window_s * display.windowFactor();
  const fetchIt = () => fetchPicture(call, firstView(detail), windowS, size);
  return { detail, picture: await fetchOnce(`picture ${detail.revision} ${size.columns} ${windowS}`, call, fetchIt) };
}

/**
 * @param {Call[]} calls One that cannot be loaded says so when its turn comes.
 * @param {Size} size
 */
export async function preload(calls, size) {
  for (const call of calls) await loadCall(call, size).catch(() => {});
}
