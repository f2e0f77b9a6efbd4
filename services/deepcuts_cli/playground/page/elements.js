// Builds the page's parts. Strings only ever become text nodes, so markup in a title stays text.

export const find = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// A screen reader reads an alert out each time that it is written, even with the same words.
export function setText(selector, text, within = document) {
  const target = find(selector, within);
  if (target.textContent !== text) target.textContent = text;
}

export function announce(message) {
  find("#announcer").textContent = message;
}

// If the focus was in the list, it stays at the same place there, or else goes to the fallback.
export function refill(list, rows, fallback = find("#results")) {
  const stops = () => [...list.querySelectorAll("button, summary, input")];
  const place = stops().indexOf(document.activeElement);
  list.replaceChildren(...rows);
  if (place >= 0) (stops()[place] ?? stops().at(-1) ?? fallback).focus({ preventScroll: true });
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
