// What the user can do to a whole text or file: type, open, close, copy and download it.

import { Refusal, call } from "./api.js";
import { offerUndo } from "./editing.js";
import {
  currentDocument,
  currentFile,
  currentModel,
  currentRows,
  editOf,
  isOpen,
  isSplit,
  isStale,
  pairOf,
  scopeOf,
  state,
  subscribe,
  tell,
  textOf,
  typedText,
  update,
} from "./state.js";
import { store } from "./storage.js";
import { upload } from "./sync.js";

export function type(text) {
  store("texts", currentModel().source.code, text);
}

/** Put another text in the box. The edits of the old one are kept for when it comes back. */
export function replaceText(text) {
  const [code, before] = [currentModel().source.code, typedText()];
  type(text);
  if (before)
    offerUndo(`The text was ${text ? "replaced" : "cleared"}.`, () => store("texts", code, before));
}

export function show(documentId) {
  update({ documentId, activeKey: null, delivering: null });
}

/** Translate with another model. If it goes the other way, offer to swap the two sides. */
export function chooseModel(modelName) {
  const before = currentModel();
  const translation = !currentFile() && isFinished() ? joinedText() : "";
  update({ modelName, delivering: null, notice: null });
  if (translation && currentModel().source.code === before.target.code) {
    const action = { label: "Swap", run: () => replaceText(translation) };
    tell(`Swap, and translate the ${before.target.name} translation?`, { action });
  }
}

/** Each file becomes a document of its own. The first is shown. */
export async function openFiles(files) {
  const pair = pairOf(currentModel());
  for (const [at, file] of files.entries()) {
    const id = `${Date.now()} ${at} ${Math.random()}`; // the store lists files by this
    const record = { id, name: file.name, pair, options: {} };
    const limit = state.served.fileBytes;
    if (file.size > limit) record.error = `${file.name} is over the limit of ${limit / 1e6} MB`;
    // The bytes are copied, since a File cannot be read once it has changed on disk.
    else record.bytes = await file.arrayBuffer().catch(() => null);
    if (record.bytes === null) record.error = `${file.name} cannot be read`;
    store("files", id, record);
    if (!at) show(id);
  }
}

/** Read a file again with the user's answers to the server's question. */
export function answer(file, options) {
  const { id, name, pair, bytes } = file;
  store("files", id, { id, name, pair, bytes, options: { ...file.options, ...options } });
}

export function editsOf(file) {
  return [...state.edits.keys()].filter((key) => key.startsWith(scopeOf(null, file)));
}

export function close(file) {
  for (const key of editsOf(file)) store("edits", key);
  store("files", file.id);
}

/** Copy or download the translation, once every row has its latest text. */
export function deliver(how) {
  update({ delivering: how, notice: null });
}

const isFinished = () => isSplit() && currentRows().every((row) => editOf(row) || !isStale(row));

/** Each passage, with its rows' texts joined. */
function translatedPassages() {
  const groups = Map.groupBy(currentRows(), (row) => row.passage);
  return currentDocument().passages.map(({ source }, at) => {
    const rows = groups.get(at) ?? [];
    const text = rows
      .map((row) => textOf(row).trim())
      .filter(Boolean)
      .join(currentModel().separator);
    return { source, text, isConfirmed: !rows.some(isOpen) };
  });
}

const joinedText = () =>
  translatedPassages()
    .map((passage) => passage.text)
    .join("\n");

async function copy() {
  if (!navigator.clipboard) throw new Error("a browser lets only a local or HTTPS page copy.");
  await navigator.clipboard.writeText(joinedText());
  tell("Copied.");
}

async function download() {
  const [file, code] = [currentFile(), currentModel().target.code];
  if (!file) return save(`translation.${code}.txt`, joinedText());
  const passages = new File([JSON.stringify(translatedPassages())], "passages.json");
  const { content, warnings } = await call("page/write", { ...upload(file), passages });
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const fresh = warnings.filter((warning) => !file.warnings.includes(warning));
  save(file.name.replace(/(?=\.[^.]*$)/, `.${code}`), bytes, fresh);
}

function save(name, content, warnings = []) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  tell([`Downloaded ${name}.`, ...warnings].join("\n"), { isProblem: warnings.length > 0 });
}

let isSending = false;

subscribe(async () => {
  const how = state.delivering;
  const isReady = how && isFinished();
  if (!how || isSending || !(isReady || state.trouble || state.lock)) return;
  isSending = true;
  try {
    if (!isReady) throw new Error("the translation is not finished.");
    await { copy, download }[how]();
  } catch (error) {
    const file = currentFile();
    const action =
      error instanceof Refusal
        ? { label: "Read the file again", run: () => answer(file, {}) } // its edits stay
        : { label: "Try again", run: () => (update({ trouble: "" }), deliver(how)) };
    const failure = how === "copy" ? "Not copied" : "Not downloaded";
    tell(`${failure}: ${error.message}`, { isProblem: true, action });
  }
  isSending = false;
  update({ delivering: null });
});
