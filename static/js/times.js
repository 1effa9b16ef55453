// Keeps every <time data-relative> current, with the exact local time on hover.
// A <time data-clock> shows the local time of day. The words match the `when` template tag.
(() => {
  const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
  // Deadlines are the server's, so a wrong clock on this device must not move them.
  const drift = Date.parse(document.documentElement.dataset.now) - Date.now();
  const skew = Math.abs(drift) > 30000 ? drift : 0;

  function relative(moment) {
    const ahead = (moment - Date.now() - skew) / 1000;
    if (ahead < 1 && ahead > -60) return "just now";
    const [size, unit] = UNITS.find(([size]) => Math.abs(ahead) >= size);
    const span = `${Math.floor(Math.abs(ahead) / size)} ${unit}`;
    return ahead > 0 ? `in ${span}` : `${span} ago`;
  }

  function refresh() {
    for (const time of document.querySelectorAll("time[data-relative], time[data-clock]")) {
      const moment = new Date(time.dateTime);
      const text = "clock" in time.dataset ? clock.format(moment) : relative(moment);
      if (time.textContent !== text) time.textContent = text;
      if (time.localised !== time.dateTime) time.title = exact.format(moment);
      time.localised = time.dateTime;
    }
  }

  refresh();
  document.addEventListener("htmx:afterSettle", refresh);
  setInterval(() => document.hidden || refresh(), 1000);
})();
