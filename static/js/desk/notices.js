// Telling the person what came of what they did.
const said = document.getElementById("said");
let fading;

// For a moment.
export function say(words) {
  said.textContent = words;
  clearTimeout(fading);
  fading = setTimeout(() => (said.textContent = ""), 4000 + 20 * words.length);
}

// Until it is dismissed.
export function warn(words) {
  document.dispatchEvent(new CustomEvent("warning", { detail: words }));
}
