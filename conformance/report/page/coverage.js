// Each op by release. A cell opens its counts and its findings, and the address names the open one as OP@RELEASE.

const STATE_BY_NAME = new Map(run.coverage_states.map((state) => [state.name, state]));
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

async function coverageView() {
  const { endings, cells } = await block("coverage");
  const entries = Object.keys(cells).map((op) => ({ op, ops: [op], text: op, title: "" }));
  function cellAt(op, release) {
    const [name, ...counts] = cells[op][releases.indexOf(release)];
    return { op, release, state: STATE_BY_NAME.get(name), counts };
  }
  function cellNamed(name) {
    const [op, ...rest] = name.split("@");
    const release = rest.join("@");
    return Object.hasOwn(cells, op) && releases.includes(release) && cellAt(op, release);
  }

  const dialog = h("dialog", { "aria-labelledby": "cell-title", close: closed, click: closeIfOutside });
  function open(cell) {
    setParams({ cell: cellName(cell) });
    fill(dialog, cellDetails(cell, endings)).showModal();
  }
  function closed() {
    const button = [...document.querySelectorAll(".cell button")].find(
      ({ value }) => value === param("cell"),
    );
    setParams({ cell: "" });
    button?.focus();
  }
  function closeIfOutside(event) {
    if (event.target === dialog) dialog.close();
  }

  function table() {
    const query = parseQuery(param("q"));
    const named = param("release") ? [param("release")] : query.releases.flat();
    const asked = named.length > 0 ? releases.filter((release) => named.includes(release)) : releases;
    const shown = entries.filter(
      (entry) =>
        (matchesWords(entry, query) || entry.op.includes(param("q"))) &&
        (!param("op") || chosenOps().includes(entry.op)) &&
        asked.some((release) => isAllowed("state", [cellAt(entry.op, release).state.name])),
    );
    const count = h("p", { role: "status" }, `${number(shown.length)} of ${counted(entries.length, "op")}`);
    if (shown.length === 0) return [count, empty("No op matches.", unknownWords(query, entries))];
    const chosen = named.at(-1) ?? cellNamed(param("cell")).release;
    const cellsOf = (op) => releases.map((release) => cellAt(op, release));
    const row = ({ op }) => coverageRow(op, cellsOf(op), chosen, open);
    return [count, legend(run.coverage_states), grid("Op", shown, row, { chosen })];
  }

  const fields = [
    searchField("An op's name, in any spelling"),
    opField,
    selectField("state", "With a cell that is", [ANY, ...asOptions([...STATE_BY_NAME.keys()])]),
    releaseField("release", "In release"),
    { name: "cell", problem: (name) => !cellNamed(name) && `This run has no cell "${name}".` },
  ];
  const linked = cellNamed(param("cell"));
  return [filteredView(fields, table), linked ? fill(dialog, cellDetails(linked, endings)) : dialog];
}

const cellName = ({ op, release }) => `${op}@${release}`;

function coverageRow(op, cells, chosen, open) {
  // Tab reaches one cell of each row, and the arrow keys the others.
  const tabStop = cells.find((cell) => cell.release === chosen) ?? cells.at(-1);
  const drawn = cells.map((cell) => {
    const { name, sign, meaning } = cell.state;
    const [failures] = cell.counts;
    const share = Math.ceil((100 * failures) / sum(cell.counts));
    const label = `${short(op)} on ${cell.release}: ${name === "failing" ? `${share}% of the cases fail` : meaning}`;
    const attributes = {
      value: cellName(cell),
      title: label,
      "aria-label": label,
      tabindex: cell === tabStop ? 0 : -1,
    };
    const button = h("button", { ...attributes, click: () => open(cell) }, name === "failing" ? share : sign);
    return h("td", { class: `cell ${name}` }, button);
  });
  const cases = tag(counted(sum(cells[0].counts), "case"), "mild");
  return h(
    "tr",
    { keydown: moveAmongCells },
    h("th", { scope: "row" }, link({ op, kind: "all" }, short(op)), cases),
    drawn,
  );
}

function moveAmongCells(event) {
  const cell = event.target.closest(".cell");
  if (!cell || !ARROWS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [down, right] = ARROWS[event.key];
  const row = cell.closest("tbody").rows[cell.parentElement.sectionRowIndex + down];
  row?.cells[cell.cellIndex + right]?.querySelector("button")?.focus();
}

function cellDetails({ op, release, counts }, endings) {
  const tallies = counts.map(
    (count, index) => count > 0 && h("li", {}, `${number(count)} ${endings[index]}`),
  );
  const open = findings.filter((finding) => isOpenIn(finding, [op], release));
  return h(
    "div",
    {},
    h("form", { method: "dialog" }, h("button", {}, "Close")),
    h("h2", { id: "cell-title" }, `${short(op)} on ${release}`),
    section(counted(sum(counts), "case"), h("ul", {}, tallies)),
    section(counted(open.length, "finding"), findingList(open)),
  );
}
