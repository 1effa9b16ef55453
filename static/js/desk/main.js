// The desk: ties the list, the card and the strip's news together.
import * as card from "./card.js";
import * as list from "./list.js";
import * as navigation from "./navigation.js";
import "./fields.js";
import "./handoff.js";
import "./keys.js";

const listPane = document.getElementById("list");
const bulk = document.getElementById("bulk");
const said = document.getElementById("said");
let fading;

function say(words) {
  said.textContent = words;
  clearTimeout(fading);
  fading = setTimeout(() => (said.textContent = ""), 4000);
}

// One look at a time, and at most two a second, however fast things change.
let looking = false;
let lookAgain = false;
async function catchUp() {
  lookAgain = true;
  if (looking) return;
  looking = true;
  while (lookAgain) {
    lookAgain = false;
    try {
      card.recheck();
      if ((await list.markChanges()) && !list.inUse()) await list.reload();
    } catch {
      // The server is away. The strip says so, and calls again when it is back.
    }
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
  looking = false;
}
document.addEventListener("needsyou:changed", catchUp);

document.addEventListener("decided", ({ detail }) => {
  say(detail.said);
  list.noteUse();
  // At once, or a quick reviewer would be led back to a row that they have just decided.
  if (detail.doneWithRow) list.rowOf(detail.id)?.classList.add("passed");
  if (detail.ending) list.markClosed({ [detail.id]: detail.ending });
  catchUp();
  navigation.openNextAfter(detail.id);
});
document.addEventListener("decidedMany", async ({ detail }) => {
  bulk.close();
  say(`${detail.said} ${detail.missed}`);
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
bulk.addEventListener("htmx:afterSwap", () => bulk.open || bulk.showModal());
bulk.addEventListener("click", ({ target }) => target.matches("[data-close]") && bulk.close());

navigation.highlight();
navigation.currentRow()?.scrollIntoView({ block: "nearest" });
catchUp(); // the strip may have spoken before this module ran
