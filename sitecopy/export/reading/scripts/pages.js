// Shows the page that the address names: `#page-3`, or `#page-3/fragment`. Any address that does
// not begin so is a fragment of the first page, which is this document's own markup.

const roots = new Map([["page-1", document.documentElement]]);

function expand(text) {
  return text.replace(/sitecopy-(?:file|sheet):[0-9a-f]{20}/g, (token) =>
    token in files ? expand(files[token]) : token,
  );
}

function rootOf(name) {
  if (!roots.has(name)) {
    const markup = expand(pages[name]);
    const parsed =
      Document.parseHTMLUnsafe?.(markup) ?? new DOMParser().parseFromString(markup, "text/html");
    roots.set(name, parsed.documentElement);
  }
  return roots.get(name);
}

function decoded(fragment) {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment; // a lone "%" stands for itself
  }
}

function elementAt(root, fragment) {
  const named = (id) => root.querySelector(`#${CSS.escape(id)}, [name="${CSS.escape(id)}"]`);
  return fragment ? (named(fragment) ?? named(decoded(fragment))) : null;
}

/** The name of the page and the fragment of it. No name is for a fragment of the first page. */
function placeOf(address) {
  const [, name, fragment = ""] = /^(page-[^/]*)(?:\/(.*))?$/s.exec(address) ?? [];
  if (name === "page-1" || name in pages) return [name, fragment];
  return name && !elementAt(rootOf("page-1"), address) ? ["page-missing", ""] : [null, address];
}

function show() {
  const [name, fragment] = placeOf(location.hash.slice(1));
  const root = rootOf(name ?? "page-1");
  closeMenus();
  if (root !== document.documentElement) {
    document.documentElement.replaceWith(root);
  } else if (!name) {
    return; // the browser finds the first page's fragments by itself
  }
  if (name === "page-search") showResults(root, decoded(fragment));
  const target = name !== "page-search" && elementAt(root, fragment);
  if (target) {
    target.scrollIntoView({ behavior: "instant" });
  } else {
    scrollTo({ top: 0, left: 0, behavior: "instant" });
  }
}

/** Also to the frames in it, each of which gets a new document whenever its page is shown. */
function listenTo(page) {
  page?.addEventListener("click", onClick);
  page?.addEventListener("submit", onSubmit);
  page?.addEventListener("change", onChange);
  page?.addEventListener("keydown", onKey);
  page?.addEventListener("load", onLoad, true);
  for (const frame of page?.querySelectorAll("iframe") ?? []) listenTo(frame.contentDocument);
}

function onLoad({ target }) {
  listenTo(target.contentDocument);
}

addEventListener("popstate", show);
listenTo(document);
show();
