// Start the editor.

import { messageOf } from "./api.js";
import { callView } from "./call-view.js";
import { byId } from "./dom.js";
import { estimateView, loadSample } from "./estimate-view.js";
import { startFilters } from "./filters.js";
import { banner, showNotices } from "./messages.js";
import { startNavigation } from "./navigation.js";
import { startQueueList } from "./queue-list.js";
import { recordingView } from "./recording-view.js";
import { watchServer } from "./saving.js";
import { sheetView } from "./sheet-view.js";
import { loadBatch, store } from "./store.js";

try {
  await loadBatch();
  byId("batch-name").textContent = store.name;
  document.title = `${store.name} · biopitch review`;
  showNotices(store.notices);
  startQueueList();
  startFilters(await loadSample());
  startNavigation([callView, sheetView, recordingView, estimateView]);
  watchServer();
} catch (error) {
  banner(messageOf(error), { isFailure: true });
}
byId("starting").remove();
