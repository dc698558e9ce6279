// The search page. A site's text only ever goes into text nodes.

const AT_A_TIME = 20;
const BEFORE = 60;
const SNIPPET = 220;
const MOST_PLACES = 200;

const [field, status, list, more] = ["q", "status", "results", "more"].map((id) =>
  document.getElementById(id),
);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function marked(text, places, from = 0, to = text.length) {
  const nodes = [];
  for (const { start, end } of places.filter(({ end }) => end <= to)) {
    if (end <= from) continue;
    const unmarked = text.slice(from, Math.max(from, start));
    nodes.push(unmarked, element("mark", {}, text.slice(from + unmarked.length, end)));
    from = end;
  }
  return [...nodes, text.slice(from, to)];
}

/** The first stretch of the text that has the most of the terms. */
function snippet(text, places) {
  let [best, most] = [0, 0];
  for (const { start } of places.slice(0, MOST_PLACES)) {
    const near = places.filter((place) => place.start >= start && place.end < start + 2 * BEFORE);
    const count = new Set(near.map((place) => place.term)).size;
    if (count > most) [best, most] = [start, count];
  }
  let from = Math.max(0, best - BEFORE);
  if (from) from += text.slice(from, best).indexOf(" ") + 1;
  const to = from + SNIPPET;
  return [from ? "…" : "", ...marked(text, places, from, to), to < text.length ? "…" : ""];
}

function result({ href, address, title, text }, placesIn) {
  const name = title || address || href;
  return element(
    "li",
    {},
    element("a", { href, dir: "auto" }, ...marked(name, placesIn(name))),
    element("small", {}, address),
    element("p", { dir: "auto" }, ...snippet(text, placesIn(text))),
  );
}

async function search(query) {
  status.textContent = "Searching…";
  const head = await load("head.js");
  const words = new Words(head.rules);
  const terms = words.terms(query);
  const found = await find(head, terms);
  const showMore = async () => {
    more.hidden = true;
    const numbers = found.slice(list.children.length, list.children.length + AT_A_TIME);
    const pages = await Promise.all(numbers.map((number) => pageOf(head, number)));
    list.append(
      ...pages.map((page) => result(page, (text) => words.places(text, terms, isPrefix))),
    );
    more.hidden = list.children.length === found.length;
  };
  more.onclick = () => showMore().catch(fail);
  await showMore();
  const amount = found.length > 1 ? `${found.length} pages have` : "1 page has";
  status.textContent = `${found.length ? amount : "No page has"} “${query}”.`;
}

function fail(error) {
  status.textContent = `The search cannot be done: ${error.message}.`;
}

field.value = new URLSearchParams(location.search).get("q") ?? "";
if (field.value.trim()) search(field.value.trim()).catch(fail);
else field.focus();
