// What a move from one release to another breaks, changes and fixes.

const CHANGES_AT_FIRST = 10; // in each section, so that the later sections are within reach

async function compareView() {
  if (releases.length < 2) return empty("This run has only one release, so there is nothing to compare.");
  const data = await block("comparisons");
  const [previous, newest] = releases.slice(-2);
  const fields = [
    selectField("old", "From", asOptions(releases), previous),
    selectField("new", "To", asOptions(releases), newest),
    searchField("An op, or a word of a title"),
    opField,
    inputField,
    symptomField,
  ];
  return filteredView(fields, () => comparison(data, param("old") || previous, param("new") || newest), 3);
}

function comparison(data, older, newer) {
  if (!releases.includes(older) || !releases.includes(newer))
    return empty("Choose two releases of this run.");
  if (older === newer) return empty("Choose two different releases.");
  const { parts, shared } = comparedParts(data, older, newer);
  const asked = chosenOps();
  const isAsked = (op) => !param("op") || asked.includes(op);
  const ops = [...shared.keys()].filter(isAsked);
  if (ops.length === 0) return h("p", { role: "status" }, `From ${older} to ${newer}. Nothing was compared.`);

  const changes = mergedChanges(
    data,
    parts.filter((part) => isAsked(part.op)),
    older,
  );
  const entries = changes.map((change) => ({
    ...change,
    text: [change.finding, change.title, change.symptom, ...change.ops].join(" "),
  }));
  const query = parseQuery(param("q"));
  const shown = entries.filter(
    (change) =>
      isAllowed("input", [change.input]) &&
      isAllowed("symptom", [change.symptom]) &&
      matchesWords(change, query),
  );
  const isCertain = (change) => change.status !== "uncertain";
  const listed = shown.filter(isCertain);
  const leftOut = changes.filter(isCertain).length - listed.length;
  const cases = sum(ops.map((op) => shared.get(op)));
  const inApi = apiChanges(data.api, older, newer);
  // A change in the API has no symptom, and any ordinary call can meet it.
  const shownInApi = (inApi ?? []).filter(
    (change) =>
      (!param("op") || overlap(change.ops, asked)) &&
      isAllowed("input", ["ordinary"]) &&
      !param("symptom") &&
      matchesWords(change, query),
  );
  const noDifference = shownInApi.length > 0 ? "No difference in results." : "No difference.";
  const headline = [
    `From ${older} to ${newer}, over ${counted(cases, "shared case")} of ${counted(ops.length, "op")}. `,
    listed.length > 0 && sectionCounts(data, listed),
    listed.length === 0 && (leftOut > 0 ? "No change of that kind." : noDifference),
    shownInApi.length > 0 && ` API changes: ${number(shownInApi.length)}.`,
    leftOut > 0 && ` The filters leave out ${counted(leftOut, "change")}.`,
  ];
  const command = h("code", {}, `conformance diff ${older} ${newer} --used-by PATH`);
  return h(
    "div",
    { class: "comparison" },
    h("p", { role: "status" }, headline),
    query.releases.length > 0 && notice("The search takes no release here. Choose them under From and To."),
    shown.length + shownInApi.length === 0 && h("p", {}, unknownWords(query, entries)),
    Object.entries(data.headings).map(([name, heading]) => changeSection(name, heading, listed)),
    inApi ? apiChangeList(shownInApi) : h("p", { class: "faint" }, "The API of these releases was not compared."),
    changeList(
      "May be chance",
      shown.filter((change) => !isCertain(change)),
      false,
    ),
    h("p", {}, "For the calls that your own code makes: ", command),
  );
}

function sectionCounts(data, changes) {
  const counts = Object.entries(data.headings).map(
    ([name, heading]) => `${heading}: ${changes.filter((change) => change.section === name).length}`,
  );
  return `${counts.join(" · ")}.`;
}

function changeSection(name, heading, changes) {
  const own = changes.filter((change) => change.section === name);
  if (name !== "new_bugs") return changeList(heading, own);
  return [
    changeList(
      `${heading}: regressions`,
      own.filter((change) => !change.isInNewCalls),
    ),
    changeList(
      `${heading}: in new APIs, or in calls that never worked`,
      own.filter((change) => change.isInNewCalls),
    ),
  ];
}

function changeList(heading, changes, open = true) {
  if (changes.length === 0) return null;
  const list = h("ul");
  const summary = h(
    "summary",
    {},
    `${heading} (${number(changes.length)})`,
    h("span", { class: "faint" }, ` ${byInput(changes)}`),
  );
  return h("details", { open }, summary, list, paged(list, changes, changeItem, CHANGES_AT_FIRST));
}

function changeItem(change) {
  return h(
    "li",
    {},
    findingsById.has(change.finding)
      ? link({ finding: change.finding }, change.title)
      : h("span", {}, change.title),
    change.symptom && tag(change.symptom),
    inputTag(change.input),
    change.status === "confirmed" && tag("confirmed regression", "bad"),
    change.before_and_after && h("div", {}, h("code", {}, change.before_and_after)),
    h("div", { class: "faint" }, `${counted(change.cases, "case")}. ${change.note}`),
    opLinks(change.ops),
    change.example && h("code", { class: "faint" }, change.example),
  );
}
