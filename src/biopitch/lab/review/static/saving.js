// Send edits one at a time, in order, and show truthfully whether they are on disk.

import { get, post } from "./api.js";
import { byId } from "./dom.js";
import { banner, showNotices, standingBanner, toast } from "./messages.js";
import { store, takeChanges } from "./store.js";

const POLL_MS = 1500;
const REFUSED = 422; // the edit makes no sense, such as an octave above the recording's range
const CONFLICT = 409;

const history = { undo: [], redo: [] };
const state = { waiting: 0, failures: 0, isPublished: true };
let lastInLine = Promise.resolve();

function showState() {
  let shown = ["saved", state.isPublished ? "Saved · calls.csv is up to date" : "Saved"];
  if (state.waiting) shown = ["saving", "Saving…"];
  if (state.failures) shown = ["failed", "Not saved"];
  [byId("saving").dataset.state, byId("saving").textContent] = shown;
}

function showFailure(what, error, retry) {
  state.failures += 1;
  const dismiss = () => {
    state.failures -= 1;
    showState();
  };
  const tryAgain = () => {
    dismiss();
    retry();
  };
  const buttons = error.status === CONFLICT ? { Dismiss: dismiss } : { "Try again": tryAgain, Dismiss: dismiss };
  banner(`Not saved: ${what}. ${error.message}`, { isFailure: true, buttons });
}

/** Run `work` after all earlier work. Resolves to its result, or to null if it failed. */
function inLine(work, onError) {
  state.waiting += 1;
  showState();
  lastInLine = lastInLine.then(async () => {
    try {
      return await work();
    } catch (error) {
      onError(error);
      return null;
    } finally {
      state.waiting -= 1;
      showState();
    }
  });
  return lastInLine;
}

async function send(name, body) {
  const saved = await post(name, body, { since: store.sequence });
  state.isPublished = false;
  takeChanges(saved.changes);
  return saved;
}

/**
 * Save an edit. `build` makes the request when its turn comes, so that it names the revision which the edit
 * before it left; it may return null to do nothing. `id` is the call to go back to on undoing it.
 * A verdict's refusal stays on the page, because the user has already moved on.
 */
export function save({ what, id, isVerdict = false }, build) {
  let body;
  const work = async () => {
    body = build();
    if (!body) return null;
    const saved = await send("edit", body);
    history.undo.push({ edit: saved.edit, id, what });
    history.redo.length = 0;
    return saved;
  };
  return inLine(work, (error) => {
    if (error.status === REFUSED && !isVerdict) toast(error.message);
    else showFailure(what, error, () => save({ what, id, isVerdict }, () => body));
  });
}

/** Undo or redo. Resolves to the id of the call that it concerns, if any. */
export function reverse(direction) {
  const [from, to] = direction === "undo" ? [history.undo, history.redo] : [history.redo, history.undo];
  const work = async () => {
    const step = from.at(-1);
    if (!step) {
      toast(`Nothing to ${direction}.`);
      return null;
    }
    const saved = await send("undo", { id: step.edit });
    to.push({ ...from.pop(), edit: saved.edit });
    toast(`${direction === "undo" ? "Undone" : "Redone"}: ${step.what}`);
    return step.id;
  };
  return inLine(work, (error) => {
    if (error.status === CONFLICT) from.pop();
    showFailure(direction, error, () => reverse(direction));
  });
}

async function poll() {
  try {
    const sequence = store.sequence;
    const status = await get("status", { since: sequence });
    standingBanner("server", "");
    showNotices(status.notices);
    standingBanner("tables", status.problem && `Your edits are saved, but calls.csv lacks them: ${status.problem}`);
    if (!state.waiting && sequence === store.sequence) {
      state.isPublished = status.is_published;
      takeChanges(status.changes);
      showState();
    }
  } catch (error) {
    standingBanner("server", `Nothing can be saved. ${error.message}`);
  }
  setTimeout(poll, POLL_MS);
}

/** Follow other tabs' edits and the server's health, and hold back a page that still has edits to send. */
export function watchServer() {
  setTimeout(poll, POLL_MS);
  window.addEventListener("beforeunload", (event) => {
    if (state.waiting || state.failures) event.preventDefault();
  });
}
