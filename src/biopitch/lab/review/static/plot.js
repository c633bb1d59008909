// A spectrogram on a canvas, and the mapping between its pixels and time and frequency.

import { drawAxes } from "./axes.js";
import { display } from "./display.js";
import { freshContext } from "./dom.js";

const AXIS_MARGINS = { left: 58, right: 12, top: 6, bottom: 23 };
const NO_MARGINS = { left: 0, right: 0, top: 0, bottom: 0 };

export class Plot {
  view = null; // { begin, end, low, high }, in seconds and hertz
  picture = null;
  message = ""; // shown in place of a spectrogram
  #isDue = false;

  /** `drawOver(context)` adds whatever lies on top of the spectrogram. */
  constructor(canvas, drawOver, { hasAxes = true } = {}) {
    this.canvas = canvas;
    this.drawOver = drawOver;
    this.hasAxes = hasAxes;
    this.measure();
  }

  measure() {
    const { left, right, top, bottom } = this.hasAxes ? AXIS_MARGINS : NO_MARGINS;
    const { clientWidth, clientHeight } = this.canvas;
    this.area = { left, top, width: clientWidth - left - right, height: clientHeight - top - bottom };
  }

  x(time) {
    return this.area.left + ((time - this.view.begin) / (this.view.end - this.view.begin)) * this.area.width;
  }

  y(hz) {
    return this.area.top + ((this.view.high - hz) / (this.view.high - this.view.low)) * this.area.height;
  }

  get secondsPerPixel() {
    return (this.view.end - this.view.begin) / this.area.width;
  }

  get hzPerPixel() {
    return (this.view.high - this.view.low) / this.area.height;
  }

  /** Where a pointer event lies: in pixels, and in time and frequency, kept within the view. */
  pointOf(event) {
    const corner = this.canvas.getBoundingClientRect();
    const [x, y] = [event.clientX - corner.left, event.clientY - corner.top];
    const { left, top, width, height } = this.area;
    const across = Math.min(Math.max(x - left, 0), width);
    const down = Math.min(Math.max(y - top, 0), height - 0.5);
    const isInside = x >= left && x <= left + width && y >= top && y <= top + height;
    return {
      x,
      y,
      isInside,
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
    if (!this.view) {
      context.textAlign = "center";
      context.fillText(this.message, left + width / 2, top + height / 2, width);
      return;
    }
    if (this.hasAxes) drawAxes(context, this);
    context.beginPath();
    context.rect(left, top, width, height);
    context.clip();
    if (this.picture) this.#drawPicture(context);
    this.drawOver(context);
  }

  #drawPicture(context) {
    const { begin, end, topHz } = this.picture;
    const image = this.picture.shaded(display.contrastDb());
    const halfRowHz = topHz / (image.height - 1) / 2; // the first and last rows are centred on 0 Hz and the top
    const [left, top] = [this.x(begin), this.y(topHz + halfRowHz)];
    context.drawImage(image, left, top, this.x(end) - left, this.y(-halfRowHz) - top);
  }
}
