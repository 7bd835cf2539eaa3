// Above the grid: the open documents, the text box, and what there is to ask or say of a file.

import { answer, close, editsOf, openFiles, replaceText, show, type } from "./documents.js";
import { $, button, element, fill, set } from "./dom.js";
import {
  currentDocument,
  currentFile,
  currentModel,
  currentRows,
  pairOf,
  state,
  typedText,
} from "./state.js";

const ENCODINGS = {
  cp1252: "Western European (Windows)",
  "utf-16-le": "Unicode (UTF-16)",
  cp1250: "Central European (Windows)",
  cp1251: "Cyrillic (Windows)",
  cp1253: "Greek (Windows)",
  cp1254: "Turkish (Windows)",
  cp1255: "Hebrew (Windows)",
  cp1256: "Arabic (Windows)",
  cp874: "Thai (Windows)",
  gb18030: "Simplified Chinese",
  cp950: "Traditional Chinese",
  cp932: "Japanese",
  cp949: "Korean",
  mac_roman: "Western European (old Mac)",
};

const box = $("#text");
let isComposing = false;

export function drawDocuments() {
  const [model, open] = [currentModel(), currentFile()];
  const files = [...state.files.values()].filter((file) => file.pair === pairOf(model));
  fill($("#documents"), [open, ...files], () => [
    button("Text", () => show(null), { ariaCurrent: String(!open) }),
    ...files.map((file) => tab(file, file === open)),
  ]);
  set($("#file"), { accept: state.served.formats.join(",") });
  set($("#typing"), { hidden: Boolean(open) });
  set($("#text-name"), { textContent: `${model.source.name} text` });
  set($("#clear"), { hidden: !typedText() });
  if (!isComposing) set(box, { value: typedText(), lang: model.source.code });
  const shown = currentDocument();
  fill($("#about"), [open, shown.error], () => (open ? about(open) : problems(shown)));
}

function tab(file, isOpen) {
  const needsUser = file.error || file.question || file.passages?.length === 0;
  const sign = needsUser ? " ⚠" : file.passages ? "" : " …";
  const remove = () => {
    const count = editsOf(file).length;
    const question = `Close ${file.name} and delete its ${count} edited rows? What was learned stays.`;
    if (!count || confirm(question)) close(file);
  };
  return element(
    "span",
    { className: "tab" },
    button(file.name + sign, () => show(file.id), { ariaCurrent: String(isOpen) }),
    button("×", remove, { ariaLabel: `Close ${file.name}` }),
  );
}

const say = (text, className = "") => element("p", { className }, text);
const problems = ({ error }) => (error ? [say(error, "problem")] : []);

function about(file) {
  if (file.error) return [...problems(file), ...(file.bytes ? [again(file)] : [])];
  if (file.question) return [ask(file)];
  if (!file.passages) return [say(`Reading ${file.name}…`)];
  const notes = file.warnings.map((warning) => say(warning, "problem"));
  if (!currentRows().length) notes.push(say(`${file.name} has nothing to translate.`, "problem"));
  return Object.values(file.options).some(Boolean) ? [...notes, again(file)] : notes;
}

function again(file) {
  const label = file.error ? "Read it again" : "Choose the encoding or columns again";
  return button(label, () => answer(file, { encoding: "", column: "", into: "" }));
}

function ask(file) {
  const menu = (label, name, choices) => {
    const options = choices.map(([value, text]) => element("option", { value }, text));
    return element("label", {}, `${label} `, element("select", { name }, ...options));
  };
  const form = element("form", { className: "question" });
  if (file.question.about === "encoding") {
    const cause = file.options.encoding
      ? "cannot be read that way either"
      : "is not saved as UTF-8";
    form.append(say(`${file.name} ${cause}. How was it saved?`));
    form.append(menu("Encoding", "encoding", Object.entries(ENCODINGS)));
  } else {
    const columns = file.question.columns.map(({ number, heading, example }) => {
      const label = [heading, example].filter(Boolean).join(": ").slice(0, 50);
      return [number, `${number}. ${label || "(empty)"}`];
    });
    const places = [
      [currentModel().target.code, "A new column"],
      ["", "In place of the text"],
      ...columns,
    ];
    form.append(say(`Which column of ${file.name} is to be translated?`));
    form.append(menu("Translate", "column", columns), menu("Put the translations", "into", places));
  }
  form.append(element("button", { className: "primary" }, "Continue"));
  form.onsubmit = (event) => {
    event.preventDefault();
    const options = Object.fromEntries(new FormData(form));
    answer(file, options.into === options.column ? { ...options, into: "" } : options);
  };
  return form;
}

box.oninput = () => type(box.value);
box.addEventListener("compositionstart", () => (isComposing = true));
box.addEventListener("compositionend", () => ((isComposing = false), type(box.value)));
$("#clear").onclick = () => (replaceText(""), box.focus());
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  openFiles([...target.files]);
  target.value = "";
};

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop" && state.served) openFiles([...event.dataTransfer.files]);
  });
}
