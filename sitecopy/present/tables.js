// Sorts a table when the reader presses a heading whose sorted view the copy lacks.

const columns = JSON.parse(document.currentScript.dataset.columns);
document.currentScript.remove(); // a framework must not find an element that it did not make

const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim();
const UNITS = "KMGT";

function asNumber(text) {
  const parts = /^[^\w-]{0,2}(-?\d[\d., ]*?) ?(?:([kKMGT])i?B?|B|bytes?|[^\w]{0,2})$/.exec(text);
  if (!parts) return NaN;
  // A mark before just three digits groups them, unless the number begins with a zero.
  const digits = parts[1].replace(/(?<!^-?0)[, ](?=\d{3}(?!\d))|\.(?=\d{3}[.,])/g, "");
  const power = parts[2] ? UNITS.indexOf(parts[2].toUpperCase()) + 1 : 0;
  return Number(digits.replace(",", ".")) * 1024 ** power;
}

function asDate(text, isDayFirst) {
  const numeric = /^(\d\d?)([./])(\d\d?)[./](\d\d(?:\d\d)?\b.*)/.exec(text);
  if (numeric && (isDayFirst || numeric[2] === ".")) {
    return Date.parse(`${numeric[3]}/${numeric[1]}/${numeric[4]}`);
  }
  const date = numeric
    ? [text]
    : /(?:\d\d?[ -])?[A-Z][a-z]{2}[a-z]*[ -](?:\d\d?, )?\d{4}.*/.exec(text);
  return date ? Date.parse(date[0].replaceAll("-", " ")) : NaN;
}

/** For each cell a number, if one reading fits them all; else its text. Null for a blank one. */
function keysOf(cells) {
  const stated = (cell) =>
    cell.dataset.sortValue ?? cell.dataset.order ?? cell.querySelector("time[datetime]")?.dateTime;
  const texts = cells.map((cell) => stated(cell) ?? textOf(cell));
  const isBlank = (text) => !/[\p{L}\p{N}]/u.test(text);
  const isDayFirst = texts.some((text) => /^(1[3-9]|[23]\d)\//.test(text));
  // "3 days ago" has its date in a title.
  const title = (cell) => cell.title || (cell.querySelector("[title]")?.title ?? "");
  const readings = [
    (text) => asNumber(text),
    (text) => (/^\W*(?:\d|\w+ \d)/.test(text) ? asDate(text, isDayFirst) : NaN),
    (text, cell) => (/\d/.test(text) ? asDate(title(cell), isDayFirst) : NaN),
    (text) => text,
  ];
  return readings
    .map((read) => texts.map((text, n) => (isBlank(text) ? null : read(text, cells[n]))))
    .find((keys) => !keys.some(Number.isNaN));
}

/** The runs of rows between headings. A row that spans the table goes with the one above it. */
function runsUnder(heading) {
  const runs = [];
  let run;
  for (const row of [...heading.closest("table").rows].slice(heading.rowIndex + 1)) {
    const isData = row.querySelector(":scope > td") && !row.closest("tfoot");
    const isFull = row.cells.length === heading.cells.length;
    if (!isData || run?.[0][0].parentNode !== row.parentNode) run = undefined;
    if (isData && isFull && !run) runs.push((run = []));
    if (isData && isFull) run.push([row]);
    else run?.at(-1).push(row);
  }
  return runs;
}

function sortBy(cell, sign) {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  for (const run of runsUnder(cell.parentNode)) {
    const keys = keysOf(run.map(([row]) => row.cells[cell.cellIndex]));
    const order = [...run.keys()].sort((a, b) => {
      const [one, other] = [keys[a], keys[b]];
      if (one === null || other === null) return (one === null) - (other === null);
      return sign * (typeof one === "string" ? compare(one, other) : one - other);
    });
    const end = document.createComment("");
    run[0][0].before(end);
    end.replaceWith(...order.flatMap((n) => run[n]));
  }
}

const notes = new WeakMap();

/** The site may have had an order of its own, such as by rank, so the reader is told whose it is. */
function tell(table, link, direction) {
  if (!notes.has(table)) {
    notes.set(table, document.createElement("p"));
    notes.get(table).setAttribute("role", "status");
    table.before(notes.get(table));
  }
  const why = Object.assign(document.createElement("a"), { textContent: "the site's own order" });
  why.setAttribute("href", link.getAttribute("href"));
  const name = textOf(link.closest("th, td"));
  const start = `Sorted in this page by ${name}, ${direction}, since `;
  notes.get(table).replaceChildren(start, why, " was not saved.");
}

function onClick(event) {
  const link = event.target.closest?.("a[href]");
  const cell = link?.closest("th, td");
  const isHeading = cell && (cell.localName === "th" || cell.parentNode.rowIndex < 3);
  if (!isHeading || !columns.includes(textOf(link)) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const direction = cell.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
  for (const other of cell.parentNode.cells) other.removeAttribute("aria-sort");
  cell.setAttribute("aria-sort", direction);
  sortBy(cell, direction === "ascending" ? 1 : -1);
  tell(cell.closest("table"), link, direction);
}

addEventListener("click", onClick, true);
