/* global settings */
// Sends the URLs that a page's scripts build to the replay, as addresses.py places them.
// The server's content security policy stops whatever gets past this.

const HERE = new URL(document.currentScript.src).origin;
const ATTRIBUTES = /^(src|srcset|imagesrcset|href|xlink:href|poster|data|background|style)$/i;
const NAVIGATES = /^(a|area)$/i;
const URL_START = /(?<=^|[\s"'(=,])(?:https?:)?\/\/[^/\s"'<>()\\?#,]+/gi;
const held = new Set(settings.held);
document.currentScript.remove();

/** What a reference names on the original site, unless it is the replay's already. */
function original(reference) {
  const absolute = URL.parse(reference, settings.main);
  return absolute && absolute.host !== location.host ? absolute : null;
}

function prefixOf({ origin, protocol, host }) {
  const keepsPath = origin === settings.main && !location.pathname.startsWith("/_sitecopy/");
  return keepsPath ? HERE : `${HERE}/_sitecopy/${protocol.slice(0, -1)}/${host}`;
}

/** A URL in the replay. Other values stay as they are, so that their types do too. */
function local(value) {
  const url = /^\s*(https?:|\/\/)/i.test(value) && original(value);
  return url ? prefixOf(url) + url.pathname + url.search + url.hash : value;
}

/** The same for all URLs in a list, in CSS or in a tag, where only known hosts are safe to take. */
function localAll(text) {
  return String(text).replace(URL_START, (start) => {
    const url = original(start);
    return url && held.has(url.origin) ? prefixOf(url) : start;
  });
}

function localMarkup(markup) {
  if (typeof markup !== "string") return markup;
  return markup.replace(/<[a-z][^<>]*>/gi, (tag) => localAll(tag));
}

function wrap(owner, name, position, convert) {
  if (!owner[name]) return;
  const converted = (values) => values.map((v, at) => (at === position ? convert(v) : v));
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, values) => Reflect.apply(target, self, converted(values)),
    construct: (target, values, kind) => Reflect.construct(target, converted(values), kind),
  });
}

function wrapSetter(kind, name, convert) {
  const property = Object.getOwnPropertyDescriptor(kind.prototype, name);
  if (!property?.set) return;
  Object.defineProperty(kind.prototype, name, {
    ...property,
    set(value) {
      property.set.call(this, convert(value));
    },
  });
}

function wrapAttributes(name, position) {
  const set = Element.prototype[name];
  Element.prototype[name] = function (...values) {
    const attribute = values[position];
    if (ATTRIBUTES.test(attribute) && !NAVIGATES.test(this.localName)) {
      const convert = /srcset|style/i.test(attribute) ? localAll : local;
      values[position + 1] = convert(values[position + 1]);
    }
    return set.apply(this, values);
  };
}

wrap(window, "fetch", 0, local);
for (const name of ["Request", "EventSource", "Worker", "SharedWorker", "Audio"]) {
  wrap(window, name, 0, local);
}
wrap(window, "open", 0, (url) => (held.has(original(url)?.origin) ? local(url) : url));
wrap(window, "FontFace", 1, (source) => (typeof source === "string" ? localAll(source) : source));
wrap(XMLHttpRequest.prototype, "open", 1, local);
wrap(Navigator.prototype, "sendBeacon", 0, local);
wrap(History.prototype, "pushState", 2, local);
wrap(History.prototype, "replaceState", 2, local);
wrap(Document.prototype, "write", 0, localMarkup);
wrap(Document.prototype, "writeln", 0, localMarkup);
wrap(Element.prototype, "insertAdjacentHTML", 1, localMarkup);
wrap(Range.prototype, "createContextualFragment", 0, localMarkup);
for (const name of ["insertRule", "replace", "replaceSync"]) {
  wrap(CSSStyleSheet.prototype, name, 0, localAll);
}
wrapAttributes("setAttribute", 0);
wrapAttributes("setAttributeNS", 1);
for (const kind of "Image Script Media Source Track IFrame Embed Input".split(" ")) {
  wrapSetter(window[`HTML${kind}Element`], "src", local);
  wrapSetter(window[`HTML${kind}Element`], "srcset", localAll);
}
wrapSetter(HTMLLinkElement, "href", local);
wrapSetter(HTMLVideoElement, "poster", local);
wrapSetter(HTMLObjectElement, "data", local);
wrapSetter(Element, "innerHTML", localMarkup);
wrapSetter(Element, "outerHTML", localMarkup);
wrapSetter(ShadowRoot, "innerHTML", localMarkup);

// Styles have too many setters to wrap, but an observer runs before the browser applies them.
function mendStyle(element) {
  const inline = element.getAttribute("style");
  if (inline && localAll(inline) !== inline) element.setAttribute("style", inline);
  const sheet = element.localName === "style" && element.textContent;
  if (sheet && localAll(sheet) !== sheet) element.textContent = localAll(sheet);
}

new MutationObserver((changes) => {
  for (const { target, addedNodes } of changes) {
    if (target instanceof Element) mendStyle(target);
    for (const node of addedNodes) {
      if (node instanceof Element) [node, ...node.querySelectorAll("[style]")].forEach(mendStyle);
    }
  }
}).observe(document, { subtree: true, childList: true, attributeFilter: ["style"] });

window.navigation?.addEventListener("navigate", (event) => {
  const { url } = event.destination;
  if (event.cancelable && held.has(original(url)?.origin)) {
    event.preventDefault();
    location[event.navigationType === "replace" ? "replace" : "assign"](local(url));
  }
});
