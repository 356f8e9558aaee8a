// Puts the changes between two releases together from parts that compare/all_pairs.py has judged.
// The parts are merged and ordered as in compare/diff.py, and the browser tests hold the two together.

const NOT_SHARED = " ";

// Returns the `parts` of the changes, and by op the number of `shared` cases.
function comparedParts(data, older, newer) {
  const [from, to] = [older, newer].map((release) => releases.indexOf(release));
  const bit = 1n << BigInt(from * releases.length + to);
  const hasThisPair = data.pair_sets.map((pairs) => (BigInt(pairs) & bit) !== 0n);
  const part = (index, op, cases, example) => {
    const fields = Object.fromEntries(
      data.part_fields.map((field, column) => [field, data.parts[index][column]]),
    );
    return { ...fields, op, cases, example };
  };

  const parts = [];
  const shared = new Map();
  for (const [op, { histories, moves }] of Object.entries(data.ops)) {
    const groups = caseGroups(histories, from, to);
    if (groups.size > 0) shared.set(op, sum([...groups.values()].map((group) => group.cases)));
    for (const [move, pairSet, ...indexes] of moves) {
      const group = groups.get(move);
      if (group && hasThisPair[pairSet])
        parts.push(...indexes.map((index) => part(index, op, group.cases, group.example)));
    }
  }
  const replayed = data.replayed[`${older} ${newer}`];
  const ofCases = replayed ? replayed.map((row) => part(...row)) : parts;
  const ofSavedModels = (data.saved_models[`${older} ${newer}`] ?? []).map((row) => part(...row));
  return { parts: [...ofCases, ...ofSavedModels], shared };
}

// The cases of one op by their move, which is their two marks and the kind of their first example.
function caseGroups(histories, from, to) {
  const byMarks = new Map();
  for (const [marks, cases, example, kind] of histories) {
    const both = marks[from] + marks[to];
    if (both.includes(NOT_SHARED)) continue;
    if (!byMarks.has(both)) byMarks.set(both, { move: both + kind, cases: 0, example });
    byMarks.get(both).cases += cases;
  }
  return new Map([...byMarks.values()].map((group) => [group.move, group]));
}

// One change for each section and cause. The `uncertain` ones are those of which no part is certain.
function mergedChanges(data, parts, older) {
  const byCause = Map.groupBy(parts, (part) => `${part.section} ${part.cause}`);
  const changes = [...byCause.values()].map((alike) => {
    const certain = alike.filter((part) => part.status !== "uncertain");
    return merge(data, certain.length > 0 ? certain : alike);
  });
  const named = (text) => text.replace("{old}", () => older);
  return sortedBy(changes, (change) => displayOrder(data, change)).map((change) => ({
    ...change,
    title: named(change.title),
    note: named(change.note),
    isInNewCalls: data.notes_of_new_calls.includes(change.note),
  }));
}

function merge(data, parts) {
  const [plainest] = sortedBy(parts, (part) => [
    part.status !== "confirmed",
    !part.example,
    run.inputs.indexOf(part.input),
    data.notes.indexOf(part.note),
    -part.cases,
    part.op,
    part.example,
    part.title,
  ]);
  return {
    ...plainest,
    symptom: run.symptoms.find((symptom) => parts.some((part) => part.symptom === symptom)) ?? "",
    note: data.notes.find((note) => parts.some((part) => part.note === note)),
    ops: distinct(parts.map((part) => part.op)).sort(),
    cases: sum(parts.map((part) => part.cases)),
  };
}

function displayOrder(data, change) {
  return [
    Object.keys(data.headings).indexOf(change.section),
    findingsById.get(change.finding)?.same_in_torch ?? false,
    run.inputs.indexOf(change.input),
    data.notes.indexOf(change.note),
    data.harm[change.symptom],
    !overlap(change.ops, data.common_ops),
    -change.cases,
    change.cause,
  ];
}

// Sorts by a list of keys, as Python sorts by a tuple.
function sortedBy(items, keysOf) {
  function compare(first, second) {
    const index = first.keys.findIndex((key, position) => key !== second.keys[position]);
    if (index < 0) return 0;
    return first.keys[index] < second.keys[index] ? -1 : 1;
  }
  return items
    .map((item) => ({ item, keys: keysOf(item) }))
    .sort(compare)
    .map(({ item }) => item);
}
