// The file's search page, from an index of its own pages.

async function showResults(root, query) {
  const [field, status, list] = ["input", "[role=status]", "#listed"].map((selector) =>
    root.querySelector(selector),
  );
  const folded = root.querySelector("details");
  field.value = query;
  document.title = `${query} – Search`;
  const head = await load("head.js");
  const { listed, repeats } = await find(head, new Words(head.rules).terms(query));
  const item = (number) => {
    const [href, address, title] = index.pages[number];
    const link = element("a", { href, dir: "auto" }, title || address);
    return element("li", {}, link, element("small", {}, address));
  };
  const amount = listed.length > 1 ? `${listed.length} pages have` : "1 page has";
  status.textContent = `${listed.length ? amount : "No page has"} “${query}”.`;
  list.replaceChildren(...listed.map(item));
  folded.hidden = !repeats.length;
  folded.lastElementChild.replaceChildren(...repeats.map(item));
}
