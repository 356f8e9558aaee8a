// The list of findings by release, under a chart of their numbers.

const STATE_BY_SIGN = new Map(run.finding_states.map((state) => [state.sign, state]));
const OPEN = ["affected", "regressed", "differs"];
// Each row of the chart counts these states, and its numbers lead to the filter of that name.
const CHART = [
  { label: "open", filter: "release", states: OPEN },
  { label: "regressed", filter: "regressed", states: ["regressed"] },
  { label: "fixed", filter: "fixed", states: ["fixed"] },
];
const KINDS = [
  ["", "bugs and untriaged"],
  ["bug", "bugs"],
  ["untriaged", "untriaged"],
  ["change", "intended changes"],
  ["all", "everything"],
];
const HISTORIES = [
  ANY,
  ["open", "still in the newest"],
  ["fixed", "fixed at some point"],
  ["regressed", "broke at some point"],
];
const OPS_NAMED = 6;

// A range has the `states` of one `finding` on each release, in some `ops`. The `whole` one is over all of them.
const findings = run.findings.map((listed, index) => {
  const finding = { ...listed, index };
  const range = (ops, signs) => ({ finding, ops, states: [...signs].map((sign) => STATE_BY_SIGN.get(sign)) });
  finding.ranges = listed.ranges.map(({ ops, signs }) =>
    range(
      ops.map((op) => run.ops[op]),
      signs,
    ),
  );
  finding.ops = finding.ranges.flatMap(({ ops }) => ops);
  finding.whole = range(finding.ops, listed.signs);
  finding.text = [
    finding.id,
    ...finding.replaces,
    finding.title,
    finding.symptom,
    finding.kind,
    ...finding.ops,
  ].join(" ");
  return finding;
});

const findingsById = new Map(findings.map((finding) => [finding.id, finding]));
const hasState = (range, release, names) => names.includes(range.states[releases.indexOf(release)]?.name);
const isOpenIn = (finding, ops, release) =>
  finding.ranges.some((range) => overlap(range.ops, ops) && hasState(range, release, OPEN));
const findingsOf = (ranges) => distinct(ranges.map((range) => range.finding));

function findingsView() {
  const fields = [
    searchField("pow 2.4.2, F.layer_norm, gradient …"),
    opField,
    releaseField("release", "In release"),
    releaseField("regressed", "Regressed in"),
    releaseField("fixed", "Fixed in"),
    selectField("kind", "Kind", KINDS),
    selectField("history", "History", HISTORIES),
    inputField,
    modeField,
    symptomField,
  ];
  return [run.gates.map(gateNotice), filteredView(fields, findingsTable)];
}

function findingsTable() {
  const query = parseQuery(param("q"));
  const ranges = findings
    .filter((finding) => matchesFilters(finding) && matchesQuery(finding, query))
    .flatMap((finding) => rangesAskedFor(finding, query))
    .filter((range) =>
      query.releases.every((named) => named.some((release) => hasState(range, release, OPEN))),
    );
  const inChosenReleases = (range) =>
    CHART.every(({ filter, states }) => !param(filter) || hasState(range, param(filter), states));
  const ofAnyKind = ranges.filter(matchesHistory);
  const charted = ofAnyKind.filter((range) => matchesKind(range.finding));
  const shown = charted.filter(inChosenReleases);
  const leftOut = findingsOf(ofAnyKind.filter(inChosenReleases)).length - findingsOf(shown).length;
  const count = h("p", { role: "status" }, findingCount(findingsOf(shown)), leftOutLink(leftOut));
  const nothing = shown.length === 0 && empty("No finding matches.", unknownWords(query, findings));
  if (charted.length === 0) return [count, nothing];

  const above = releases.length > 1 ? chart(charted) : [];
  const chosen = CHART.map(({ filter }) => param(filter)).find(Boolean) ?? query.releases[0]?.at(-1);
  return [count, legendOf(shown), grid("Finding", shown, findingRow, { chosen, above }), nothing];
}

function matchesFilters(finding) {
  return (
    isAllowed("input", [finding.input]) &&
    isAllowed("mode", finding.modes) &&
    isAllowed("symptom", [finding.symptom]) &&
    (!param("op") || overlap(chosenOps(), finding.ops))
  );
}

function matchesQuery(finding, query) {
  const wanted = [...query.ops.values()].filter((ops) => overlap(ops, finding.ops));
  const isOpen = (release) => wanted.every((ops) => isOpenIn(finding, ops, release));
  return matchesWords(finding, query) && query.releases.every((named) => named.some(isOpen));
}

function matchesKind({ kind }) {
  return param("kind") ? [kind, "all"].includes(param("kind")) : kind !== "change";
}

