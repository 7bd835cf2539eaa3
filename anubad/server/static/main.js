// Starting up, choosing the languages, and taking in text and files.

import { call, rememberKey } from "./api.js";
import { element } from "./dom.js";
import { Pane } from "./pane.js";
import { box, light } from "./source.js";

const $ = (selector) => document.querySelector(selector);
const pairOf = (model) => `${model.source.name} → ${model.target.name}`;
let served;
let panes = [];

async function start() {
  try {
    served = await call("page/models");
  } catch (error) {
    $("#problem").textContent = error.message;
    $("#unlock").hidden = error.status !== 403;
    $("#unlock").key.focus();
    return;
  }
  const pairs = [...new Set(served.models.map(pairOf))];
  $("#pair").replaceChildren(...pairs.map((pair) => element("option", {}, pair)));
  $("#pair").hidden = pairs.length < 2;
  $("#file").accept = served.formats.join(",");
  $("#unlock").hidden = true;
  $("main").hidden = $("footer").hidden = false;
  choosePair();
  box.focus();
}

function choosePair() {
  const models = served.models.filter((model) => pairOf(model) === $("#pair").value);
  for (const pane of panes) pane.node.remove();
  panes = models.map((model) => new Pane(model));
  $("main").append(...panes.map((pane) => pane.node));
  $("#source-name").textContent = models[0].source.name;
  $(".editor").lang = models[0].source.code;
  changed();
}

function changed() {
  light();
  $("#problem").textContent = "";
  $("#clear").hidden = !box.value;
  for (const pane of panes) pane.translate();
}

function replaceText(text) {
  box.focus();
  box.select();
  document.execCommand("delete"); // unlike setting the value, this lets Ctrl+Z undo a Clear
  if (box.value !== text) box.value = text;
  changed();
}

/** A short text file goes into the box. Any other is translated whole, to download. */
async function openFile(file) {
  $("#problem").textContent = "";
  if (file.size > served.fileBytes) {
    $("#problem").textContent = `${file.name} is over the limit of ${served.fileBytes / 1e6} MB`;
    return;
  }
  if (/\.txt$/i.test(file.name)) {
    const text = await file.text();
    const isUtf8 = !/[\ufffd\0]/.test(text);
    if (isUtf8 && text.length <= served.characters) return replaceText(text);
  }
  for (const pane of panes) pane.translateFile(file);
}

box.oninput = changed;
$("#pair").onchange = choosePair;
$("#clear").onclick = () => replaceText("");
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = "";
};
$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  rememberKey(event.target.key.value);
  start();
};

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop" && served) openFile(event.dataTransfer.files[0]);
  });
}

start();
