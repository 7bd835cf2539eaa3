// Beside the grid: help with the active row. It has the reasons for its marks, other translations
// of the phrase at the caret and of the sentence, and its matches in the translation memory.

import { $, button, element, fill, layered, phrasing, set } from "./dom.js";
import { discard, replace } from "./editing.js";
import { focusRow } from "./grid_view.js";
import { phraseAt, placePhrases, withWords } from "./phrases.js";
import {
  activeRow,
  currentModel,
  editOf,
  isAssessed,
  state,
  statusOf,
  textOf,
  traceOf,
} from "./state.js";

const ORIGINS = {
  transliterated: "spelled by sound",
  variant: "translated as a similar word",
  learned: "learned from a correction",
  correction: "your correction",
  memory: "from the translation memory",
  forced: "from the glossary",
};

export function drawPanel() {
  const row = activeRow();
  set($("#help"), { hidden: Boolean(row) });
  const [trace, others] = row ? [traceOf(row), state.others.get(row.key)] : [];
  const inputs = [row, trace, others, row && editOf(row), state.caret];
  fill($("#suggestions"), inputs, () => (trace ? sections(row, trace, others?.offers ?? []) : []));
}

function sections(row, trace, offers) {
  const { source, target } = currentModel();
  const text = textOf(row);
  const choose = (changed, caret) => () => (replace(row, changed), focusRow(row, caret));
  const offer = (words, onclick, ...rest) =>
    element(
      "button",
      { type: "button", className: "offer", onclick },
      phrasing(target, words),
      ...rest,
    );
  const small = (...children) => element("small", {}, ...children);
  const all = [];
  const section = (title, items, className = "") => {
    if (items.length)
      all.push(element("section", { className }, element("h2", {}, ...title), ...items));
  };

  const { phrase, span } = phraseAt(placePhrases(trace, text), state.caret) ?? {};
  if (phrase) {
    const words = phrase.source.map(([start, stop]) => row.source.slice(start, stop)).join(" ");
    const others = [...new Set([phrase.text, ...phrase.alternatives])]
      .filter((other) => other !== text.slice(...span))
      .map((other) => offer(other, choose(...withWords(text, span, other))));
    section([phrasing(source, words), " ", small(ORIGINS[phrase.origin] ?? "")], others, "phrases");
  }

  const matches = trace.matches.map((match) => {
    const changed = match.differences.map((difference) => difference.old);
    const from = match.origin === "correction" ? "your correction" : match.origin;
    const original = phrasing(source, ...layered(match.source, { differs: changed }));
    const about = small(`${Math.floor(100 * match.score)}%, ${from}`);
    return offer(match.target, choose(match.target), small(original), about);
  });
  section(["Memory"], matches, "matches");

  const reasons = new Set(isAssessed(row) ? trace.marks.map((mark) => mark.reason) : []);
  section(
    ["To check"],
    [...reasons].map((reason) => element("p", { className: "reason" }, reason)),
  );

  const own = row.translation ? [{ text: trace.text, model: currentModel() }] : [];
  const sentences = [...own, ...offers].filter((one) => one.text !== text);
  section(
    ["Other translations"],
    sentences.map((one) => offer(one.text, choose(one.text), small(one.model.name))),
    "others",
  );
  section(["Context"], trace.context ? [phrasing(target, trace.context)] : [], "context");
  if (statusOf(row) === "edited")
    all.push(button("Discard my edit", () => (discard(row.key), focusRow(row))));
  return all;
}

$("#suggestions").onkeydown = (event) => {
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (event.key === "Escape") focusRow(activeRow(), state.caret);
  else if (step) buttons.at((buttons.indexOf(event.target) + step) % buttons.length).focus();
  else return;
  event.preventDefault();
};
