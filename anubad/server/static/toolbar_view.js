// The choice of model, and the bar over the grid: progress, the filter, Copy and Download.

import { chooseModel, deliver } from "./documents.js";
import { $, element, fill, set } from "./dom.js";
import {
  currentFile,
  currentModel,
  currentRows,
  isConfirmed,
  isDoubtful,
  shownRows,
  state,
  traceOf,
  update,
} from "./state.js";

const ENGINES = { smt: "phrase-based", "ctx-nmt": "neural" };
const figure = new Intl.NumberFormat("en").format;

export function drawToolbar() {
  const { models } = state.served;
  fill($("#model"), [models], () => models.map(option));
  set($("#model"), { value: currentModel().name });

  const rows = currentRows();
  const count = (test) => rows.reduce((sum, row) => sum + Boolean(test(row)), 0);
  const [confirmed, translated] = [count(isConfirmed), count(traceOf)];
  const summary = [`${figure(confirmed)} of ${figure(rows.length)} confirmed`];
  summary.push(`${figure(count(isDoubtful))} doubtful`);
  if (translated < rows.length) summary.push(`${figure(rows.length - translated)} to translate`);
  set($("#toolbar"), { hidden: !rows.length });
  set($("#progress"), { max: rows.length || 1, value: confirmed });
  set($("#summary"), { textContent: summary.join(" · ") });
  set($("#filter"), { value: state.filter });
  set($("#none"), { hidden: !rows.length || state.inView.length > 0 || shownRows().length > 0 });
  set($("#copy"), { hidden: Boolean(currentFile()) });
  for (const [how, label] of [
    ["copy", "Copy"],
    ["download", "Download"],
  ]) {
    set($(`#${how}`), { textContent: state.delivering === how ? "Preparing…" : label });
  }
}

function option({ name, source, target, engine }) {
  const label = `${source.name} → ${target.name}, ${ENGINES[engine] ?? engine}`;
  return element(
    "option",
    { value: name },
    state.served.models.length > 1 ? `${label} (${name})` : label,
  );
}

$("#model").onchange = ({ target }) => chooseModel(target.value);
$("#filter").onchange = ({ target }) => {
  update({ filter: target.value, activeKey: null });
  scrollTo(0, 0);
};
$("#copy").onclick = () => deliver("copy");
$("#download").onclick = () => deliver("download");
