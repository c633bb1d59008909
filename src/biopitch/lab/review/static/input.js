// The one place that decides whose a key or a gesture is. In order of precedence:
//
// 1. A gesture in progress owns everything until the button is released. Esc cancels it.
// 2. An open dialog, or the field or menu that has the focus, owns the keys. Esc gives them back.
// 3. A focused slider or button owns the keys that work it.
// 4. The rest are the commands of the open view.

/** @type {(() => void) | null} */
let cancelCurrent = null;

export const isGestureInProgress = () => cancelCurrent !== null;

/** @param {() => void} cancel Called if the gesture is broken off, which then must change nothing. */
export function beginGesture(cancel) {
  cancelGesture();
  cancelCurrent = cancel;
}

export function endGesture() {
  cancelCurrent = null;
}

export function cancelGesture() {
  const cancel = cancelCurrent;
  endGesture();
  cancel?.();
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 * @returns {"gesture" | "dialog" | "field" | "control" | "view"}
 */
function ownerOf(event, target) {
  if (isGestureInProgress()) return "gesture";
  if (document.querySelector("dialog[open]")) return "dialog";
  if (target.matches("input[type=range]")) return /^(Arrow|Home|End|Page)/.test(event.key) ? "control" : "view";
  if (target.matches("select, input")) return "field";
  return target.matches("button") && ["Enter", " "].includes(event.key) ? "control" : "view";
}

/** @param {Event} event */
const targetOf = (event) => (event.target instanceof HTMLElement ? event.target : document.body);

/** @param {(event: KeyboardEvent) => void} onViewKey */
export function startInput(onViewKey) {
  let isUsingMouse = false;
  document.addEventListener("keydown", (event) => {
    isUsingMouse = false;
    const owner = ownerOf(event, targetOf(event));
    if (owner === "view") onViewKey(event);
    if (owner === "gesture") event.preventDefault();
    if (owner === "gesture" && event.key === "Escape") cancelGesture();
    if (owner === "field" && event.key === "Escape") targetOf(event).blur();
  });
  document.addEventListener("pointerdown", () => {
    isUsingMouse = true;
  });
  // A control that the mouse has finished with gives the keys back. One that is worked by keys keeps them.
  document.addEventListener("change", (event) => {
    if (isUsingMouse && targetOf(event).matches("select, [type=range]")) targetOf(event).blur();
  });
  document.addEventListener("click", (event) => isUsingMouse && targetOf(event).closest("button")?.blur());
  window.addEventListener("blur", cancelGesture);
}
