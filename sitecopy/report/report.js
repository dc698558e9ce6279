// The table of all URLs. Only one page of rows is in the document, so any number stays quick.

const PAGE_SIZE = 100;
const OUTCOME_NAMES = { refused: "left out" };
const ORDERS = {
  url: (a, b) => (a.url < b.url ? -1 : 1),
  size: (a, b) => (b.size ?? -1) - (a.size ?? -1),
};

const byId = (id) => document.getElementById(id);
const folder = JSON.parse(byId("folder").textContent);
const labels = Array.from(document.querySelectorAll("#urls th"), (cell) => cell.textContent);
const rows = [];
for (const script of document.querySelectorAll("script.rows")) {
  for (const [url, outcome, status, type, size, path, note, title] of JSON.parse(script.text)) {
    rows.push({ url, outcome, status, type, size, path, note, title, words: null });
  }
  script.remove();
}
let found = rows;
let first = 0;

function formatSize(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 4);
  const unit = ["B", "kB", "MB", "GB", "TB"][power];
  return `${(size / 1000 ** power).toFixed(power ? 1 : 0)} ${unit}`;
}

function readable(url) {
  try {
    return url.includes("%") ? decodeURI(url) : "";
  } catch {
    return "";
  }
}

function wordsOf(row) {
  const { url, outcome, status, type, note, title } = row;
  const parts = [url, readable(url), outcome, OUTCOME_NAMES[outcome], status, type, note, title];
  return (row.words ??= parts.join(" ").toLowerCase());
}

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function rowElement({ url, outcome, status, type, size, path, note, title }) {
  const href = path && folder + path.split("/").map(encodeURIComponent).join("/");
  const small = [title, note].filter(Boolean).map((line) => element("small", {}, line));
  const tag = element("span", { className: `tag ${outcome}` }, OUTCOME_NAMES[outcome] ?? outcome);
  const cells = [
    element("td", {}, href ? element("a", { href }, url) : url, ...small),
    element("td", {}, tag),
    element("td", { className: "number" }, status),
    element("td", {}, type),
    element("td", { className: "number" }, size !== null && formatSize(size)),
  ];
  cells.forEach((cell, column) => (cell.dataset.label = labels[column]));
  return element("tr", {}, ...cells);
}

function show(start) {
  first = start;
  const last = Math.min(first + PAGE_SIZE, found.length);
  const [from, to, total] = [first + 1, last, found.length].map((n) => n.toLocaleString("en"));
  document
    .querySelector("#urls tbody")
    .replaceChildren(...found.slice(first, last).map(rowElement));
  byId("count").textContent = found.length ? `${from} to ${to} of ${total}` : "No URL matches.";
  // Not `disabled`, which would take the keyboard's focus away.
  byId("previous").ariaDisabled = first === 0;
  byId("next").ariaDisabled = last === found.length;
}

function filter() {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const outcome = byId("outcome").value;
  const order = ORDERS[byId("order").value];
  found = rows.filter(
    (row) =>
      (!outcome || row.outcome === outcome) && terms.every((term) => wordsOf(row).includes(term)),
  );
  if (order) found.sort(order);
  show(0);
}

function turn(step) {
  const start = first + step * PAGE_SIZE;
  if (start >= 0 && start < found.length) show(start);
}

const counts = new Map();
for (const { outcome } of rows) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
for (const [outcome, count] of counts) {
  const label = `${OUTCOME_NAMES[outcome] ?? outcome} (${count.toLocaleString("en")})`;
  byId("outcome").append(new Option(label, outcome));
}
const form = document.querySelector("#urls form");
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
filter();
