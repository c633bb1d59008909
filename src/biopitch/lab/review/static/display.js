// The controls that every spectrogram shares. They are relative to what suits each call, so they hold for the next.

import { byId, element, inputById, menuById, setOptions } from "./dom.js";

/** @import { Command, Tab } from "./types.js" */

const SPEEDS = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16];
const [contrast, windowLength] = ["contrast", "window"].map(inputById);
const speedMenu = menuById("speed");

export const display = {
  contrastDb: () => contrast.valueAsNumber,
  windowFactor: () => 2 ** windowLength.valueAsNumber,
  speed: (/** @type {number} */ suitable) => Number(speedMenu.value) || suitable,
};

export const onContrast = (/** @type {() => unknown} */ listener) => contrast.addEventListener("input", listener);
export const onWindow = (/** @type {() => unknown} */ listener) => windowLength.addEventListener("input", listener);

/** @param {number} speed */
function speedName(speed) {
  if (speed === 1) return "as recorded";
  return speed < 1 ? `${1 / speed}× slower` : `${speed}× faster`;
}

/** @param {number} speed */
export function showSuitableSpeed(speed) {
  speedMenu.options[0].textContent = `auto: ${speedName(speed)}`;
}

/** @param {Tab["gestures"]} gestures */
export function showGestures(gestures) {
  const parts = gestures.flatMap(([gesture, effect]) => [" · ", element("b", {}, gesture), ` ${effect}`]);
  byId("hint").replaceChildren(...parts.slice(1));
  byId("display").hidden = gestures.length === 0;
}

/**
 * @param {HTMLInputElement} slider
 * @param {number} steps
 */
function nudge(slider, steps) {
  slider.stepUp(steps);
  slider.dispatchEvent(new Event("input"));
}

/** @type {Command[]} */
export const displayCommands = [
  {
    keys: [",", "."],
    shown: ", .",
    label: "Contrast",
    repeats: true,
    run: (key) => nudge(contrast, key === "," ? -3 : 3),
  },
  { keys: ["[", "]"], shown: "[ ]", label: "Window", run: (key) => nudge(windowLength, key === "[" ? -1 : 1) },
];

setOptions(speedMenu, [["", "auto"], ...SPEEDS.map((speed) => [String(speed), speedName(speed)])]);
