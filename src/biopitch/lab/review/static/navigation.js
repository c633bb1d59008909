// The tabs. A view is { section, key, label, commands, gestures, enter }.

import { commandButton, setCommands, startCommands } from "./commands.js";
import { showGestures } from "./display.js";
import { byId } from "./dom.js";
import { stop } from "./player.js";

const tabs = new Map(); // each view's button

/** `prepare` runs while no view is open, so that only the new one answers to what it changes. */
export function openView(key, prepare = () => {}) {
  stop();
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

export function startNavigation(views) {
  const commands = views.map(({ key, label }) => ({ keys: [key], label, run: () => openView(key) }));
  for (const [place, view] of views.entries()) tabs.set(view, commandButton(commands[place]));
  byId("tabs").append(...tabs.values());
  startCommands(commands);
  openView(views[0].key);
}
