// Accept, reject, revert and undo, which every view shares.

import { callName, count } from "./format.js";
import { goTo } from "./queue.js";
import { reverse, save } from "./saving.js";
import { seen, store } from "./store.js";

/** A call that is accepted or corrected by the time its turn comes stays so, and a rejected one if `keepsRejections`. */
export function accept(ids, { keepsRejections = false } = {}) {
  const acceptable = keepsRejections ? [""] : ["", "rejected"];
  const what = `accept ${ids.length === 1 ? callName(store.calls.get(ids[0])) : count(ids.length, "call")}`;
  return save({ what, id: ids[0], isVerdict: true }, () => {
    const open = ids.filter((id) => acceptable.includes(store.calls.get(id)?.review));
    return open.length > 0 ? { action: "accept", calls: open.map(seen) } : null;
  });
}

export function reject(call, reason) {
  const about = { what: `reject ${callName(call)}`, id: call.id, isVerdict: true };
  return save(about, () => ({ action: "reject", call: seen(call.id), reason }));
}

export function revert(call) {
  const what = `${call.is_added ? "delete" : "revert"} ${callName(call)}`;
  return save({ what, id: call.id }, () => ({ action: "revert", call: seen(call.id) }));
}

async function reverseAndShow(direction) {
  const id = await reverse(direction);
  if (store.calls.has(id)) goTo(id);
}

export const historyCommands = [
  { keys: ["z", "Ctrl+z"], label: "Undo", run: () => reverseAndShow("undo") },
  { keys: ["y", "Ctrl+y", "Ctrl+Shift+z"], label: "Redo", run: () => reverseAndShow("redo") },
];
