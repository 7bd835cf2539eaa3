// The text box. A textarea cannot colour its words, so a copy behind it carries the highlights.

import { element } from "./dom.js";

export const box = document.querySelector("#text");
const mirror = document.querySelector("#mirror");

/** Light up these [start, stop] spans of the text, which are in order, and no others. */
export function light(spans = []) {
  const pieces = [];
  let at = 0;
  for (const [start, stop] of spans) {
    if (stop <= at) continue;
    const gap = box.value.slice(at, start);
    const words = box.value.slice(Math.max(at, start), stop);
    if (pieces.length && !gap.trim()) pieces.at(-1).append(gap, words);
    else pieces.push(gap, element("mark", {}, words));
    at = stop;
  }
  // The copy also gives the box its height, and a last empty line must count.
  mirror.replaceChildren(...pieces, box.value.slice(at), "\n");
}

/** What `light` last lit. */
export function litText() {
  return [...mirror.children].map((mark) => mark.textContent).join(" … ");
}
