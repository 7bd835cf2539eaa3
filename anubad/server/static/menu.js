// The one menu, which opens under a phrase.

import { element, moveFocus } from "./dom.js";

const menu = document.querySelector("#menu");
const MARGIN = 8;
let owner = null;

export function openMenu(anchor, heading, items) {
  closeMenu();
  owner = anchor;
  anchor.ariaExpanded = "true";
  menu.replaceChildren(element("p", {}, ...heading), ...items);
  for (const item of items) item.role = "menuitem";
  menu.showPopover();
  const { left, top, bottom } = [...anchor.getClientRects()].at(-1);
  const { offsetWidth: width, offsetHeight: height } = menu;
  const fitsBelow = bottom + height + MARGIN < innerHeight || top < height + MARGIN;
  const furthest = document.documentElement.clientWidth - width - MARGIN;
  menu.style.left = `${scrollX + Math.max(MARGIN, Math.min(left, furthest))}px`;
  menu.style.top = `${scrollY + (fitsBelow ? bottom + MARGIN / 2 : top - height - MARGIN / 2)}px`;
  items[0].focus();
}

export function closeMenu() {
  if (menuIsOpen()) menu.hidePopover();
}

export function menuIsOpen() {
  return menu.matches(":popover-open");
}

menu.addEventListener("beforetoggle", (event) => {
  if (event.newState === "closed") owner.ariaExpanded = "false";
});

menu.addEventListener("keydown", (event) => {
  if (event.key === "Tab" || event.key === "Escape") {
    event.preventDefault();
    closeMenu();
    owner.focus();
  } else {
    moveFocus(event, [...menu.querySelectorAll("button")], { ArrowDown: 1, ArrowUp: -1 });
  }
});
