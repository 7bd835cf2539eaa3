// Asking the server for whatever the state lacks: rows, translations and saved corrections.
//
// No action waits for the server. It changes the state, and the lanes here catch up, one call at
// a time each. So after a failure, a reload or a restart they simply carry on.

import { Refusal, abortOverdue, call } from "./api.js";
import {
  activeRow,
  currentFile,
  currentModel,
  currentRows,
  isSplit,
  isStale,
  pairOf,
  rowOf,
  state,
  subscribe,
  tell,
  traceOf,
  tracesOf,
  typedText,
  update,
} from "./state.js";
import { announceLesson, store } from "./storage.js";

const RETRY_EVERY = 5000; // ms
const BATCH_CHARACTERS = 1900; // the server answers up to 2,000 from its short queue
const OTHER_SENTENCES = 4;

const running = new Set();
let isListed = false; // whether the models are known since the last failure

/** Start each lane that has work and is idle. */
function run() {
  if (state.trouble || state.lock) return;
  if (!isListed) return start("models", listModels);
  for (const file of state.files.values()) {
    const isRead = file.passages || file.question || file.error;
    if (!isRead && modelFor(file)) start(file.id, () => read(file));
  }
  for (const lane of [learning, splitting, translating, suggesting, listing]) {
    const work = !running.has(lane) && lane();
    if (work) start(lane, work);
  }
}

async function start(lane, work) {
  if (running.has(lane)) return;
  running.add(lane);
  try {
    await work();
  } catch (error) {
    isListed = false; // a restarted server may have other models
    if (error instanceof Refusal) update({ trouble: `The server refused: ${error.message}.` });
    else if (!state.trouble && !state.lock) update({ trouble: `The page failed: ${error}.` });
  }
  running.delete(lane);
  update();
}

/** What `asking` gives, or what `instead` makes of the reason for a refusal. */
async function orRefusal(asking, instead) {
  try {
    return await asking;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The fault is not the request's if the server was restarted with other models.
    const before = JSON.stringify(state.served.models);
    await listModels();
    return before === JSON.stringify(state.served.models) ? instead(error.message) : null;
  }
}

async function listModels() {
  const served = await call("page/models");
  isListed = true;
  if (JSON.stringify(served) !== JSON.stringify(state.served)) update({ served });
}

function modelFor({ pair, model }) {
  const models = state.served.models.filter((one) => pairOf(one) === pair);
  return models.find((one) => one.name === model) ?? models[0];
}

/** The fields that send a stored file to the server. */
export function upload(file) {
  return { file: new File([file.bytes], file.name), model: modelFor(file).name, ...file.options };
}

async function read(file) {
  const answer = await orRefusal(call("page/read", upload(file)), (error) => ({ error }));
  if (answer && state.files.get(file.id) === file) store("files", file.id, { ...file, ...answer });
}

function learning() {
  for (const [key, edit] of state.edits) {
    if (edit.status !== "confirming" || !modelFor(edit)) continue;
    return async () => {
      const fields = { model: modelFor(edit).name, q: edit.source, s: edit.text };
      const answer = await orRefusal(call("page/learn", fields), (error) => ({ error }));
      if (!answer) return;
      const now = state.edits.get(key);
      if (answer.error) tell(`Not confirmed: ${answer.error}.`, { isProblem: true });
      if (answer.added) announceLesson();
      if (now?.text !== edit.text || now.status === "edited") return; // it was edited meanwhile
      const status = answer.error ? "edited" : "confirmed";
      // Another tab may have sent it too, and only the first is told that it was new.
      store("edits", key, { ...now, status, added: Boolean(answer.added || now.added) });
    };
  }
}

function splitting() {
  const { name, source } = currentModel();
  const text = typedText();
  if (currentFile() || isSplit()) return;
  return async () => {
    const asking = text.trim() ? call("page/split", { model: name, q: text }) : {};
    const split = await orRefusal(asking, (error) => ({ error }));
    if (split) state.splits.set(source.code, { text, passages: [], ...split });
  };
}

/** The rows in view come first. Of the rest, a lesson reaches only those about to be delivered. */
function translating() {
  const rows = currentRows();
  const urgent = [activeRow(), ...state.inView.map((row) => rowOf(row.key))];
  const isWanted = (row) => (state.delivering ? isStale(row) : !traceOf(row));
  const first = urgent.find((row) => row && isStale(row)) ?? rows.find(isWanted);
  if (!first) return;
  // The row before goes along, as a neural model's context.
  const before = rows[first.index - 1];
  const batch = before?.source.length + first.source.length < BATCH_CHARACTERS ? [before] : [];
  let size = batch.length ? before.source.length + 1 : 0;
  for (const row of rows.slice(first.index)) {
    size += row.source.length + 1;
    if (row !== first && (size > BATCH_CHARACTERS || !isStale(row))) break;
    batch.push(row);
  }
  const [model, lessons] = [currentModel().name, state.lessons];
  return async () => {
    const traces = await call("page/trace", { model, q: batch.map((row) => row.source) });
    for (const [at, row] of batch.entries()) {
      if (row !== before) tracesOf(model).set(row.key, { ...traces[at], lessons });
    }
  };
}

/** Whole sentences for the active row: the pair's other models', and a network's runners-up. */
function suggesting() {
  const [row, model, lessons] = [activeRow(), currentModel(), state.lessons];
  const trace = row && traceOf(row);
  const known = trace && state.others.get(row.key);
  if (!trace || (known?.lessons === lessons && known.model === model.name)) return;
  return async () => {
    const offers = [];
    for (const one of state.served.models.filter((other) => pairOf(other) === pairOf(model))) {
      const isOwn = one === model;
      if (isOwn && !trace.phrases.some((phrase) => phrase.origin === "network")) continue;
      const fields = { model: one.name, source: one.source.code, target: one.target.code };
      const alternatives = isOwn ? OTHER_SENTENCES : 0;
      const answer = await call("translate", { ...fields, q: row.source, alternatives });
      const texts = isOwn ? answer.alternatives : [answer.translatedText];
      offers.push(...texts.map((text) => ({ text, model: one })));
    }
    state.others.set(row.key, { lessons, model: model.name, offers });
  };
}

function listing() {
  const [model, lessons] = [currentModel().name, state.lessons];
  if (state.corrections?.model === model && state.corrections.lessons === lessons) return;
  return async () => {
    const { count, latest } = await call("page/corrections", { model });
    const pairs = latest.map(([source, target]) => ({ source, target }));
    update({ corrections: { model, lessons, count, latest: pairs } });
  };
}

/** Go on after a failure, and give up waiting for what is overdue. */
export function retry() {
  abortOverdue();
  setTimeout(() => update({ trouble: "", lock: null })); // once the aborted calls have failed
}

export function startSyncing() {
  subscribe(run);
  // The message stays up until the server answers again, so that it does not flicker.
  setInterval(async () => {
    if (!state.trouble || state.lock || running.has("probe")) return;
    await start("probe", () => listModels().then(() => update({ trouble: "" })));
  }, RETRY_EVERY);
  update();
}
