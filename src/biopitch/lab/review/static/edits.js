// The edits that the views share. Each takes its call as it was on the screen when the key or gesture began.

import { callName, count } from "./format.js";
import { toast } from "./messages.js";
import { goTo } from "./queue.js";
import { reverse, save } from "./saving.js";
import { callById, callsIn, named, withOwnEdits } from "./store.js";

/** @import { Call, Command, Span } from "./types.js" */

/**
 * @param {Call} call
 * @param {string} what For messages.
 * @param {object} fields The request, less the call.
 */
export function editCall(call, what, fields) {
  return save({ what: `${what}, ${callName(call)}`, id: call.id }, () => ({ ...fields, call: named(call) }));
}

/**
 * A call that is accepted or corrected by the time its turn comes stays so, and a rejected one if `keepsRejections`.
 * @param {Call[]} calls
 */
export function accept(calls, { keepsRejections = false } = {}) {
  const acceptable = keepsRejections ? [""] : ["", "rejected"];
  const what = `accept ${calls.length === 1 ? callName(calls[0]) : count(calls.length, "call")}`;
  return save({ what, id: calls[0].id }, () => {
    const open = calls.filter((call) => acceptable.includes(withOwnEdits(call).review));
    return open.length > 0 ? { action: "accept", calls: open.map(named) } : null;
  });
}

/**
 * @param {Call[]} calls
 * @param {string} reason
 */
export function reject(calls, reason) {
  const what = `reject ${calls.length === 1 ? callName(calls[0]) : count(calls.length, "call")}`;
  return save({ what, id: calls[0].id }, () => ({ action: "reject", calls: calls.map(named), reason }));
}

/** @param {Call} call */
export const revert = (call) => editCall(call, "back to the tracker’s", { action: "revert" });

/**
 * @param {Call} call
 * @param {Span} span
 */
export const split = (call, span) => editCall(call, "split", { action: "split", span });

/** @param {Call} call */
export function mergeWithNext(call) {
  const later = callsIn(call.file).filter((other) => other.begin_s >= call.begin_s && other.id !== call.id);
  const next = later.find((other) => other.channel === call.channel && other.review !== "rejected");
  if (!next) return toast("No call follows this one in its recording.");
  const about = { what: `merge, ${callName(call)}`, id: call.id };
  return save(about, () => ({ action: "merge", call: named(call), other: named(next) }));
}

/** @param {"undo" | "redo"} direction */
async function reverseAndShow(direction) {
  const call = callById(await reverse(direction));
  if (call) goTo(call.id);
}

/** @type {Command[]} */
export const historyCommands = [
  { keys: ["z", "Ctrl+z"], label: "Undo", run: () => reverseAndShow("undo") },
  { keys: ["y", "Ctrl+y", "Ctrl+Shift+z"], label: "Redo", run: () => reverseAndShow("redo") },
];
