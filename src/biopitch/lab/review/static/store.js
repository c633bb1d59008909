// The batch's calls, as the server last told of them. They change only once an edit is on disk.

import { get, session } from "./api.js";

export const store = { name: "", files: [], columns: [], failed: 0, notices: [], calls: new Map(), sequence: 0 };

const listeners = [];

/** `listener` gets the set of ids that changed, appeared or went. */
export const onChange = (listener) => listeners.push(listener);

export async function loadBatch() {
  const batch = await get("batch");
  session.run_id = batch.changes.run_id;
  const { name, files, columns, notices } = batch;
  Object.assign(store, { name, files, columns, notices, failed: batch.n_failed, sequence: batch.changes.sequence });
  for (const call of batch.changes.calls) store.calls.set(call.id, call);
}

export function takeChanges(changes) {
  if (changes.run_id !== session.run_id) {
    window.location.reload(); // the batch was tracked again
    return;
  }
  if (changes.sequence <= store.sequence) return;
  store.sequence = changes.sequence;
  for (const call of changes.calls) store.calls.set(call.id, call);
  for (const id of changes.gone) store.calls.delete(id);
  const ids = new Set([...changes.calls.map((call) => call.id), ...changes.gone]);
  for (const listener of listeners) listener(ids);
}

/** A call as an edit names it. The server refuses the edit if another tab has changed the call. */
export const seen = (id) => ({ id, revision: store.calls.get(id)?.revision ?? "" });

export function callsIn(file) {
  const calls = [...store.calls.values()].filter((call) => call.file === file);
  return calls.sort((one, other) => one.begin_s - other.begin_s);
}
