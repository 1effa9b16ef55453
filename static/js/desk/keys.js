// The keyboard.
import * as card from "./card.js";
import * as list from "./list.js";
import * as navigation from "./navigation.js";
import { say } from "./notices.js";
import { keysAreOn, showHelp } from "./preferences.js";
import * as typing from "./typing.js";

const inCard = (selector) => card.pane.querySelector(selector);
const isReady = () => card.isInView() && !card.isLoading();

function press(key) {
  const verb = { a: "approve", r: "reject" }[key];
  if (verb && list.picked().length) {
    // This only opens the dialog that asks.
    return typing.clickIfAlone(document.querySelector(`#bulk-buttons [value=${verb}]`), { afterSteering: true });
  }
  if (card.isLoading()) return typing.sayNotReady();
  if (!card.isInView()) return;
  const button = inCard(`[data-key=${key}]`);
  if (button) typing.clickIfAlone(button);
  else if (key === "a" && !typing.isMidWord()) card.firstControl(".answer")?.focus();
}

const MOVES = { j: () => navigation.step(1), k: () => navigation.step(-1) };
const PRESSES = { a: press, r: press, e: press, d: press };
const OTHERS = {
  c: () => inCard("[name=comment]")?.focus(),
  x: () => navigation.currentRow()?.querySelector("[name=ids]")?.click(),
  n: () => list.reload(),
  "/": () => document.getElementById("search").focus(),
  "?": showHelp,
};

// Words typed at an open question are its answer, from their first letter.
function takeAsAnswer(key) {
  const box = isReady() && card.answerBox();
  if (!box || key.length > 1) return false;
  box.focus();
  box.setRangeText(typing.wordSoFar(), box.selectionStart, box.selectionEnd, "end");
  say("");
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!key || !keysAreOn() || event.isComposing || document.querySelector("dialog[open]")) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    if (!event.repeat && isReady()) inCard("[data-send]")?.click();
    return;
  }
  if (typing.isField(target)) {
    if (key === "Escape") target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const act = MOVES[key] ?? PRESSES[key] ?? OTHERS[key];
  const isText = typing.isMidWord() || (!act && key !== " ");
  if ((isText && takeAsAnswer(key)) || !act) return;
  event.preventDefault();
  if (isText && !(key in PRESSES)) return;
  list.noteUse();
  if (key in MOVES || !event.repeat) act(key); // a held key decides only once
});
