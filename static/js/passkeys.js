// <form data-passkey="get"> or "create" fetches a challenge from its own address, has the browser answer it,
// and is then sent with the answer in its field "credential".
(() => {
  const PROBLEMS = {
    NotAllowedError: "The passkey was not used. Try again, or use another way.",
    InvalidStateError: "This device already has a passkey for your account.",
  };

  async function answer(form) {
    const body = new FormData(form);
    body.set("challenge", "");
    const response = await fetch(form.action, { method: "POST", body });
    // The sign-in has lapsed or changed, and the page will say how to go on.
    if (response.redirected || response.status === 403) return location.reload();
    return webauthnJSON[form.dataset.passkey](await response.json());
  }

  // Before any other listener, so that nothing sends the form without its answer.
  addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.dataset.passkey || form.elements.credential.value) return;
    event.preventDefault();
    event.stopPropagation();
    if (form.ariaBusy) return;
    const problem = form.querySelector("[data-passkey-problem]");
    problem.hidden = true;
    form.ariaBusy = "true";
    try {
      const credential = await answer(form);
      if (!credential) return;
      form.elements.credential.value = JSON.stringify(credential);
      form.requestSubmit();
      form.elements.credential.value = "";
    } catch (error) {
      problem.textContent = PROBLEMS[error.name] ?? "A passkey cannot be used here just now. Try again, or use another way.";
      problem.hidden = false;
    } finally {
      form.ariaBusy = null;
    }
  }, true);
})();
