// The changes in the API between two releases, which report/page/api.py has worked out.

// Returns null unless the API of both releases was recorded.
function apiChanges(data, older, newer) {
  if (!data.releases.includes(older) || !data.releases.includes(newer)) return null;
  const has = (mask, release) => (BigInt(mask) >> BigInt(releases.indexOf(release))) & 1n;
  const changes = new Map();
  for (const [api, change, detail, from, to] of data.rows) {
    const text = `${api}: ${detail}`;
    if (has(from, older) && has(to, newer))
      changes.set(text, { api, change, detail, text, title: text, ops: opsNamed(api) });
  }
  return [...changes.values()];
}

function apiChangeList(changes) {
  if (changes.length === 0) return null;
  const list = h("ul");
  const item = ({ api, change, detail }) => h("li", {}, h("code", {}, api), ` ${detail} `, tag(change));
  return h(
    "details",
    { class: "api-changes", open: true },
    h("summary", {}, `API changes (${number(changes.length)})`),
    list,
    paged(list, changes, item, CHANGES_AT_FIRST),
  );
}
