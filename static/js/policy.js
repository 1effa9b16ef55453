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
