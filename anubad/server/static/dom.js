// Elements are built, never parsed from strings, so that text is only ever text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label, onclick, className = "") {
  return element("button", { type: "button", onclick, className }, label);
}

/** Text in one of the model's languages. `lang` chooses the font and its letter forms. */
export function phrasing(text, language) {
  return element("bdi", { lang: language.code }, text);
}

/** For a key press, move the focus among `items`. `steps` gives each key's direction. */
export function moveFocus(event, items, steps) {
  const at = items.indexOf(document.activeElement);
  const to = { Home: 0, End: items.length - 1 }[event.key] ?? at + steps[event.key];
  if (Number.isNaN(to) || event.altKey || event.metaKey) return;
  event.preventDefault();
  items.at(to % items.length).focus();
}
