// Zoom and scroll a plot. The picture that it has is stretched at once, and a sharp one follows.

import { messageOf } from "./api.js";
import { display, onContrast, onWindow } from "./display.js";
import { afterPause } from "./dom.js";
import { clamp } from "./format.js";
import { isGestureInProgress } from "./input.js";
import { toast } from "./messages.js";
import { fetchPicture } from "./picture.js";

/** @import { Picture } from "./picture.js" */
/** @import { Plot } from "./plot.js" */
/** @import { Command, Recording, Size, Source, View } from "./types.js" */

const FEWEST_SAMPLES = 64;
const NARROWEST_BAND = 0.1; // of the top frequency
const KEY_FACTOR = 1.6; // of one press of + or -

/**
 * @param {View} view
 * @param {Recording} recording
 */
function allowed({ begin, end, low, high }, { duration_s, longest_view_s, nyquist_hz }) {
  const seconds = clamp(end - begin, FEWEST_SAMPLES / (2 * nyquist_hz), Math.min(duration_s, longest_view_s));
  const first = clamp((begin + end - seconds) / 2, 0, duration_s - seconds);
  const top = clamp(high, 10, nyquist_hz);
  return { begin: first, end: first + seconds, low: clamp(low, 0, top * (1 - NARROWEST_BAND)), high: top };
}

export class Zoom {
  /** @type {{ source: Source, recording: Recording } | null} */
  sound = null;
  #asked = 0;
  #sharpenSoon = afterPause(60, () => this.#sharpen());

  /**
   * @param {Plot} plot
   * @param {object} options
   * @param {Size} options.size
   * @param {(view: View) => number} options.windowFor The spectrogram's window that suits a view.
   * @param {() => unknown} [options.onSharp] Called with each new picture.
   */
  constructor(plot, options) {
    this.plot = plot;
    this.options = options;
    plot.canvas.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    new ResizeObserver(() => plot.redraw()).observe(plot.canvas);
    onContrast(() => plot.redraw());
    onWindow(this.#sharpenSoon);
  }

  /**
   * @param {Source} source
   * @param {Recording} recording
   * @param {View} view
   * @param {Picture | null} picture
   */
  open(source, recording, view, picture = null) {
    this.#asked += 1;
    this.sound = { source, recording };
    this.plot.open(allowed(view, recording), picture);
    if (!picture) this.#sharpen();
  }

  /** @param {string} message */
  close(message) {
    this.#asked += 1;
    this.sound = null;
    this.plot.close(message);
  }

  /** @param {Partial<View>} changes */
  show(changes) {
    if (!this.sound) return;
    this.plot.open(allowed({ ...this.plot.view, ...changes }, this.sound.recording), this.plot.picture);
    this.#sharpenSoon();
  }

  async #sharpen() {
    if (!this.sound || !this.plot.canvas.clientWidth) return;
    const { size, windowFor, onSharp } = this.options;
    const view = this.plot.view;
    this.#asked += 1;
    const turn = this.#asked;
    try {
      const picture = await fetchPicture(this.sound.source, view, windowFor(view) * display.windowFactor(), size);
      if (turn !== this.#asked) return;
      this.plot.open(this.plot.view, picture);
      onSharp?.();
    } catch (error) {
      if (turn === this.#asked && !this.plot.picture) this.close(messageOf(error));
      else toast(messageOf(error));
    }
  }

  /**
   * @param {number} factor Below 1 zooms in.
   * @param {number} [around] The time that stays where it is.
   */
  zoomTime(factor, around) {
    if (!this.sound) return;
    const { begin, end } = this.plot.view;
    const centre = around ?? (begin + end) / 2;
    const scale = Math.min(factor, this.sound.recording.longest_view_s / (end - begin));
    this.show({ begin: centre - (centre - begin) * scale, end: centre + (end - centre) * scale });
  }

  /** @param {number} screens */
  scroll(screens) {
    const { begin, end } = this.plot.view;
    this.show({ begin: begin + screens * (end - begin), end: end + screens * (end - begin) });
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    event.preventDefault();
    if (isGestureInProgress()) return;
    const point = this.plot.pointOf(event);
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const factor = Math.exp(clamp(event.deltaY * pixels, -150, 150) / 400);
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.scroll(((event.deltaX || event.deltaY) * pixels) / this.plot.area.width);
    } else if (event.altKey || point.x < this.plot.area.left) {
      const { low, high } = this.plot.view;
      this.show({ low: point.hz - (point.hz - low) * factor, high: point.hz + (high - point.hz) * factor });
    } else {
      this.zoomTime(factor, point.time);
    }
  }

  /**
   * @param {() => number | undefined} around
   * @returns {Command[]}
   */
  commands(around = () => undefined) {
    return [
      { keys: ["+", "="], label: "Zoom in", repeats: true, run: () => this.zoomTime(1 / KEY_FACTOR, around()) },
      { keys: ["-"], shown: "−", label: "Zoom out", repeats: true, run: () => this.zoomTime(KEY_FACTOR, around()) },
    ];
  }
}
