// Keys, and the buttons that show them. Both come from one list, so the page cannot show a key that does nothing.

import { byId, element } from "./dom.js";
import { startInput } from "./input.js";

/** @import { Command } from "./types.js" */

/** @type {Command[]} */
let active = [];
/** @type {Map<Command, HTMLButtonElement>} */
const switches = new Map();

/** @param {KeyboardEvent} event */
function keyOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.altKey) return /^[^a-z0-9]$/.test(key) ? key : ""; // many keyboards need AltGr or Option for [ and ]
  if (!(event.ctrlKey || event.metaKey)) return key;
  return event.shiftKey ? `Ctrl+Shift+${key}` : `Ctrl+${key}`;
}

/**
 * @param {Command} command
 * @param {string} key
 */
function run(command, key) {
  command.run(key);
  switches.get(command)?.setAttribute("aria-pressed", String(command.isOn?.()));
}

/** @param {Command} command */
export function commandButton(command) {
  const caption = element("kbd", {}, command.shown ?? command.keys[0].toUpperCase());
  const onclick = () => run(command, command.keys[0]);
  const button = element("button", { type: "button", onclick }, caption, command.label);
  if (command.isOn) {
    button.ariaPressed = String(command.isOn());
    switches.set(command, button);
  }
  return button;
}

/** @param {Command[]} commands */
export function setCommands(commands) {
  active = commands;
  byId("keys").replaceChildren(...active.map(commandButton));
  byId("keys").hidden = active.length === 0;
}

/** @param {Command[]} everywhere */
export function startCommands(everywhere) {
  startInput((event) => {
    const key = keyOf(event);
    const command = [...active, ...everywhere].find((each) => each.keys.includes(key));
    if (!command) return;
    event.preventDefault();
    if (command.repeats || !event.repeat) run(command, key);
  });
}
