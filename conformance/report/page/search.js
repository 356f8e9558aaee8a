// The rules of search, which are stated in record/search.py. The browser tests hold the two together.

const opsByName = new Map(Object.entries(run.ops_by_name));

const plainName = (api) =>
  api
    .split(".")
    .at(-1)
    .replace(/[^\p{L}\p{N}]/gu, "")
    .toLowerCase();
const squeezed = (text) => text.replace(/[-_]/g, "");

// The ops that a name stands for, in any spelling.
function opsNamed(word) {
  const name = plainName(word);
  const numbers = opsByName.get(name) ?? opsByName.get(name.replace(new RegExp(run.layer_suffix), "")) ?? [];
  return numbers.map((index) => run.ops[index]);
}

// Sorts the words of a query into those that name releases, those that name ops, and the others.
function parseQuery(text) {
  const query = { releases: [], ops: new Map(), fragments: [] };
  for (const word of text.toLowerCase().split(/\s+/).filter(Boolean)) {
    const named = releases.filter((release) => `${release.toLowerCase()}.`.startsWith(`${word}.`));
    if (named.length > 0) query.releases.push(named);
    else if (opsNamed(word).length > 0) query.ops.set(word, opsNamed(word));
    else query.fragments.push(word);
  }
  return query;
}

// An entry has a `text`, a `title` and `ops`. This leaves the query's releases aside.
function matchesWords(entry, query) {
  const text = squeezed(entry.text.toLowerCase());
  const isInTitle = (word) => entry.title.toLowerCase().split(/\W+/).includes(word);
  return (
    query.fragments.every((word) => text.includes(squeezed(word))) &&
    [...query.ops].every(([word, ops]) => overlap(ops, entry.ops) || isInTitle(word))
  );
}

const notTested = (name) => `${name} is not tested in this run, so nothing is known of it.`;

// Why a search found nothing, where the reason is a name that the run does not have.
function unknownWords(query, entries) {
  const isUnknown = (word) =>
    !entries.some((entry) => squeezed(entry.text.toLowerCase()).includes(squeezed(word)));
  return query.fragments.filter(isUnknown).map((word) => {
    if (/^\d+\.\d/.test(word)) return ` This run has no release ${word}.`;
    return ` If "${word}" is an API, it is not tested in this run.`;
  });
}
