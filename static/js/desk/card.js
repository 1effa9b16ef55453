// The open card: loading it, and guarding what is typed in it and what has not been seen.
export const pane = document.getElementById("card");
const SETTLE_MS = 350;
const drafts = new Map(); // cards that were left with something typed in them
let loads = 0;

export const card = () => pane.querySelector(".card");
export const openId = () => card()?.dataset.id;
export const isLoading = () => pane.hasAttribute("aria-busy");
export const isInView = () => Boolean(card()?.offsetParent);

export async function load(id, { unasked = false } = {}) {
  const mine = ++loads;
  pane.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(`/requests/${id}`, { headers: { "HX-Request": "true", "HX-Target": "card" } });
    const html = await response.text();
    if (mine !== loads) return;
    if (!response.ok || response.redirected) return location.assign(`/requests/${id}`);
    putAside();
    const draft = drafts.get(id);
    drafts.delete(id);
    if (draft && html.includes("data-pending")) {
      pane.replaceChildren(draft);
      htmx.process(draft);
      watch();
    } else {
      htmx.swap(pane, html, { swapStyle: "innerHTML" });
    }
    if (unasked) holdButtons();
  } catch {
    pane.dispatchEvent(new Event("unanswered", { bubbles: true }));
  } finally {
    if (mine === loads) pane.removeAttribute("aria-busy");
  }
}

function putAside() {
  if (!card()?.matches("[data-typed][data-pending]")) return;
  drafts.set(openId(), card());
  card().remove();
}

// A double click, or a key pressed in rhythm, must not land on a card that has only just appeared.
function holdButtons() {
  const buttons = [...pane.querySelectorAll("[name=decision]:enabled")];
  const held = card();
  for (const button of buttons) button.disabled = true;
  setTimeout(() => buttons.forEach((button) => (button.disabled = !("pending" in held.dataset))), SETTLE_MS);
}

export function recheck() {
  const presence = pane.querySelector("[data-pending] .presence");
  if (presence) htmx.trigger(presence, "recheck");
}

export function scrollOn() {
  const scroller = pane.querySelector(".card-scroll");
  scroller.scrollBy({ top: scroller.clientHeight * 0.85 });
  watch();
}

export function hasUnseen() {
  watch();
  return Boolean(card()) && !("seen" in card().dataset);
}

function watch() {
  const more = pane.querySelector(".more-below");
  if (!more || !isInView()) return;
  const bottom = pane.querySelector(".card-scroll").getBoundingClientRect().bottom;
  if (pane.querySelector(".end-of-substance").getBoundingClientRect().top <= bottom + 20) card().dataset.seen = "";
  more.hidden = "seen" in card().dataset;
}

function closedElsewhere() {
  if (card().classList.contains("htmx-request") || isLoading()) return; // our own decision is on its way
  delete card().dataset.pending;
  if (!("typed" in card().dataset)) return load(openId());
  for (const button of pane.querySelectorAll(".card-actions button")) button.disabled = true;
  pane.querySelector(".overtaken")?.removeAttribute("hidden");
}

pane.addEventListener("input", () => card() && (card().dataset.typed = ""));
pane.addEventListener("scroll", watch, true);
pane.addEventListener("click", ({ target }) => target.closest(".more-below") && scrollOn());
pane.addEventListener("htmx:beforeRequest", (event) => {
  const isPresence = event.detail.elt.matches(".presence");
  if (isPresence ? !isInView() : isLoading()) event.preventDefault();
});
// A slow answer about the last card must not replace the one that was opened since.
pane.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.requestConfig.elt.isConnected) detail.shouldSwap = false;
});
// The strip already says when the server is away.
for (const name of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  pane.addEventListener(name, (event) => event.detail.elt.matches(".presence") && event.stopPropagation());
}
pane.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.matches(".presence")) {
    if (target.querySelector("[data-closed]") && "pending" in card().dataset) closedElsewhere();
    return;
  }
  watch();
  const first = ".editor :is(input:not([type=hidden]), textarea, select)";
  (pane.querySelector("[aria-invalid]") ?? pane.querySelector(first))?.focus();
});
watch();
