// One finding, with its ranges, its witness and its repro.

const CAUTION = "Nobody has classified this difference. On an older release it may be intended.";

async function findingView(id) {
  const [finding, ...others] = findingsNamed(id);
  if (!finding)
    return [
      h("h2", {}, "This run has no such finding"),
      h("p", {}, link({ q: id, kind: "all" }, `Search for ${id}`)),
    ];
  const about = (await block("findings"))[finding.index];
  const source =
    /^https?:\/\//.test(about.link) &&
    h("p", {}, h("a", { href: about.link, rel: "noreferrer" }, about.link));
  return h(
    "article",
    {},
    addressProblems([{ name: "finding" }]),
    finding.id !== id && notice(`${id} is now part of this finding.`),
    others.length > 0 && h("div", { class: "notice" }, `${id} also stood for:`, findingList(others)),
    h("h2", {}, finding.title),
    h("p", {}, h("code", {}, finding.id), findingTags(finding)),
    finding.kind === "untriaged" && h("p", { class: "notice" }, CAUTION),
    section("Releases", h("p", {}, about.history), about.change && h("p", {}, h("code", {}, about.change))),
    section("Witness", listing(about.witness), answers(about)),
    (about.evidence || source) && section("Evidence", h("p", {}, about.evidence), source),
    section("Repro", repro(about.repro)),
    section("Ops", rangesTable(finding, about.histories)),
  );
}

// The finding with this id, and those that replace it. The id of a further finding also leads to its cause.
function findingsNamed(id) {
  const successors = (name) => findings.filter((finding) => finding.replaces.includes(name));
  const named = distinct([findingsById.get(id), ...successors(id)].filter(Boolean));
  return named.length > 0 || !id.includes(".") ? named : findingsNamed(id.split(".")[0]);
}

const findingList = (items) =>
  h(
    "ul",
    {},
    items.map((finding) => h("li", {}, findingLink(finding), findingTags(finding))),
  );
const section = (title, ...content) => h("section", {}, h("h3", {}, title), content);
const listing = (text) => h("pre", { tabindex: 0 }, h("code", {}, text));
const opLinks = (ops) =>
  h(
    "div",
    { class: "ops" },
    ops.map((op) => link({ op, kind: "all" }, short(op))),
  );

function rangesTable(finding, histories) {
  function row(range) {
    const history = h("div", { class: "faint" }, histories[finding.ranges.indexOf(range)]);
    return h("tr", {}, h("th", { scope: "row" }, opLinks(range.ops), history), stateCells(range));
  }
  return [legendOf(finding.ranges), grid("Op", finding.ranges, row)];
}

function answers({ expected, observed }) {
  const row = (label, ...content) => h("tr", {}, h("th", { scope: "row" }, label), h("td", {}, content));
  const rows = observed.map((seen) =>
    row(
      seen.releases,
      h("code", {}, marked(seen.text, expected, seen.symptom)),
      seen.intermittent && tag(seen.symptom === "crash" ? "not every time" : "varies between runs", "mild"),
    ),
  );
  return h("table", { class: "answers" }, row("Expected", h("code", {}, expected)), rows);
}

function repro(script) {
  const code = listing(script);
  const status = h("span", { role: "status" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(script);
      status.textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(code);
      status.textContent = "Selected. The browser allows no copying, so press its copy keys.";
    }
  }
  const note = "It needs only paddle and numpy, and exits 0 where the release is right.";
  return [h("p", {}, note), h("p", {}, h("button", { click: copy }, "Copy repro"), " ", status), code];
}
