// What came of a decision reaches the person, even if they have gone on to another card meanwhile.
import { card, isInView, isLoading, openId, pane } from "./card.js";
import { warn } from "./notices.js";

const TIME_TO_NOTICE_MS = 1500;

function report(form, xhr) {
  const { decided, notDecided } = JSON.parse(xhr.getResponseHeader("HX-Trigger-After-Swap") ?? "{}");
  const isThere = () => openId() === form.dataset.id && isInView() && !isLoading();
  if (decided && xhr.wasNotShown) {
    document.dispatchEvent(new CustomEvent("decided", { detail: decided }));
  } else if (notDecided) {
    if (xhr.wasNotShown || !isThere()) warn(notDecided.said);
    else setTimeout(() => isThere() || warn(notDecided.said), TIME_TO_NOTICE_MS);
  } else if (!decided && form !== card()) {
    warn(`Your decision on “${form.querySelector("h2").textContent}” may not have been recorded. Open it again to check.`);
  }
}

// On the request itself, because htmx's events do not reach the page from a form that has left it.
pane.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  if (elt.matches(".card")) xhr.addEventListener("loadend", () => report(elt, xhr));
});
// A slow answer about the last card must not replace the one that was opened since.
pane.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt.isConnected) return;
  detail.shouldSwap = false;
  detail.xhr.wasNotShown = true;
});
