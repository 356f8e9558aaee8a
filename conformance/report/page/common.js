// The data of the page, and the small pieces that every view is built from.

const run = JSON.parse(document.getElementById("index").textContent);
const releases = run.names;
const unpackedBlocks = new Map();

// A block is unpacked when a view first needs it.
function block(id) {
  if (!unpackedBlocks.has(id)) {
    const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (byte) =>
      byte.charCodeAt(0),
    );
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpackedBlocks.set(id, new Response(stream).json());
  }
  return unpackedBlocks.get(id);
}

// Makes an element. An attribute that is a function listens for the event of its name.
function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

// The only way in which text enters the page, so that it always stays text.
function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const short = (op) => op.replace(/^paddle\./, "");
const sum = (numbers) => numbers.reduce((total, next) => total + next, 0);
const distinct = (values) => [...new Set(values)];
const overlap = (first, second) => first.some((value) => second.includes(value));
const tag = (text, style = "") => h("span", { class: `tag ${style}` }, text);
const notice = (...children) => h("p", { class: "notice", role: "alert" }, children);
const empty = (...children) => h("p", { class: "empty" }, children);
