// Send edits one at a time, in order, and show truthfully whether they are on disk.

import { ApiError, get, messageOf, post } from "./api.js";
import { byId } from "./dom.js";
import { count } from "./format.js";
import { banner, showNotices, standingBanner, toast } from "./messages.js";
import { queue } from "./queue.js";
import { store, takeChanges } from "./store.js";

/** @import { Saved } from "./types.js" */

/** @typedef {{ edit: string, what: string, id?: string }} Step An edit that can be undone, and its call. */

/**
 * @typedef {object} Job
 * @property {string} what
 * @property {string} [id] Its call.
 * @property {() => Promise<string[] | null>} send May be called again after a failure.
 * @property {(ids: string[] | null) => void} done Gets the ids that changed, or null if nothing was saved.
 */

const POLL_MS = 1500;
const POLL_WAIT_S = 10; // the server answers a poll at once, unless it hangs or an edit keeps it this long
const REFUSED = 422; // the edit makes no sense, such as an octave above the recording's range
const CONFLICT = 409;

/** @type {{ undo: Step[], redo: Step[] }} */
const history = { undo: [], redo: [] };
/** @type {Job[]} */
const waiting = [];
const state = { isSending: false, isStopped: false, unreadRefusals: 0, isPublished: true, isAnswering: true };

function showState() {
  let shown = ["saved", state.isPublished ? "Saved · calls.csv is up to date" : "Saved"];
  if (waiting.length > 0) shown = ["saving", "Saving…"];
  if (!state.isAnswering) shown = ["failed", waiting.length > 0 ? "Not saved" : "No answer"];
  if (state.isStopped || state.unreadRefusals) shown = ["failed", "Not saved"];
  [byId("saving").dataset.state, byId("saving").textContent] = shown;
}

/**
 * A refusal stays on the page if the user has moved on, or if the call was not as it was shown.
 * @param {Job} job
 * @param {ApiError} error
 */
function showRefusal(job, error) {
  if (error.status === REFUSED && (job.id === undefined || job.id === queue.current)) {
    toast(error.message);
    return;
  }
  state.unreadRefusals += 1;
  const dismiss = () => {
    state.unreadRefusals -= 1;
    showState();
  };
  banner(`Not saved: ${job.what}. ${error.message}`, { isFailure: true, buttons: { Dismiss: dismiss } });
}

/**
 * Later edits wait behind one that failed, because they may rest on it.
 * @param {Job} job
 * @param {unknown} error
 */
function stopAt(job, error) {
  state.isStopped = true;
  const tryAgain = () => {
    state.isStopped = false;
    sendWaiting();
  };
  const giveUp = () => {
    toast(`${count(waiting.length, "edit")} given up.`);
    for (const dropped of waiting.splice(0)) dropped.done(null);
    tryAgain();
  };
  const text = `Not saved: ${job.what}. ${messageOf(error)} Later edits wait for this one.`;
  banner(text, { isFailure: true, buttons: { "Try again": tryAgain, "Give them up": giveUp } });
}

async function sendWaiting() {
  showState();
  if (state.isSending || state.isStopped || waiting.length === 0) return;
  const [job] = waiting;
  state.isSending = true;
  try {
    job.done(await job.send());
  } catch (error) {
    if (error instanceof ApiError && [REFUSED, CONFLICT].includes(error.status)) {
      showRefusal(job, error);
      job.done(null);
    } else {
      stopAt(job, error);
    }
  }
  state.isSending = false;
  if (!state.isStopped) waiting.shift();
  sendWaiting();
}

/**
 * @param {Omit<Job, "done">} job
 * @returns {Promise<string[] | null>}
 */
function inTurn(job) {
  return new Promise((done) => {
    waiting.push({ ...job, done });
    sendWaiting();
  });
}

/** The page names each edit, so that the server knows one that it has saved already when it is sent again. */
const newEditName = () => crypto.randomUUID().slice(-12);

/**
 * @param {"edit" | "undo"} route
 * @param {string} edit
 * @param {object} fields
 */
async function send(route, edit, fields) {
  /** @type {Saved} */
  const saved = await post(route, fields, { edit, since: store.sequence });
  state.isPublished = false;
  takeChanges(saved.changes, saved.edited);
  return saved.edited;
}

/**
 * Save an edit. Resolves to the ids that it changed, or to null if it was not saved.
 * @param {{ what: string, id?: string }} about `id` is the call to go back to on undoing it.
 * @param {() => object | null} build Makes the request when its turn comes; null if there is nothing left to do.
 */
export function save(about, build) {
  const edit = newEditName();
  const sendEdit = async () => {
    const fields = build();
    if (!fields) return null;
    const edited = await send("edit", edit, fields);
    history.undo.push({ edit, what: about.what, id: about.id ?? edited[0] });
    history.redo.length = 0;
    return edited;
  };
  return inTurn({ ...about, send: sendEdit });
}

/**
 * Undo or redo. Resolves to the id of the call that it concerns, if any.
 * @param {"undo" | "redo"} direction
 */
export async function reverse(direction) {
  const [from, to] = direction === "undo" ? [history.undo, history.redo] : [history.redo, history.undo];
  const edit = newEditName();
  const sendReversal = async () => {
    const step = from.at(-1);
    if (!step) {
      toast(`Nothing to ${direction}.`);
      return null;
    }
    await send("undo", edit, { id: step.edit }).catch((error) => {
      if (error.status === CONFLICT) from.pop(); // it never can be, and must not block those before it
      throw error;
    });
    from.pop();
    to.push({ ...step, edit });
    toast(`${direction === "undo" ? "Undone" : "Redone"}: ${step.what}`);
    return step.id ? [step.id] : null;
  };
  return (await inTurn({ what: direction, send: sendReversal }))?.[0];
}

async function poll() {
  try {
    const sequence = store.sequence;
    const status = await get("status", { since: sequence }, POLL_WAIT_S);
    state.isAnswering = true;
    standingBanner("server", "");
    showNotices(status.notices);
    standingBanner("tables", status.problem && `Your edits are saved, but calls.csv lacks them: ${status.problem}`);
    // While an edit waits for its answer, what it changed would be taken for another tab's doing.
    if (waiting.length === 0 && sequence === store.sequence) {
      state.isPublished = status.is_published;
      takeChanges(status.changes);
    }
  } catch (error) {
    state.isAnswering = false;
    standingBanner("server", `Nothing can be saved. ${messageOf(error)}`);
  }
  showState();
  setTimeout(poll, POLL_MS);
}

/** Follow other tabs' edits and the server's health, and hold back a page that still has edits to send. */
export function watchServer() {
  setTimeout(poll, POLL_MS);
  window.addEventListener("beforeunload", (event) => {
    if (waiting.length > 0 || state.unreadRefusals) event.preventDefault();
  });
}
