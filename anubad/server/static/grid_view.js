// The grid. Only the rows near the window are drawn; a spacer stands for each run of the others.

import { $, arrange, element } from "./dom.js";
import { RowView } from "./row_view.js";
import { isOpen, shownRows, state, tell, update } from "./state.js";

const GUESSED_HEIGHT = 96; // px, until a row has been drawn
const MARGIN = 600; // px drawn above and below the window

const grid = $("#grid");
const views = new Map(); // by a row's key
const heights = new Map();
const spacers = [];

export function drawGrid() {
  for (const [key, view] of views) heights.set(key, view.node.offsetHeight || GUESSED_HEIGHT);
  const rows = shownRows();
  const children = [];
  const drawn = [];
  let top = grid.getBoundingClientRect().top;
  let [skipped, runs] = [0, 0];
  const endRun = () => {
    if (!skipped) return;
    const spacer = (spacers[runs++] ??= element("div", { className: "spacer" }));
    spacer.style.height = `${skipped}px`;
    children.push(spacer);
    skipped = 0;
  };
  for (const row of rows) {
    const height = heights.get(row.key) ?? GUESSED_HEIGHT;
    const isNear = top + height > -MARGIN && top < innerHeight + MARGIN;
    top += height;
    if (isNear || row.key === state.activeKey) {
      endRun();
      if (!views.has(row.key)) views.set(row.key, new RowView(move));
      children.push(views.get(row.key).node);
      drawn.push(row);
    } else skipped += height;
  }
  endRun();
  const keys = new Set(drawn.map((row) => row.key));
  for (const key of views.keys()) if (!keys.has(key)) views.delete(key);
  const entry = keys.has(state.activeKey) ? state.activeKey : drawn[0]?.key;
  for (const row of drawn) views.get(row.key).draw(row, row.key === entry);
  arrange(grid, children);
  const isSame =
    drawn.length === state.inView.length && drawn.every((row, at) => row === state.inView[at]);
  if (!isSame) update({ inView: drawn });
}

/** Put the caret in a row at once, so that the very next key goes there. */
export function focusRow(row, caret) {
  update({ activeKey: row.key });
  drawGrid();
  views.get(row.key)?.focus(caret);
}

function move(from, step, onlyOpen) {
  const rows = shownRows().filter((row) => !onlyOpen || isOpen(row));
  const isBeyond = (row) => step * (row.index - from.index) > 0;
  const to = step > 0 ? rows.find(isBeyond) : rows.findLast(isBeyond);
  if (to) focusRow(to);
  else if (onlyOpen && rows.length) {
    const action = { label: "Go to the first", run: () => focusRow(rows[0]) };
    tell("That was the last row. Some above are not confirmed.", { action });
  }
}

let isDue = false;
for (const kind of ["scroll", "resize"]) {
  addEventListener(kind, () => {
    if (isDue || !state.served) return;
    isDue = true;
    requestAnimationFrame(() => ((isDue = false), drawGrid()));
  });
}
