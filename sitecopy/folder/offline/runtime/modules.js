// ES modules, which a browser refuses to load from file:, run from blobs.

/** The scripts that must wait for this file to run them have this before their type. */
const HELD = "sitecopy/";

const importMaps = [];
/** By URL, a promise of {url, body, imports}. */
const fetched = new Map();
/** By URL after redirects, the blob URL to import. */
const linked = new Map();
/** The URLs of the modules that close a circle and are in no import map yet. */
const circular = new Set();
let lateCirclesLinked;
let circlesClosed;

function mapped(specifier, table, base) {
  let best;
  for (const [written, target] of Object.entries(table ?? {})) {
    const name = asUrl(written, base) || written;
    const fits = name === specifier || (name.endsWith("/") && specifier.startsWith(name));
    if (fits && name.length > (best?.name.length ?? 0)) best = { name, target };
  }
  if (!best) return "";
  // The page's rewriting may have turned the target into the name of a file.
  const target = best.name === specifier && lookup(best.target).entry?.url;
  return target || absolute(best.target, base) + specifier.slice(best.name.length);
}

function asUrl(specifier, base) {
  return /^(\.{0,2}\/|[a-z][a-z\d+.-]*:)/i.test(specifier) ? absolute(specifier, base) : "";
}

/** HTML standard, "resolve a module specifier". */
function resolveSpecifier(specifier, importer) {
  for (const script of document.querySelectorAll(`script[type="${HELD}importmap"]`)) {
    if (!importMaps.some((known) => known.script === script)) {
      importMaps.push({ ...JSON.parse(script.text), script, base: baseUrl() });
    }
  }
  const url = asUrl(specifier, importer);
  for (const { imports, scopes = {}, base } of importMaps) {
    const tables = Object.keys(scopes)
      .filter((scope) => importer.startsWith(absolute(scope, base)))
      .sort((one, other) => absolute(other, base).length - absolute(one, base).length)
      .map((scope) => scopes[scope]);
    for (const table of [...tables, imports]) {
      const target = mapped(url || specifier, table, base);
      if (target) return target;
    }
  }
  if (!url) throw new TypeError(`Failed to resolve module specifier "${specifier}"`);
  return url;
}

function describe(body) {
  const imports = new Map();
  for (const { specifier } of body.pieces ?? []) {
    if (specifier !== undefined) imports.set(specifier, resolveSpecifier(specifier, body.url));
  }
  return { url: body.url, body, imports };
}

function fetchModule(url) {
  const load = async () => {
    const find = ({ entry }) => withBody(entry, (body) => body);
    const body = await whenFound(url, { anyQuery: true }, find);
    if (body) return describe(body);
    if (/^(https?|file):/.test(url)) reportMissing(url);
    if (isOwnSite(url)) throw new TypeError(`Failed to fetch the module ${url}`);
    return { url, imports: new Map() };
  };
  if (!fetched.has(url)) fetched.set(url, load());
  return fetched.get(url);
}

async function fetchGraph(module, graph) {
  const fresh = [...new Set(module.imports.values())].filter((url) => !graph.has(url));
  for (const url of fresh) graph.set(url, null);
  await Promise.all(
    fresh.map(async (url) => {
      const dependency = await fetchModule(url);
      graph.set(url, dependency);
      await fetchGraph(dependency, graph);
    }),
  );
  return graph;
}

/** A script's text, with `rename(specifier)` in place of each static import's specifier. */
function sourceOf({ pieces }, rename) {
  const text = (piece) =>
    piece.specifier === undefined ? (piece.now ?? piece) : JSON.stringify(rename(piece.specifier));
  return pieces.map(text).join("");
}

/**
 * Turn a module into a blob, after those that it imports. An import that closes a circle names
 * a blob that does not exist yet, so it alone goes through an import map.
 */
