// Tells the reader what the archive lacks, and offers the nearest page that it has.

/** Each may cost a request. */
const MOST_GUESSES = 24;

function readable(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A server may have added a final slash, or a reader left it off. */
const endings = (path) => [path, path.endsWith("/") ? path.slice(0, -1) : `${path}/`];

/** The saved page at an address: {href, title}. */
function pageAt(path, query) {
  for (const each of endings(path)) {
    const [href, title] = lookUp(settings.pages, each, query) ?? [];
    if (href) return { href, title: title || readable(href) };
  }
  return undefined;
}

/** Ever shorter choices of the fields; where there are many, only the longest and the shortest. */
function fewerFields(fields) {
  const choices =
    2 ** fields.length > MOST_GUESSES
      ? [...fields.map((_, n) => fields.toSpliced(n, 1)), ...fields.map((field) => [field])]
      : fields.reduce((all, field) => all.flatMap((some) => [[...some, field], some]), [[]]);
  const some = choices.filter((choice) => choice.length).sort((a, b) => b.length - a.length);
  return [...some.slice(0, MOST_GUESSES), []];
}

/** The first saved page on dropping parameters, and then going up the path. */
function nearestPage(path, query) {
  const fields = query.slice(1).split("&").filter(Boolean);
  for (const some of fewerFields(fields)) {
    const page = pageAt(path, some.length ? `?${some.join("&")}` : "");
    if (page) return page;
  }
  const parent = path.replace(/[^/]*\/?$/, "");
  return path ? nearestPage(parent, "") : undefined;
}

/** The page of this site that the reader came from. */
function formerPage() {
  const url = URL.parse(document.referrer);
  const path = url?.origin === location.origin ? ownPath(url) : null;
  return path === null ? undefined : pageAt(path, url.search);
}

function noticeFor(path, query) {
  return `${BASE}${settings.missing}?${new URLSearchParams({ page: path + query })}`;
}

/** Fills in templates/notice.html. `why` is one of the keys of `settings.reasons`. */
function explain(path, query, why) {
  const element = (id) => document.getElementById(id);
  const offer = (id, { href, title }) => {
    Object.assign(element(id).querySelector("a"), { href, textContent: title });
    element(id).hidden = false;
  };
  element("address").textContent = readable(settings.basePath + path + query);
  if (Object.hasOwn(settings.reasons, why)) element("why").textContent = settings.reasons[why];
  const [former, nearest] = [formerPage(), nearestPage(path, query)];
  if (former) offer("former", former);
  if (nearest && nearest.href !== former?.href) offer("nearest", nearest);
  const old = settings.origins[0] + settings.root + path + query;
  if (why === "unsaved" && !settings.origins.includes(settings.origin)) {
    offer("old", { href: old, title: readable(old) });
  }
  if (why === "excluded" && !query) {
    // The site's owner may have put it there by other means.
    const own = BASE + path;
    fetch(own, { method: "HEAD" }).then(({ ok }) => ok && location.replace(own + location.hash));
  }
}

/** Says so on the page itself, unless its scripts ask for each of these parameters. */
function warnUnlessRead(names, query) {
  const unread = new Set(names);
  for (const method of ["get", "getAll", "has", "delete"]) {
    wrap(URLSearchParams.prototype, method, 0, (name) => (unread.delete(name), name));
  }
  const warn = () => {
    if (!unread.size) return;
    const [bar, close] = [document.createElement("div"), document.createElement("button")];
    Object.assign(bar, { id: "sitecopy-notice", role: "status", lang: "en", dir: "ltr" });
    bar.style.cssText = `all: initial; position: fixed; inset: auto 0 0; z-index: 2147483647;
      padding: 0.75em 1em; background: #fff3cd; color: #332701; font: 16px/1.4 sans-serif;
      overflow-wrap: anywhere`;
    close.style.cssText = "all: revert; font: inherit; padding: 0.4em 1em";
    Object.assign(close, { textContent: "Close", onclick: () => bar.remove() });
    bar.append(`The address with ${readable(query)} was not archived. This is the nearest page. `);
    bar.append(close);
    document.documentElement.append(bar);
  };
  addEventListener("load", () => setTimeout(warn, 300));
}
