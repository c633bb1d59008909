// The error estimate: draw a random sample, and read what the verdicts on it say.

import { get, post } from "./api.js";
import { byId, element } from "./dom.js";
import { offerSample } from "./filters.js";
import { banner } from "./messages.js";
import { openView } from "./navigation.js";
import { onChange } from "./store.js";

const section = byId("estimate-view");
const fields = { size: byId("sample-size"), seed: byId("sample-seed"), cut_off: byId("sample-cut-off") };
let sample = null;

function interval(figure, scale, unit) {
  if (!figure) return "–";
  const [value, low, high] = figure.map((number) => (scale * number).toFixed(1));
  return `${value}${unit} (${low} to ${high})`;
}

const ROWS = {
  "Calls with a verdict": (errors) => String(errors.n_calls),
  Corrected: (errors) => String(errors.n_corrected),
  Rejected: (errors) => String(errors.n_rejected),
  "Needed correction (95% interval)": (errors) => interval(errors.needed_correction, 100, "%"),
  "Median F0 moved by over 50 cents": (errors) => interval(errors.moved_far, 100, "%"),
  "Mean move of median F0": (errors) => interval(errors.mean_shift_cents, 1, " cents"),
};

function table() {
  const titles = ["", "Whole sample", `Reliability above ${sample.cut_off}`].map((text) => element("th", {}, text));
  const rows = Object.entries(ROWS).map(([title, cell]) => {
    const cells = [sample.overall, sample.above_cut_off].map((errors) => element("td", {}, cell(errors)));
    return element("tr", {}, element("th", {}, title), ...cells);
  });
  return element("table", {}, element("thead", {}, element("tr", {}, ...titles)), element("tbody", {}, ...rows));
}

function show(latest) {
  sample = latest;
  if (!sample) return;
  const done = `${sample.overall.n_calls} of the sample's ${sample.ids.length} calls are counted.`;
  const rule = sample.overall.n_calls < sample.ids.length ? " The count stops at the first without a verdict." : "";
  const parts = [element("p", {}, done + rule), table()];
  if (sample.text) parts.push(element("p", {}, "In methods.txt:"), element("blockquote", {}, sample.text));
  if (!sample.is_of_this_batch) {
    parts.unshift(element("p", { className: "doubt" }, "A rerun has changed the calls. Draw the sample again."));
  }
  byId("estimate").replaceChildren(...parts);
  byId("sample-draw").textContent = "Apply these settings";
  byId("sample-review").hidden = false;
}

const showFailure = (error) => banner(error.message, { isFailure: true });
const refresh = () => get("estimate").then(show, showFailure);

/** Take up a sample that was drawn in an earlier sitting. */
export async function loadSample() {
  await refresh();
  if (!sample) return;
  [fields.size.value, fields.seed.value, fields.cut_off.value] = [sample.ids.length, sample.seed, sample.cut_off];
  offerSample(sample.ids, false);
}

byId("sample-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  document.activeElement.blur();
  const settings = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.valueAsNumber]));
  try {
    show(await post("sample", settings));
    offerSample(sample.ids, false);
  } catch (error) {
    banner(`Not saved: the sample. ${error.message}`, { isFailure: true });
  }
});
byId("sample-review").addEventListener("click", () => openView("c", () => offerSample(sample.ids, true)));
onChange(() => section.hidden || refresh());

export const estimateView = { section, key: "e", label: "Error estimate", commands: [], gestures: [], enter: refresh };
