// Elements are built, never parsed from strings, so that text is only ever text.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, label);
}

/** Text in one of the model's languages. `lang` chooses the font and its letter forms. */
export function phrasing(language, ...children) {
  return element("bdi", { lang: language.code }, ...children);
}

/** Assign only what differs: assigning even the same value moves a caret or ends a selection. */
export function set(node, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (node[name] !== value) node[name] = value;
  }
}

const drawnFrom = new WeakMap();

/** Fill a node from `build`, unless it was last filled from the same `inputs`. */
export function fill(node, inputs, build) {
  const last = drawnFrom.get(node);
  if (last?.length === inputs.length && last.every((one, at) => one === inputs[at])) return;
  drawnFrom.set(node, inputs);
  const focused = [...node.querySelectorAll("button")].indexOf(document.activeElement);
  node.replaceChildren(...build());
  if (focused >= 0) node.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
}

/** Make these the node's children. The one with the focus is not moved, which would blur it. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = null;
  for (const child of children.toReversed()) {
    const isPlaced = child.parentNode === parent && child.nextSibling === next;
    if (!isPlaced && !child.contains(document.activeElement)) parent.insertBefore(child, next);
    else
      while (!isPlaced && child.nextSibling !== next) parent.insertBefore(child.nextSibling, child);
    next = child;
  }
}

/** The text, with a span around each stretch that `layers` cover: {class name: [[start, stop]]}. */
export function layered(text, layers) {
  const all = Object.entries(layers);
  const edges = all.flatMap(([, spans]) => spans.flat());
  const cuts = [...new Set([0, ...edges, text.length])].sort((a, b) => a - b);
  return cuts.slice(1).map((stop, at) => {
    const covers = ([, spans]) => spans.some(([a, b]) => a <= cuts[at] && stop <= b);
    const className = all
      .filter(covers)
      .map(([name]) => name)
      .join(" ");
    const part = text.slice(cuts[at], stop);
    return className ? element("span", { className }, part) : part;
  });
}
