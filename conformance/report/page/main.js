// Draws the view that the address names, and again whenever the address changes.

const VIEWS = new Map([
  ["findings", { label: "Findings", draw: findingsView }],
  ["coverage", { label: "Coverage", draw: coverageView }],
  ["compare", { label: "Compare", draw: compareView }],
  ["about", { label: "About", draw: aboutView }],
]);
const TITLE = document.title;

function content(name) {
  if (!VIEWS.has(name))
    return notice(`This report has no view "${name}". It has: ${[...VIEWS.keys()].join(", ")}.`);
  return param("finding") ? findingView(param("finding")) : VIEWS.get(name).draw();
}

async function show(event) {
  leaveEntry();
  const asked = location.hash;
  const name = param("view") || "findings";
  const main = h("main", { tabindex: -1 }, await content(name));
  if (asked !== location.hash) return;

  const current = param("finding") ? "" : name;
  const links = [...VIEWS].map(([view, { label }]) =>
    h("a", { href: fragment({ view }), "aria-current": view === current && "page" }, label),
  );
  fill(document.querySelector("nav"), links);
  document.querySelector("main").replaceWith(main);
  document.title = main.querySelector("article h2")?.textContent ?? TITLE;
  if (event) main.focus({ preventScroll: true }); // The link that was followed is gone.
  scrollTo(0, 0);
  revealReleases();
  main.querySelector("dialog:not(:empty)")?.showModal();
  enterEntry();
}

function scope() {
  const cases = Math.max(0, ...run.releases.map((release) => sum(Object.values(release.verdicts))));
  const incomplete = run.releases
    .filter((release) => release.problems.length > 0)
    .map((release) => release.name);
  return [
    `${counted(releases.length, "release")} · ${counted(run.tested_ops, "op")} · ${counted(cases, "case")} on each · `,
    `seed ${run.settings.seed} · ${run.date.slice(0, 10)} `,
    incomplete.length > 0 && link({ view: "about" }, `Not complete on ${incomplete.join(", ")}`),
  ];
}

function focusSearch(event) {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
  }
}

fill(document.getElementById("scope"), scope());
addEventListener("popstate", show);
addEventListener("pagehide", rememberPlace);
addEventListener("keydown", focusSearch);
show();
