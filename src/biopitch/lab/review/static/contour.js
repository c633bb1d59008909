// The shape of a contour, which is { time_s, f0_hz } with null for an unvoiced frame.

const LEAP_OCTAVES = 0.4; // between frames: a jump, not a glide, as in the measures

/** The stretches with neither gap nor leap, as the numbers of their first and last frames. */
export function strokes({ f0_hz }) {
  const found = [];
  f0_hz.forEach((hz, frame) => {
    if (hz === null) return;
    const before = f0_hz[frame - 1];
    if (before && Math.abs(Math.log2(hz / before)) <= LEAP_OCTAVES) found.at(-1).last = frame;
    else found.push({ first: frame, last: frame });
  });
  return found;
}

/** The times of a stroke, out to half way to the frames on either side. */
export function spanOf({ time_s }, { first, last }) {
  const margin = 1e-7; // for a stroke at an end of the contour
  const before = time_s[first - 1] ?? time_s[first] - margin;
  const after = time_s[last + 1] ?? time_s[last] + margin;
  return [(before + time_s[first]) / 2, (time_s[last] + after) / 2];
}

function distanceToSegment(point, [x0, y0], [x1, y1]) {
  const [across, down] = [x1 - x0, y1 - y0];
  const along = ((point.x - x0) * across + (point.y - y0) * down) / (across ** 2 + down ** 2 || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return Math.hypot(point.x - x0 - share * across, point.y - y0 - share * down);
}

/** The stroke that passes within `reach` pixels of a point, if any. */
export function strokeAt(plot, contour, point, reach) {
  const pixel = (frame) => [plot.x(contour.time_s[frame]), plot.y(contour.f0_hz[frame])];
  return strokes(contour).find(({ first, last }) => {
    for (let frame = first; frame <= last; frame += 1) {
      if (distanceToSegment(point, pixel(frame), pixel(Math.min(frame + 1, last))) <= reach) return true;
    }
    return false;
  });
}
