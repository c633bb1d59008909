// Ask why a call is rejected: one more key for a usual reason, or any text.

import { byId, element } from "./dom.js";

const USUAL = ["not a call", "another species", "overlapped by another sound", "too faint", "an echo", "cut off"];
const [dialog, text] = [byId("reasons"), byId("reason-text")];
let onReason = null;

function answer(reason) {
  dialog.close();
  onReason(reason);
}

export function askReason(thenReject) {
  onReason = thenReject;
  text.value = "";
  dialog.showModal();
  text.focus();
}

USUAL.forEach((reason, place) => {
  const key = element("kbd", {}, String(place + 1));
  byId("reason-choices").append(element("button", { type: "button", onclick: () => answer(reason) }, key, reason));
});

dialog.addEventListener("keydown", (event) => {
  event.stopPropagation(); // the key that closes the dialog must not also act on the next call
  const reason = text.value === "" && USUAL[Number(event.key) - 1];
  if (!reason) return;
  event.preventDefault();
  answer(reason);
});

dialog.addEventListener("close", () => document.activeElement.blur());

byId("reason-form").addEventListener("submit", (event) => {
  event.preventDefault();
  answer(text.value.trim() || USUAL[0]);
});
