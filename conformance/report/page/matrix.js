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
    const row = (finding) => h("tr", {}, h("th", { scope: "row" }, findingLink(finding), tags(finding)), cells(finding));
    const table = byRelease("Finding", shown, row, chart(shown));
    results.replaceChildren(...(shown.length ? table : [h("p", { class: "empty" }, "No finding matches.")]));
  }
  redraw();
  const anyOf = (values, text = String) => [["", "any"], ...values.map((value) => [value, text(value)])];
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
    (finding) =>
      matches(finding.text, query) &&
      (!release || finding.marks[names.indexOf(release)] === "X") &&
      (!op || finding.ops.includes(op)) &&
      (!symptom || finding.symptom === symptom) &&
      (kind ? [finding.kind, "all"].includes(kind) : finding.kind !== "change") &&
      (!past || (past === "open" ? finding.marks.endsWith("X") : finding.states.includes(past))),
  );
}

const cells = (finding) => finding.states.map((state, index) => cell(state, STATES[state], names[index]));

// Bars above the columns that they count. New bugs are the hatched top of the open ones.
function chart(findings) {
  const count = (holds) => names.map((_, index) => findings.filter((finding) => holds(finding, index)).length);
  const open = count((finding, index) => finding.marks[index] === "X");
  const fresh = count((finding, index) => finding.states[index] === "regressed" || (finding.marks.indexOf("X") === index && finding.marks[index - 1] === "-"));
  const fixed = count((finding, index) => finding.states[index] === "fixed");
  const scale = 64 / Math.max(1, ...open, ...fixed);
  function bar(kind, size) {
    const element = h("div", { class: `bar ${kind}` });
    element.style.height = `${size ? Math.max(2, size * scale) : 0}px`;
    return element;
  }
  const bars = names.map((_, index) => h("td", {}, bar("new", fresh[index]), bar("open", open[index] - fresh[index])));
  const figures = (kind, counts) =>
    h(
      "tr",
      { class: "figures" },
      h("th", { scope: "row" }, kind, h("span", { class: `bar ${kind}` })),
      counts.map((total) => h("td", {}, total)),
    );
  return [
    h("tr", { class: "chart above", "aria-hidden": "true" }, h("td"), bars),
    h("tr", { class: "chart below", "aria-hidden": "true" }, h("td"), fixed.map((total) => h("td", {}, bar("fixed", total)))),
    figures("open", open),
    figures("new", fresh),
    figures("fixed", fixed),
  ];
}

function gateNotice(gate) {
  const items = gate.regressions.map(({ finding, title }) => h("li", {}, finding ? link({ finding }, title) : title));
  return h("div", { class: `notice ${items.length ? "bad" : ""}` }, gate.headline, items.length > 0 && h("ul", {}, items));
}
