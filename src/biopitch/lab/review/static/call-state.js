// The call on the screen, and what the hand is doing to it.

import { byId } from "./dom.js";
import { queue } from "./queue.js";
import { ViewingTime } from "./viewing-time.js";

/** @import { Box, Call, Contour, Detail, Point, Span } from "./types.js" */

/**
 * @typedef {object} Shown
 * @property {Call} call As it is drawn, which the store's may no longer be.
 * @property {Detail} detail
 * @property {Contour[]} candidates
 * @property {Call[]} neighbours
 */

export const screen = {
  shown: /** @type {Shown | null} */ (null),
  span: /** @type {Span | null} */ (null), // to which edits are confined
  pointer: /** @type {Point | null} */ (null),
  sketch: /** @type {Contour | null} */ (null), // a line being drawn
  movedBox: /** @type {Box | null} */ (null), // the box, while an edge is dragged
};

export const switches = { contour: true, harmonics: false, pen: false, snap: true };

const REACTION_MS = 250; // nobody answers a picture sooner
export const viewingTime = new ViewingTime(byId("call-view"), REACTION_MS);

/** What is on the screen, unless another call is on its way. */
export const shownNow = () => (screen.shown?.call.id === queue.current ? screen.shown : null);

/** The same, once there was time to see it. Every verdict and edit takes its call from here. */
export const shownToEdit = () => (queue.current !== null && viewingTime.hasPassed() ? shownNow() : null);
