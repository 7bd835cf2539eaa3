// What the user can do to a row and to a correction. Whatever takes something away can be undone.

import { call } from "./api.js";
import { currentModel, editOf, isOpen, pairOf, state, tell, textOf } from "./state.js";
import { announceLesson, store } from "./storage.js";

const underway = new Set();

function save(row, text, status) {
  const model = currentModel();
  const origin = { pair: pairOf(model), model: model.name };
  store("edits", row.key, { source: row.source, text, status, ...origin });
}

export function edit(row, text) {
  save(row, text, "edited");
}

/** Put a suggestion in place of the row's text. */
export function replace(row, text) {
  const before = editOf(row);
  edit(row, text);
  if (before) offerUndo("Your text was changed.", () => store("edits", row.key, before));
}

/** Mark the row for the model to learn, and say whether the user may move on. */
export function confirm(row) {
  if (!isOpen(row)) return true;
  const text = textOf(row)
    .replace(/[\t\r\n]+/g, " ")
    .trim();
  if (text) save(row, text, "confirming");
  else tell("An empty translation cannot be confirmed.", { isProblem: true });
  return Boolean(text);
}

/** Drop an edit, which brings back the engine's translation. */
export function discard(key) {
  const before = state.edits.get(key);
  store("edits", key);
  offerUndo("Your edit was discarded.", () => store("edits", key, before));
}

/** Take back a row's confirmation and what the model learned from it. The text stays. */
export function unconfirm(row) {
  const { source, text, status, model, added } = editOf(row);
  if (status !== "confirmed") return;
  if (added) return forget(model, { source, target: text });
  edit(row, text);
  tell("The row is open again. The model knew this correction before, and keeps it.");
}

/** Remove this very correction from a model, and reopen the rows that it came from. */
export function forget(model, { source, target }) {
  const fields = { model, q: source, s: target };
  const isItsRow = (one) => one.model === model && one.source === source && one.text === target;
  return once(fields, "Not undone", async () => {
    const { place } = await call("page/forget", fields);
    const rows = [...state.edits].filter(([, one]) => isItsRow(one) && one.status === "confirmed");
    for (const [key, one] of rows) store("edits", key, { ...one, status: "edited", added: false });
    announceLesson();
    const restore = async () => {
      await call("page/learn", { ...fields, place });
      for (const [key, one] of rows)
        if (state.edits.get(key)?.text === target) store("edits", key, one);
      announceLesson();
      tell("The correction is back.");
    };
    const action = { label: "Restore", run: () => once(fields, "Not restored", restore) };
    tell(`The correction “${target}” was removed.`, { action });
  });
}

export function offerUndo(text, run) {
  tell(text, { action: { label: "Undo", run } });
}

/** Do the work unless it is already being done. If it fails, say so and offer it again. */
async function once(fields, failure, work) {
  const id = JSON.stringify(fields);
  if (underway.has(id)) return;
  underway.add(id);
  try {
    await work();
  } catch (error) {
    const action = { label: "Try again", run: () => once(fields, failure, work) };
    tell(`${failure}: ${error.message}`, { isProblem: true, action });
  }
  underway.delete(id);
}
