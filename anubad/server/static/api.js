// Calls to the server. Paths are relative, so that the page works under a proxy's prefix.

import { state, update } from "./state.js";

const PATIENCE = 10_000; // ms; a call may take longer, but the user is told
const underway = new Set();

/** The server read the request and turned it down, so sending it again is of no use. */
export class Refusal extends Error {}

export function rememberKey(key) {
  sessionStorage.setItem("key", key);
}

/** Give up the calls that are overdue, so that they can be made again. */
export function abortOverdue() {
  for (const call of underway) if (call.isOverdue) call.controller.abort();
}

/** Post the fields and return the answer. Any failure but a refusal is also put in the state. */
export async function call(path, fields = {}) {
  const key = sessionStorage.getItem("key") ?? "";
  const own = { controller: new AbortController(), isOverdue: false };
  const noteOverdue = () => update({ isSlow: [...underway].some((one) => one.isOverdue) });
  const timer = setTimeout(() => ((own.isOverdue = true), noteOverdue()), PATIENCE);
  const request = { ...encode({ ...fields, api_key: key }), signal: own.controller.signal };
  underway.add(own);
  let response, answer;
  try {
    response = await fetch(path, request);
    answer = await response.json();
  } catch {
    fail({ trouble: "The server does not answer." });
  } finally {
    clearTimeout(timer);
    underway.delete(own);
    if (own.isOverdue) noteOverdue();
  }
  if (response.status === 403) fail({ lock: key ? "wrong" : "missing" });
  if (response.status === 429) fail({ trouble: "The server is busy." });
  if (response.status >= 500) fail({ trouble: "The server failed." });
  if (state.lock) update({ lock: null });
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

function fail(changes) {
  update(changes);
  throw new Error(changes.trouble ?? "The server needs its key.");
}

function encode(fields) {
  if (!fields.file) {
    const headers = { "Content-Type": "application/json" };
    return { method: "POST", headers, body: JSON.stringify(fields) };
  }
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return { method: "POST", body };
}
