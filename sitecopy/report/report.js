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
const FILTERS = ["search", "outcome", "gap", "rule", "order"];

function* data(name) {
  for (const script of document.querySelectorAll(`script.${name}`)) {
    yield* JSON.parse(script.text);
    script.remove();
  }
}

const rows = Array.from(
  data("rows"),
  ([url, outcome, status, type, size, path, note, title, referrer, rule]) => {
    return { url, outcome, status, type, size, path, note, title, referrer, rule };
  },
);
const byUrl = new Map(rows.map((row) => [row.url, row]));
const gaps = Array.from(data("gaps"), ([gap, url, note, referrer, command]) => {
  return { size: null, ...byUrl.get(url), gap, url, note, referrer, command };
});
let found = rows;
let first = 0;

function formatSize(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 4);
  const unit = ["B", "kB", "MB", "GB", "TB"][power];
  return `${(size / 1000 ** power).toFixed(power ? 1 : 0)} ${unit}`;
}

// Letters of other scripts in place of their escapes. What is invisible stays escaped.
function readable(text) {
  return text.replace(/(%[89a-f][\da-f])+/gi, (escapes) => {
    try {
      const letters = decodeURIComponent(escapes);
      return /[\p{C}\p{Z}]/u.test(letters) ? escapes : letters;
    } catch {
      return escapes;
    }
  });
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

function copyButton(code) {
  const button = element("button", { type: "button", className: "copy" }, "Copy");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  return button;
}

function rowElement({ url, outcome, status, type, size, path, note, title, referrer, command }) {
  const href = path && folder + path.split("/").map(encodeURIComponent).join("/");
  const lines = [title, note, referrer && `Linked from ${referrer}`].filter(Boolean);
  const small = lines.map((line) => element("small", {}, readable(line)));
  if (command) {
    const code = element("code", { className: "command" }, command);
    small.push(element("small", { className: "step" }, code, copyButton(code)));
  }
  const name = OUTCOME_NAMES[outcome] ?? outcome;
  const tag = outcome && element("span", { className: `tag ${outcome}` }, name);
  const cells = [
    element("td", {}, href ? element("a", { href }, readable(url)) : readable(url), ...small),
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
  const count = found.length ? `${from} to ${to} of ${total}` : "No URL matches.";
  for (const pager of document.querySelectorAll(".pages")) {
    const [text, previous, next] = pager.children;
    text.textContent = count;
    // Not `disabled`, which would take the keyboard's focus away.
    previous.ariaDisabled = first === 0;
    next.ariaDisabled = last === found.length;
  }
}

function filter(start) {
  const [search, outcome, gap, rule, order] = FILTERS.map((id) => byId(id).value);
  const terms = search.toLowerCase().split(/\s+/).filter(Boolean);
  found = (gap ? gaps : rows).filter(
    (row) =>
      Object.entries({ outcome, gap, rule }).every(
        ([key, value]) => !value || row[key] === value,
      ) && terms.every((term) => wordsOf(row).includes(term)),
  );
  if (order) found.sort(ORDERS[order]);
  show(start < found.length ? start : 0);
}

// The view stands in the address, so that Back and a link both lead to it.
function remember() {
  const pairs = [...FILTERS.map((id) => [id, byId(id).value]), ["first", first]];
  history.replaceState(null, "", `#urls?${new URLSearchParams(pairs.filter(([, is]) => is))}`);
}

function recall() {
  if (!location.hash.startsWith("#urls?")) return filter(first);
  const view = new URLSearchParams(location.hash.slice("#urls?".length));
  for (const id of FILTERS) byId(id).value = view.get(id) ?? "";
  filter(Math.max(Number(view.get("first")) || 0, 0));
  byId("urls").scrollIntoView();
  byId("urls").focus({ preventScroll: true });
}

function turn(step) {
  const start = first + step * PAGE_SIZE;
  if (start < 0 || start >= found.length) return;
  show(start);
  remember();
  if (byId("urls").getBoundingClientRect().top < 0) byId("urls").scrollIntoView();
}

function offer(key, among) {
  const counts = new Map();
  for (const { [key]: value } of among) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const [value, count] of counts) {
    const label = `${OUTCOME_NAMES[value] ?? value} (${count.toLocaleString("en")})`;
    byId(key).append(new Option(label, value));
  }
  byId(key).parentElement.hidden = !counts.size;
}

offer("outcome", rows);
offer("gap", gaps);
offer("rule", rows);
for (const code of document.querySelectorAll(".command")) code.after(copyButton(code));
const form = document.querySelector("#urls form");
form.addEventListener("input", () => {
  filter(0);
  remember();
});
form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll(".pages button")) {
  button.addEventListener("click", () => turn(Number(button.dataset.step)));
}
addEventListener("hashchange", (event) => event.newURL.includes("#urls?") && recall());
recall();
