// Looks the old site's addresses up in the published tables.
// addresses.py and runtime.py work out the same keys.

const ownScript = document.currentScript;
const BASE = location.origin + settings.basePath;
const IGNORED = new RegExp(`^(?:${settings.ignored})=`, "i");
const openRequest = XMLHttpRequest.prototype.open;
const shards = new Map();
ownScript.remove();

/** The path below the base that a URL of the old site or the new one stands for, else null. */
function ownPath({ origin, pathname }) {
  const isNew = origin === location.origin || origin === settings.origin;
  if (isNew && pathname.startsWith(settings.basePath)) {
    return pathname.slice(settings.basePath.length);
  }
  const isOwn = (isNew || settings.origins.includes(origin)) && pathname.startsWith(settings.root);
  return isOwn ? pathname.slice(settings.root.length) : null;
}

function unescaped(text) {
  return text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

/** A script's setter cannot wait, so neither can this. */
function readShard(file) {
  try {
    const request = new XMLHttpRequest();
    openRequest.call(request, "GET", BASE + file, false);
    request.send();
    return new Map(JSON.parse(request.responseText));
  } catch {
    return new Map();
  }
}

function inTable({ directory, count }, key) {
  if (!count) return undefined;
  const hash = [...key].reduce((sum, each) => (sum * 31 + each.charCodeAt(0)) >>> 0, 0);
  const file = `${directory}${hash % count}.json`;
  if (!shards.has(file)) shards.set(file, readShard(file));
  return shards.get(file).get(key);
}

const unescapedQuery = (text) => unescaped(text.replaceAll("+", " "));

/** Those of a query's fields that may choose a page, unescaped and in one order. */
function fieldsOf(query) {
  const fields = query.slice(1).split("&").map(unescapedQuery);
  return fields.filter((field) => field && !IGNORED.test(field)).sort();
}

const keyOf = (path, fields) => unescaped(path) + (fields.length ? `?${fields.join("&")}` : "");

/** The entry for an address as it is written, or else for one that means the same. */
function lookUp(table, path, query) {
  const exact = inTable(table, unescaped(path) + unescapedQuery(query));
  return exact ?? inTable(table, keyOf(path, fieldsOf(query)));
}
