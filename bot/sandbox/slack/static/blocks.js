// Draws Block Kit. All text goes through text nodes, never through innerHTML.

import { dateNode } from "./dates.js";

export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

const unescape = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const mention = (id, scene) => el("span", "mention", `@${scene.users[id]?.name ?? id}`);

export function mrkdwn(text, scene) {
  return text.split(/(<[@!#][^<>]*>|`[^`\n]+`)/).map((part) => {
    const [, timestamp, format, fallback] = part.match(/^<!date\^(\d+)\^([^|]*)\|(.*)>$/) ?? [];
    if (timestamp) return dateNode({ timestamp, format, fallback });
    if (/^<#/.test(part)) return el("span", "mention", `#${scene.channels[part.slice(2, -1)] ?? part.slice(2, -1)}`);
    if (/^<[@!]/.test(part)) return mention(part.slice(2, -1).replace("subteam^", ""), scene);
    return /^`.+`$/.test(part) ? el("code", "", unescape(part.slice(1, -1))) : unescape(part);
  });
}

const text = (object, scene) => (object.type === "mrkdwn" ? mrkdwn(object.text, scene) : object.text);

function rich(node, scene) {
  const children = (node.elements ?? []).map((child) => rich(child, scene));
  switch (node.type) {
    case "rich_text_section": return el("div", "line", children);
    case "rich_text_list": return el("ul", "", children.map((child) => el("li", "", child)));
    case "rich_text_preformatted": return el("pre", "", children);
    case "user": return mention(node.user_id, scene);
    case "date": return dateNode(node);
    case "link": return Object.assign(el("a", "", node.text ?? node.url), { href: node.url });
    case "text": return el(node.style?.code ? "code" : node.style?.bold ? "strong" : "span", "", node.text);
    default: return el("div", "block", children);
  }
}

function control(element, scene) {
  if (element.type === "button") {
    const button = el("button", element.style ?? "", element.text.text);
    button.onclick = () => scene.use(element);
    return button;
  }
  const options = element.options.map((option) => new Option(option.text.text, option.value));
  const label = element.placeholder?.text ?? "⋯";
  const select = el("select", element.type, Object.assign(new Option(label, ""), { hidden: true }), options);
  select.ariaLabel = element.placeholder?.text ?? "More actions";
  select.onchange = () => {
    if (select.value) scene.use(element, select.value);
    select.value = "";
  };
  return select;
}

function input({ element, label, hint, optional }, scene) {
  const people = Object.entries(scene.users).map(([id, user]) => new Option(user.name, id));
  const field = element.type === "users_select"
    ? el("select", "", new Option(element.placeholder.text, ""), people)
    : Object.assign(el("textarea"), { maxLength: element.max_length ?? 3000 });
  Object.assign(field, { name: element.action_id, required: !optional });
  const title = el("span", "", el("strong", "", label.text), optional && " (optional)");
  return el("label", "block input", title, field, hint && el("span", "context", hint.text));
}

// `scene` holds the users and channels, and `use(element, option)`, which is called for a click.
export function draw(block, scene) {
  switch (block.type) {
    case "header": return el("h3", "block", block.text.text);
    case "divider": return el("hr");
    case "context": return el("div", "block context", block.elements.map((each) => el("span", "", text(each, scene))));
    case "actions": return el("div", "block actions", block.elements.map((each) => control(each, scene)));
    case "input": return input(block, scene);
    case "section":
      return el("div", "block section", el("div", "line", text(block.text, scene)), block.accessory && control(block.accessory, scene));
    default: return rich(block, scene);
  }
}
