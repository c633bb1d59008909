// No verdict or edit falls on something that has only just appeared: its key was meant for what was there before.

import { toast } from "./messages.js";

export class ViewingTime {
  #section;
  #milliseconds;
  #timer = 0;

  /**
   * @param {HTMLElement} section
   * @param {number} milliseconds
   */
  constructor(section, milliseconds) {
    this.#section = section;
    this.#milliseconds = milliseconds;
  }

  /** Something new is on its way to the screen. */
  reset() {
    clearTimeout(this.#timer);
    this.#section.toggleAttribute("data-too-soon", true);
  }

  /** It has been drawn. */
  begin() {
    this.reset();
    this.#timer = setTimeout(() => this.#section.removeAttribute("data-too-soon"), this.#milliseconds);
  }

  /** If it has not, the user is told that nothing was done. */
  hasPassed() {
    const isTooSoon = this.#section.hasAttribute("data-too-soon");
    if (isTooSoon) toast("Nothing was done: that came before there was time to look.");
    return !isTooSoon;
  }
}
