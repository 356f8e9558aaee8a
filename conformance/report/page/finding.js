const NUMBER = /(?<![\w.])(-?(?:\d+\.?\d*(?:e[+-]?\d+)?|inf|nan)|True|False)(?![\w.])/;

async function findingView(id) {
  const finding = run.findings.find((candidate) => candidate.id === id);
  if (!finding) return [h("h2", {}, "This run has no such finding"), h("p", {}, link({ q: id }, `Search for ${id}`))];
  const about = (await details).findings[finding.index];
  const section = (title, ...content) => h("section", {}, h("h3", {}, title), content);
  const ops = finding.ops.map((op) => link({ op, kind: "all" }, short(op)));
  const caution = "Nobody has classified this difference. On an older release it may be intended.";
  return h(
    "article",
    {},
    h("h2", {}, finding.title),
    h("p", {}, h("code", {}, finding.id), tag(finding.kind, "mild"), tag(finding.symptom)),
    finding.kind === "untriaged" && h("p", { class: "notice" }, caution),
    section(
      "Releases",
      h("p", {}, about.history),
      byRelease("Release", [finding], () => h("tr", {}, h("th", { scope: "row" }, "This finding"), cells(finding))),
      legend(Object.fromEntries(Object.entries(STATES).filter(([state]) => finding.states.includes(state)))),
    ),
    section("Witness", code(about.witness), answers(about)),
    (about.evidence || about.link) &&
      section(
        "Evidence",
        h("p", {}, about.evidence),
        /^https?:\/\//.test(about.link) && h("p", {}, h("a", { href: about.link, rel: "noreferrer" }, about.link)),
      ),
    section("Repro", repro(about.repro)),
    section("Ops", h("p", { class: "ops" }, ops)),
  );
}

const code = (text) => h("pre", { tabindex: 0 }, h("code", {}, text));

function answers({ expected, observed }) {
  const row = (label, ...content) => h("tr", {}, h("th", { scope: "row" }, label), h("td", {}, content));
  const rows = observed.map(({ releases, symptom, text, intermittent }) =>
    row(releases.join(", "), h("code", {}, marked(text, expected, symptom)), intermittent && tag("not every time", "mild")),
  );
  return h("table", { class: "answers" }, row("Expected", h("code", {}, expected)), rows);
}

// `observed`, with a mark on each element that differs from the expected one.
function marked(observed, expected, symptom) {
  const pieces = observed.split(NUMBER);
  const got = pieces.filter((_, index) => index % 2);
  const name = (text) => text.match(/^d\w+ = /)?.[0];
  const candidates = (symptom === "wrong-shape" ? (expected.match(/shape \[[^\]]*\]/g) ?? []) : expected.split("; "))
    .filter((text) => name(text) === name(observed))
    .map((text) => text.replace(/ \(\w+, shape .*/, "").split(NUMBER).filter((_, index) => index % 2))
    .filter((numbers) => numbers.length === got.length && got.length);
  if (!candidates.length || !symptom.startsWith("wrong-")) return symptom.startsWith("wrong-") ? h("mark", {}, observed) : observed;
  const differing = candidates.map((right) => {
    const unequal = got.map((value, index) => value !== right[index]);
    // Rounding in the last digits is not the point, unless nothing else differs.
    const far = got.map((value, index) => unequal[index] && !(Math.abs(value - right[index]) < 1e-5 * Math.abs(right[index])));
    return far.includes(true) ? far : unequal;
  });
  const [closest] = differing.filter((flags) => flags.includes(true)).sort((a, b) => sum(a) - sum(b));
  return pieces.map((piece, index) => (index % 2 && closest?.[(index - 1) / 2] ? h("mark", {}, piece) : piece));
}

function repro(script) {
  const listing = code(script);
  const status = h("span", { role: "status" });
  async function click() {
    try {
      await navigator.clipboard.writeText(script);
      status.textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(listing);
      status.textContent = "Selected. The browser allows no copying, so press its copy keys.";
    }
  }
  const note = "It needs only paddle and numpy. It exits 0 where the release is right.";
  return [h("p", {}, note), h("p", {}, h("button", { click }, "Copy repro"), " ", status), listing];
}
