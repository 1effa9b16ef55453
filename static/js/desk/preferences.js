// The help dialog's two switches, kept in this browser.
const keys = document.getElementById("use-keys");
const notifications = document.getElementById("use-notifications");

export const keysAreOn = () => keys.checked;
export const showHelp = () => document.getElementById("help").showModal();

function applyKeys() {
  localStorage.setItem("keys", keys.checked ? "on" : "off");
  document.body.classList.toggle("no-keys", !keys.checked);
}

keys.checked = localStorage.getItem("keys") !== "off";
keys.addEventListener("change", applyKeys);
applyKeys();

notifications.checked = localStorage.getItem("notifications") === "on";
notifications.addEventListener("change", async () => {
  const refused = notifications.checked && (await window.Notification?.requestPermission()) !== "granted";
  if (refused) notifications.checked = false;
  document.getElementById("notifications-refused").hidden = !refused;
  localStorage.setItem("notifications", notifications.checked ? "on" : "off");
});
document.getElementById("show-help").addEventListener("click", showHelp);
