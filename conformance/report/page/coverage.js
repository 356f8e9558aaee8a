const COVERAGE = {
  passing: ["✓", "all cases pass"],
  failing: ["12", "per cent of the cases that fail"],
  absent: ["–", "absent"],
  unsupported: ["u", "unsupported"],
  masked: ["?", "nothing specified"],
  "not-run": ["∅", "not run"],
};
const TALLIES = ["fail", "pass", "are rightly refused", "absent", "unsupported", "unspecified", "not run"];

async function coverageView() {
  const { coverage } = await details;
  const results = h("div");
  const count = h("p", { role: "status" });
  function redraw() {
    const state = param("state");
    const ops = Object.keys(coverage).filter(
      (op) => matches(op.toLowerCase(), param("q")) && (!state || coverage[op].some((tally) => stateOf(tally) === state)),
    );
    count.textContent = `${number(ops.length)} of ${counted(Object.keys(coverage).length, "op")}`;
    const row = (op) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, link({ op, kind: "all" }, short(op)), tag(counted(sum(coverage[op][0] ?? []), "case"), "mild")),
        coverage[op].map((tally, index) => coverageCell(tally, names[index])),
      );
    results.replaceChildren(...byRelease("Op", ops, row));
  }
  redraw();
  const states = [["", "anything"], ...["failing", "absent", "unsupported", "not-run"].map((state) => [state, state.replace("-", " ")])];
  const filters = [searchBox("An op's name", redraw), choice("state", "In some release", states, redraw)];
  return [
    h("div", { class: "filters", role: "search" }, filters),
    h("div", { class: "key" }, count, legend(COVERAGE)),
    results,
  ];
}

// An op passes only if it returned a right result: a release that lacks it also refuses all that is invalid.
function stateOf([fail, pass, , absent, unsupported, unspecified, notRun]) {
  if (fail) return "failing";
  if (notRun) return "not-run";
  if (pass) return "passing";
  if (unspecified > absent + unsupported) return "masked";
  return absent >= unsupported ? "absent" : "unsupported";
}

function coverageCell(tally, release) {
  const state = stateOf(tally);
  const sign = state === "failing" ? Math.ceil((100 * tally[0]) / sum(tally)) : COVERAGE[state][0];
  const words = tally.map((count, index) => count && `${number(count)} ${TALLIES[index]}`).filter(Boolean);
  return cell(state, [sign, words.join(", ")], release);
}
