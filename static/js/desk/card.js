// The open card: loading it, keeping it true, and guarding what is typed in it.
import { hold, SETTLE_MS } from "./holding.js";
import { isField } from "./typing.js";

export const pane = document.getElementById("card");
const drafts = new Map(); // cards that were left with something typed in them
let loads = 0;

export const card = () => pane.querySelector(".card");
export const openId = () => card()?.dataset.id;
export const isLoading = () => pane.hasAttribute("aria-busy");
export const isInView = () => Boolean(card()?.offsetParent);
export const isReady = () => isInView() && !isLoading();

export const firstControl = (section) => pane.querySelector(`${section} :is(input:not([type=hidden]), textarea, select)`);
export const answerBox = () => (["text", "textarea", "password"].includes(firstControl(".answer")?.type) ? firstControl(".answer") : null);
const holdButtons = (milliseconds) => hold(pane.querySelectorAll("[name=decision]"), milliseconds);

// Null if the server answered with anything but the card.
async function fetchCard(id) {
  const response = await fetch(`/requests/${id}`, { headers: { "HX-Request": "true", "HX-Target": "card" } });
  const html = await response.text();
  if (!response.ok || response.redirected) return null;
  return { html, form: Object.assign(document.createElement("template"), { innerHTML: html }).content.querySelector(".card") };
}

// `settle` gives the time for which its buttons wait, once it is there.
export async function load(id, { settle = () => SETTLE_MS } = {}) {
  const mine = ++loads;
  pane.setAttribute("aria-busy", "true");
  try {
    const fresh = await fetchCard(id);
    if (mine !== loads) return;
    if (!fresh) return location.assign(`/requests/${id}`);
    putAside();
    const draft = drafts.get(id);
    drafts.delete(id);
    if (draft && "pending" in fresh.form.dataset) {
      pane.replaceChildren(draft);
      htmx.process(draft);
      update(fresh.form);
      watch();
    } else {
      htmx.swap(pane, fresh.html, { swapStyle: "innerHTML" });
    }
    if (settle() > 0) holdButtons(settle());
  } catch {
    pane.dispatchEvent(new Event("unanswered", { bubbles: true }));
  } finally {
    if (mine === loads) {
      pane.removeAttribute("aria-busy");
      pane.dispatchEvent(new Event("loaded"));
    }
  }
}

// Puts the focus where the person will type, unless they are typing elsewhere or it would raise a keyboard.
export function focusAnswer() {
  if (matchMedia("(pointer: coarse)").matches || isField(document.activeElement)) return;
  answerBox()?.focus({ preventScroll: true });
}

const isFilled = (control) => (isField(control) ? control.value : control.checked);
export const hasUnsent = () =>
  [card(), ...drafts.values()].some((form) =>
    form?.matches("[data-typed][data-pending]") && [...form.querySelectorAll("textarea, input:not([type=hidden])")].some(isFilled));

function putAside() {
  if (!card()?.matches("[data-typed][data-pending]")) return;
  drafts.set(openId(), card());
  card().remove();
}

const places = () =>
  [...pane.querySelectorAll(".card-actions .actions button, .for-the-run button")]
    .map((button) => `${button.value} ${button.offsetLeft} ${button.getBoundingClientRect().top}`)
    .join();

// Takes over the parts that can change while a request waits. What is typed lies outside them, and stays.
function update(fresh) {
  const form = card();
  if (form.dataset.version === fresh.dataset.version) return;
  if ("offered" in form.dataset !== "offered" in fresh.dataset && !("typed" in form.dataset)) return load(openId());
  const [placesBefore, severityBefore, focused] = [places(), form.elements.severity?.value, document.activeElement];
  for (const part of form.querySelectorAll("[data-live]")) {
    const freshPart = fresh.querySelector(`[data-live="${part.dataset.live}"]`);
    // Replacing a button between the press and the release of a click would lose the click.
    if (!freshPart || (part.matches(".actions") && part.textContent === freshPart.textContent)) continue;
    for (const kept of [".presence", ".handling"]) freshPart.querySelector(kept)?.replaceWith(pane.querySelector(kept));
    part.replaceChildren(...freshPart.childNodes);
    part.hidden = freshPart.hidden;
    htmx.process(part);
  }
  if (focused.isConnected) focused.focus({ preventScroll: true });
  form.dataset.version = fresh.dataset.version;
  if (severityBefore !== form.elements.severity?.value) {
    pane.querySelector(".severity-changed")?.removeAttribute("hidden");
    holdButtons(2 * SETTLE_MS);
  } else if (places() !== placesBefore) {
    holdButtons();
  } else {
    hold(form.querySelectorAll(".for-the-run [data-runs]")); // other calls may go with it now
  }
}

async function refresh() {
  const stale = card();
  const fresh = await fetchCard(openId()).catch(() => null); // the next check tries again
  if (stale === card() && fresh?.form.matches("[data-pending]")) update(fresh.form);
}

export function recheck() {
  const presence = pane.querySelector("[data-pending] .presence");
  if (presence) htmx.trigger(presence, "recheck");
}

function scrollOn() {
  const scroller = pane.querySelector(".card-scroll");
  scroller.scrollBy({ top: scroller.clientHeight * 0.85 });
  watch();
}

// Points to the rest of a long question or handoff. An action has the stricter guard in unseen.js.
export function watch() {
  const more = pane.querySelector(".more-below");
  const end = pane.querySelector(".end-of-request");
  if (!more || !end || !isInView()) return;
  const bottom = pane.querySelector(".card-scroll").getBoundingClientRect().bottom;
  if (end.getBoundingClientRect().top <= bottom + 20) card().dataset.seen = "";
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
// The strip already says when the server is away.
for (const name of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  pane.addEventListener(name, (event) => event.detail.elt.matches(".presence") && event.stopPropagation());
}
// The list finds out what is no longer theirs to see, and says so in the card's place.
pane.addEventListener("htmx:afterRequest", (event) => {
  if (event.detail.elt.matches(".presence") && event.detail.xhr.status === 404) event.stopPropagation();
});
pane.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.matches(".presence")) {
    const latest = target.querySelector("[data-latest]")?.dataset.latest;
    if (target.querySelector("[data-closed]") && "pending" in card().dataset) closedElsewhere();
    else if (latest && latest !== (card().dataset.version ?? latest)) refresh();
    return;
  }
  if (target.closest(".preview")) return; // the person is typing
  // The card has answered one of its own buttons, and another may now stand in that one's place.
  if (target === pane && !isLoading()) holdButtons();
  watch();
  (pane.querySelector("[aria-invalid]") ?? firstControl(".editor"))?.focus();
});
watch();
focusAnswer();
