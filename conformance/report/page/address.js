// The address holds the view and its filters, so that a link leads to the same place.

let parsed = { hash: null };

// Filters ask for each finding, so the address is parsed only when it has changed.
function address() {
  const { hash } = location;
  if (parsed.hash !== hash) parsed = { hash, params: new URLSearchParams(hash.slice(1)) };
  return parsed.params;
}

const param = (name) => address().get(name) ?? "";
const params = (name) => address().getAll(name).filter(Boolean);

// Returns the fragment of `base` with these changes. A value is a text or a list of texts, and an empty one is removed.
function fragment(changes, base = new URLSearchParams()) {
  for (const [name, values] of Object.entries(changes)) {
    base.delete(name);
    for (const value of [values].flat().filter(Boolean)) base.append(name, value);
  }
  return `#${base}`;
}

const link = (target, ...children) => h("a", { href: fragment(target) }, children);
const changedAddress = (changes) => fragment(changes, new URLSearchParams(address()));

function setParams(changes) {
  history.replaceState(history.state, "", changedAddress(changes));
}

// Says what the address holds that the view cannot use. `fields` has the `options` of each name, if it has any.
function addressProblems(fields) {
  const problems = [];
  const seen = new Set();
  for (const [name, value] of address()) {
    const field = fields.find((candidate) => candidate.name === name);
    if (name === "view" || !value) continue;
    if (!field) {
      problems.push(problem(`This view has no filter "${name}".`, name, value));
    } else if (seen.has(name) && !field.multiple) {
      problems.push(
        problem(`The address has more than one "${name}", and only the first counts.`, name, value),
      );
    } else if (field.options && !field.options.has(value)) {
      const known = [...field.options.keys()].filter(Boolean).join(", ");
      problems.push(problem(`This run has no ${name} "${value}". It has: ${known}.`, name, value));
    } else if (field.problem?.(value)) {
      problems.push(problem(field.problem(value), name, value));
    }
    seen.add(name);
  }
  return problems;
}

function problem(text, name, value) {
  const others = params(name).toSpliced(params(name).lastIndexOf(value), 1);
  return notice(text, " ", h("a", { href: changedAddress({ [name]: others }) }, "Remove it"));
}
