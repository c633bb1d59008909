// The keys of the view of one call.

import { callInHand, editCall, shown, switches } from "./call-state.js";
import { display, displayCommands } from "./display.js";
import { firstView } from "./loader.js";
import { toast } from "./messages.js";
import { togglePlayback } from "./player.js";
import { goTo, queue, step, upcoming } from "./queue.js";
import { askReason } from "./reasons.js";
import { callsIn, seen } from "./store.js";
import { accept, historyCommands, reject, revert } from "./verdicts.js";

function moveOn() {
  const [next] = upcoming(1);
  if (next) goTo(next);
  else
    toast(queue.isSample ? "The sample is done. Press E for the estimate." : "That was the last call in this queue.");
}

function acceptAndMoveOn(call) {
  accept([call.id]);
  moveOn();
}

function rejectAndMoveOn(call) {
  askReason((reason) => {
    reject(call, reason);
    moveOn();
  });
}

async function split() {
  const span = shown.span ?? (shown.pointer && [shown.pointer.time, shown.pointer.time]);
  if (!span) toast("Point where the call should be split, or select the gap, and press X.");
  else if (await editCall("split", { action: "split", span })) shown.span = null;
}

function mergeWithNext(call) {
  const isNext = (other) => other.begin_s >= call.begin_s && other.id !== call.id && other.channel === call.channel;
  const next = callsIn(call.file).find((other) => isNext(other) && other.review !== "rejected");
  if (next) editCall("merge", { action: "merge", other: seen(next.id) });
  else toast("No call follows this one in its recording.");
}

export function callCommands(plot, zoom) {
  const inHand = (action) => (key) => callInHand() && action(callInHand(), key);
  const overSpan = (what, fields) => editCall(what, { ...fields, span: shown.span });
  const toggle = (key, label, name) => {
    const run = () => {
      switches[name] = !switches[name];
      plot.redraw();
    };
    return { keys: [key], label, run, isOn: () => switches[name] };
  };
  const play = (call) => {
    const stretch = shown.span ?? [plot.view.begin, plot.view.end];
    togglePlayback(plot, call, stretch, display.speed(shown.detail.view.speed));
  };
  const fit = () => zoom.show(shown.span ? { begin: shown.span[0], end: shown.span[1] } : firstView(shown.detail));
  const deselect = () => {
    shown.span = null;
    plot.redraw();
  };
  const takeCandidate = (key) => overSpan("take a candidate", { action: "candidate", number: Number(key) });

  return [
    { keys: ["a", "Enter"], label: "Accept", run: inHand(acceptAndMoveOn) },
    { keys: ["r"], label: "Reject", run: inHand(rejectAndMoveOn) },
    { keys: ["ArrowLeft"], shown: "←", label: "Back", repeats: true, run: () => step(-1) },
    { keys: ["ArrowRight"], shown: "→", label: "Skip", repeats: true, run: () => step(1) },
    { keys: [" "], shown: "Space", label: "Play", run: inHand(play) },
    {
      keys: ["ArrowUp"],
      shown: "↑",
      label: "Octave up",
      run: () => overSpan("octave up", { action: "octave", octaves: 1 }),
    },
    {
      keys: ["ArrowDown"],
      shown: "↓",
      label: "Octave down",
      run: () => overSpan("octave down", { action: "octave", octaves: -1 }),
    },
    { keys: ["u", "Delete"], label: "Unvoice", run: () => overSpan("unvoice", { action: "unvoice" }) },
    { keys: [..."123456789"], shown: "1–9", label: "Take candidate", run: takeCandidate },
    { keys: ["x"], label: "Split", run: inHand(split) },
    { keys: ["m"], label: "Merge with next", run: inHand(mergeWithNext) },
    ...historyCommands,
    { keys: ["t"], label: "Back to tracker’s", run: inHand(revert) },
    { keys: ["Escape"], shown: "Esc", label: "Deselect", run: deselect },
    toggle("d", "Draw", "pen"),
    toggle("n", "Snap", "snap"),
    toggle("h", "Contour", "contour"),
    toggle("g", "Harmonics", "harmonics"),
    { keys: ["f"], label: "Fit", run: inHand(fit) },
    ...zoom.commands(() => shown.pointer?.time),
    ...displayCommands,
  ];
}
