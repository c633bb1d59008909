// The queue down the side. Only the rows in sight exist, so that 100,000 calls scroll like 10.

import { byId, element } from "./dom.js";
import { callLabel, callName, clamp, count } from "./format.js";
import { currentPlace, goTo, isHeldBack, onQueue, queue } from "./queue.js";
import { callById, callsById, store } from "./store.js";

/** @import { Call } from "./types.js" */

const ROW_PX = 24;
const ROWS_AHEAD = 4; // kept in sight below the current one
const MARKS = { "": "", held: "●", accepted: "✓", corrected: "✎", rejected: "✕" };
const list = byId("queue");

/**
 * @param {Call} call
 * @param {number} place
 */
function row(call, place) {
  const state = isHeldBack(call.id) ? "held" : call.review;
  const mark = element("span", { className: `mark ${state}` }, MARKS[state]);
  const shown = element("div", { className: "row", title: callName(call) }, mark, ...callLabel(call, !queue.isSample));
  shown.dataset.id = call.id;
  shown.ariaCurrent = String(call.id === queue.current);
  shown.style.top = `${place * ROW_PX}px`;
  return shown;
}

function drawRows() {
  byId("queue-rows").style.height = `${queue.ids.length * ROW_PX}px`;
  const first = Math.floor(list.scrollTop / ROW_PX);
  const inSight = queue.ids.slice(first, first + Math.ceil(list.clientHeight / ROW_PX) + 1);
  byId("queue-rows").replaceChildren(...callsById(inSight).map((call, number) => row(call, first + number)));
}

function drawCounts() {
  const left = queue.ids.filter((id) => !callById(id)?.review).length;
  const reviewed = [...store.calls.values()].filter((call) => call.review).length;
  const failed = store.failed ? ` · ${store.failed} failed, see calls.csv` : "";
  byId("queue-count").textContent = `${count(queue.ids.length, "call")}, ${left.toLocaleString("en")} to review`;
  byId("progress").textContent =
    `${reviewed.toLocaleString("en")} of ${count(store.calls.size, "call")} reviewed${failed}`;
}

function showCurrent() {
  const top = currentPlace() * ROW_PX;
  if (top >= 0) list.scrollTop = clamp(list.scrollTop, top + (1 + ROWS_AHEAD) * ROW_PX - list.clientHeight, top);
  drawRows();
}

export function startQueueList() {
  list.addEventListener("scroll", drawRows);
  list.addEventListener("pointerdown", (event) => {
    const id = event.target instanceof Element && event.target.closest(".row")?.getAttribute("data-id");
    if (id) goTo(id);
  });
  new ResizeObserver(drawRows).observe(list);
  onQueue("current", showCurrent);
  onQueue("list", () => {
    drawRows();
    drawCounts();
  });
}
