const run = JSON.parse(document.getElementById("index").textContent);
const { names } = run;
const details = unpacked(document.getElementById("details").textContent);

const STATES = {
  affected: ["×", "has it"],
  regressed: ["!", "broken since the last one"],
  fixed: ["✓", "fixed since the last one"],
  unaffected: ["·", "does not have it"],
  absent: ["–", "lacks the API or kernel"],
  masked: ["?", "fails under another finding"],
};

for (const [index, finding] of run.findings.entries()) {
  finding.index = index;
  finding.ops = finding.ops.map((op) => run.ops[op]);
  finding.states = statesOf(finding);
  finding.text = [finding.id, finding.title, finding.symptom, ...finding.ops].join(" ").toLowerCase();
}

function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// A fix or a regression is a change from the last release that could tell. What goes with the environment is neither.
function statesOf({ marks, environment }) {
  let last = "";
  return [...marks].map((mark) => {
    const before = environment ? "" : last;
    if ("X.".includes(mark)) last = mark;
    if (mark === "X") return before === "." ? "regressed" : "affected";
    if (mark === ".") return before === "X" ? "fixed" : "unaffected";
    return mark === "-" ? "absent" : "masked";
  });
}

// The only way in which text enters the page, so that it always stays text.
function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const short = (op) => op.replace(/^paddle\./, "");
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const param = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
const link = (params, ...children) => h("a", { href: `#${new URLSearchParams(params)}` }, children);
const findingLink = (finding) => link({ finding: finding.id }, finding.title);
const tag = (text, kind = "") => h("span", { class: `tag ${kind}` }, text);
const tags = (finding) => [tag(finding.symptom), finding.kind !== "bug" && tag(finding.kind, "mild")];
const matches = (text, query) => query.toLowerCase().split(/\s+/).every((word) => text.includes(word));

function setParam(name, value) {
  const params = new URLSearchParams(location.hash.slice(1));
  if (value) params.set(name, value);
  else params.delete(name);
  history.replaceState(null, "", `#${params}`);
}

// `options` are pairs of a value and a label.
function choice(name, label, options, redraw, initial = param(name)) {
  const change = (event) => (setParam(name, event.target.value), redraw());
  const items = options.map(([value, text]) => h("option", { value, selected: value === initial }, text));
  return h("label", {}, label, h("select", { name, change }, items));
}

function searchBox(placeholder, redraw) {
  const input = (event) => (setParam("q", event.target.value), redraw());
  return h("label", { class: "grow" }, "Search", h("input", { type: "search", value: param("q"), placeholder, input }));
}

function cell(state, [sign, meaning], release) {
  return h("td", { class: `cell ${state}`, title: `${release}: ${meaning}`, "aria-label": meaning }, sign);
}

function legend(states) {
  const items = Object.entries(states).map(([state, [sign, meaning]]) =>
    h("li", {}, h("span", { class: `cell ${state}`, "aria-hidden": "true" }, sign), meaning),
  );
  return h("ul", { class: "legend", "aria-label": "Legend" }, items);
}

// A table with a column for each release. Rows are drawn a page at a time, so that filtering stays instant.
function byRelease(corner, items, row, above = []) {
  const PAGE = 100;
  const body = h("tbody");
  const more = h("button", { click: () => showMore().querySelector("a")?.focus() });
  function showMore() {
    const rows = items.slice(body.rows.length, body.rows.length + PAGE).map(row);
    body.append(...rows);
    more.textContent = `Show more (${number(items.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === items.length;
    return rows[0];
  }
  showMore();
  const heads = names.map((name) => h("th", { scope: "col", class: "release" }, h("span", {}, name)));
  const head = h("thead", {}, above, h("tr", { class: "names" }, h("th", { scope: "col" }, corner), heads));
  const table = h("table", { class: `grid ${names.length > 10 ? "many" : ""}` }, head, body);
  return [h("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": corner }, table), more];
}
