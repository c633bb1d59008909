// The batch's calls, as the server last told of them. They change only once an edit is on disk.

import { get, session } from "./api.js";

/** @import { Call, Changes } from "./types.js" */

export const store = {
  name: "",
  files: /** @type {string[]} */ ([]),
  columns: /** @type {string[]} */ ([]),
  notices: /** @type {string[]} */ ([]),
  failed: 0,
  calls: /** @type {Map<string, Call>} */ (new Map()),
  sequence: 0,
};

/** @type {((ids: Set<string>) => unknown)[]} */
const listeners = [];

/** @param {(ids: Set<string>) => unknown} listener Gets the ids that changed, appeared or went. */
export const onChange = (listener) => listeners.push(listener);

export async function loadBatch() {
  const { name, files, columns, notices, n_failed, changes } = await get("batch");
  session.run_id = changes.run_id;
  Object.assign(store, { name, files, columns, notices, failed: n_failed, sequence: changes.sequence });
  for (const call of changes.calls) store.calls.set(call.id, { ...call, outsideChanges: 0 });
}

/**
 * @param {Changes} changes
 * @param {string[]} ownIds Those that an edit from this tab has changed.
 */
export function takeChanges(changes, ownIds = []) {
  if (changes.run_id !== session.run_id) {
    window.location.reload(); // the batch was tracked again
    return;
  }
  if (changes.sequence <= store.sequence) return;
  store.sequence = changes.sequence;
  for (const call of changes.calls) {
    const before = store.calls.get(call.id)?.outsideChanges ?? 0;
    store.calls.set(call.id, { ...call, outsideChanges: ownIds.includes(call.id) ? before : before + 1 });
  }
  for (const id of changes.gone) store.calls.delete(id);
  const ids = new Set([...changes.calls.map((call) => call.id), ...changes.gone]);
  for (const listener of listeners) listener(ids);
}

/**
 * The call that an action is about: the one that was on the screen when it began, with this tab's edits since.
 * If anything else has changed it, it stays the one that was shown, and the server refuses the action.
 * @param {Call} shown
 */
export function withOwnEdits(shown) {
  const now = store.calls.get(shown.id);
  return now?.outsideChanges === shown.outsideChanges ? now : shown;
}

/**
 * A call as a request names it.
 * @param {Call} shown
 */
export const named = (shown) => ({ id: shown.id, revision: withOwnEdits(shown).revision });

/** @param {string | null | undefined} id */
export const callById = (id) => store.calls.get(id ?? "");

/** @param {(string | null)[]} ids Those of calls that are gone are left out. */
export const callsById = (ids) => ids.flatMap((id) => callById(id) ?? []);

/**
 * How many calls have each label, in order of name, and last those that have none.
 * @param {"call_type" | "predicted"} field
 */
export function labelCounts(field) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const call of store.calls.values()) {
    if (call.review !== "rejected") counts.set(call[field], (counts.get(call[field]) ?? 0) + 1);
  }
  const collator = new Intl.Collator("en", { numeric: true });
  return new Map([...counts].sort(([one], [other]) => Number(!one) - Number(!other) || collator.compare(one, other)));
}

/** @param {string} file */
export function callsIn(file) {
  const calls = [...store.calls.values()].filter((call) => call.file === file);
  return calls.sort((one, other) => one.begin_s - other.begin_s);
}
