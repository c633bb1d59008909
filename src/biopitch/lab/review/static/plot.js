// A spectrogram on a canvas, and the mapping between its pixels and time and frequency.

import { drawAxes } from "./axes.js";
import { display } from "./display.js";
import { freshContext } from "./dom.js";

/** @import { Picture } from "./picture.js" */
/** @import { Point, View } from "./types.js" */

export const LOADING = "Loading…";
const AXIS_MARGINS = { left: 58, right: 12, top: 6, bottom: 23 };
const NO_MARGINS = { left: 0, right: 0, top: 0, bottom: 0 };

export class Plot {
  isOpen = false; // otherwise it shows only its message
  message = LOADING;
  /** @type {View} */
  view = { begin: 0, end: 1, low: 0, high: 1 };
  /** @type {Picture | null} */
  picture = null;
  area = { left: 0, top: 0, width: 0, height: 0 }; // within the axes, in pixels
  #isDue = false;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(context: CanvasRenderingContext2D) => void} drawOver Adds whatever lies on top of the spectrogram.
   */
  constructor(canvas, drawOver, { hasAxes = true } = {}) {
    this.canvas = canvas;
    this.drawOver = drawOver;
    this.hasAxes = hasAxes;
  }

  /**
   * @param {View} view
   * @param {Picture | null} picture
   */
  open(view, picture) {
    Object.assign(this, { isOpen: true, view, picture, message: picture ? "" : LOADING });
    this.redraw();
  }

  /** @param {string} message */
  close(message) {
    Object.assign(this, { isOpen: false, picture: null, message });
    this.redraw();
  }

  measure() {
    const { left, right, top, bottom } = this.hasAxes ? AXIS_MARGINS : NO_MARGINS;
    const { clientWidth, clientHeight } = this.canvas;
    this.area = { left, top, width: clientWidth - left - right, height: clientHeight - top - bottom };
  }

  /** @param {number} time */
  x(time) {
    return this.area.left + ((time - this.view.begin) / (this.view.end - this.view.begin)) * this.area.width;
  }

  /** @param {number} hz */
  y(hz) {
    return this.area.top + ((this.view.high - hz) / (this.view.high - this.view.low)) * this.area.height;
  }

  /**
   * Whether a pixel lies within the axes, or on them.
   * @param {number} x
   * @param {number} y
   */
  holds(x, y) {
    const { left, top, width, height } = this.area;
    return x > left - 1 && x < left + width + 1 && y > top - 1 && y < top + height + 1;
  }

  get secondsPerPixel() {
    return (this.view.end - this.view.begin) / this.area.width;
  }

  get hzPerPixel() {
    return (this.view.high - this.view.low) / this.area.height;
  }

  /**
   * Where a pointer event lies: in pixels, and in time and frequency, kept within the view.
   * @param {MouseEvent} event
   * @returns {Point}
   */
  pointOf(event) {
    const corner = this.canvas.getBoundingClientRect();
    const [x, y] = [event.clientX - corner.left, event.clientY - corner.top];
    const { left, top, width, height } = this.area;
    const across = Math.min(Math.max(x - left, 0), width);
    const down = Math.min(Math.max(y - top, 0), height - 0.5);
    return {
      x,
      y,
      isInside: this.holds(x, y),
      time: this.view.begin + across * this.secondsPerPixel,
      hz: this.view.high - down * this.hzPerPixel,
    };
  }

  /** Draw once before the next frame, however often this is called. */
  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.draw();
    });
  }

  draw() {
    this.measure();
    const { left, top, width, height } = this.area;
    if (width <= 0 || height <= 0) return;
    const context = freshContext(this.canvas);
    this.canvas.dataset.message = this.message;
    context.textAlign = "center";
    context.fillText(this.message, left + width / 2, top + height / 2, width);
    if (!this.isOpen) return;
    if (this.hasAxes) drawAxes(context, this);
    context.beginPath();
    context.rect(left, top, width, height);
    context.clip();
    if (this.picture) this.#drawPicture(context, this.picture);
    this.drawOver(context);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Picture} picture
   */
  #drawPicture(context, picture) {
    const { begin, end, topHz } = picture;
    const image = picture.shaded(display.contrastDb());
    const halfRowHz = topHz / (image.height - 1) / 2; // the first and last rows are centred on 0 Hz and the top
    const [left, top] = [this.x(begin), this.y(topHz + halfRowHz)];
    context.drawImage(image, left, top, this.x(end) - left, this.y(-halfRowHz) - top);
  }
}
