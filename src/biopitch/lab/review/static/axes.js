// A plot's axes, in true seconds from the start of the recording and true hertz.

/** @import { Plot } from "./plot.js" */

const INK = "#4a555f";

/**
 * Round values between two, about `count` of them, with the decimals that tell them apart.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
export function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const found = [];
  for (let number = Math.ceil(low / step); number * step <= high; number += 1) {
    found.push({ value: number * step, label: (number * step).toFixed(decimals) });
  }
  return found;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 */
export function drawAxes(context, plot) {
  const { left, top, width, height } = plot.area;
  const bottom = top + height;
  context.fillStyle = INK;
  context.strokeStyle = INK;
  context.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);

  context.textAlign = "center";
  for (const { value, label } of ticks(plot.view.begin, plot.view.end, width / 90)) {
    context.fillRect(Math.round(plot.x(value)), bottom, 1, 5);
    if (plot.x(value) < left + width - 20) context.fillText(`${label} s`, plot.x(value), bottom + 17);
  }

  const [unitHz, unit] = plot.view.high > 2000 ? [1000, "kHz"] : [1, "Hz"];
  context.textAlign = "right";
  for (const { value, label } of ticks(plot.view.low / unitHz, plot.view.high / unitHz, height / 45)) {
    context.fillRect(left - 5, Math.round(plot.y(value * unitHz)), 5, 1);
    context.fillText(label, left - 8, plot.y(value * unitHz) + 4);
  }
  context.save();
  context.translate(14, top + height / 2);
  context.rotate(-Math.PI / 2);
  context.textAlign = "center";
  context.fillText(`Frequency (${unit})`, 0, 0);
  context.restore();
}
