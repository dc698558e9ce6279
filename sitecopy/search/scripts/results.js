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

async function pageOf(head, number) {
  const shard = head.pages.findLastIndex((first) => first <= number);
  const rows = await load(`pages/${shard}.js`);
  const [href, address, title, text] = rows[number - head.pages[shard]];
  return { href, address, title, text };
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

const pagesHave = (count) => (count > 1 ? `${count} pages have` : "1 page has");

/** Keeps where the reader is in this entry of the history, for Back. */
function remember(changes) {
  try {
    history.replaceState({ ...history.state, ...changes }, "");
  } catch {
    // A browser may ration these calls.
  }
}

async function search(query) {
  document.title = `${query} – ${document.title}`;
  status.textContent = "Searching…";
  const head = await load("head.js");
  const words = new Words(head.rules);
  const terms = words.terms(query);
  const { listed, repeats } = await find(head, terms);
  const found = [...listed, ...repeats];
  const linkAt = (place) => list.children[place]?.firstChild;

  async function showUpTo(count) {
    const numbers = found.slice(0, count);
    const pages = await Promise.all(numbers.map((number) => pageOf(head, number)));
    const added = pages.slice(list.children.length);
    list.append(
      ...added.map((page) => result(page, (text) => words.places(text, terms, isPrefix))),
    );
    const shown = list.children.length;
    more.hidden = shown === found.length;
    more.textContent =
      shown === listed.length
        ? `Show ${repeats.length} more, with it in repeated or hidden text`
        : "More results";
  }

  const nextStop = (shown) =>
    Math.min(shown + AT_A_TIME, shown < listed.length ? listed.length : found.length);

  async function showMore() {
    const shown = list.children.length;
    await showUpTo(nextStop(shown));
    remember({ shown: list.children.length });
    linkAt(shown).focus();
  }

  const { shown, top, left } = history.state ?? {};
  await showUpTo(shown ?? nextStop(0));
  status.textContent = `${found.length ? pagesHave(listed.length) : "No page has"} “${query}”.`;
  if (top !== undefined) {
    linkAt(left)?.focus({ preventScroll: true });
    scrollTo(0, top);
  }
  more.onclick = () => showMore().catch(fail);
  list.onclick = ({ target }) =>
    remember({ top: scrollY, left: [...list.children].indexOf(target.closest("li")) });
}

function fail(error) {
  status.textContent = `The search cannot be done: ${error.message}.`;
}

field.value = new URLSearchParams(location.search).get("q") ?? "";
if (field.value.trim()) search(field.value.trim()).catch(fail);
else field.focus();