function matchesHistory(range) {
  if (param("history") === "open") return hasState(range, releases.at(-1), OPEN);
  return !param("history") || range.states.some((state) => state.name === param("history"));
}

// Whoever asks about some ops gets their ranges, and not those of the finding's other ops.
function rangesAskedFor(finding, query) {
  const asked = param("op") ? chosenOps() : [...query.ops.values()].flat();
  const ops = finding.ops.filter((op) => asked.includes(op));
  if (ops.length === 0 || finding.ops.length === 1) return [finding.whole];
  return finding.ranges
    .map((range) => ({ ...range, ops: range.ops.filter((op) => ops.includes(op)) }))
    .filter((range) => range.ops.length > 0);
}

function byInput(items) {
  const counts = run.inputs.map(
    (input) => `${number(items.filter((item) => item.input === input).length)} ${input}`,
  );
  return `by input: ${counts.join(", ")}`;
}

function findingCount(shown) {
  const total = `${number(shown.length)} of ${counted(findings.length, "finding")}`;
  return shown.length > 0 ? `${total}, ${byInput(shown)}.` : `${total}.`;
}

function leftOutLink(count) {
  const text = `Add ${counted(count, param("kind") ? "other finding" : "intended change")}`;
  return count > 0 && [" ", h("a", { href: changedAddress({ kind: "all" }) }, text)];
}

const legendOf = (ranges) =>
  legend(run.finding_states.filter((state) => ranges.some((range) => range.states.includes(state))));
const findingLink = (finding) => link({ finding: finding.id }, finding.title);
const inputTag = (input) => tag(input, input === "ordinary" ? "bad" : "mild");

function findingTags(finding) {
  return [
    tag(finding.symptom),
    inputTag(finding.input),
    finding.kind !== "bug" && tag(finding.kind, "mild"),
    !finding.modes.includes("dynamic") && tag(finding.modes.join(", "), "mild"),
    finding.intermittent && tag(finding.symptom === "crash" ? "by chance" : "output varies", "mild"),
    finding.same_in_torch && tag("same in torch", "mild"),
  ];
}

function findingRow(range) {
  const { finding } = range;
  const more = range.ops.length > OPS_NAMED ? ` and ${range.ops.length - OPS_NAMED} more` : "";
  const ops =
    range !== finding.whole &&
    h("div", { class: "faint" }, `in ${range.ops.slice(0, OPS_NAMED).map(short).join(", ")}${more}`);
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, findingLink(finding), findingTags(finding), ops),
    stateCells(range),
  );
}

function stateCells(range) {
  return range.states.map(({ name, sign, meaning }, column) =>
    h("td", { class: `cell ${name}`, title: `${releases[column]}: ${meaning}`, "aria-label": meaning }, sign),
  );
}

// Bars above the columns that they count. The regressions are the hatched top of the open findings.
function chart(ranges) {
  const counts = CHART.map(({ states }) =>
    releases.map((release) => findingsOf(ranges.filter((range) => hasState(range, release, states))).length),
  );
  const [open, regressed, fixed] = counts;
  const pixelsEach = 56 / Math.max(1, ...open, ...fixed);
  function bar(label, count) {
    const element = h("div", { class: `bar ${label}` });
    element.style.height = `${count ? Math.max(2, count * pixelsEach) : 0}px`;
    return element;
  }
  const above = open.map((count, column) =>
    h("td", {}, bar("regressed", regressed[column]), bar("open", count - regressed[column])),
  );
  const below = fixed.map((count) => h("td", {}, bar("fixed", count)));
  return [
    h("tr", { class: "chart above", "aria-hidden": "true" }, h("td"), above),
    h("tr", { class: "chart below", "aria-hidden": "true" }, h("td"), below),
    CHART.map((row, index) => chartFigures(row, counts[index])),
  ];
}

function chartFigures({ label, filter }, counts) {
  const figures = releases.map((release, column) => {
    const href = changedAddress({ release: "", regressed: "", fixed: "", [filter]: release });
    const attributes = {
      href,
      "aria-label": `${counts[column]} ${label} in ${release}`,
      "aria-current": param(filter) === release && "true",
    };
    return h("td", {}, counts[column] && h("a", attributes, counts[column]));
  });
  return h(
    "tr",
    { class: "figures" },
    h("th", { scope: "row" }, label, h("span", { class: `bar ${label}` })),
    figures,
  );
}

function gateNotice(gate) {
  const items = gate.regressions.map(({ finding, title }) =>
    h("li", {}, finding ? link({ finding }, title) : title),
  );
  return h(
    "div",
    { class: items.length > 0 ? "notice bad" : "notice" },
    gate.headline,
    items.length > 0 && h("ul", {}, items),
  );
}
