// The controls of answers and edits.

// Typing under "Other" picks it, and picking it leads to its box.
document.addEventListener("input", ({ target }) => {
  const options = target.closest(".options");
  if (target.matches(".other")) options.querySelector("[value=other]").checked = true;
  if (options && target.matches("[value=other]:checked")) options.querySelector(".other").focus();
});
