// A double click, or a key pressed in rhythm, must not land on a button that has only just appeared.
export const SETTLE_MS = 450;
const timers = new WeakMap();

export function hold(buttons, milliseconds = SETTLE_MS) {
  for (const button of buttons) {
    if (button.disabled && !timers.has(button)) continue;
    const release = () => {
      timers.delete(button);
      button.disabled = Boolean(button.closest(".card:not([data-pending])"));
    };
    clearTimeout(timers.get(button));
    timers.set(button, setTimeout(release, milliseconds));
    button.disabled = true;
  }
}
