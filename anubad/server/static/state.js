// All of the page's state, and what follows from it. Nothing here draws, or calls the server.
//
// Views read it and never keep a copy. Whatever changes it calls `update`, and the views redraw.

export const state = {
  served: null, // the server's models, formats and limits
  lock: null, // "missing" or "wrong", while the server wants a key
  trouble: "", // why the last call failed
  isSlow: false,
  unstored: 0, // writes that the browser's storage has not finished, or has refused
  isStorageBroken: false,

  modelName: null,
  documentId: null, // of a file, or null for the typed text
  filter: "all",
  activeKey: null, // the row being worked on
  caret: 0, // in that row's translation
  pointed: null, // {key, phrase} under the mouse
  notice: null, // {text, isProblem, action: {label, run}}
  delivering: null, // "copy" or "download", while that waits for rows

  // Stored in the browser, and shared by its tabs. A record is replaced, never changed.
  texts: new Map(), // a source language's code -> what was typed in it
  files: new Map(), // id -> {id, name, bytes, pair, options, passages, warnings, question, error}
  edits: new Map(), // a row's key -> {source, text, status, pair, model, added}

  // From the server, and fetched again at need.
  splits: new Map(), // a source language's code -> {text, passages, error}
  traces: new Map(), // a model's name and a row's key -> the engine's translation
  others: new Map(), // a row's key -> what else the models offer for it
  corrections: null, // {model, lessons, count, latest: [{source, target}]}
  lessons: 0, // counts what the models learned or forgot; a trace from before is stale
  inView: [], // the rows that are drawn
};

const DOUBTFUL_BELOW = 0.25;
const listeners = [];
let isScheduled = false;

export function subscribe(listener) {
  listeners.push(listener);
}

/** Change some fields, or say that a map was changed. The listeners run once for many changes. */
export function update(changes) {
  if (changes && Object.keys(changes).every((name) => state[name] === changes[name])) return;
  Object.assign(state, changes);
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    for (const listener of listeners) listener();
  });
}

export function tell(text, { isProblem = false, action = null } = {}) {
  update({ notice: { text, isProblem, action } });
}

export const pairOf = (model) => `${model.source.code} ${model.target.code}`;

export function currentModel() {
  const models = state.served?.models ?? [];
  return models.find((model) => model.name === state.modelName) ?? models[0];
}

/** The open file, or undefined while the typed text is shown. */
export function currentFile() {
  const file = state.files.get(state.documentId);
  return file?.pair === pairOf(currentModel()) ? file : undefined;
}

export const typedText = () => state.texts.get(currentModel().source.code) ?? "";

/** What the keys of a document's rows start with. */
export function scopeOf(model, file) {
  return `${file ? file.id : `text ${pairOf(model)}`}\n`;
}

/** A file, or the typed text as it was last split. Each of its passages has `sentences`. */
export function currentDocument() {
  const model = currentModel();
  return currentFile() ?? state.splits.get(model.source.code) ?? {};
}

/** Whether the rows are those of the document as it now stands. */
export function isSplit() {
  const { passages, text } = currentDocument();
  return Boolean(passages) && (Boolean(currentFile()) || text === typedText());
}

let listed = { rows: [] };

/** The rows. A key names a sentence and its repeat, not its place, so an edit follows it. */
export function currentRows() {
  const { passages } = currentDocument();
  const scope = scopeOf(currentModel(), currentFile());
  if (listed.passages === passages && listed.scope === scope) return listed.rows;
  const repeats = new Map();
  const rows = [];
  for (const [passage, { sentences, context, translation }] of (passages ?? []).entries()) {
    for (const source of sentences) {
      repeats.set(source, (repeats.get(source) ?? 0) + 1);
      const key = `${scope}${repeats.get(source)}\n${source}`;
      rows.push({ key, source, passage, context, translation, index: rows.length });
    }
  }
  listed = { passages, scope, rows, byKey: new Map(rows.map((row) => [row.key, row])) };
  return rows;
}

export const rowOf = (key) => (currentRows(), listed.byKey?.get(key));
export const activeRow = () => rowOf(state.activeKey);
export const editOf = (row) => state.edits.get(row.key);
export const traceOf = (row) => tracesOf(currentModel().name).get(row.key);
export const textOf = (row) => editOf(row)?.text ?? row.translation ?? traceOf(row)?.text ?? "";
export const isConfirmed = (row) => editOf(row)?.status === "confirmed";

export function tracesOf(modelName) {
  if (!state.traces.has(modelName)) state.traces.set(modelName, new Map());
  return state.traces.get(modelName);
}

/** "machine", "edited", "confirming" until the server has learned it, or "confirmed". */
export const statusOf = (row) => editOf(row)?.status ?? "machine";
export const isOpen = (row) => !statusOf(row).startsWith("confirm");

/** Whether the row lacks a translation, or shows one from before the last lesson. */
export function isStale(row) {
  const trace = traceOf(row);
  return !trace || (trace.lessons !== state.lessons && !editOf(row));
}

/** Whether the engine's confidence and marks bear on the row: not if its text came with the file. */
export const isAssessed = (row) => isOpen(row) && !row.translation;

export function isDoubtful(row) {
  const trace = traceOf(row);
  return isAssessed(row) && Boolean(trace?.marks.length || trace?.confidence < DOUBTFUL_BELOW);
}

function leastConfident(rows) {
  const values = Float64Array.from(rows, (row) => traceOf(row)?.confidence ?? 1).sort();
  const highest = values[Math.ceil(values.length / 5) - 1];
  return (row) => isAssessed(row) && traceOf(row)?.confidence <= highest;
}

/** The rows that pass the filter. The active one always does, so that it cannot vanish. */
export function shownRows() {
  const rows = currentRows();
  if (state.filter === "all") return rows;
  const passes = { open: isOpen, doubtful: isDoubtful }[state.filter] ?? leastConfident(rows);
  return rows.filter((row) => row.key === state.activeKey || passes(row));
}

/** [key, edit] for each unconfirmed edit of a sentence that has left the document. */
export function strayEdits() {
  if (!isSplit()) return [];
  const scope = scopeOf(currentModel(), currentFile());
  const isStray = ([key, edit]) => edit.status === "edited" && key.startsWith(scope) && !rowOf(key);
  return [...state.edits].filter(isStray);
}
