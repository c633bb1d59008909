// Keys, and the buttons that show them. Both come from one list, so the page cannot show a key that does nothing.
//
// A command is { keys, label, run }, with perhaps `shown` (the key's caption), `repeats` (it may be held down)
// and `isOn` (for a switch). One without a label has no button.

import { byId, element } from "./dom.js";

let everywhere = [];
let active = [];

function keyOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.altKey) return /^[^a-z0-9]$/.test(key) ? key : ""; // many keyboards need AltGr or Option for [ and ]
  if (!(event.ctrlKey || event.metaKey)) return key;
  return event.shiftKey ? `Ctrl+Shift+${key}` : `Ctrl+${key}`;
}

function isForControl(event) {
  if (document.querySelector("dialog[open]") || event.target.matches("select, input[type=number]")) return true;
  if (event.target.matches("input[type=range]")) return event.key.startsWith("Arrow");
  return event.target.matches("button, input") && ["Enter", " "].includes(event.key);
}

function run(command, key) {
  command.run(key);
  if (command.isOn) drawButtons();
}

export function commandButton(command) {
  const caption = element("kbd", {}, command.shown ?? command.keys[0].toUpperCase());
  const button = element(
    "button",
    { type: "button", onclick: () => run(command, command.keys[0]) },
    caption,
    command.label,
  );
  if (command.isOn) button.ariaPressed = String(command.isOn());
  return button;
}

function drawButtons() {
  byId("keys").replaceChildren(...active.filter((command) => command.label).map(commandButton));
  byId("keys").hidden = active.length === 0;
}

export function setCommands(commands) {
  active = commands;
  drawButtons();
}

export function startCommands(commandsEverywhere) {
  everywhere = commandsEverywhere;
  document.addEventListener("keydown", (event) => {
    const key = keyOf(event);
    const command = [...active, ...everywhere].find((each) => each.keys.includes(key));
    if (!command || isForControl(event)) return;
    event.preventDefault();
    if (command.repeats || !event.repeat) run(command, key);
  });
  // A control that kept the focus after the mouse had used it would swallow the next key.
  document.addEventListener("change", (event) => event.target.matches("select, [type=range]") && event.target.blur());
  document.addEventListener("click", (event) => event.detail > 0 && event.target.closest("button")?.blur());
}
