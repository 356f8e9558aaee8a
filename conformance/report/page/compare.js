// Shows the comparisons that were computed when the page was written. It decides nothing itself.
async function compareView() {
  const { headings, pairs, fields, changes, values } = (await details).comparisons;
  if (names.length < 2) return h("p", { class: "empty" }, "This run has only one release.");
  const chosen = (name, otherwise) => (names.includes(param(name)) ? param(name) : otherwise);
  const chosenPair = () => [chosen("old", names.at(-2)), chosen("new", names.at(-1))];
  const results = h("div", { class: "comparison" });

  const unpackedChange = (index) => Object.fromEntries(fields.map((field, column) => [field, values[changes[index][column]]]));

  function section(heading, numbers, open) {
    const items = numbers.map((index) => changeItem(unpackedChange(index)));
    return h("details", { open: open && items.length > 0 }, h("summary", {}, `${heading} (${number(items.length)})`), h("ul", {}, items));
  }

  function contents([older, newer]) {
    if (older === newer) return [h("p", { class: "empty" }, "Choose two different releases.")];
    const command = `conformance diff ${older} ${newer}`;
    const comparison = pairs[`${older} ${newer}`];
    if (!comparison) {
      const held = "This page holds the upgrades to the next release, to the newest, and between the last releases of two series.";
      return [h("p", { class: "notice" }, held, " For this pair, run ", h("code", {}, command), " on the same run.")];
    }
    return [
      h("p", { role: "status" }, comparison.headline),
      ...headings.map((heading, index) => section(heading, comparison.sections[index], true)),
      section("May be chance", comparison.uncertain, false),
      h("p", {}, "For the calls that your own code makes: ", h("code", {}, `${command} --used-by PATH`)),
    ];
  }

  const redraw = () => results.replaceChildren(...contents(chosenPair()));
  redraw();
  const options = names.map((name) => [name, name]);
  const [older, newer] = chosenPair();
  const pickers = [choice("old", "From", options, redraw, older), choice("new", "To", options, redraw, newer)];
  return [h("div", { class: "filters" }, pickers), results];
}

function changeItem({ finding, title, symptom, note, ops, cases, example, status }) {
  return h(
    "li",
    {},
    finding ? link({ finding }, title) : title,
    symptom && tag(symptom),
    status === "confirmed" && tag("confirmed regression", "bad"),
    h("div", {}, `${counted(cases, "case")} of ${ops}. ${note}`),
    example && h("code", {}, example),
  );
}
