// Leads the URLs that scripts build to the published files.

const WHOLE_URL = String.raw`(?<=^|[\s"'(=,])(?:https?:)?//`;
const FROM_ROOT = String.raw`(?<=^|["'(]|,\s?)/(?![*/])`;
const URLS = new RegExp(String.raw`(?:${WHOLE_URL}|${FROM_ROOT})[^\s"'<>()\\,]+`, "gi");

/** The file of an address that a plain server would not find, if the site has it. */
function moved(path, query) {
  const href = lookUp(settings.moves, path, query);
  return href && new URL(href, BASE).href;
}

function movedUrl(url) {
  const host = `${settings.hosts}${url.host.replace(/^\.|[^\w.-]/g, "_")}`;
  const href = moved(ownPath(url) ?? host + url.pathname, url.search);
  return href && (url.hash ? href.replace(/#.*|$/, url.hash) : href);
}

function rebased(url) {
  const path = ownPath(url);
  return path === null ? undefined : BASE + path + url.search + url.hash;
}

/** Values that need no change stay as they are, so that their types do too. */
function converted(value, convert) {
  const isReference = value instanceof URL || (typeof value === "string" && /^[^#]/.test(value));
  const url = isReference && URL.parse(value, document.baseURI);
  const href = url && /^https?:$/.test(url.protocol) && convert(url);
  return href && href !== url.href ? href : value;
}

/** The nearest saved size of a picture that the site lacks in this one, as a list of at most one. */
function otherSizes(url) {
  const { picture, width, mayDiffer } = sized(url);
  const sizes = mayDiffer && inTable(settings.moves, settings.sizes + picture);
  return sizes && !sizes.some(([, saved]) => saved === url) ? [nearestSize(width, sizes)] : [];
}

function standIns(url) {
  const path = ownPath(url);
  const old = path === null ? url.href : settings.origins[0] + settings.root + path + url.search;
  const parts = [...substitutesFor(old), ...otherSizes(old)].map((each) => new URL(each));
  return parts.length && !movedUrl(url) ? parts.map((each) => movedUrl(each) ?? rebased(each)) : [];
}

function local(value) {
  return converted(value, (url) => movedUrl(url) ?? rebased(url));
}

/** A script wants what the site lacks, perhaps for a form. search/scripts/submit.js may answer. */
function offerToForms(url, isNavigation) {
  const path = ownPath(url);
  if (path === null || path.startsWith(settings.own)) return;
  const detail = { url: settings.origin + settings.basePath + path + url.search, isNavigation };
  dispatchEvent(new CustomEvent("sitecopy-unsaved", { detail, cancelable: true }));
}

/** A link that was left pointing at the old host leads to what only that host has. */
function localPage(value, event) {
  const isLeft = (url) => event?.userInitiated && url.origin !== location.origin;
  return converted(value, (url) => {
    const href = movedUrl(url);
    if (!href && url.search) offerToForms(url, true);
    return href ?? (isLeft(url) ? undefined : rebased(url));
  });
}

new PerformanceObserver((list) => {
  for (const { name, initiatorType, responseStatus } of list.getEntries()) {
    const isScripts = ["fetch", "xmlhttprequest"].includes(initiatorType);
    if (isScripts && responseStatus >= 400) offerToForms(new URL(name), false);
  }
}).observe({ type: "resource" });

/** The site's own worker runs if it can. If it was not saved, the page must still start. */
function guardServiceWorker(container) {
  const register = container.register.bind(container);
  let giveUp;
  const imitated = new Promise((resolve) => (giveUp = resolve)).then(() => container.ready);
  const ready = Promise.race([container.ready, imitated]);
  Object.defineProperty(container, "ready", { configurable: true, value: ready });
  container.register = (reference, options) =>
    register(local(reference), options).catch(() => {
      imitateServiceWorker(BASE);
      giveUp();
      return container.register(reference, options);
    });
}

if (navigator.serviceWorker && !imitateServiceWorker(BASE, true))
  guardServiceWorker(navigator.serviceWorker);
installHooks({
  standIns,
  local,
  localAll: (text) => String(text).replace(URLS, (url) => local(url)),
  localPage,
  localHistory: (value) => converted(value, rebased),
});
