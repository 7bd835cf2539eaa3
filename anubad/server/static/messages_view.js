// Messages, which stay in view however far the page is scrolled, and the request for a key.

import { rememberKey } from "./api.js";
import { $, button, element, fill, set } from "./dom.js";
import { state, update } from "./state.js";
import { retry } from "./sync.js";

const NOTICE_SECONDS = 4; // for good news with nothing to press

export function drawMessages() {
  const { trouble, isSlow, isStorageBroken, notice, lock } = state;
  fill($("#trouble"), [trouble, isSlow, isStorageBroken], () => {
    const cause = trouble || (isSlow && "The server is slow to answer.");
    const kept = isStorageBroken ? "" : " Your edits are kept in this browser.";
    const lost = "This browser cannot store your work, so download it before you leave the page.";
    return [
      ...(cause ? [message(cause + kept, true, button("Retry", retry))] : []),
      ...(isStorageBroken ? [message(lost, true)] : []),
    ];
  });
  fill($("#notice"), [notice], () => (notice ? [drawNotice(notice)] : []));

  const isAsking = Boolean(lock) && $("#unlock").hidden;
  set($("#unlock"), { hidden: !lock });
  set($("#why"), {
    textContent: lock === "wrong" ? "That is not the key." : "This server needs a key.",
  });
  // A key asked for in the middle of the work must not catch what is being typed.
  if (isAsking && !document.activeElement.matches("textarea")) $("#unlock").key.focus();
}

function drawNotice(notice) {
  const { text, isProblem, action } = notice;
  const dismiss = () => state.notice === notice && update({ notice: null });
  if (!isProblem && !action) setTimeout(dismiss, 1000 * NOTICE_SECONDS);
  const act = action ? [button(action.label, () => (dismiss(), action.run()))] : [];
  return message(text, isProblem, ...act, button("×", dismiss, { ariaLabel: "Dismiss" }));
}

function message(text, isProblem, ...buttons) {
  const className = `message${isProblem ? " problem" : ""}`;
  return element("div", { className }, element("p", {}, text), ...buttons);
}

$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  rememberKey(event.target.key.value);
  event.target.reset();
  retry();
};
