// The controls that every spectrogram shares. They are relative to what suits each call, so they hold for the next.

import { byId, element, setOptions } from "./dom.js";

const SPEEDS = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16];

export const display = {
  contrastDb: () => Number(byId("contrast").value),
  windowFactor: () => 2 ** Number(byId("window").value),
  speed: (suitable) => Number(byId("speed").value) || suitable,
};

export const onContrast = (listener) => byId("contrast").addEventListener("input", listener);
export const onWindow = (listener) => byId("window").addEventListener("input", listener);

export function speedName(speed) {
  if (speed === 1) return "as recorded";
  return speed < 1 ? `${1 / speed}× slower` : `${speed}× faster`;
}

export function showSuitableSpeed(speed) {
  byId("speed").options[0].textContent = `auto: ${speedName(speed)}`;
}

/** `gestures` are [what the hand does, what comes of it] pairs. */
export function showGestures(gestures) {
  const parts = gestures.flatMap(([gesture, effect]) => [" · ", element("b", {}, gesture), ` ${effect}`]);
  byId("hint").replaceChildren(...parts.slice(1));
  byId("display").hidden = gestures.length === 0;
}

function nudge(id, steps) {
  byId(id).stepUp(steps);
  byId(id).dispatchEvent(new Event("input"));
}

export const displayCommands = [
  {
    keys: [",", "."],
    shown: ", .",
    label: "Contrast",
    repeats: true,
    run: (key) => nudge("contrast", key === "," ? -3 : 3),
  },
  { keys: ["[", "]"], shown: "[ ]", label: "Window", run: (key) => nudge("window", key === "[" ? -1 : 1) },
];

setOptions(byId("speed"), [["", "auto"], ...SPEEDS.map((speed) => [String(speed), speedName(speed)])]);
