const KINDS = [
  ["", "bugs and untriaged"],
  ["bug", "bugs"],
  ["untriaged", "untriaged"],
  ["change", "intended changes"],
  ["all", "everything"],
];
const HISTORIES = [
  ["", "any"],
  ["open", "still in the newest"],
  ["fixed", "fixed at some point"],
  ["regressed", "broke at some point"],
];

function matrixView() {
  const results = h("div");
  const count = h("p", { role: "status" });
  function redraw() {
    const shown = filtered();
    count.textContent = `${number(shown.length)} of ${counted(run.findings.length, "finding")}`;
    const row = (it) => h("tr", {}, h("th", { scope: "row" }, findingLink(it), tags(it)), cells(it));
    const table = byRelease("Finding", shown, row, chart(shown));
    results.replaceChildren(...(shown.length ? table : [h("p", { class: "empty" }, "No finding matches.")]));
  }
  redraw();
  const anyOf = (values, text = (it) => it) => [["", "any"], ...values.map((it) => [it, text(it)])];
  const filters = [
    searchBox("pow, gradient, zero-length …", redraw),
    choice("release", "In release", anyOf(names), redraw),
    choice("op", "Op", anyOf(run.ops, short), redraw),
    choice("symptom", "Symptom", anyOf(run.symptoms), redraw),
    choice("kind", "Kind", KINDS, redraw),
    choice("history", "History", HISTORIES, redraw),
  ];
  return [
    run.gates.map(gateNotice),
    h("div", { class: "filters", role: "search" }, filters),
    h("div", { class: "key" }, count, legend(STATES)),
    results,
  ];
}

function filtered() {
  const [query, release, op, symptom, kind, past] = ["q", "release", "op", "symptom", "kind", "history"].map(param);
  return run.findings.filter(
    (it) =>
      matches(it.text, query) &&
      (!release || it.marks[names.indexOf(release)] === "X") &&
      (!op || it.ops.includes(op)) &&
      (!symptom || it.symptom === symptom) &&
      (kind ? [it.kind, "all"].includes(kind) : it.kind !== "change") &&
      (!past || (past === "open" ? it.marks.endsWith("X") : it.states.includes(past))),
  );
}

const cells = (finding) => finding.states.map((state, at) => cell(state, STATES[state], names[at]));

// Bars above the columns that they count. New bugs are the hatched top of the open ones.
function chart(findings) {
  const count = (holds) => names.map((_, at) => findings.filter((it) => holds(it, at)).length);
  const open = count((it, at) => it.marks[at] === "X");
  const fresh = count((it, at) => it.states[at] === "regressed" || (it.marks.indexOf("X") === at && it.marks[at - 1] === "-"));
  const fixed = count((it, at) => it.states[at] === "fixed");
  const scale = 64 / Math.max(1, ...open, ...fixed);
  function bar(kind, size) {
    const element = h("div", { class: `bar ${kind}` });
    element.style.height = `${size && Math.max(2, size * scale)}px`;
    return element;
  }
  const bars = names.map((_, at) => h("td", {}, bar("new", fresh[at]), bar("open", open[at] - fresh[at])));
  const figures = (kind, counts) =>
    h(
      "tr",
      { class: "figures" },
      h("th", { scope: "row" }, kind, h("span", { class: `bar ${kind}` })),
      counts.map((it) => h("td", {}, it)),
    );
  return [
    h("tr", { class: "chart above", "aria-hidden": "true" }, h("td"), bars),
    h("tr", { class: "chart below", "aria-hidden": "true" }, h("td"), fixed.map((it) => h("td", {}, bar("fixed", it)))),
    figures("open", open),
    figures("new", fresh),
    figures("fixed", fixed),
  ];
}

function gateNotice(gate) {
  const items = gate.regressions.map((it) => h("li", {}, it.finding ? link({ finding: it.finding }, it.title) : it.title));
  return h("div", { class: `notice ${items.length ? "bad" : ""}` }, gate.headline, items.length > 0 && h("ul", {}, items));
}
