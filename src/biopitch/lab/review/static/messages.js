// Tell the user something: a toast fades, and a banner stays until it is dealt with.

import { afterPause, byId, element } from "./dom.js";

const hideToastSoon = afterPause(4000, () => {
  byId("toast").hidden = true;
});

/** @param {string} text */
export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  hideToastSoon();
}

/**
 * @param {string} text
 * @param {{ isFailure?: boolean, buttons?: Record<string, () => void> }} options Each button also closes the banner.
 */
export function banner(text, { isFailure = false, buttons = { Dismiss: () => {} } } = {}) {
  const shown = element("div", { className: isFailure ? "banner failure" : "banner" }, element("span", {}, text));
  for (const [label, action] of Object.entries(buttons)) {
    const onclick = () => {
      shown.remove();
      action();
    };
    shown.append(element("button", { type: "button", onclick }, label));
  }
  byId("banners").append(shown);
  return shown;
}

const told = new Set();

/**
 * A banner for each text that has not had one.
 * @param {string[]} texts
 */
export function showNotices(texts) {
  for (const text of texts) {
    if (!told.has(text)) banner(text);
    told.add(text);
  }
}

/** @type {Map<string, HTMLElement>} */
const standing = new Map();

/**
 * A banner that lasts as long as its cause does. An empty text takes it down.
 * @param {string} cause
 * @param {string} text
 */
export function standingBanner(cause, text) {
  if ((standing.get(cause)?.textContent ?? "") === text) return;
  standing.get(cause)?.remove();
  standing.delete(cause);
  if (text) standing.set(cause, banner(text, { isFailure: true, buttons: {} }));
}
