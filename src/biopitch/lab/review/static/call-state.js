// The call in the editor, and what the hand is doing to it.

import { callName } from "./format.js";
import { queue } from "./queue.js";
import { save } from "./saving.js";
import { seen, store } from "./store.js";

export const shown = {
  id: null,
  detail: null,
  candidates: [],
  neighbours: [],
  span: null, // [begin, end] in seconds, to which edits are confined
  pointer: null,
  sketch: null, // a line being drawn
  movedBox: null, // the box, while an edge is dragged
};

export const switches = { contour: true, harmonics: false, pen: false, snap: true };

/** The call on the screen, unless another is on its way: no edit may fall on a call that was not seen. */
export const callInHand = () => (shown.detail && shown.id === queue.current ? store.calls.get(shown.id) : undefined);

/** Save an edit of the call in hand. `fields` is the request, less the call. */
export async function editCall(what, fields) {
  const call = callInHand();
  if (!call) return null;
  return save({ what: `${what}, ${callName(call)}`, id: call.id }, () => ({ ...fields, call: seen(call.id) }));
}
