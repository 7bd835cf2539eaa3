// One translated sentence: its phrases, the user's changes to it, and its context.

import { button, element, moveFocus, phrasing } from "./dom.js";
import { closeMenu, menuIsOpen, openMenu } from "./menu.js";
import { light, litText } from "./source.js";

const ORIGINS = {
  unknown: "unknown, so copied",
  transliterated: "transliterated",
  variant: "unknown, so translated as a similar word",
  learned: "learned from a correction",
  correction: "your correction",
  forced: "from the glossary, or kept as it is",
};

const UNKNOWN_KINDS = ["unknown", "copied", "transliterated"];
const CLOSER = /^[,.;:!?।॥)]/;
const joinTexts = (parts) => parts.map((part) => part.text).join("");

export class Sentence {
  #pane;
  #traced;
  #changes = new Map(); // the index of a part -> the alternative chosen for it
  #typed = null; // while the whole sentence is being edited, its text
  node = element("div", { className: "sentence" });

  constructor(pane) {
    this.#pane = pane;
  }

  get source() {
    return this.#traced.source;
  }

  get text() {
    return this.#typed ?? joinTexts(this.#parts);
  }

  get #parts() {
    const parts = this.#traced.parts.map((part, at) => ({ ...part, ...this.#changes.get(at) }));
    for (const at of this.#changes.keys()) {
      // Putting a word in place of a punctuation mark, or the reverse, changes the space before it.
      const [was, is] = [this.#traced.parts[at], parts[at]].map((part) => CLOSER.test(part.text));
      if (was && !is && at) parts[at].text = ` ${parts[at].text}`;
      if (is && !was && at) parts[at - 1].text = parts[at - 1].text.trimEnd();
    }
    return parts;
  }

  /** Show a new translation. The user's unsaved work on the sentence is kept. */
  show(traced) {
    const texts = (sentence) => JSON.stringify(sentence.parts.map((part) => part.text));
    if (this.#changes.size && texts(traced) !== texts(this.#traced)) this.#typed = this.text;
    this.#traced = traced;
    this.#draw();
  }

  focus(at) {
    const wanted = this.node.querySelector(`[data-at="${at}"]`);
    (wanted ?? this.node.querySelector("textarea, .phrase, button")).focus();
  }

  #draw() {
    const notes = element("div", { className: "notes" });
    if (this.#typed !== null || this.#changes.size) {
      notes.append(
        button("Save correction", () => this.#save(), "primary"),
        button("Discard", () => this.#discard()),
      );
    } else if (this.#traced.parts.some((part) => part.origin === "correction")) {
      notes.append("Your correction", button("Undo", () => this.#pane.undo(this.source)));
    }
    if (this.#typed === null && !this.#changes.size) {
      // The phrases themselves already show which words were unknown.
      const doubts = this.#traced.marks.filter((mark) => !UNKNOWN_KINDS.includes(mark.kind));
      const reasons = new Set(doubts.map((mark) => `Check: ${mark.reason}`));
      notes.append(...[...reasons].map((reason) => element("p", { className: "doubt" }, reason)));
    }
    if (this.#traced.context) {
      const context = phrasing(this.#traced.context, this.#pane.model.target);
      notes.append(element("p", { className: "context" }, "Context: ", context));
    }
    const edit = button("Edit", () => this.#edit(), "edit");
    this.node.replaceChildren(...(this.#typed === null ? [this.#line(), edit] : [this.#editor()]));
    this.node.append(notes);
  }

  #line() {
    const parts = this.#parts.map((part, at) => (part.origin ? this.#phrase(part, at) : part.text));
    const line = element("p", { lang: this.#pane.model.target.code, dir: "auto" }, ...parts);
    const phrases = [...line.children];
    if (phrases.length) phrases[0].tabIndex = 0;
    line.onkeydown = (event) => {
      const forward = line.matches(":dir(rtl)") ? -1 : 1;
      if (event.key === "Enter" || event.key === " ") {
        event.preventDefault();
        event.target.click();
      } else moveFocus(event, phrases, { ArrowRight: forward, ArrowLeft: -forward });
    };
    return line;
  }

  // A span, because a real button would neither wrap with the line nor let its text be selected.
  #phrase(part, at) {
    const phrase = element("span", { className: "phrase", role: "button", tabIndex: -1 }, part.text);
    Object.assign(phrase, { ariaHasPopup: "menu", title: ORIGINS[part.origin] ?? "" });
    Object.assign(phrase.dataset, { origin: part.origin, at });
    phrase.onpointerenter = phrase.onfocus = () => menuIsOpen() || light(part.source);
    phrase.onpointerleave = phrase.onblur = () => menuIsOpen() || light();
    phrase.onclick = () => getSelection().toString() || this.#offer(phrase, part, at);
    return phrase;
  }

  async #offer(phrase, part, at) {
    const { source, target } = this.#pane.model;
    const item = (label, act, className) => button(label, () => (closeMenu(), act()), className);
    const original = this.#traced.parts[at].text;
    const items = [original, ...part.alternatives]
      .filter((text) => text && text !== part.text.trim())
      .map((text) => item(phrasing(text, target), () => this.#change(at, text)));
    if (part.origin === "network" && !items.length) {
      // The network has no phrase table, but its beam has other whole sentences.
      const others = (await this.#pane.alternatives(this.source)).filter((t) => t !== this.text);
      if (!phrase.isConnected) return;
      items.push(...others.map((text) => item(phrasing(text, target), () => this.#edit(text))));
    }
    items.push(item("Edit the sentence…", () => this.#edit(), "last"));
    light(part.source);
    const origin = element("small", {}, ORIGINS[part.origin] ?? "");
    openMenu(phrase, [phrasing(litText(), source), origin], items);
  }

  #change(at, text) {
    if (text === this.#traced.parts[at].text) this.#changes.delete(at);
    else this.#changes.set(at, { text, origin: "chosen" });
    this.#draw();
    this.focus(at);
  }

  #edit(text = this.text) {
    this.#typed = text;
    this.#draw();
    this.focus();
  }

  #editor() {
    const lang = this.#pane.model.target.code;
    const editor = element("textarea", { lang, dir: "auto", value: this.#typed, spellcheck: false });
    editor.ariaLabel = "Your translation";
    editor.oninput = () => (this.#typed = editor.value);
    editor.onkeydown = (event) => {
      if (event.isComposing) return; // an input method uses these keys to choose a word
      if (event.key === "Escape") this.#discard();
      if (event.key === "Enter") {
        event.preventDefault();
        this.#save();
      }
    };
    return editor;
  }

  async #save() {
    if (!(await this.#pane.learn(this.source, this.text))) return;
    this.#discard();
    await this.#pane.refresh();
    this.focus();
  }

  #discard() {
    this.#changes.clear();
    this.#typed = null;
    this.#draw();
    this.focus();
  }
}
