// Recording a person's steps in a handoff.
import { card, pane } from "./card.js";

const find = (selector) => pane.querySelector(selector);
const steps = () => JSON.parse(find("[name=steps]").value || "[]");

function describe(step) {
  if (step.type === "type") return step.secret ? "Type secret text" : `Type “${step.text}”`;
  if (step.type === "key_press") return `Press ${step.text}`;
  if (step.type === "confirm") return "Confirm";
  return step.selector ? `Use ${step.selector}` : `Click at ${step.x}, ${step.y}`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function draw() {
  if (!find(".recorder")) return;
  const image = find(".shot img");
  find(".recorder .steps").replaceChildren();
  pane.querySelectorAll(".pin").forEach((pin) => pin.remove());
  steps().forEach((step, index) => {
    const remove = element("button", { type: "button", className: "small quiet", ariaLabel: "Remove this step" }, "×");
    remove.onclick = () => keep(steps().toSpliced(index, 1));
    find(".recorder .steps").append(element("li", {}, describe(step), remove));
    if (!("x" in step)) return;
    const pin = element("span", { className: "pin" }, index + 1);
    pin.style.left = `${(100 * step.x) / image.getAttribute("width")}%`;
    pin.style.top = `${(100 * step.y) / image.getAttribute("height")}%`;
    image.after(pin);
  });
  find(".no-steps").hidden = steps().length > 0;
}

function keep(all) {
  find("[name=steps]").value = JSON.stringify(all);
  card().dataset.typed = "";
  draw();
}

function add(kind) {
  const box = find({ type: "[data-text]", selector: "[data-selector]" }[kind] ?? "[name=steps]");
  const step = {
    type: { type: "type", text: box.value, secret: find("[data-secret]").checked },
    selector: { type: "click", selector: box.value.trim() },
    key_press: { type: "key_press", text: "Enter" },
    confirm: { type: "confirm" },
  }[kind];
  if (box.type !== "hidden") {
    if (!box.value) return;
    box.value = "";
  }
  keep([...steps(), step]);
}

pane.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("[data-zoom]")) find(".handoff-work").classList.toggle("zoomed");
  if (target.matches("[data-add]")) add(target.dataset.add);
  // What is still in the boxes was meant too.
  if (target.closest("[value=done]") && find(".recorder")) ["type", "selector"].forEach(add);
  if (target.matches(".clickable img")) {
    const shown = target.getBoundingClientRect();
    const pixel = (offset, length, name) => {
      const size = Number(target.getAttribute(name));
      return Math.max(0, Math.min(size - 1, Math.floor((offset / length) * size)));
    };
    const x = pixel(event.clientX - shown.left, shown.width, "width");
    const y = pixel(event.clientY - shown.top, shown.height, "height");
    keep([...steps(), { type: "click", x, y }]);
  }
});
pane.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target.matches("[data-text], [data-selector]")) target.nextElementSibling.click();
});
pane.addEventListener("change", ({ target }) => {
  if (target.matches("[data-secret]")) find("[data-text]").type = target.checked ? "password" : "text";
});
pane.addEventListener("htmx:afterSwap", ({ target }) => target === pane && draw());
