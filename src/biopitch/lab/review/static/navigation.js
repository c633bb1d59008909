// The tabs, and which view is open.

import { commandButton, setCommands, startCommands } from "./commands.js";
import { showGestures } from "./display.js";
import { byId } from "./dom.js";
import { cancelGesture } from "./input.js";
import { stop } from "./player.js";

/** @import { Tab } from "./types.js" */

/** @type {Map<Tab, HTMLButtonElement>} */
const tabs = new Map();

/**
 * @param {string} key
 * @param {() => void} prepare Runs while no view is open, so that only the new one answers to what it changes.
 */
export function openView(key, prepare = () => {}) {
  stop();
  cancelGesture();
  for (const view of tabs.keys()) view.section.hidden = true;
  prepare();
  for (const [view, button] of tabs) {
    button.ariaCurrent = String(view.key === key);
    if (view.key !== key) continue;
    view.section.hidden = false;
    setCommands(view.commands);
    showGestures(view.gestures);
    view.enter();
  }
}

/** @param {Tab[]} views */
export function startNavigation(views) {
  const commands = views.map(({ key, label }) => ({ keys: [key], label, run: () => openView(key) }));
  for (const [place, view] of views.entries()) tabs.set(view, commandButton(commands[place]));
  byId("tabs").append(...tabs.values());
  startCommands(commands);
  openView(views[0].key);
}
