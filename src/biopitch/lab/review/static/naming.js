// Give calls a type, and name or merge types. Nothing changes until a name is chosen.

import { byId, byIdAs, element, inputById } from "./dom.js";
import { chosenType, followType } from "./filters.js";
import { callName, count } from "./format.js";
import { toast } from "./messages.js";
import { save } from "./saving.js";
import { labelCounts, named } from "./store.js";

/** @import { Call } from "./types.js" */

const dialog = byIdAs("naming", HTMLDialogElement);
const text = inputById("naming-text");
let onName = (/** @type {string} */ _name) => {};

/** @param {string} name */
function answer(name) {
  dialog.close();
  onName(name);
}

/**
 * @param {string} title
 * @param {string} except A type that is not offered.
 * @param {(name: string) => void} then The name is empty for no type.
 */
function askName(title, except, then) {
  onName = then;
  const names = [...labelCounts("call_type").keys()].filter((name) => name && name !== except);
  const button = (/** @type {string} */ name) =>
    element("button", { type: "button", onclick: () => answer(name) }, name || element("i", {}, "no type"));
  byId("naming-title").textContent = title;
  byId("naming-choices").replaceChildren(...[...names, ""].map(button));
  text.value = "";
  dialog.showModal();
  text.focus();
}

/**
 * @param {Call[]} calls As they were on the screen.
 * @param {() => void} afterwards Called once they have it.
 */
export function giveType(calls, afterwards = () => {}) {
  const which = calls.length === 1 ? callName(calls[0]) : count(calls.length, "call");
  askName(`The type of ${which}`, "", async (name) => {
    const about = { what: `the type of ${which}`, id: calls[0].id };
    if (await save(about, () => ({ action: "type", calls: calls.map(named), name }))) afterwards();
  });
}

/** @param {string} old */
export function nameType(old) {
  askName(`Rename the type ${old}, or merge it with`, old, async (name) => {
    const wasChosen = chosenType() === old;
    const verb = labelCounts("call_type").has(name) && name ? "merged with" : "now";
    if (!(await save({ what: `the name of the type ${old}` }, () => ({ action: "name", old, name })))) return;
    toast(`${old} is ${verb} ${name || "no type"}.`);
    if (wasChosen) followType(name);
  });
}

dialog.addEventListener("close", () => text.blur());
byId("naming-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = text.value.trim().replace(/\s+/g, " ");
  if (name) answer(name);
});
