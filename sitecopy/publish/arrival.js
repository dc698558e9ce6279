// Decides what a reader who opens an address is to see. A static server ignores the query, and a
// host's rules answer only what they know, so the file that has come may be another address's.

/**
 * `address` is the page's old one, and `file` its href if that is a made-up name. `query` says who
 * can answer a query: "script" or "nobody", where that is known. A file of ours that stands at an
 * old address has a `target`, or is a `notice`.
 */
const served = ownScript.dataset;

/** Hosts add or drop a final slash and ".html". */
function isSameFile(href, other) {
  const plain = (each) =>
    unescaped(new URL(each, BASE).pathname).replace(/(?:\/index)?\.html$|\/$/, "");
  return new URL(href, BASE).origin === location.origin && plain(href) === plain(other);
}

function leaveFor(href) {
  location.replace(href.includes("#") ? href : href + location.hash);
}

/** The archive's search, for an address of the old site's. */
function searchFor(path, query) {
  const fields = [...new URLSearchParams(query)];
  for (const [name, words] of fields.length ? fields : [["", ""]]) {
    for (const each of endings(path)) {
      const key = `${settings.searches}${unescaped(each)}?${unescaped(encodeURIComponent(name))}`;
      const [href] = inTable(settings.pages, key) ?? [];
      if (href) return `${href}?${new URLSearchParams({ q: words })}`;
    }
  }
  return undefined;
}

function arriveAtNotice(here) {
  const told = new URLSearchParams(here.startsWith(settings.missing) ? location.search : "");
  const wanted = told.get("page") ?? here + location.search;
  const [, path, query] = wanted.match(/^([^?]*)(.*)/s);
  const href = pageAt(path, query)?.href ?? searchFor(path, query);
  if (href && !isSameFile(href, location.href)) return leaveFor(href);
  addEventListener("DOMContentLoaded", () => explain(path, query, told.get("why")));
}

/** Whether the query is one that only the old server could have answered. */
function needsServer(fields) {
  if (served.target) return true;
  // The page's own scripts may keep their state in the address.
  const isAgain = /reload|back/.test(performance.getEntriesByType("navigation")[0]?.type);
  if (served.query === "script" || isAgain) return false;
  const names = fields.map((field) => field.split("=")[0]);
  if (names.some((name) => settings.parameters.includes(name))) return true;
  if (window !== top || URL.parse(document.referrer)?.origin === location.origin) return false;
  if (served.query !== "nobody") warnUnlessRead(names, location.search);
  return served.query === "nobody";
}

/** Where the query leads, if not to this page. */
function meantByQuery(here) {
  const query = location.search;
  const fields = fieldsOf(query);
  const file = served.file && new URL(served.file, BASE);
  const isAtFile = file && isSameFile(file, location.href);
  if (isAtFile && `${fieldsOf(file.search)}` === `${fields}`) return undefined;
  const isOwn = served.address && (isAtFile || isSameFile(served.address, location.href));
  const path = isOwn ? ownPath(new URL(served.address, BASE)) : here;
  const href = pageAt(path, query)?.href;
  if (href) return isSameFile(href, file ?? location.href) ? undefined : href;
  if (!fields.length) return undefined;
  const search = served.query !== "script" && searchFor(path, query);
  return search || (needsServer(fields) ? noticeFor(path, query) : undefined);
}

function arrive() {
  // A plain server adds a slash to index.php, which is a directory here.
  const here = (ownPath(location) ?? "").replace(/(?<=\.(?:php|aspx?|jsp|cgi|cfm))\/$/, "");
  if (served.notice) return arriveAtNotice(here);
  const href = (location.search && meantByQuery(here)) || served.target;
  if (href) return leaveFor(href);
  if (!served.address) return;
  // The page's scripts know it by its old address, and resolve their URLs against that.
  const query = served.address.includes("?") ? "" : location.search;
  history.replaceState(history.state, "", served.address + query + location.hash);
}

arrive();
