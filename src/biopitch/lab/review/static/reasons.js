// Ask why a call is rejected. Nothing is rejected until Enter, so a reason may begin with a digit.

import { byId, byIdAs, element, inputById } from "./dom.js";

const USUAL = ["not a call", "another species", "overlapped by another sound", "too faint", "an echo", "cut off"];
const dialog = byIdAs("reasons", HTMLDialogElement);
const text = inputById("reason-text");
let onReason = (/** @type {string} */ _reason) => {};

/** The usual reason of that number, or the first if nothing was typed, or else the text. */
function typedReason() {
  const typed = text.value.trim() || "1";
  return USUAL.find((_, place) => String(place + 1) === typed) ?? typed;
}

/** @param {string} reason */
function answer(reason) {
  dialog.close();
  onReason(reason);
}

const buttons = USUAL.map((reason, place) => {
  const key = element("kbd", {}, String(place + 1));
  return element("button", { type: "button", onclick: () => answer(reason) }, key, reason);
});

function markChoice() {
  for (const [place, button] of buttons.entries()) button.ariaCurrent = String(USUAL[place] === typedReason());
}

/** @param {(reason: string) => void} thenReject */
export function askReason(thenReject) {
  onReason = thenReject;
  text.value = "";
  markChoice();
  dialog.showModal();
  text.focus();
}

byId("reason-choices").append(...buttons);
text.addEventListener("input", markChoice);
dialog.addEventListener("close", () => text.blur());
byId("reason-form").addEventListener("submit", (event) => {
  event.preventDefault();
  answer(typedReason());
});
