// A location and a history that show the page's original URL and lead to saved files.
//
// window.location cannot be replaced, so scripts are adapted to pass what they read through
// `read`, and what they assign through `owner` and `assigned`.

import { patchMethod, patchProperty } from "./patch.js";
import {
  absolute,
  address,
  baseUrl,
  hashOf,
  lookup,
  originalUrl,
  ownFile,
  page,
  whenFound,
  withoutHash,
  withoutQuery,
} from "./places.js";

const URL_PARTS = ["origin", "protocol", "host", "hostname", "port", "pathname", "search"];
/** A history entry's state is {[STAMP]: the URL shown, state: the script's own}. */
const STAMP = "sitecopyUrl";

const currentUrl = () => page.url + hashOf(location.href);

function go(reference, how = "assign") {
  const url = originalUrl(absolute(reference));
  if (!/^(https?|file):/.test(url)) return location[how](reference);
  if (hashOf(url) && withoutHash(url) === page.url) {
    return location[how](withoutHash(location.href) + hashOf(url));
  }
  whenFound(`${reference}`, { anyQuery: true }, (found) => location[how](address(found)));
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
export function read(value) {
  if (value === location) return shownLocation;
  return typeof value === "string" ? originalUrl(value) : value;
}

/** Wraps the `x` of `x.location = value`. */
export function owner(object) {
  if (object !== window && object !== document) return object;
  return Object.defineProperty({}, "location", { set: go });
}

/** Gives the value to store in `location = value`, where `location` may be a mere variable. */
export function assigned(target, value) {
  if (target !== location) return value;
  const found = lookup(`${value}`, { anyQuery: true });
  if (!found.pending && withoutHash(found.url) !== page.url) return address(found);
  // Any value starts a navigation, so this one goes nowhere and the real one comes after it.
  setTimeout(() => go(value));
  return "javascript:void 0";
}

function installHistory() {
  const stateOf = Object.getOwnPropertyDescriptor(History.prototype, "state").get.bind(history);
  const replaceState = history.replaceState.bind(history);
  const stamped = (state) => ({ [STAMP]: page.url, state });
  const unwrap = (state) => (state?.[STAMP] ? state.state : state);
  const restore = () => (page.url = stateOf()?.[STAMP] ?? page.url);

  restore();
  addEventListener("popstate", restore);
  patchProperty(History.prototype, "state", { get: unwrap });
  patchProperty(PopStateEvent.prototype, "state", { get: unwrap });

  for (const name of ["pushState", "replaceState"]) {
    patchMethod(History.prototype, name, (native, state, title, reference) => {
      const url = reference == null ? currentUrl() : originalUrl(absolute(reference));
      if (name === "pushState") {
        if (!stateOf()?.[STAMP]) replaceState(stamped(stateOf()), "");
        if (withoutQuery(url) !== withoutQuery(page.url)) openSavedPage(url);
      }
      page.url = withoutHash(url);
      native(stamped(state), title, withoutHash(location.href) + hashOf(url));
    });
  }
}

/**
 * When the reader moves to a route that has a file of its own, open that file. The address bar
 * and a reload are then right, and the page does not depend on data that only a router asks for.
 */
function openSavedPage(url) {
  if (!navigator.userActivation?.isActive) return;
  queueMicrotask(() =>
    whenFound(url, { anyQuery: true }, (found) => {
      if (found.entry && found.entry.file !== ownFile) location.replace(address(found));
    }),
  );
}

export function installNavigation() {
  installHistory();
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
          return this.href.startsWith("file:") ? new URL(originalUrl(this.href))[part] : value;
        },
      });
    }
  }
  patchMethod(window, "open", (native, reference, ...rest) => {
    if (!reference) return native(reference, ...rest);
    const found = lookup(`${reference}`, { anyQuery: true });
    if (!found.pending) return native(address(found), ...rest);
    found.pending.then(() => window.open(reference, ...rest));
    return null;
  });
  // A file has no origin that a message could be addressed to.
  patchMethod(window, "postMessage", (native, message, target, ...rest) =>
    native(message, target === shownLocation.origin ? "*" : target, ...rest),
  );
}
