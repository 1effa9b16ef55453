// Recording a person's steps in a handoff.
import { card, pane } from "./card.js";
import "./zoom.js";

const BOXES = "[data-text], [data-selector]";
const find = (selector) => pane.querySelector(selector);
const steps = () => JSON.parse(find("[name=steps]").value || "[]");

function describe(step) {
  if (step.type === "type" && step.secret) return element("span", {}, "Type ", element("span", { className: "mask" }, "secret text"));
  if (step.type === "type") return `Type “${step.text}” (not secret)`;
  if (step.type === "key_press") return `Press ${step.text}`;
  if (step.type === "confirm") return "Confirm";
  if (step.type === "scroll") return step.y ? `Scroll ${step.y > 0 ? "down" : "up"}` : "Take a new picture";
  return step.selector ? `Use ${step.selector}` : `Click at ${step.x}, ${step.y}`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Ticking Secret also covers the text that was added before. Unticking it uncovers nothing.
function setSecret(isSecret) {
  find("[data-secret]").checked = isSecret;
  find("[data-text]").type = isSecret ? "password" : "text";
  if (isSecret) keep(steps().map((step) => (step.type === "type" ? { ...step, secret: true } : step)));
}

// Says which click was on the element that the agent could not use. At most one is.
function elementBox(index) {
  const name = find(".recorder").dataset.element;
  const box = element("input", { type: "checkbox", checked: steps()[index].label === name });
  box.onchange = () => {
    keep(steps().map((step, at) => ({ ...step, label: at === index && box.checked ? name : undefined })));
    find(`.steps li:nth-child(${index + 1}) input`).focus({ preventScroll: true });
  };
  return element("label", { className: "is-element" }, box, ` This is “${name}”`);
}

// An agent that comes back takes Done without steps to mean that it is past, so the button says which it is.
function nameTheButton() {
  if (!find(".recorder[data-comes-back]")) return;
  const hasSteps = steps().length > 0 || find("[data-text]").value;
  find("[name=decision][value=done]").firstChild.textContent = hasSteps ? "Send steps " : "It is past ";
}

function draw() {
  if (!find(".recorder")) return;
  const image = find(".shot img");
  find(".recorder .steps").replaceChildren();
  pane.querySelectorAll(".pin").forEach((pin) => pin.remove());
  steps().forEach((step, index) => {
    const remove = element("button", { type: "button", className: "small quiet", ariaLabel: "Remove this step" }, "×");
    remove.onclick = () => keep(steps().toSpliced(index, 1));
    const row = element("li", {}, describe(step), remove);
    find(".recorder .steps").append(row);
    if (!("x" in step)) return;
    if (find(".recorder[data-element]")) row.append(elementBox(index));
    const pin = element("span", { className: "pin" }, index + 1);
    pin.style.left = `${(100 * step.x) / image.getAttribute("width")}%`;
    pin.style.top = `${(100 * step.y) / image.getAttribute("height")}%`;
    image.after(pin);
  });
  find(".no-steps").hidden = steps().length > 0;
  nameTheButton();
}

function keep(all) {
  find("[name=steps]").value = JSON.stringify(all);
  card().dataset.typed = "";
  draw();
}

// What is still in the boxes was meant too, and came before whatever is done next.
function addTyped() {
  const boxes = [...pane.querySelectorAll(BOXES)].filter((box) => box.value);
  for (const box of boxes.toSorted((one, other) => one.dataset.begunAt - other.dataset.begunAt)) {
    const text = box.value;
    box.value = "";
    delete box.dataset.begunAt;
    if (box.matches("[data-text]")) keep([...steps(), { type: "type", text, secret: box.type === "password" }]);
    else if (text.trim()) keep([...steps(), { type: "click", selector: text.trim() }]);
  }
}

function add(step) {
  addTyped();
  if (step) keep([...steps(), step]);
}

const STEPS = {
  key_press: { type: "key_press", text: "Enter" },
  confirm: { type: "confirm" },
  down: { type: "scroll", y: 500 },
  up: { type: "scroll", y: -500 },
  look: { type: "scroll", y: 0 },
};

// On a touch screen the focus would raise a keyboard over the picture.
const focusText = () => matchMedia("(pointer: coarse)").matches || find("[data-text]").focus({ preventScroll: true });

// Before htmx reads the form.
pane.addEventListener("click", ({ target }) => target.closest("[value=done], button[hx-post]") && addTyped(), true);
pane.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("[data-add]")) add(STEPS[target.dataset.add]);
  // The second half of a double click or tap would undo a tick, or send a form twice.
  if (target.matches(".clickable img") && event.detail < 2) {
    const shown = target.getBoundingClientRect();
    const pixel = (offset, length, name) => {
      const size = Number(target.getAttribute(name));
      return Math.max(0, Math.min(size - 1, Math.floor((offset / length) * size)));
    };
    const x = pixel(event.clientX - shown.left, shown.width, "width");
    const y = pixel(event.clientY - shown.top, shown.height, "height");
    add({ type: "click", x, y });
    focusText(); // whoever clicks a field in the picture goes on to type
  }
});
pane.addEventListener("keydown", ({ key, target, isComposing }) => {
  if (key === "Enter" && !isComposing && target.matches(BOXES)) addTyped();
});
pane.addEventListener("input", ({ target }) => {
  if (!target.matches(BOXES)) return;
  target.dataset.begunAt ??= performance.now();
  nameTheButton();
});
pane.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-secret]")) return;
  if (!target.checked) addTyped(); // what was typed as a secret is added as one
  setSecret(target.checked);
  focusText();
});
pane.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== pane || !find(".recorder")) return;
  const lastText = steps().findLast((step) => step.type === "type");
  if (lastText?.secret) setSecret(true);
  draw();
});
