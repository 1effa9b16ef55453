// The list of rows. Nothing in it moves while a person is using it.
const list = document.getElementById("list");
const filters = document.getElementById("filters");
const QUIET_MS = 4000;
let lastUse = -Infinity;
let loads = 0;

const form = () => document.getElementById("rows");
export const rows = () => [...list.querySelectorAll(".request-row")];
export const idsOf = (row) => row.dataset.ids.split(" ").filter(Boolean);
export const rowOf = (id) => rows().find((row) => idsOf(row).includes(id));
export const isOpen = (row) => !row.classList.contains("closed");
export const picked = () => list.querySelectorAll("[name=ids]:checked");
export const noteUse = () => (lastUse = performance.now());

export function query() {
  const chosen = [...new FormData(filters)].filter(([, value]) => value);
  const page = form().dataset.page;
  return `${new URLSearchParams(page === "1" ? chosen : [...chosen, ["page", page]])}`.replace(/^./, "?$&");
}

export function inUse() {
  const pointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  const busy = pointedAt || picked().length > 0 || performance.now() - lastUse < QUIET_MS;
  return busy && rows().some(isOpen);
}

export async function reload() {
  const mine = ++loads;
  const response = await fetch(`/${query()}`, { headers: { "HX-Request": "true", "HX-Target": "list" } }).catch(() => {});
  if (!response) return list.dispatchEvent(new Event("unanswered", { bubbles: true }));
  const html = await response.text();
  if (mine !== loads || !response.ok || response.redirected) return;
  const { scrollTop } = list.querySelector(".inbox-scroll");
  htmx.swap(list, html, { swapStyle: "innerHTML" });
  list.querySelector(".inbox-scroll").scrollTop = scrollTop;
  list.dispatchEvent(new Event("reloaded"));
}

// Marks what has closed, where it stands, and returns how many have arrived.
export async function markChanges() {
  const asked = form();
  const ids = rows().filter(isOpen).flatMap(idsOf).join(" ");
  const response = await fetch(`/inbox/changes${query()}`, {
    method: "POST",
    headers: JSON.parse(document.body.getAttribute("hx-headers")),
    body: new URLSearchParams({ ids, since: asked.dataset.since, total: asked.dataset.total }),
  });
  if (!response.ok || response.redirected || asked !== form()) return 0;
  const changes = await response.json();
  markClosed(changes.closed);
  for (const row of rows()) refreshFlag(row, changes.flags[row.dataset.ids]);
  const arrivals = document.getElementById("arrivals");
  arrivals.textContent = `${changes.new} new`;
  arrivals.hidden = !changes.new;
  return changes.new;
}

function refreshFlag(row, flag) {
  if (!flag) return;
  const title = row.querySelector("strong");
  // Replacing a node between the press and the release of a click would lose the click.
  if (title.previousElementSibling.outerHTML !== flag.label) title.previousElementSibling.outerHTML = flag.label;
  if (title.textContent !== flag.title) title.textContent = flag.title;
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
  const total = (form().dataset.total -= ids.length - left.length);
  document.getElementById("row-count").textContent = `${total.toLocaleString("en")} waiting`;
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

export function showSelection() {
  const count = picked().length;
  document.getElementById("picked").textContent = `${count} selected`;
  document.getElementById("bulk-buttons").hidden = !count;
  document.getElementById("row-count").hidden = count > 0;
  const all = document.getElementById("pick-all");
  if (all && !count) all.checked = false;
}

list.addEventListener("change", ({ target }) => {
  if (target.id === "pick-all") {
    for (const box of list.querySelectorAll("[name=ids]:enabled")) box.checked = target.checked;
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
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  document.activeElement.blur();
  filter();
});
