// Below the help: the model's corrections, and the edits whose sentences have left the text.

import { $, button, element, fill, phrasing, set } from "./dom.js";
import { discard, forget } from "./editing.js";
import { currentModel, state, strayEdits } from "./state.js";

export function drawHistory() {
  const model = currentModel();
  const item = (source, target, action) => {
    const texts = element("p", {}, phrasing(model.source, source), phrasing(model.target, target));
    return element("li", {}, texts, action);
  };

  const { count = 0, latest = [] } =
    state.corrections?.model === model.name ? state.corrections : {};
  const more = count > latest.length ? `, the latest ${latest.length} shown` : "";
  set($("#corrections"), { hidden: !count });
  set($("#corrections summary"), {
    textContent: `${count} correction${count === 1 ? "" : "s"}${more}`,
  });
  fill($("#corrections ul"), latest, () =>
    latest.map((one) =>
      item(
        one.source,
        one.target,
        button("Undo", () => forget(model.name, one)),
      ),
    ),
  );

  const strays = strayEdits();
  set($("#strays"), { hidden: !strays.length });
  fill($("#strays ul"), strays.flat(), () =>
    strays.map(([key, one]) =>
      item(
        one.source,
        one.text,
        button("Discard", () => discard(key)),
      ),
    ),
  );
}
