import { draw, el, mrkdwn } from "./blocks.js";

const $ = (id) => document.getElementById(id);
const HOME = "home";
const view = { place: null, thread: null, state: null };

async function act(deed) {
  const body = JSON.stringify({ user: $("user").value, ...deed });
  const response = await fetch("/act", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  const { error } = await response.json();
  if (error) toast(error);
  await refresh();
}

function toast(words) {
  Object.assign($("toast"), { textContent: words, hidden: false });
  setTimeout(() => ($("toast").hidden = true), 4000);
}

function dialog(title, content, buttons) {
  const row = buttons.map(([label, style, then, isReady = () => true]) =>
    Object.assign(el("button", style, label), { onclick: () => { if (isReady()) { $("dialog").close(); then?.(); } } }));
  $("dialog").replaceChildren(el("h2", "", title), el("div", "scroll", content), el("div", "actions", row));
  $("dialog").showModal();
  $("dialog").querySelector(".scroll").scrollTop = 0;
}

function openModal(modal) {
  const form = el("form", "", modal.blocks.map((block) => draw(block, sceneFor(null, modal))));
  const submit = () => act({ view: modal, values: Object.fromEntries(new FormData(form)) });
  form.onsubmit = (event) => event.preventDefault();
  const submitting = modal.submit ? [[modal.submit.text, "primary", submit, () => form.reportValidity()]] : [];
  dialog(modal.title.text, form, [[modal.close.text, ""], ...submitting]);
}

// A control is in the message `ts`, or else in a modal or App Home.
function sceneFor(ts, surface) {
  const use = (element, option) => {
    const send = () => act({ ts, element, option, view: surface });
    const ask = element.confirm;
    if (element.url) follow(element.url);
    if (!ask) return send();
    dialog(ask.title.text, el("div", "line", ask.text.text), [[ask.deny.text, ""], [ask.confirm.text, ask.style ?? "primary", send]]);
  };
  return { users: view.state.users, channels: view.state.channels, use };
}

function follow(url) {
  const [, channel, seconds, fraction] = url.match(/archives\/(\w+)\/p(\d+)(\d{6})/) ?? [];
  if (!channel) return;
  Object.assign(view, { place: channel, thread: `${seconds}.${fraction}` });
  render();
}

function messageNode(message, replies) {
  const scene = sceneFor(message.ts);
  const time = new Date(message.ts * 1000).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
  const remark = message.visible_to ? "Only visible to you" : message.reply_broadcast ? "From a thread" : "";
  const content = message.blocks?.map((block) => draw(block, scene)) ?? el("div", "line", mrkdwn(message.text, scene));
  const files = (message.files ?? []).map((file) => el("details", "block", el("summary", "", `📄 ${file.name}`), el("pre", "", file.content)));
  const opener = replies > 0 && el("button", "replies", replies === 1 ? "1 reply" : `${replies} replies`);
  if (opener) opener.onclick = () => { view.thread = message.ts; render(); };
  const byline = el("div", "byline", el("strong", "", "svcat"), el("span", "badge", "APP"), time, el("em", "", remark));
  return el("article", message.visible_to ? "private" : "", el("div", "avatar", "S"), el("div", "body", byline, content, files, opener));
}

// Only what changed is replaced, so that an open menu or a selection survives a refresh.
function fill(container, entries) {
  const atEnd = container.scrollHeight - container.scrollTop - container.clientHeight < 60;
  const old = new Map([...container.children].map((node) => [node.fingerprint, node]));
  const nodes = entries.map(([data, build]) => {
    const fingerprint = JSON.stringify(data);
    return old.get(fingerprint) ?? Object.assign(build(), { fingerprint });
  });
  for (const node of old.values()) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, position) => container.children[position] === node || container.insertBefore(node, container.children[position] ?? null));
  if (atEnd && view.place !== HOME) container.scrollTop = container.scrollHeight;
}

function placeNode(id, label) {
  const button = el("button", id === view.place ? "place current" : "place", label);
  button.onclick = () => {
    Object.assign(view, { place: id, thread: null });
    render();
    if (id === HOME) act({});
  };
  return button;
}

function render() {
  const { messages, channels, home, connected } = view.state;
  const places = [...Object.entries(channels).map(([id, name]) => [id, `# ${name}`]), [HOME, "svcat · App Home"]];
  view.place ??= places[0][0];
  fill($("places"), places.map(([id, label]) => [[id, id === view.place], () => placeNode(id, label)]));
  $("title").textContent = new Map(places).get(view.place);
  $("connection").textContent = connected ? "● bot connected" : "○ waiting for the bot";
  $("composer").hidden = view.place === HOME;

  const repliesTo = (ts) => messages.filter((message) => message.thread_ts === ts);
  const entry = (message, replies) => [[message, replies], () => messageNode(message, replies)];
  const top = messages.filter((each) => each.channel === view.place && (!each.thread_ts || each.reply_broadcast));
  const empty = [["empty"], () => el("p", "empty", "Faults are being staged. The first card comes in a few seconds.")];
  if (view.place === HOME) fill($("messages"), [[home, () => el("div", "home", home?.blocks.map((block) => draw(block, sceneFor(null, home))))]]);
  else fill($("messages"), top.length ? top.map((message) => entry(message, repliesTo(message.ts).length)) : [empty]);

  const parent = messages.find((message) => message.ts === view.thread);
  $("thread").hidden = !parent;
  if (parent) fill($("replies"), [parent, ...repliesTo(parent.ts)].map((message) => entry(message, 0)));
}

async function refresh() {
  view.state = await (await fetch(`/state?user=${$("user").value}`)).json();
  const { users, modal } = view.state;
  if (!$("user").options.length) {
    $("user").append(...Object.entries(users).map(([id, user]) => new Option(`${user.name} (${user.role})`, id)));
    follow(location.pathname);
  }
  if (modal) openModal(modal);
  render();
}

$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const typed = $("command").value.trim().match(/^\/svcat\b\s*(.*)$/i);
  if (!typed) return toast("Only /svcat commands work here. Try /svcat help.");
  $("command").value = "";
  $("messages").scrollTop = $("messages").scrollHeight;
  await act({ command: typed[1], channel: view.place });
};
$("close-thread").onclick = () => { view.thread = null; render(); };
document.addEventListener("click", (event) => {
  if (event.target.tagName !== "A") return;
  event.preventDefault();
  follow(event.target.href);
});

for (;;) {
  await refresh().catch(() => ($("connection").textContent = "○ the sandbox has stopped"));
  await new Promise((resolve) => setTimeout(resolve, 500));
}
