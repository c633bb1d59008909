// The shape of a contour.

/** @import { Plot } from "./plot.js" */
/** @import { Contour, Point, Span } from "./types.js" */

/** @typedef {{ first: number, points: [time: number, hz: number][] }} Stroke `first` is the number of its first frame. */

const LEAP_OCTAVES = 0.4; // between frames: a jump, not a glide, as in the measures

/**
 * The stretches with neither gap nor leap.
 * @param {Contour} contour
 */
export function strokes({ time_s, f0_hz }) {
  /** @type {Stroke[]} */
  const found = [];
  f0_hz.forEach((hz, frame) => {
    if (hz === null) return;
    const before = f0_hz[frame - 1];
    if (!before || Math.abs(Math.log2(hz / before)) > LEAP_OCTAVES) found.push({ first: frame, points: [] });
    found[found.length - 1].points.push([time_s[frame], hz]);
  });
  return found;
}

/**
 * The times of a stroke, out to half way to the frames on either side.
 * @param {Contour} contour
 * @param {Stroke} stroke
 * @returns {Span}
 */
export function spanOf({ time_s }, { first, points }) {
  const margin = 1e-7; // for a stroke at an end of the contour
  const last = first + points.length - 1;
  const before = time_s[first - 1] ?? time_s[first] - margin;
  const after = time_s[last + 1] ?? time_s[last] + margin;
  return [(before + time_s[first]) / 2, (time_s[last] + after) / 2];
}

/**
 * @param {Point} point
 * @param {number[]} from
 * @param {number[]} to
 */
function distanceToSegment(point, [x0, y0], [x1, y1]) {
  const [across, down] = [x1 - x0, y1 - y0];
  const along = ((point.x - x0) * across + (point.y - y0) * down) / (across ** 2 + down ** 2 || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return Math.hypot(point.x - x0 - share * across, point.y - y0 - share * down);
}

/**
 * The stroke that passes within `reach` pixels of a point, if any.
 * @param {Plot} plot
 * @param {Contour} contour
 * @param {Point} point
 * @param {number} reach
 */
export function strokeAt(plot, contour, point, reach) {
  return strokes(contour).find(({ points }) => {
    const pixels = points.map(([time, hz]) => [plot.x(time), plot.y(hz)]);
    return pixels.some((pixel, place) => distanceToSegment(point, pixel, pixels[place + 1] ?? pixel) <= reach);
  });
}
