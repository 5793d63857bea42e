// Names come from the model, so nothing in these scripts parses text as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function filled(element, children) {
  for (const child of children.flat()) element.append(child);
  return element;
}

function html(tag, className, ...children) {
  return filled(Object.assign(document.createElement(tag), { className }), children);
}

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return filled(made, children);
}

function table(headings, rows) {
  const head = headings.length ? [html("tr", "", headings.map((text) => html("th", "", text)))] : [];
  const body = rows.map((cells) => html("tr", "", cells.map((cell) => html("td", "", cell))));
  return html("div", "scrolls", html("table", "", head, body));
}

function button(label, onclick, title = "") {
  return Object.assign(html("button", "", label), { onclick, title });
}

// Its content is made when it is first opened, since it may be long.
function disclosure(label, content, isOpen = false) {
  const made = html("details", "", html("summary", "whole", label));
  if (isOpen) return Object.assign(filled(made, [content()]), { open: true });
  made.addEventListener("toggle", () => filled(made, [content()]), { once: true });
  return made;
}

function scaled(number, units) {
  let step = 0;
  while (step < units.length - 1 && number >= 999.5 * 1000 ** step) step++;
  return `${Number((number / 1000 ** step).toPrecision(3))}${units[step]}`;
}

const compact = (number) => scaled(number, ["", "K", "M", "G", "T"]);
const byteSize = (number) => scaled(number, ["B", "kB", "MB", "GB", "TB"].map((unit) => `\u00a0${unit}`));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const typeOf = (tensor) => tensor.dtype + tensor.shape;
const unique = (items) => [...new Set(items)];
