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

  /** It has been drawn. What the user has looked at already needs no more time. */
  begin({ wasSeen = false } = {}) {
    this.reset();
    this.#timer = setTimeout(() => this.#section.removeAttribute("data-too-soon"), wasSeen ? 0 : this.#milliseconds);
  }

  get isOver() {
    return !this.#section.hasAttribute("data-too-soon");
  }

  /** If it has not, the user is told that nothing was done. */
  hasPassed() {
    if (!this.isOver) toast("Nothing was done: that came before there was time to look.");
    return this.isOver;
  }
}
