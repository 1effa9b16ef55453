// The list of rows. Nothing in it moves while a person is using it.
const list = document.getElementById("list");
const filters = document.getElementById("filters");
const QUIET_MS = 4000;
let lastUse = -Infinity;
let loads = 0;
let sweep;

const form = () => document.getElementById("rows");
export const rows = () => [...list.querySelectorAll(".request-row")];
export const idsOf = (row) => row.dataset.ids.split(" ").filter(Boolean);
export const rowOf = (id) => rows().find((row) => idsOf(row).includes(id));
export const isOpen = (row) => !row.classList.contains("closed");
const boxes = () => [...list.querySelectorAll("[name=ids]:enabled")];
export const picked = () => list.querySelectorAll("[name=ids]:checked");
export const noteUse = () => (lastUse = performance.now());

export function query() {
  const chosen = [...new FormData(filters)].filter(([, value]) => value);
  const page = form().dataset.page;
  return `${new URLSearchParams(page === "1" ? chosen : [...chosen, ["page", page]])}`.replace(/^./, "?$&");
}

function inUse() {
  const pointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  const busy = pointedAt || picked().length > 0 || performance.now() - lastUse < QUIET_MS;
  return busy && rows().some(isOpen);
}

export async function reload() {
  const mine = ++loads;
  const response = await fetch(`/${query()}`, { headers: { "HX-Request": "true", "HX-Target": "list" } }).catch(() => {});
  if (!response) return list.dispatchEvent(new Event("unanswered", { bubbles: true }));
  const html = await response.text();
  if (mine !== loads) return;
  if (!response.ok || response.redirected) return sayOutOfDate();
  const { scrollTop } = list.querySelector(".inbox-scroll");
  const selected = new Set([...picked()].flatMap((box) => box.value.split(" ")));
  htmx.swap(list, html, { swapStyle: "innerHTML" });
  list.querySelector(".inbox-scroll").scrollTop = scrollTop;
  for (const box of boxes()) box.checked = box.value.split(" ").some((id) => selected.has(id));
  showSelection();
  list.dispatchEvent(new Event("reloaded"));
}

// Marks what has closed, where it stands, and brings in what is missing as soon as that disturbs nobody.
export async function catchUp() {
  const asked = form();
  const ids = rows().filter(isOpen).flatMap(idsOf).join(" ");
  const response = await fetch(`/inbox/changes${query()}`, {
    method: "POST",
    headers: { "X-CSRFToken": csrfToken() },
    body: new URLSearchParams({ ids, since: asked.dataset.since, total: asked.dataset.total }),
  });
  if (!response.ok || response.redirected) throw new Error(`The list's changes were answered with ${response.status}`);
  const changes = await response.json();
  if (asked !== form()) return catchUp(); // the list was replaced meanwhile, perhaps by an older reading
  markClosed(changes.closed);
  asked.dataset.total = changes.waiting - changes.new; // also without those that closed on other pages
  showCount(changes.waiting);
  for (const row of rows()) refreshFlag(row, changes.flags[row.dataset.ids]);
  for (const row of rows().filter(isOpen)) refreshHandling(row, idsOf(row).map((id) => changes.handled[id]).find(Boolean));
  const arrivals = document.getElementById("arrivals");
  arrivals.textContent = `${changes.new} new`;
  arrivals.hidden = !changes.new;
  if ((changes.new || (changes.waiting && !rows().some(isOpen))) && !inUse()) await reload();
  else if (!rows().every(isOpen)) sweepSoon();
}

// Closed rows stay long enough to be read. They go if nothing else is left, or if others wait for their place.
function sweepSoon() {
  sweep ??= setTimeout(() => {
    sweep = null;
    const shown = rows().filter(isOpen).flatMap(idsOf).length;
    if (rows().every(isOpen) || (shown && shown >= form().dataset.waiting)) return;
    if (inUse()) sweepSoon();
    else reload();
  }, QUIET_MS);
}

function refreshFlag(row, flag) {
  if (!flag) return;
  const title = row.querySelector("strong");
  // Replacing a node between the press and the release of a click would lose the click.
  if (title.previousElementSibling.outerHTML !== flag.label) title.previousElementSibling.outerHTML = flag.label;
  if (title.textContent !== flag.title) title.textContent = flag.title;
}

function refreshHandling(row, handled) {
  const line = row.querySelector(".row-handled");
  if (!handled) return line.replaceChildren(); // of identical requests, the handled one has closed
  if (line.dataset.state === handled.state) return;
  line.dataset.state = handled.state;
  line.innerHTML = handled.words;
  row.querySelector(".row-state").innerHTML = handled.time;
}

// `closed` says, by id, how each request ended.
export function markClosed(closed) {
  for (const row of rows().filter(isOpen)) mark(row, closed);
  showSelection();
}

function mark(row, closed) {
  const ids = idsOf(row);
  const left = ids.filter((id) => !(id in closed));
  if (left.length === ids.length) return;
  const box = row.querySelector("[name=ids]");
  const count = row.querySelector(".count");
  form().dataset.total -= ids.length - left.length;
  showCount(form().dataset.waiting - (ids.length - left.length));
  count.hidden = left.length < 2;
  if (left.length) {
    row.dataset.ids = left.join(" ");
    row.querySelector("a").pathname = `/requests/${left[0]}`;
    count.textContent = `×${left.length}`;
    if (box) box.value = row.dataset.ids;
  } else {
    row.classList.add("closed");
    row.querySelector(".row-state").textContent = closed[ids[0]];
    if (box) Object.assign(box, { checked: false, disabled: true });
  }
}

function showCount(waiting) {
  form().dataset.waiting = waiting;
  document.getElementById("row-count").textContent = `${waiting.toLocaleString("en")} waiting`;
  document.getElementById("out-of-date").hidden = true;
}

export const sayOutOfDate = () => (document.getElementById("out-of-date").hidden = false);

export function clearSelection() {
  for (const box of picked()) box.checked = false;
  showSelection();
}

function showSelection() {
  const count = picked().length;
  document.getElementById("picked").textContent = `${count} selected`;
  document.getElementById("bulk-buttons").hidden = !count;
  document.getElementById("row-count").hidden = count > 0;
  const all = document.getElementById("pick-all");
  if (all) all.checked = count > 0 && count === boxes().length;
}

list.addEventListener("change", ({ target }) => {
  if (target.id === "pick-all") {
    for (const box of boxes()) box.checked = target.checked;
  }
  showSelection();
});
for (const name of ["pointerdown", "touchmove", "wheel", "focusin"]) {
  list.addEventListener(name, noteUse, { passive: true });
}

let typing;
async function filter() {
  form().dataset.page = "1";
  history.replaceState(history.state, "", location.pathname + query());
  await reload();
  list.dispatchEvent(new Event("filtered"));
}
filters.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(filter, 200);
});
// Browsers empty a search box at Esc, but do not say so once it has lost the focus.
filters.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || target.type !== "search" || !target.value) return;
  target.value = "";
  filter();
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  document.activeElement.blur();
  filter();
});
