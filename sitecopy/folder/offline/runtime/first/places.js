// Where this page is on disk, where it was on the web, and the manifest that joins the two.

const tag = document.currentScript;
const realBase = Object.getOwnPropertyDescriptor(Node.prototype, "baseURI").get;
const nativeWrite = document.write.bind(document);
const isXhtml = document.contentType !== "text/html";
const nativeSetAttribute = Element.prototype.setAttribute;

/** Up to this many shards are all loaded before the page's first script. */
const EAGER_SHARDS = 8;
/** A query parameter whose value is a clock or a random number. */
const CACHE_BUSTER = /^([^=]*=)?(\d{10,}|0\.\d{6,})$/;
/** The parameter that names the function which a JSONP answer calls. */
const CALLBACK = /(?<=[?&](?:\w*callback|jsonp\w*|cb)=|=(?=jQuery\d+_\d))[a-z_$][\w$.]*(?=&|#|$)/i;
const settings = { ...tag.dataset };
const support = new URL(".", tag.src).href;
const root = new URL("..", support).href;
const ruffleFolder = `${support}ruffle/`;
const ownFile = location.href.replace(/[?#].*/s, "");
/** The URL that the page's scripts believe they are at, without its fragment. */
const page = { url: withQuery(settings.url, /^[^?#]*(\?[^#]*)?/.exec(location.href)[1]) };
const missingPage = `${support}missing.html?`;
const missingFrame = `${support}frame.html?`;
/** The URL that each blob stands in for. */
const standIns = new Map();
// A framework that takes over the whole document must not find an element that it did not make.
tag.remove();

let shards = [];
const byUrl = new Map();
const byLooseUrl = new Map();
const byJsonpUrl = new Map();
const byFile = new Map();
const guessed = new Map();

const baseUrl = () => settings.base ?? page.url;
const withoutHash = (url) => url.replace(/#.*/s, "");
const hashOf = (url) => url.slice(withoutHash(url).length);
const withoutQuery = (url) => url.replace(/[?#].*/s, "");
const currentUrl = () => page.url + hashOf(location.href);
const callbackOf = (url) => CALLBACK.exec(url)?.[0];
const isWeb = (url) => /^https?:/.test(url);
const isOwnSite = (url) => url.startsWith(new URL("/", settings.url).href);
const onDisk = (reference) => absolute(reference, realBase.call(document));

function absolute(reference, base = baseUrl()) {
  try {
    return new URL(reference, base).href;
  } catch {
    return "";
  }
}

/** `rest` is a query, a fragment or both. A lone "?" takes the URL's own query away. */
function withQuery(url, rest = "") {
  return rest ? new URL(rest, url).href.replace(/^([^?#]*)\?(?=#|$)/, "$1") : url;
}

/** Run one of the copy's support files: a classic script is all that file: lets a page read. */
function run(path) {
  return new Promise((resolve) => {
    const script = document.createElement("script");
    nativeSetAttribute.call(script, "src", support + path);
    script.onload = script.onerror = () => {
      script.remove();
      resolve();
    };
    (document.head ?? document.documentElement).append(script);
  });
}

/** The same, before the parser goes on. XHTML cannot do that, and has elements of its own for it. */
function runNow(path) {
  if (!isXhtml) nativeWrite(`<script src="${support}${path}"></script>`);
}

function shardOf(url) {
  return shards.findLast((shard) => shard.first <= url) ?? shards[0];
}

function receiveIndex(rows) {
  document.currentScript.remove();
  shards = rows.map(([first, name]) => ({ first, name, loaded: false }));
  const eager = shards.length <= EAGER_SHARDS ? shards : [shardOf(settings.url)];
  for (const shard of eager) {
    if (!isXhtml) runNow(`manifest/${shard.name}.js`);
    else if (shard.first) loadShard(shard);
  }
}

function loadShard(shard) {
  return (shard.loading ??= run(`manifest/${shard.name}.js`).then(() => (shard.loaded = true)));
}

function receiveShard(rows) {
  document.currentScript.remove();
  for (const [url, path, key, flags] of rows) {
    const entry = {
      url,
      key,
      file: new URL(path, root).href,
      wrapped: flags.includes("w"),
      adapted: flags.includes("a"),
    };
    byUrl.set(url, entry);
    if (url.includes("?")) byLooseUrl.set(loosen(url), entry);
    if (callbackOf(url)) byJsonpUrl.set(withoutCallback(url), entry);
    if (flags.includes("r")) continue;
    // Pages with the same bytes share a file, and only the query tells it which one it is.
    const twin = byFile.get(entry.file);
    if (twin && queryOf(twin.url) !== queryOf(url)) twin.shared = entry.shared = true;
    else entry.shared = twin?.shared;
    if (!twin || !url.includes("?")) byFile.set(entry.file, entry);
  }
  shardOf(rows[0][0]).loaded = true;
}

const queryOf = (url) => url.slice(withoutQuery(url).length);
const withoutCallback = (url) => loosen(url.replace(CALLBACK, ""));

function loosen(url) {
  const path = withoutQuery(url);
  const parameters = url.slice(path.length + 1).split("&");
  const query = parameters.filter((parameter) => !CACHE_BUSTER.test(parameter)).join("&");
  return query ? `${path}?${query}` : path;
}

/** A folder on disk and the URL prefix that it mirrors, as this page's own two names show. */
const mirror = (() => {
  const folders = ownFile.split("/").slice(0, -1);
  const segments = withoutQuery(settings.url).split("/").slice(0, -1);
  while (segments.length > 3 && segments.at(-1) === folders.at(-1)) {
    segments.pop();
    folders.pop();
  }
  return { folder: `${folders.join("/")}/`, prefix: `${segments.join("/")}/` };
})();

function likelyUrl(file) {
  return file.startsWith(mirror.folder) ? mirror.prefix + file.slice(mirror.folder.length) : "";
}

/** The web's name for a file of the copy; any other text comes back as it is. */
function originalUrl(text) {
  if (!text.startsWith(root)) return (text.startsWith("blob:") && standIns.get(text)) || text;
  const notice = [missingPage, missingFrame].find((start) => text.startsWith(start));
  if (notice) return text.slice(notice.length);
  const file = withoutQuery(text);
  const rest = text.slice(file.length);
  if (file === ownFile) return withQuery(page.url, rest);
  if (byFile.has(file)) return withQuery(byFile.get(file).url, rest);
  const guess = likelyUrl(file);
  if (!guess) return text;
  guessed.set(guess, file);
  return guess + rest;
}

/**
 * What the copy holds for a reference that a script made: {url, entry, query}, where `query` is
 * the part of the URL that the entry does not account for. While the answer depends on a shard
 * that is still on disk, {url, pending}: ask again once that promise settles.
 *
 * A script may also pass on a reference that it read from the rewritten page, so one that names
 * nothing on the web is tried as the name of a file.
 */
function lookup(reference, { anyQuery = false, anyCallback = false, anySize = false } = {}) {
  const url = originalUrl(absolute(reference));
  const wanted = withoutHash(url);
  const file = guessed.get(withoutQuery(url)) ?? withoutQuery(onDisk(reference));
  let resized;
  const attempts = [
    [wanted, () => byUrl.get(wanted)],
    ...extended(file, queryOf(wanted)).map((key) => [key, () => byUrl.get(key)]),
    [loosen(wanted), (key) => byUrl.get(key) ?? byLooseUrl.get(key)],
    [withoutCallback(wanted), (key) => anyCallback && callbackOf(wanted) && byJsonpUrl.get(key)],
    [withoutRouterStamp(wanted), (key) => byUrl.get(key)],
    ["", () => anySize && isWeb(wanted) && (resized = otherSize(wanted)).entry],
    [withoutQuery(wanted), (key) => anyQuery && byUrl.get(key), true],
    [likelyUrl(file), () => (anyQuery || !wanted.includes("?")) && byFile.get(file), true],
    // A router writes its base without the slash that the server would add.
    [`${wanted}/`, (key) => anyQuery && byUrl.get(key)],
  ];
  for (const [key, find, queryLeft] of attempts) {
    const entry = find(key);
    if (entry) {
      return { url, entry, query: queryLeft ? wanted.slice(withoutQuery(wanted).length) : "" };
    }
    if (resized?.pending) return { url, pending: resized.pending };
    const shard = isWeb(key) && shardOf(key);
    if (shard && !shard.loaded) return { url, pending: loadShard(shard) };
  }
  return { url };
}

/** The URLs that a script may mean by a rewritten link to which it has added a query. */
function extended(file, query) {
  const url = query && byFile.get(file)?.url;
  return url
    ? [`${url}${url.includes("?") ? "&" : "?"}${query.slice(1)}`, withQuery(url, query)]
    : [];
}

/** Call `use` with the final answer of `lookup`: at once if it can be, else in a promise. */
function whenFound(reference, options, use) {
  const found = lookup(reference, options);
  return found.pending ? found.pending.then(() => whenFound(reference, options, use)) : use(found);
}

/** What to hand to the browser for a result of `lookup`: the saved file, or else the web. */
function address({ url, entry, query }) {
  if (!entry) return url;
  return entry.file + (query || (entry.shared ? queryOf(entry.url) || "?" : "")) + hashOf(url);
}

/** The same for a place that the reader goes to, who is asked before leaving the copy. */
function destination(found) {
  return !found.entry && isWeb(found.url) ? missingPage + found.url : address(found);
}

/** A script wants what the copy lacks. True if search/scripts/submit.js answers in its place. */
function offerToForms(url, { isNavigation }) {
  const detail = { url, isNavigation };
  return !dispatchEvent(new CustomEvent("sitecopy-unsaved", { detail, cancelable: true }));
}
