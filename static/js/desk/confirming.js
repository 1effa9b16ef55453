// When the server wants an approval confirmed with a passkey or a code, this asks for one and sends the
// same decision again. The card stays as it is, with all that was typed in it.
let pressed = null; // the button of the last decision
let dialog = null;

document.addEventListener("submit", ({ target, submitter }) => {
  if (target.matches(".card")) pressed = submitter;
}, true);

document.addEventListener("confirmationNeeded", async ({ target: form, detail }) => {
  const button = pressed;
  await Promise.all([import("../../mfa/js/webauthn-json.js"), import("../passkeys.js")]);
  if (!form.isConnected) return;
  dialog?.remove();
  const mine = (dialog = Object.assign(document.createElement("dialog"), { id: "confirming" }));
  mine.setAttribute("aria-labelledby", "confirming-title");
  mine.addEventListener("close", () => mine.remove());
  mine.addEventListener("htmx:afterSwap", () => {
    if (!form.isConnected) return mine.remove(); // they have gone on to another card
    if (!mine.open) mine.showModal();
  });
  mine.addEventListener("confirmed", ({ detail: { slip } }) => {
    mine.close();
    if (!form.isConnected) return; // it was closed meanwhile, and its card says so
    const field = Object.assign(document.createElement("input"), { type: "hidden", name: "confirmation", value: slip });
    form.append(field);
    form.requestSubmit(button);
    field.remove();
  });
  document.body.append(mine);
  htmx.ajax("GET", detail.url, { source: mine, target: mine });
});
