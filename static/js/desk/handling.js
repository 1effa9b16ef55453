// Taking, passing on, extending and snoozing: the card's part follows colleagues, and a double click counts once.
import { hold } from "./holding.js";
import { warn } from "./notices.js";

const pane = document.getElementById("card");
const part = () => pane.querySelector(".handling");
let stateBefore;

pane.addEventListener("htmx:afterSwap", ({ target }) => {
  const latest = target.matches(".presence") && target.querySelector("[data-handling]")?.dataset.handling;
  if (latest && part() && latest !== part().dataset.state) htmx.trigger(part(), "outdated");
  if (!target.matches(".handling")) return;
  target.querySelector(".handling-panel, .notice")?.scrollIntoView({ block: "nearest" });
  // Another button may now stand where the pressed one stood.
  if (target.dataset.state !== stateBefore) hold(target.querySelectorAll("button"));
  else if (document.activeElement.id === "handle-pass") target.querySelector("select")?.focus();
});

pane.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.target.matches(".handling")) return;
  stateBefore = detail.target.dataset.state;
  // A redraw gives way to a press, whose answer is newer.
  if (detail.requestConfig.elt === detail.target && detail.target.querySelector(".htmx-request")) detail.shouldSwap = false;
});

// On the request itself, because htmx's events do not reach the page from a card that has left it.
pane.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  if (!elt.closest(".handling")) return;
  const card = elt.closest(".card");
  xhr.addEventListener("loadend", () => {
    const { notHandled } = JSON.parse(xhr.getResponseHeader("HX-Trigger") ?? "{}");
    if (notHandled && (notHandled.closed || !card.offsetParent)) warn(notHandled.said);
  });
});

// The second click of a pair would close the panel that the first has opened.
pane.addEventListener("click", (event) => event.detail > 1 && event.target.matches(".handling button") && event.stopPropagation(), true);

pane.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.target.id !== "pass-note") return;
  event.stopPropagation(); // or Ctrl-Enter would also send the card's answer
  part().querySelector("button[value=pass]").click();
});