function link(module, graph, open) {
  if (!module.body) return module.url;
  if (linked.has(module.url)) return linked.get(module.url);
  if (open.has(module.url)) {
    circular.add(module.url);
    return `sitecopy:${module.url}`;
  }
  let blob = null;
  if (module.body.pieces) {
    if (!module.inline) open.add(module.url);
    const rename = (specifier) => link(graph.get(module.imports.get(specifier)), graph, open);
    const source = `${sourceOf(module.body, rename)}\n//# sourceURL=${module.url}`;
    blob = new Blob([source], { type: "text/javascript" });
  }
  const address = URL.createObjectURL(blob ?? blobOf(module.body));
  if (!module.inline) linked.set(module.url, address);
  return address;
}

async function linkGraph(module) {
  return link(module, await fetchGraph(module, new Map()), new Set());
}

/** The module's blob URL, which can be imported after `closeCircles`. */
async function prepare(module) {
  lateCirclesLinked ??= Promise.allSettled(
    lateCircles.map((url) => fetchModule(url).then(linkGraph)),
  );
  await lateCirclesLinked;
  return linkGraph(module);
}

function closeCircles() {
  const urls = [...circular];
  circular.clear();
  if (urls.length) {
    const names = Object.fromEntries(urls.map((url) => [`sitecopy:${url}`, linked.get(url)]));
    circlesClosed = addImportMap(names).then((isTaken) => isTaken || reloadWithCircles(urls));
  }
  return circlesClosed;
}

/** A URL that the browser will import in place of the module at `url`. */
async function moduleAddress(url) {
  const address = await prepare(await fetchModule(url));
  await closeCircles();
  return address;
}

/** Stands for `import(specifier)` in the script at `importer`, or in the page if that is null. */
async function dynamicImport(importer, specifier, options) {
  const url = resolveSpecifier(`${specifier}`, importer ?? baseUrl());
  return import(await moduleAddress(url), options);
}

/** Stands for `import.meta`. */
function importMeta(importer) {
  const url = importer ?? baseUrl();
  return { url, resolve: (specifier) => resolveSpecifier(specifier, url) };
}

async function heldAddress(held) {
  const source = held.getAttribute("src");
  if (held.type === `${HELD}defer`) return source;
  if (source !== null) return prepare(await fetchModule(absolute(source)));
  const pieces = JSON.parse(held.getAttribute("sitecopy-pieces"));
  return prepare({ ...describe({ url: baseUrl(), pieces }), inline: true });
}

async function runHeld(held, address) {
  const script = document.createElement("script");
  for (const { name, value } of held.attributes) {
    if (!/^(src|type|sitecopy-.*)$/.test(name)) script.setAttributeNode(attribute(name, value));
  }
  if (held.type === `${HELD}module`) script.type = "module";
  script.src = await address;
  await new Promise((resolve) => {
    script.addEventListener("load", resolve);
    script.addEventListener("error", resolve);
    held.replaceWith(script);
  });
}

function attribute(name, value) {
  return Object.assign(document.createAttribute(name), { value });
}

/**
 * Run the page's modules and deferred scripts in order once it is parsed. They expect to come
 * before DOMContentLoaded and load, so those events are held back until they are through.
 */
function installModules() {
  let running = false;
  let loadIsDue = false;
  const holdLoad = (event) => {
    if (!running || event.target !== document) return;
    event.stopImmediatePropagation();
    loadIsDue = true;
  };
  const start = async (event) => {
    const held = [...document.querySelectorAll(`[type="${HELD}module"], [type="${HELD}defer"]`)];
    if (!held.length) return;
    event.stopImmediatePropagation();
    running = true;
    Object.defineProperty(document, "readyState", { configurable: true, value: "interactive" });
    const addresses = held.map(heldAddress);
    // All of them first, so that one import map serves. A failure is reported below, in its turn.
    await Promise.allSettled(addresses);
    await closeCircles()?.catch(reportError);
    for (const [index, script] of held.entries()) {
      await runHeld(script, addresses[index]).catch(reportError);
    }
    running = false;
    document.dispatchEvent(new Event("DOMContentLoaded", { bubbles: true }));
    delete document.readyState;
    if (loadIsDue) {
      document.dispatchEvent(new Event("readystatechange"));
      dispatchEvent(new Event("load"));
    }
  };
  addEventListener("DOMContentLoaded", start, { capture: true, once: true });
  addEventListener("load", holdLoad, { capture: true });
}
