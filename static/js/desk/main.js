// The desk: ties the list, the card and the strip's news together.
import * as card from "./card.js";
import { hold } from "./holding.js";
import * as list from "./list.js";
import * as navigation from "./navigation.js";
import { say, warn } from "./notices.js";
import "./controls.js";
import "./keys.js";
import "./leaving.js";
import "./results.js";

const listPane = document.getElementById("list");
const bulk = document.getElementById("bulk");
const RETRY_MS = 3000;
let retry;

// One look at a time, and at most two a second, however fast things change.
let looking = false;
let lookAgain = false;
async function catchUp() {
  lookAgain = true;
  if (looking) return;
  looking = true;
  while (lookAgain) {
    lookAgain = false;
    clearTimeout(retry);
    try {
      card.recheck();
      const gone = await list.catchUp(card.openId());
      if (gone.includes(card.openId())) navigation.closeCard();
    } catch {
      list.sayOutOfDate();
      retry = setTimeout(catchUp, RETRY_MS);
    }
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
  looking = false;
}
document.addEventListener("needsyou:changed", catchUp);

document.addEventListener("decided", ({ detail }) => {
  say(detail.said);
  if (detail.missed) warn(detail.missed);
  list.noteUse();
  // At once, or a quick reviewer would be led back to a row that they have just decided.
  if (detail.doneWithRow) list.rowOf(detail.id)?.classList.add("passed");
  if (detail.ending) list.markClosed({ [detail.id]: detail.ending });
  catchUp();
  navigation.openNextAfter(detail.id);
});
document.addEventListener("decidedMany", async ({ detail }) => {
  bulk.close();
  if (detail.missed) warn(`${detail.said} ${detail.missed}`);
  else say(detail.said);
  list.clearSelection();
  await list.reload();
  card.recheck();
  navigation.openFirstIfUnlisted();
});

listPane.addEventListener("filtered", navigation.openFirstIfUnlisted);
listPane.addEventListener("reloaded", () => {
  navigation.highlight();
  navigation.openFirstIfIdle();
});
listPane.addEventListener("click", (event) => {
  if (event.target.id === "arrivals") return list.reload();
  const link = event.target.closest(".request-row > a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigation.open(link.parentElement);
});
card.pane.addEventListener("click", (event) => {
  if (!event.target.matches(".back")) return;
  event.preventDefault();
  navigation.showList();
});
bulk.addEventListener("htmx:afterSwap", () => {
  if (!bulk.open) bulk.showModal();
  hold(bulk.querySelectorAll("[name=confirmed]"));
});
bulk.addEventListener("click", ({ target }) => target.matches("[data-close]") && bulk.close());

navigation.highlight();
navigation.currentRow()?.scrollIntoView({ block: "nearest" });
catchUp(); // the strip may have spoken before this module ran
