// The error estimate: draw a random sample, and read what the verdicts on it say.

import { ApiError, get, messageOf, post } from "./api.js";
import { byId, element, inputById } from "./dom.js";
import { offerSample } from "./filters.js";
import { banner } from "./messages.js";
import { openView } from "./navigation.js";
import { onChange } from "./store.js";

/** @import { Errors, Interval, Sample, Tab } from "./types.js" */

const CONFLICT = 409;
const section = byId("estimate-view");
const [size, seed, cutOff] = ["sample-size", "sample-seed", "sample-cut-off"].map(inputById);
/** @type {Sample | null} */
let sample = null;

/**
 * @param {Interval} figure
 * @param {number} scale
 * @param {string} unit
 */
function interval(figure, scale, unit) {
  if (!figure) return "–";
  const [value, low, high] = figure.map((number) => (scale * number).toFixed(1));
  return `${value}${unit} (${low} to ${high})`;
}

/** @type {Record<string, (errors: Errors) => string>} */
const ROWS = {
  Calls: (errors) => String(errors.n_calls),
  Corrected: (errors) => String(errors.n_corrected),
  "Split or merged": (errors) => String(errors.n_recut),
  Rejected: (errors) => String(errors.n_rejected),
  "Needed correction (95% interval)": (errors) => interval(errors.needed_correction, 100, "%"),
  "Median F0 moved by over 50 cents": (errors) => interval(errors.moved_far, 100, "%"),
  "Mean move of median F0": (errors) => interval(errors.mean_shift_cents, 1, " cents"),
};

/** @param {Sample} sample */
function findings({ overall, above_cut_off, cut_off, n_reviewed, ids, text }) {
  if (!overall || !above_cut_off) {
    return [
      element("p", {}, `${n_reviewed} of the sample’s ${ids.length} calls have a verdict. The figures need all.`),
    ];
  }
  const titles = ["", "Whole sample", `Reliability above ${cut_off}`].map((title) => element("th", {}, title));
  const rows = Object.entries(ROWS).map(([title, cell]) => {
    const cells = [overall, above_cut_off].map((errors) => element("td", {}, cell(errors)));
    return element("tr", {}, element("th", {}, title), ...cells);
  });
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...titles)), element("tbody", {}, ...rows));
  return [table, element("p", {}, "In methods.txt:"), element("blockquote", {}, text)];
}

/** @param {Sample | null} latest */
function show(latest) {
  sample = latest;
  if (!sample) return;
  const advice = sample.overall ? "The estimate describes the earlier run." : "Draw a new one.";
  const caution = `A rerun has changed the calls since this sample was drawn. ${advice}`;
  const cautions = sample.is_of_this_batch ? [] : [element("p", { className: "doubt" }, caution)];
  byId("estimate").replaceChildren(...cautions, ...findings(sample));
  byId("sample-draw").textContent = "Draw a new sample";
  byId("sample-review").hidden = false;
  byId("cut-off-apply").hidden = false;
}

const refresh = () => get("estimate").then(show, (error) => banner(error.message, { isFailure: true }));

/** The sample that was drawn in an earlier sitting, if any. */
export async function loadSample() {
  await refresh();
  if (sample) [size.value, seed.value, cutOff.value] = [sample.ids.length, sample.seed, sample.cut_off].map(String);
  return sample;
}

/** @param {object} settings */
async function drawSample(settings) {
  try {
    return await post("sample", settings);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === CONFLICT)) throw error;
    if (!window.confirm(`${error.message} Replace it? The verdicts on its calls are kept.`)) return sample;
    return post("sample", { ...settings, replaces_finished: true });
  }
}

/**
 * @param {string} form
 * @param {() => Promise<Sample | null>} send
 */
function onSubmit(form, send) {
  byId(form).addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!cutOff.reportValidity()) return;
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    try {
      show(await send());
      if (sample) offerSample(sample, false);
    } catch (error) {
      banner(`Not saved: the sample. ${messageOf(error)}`, { isFailure: true });
    }
  });
}

const chosenCutOff = () => ({ cut_off: cutOff.valueAsNumber });
onSubmit("sample-form", () => drawSample({ size: size.valueAsNumber, seed: seed.valueAsNumber, ...chosenCutOff() }));
onSubmit("cut-off-form", async () => sample && post("cut_off", chosenCutOff()));
byId("sample-review").addEventListener("click", () => openView("c", () => sample && offerSample(sample, true)));
onChange(() => section.hidden || refresh());

/** @type {Tab} */
export const estimateView = { section, key: "e", label: "Error estimate", commands: [], gestures: [], enter: refresh };
