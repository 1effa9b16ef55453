// Shows pushes, and opens their card. It handles no fetch and keeps no cache, so no page is ever a stale copy.
addEventListener("install", () => skipWaiting());

addEventListener("push", (event) => event.waitUntil(show(read(event.data))));

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openPage(event.notification.data.path));
});

// Safari ends a subscription whose push shows nothing, so even one that cannot be read is shown.
function read(data) {
  try {
    return { ...data.json() };
  } catch {
    return {};
  }
}

async function show({ title = "Needs You", body, path = "/", tag = "needs-you", count, critical }) {
  await registration.showNotification(title, {
    body,
    tag, // a reminder takes the place of the push before it
    renotify: true,
    requireInteraction: critical,
    icon: "/static/icons/192.png",
    badge: "/static/icons/badge.png",
    data: { path },
  });
  if (Number.isInteger(count)) await navigator.setAppBadge?.(count).catch(() => {});
}

// A tab on another page is left alone: someone may be halfway through an answer there.
async function openPage(path) {
  const wanted = new URL(path, location.origin);
  const url = wanted.origin === location.origin ? wanted.href : `${location.origin}/`;
  const tabs = await clients.matchAll({ type: "window", includeUncontrolled: true });
  const there = tabs.find((tab) => tab.url === url);
  await (there ? there.focus() : clients.openWindow(url));
}
