// One model's translation of the text, and its corrections.

import { call } from "./api.js";
import { button, element, phrasing } from "./dom.js";
import { Sentence } from "./sentence.js";
import { box } from "./source.js";

const ENGINES = { smt: "phrase-based", "ctx-nmt": "neural" };

export class Pane {
  node = document.querySelector("#pane").content.firstElementChild.cloneNode(true);
  #output = this.node.querySelector(".output");
  #status = this.node.querySelector(".status");
  #copy = this.node.querySelector(".copy");
  #lines = []; // each a list of sentences
  #wanted = false;
  #working = null;

  constructor(model) {
    this.model = model;
    const engine = element("small", { title: model.name }, ENGINES[model.engine] ?? model.engine);
    this.node.querySelector("h2").append(model.target.name, " ", engine);
    this.#copy.onclick = () => this.#try(() => this.#copyAll());
    this.#try(() => this.#listCorrections());
  }

  /** Translate the text. One request runs at a time, so typing cannot outrun a slow model. */
  translate() {
    this.#wanted = true;
    return (this.#working ??= this.#work());
  }

  refresh() {
    return Promise.all([this.translate(), this.#try(() => this.#listCorrections())]);
  }

  learn(q, s) {
    return this.#try(() => this.#call("suggest", { q, s }));
  }

  async undo(source) {
    if (!(await this.#try(() => this.#listCorrections(source)))) return;
    await this.translate();
    const sentence = this.#lines.flat().find((shown) => shown.source === source);
    if (document.activeElement === document.body) (sentence ?? box).focus();
  }

  async alternatives(q) {
    const answer = await this.#try(() => this.#call("translate", { q, alternatives: 5 }));
    return answer ? [answer.translatedText, ...answer.alternatives] : [];
  }

  async translateFile(file) {
    this.#say(`Translating ${file.name}…`);
    const answer = await this.#try(() => this.#call("translate_file", { file }));
    if (!answer) return;
    const href = `download_file/${answer.translatedFileUrl.split("/").at(-1)}`;
    this.#say(element("a", { href, download: "" }, `Download the translation of ${file.name}`));
  }

  async #work() {
    this.#output.ariaBusy = "true";
    while (this.#wanted) {
      await new Promise((resolve) => setTimeout(resolve)); // one paste can be many input events
      this.#wanted = false;
      const q = box.value;
      const lines = await this.#try(() => (q.trim() ? this.#call("page/trace", { q }) : []));
      this.#output.classList.toggle("stale", !lines);
      if (lines) this.#show(lines);
    }
    this.#output.ariaBusy = "false";
    this.#working = null;
  }

  #show(lines) {
    const earlier = this.#lines.flat();
    const reuse = (traced) => {
      const at = earlier.findIndex((sentence) => sentence.source === traced.source);
      const sentence = at < 0 ? new Sentence(this) : earlier.splice(at, 1)[0];
      sentence.show(traced);
      return sentence;
    };
    this.#lines = lines.map((line) => line.map(reuse));
    const paragraph = (line) => element("div", {}, ...line.map((sentence) => sentence.node));
    this.#output.replaceChildren(...this.#lines.filter((line) => line.length).map(paragraph));
    this.#copy.hidden = !lines.length || !navigator.clipboard;
    if (this.#status.matches(".problem")) this.#say("");
  }

  async #listCorrections(undo) {
    const { count, latest } = await this.#call("page/corrections", { undo });
    const row = ([source, target]) => {
      const texts = [phrasing(source, this.model.source), phrasing(target, this.model.target)];
      return element("li", {}, element("p", {}, ...texts), button("Undo", () => this.undo(source)));
    };
    const list = this.node.querySelector("details");
    const more = count > latest.length ? `, the latest ${latest.length} shown` : "";
    list.hidden = !count;
    list.firstElementChild.textContent = `${count} correction${count === 1 ? "" : "s"}${more}`;
    list.lastElementChild.replaceChildren(...latest.map(row));
    return true;
  }

  async #copyAll() {
    const space = /^(ja|zh)\b/.test(this.model.target.code) ? "" : " ";
    const lines = this.#lines.map((line) => line.map((sentence) => sentence.text).join(space));
    await navigator.clipboard.writeText(lines.join("\n"));
    this.#copy.textContent = "Copied";
    setTimeout(() => (this.#copy.textContent = "Copy"), 1500);
  }

  #call(path, fields) {
    const { name, source, target } = this.model;
    return call(path, { ...fields, model: name, source: source.code, target: target.code });
  }

  /** What `work` returns, or else null, with the reason on show. */
  async #try(work) {
    try {
      return await work();
    } catch (error) {
      this.#say(error.message, true);
      return null;
    }
  }

  #say(message, isProblem = false) {
    this.#status.replaceChildren(message);
    this.#status.classList.toggle("problem", isProblem);
  }
}
