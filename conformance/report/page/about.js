// How the run was made, and the totals of each release.

function plainTable(label, heads, rows) {
  const head = h(
    "tr",
    {},
    heads.map((text) => h("th", { scope: "col" }, text)),
  );
  const body = rows.map(([first, ...rest]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, first),
      rest.map((text) => h("td", {}, text)),
    ),
  );
  return scrolling(label, h("table", { class: "plain" }, h("thead", {}, head), h("tbody", {}, body)));
}

function aboutView() {
  const { seed, examples, generated_only: generatedOnly, modes, device, env } = run.settings;
  const flags = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const others = ["pass", "absent", "unsupported", "unspecified", "error"];
  const environments = run.releases.map(({ name, environment }) => {
    if (!environment) return [name, "could not be run"];
    const { paddle, commit, python, numpy, device, build, processor } = environment;
    return [
      name,
      paddle,
      commit.slice(0, 10),
      python,
      numpy,
      device,
      build ?? "?",
      processor?.join(" ") ?? "?",
    ];
  });
  const verdicts = run.releases.map(({ name, verdicts: counts }) => [
    name,
    ...[
      sum(Object.values(counts)),
      sum(run.symptoms.map((symptom) => counts[symptom])),
      ...others.map((key) => counts[key]),
    ].map(number),
  ]);
  const reasons = [...new Set(run.releases.toReversed().flatMap((release) => Object.keys(release.excuses)))];
  const excuses = reasons.map((reason) => [
    reason,
    ...run.releases.map((release) => number(release.excuses[reason] ?? 0)),
  ]);
  const problems = run.releases.flatMap(({ name, problems }) =>
    problems.map((problem) => h("li", {}, `${name}: ${problem}`)),
  );
  return [
    addressProblems([]),
    h(
      "p",
      {},
      `conformance ${run.tool} compared each release with a reference engine that follows the documentation of Paddle ${run.contract}. `,
      `Each op had its fixed grid of boundary cases and ${examples ?? "50 or"} more from seed ${seed}, on the ${device}`,
      generatedOnly ? ", and none from the case files. " : ". ",
      modes.length > 0 && `Only these modes ran: ${modes.join(", ")}. `,
      flags.length > 0 && `Every release ran with ${flags.join(" ")}. `,
      "Whether a finding is a bug or an intended change is model-labelled, with its evidence.",
    ),
    problems.length > 0 && [h("h2", {}, "Problems"), h("ul", {}, problems)],
    h("h2", {}, "Environments"),
    plainTable(
      "Environments",
      ["Release", "Paddle", "Commit", "Python", "NumPy", "Device", "Wheel", "Processor"],
      environments,
    ),
    h("h2", {}, "Cases"),
    plainTable("Cases", ["Release", "cases", "fail", ...others], verdicts),
    excuses.length > 0 && [
      h("h2", {}, "Excuses"),
      h(
        "p",
        {},
        "How many cases were left open, passed with another valid answer, or could not be run in full, by reason.",
      ),
      plainTable("Excuses", ["Reason", ...run.releases.map((release) => release.name)], excuses),
    ],
  ];
}
