// Starting the page. Events change the state (state.js), and then every view draws from it.

import { drawDocuments } from "./documents_view.js";
import { $, set } from "./dom.js";
import { drawGrid, focusRow } from "./grid_view.js";
import { drawHistory } from "./history_view.js";
import { drawMessages } from "./messages_view.js";
import { drawPanel } from "./panel_view.js";
import { activeRow, currentFile, state, subscribe, update } from "./state.js";
import { load } from "./storage.js";
import { startSyncing } from "./sync.js";
import { drawToolbar } from "./toolbar_view.js";

function draw() {
  drawMessages();
  if (!state.served) return;
  const isFirst = $("main").hidden;
  set($("main"), { hidden: false });
  set($("#model"), { hidden: false });
  for (const view of [drawDocuments, drawToolbar, drawGrid, drawPanel, drawHistory]) view();
  if (isFirst && currentFile() && activeRow()) focusRow(activeRow());
  else if (isFirst) $("#text").focus();
}

// Each tab has its own place in the work, and a reload comes back to it.
function rememberPlace() {
  const { modelName, documentId, filter, activeKey } = state;
  sessionStorage.setItem("place", JSON.stringify({ modelName, documentId, filter, activeKey }));
}

// The second click of a double click would land on whatever the first one put under the pointer.
// A held Enter would do the same.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("button"))
    event.preventDefault();
});

await load();
update(JSON.parse(sessionStorage.getItem("place")) ?? {});
subscribe(draw);
subscribe(rememberPlace);
startSyncing();
