// The reader's place in each entry of the history, so that back, forward and reload return to it.

const FOCUSABLE = ":is(a, button, input, select, summary, [tabindex])";
const ROWS_AT_A_TIME = 100; // More would make filtering lag.

history.scrollRestoration = "manual"; // The browser would scroll before the view is drawn.

let entry = null; // the id of the entry that is on the screen
const inView = (selector) => [...document.querySelectorAll(`main ${selector}`)];

function leaveEntry() {
  rememberPlace();
  entry = null;
}

function rememberPlace() {
  if (!entry) return;
  const place = {
    scroll: scrollY,
    tables: inView(".scroll").map((table) => [table.scrollLeft, table.scrollTop]),
    rows: inView(".more").map((button) => button.rowsShown()),
    open: inView("details").map((details) => details.open),
    focus: inView(FOCUSABLE).indexOf(document.activeElement),
  };
  try {
    sessionStorage.setItem(entry, JSON.stringify(place));
  } catch {
    // A browser that refuses storage returns to the top of the view.
  }
}

// Returns to the reader's place, if this entry has one.
function enterEntry() {
  if (!history.state) history.replaceState(`place ${Math.random()}`, "");
  entry = history.state;
  const place = storedPlace();
  if (!place) return;
  inView("details").forEach((details, index) => (details.open = place.open[index]));
  inView(".more").forEach((button, index) => button.showRows(place.rows[index]));
  inView(FOCUSABLE)[place.focus]?.focus({ preventScroll: true });
  inView(".scroll").forEach((table, index) => table.scrollTo(...(place.tables[index] ?? [0, 0])));
  scrollTo(0, place.scroll);
}

function storedPlace() {
  try {
    return JSON.parse(sessionStorage.getItem(entry));
  } catch {
    return null;
  }
}

// Draws the first `items` into `list`, and returns the button that draws more.
function paged(list, items, draw, atATime = ROWS_AT_A_TIME) {
  const button = h("button", { class: "more", click: showMore });
  button.rowsShown = () => list.children.length;
  button.showRows = (count = 0) => {
    list.append(...items.slice(button.rowsShown(), count).map(draw));
    button.textContent = `Show more (${number(items.length - button.rowsShown())} left)`;
    button.hidden = button.rowsShown() === items.length;
  };
  function showMore() {
    const first = button.rowsShown();
    button.showRows(first + ROWS_AT_A_TIME);
    list.children[first].querySelector(FOCUSABLE)?.focus();
  }
  button.showRows(atATime);
  return button;
}
