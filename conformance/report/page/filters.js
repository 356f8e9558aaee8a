// The controls above a list. Each is a field, which has the `name` of its part of the address and draws itself.

const ANY = ["", "any"];
const asOptions = (values) => values.map((value) => [value, value]);
const isAllowed = (name, values) => params(name).length === 0 || overlap(params(name), values);

// Returns a view with `fields` above what `drawResults` gives. The first `shown` fields are never folded away.
function filteredView(fields, drawResults, shown = 1) {
  const results = h("div");
  const summary = h("summary");
  function redraw() {
    const active = fields.slice(shown).filter((field) => param(field.name) && field.draw);
    summary.textContent = active.length > 0 ? `Filters (${active.length} set)` : "Filters";
    fill(results, addressProblems(fields), drawResults());
  }
  function change(name, value) {
    setParams({ [name]: value });
    redraw();
    revealReleases();
  }
  redraw();
  const controls = fields.map((field) => field.draw?.((value) => change(field.name, value)));
  const isWide = matchMedia("(min-width: 40rem)").matches;
  const folded = h(
    "details",
    { open: isWide },
    summary,
    h("div", { class: "fields" }, controls.slice(shown)),
  );
  const search = h(
    "div",
    { class: "filters", role: "search" },
    h("div", { class: "fields" }, controls.slice(0, shown)),
    folded,
  );
  return [search, results];
}

function searchField(placeholder) {
  function draw(change) {
    const input = (event) => change(event.target.value);
    return h(
      "label",
      { class: "grow" },
      "Search",
      h("input", { type: "search", value: param("q"), placeholder, input }),
    );
  }
  return { name: "q", draw };
}

// `pairs` have a value and its label.
function selectField(name, label, pairs, initial = "") {
  const options = new Map(pairs);
  function draw(change) {
    const chosen = param(name) || initial;
    // The control never shows another value than the address has.
    const shown = options.has(chosen) ? pairs : [...pairs, [chosen, `${chosen} (unknown)`]];
    const items = shown.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
    return h("label", {}, label, h("select", { name, change: (event) => change(event.target.value) }, items));
  }
  return { name, options, draw };
}

const releaseField = (name, label) => selectField(name, label, [ANY, ...asOptions(releases)]);

function checkboxField(name, label, values) {
  function draw(change) {
    const boxes = values.map((value) =>
      h("input", { type: "checkbox", value, checked: params(name).includes(value) }),
    );
    const report = () => change(boxes.filter((box) => box.checked).map((box) => box.value));
    const labels = boxes.map((box) => h("label", {}, box, box.value));
    return h("fieldset", { change: report }, h("legend", {}, label), labels);
  }
  return { name, options: new Map(asOptions(values)), multiple: true, draw };
}

const inputField = checkboxField("input", "Input", run.inputs);
const modeField = checkboxField("mode", "Mode", run.modes);
const symptomField = checkboxField("symptom", "Symptom", run.symptoms);

// The whole name of an op means just that one, and any other spelling all that it stands for.
const opsOf = (name) => (run.ops.includes(name) ? [name] : opsNamed(name));
const chosenOps = () => params("op").flatMap(opsOf);

const opField = {
  name: "op",
  multiple: true,
  problem: (name) => opsOf(name).length === 0 && notTested(name),
  draw(change) {
    const chips = h("span", { class: "chips" });
    const input = h("input", { list: "ops", placeholder: "Add an op", change: add });
    function add() {
      const names = input.value.split(/[\s,]+/).filter(Boolean);
      input.value = "";
      choose([...params("op"), ...names]);
    }
    function choose(names) {
      change(distinct(names));
      fill(chips, params("op").map(chip));
    }
    function chip(name) {
      function remove() {
        choose(params("op").filter((other) => other !== name));
        input.focus();
      }
      return h("button", { "aria-label": `Remove ${name}`, click: remove }, `${short(name)} ×`);
    }
    const known = h(
      "datalist",
      { id: "ops" },
      run.ops.map((op) => h("option", { value: op })),
    );
    return [h("label", {}, "Ops", input), known, fill(chips, params("op").map(chip))];
  },
};
