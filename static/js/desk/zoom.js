// Zooming a handoff's screenshot inside its frame: with the buttons, with two fingers, or with Ctrl and the wheel.
import { pane } from "./card.js";

const MOST = 3; // times the image's own size
const STEP = 2;
let pinch = null;

const shotIn = (frame) => frame.querySelector(".shot");
const widthIn = (frame) => shotIn(frame).getBoundingClientRect().width;

// What is under the point (x, y) of the window stays under it. Returns how far down it has moved all the same,
// as it does while the frame grows with the picture and so has nothing to scroll.
function zoom(frame, wanted, x, y) {
  const shot = shotIn(frame);
  const before = shot.getBoundingClientRect();
  const own = Number(shot.querySelector("img").getAttribute("width"));
  const isZoomed = wanted > Math.min(own, frame.parentElement.clientWidth) + 1;
  frame.classList.toggle("zoomed", isZoomed);
  shot.style.width = isZoomed ? `${Math.min(wanted, own * MOST)}px` : "";
  const after = shot.getBoundingClientRect();
  const growth = after.width / before.width;
  const drift = () => shot.getBoundingClientRect().top + (y - before.top) * growth - y;
  frame.scrollBy(after.left + (x - before.left) * growth - x, drift());
  return drift();
}

// Under fingers the card makes up for the frame. Under a button it must not, or the button would move away.
const pinchTo = (frame, wanted, x, y) => frame.closest(".card-scroll").scrollBy(0, zoom(frame, wanted, x, y));

function between([one, other]) {
  return {
    distance: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY),
    x: (one.clientX + other.clientX) / 2,
    y: (one.clientY + other.clientY) / 2,
  };
}

pane.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-zoom]")) return;
  const frame = pane.querySelector(".shot-frame");
  const { left, top, width, height } = frame.getBoundingClientRect();
  zoom(frame, widthIn(frame) * (target.dataset.zoom === "in" ? STEP : 1 / STEP), left + width / 2, top + height / 2);
});
pane.addEventListener("touchstart", ({ target, touches }) => {
  const frame = target.closest(".shot-frame");
  pinch = frame && touches.length === 2 ? { frame, width: widthIn(frame), distance: between(touches).distance } : null;
}, { passive: true });
pane.addEventListener("touchmove", (event) => {
  if (!pinch || event.touches.length !== 2) return;
  if (event.cancelable) event.preventDefault();
  const { distance, x, y } = between(event.touches);
  pinchTo(pinch.frame, (pinch.width * distance) / pinch.distance, x, y);
}, { passive: false });
// A pinch on a trackpad arrives this way too.
pane.addEventListener("wheel", (event) => {
  const frame = event.ctrlKey && event.target.closest(".shot-frame");
  if (!frame) return;
  event.preventDefault();
  pinchTo(frame, widthIn(frame) * Math.exp(-event.deltaY / 200), event.clientX, event.clientY);
}, { passive: false });
