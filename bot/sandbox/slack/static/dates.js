// Words a date as Slack does: in the reader's time zone, and with ages that keep counting.

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = (numeric) => new Intl.RelativeTimeFormat("en", { numeric });

function ago(date) {
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative("always").format(Math.trunc(seconds / size), unit) : "just now";
}

function day(date) {
  const midnight = (moment) => new Date(moment).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(date) - midnight(Date.now())) / 86400000);
  return Math.abs(days) <= 1 ? relative("auto").format(days, "day") : date.toLocaleDateString("en", { dateStyle: "medium" });
}

const TOKENS = { ago, date_short_pretty: day, time: (date) => date.toLocaleTimeString([], { timeStyle: "short" }) };

function word(node) {
  const { timestamp, format, fallback } = node.date;
  const known = [...format.matchAll(/\{(\w+)\}/g)].every(([, token]) => token in TOKENS);
  node.textContent = known ? format.replace(/\{(\w+)\}/g, (_, token) => TOKENS[token](new Date(timestamp * 1000))) : fallback;
  return node;
}

export const dateNode = (date) => word(Object.assign(document.createElement("time"), { date, title: date.fallback }));

setInterval(() => document.querySelectorAll("time").forEach(word), 10000);
