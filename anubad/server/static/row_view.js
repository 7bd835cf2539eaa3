// One row of the grid. Its text box is made once and never replaced, so it keeps the focus.
//
// A text box cannot colour its words, so a copy behind it carries the underlines and highlights.

import { $, element, fill, layered, set } from "./dom.js";
import { confirm, edit, unconfirm } from "./editing.js";
import { lostPlaceholders, phraseAt, placePhrases } from "./phrases.js";
import {
  currentModel,
  editOf,
  isAssessed,
  isOpen,
  state,
  statusOf,
  textOf,
  traceOf,
  update,
} from "./state.js";

const STATUSES = { edited: "Edited", confirming: "Not learned yet", confirmed: "Confirmed" };
const TAUGHT = ["learned", "correction", "memory"];

export class RowView {
  node = $("#row").content.firstElementChild.cloneNode(true);
  #part = (name) => this.node.querySelector(`.${name}`);
  #box = this.node.querySelector("textarea");
  #isComposing = false;
  #row;

  /** `move(row, step, onlyOpen)` takes the focus to another row. */
  constructor(move) {
    const box = this.#box;
    const finish = () => confirm(this.#row) && move(this.#row, 1, true);
    const noteCaret = () => update({ activeKey: this.#row.key, caret: box.selectionStart });
    box.oninput = () => (edit(this.#row, box.value), noteCaret());
    box.onfocus = box.onclick = box.onkeyup = noteCaret;
    box.addEventListener("compositionstart", () => (this.#isComposing = true));
    box.addEventListener("compositionend", () => ((this.#isComposing = false), box.oninput()));
    box.onkeydown = (event) => {
      // An input method uses these keys to choose a word. Safari says so only by the key code.
      if (event.isComposing || event.keyCode === 229) return;
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const end = step > 0 ? box.value.length : 0;
      const isAtEnd = !event.shiftKey && box.selectionStart === end && box.selectionEnd === end;
      if (event.key === "Enter") event.repeat || finish();
      else if (step && (event.altKey || isAtEnd)) move(this.#row, step, false);
      else return;
      event.preventDefault();
    };
    box.onbeforeinput = (event) => {
      if (event.inputType === "insertLineBreak") event.preventDefault(); // a phone's Enter
    };
    box.onpointermove = ({ clientX, clientY }) => this.#point(clientX, clientY);
    box.onpointerleave = () => state.pointed && update({ pointed: null });
    this.#part("act").onclick = () => (isOpen(this.#row) ? finish() : unconfirm(this.#row));
  }

  focus(caret = this.#box.value.length) {
    this.#box.focus({ preventScroll: true });
    this.#box.setSelectionRange(caret, caret);
    this.node.scrollIntoView({ block: "nearest" });
    update({ activeKey: this.#row.key, caret });
  }

  /** `isEntry` puts the row in the tab order, where 5,000 of them would be a trap. */
  draw(row, isEntry) {
    this.#row = row;
    const { source, target } = currentModel();
    const [trace, status, number] = [traceOf(row), statusOf(row), row.index + 1];
    const isActive = row.key === state.activeKey;
    const tabIndex = isEntry ? 0 : -1;
    set(this.node, { className: `row ${status}${isActive ? " active" : ""}` });
    set(this.#part("number"), { textContent: `${number}` });
    set(this.#part("source"), { lang: source.code, id: `source-${number}` });
    set(this.#part("target"), { lang: target.code });
    set(this.#box, { ariaLabel: `Translation ${number}`, tabIndex });
    this.#box.setAttribute("aria-describedby", `source-${number} notes-${number}`);
    this.#part("notes").id = `notes-${number}`;
    // Setting the value would end a composition, and drop the letters that it holds.
    if (!this.#isComposing) set(this.#box, { value: textOf(row) });
    const label = isOpen(row) ? "Confirm" : "Undo";
    const ariaDisabled = String(status === "confirming");
    set(this.#part("act"), {
      textContent: label,
      ariaLabel: `${label} ${number}`,
      ariaDisabled,
      tabIndex,
    });

    const text = this.#box.value;
    const pointed = state.pointed?.key === row.key ? state.pointed.phrase : null;
    const caret = isActive ? state.caret : -1;
    fill(this.#part("mirror"), [trace, text, status, pointed, caret], () => {
      const placed = placePhrases(trace, text);
      const lit = pointed ?? phraseAt(placed, caret)?.phrase;
      const marks = isAssessed(row) ? (trace?.marks ?? []) : [];
      const layers = { doubt: marks.flatMap((mark) => mark.source), lit: lit?.source ?? [] };
      this.#part("source").replaceChildren(...layered(row.source, layers));
      return mirrored(text, placed, marks, lit);
    });
    fill(this.#part("notes"), [row, trace, editOf(row)], () => notes(row, trace));
  }

  #point(x, y) {
    const phrase = document.elementsFromPoint(x, y).find((node) => node.phrase)?.phrase;
    if (phrase !== state.pointed?.phrase)
      update({ pointed: phrase && { key: this.#row.key, phrase } });
  }
}

function mirrored(text, placed, marks, lit) {
  const doubts = marks.flatMap((mark) => mark.target);
  const nodes = [];
  let at = 0;
  for (const {
    phrase,
    span: [start, stop],
  } of placed) {
    if (start < at) continue;
    const words = text.slice(start, stop);
    const own = doubts
      .filter(
        ([a, b]) => words === phrase.text && a < phrase.start + words.length && phrase.start < b,
      )
      .map((span) => span.map((edge) => Math.min(Math.max(edge - phrase.start, 0), words.length)));
    const node = element(
      "span",
      { className: "phrase", phrase },
      ...layered(words, { doubt: own }),
    );
    node.classList.toggle("lit", phrase === lit);
    node.classList.toggle("taught", words === phrase.text && TAUGHT.includes(phrase.origin));
    nodes.push(text.slice(at, start), node);
    at = stop;
  }
  return [...nodes, text.slice(at), "\n"]; // the copy gives the box its height, even when empty
}

function notes(row, trace) {
  const note = (className, text, title = "") => element("span", { className, title }, text);
  const status = STATUSES[statusOf(row)] ?? (row.translation && "From the file");
  const lost = lostPlaceholders(row.source, trace, textOf(row));
  const all = lost.map((name) => note("problem", `${name} is missing`));
  if (status) all.unshift(note("status", status));
  if (!trace && !status) all.push(note("status", "Waiting for the translation…"));
  if (row.context) all.push(note("context", row.context));
  if (!trace || !isAssessed(row)) return all;
  const confidence = Math.round(100 * trace.confidence);
  const meter = element("meter", {
    max: 70,
    value: confidence,
    low: 25,
    high: 40,
    optimum: 70,
    ariaHidden: "true",
  });
  const meaning = "The chrF++ to expect: a good translation has about 50";
  all.push(
    element(
      "span",
      { className: "confidence", title: meaning },
      meter,
      ` Confidence ${confidence}`,
    ),
  );
  const [best] = trace.matches;
  if (best) all.push(note("match", `${Math.floor(100 * best.score)}% match`));
  for (const [kind, marks] of Map.groupBy(trace.marks, (mark) => mark.kind)) {
    all.push(note("mark", kind, marks.map((mark) => mark.reason).join("\n")));
  }
  return all;
}
