// Zoom and scroll a plot. The picture in hand is stretched at once, and a sharp one follows.

import { display, onContrast, onWindow } from "./display.js";
import { afterPause } from "./dom.js";
import { clamp } from "./format.js";
import { toast } from "./messages.js";
import { fetchPicture } from "./picture.js";

const FEWEST_SAMPLES = 64;
const NARROWEST_BAND = 0.1; // of the top frequency

export class Zoom {
  source = null; // { file, channel }
  recording = null; // its length and limits, from the server
  #asked = 0;
  #sharpenSoon = afterPause(60, () => this.sharpen());

  /** `windowFor(view)` gives the window that suits a view. `onSharp()` is called with each new picture. */
  constructor(plot, { size, windowFor, onSharp = () => {} }) {
    Object.assign(this, { plot, size, windowFor, onSharp });
    plot.canvas.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    new ResizeObserver(() => plot.redraw()).observe(plot.canvas);
    onContrast(() => plot.redraw());
    onWindow(this.#sharpenSoon);
  }

  /** Turn to another sound, or to none. */
  open(source, recording, view, picture = null) {
    this.#asked += 1;
    Object.assign(this, { source, recording });
    Object.assign(this.plot, { view: view && this.#allowed(view), picture });
    if (view && !picture) this.sharpen();
    this.plot.redraw();
  }

  #allowed({ begin, end, low, high }) {
    const { duration_s, longest_view_s, nyquist_hz } = this.recording;
    const seconds = clamp(end - begin, FEWEST_SAMPLES / (2 * nyquist_hz), Math.min(duration_s, longest_view_s));
    const first = clamp((begin + end - seconds) / 2, 0, duration_s - seconds);
    const top = clamp(high, 10, nyquist_hz);
    return { begin: first, end: first + seconds, low: clamp(low, 0, top * (1 - NARROWEST_BAND)), high: top };
  }

  show(changes) {
    if (!this.plot.view) return;
    this.plot.view = this.#allowed({ ...this.plot.view, ...changes });
    this.plot.redraw();
    this.#sharpenSoon();
  }

  async sharpen() {
    const view = this.plot.view;
    if (!view || !this.plot.canvas.clientWidth) return;
    this.#asked += 1;
    const turn = this.#asked;
    try {
      const picture = await fetchPicture(this.source, view, this.windowFor(view) * display.windowFactor(), this.size);
      if (turn !== this.#asked) return;
      this.plot.picture = picture;
      this.plot.redraw();
      this.onSharp();
    } catch (error) {
      toast(error.message);
    }
  }

  /** A factor below 1 zooms in. The time `around` stays where it is. */
  zoomTime(factor, around) {
    if (!this.plot.view) return;
    const { begin, end } = this.plot.view;
    const centre = around ?? (begin + end) / 2;
    const allowed = Math.min(factor, this.recording.longest_view_s / (end - begin));
    this.show({ begin: centre - (centre - begin) * allowed, end: centre + (end - centre) * allowed });
  }

  scroll(screens) {
    if (!this.plot.view) return;
    const { begin, end } = this.plot.view;
    this.show({ begin: begin + screens * (end - begin), end: end + screens * (end - begin) });
  }

  #onWheel(event) {
    event.preventDefault();
    if (!this.plot.view) return;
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

  commands(around = () => undefined) {
    const run = (key) => this.zoomTime(key === "-" ? 1.6 : 1 / 1.6, around());
    return [{ keys: ["+", "=", "-"], shown: "+ −", label: "Zoom", repeats: true, run }];
  }
}
