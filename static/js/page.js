// What every page has: copy buttons, confirmations, a sign-in that stays good, and word of a call that failed.
(() => {
  // Signing in again, in any tab, replaces the token that this page was drawn with. The cookie has the new one.
  const me = document.querySelector(".site-nav .me")?.textContent;
  const drawnWith = JSON.parse(document.body.getAttribute("hx-headers"))["X-CSRFToken"];
  const isStillMe = () => !me || localStorage.getItem("signed-in-as") === me;
  window.csrfToken = () => (isStillMe() && document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1]) || drawnWith;
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    detail.headers["X-CSRFToken"] = csrfToken();
    detail.formData.delete("csrfmiddlewaretoken");
  });
  document.addEventListener("formdata", ({ formData }) => {
    if (formData.has("csrfmiddlewaretoken")) formData.set("csrfmiddlewaretoken", csrfToken());
  }, true);
  // If it was someone else, this page must not go on under the old name.
  if (me) localStorage.setItem("signed-in-as", me);
  addEventListener("storage", ({ key }) => key === "signed-in-as" && !isStillMe() && location.reload());

  // <button data-copy="ID"> copies the text of that element.
  document.addEventListener("click", async (event) => {
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    const source = document.getElementById(button.dataset.copy);
    button.dataset.label ??= button.textContent;
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers offer no clipboard over plain http, except on localhost.
      getSelection().selectAllChildren(source);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = button.dataset.label), 2000);
  });

  // <form data-confirm="Question?">, or the same on its button, asks first.
  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);

  // <select data-submit> applies its filter at once.
  document.addEventListener("change", (event) => {
    if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
  });

  const NO_ANSWER = "The server did not answer. Check whether that went through before you try again.";
  const REASONS = {
    403: "That was refused. Your role or your sign-in may have changed: reload the page.",
    404: "That is no longer there. Reload the page.",
  };
  const toast = document.getElementById("call-failed");
  let failedSource = null;

  // A 409 or 422 that brings markup is swapped in, and speaks for itself.
  document.addEventListener("htmx:afterRequest", ({ detail: { xhr, elt } }) => {
    const explained = xhr.status >= 400 && xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    if (explained) show(elt, xhr.responseText);
    else if (xhr.status >= 400 && xhr.status !== 409 && xhr.status !== 422) {
      show(elt, REASONS[xhr.status] ?? `That did not work (error ${xhr.status}). Reload the page and try again.`);
    }
  });
  for (const name of ["htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(name, ({ detail }) => show(detail.elt, NO_ANSWER));
  }

  // For what a script fetches by itself.
  document.addEventListener("unanswered", ({ target }) => show(target, "The server did not answer. Try again."));

  // What a script has to say stays until it is dismissed, and a second warning does not replace the first.
  document.addEventListener("warning", ({ detail }) => {
    const earlier = toast.hidden || failedSource ? "" : toast.querySelector("span").textContent;
    show(null, `${earlier} ${detail}`.trim());
  });

  // A lapsed sign-in is answered with the sign-in page, which must not land inside this one.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (new URL(detail.xhr.responseURL).pathname !== "/login") return;
    detail.shouldSwap = false;
    location.reload();
  });

  function show(source, text) {
    failedSource = source;
    toast.hidden = false;
    toast.querySelector("span").textContent = text;
  }

  // Only a retry clears the message: a background refresh that works says nothing about a decision that did not.
  document.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.elt === failedSource) toast.hidden = true;
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target === failedSource) toast.hidden = true;
  });
  toast.querySelector("button").addEventListener("click", () => (toast.hidden = true));

  // On a phone these bars scroll sideways.
  for (const link of document.querySelectorAll(":is(.site-nav, .side-nav, .tabs) > [aria-current]")) {
    const bar = link.parentElement;
    bar.scrollLeft = link.offsetLeft - (bar.clientWidth - link.clientWidth) / 2;
  }
})();
