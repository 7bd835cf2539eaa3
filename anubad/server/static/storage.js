// Keeping the texts, files and edits in the browser, and the same in all of its tabs.
//
// Each edit is a record of its own, written at every keystroke, so tabs never overwrite one
// another's rows and a reload loses nothing.

import { state, update } from "./state.js";

const STORES = ["texts", "files", "edits"];
const tabs = new BroadcastChannel("anubad");
let database = null;

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Put what was stored in the state. */
export async function load() {
  try {
    const opening = indexedDB.open("anubad", 1);
    opening.onupgradeneeded = () =>
      STORES.forEach((name) => opening.result.createObjectStore(name));
    database = await result(opening);
    for (const name of STORES) {
      const table = database.transaction(name).objectStore(name);
      const [keys, values] = await Promise.all([table.getAllKeys(), table.getAll()].map(result));
      state[name] = new Map([...keys.map((key, at) => [key, values[at]]), ...state[name]]);
    }
  } catch {
    update({ isStorageBroken: true });
  }
}

/** Set a record of one of the stores, or delete it if there is no value. */
export function store(name, key, value) {
  apply({ name, key, value });
  tabs.postMessage({ name, key, value });
  state.unstored += 1;
  try {
    const transaction = database.transaction(name, "readwrite");
    const table = transaction.objectStore(name);
    if (value === undefined) table.delete(key);
    else table.put(value, key);
    transaction.oncomplete = () => (state.unstored -= 1);
    transaction.onabort = () => update({ isStorageBroken: true });
    transaction.commit();
  } catch {
    update({ isStorageBroken: true });
  }
}

function apply({ name, key, value }) {
  if (value === undefined) state[name].delete(key);
  else state[name].set(key, value);
  update();
}

/** Have every tab translate its rows again, since a model has learned or forgotten something. */
export function announceLesson() {
  update({ lessons: state.lessons + 1 });
  tabs.postMessage({ isLesson: true });
}

tabs.onmessage = ({ data }) =>
  data.isLesson ? update({ lessons: state.lessons + 1 }) : apply(data);

addEventListener("beforeunload", (event) => {
  if (state.unstored) event.preventDefault();
});
