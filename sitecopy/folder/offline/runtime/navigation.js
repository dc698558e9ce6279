// A location and a history that show the page's original URL and lead to saved files.
//
// window.location cannot be replaced, so scripts are adapted to pass what they read through
// `read`, and what they assign through `owner` and `assigned`.

const URL_PARTS = ["origin", "protocol", "host", "hostname", "port", "pathname", "search"];

/** Where `go` last sent the browser, which needs no second look. */
let lastDestination;

function go(reference, how = "assign") {
  const url = originalUrl(absolute(reference));
  if (!/^(https?|file):/.test(url)) return location[how](reference);
  if (hashOf(url) && withoutHash(url) === page.url) {
    return location[how](withoutHash(location.href) + hashOf(url));
  }
  whenFound(`${reference}`, { anyQuery: true }, (found) => {
    if (!isFormsAnswer(found)) location[how]((lastDestination = destination(found)));
  });
}

function isFormsAnswer({ url, entry, query }) {
  return (!entry || !!query) && offerToForms(url, { isNavigation: true });
}

const shownLocation = {
  __proto__: Location.prototype,
  assign: (reference) => go(reference),
  replace: (reference) => go(reference, "replace"),
  reload: () => location.reload(),
  toString: currentUrl,
  ancestorOrigins: location.ancestorOrigins,
  get href() {
    return currentUrl();
  },
  set href(reference) {
    go(reference);
  },
  get hash() {
    return location.hash;
  },
  set hash(value) {
    location.hash = value;
  },
};
for (const part of URL_PARTS) {
  Object.defineProperty(shownLocation, part, {
    enumerable: true,
    get: () => new URL(page.url)[part],
    set(value) {
      go(Object.assign(new URL(currentUrl()), { [part]: value }).href);
    },
  });
}

/** Wraps each read of `location`, `x.location`, `x.href` and `x.src`. */
function read(value) {
  if (value === location) return shownLocation;
  return typeof value === "string" ? originalUrl(value) : value;
}

/** Wraps the `x` of `x.location = value` and of `{location: name} = x`, and in code.js of more. */
function owner(object) {
  if (object !== window && object !== document) return object;
  return new Proxy(
    {},
    {
      get: (_, name) => (name === "location" ? shownLocation : object[name]),
      set(_, __, reference) {
        go(reference);
        return true;
      },
    },
  );
}

/** Gives the value to store in `location = value`, where `location` may be a mere variable. */
function assigned(target, value) {
  if (target !== location) return value;
  const found = lookup(`${value}`, { anyQuery: true });
  if (!found.pending && withoutHash(found.url) !== page.url) {
    return isFormsAnswer(found) ? "javascript:void 0" : destination(found);
  }
  // Any value starts a navigation, so this one goes nowhere and the real one comes after it.
  setTimeout(() => go(value));
  return "javascript:void 0";
}

/** A link that a script made keeps its live address, but for the moment in which it is followed. */
function divertLink(event) {
  const link = event.composedPath().find((node) => /^(a|area)$/.test(node.localName));
  const href = link?.hasAttribute("sitecopy-href") && link.getAttributeNode("href");
  if (!href || link.hasAttribute("sitecopy-static") || !isWeb(href.value)) return;
  if (href.value.startsWith(root)) return; // the copy is on a server
  const live = href.value;
  href.value = missingPage + live;
  setTimeout(() => href.value === missingPage + live && (href.value = live));
}

/**
 * Code that was never adapted sends the browser to a path outside the copy, to a file that has
 * another name in it, to the live site, or to the web though the reader has pressed nothing.
 */
function catchStray(event) {
  const { url, sameDocument } = event.destination;
  const isScripts = !event.userInitiated && !event.sourceElement && !event.formData;
  const isNew = !sameDocument && /^(push|replace)$/.test(event.navigationType);
  let reference;
  if (url.startsWith(root)) {
    const file = withoutQuery(url);
    const isKnown = file === ownFile || byFile.has(file) || file.startsWith(support);
    if (isScripts && isNew && !isKnown && url !== lastDestination) reference = originalUrl(url);
  } else if (url.startsWith("file:///")) reference = url.slice("file://".length);
  else if (isWeb(url) && !event.userInitiated) {
    if (!navigator.userActivation.isActive || (isScripts && isOwnSite(url))) reference = url;
  }
  if (!event.cancelable || !reference || reference.startsWith(root)) return;
  event.preventDefault();
  go(reference, event.navigationType === "replace" ? "replace" : "assign");
}

function installNavigation() {
  for (const type of ["click", "auxclick"]) addEventListener(type, divertLink, true);
  window.navigation?.addEventListener("navigate", catchStray);
  patchProperty(Document.prototype, "domain", { get: () => shownLocation.hostname, set() {} });
  patchProperty(window, "origin", { get: () => shownLocation.origin });
  for (const name of ["URL", "documentURI"]) {
    patchProperty(Document.prototype, name, { get: originalUrl });
  }
  for (const name of ["oldURL", "newURL"]) {
    patchProperty(HashChangeEvent.prototype, name, { get: originalUrl });
  }
  Object.defineProperty(document, "baseURI", { configurable: true, get: baseUrl });
  for (const { prototype } of [HTMLAnchorElement, HTMLAreaElement]) {
    for (const part of URL_PARTS) {
      patchProperty(prototype, part, {
        get(value) {
          const isSaved = this.href.startsWith("file:") || this.href.startsWith(root);
          return isSaved ? new URL(originalUrl(this.href))[part] : value;
        },
      });
    }
  }
  patchMethod(window, "open", (native, reference, ...rest) => {
    if (!reference) return native(reference, ...rest);
    const found = lookup(`${reference}`, { anyQuery: true });
    if (!found.pending) return native(destination(found), ...rest);
    found.pending.then(() => window.open(reference, ...rest));
    return null;
  });
  // A file has no origin that a message could be addressed to.
  patchMethod(window, "postMessage", (native, message, target, ...rest) =>
    native(message, target === shownLocation.origin ? "*" : target, ...rest),
  );
}
