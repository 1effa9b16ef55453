// Adds and removes the rows of a rule's conditions.
document.addEventListener("click", ({ target }) => {
  const rows = document.getElementById("conditions");
  if (target.closest("[data-add-condition]")) {
    rows.append(document.getElementById("blank-condition").content.cloneNode(true));
    rows.lastElementChild.querySelector("input").focus();
  } else if (target.closest("[data-remove-condition]")) {
    target.closest(".condition").remove();
    document.querySelector("[data-add-condition]").focus();
    rows.dispatchEvent(new Event("input", { bubbles: true })); // the preview listens for this
  }
});

// Keeps what was typed into <form data-draft> in this tab, so that a lapsed sign-in or a reload loses nothing.
// Save and Cancel lead to a policy page with no such form, and that forgets it.
(() => {
  const STORE = "policy-drafts";
  const form = () => document.querySelector("form[data-draft]");
  if (!form()) return sessionStorage.removeItem(STORE);

  const key = `${form().dataset.draft} ${location.pathname}${location.search}`;
  const drafts = JSON.parse(sessionStorage.getItem(STORE) ?? "{}");

  function keep() {
    drafts[key] = [...new FormData(form())].filter(([name]) => !["csrfmiddlewaretoken", "seen"].includes(name));
    sessionStorage.setItem(STORE, JSON.stringify(drafts));
  }

  // The server draws the form again, since only it can say what others have saved meanwhile.
  function bringBack() {
    const values = {};
    for (const [name, value] of drafts[key]) (values[name] ??= []).push(value);
    const swap = { target: "#main", select: "#main > *", swap: "innerHTML" };
    htmx.ajax("POST", location.pathname + location.search, { ...swap, values: { ...values, draft: "1" } });
  }

  document.addEventListener("input", ({ target }) => form().contains(target) && keep());
  if ("sent" in form().dataset) keep();
  else if (drafts[key]) bringBack();
})();
