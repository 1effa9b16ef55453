// The keyboard.
import * as card from "./card.js";
import * as list from "./list.js";
import * as navigation from "./navigation.js";
import { keysAreOn, showHelp } from "./preferences.js";

const inCard = (selector) => card.pane.querySelector(selector);

function press(key) {
  const bulk = { a: "approve", r: "reject" }[key];
  if (bulk && list.picked().length) return document.querySelector(`#bulk-buttons [value=${bulk}]`).click();
  if (card.isLoading() || !card.isInView()) return;
  const button = inCard(`[data-key=${key}]`);
  if (key === "a" && !button) return inCard(".answer :is(input:not([type=hidden]), textarea, select)")?.focus();
  if (key === "a" && card.hasUnseen()) return card.scrollOn();
  button?.click();
}

const MOVES = { j: () => navigation.step(1), k: () => navigation.step(-1) };
const ONCE = {
  a: press,
  r: press,
  e: press,
  d: press,
  c: () => inCard("[name=comment]")?.focus(),
  x: () => navigation.currentRow()?.querySelector("[name=ids]")?.click(),
  n: () => list.reload(),
  "/": () => document.getElementById("search").focus(),
  "?": showHelp,
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.repeat && target.matches("button")) return event.preventDefault();
  if (!keysAreOn() || event.isComposing || document.querySelector("dialog[open]")) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) return inCard("[data-send]")?.click();
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const act = MOVES[key] ?? ONCE[key];
  if (!act) return;
  event.preventDefault();
  list.noteUse();
  if (key in MOVES || !event.repeat) act(key); // a held key decides only once
});
