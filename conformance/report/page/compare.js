async function compareView() {
  const { refusals, reasons } = await details;
  if (names.length < 2) return h("p", { class: "empty" }, "This run has only one release.");
  const chosen = (name, otherwise) => (names.includes(param(name)) ? param(name) : otherwise);
  const pair = () => [chosen("old", names.at(-2)), chosen("new", names.at(-1))];
  const results = h("div", { class: "comparison" });
  function redraw() {
    const [before, after] = pair().map((name) => names.indexOf(name));
    const marked = (...moves) => run.findings.filter((finding) => moves.includes(finding.marks[before] + finding.marks[after]));
    const [old, now] = pair().map((name) => run.releases.find((release) => release.name === name).environment);
    const followsPlatform = ({ environment: aspect }) => aspect && String(old[aspect]) !== String(now[aspect]);
    const moved = (...moves) => marked(...moves).filter((finding) => !followsPlatform(finding));
    const bugs = (...moves) => moved(...moves).filter((it) => it.kind !== "change");
    const side = (it) => it.kind === "change" && tag(`in ${pair()[it.marks[before] === "X" ? 0 : 1]}`, "mild");
    const item = (it) => h("li", {}, findingLink(it), tags(it), side(it));
    const sections = {
      "Stops working": stopped(refusals, reasons, before, after).map(stopItem),
      "New bugs": bugs(".X", "-X").map(item),
      "Behaves differently": moved(".X", "X.").filter((it) => it.kind === "change" && it.symptom.startsWith("wrong-")).map(item),
      Fixed: bugs("X.").map(item),
      "Goes with the environment": marked(".X", "X.").filter(followsPlatform).map(item),
      "Cannot be told": bugs("?X", "X?", "X-").map(item),
    };
    const drawn = Object.entries(sections).map(([title, items]) =>
      h("details", { open: items.length > 0 && title !== "Cannot be told" }, h("summary", {}, `${title} (${number(items.length)})`), h("ul", {}, items)),
    );
    const note = `${counted(bugs("XX").length, "finding")} in both. For the calls that your own code makes: `;
    results.replaceChildren(...drawn, h("p", {}, note, h("code", {}, `conformance diff ${pair().join(" ")} --used-by PATH`)));
  }
  redraw();
  const options = names.map((name) => [name, name]);
  const pickers = [choice("old", "From", options, redraw, pair()[0]), choice("new", "To", options, redraw, pair()[1])];
  return [h("div", { class: "filters" }, pickers), results];
}

// Calls that gave a result before and are refused after, whatever the contract says of them. Valid ones first.
function stopped(refusals, reasons, before, after) {
  const groups = new Map();
  for (const [op, rows] of Object.entries(refusals)) {
    for (const [endings, cases, example] of rows) {
      if (!["result", "invalid"].includes(endings[before]) || typeof endings[after] !== "number") continue;
      const [gist, title] = reasons[endings[after]];
      const invalid = endings[before] === "invalid";
      const group = groups.get(`${invalid} ${gist}`) ?? { title, invalid, ops: new Set(), cases: 0, example };
      if (example && !group.example) Object.assign(group, { title, example });
      group.ops.add(short(op));
      group.cases += cases;
      groups.set(`${invalid} ${gist}`, group);
    }
  }
  return [...groups.values()].sort((a, b) => a.invalid - b.invalid || b.cases - a.cases);
}

function stopItem({ title, invalid, ops, cases, example }) {
  const listed = [...ops].slice(0, 8).join(", ") + (ops.size > 8 ? ` and ${ops.size - 8} more` : "");
  return h(
    "li",
    {},
    h("strong", {}, listed),
    tag(counted(cases, "case"), "mild"),
    invalid && tag("forbidden by the contract", "mild"),
    h("div", {}, title),
    example && h("code", {}, example),
  );
}
