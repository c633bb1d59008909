// The keys of the view of one call.

import { screen, shownNow, shownToEdit, switches } from "./call-state.js";
import { display, displayCommands } from "./display.js";
import { accept, editCall, historyCommands, mergeWithNext, reject, revert, split } from "./edits.js";
import { callName } from "./format.js";
import { firstView } from "./loader.js";
import { toast } from "./messages.js";
import { giveType } from "./naming.js";
import { togglePlayback } from "./player.js";
import { goTo, queue, step, upcoming } from "./queue.js";
import { askReason } from "./reasons.js";
import { save } from "./saving.js";

/** @import { Plot } from "./plot.js" */
/** @import { Call, Command } from "./types.js" */
/** @import { Zoom } from "./zoom.js" */

function moveOn() {
  const [next] = upcoming(1);
  if (next) goTo(next.id);
  else if (queue.isSample) toast("That was the last call of the sample. Press E for the estimate.");
  else toast("That was the last call in this queue.");
}

/** @param {Call} call */
function acceptAndMoveOn(call) {
  accept([call]);
  moveOn();
}

/** @param {Call} call */
function rejectAndMoveOn(call) {
  askReason((reason) => {
    reject([call], reason);
    moveOn();
  });
}

/** @param {Call} call */
function splitAtPointer(call) {
  if (screen.span) split(call, screen.span);
  else if (screen.pointer) split(call, [screen.pointer.time, screen.pointer.time]);
  else toast("Point where the call should be split, or select the gap, and press X.");
  screen.span = null;
}

/**
 * Any edit renumbers the candidates, so this one holds for the very revision that is drawn.
 * @param {Call} call
 * @param {string} key
 */
function takeCandidate(call, key) {
  if (!screen.shown?.candidates[Number(key) - 1]) return toast(`No candidate ${key} is shown.`);
  const drawn = { id: call.id, revision: call.revision };
  const fields = { action: "candidate", call: drawn, number: Number(key), span: screen.span };
  return save({ what: `take a candidate, ${callName(call)}`, id: call.id }, () => fields);
}

/** @param {(call: Call, key: string) => unknown} action */
const editing = (action) => (/** @type {string} */ key) => {
  const shown = shownToEdit();
  if (shown) action(shown.call, key);
};

/**
 * @param {string} what
 * @param {object} fields
 */
const overSpan = (what, fields) => editing((call) => editCall(call, what, { ...fields, span: screen.span }));

/**
 * @param {Plot} plot
 * @param {Zoom} zoom
 * @returns {Command[]}
 */
export function callCommands(plot, zoom) {
  /** @type {(key: string, label: string, name: keyof typeof switches) => Command} */
  const toggle = (key, label, name) => {
    const run = () => {
      switches[name] = !switches[name];
      plot.redraw();
    };
    return { keys: [key], label, run, isOn: () => switches[name] };
  };
  const play = () => {
    const shown = shownNow();
    if (!shown) return;
    const speed = display.speed(shown.detail.view.speed);
    togglePlayback(plot, shown.call, screen.span ?? [plot.view.begin, plot.view.end], speed);
  };
  const fit = () => {
    if (screen.span) zoom.show({ begin: screen.span[0], end: screen.span[1] });
    else if (screen.shown) zoom.show(firstView(screen.shown.detail));
  };
  const deselect = () => {
    screen.span = null;
    plot.redraw();
  };
  const octaveUp = overSpan("octave up", { action: "octave", octaves: 1 });
  const octaveDown = overSpan("octave down", { action: "octave", octaves: -1 });

  return [
    { keys: ["a", "Enter"], label: "Accept", run: editing(acceptAndMoveOn) },
    { keys: ["r"], label: "Reject", run: editing(rejectAndMoveOn) },
    { keys: ["l"], label: "Type", run: editing((call) => giveType([call])) },
    { keys: ["ArrowLeft"], shown: "←", label: "Back", repeats: true, run: () => step(-1) },
    { keys: ["ArrowRight"], shown: "→", label: "Skip", repeats: true, run: () => step(1) },
    { keys: [" "], shown: "Space", label: "Play", run: play },
    { keys: ["ArrowUp"], shown: "↑", label: "Octave up", run: octaveUp },
    { keys: ["ArrowDown"], shown: "↓", label: "Octave down", run: octaveDown },
    { keys: ["u", "Delete"], label: "Unvoice", run: overSpan("unvoice", { action: "unvoice" }) },
    { keys: [..."123456789"], shown: "1–9", label: "Take candidate", run: editing(takeCandidate) },
    { keys: ["x"], label: "Split", run: editing(splitAtPointer) },
    { keys: ["m"], label: "Merge with next", run: editing(mergeWithNext) },
    ...historyCommands,
    { keys: ["t"], label: "Back to tracker’s", run: editing(revert) },
    { keys: ["Escape"], shown: "Esc", label: "Deselect", run: deselect },
    toggle("d", "Draw", "pen"),
    toggle("n", "Snap", "snap"),
    toggle("h", "Contour", "contour"),
    toggle("g", "Harmonics", "harmonics"),
    { keys: ["f"], label: "Fit", run: fit },
    ...zoom.commands(() => screen.pointer?.time),
    ...displayCommands,
  ];
}
