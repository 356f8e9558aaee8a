const VIEWS = {
  findings: ["Findings", matrixView],
  coverage: ["Coverage", coverageView],
  compare: ["Compare", compareView],
  about: ["About", aboutView],
};
const TITLE = document.title;

async function show() {
  const asked = location.hash;
  const name = Object.hasOwn(VIEWS, param("view")) ? param("view") : "findings";
  const content = await (param("finding") ? findingView(param("finding")) : VIEWS[name][1]());
  if (asked !== location.hash) return;
  const links = Object.entries(VIEWS).map(([view, [label]]) =>
    h("a", { href: `#view=${view}`, "aria-current": view === name && !param("finding") && "page" }, label),
  );
  document.querySelector("nav").replaceChildren(...links);
  document.querySelector("main").replaceWith(h("main", { tabindex: -1 }, content));
  document.title = document.querySelector("article h2")?.textContent ?? TITLE;
}

const cases = Math.max(0, ...run.releases.map((release) => sum(Object.values(release.verdicts))));
const incomplete = run.releases.filter((release) => release.problems.length).map((release) => release.name);
document.getElementById("scope").append(
  `${counted(names.length, "release")} · ${counted(run.ops.length, "op")} · ${counted(cases, "case")} on each · `,
  `seed ${run.settings.seed} · ${run.date.slice(0, 10)} `,
  incomplete.length ? link({ view: "about" }, `Not complete on ${incomplete.join(", ")}`) : "",
);
addEventListener("hashchange", async () => {
  await show();
  document.querySelector("main").focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
  }
});
show();
