// Tables with a column for each release.

const MANY_RELEASES = 10; // Above this, their names stand upright.

// `chosen` is the release to mark, and `above` are rows that go above the names.
function grid(corner, items, drawRow, { chosen = "", above = [] } = {}) {
  const names = releases.map((name) =>
    h("th", { scope: "col", class: name === chosen ? "release chosen" : "release" }, h("span", {}, name)),
  );
  const head = h("thead", {}, above, h("tr", { class: "names" }, h("th", { scope: "col" }, corner), names));
  const body = h("tbody");
  const table = h("table", { class: releases.length > MANY_RELEASES ? "grid many" : "grid" }, head, body);
  return [scrolling(corner, table), paged(body, items, drawRow)];
}

const scrolling = (label, table) =>
  h("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, table);

// Where the columns do not fit, brings the chosen release into view, or else the newest.
function revealReleases() {
  for (const table of document.querySelectorAll(".grid")) {
    const frame = table.parentElement;
    const chosen = table.querySelector(".chosen");
    const labelWidth = table.querySelector(".names th").offsetWidth;
    const middle = (labelWidth + frame.clientWidth) / 2;
    frame.scrollLeft = chosen ? chosen.offsetLeft + chosen.offsetWidth / 2 - middle : frame.scrollWidth;
  }
}

// `states` has the `sign` and the `meaning` of each.
function legend(states) {
  const items = states.map(({ name, sign, meaning }) =>
    h("li", {}, h("span", { class: `cell ${name}`, "aria-hidden": "true" }, sign), meaning),
  );
  return h("ul", { class: "legend", "aria-label": "Legend" }, items);
}
