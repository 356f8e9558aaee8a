function aboutView() {
  const table = (label, heads, rows) =>
    h(
      "div",
      { class: "scroll", tabindex: 0, role: "region", "aria-label": label },
      h(
        "table",
        { class: "plain" },
        h("thead", {}, h("tr", {}, heads.map((it) => h("th", { scope: "col" }, it)))),
        h("tbody", {}, rows.map(([first, ...rest]) => h("tr", {}, h("th", { scope: "row" }, first), rest.map((it) => h("td", {}, it))))),
      ),
    );
  const { seed, examples, generated_only: generatedOnly, device, env } = run.settings;
  const flags = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const others = ["pass", "absent", "unsupported", "unspecified", "error"];
  const environments = run.releases.map(({ name, environment: it }) =>
    it ? [name, it.paddle, it.commit.slice(0, 10), it.python, it.numpy, it.device, it.build ?? "?", it.processor?.join(" ") ?? "?"] : [name, "could not be run"],
  );
  const verdicts = run.releases.map(({ name, verdicts: it }) => [
    name,
    ...[sum(Object.values(it)), sum(run.symptoms.map((symptom) => it[symptom])), ...others.map((key) => it[key])].map(number),
  ]);
  const reasons = [...new Set(run.releases.toReversed().flatMap((release) => Object.keys(release.excuses)))];
  const excuses = reasons.map((reason) => [reason, ...run.releases.map((release) => number(release.excuses[reason] ?? 0))]);
  const problems = run.releases.flatMap(({ name, problems }) => problems.map((it) => h("li", {}, `${name}: ${it}`)));
  return [
    h(
      "p",
      {},
      `conformance ${run.tool} compared each release with a reference engine that follows the documentation of Paddle ${run.contract}. `,
      `Each op had its fixed grid of boundary cases and ${examples ?? "50 or"} more from seed ${seed}, on the ${device}`,
      generatedOnly ? ", and none from the case files. " : ". ",
      flags.length > 0 && `Every release ran with ${flags.join(" ")}. `,
      "Whether a finding is a bug or an intended change is model-labelled, with its evidence.",
    ),
    problems.length > 0 && [h("h2", {}, "Problems"), h("ul", {}, problems)],
    h("h2", {}, "Environments"),
    table("Environments", ["Release", "Paddle", "Commit", "Python", "NumPy", "Device", "Wheel", "Processor"], environments),
    h("h2", {}, "Cases"),
    table("Cases", ["Release", "cases", "fail", ...others], verdicts),
    excuses.length > 0 && [
      h("h2", {}, "Excuses"),
      h("p", {}, "How many cases were left open, passed with another valid answer, or could not be run in full, by reason."),
      table("Excuses", ["Reason", ...run.releases.map((release) => release.name)], excuses),
    ],
  ];
}
