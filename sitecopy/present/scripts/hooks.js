// Passes each URL that a page's scripts use through the caller's functions, for the replay and
// for a published site.

const ATTRIBUTES = /^(src|srcset|imagesrcset|href|xlink:href|poster|data|background|style)$/i;
const NAVIGATES = /^(a|area)$/i;

function wrap(owner, name, position, convert) {
  if (!owner[name]) return;
  const converted = (values) => values.map((v, at) => (at === position ? convert(v) : v));
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, values) => Reflect.apply(target, self, converted(values)),
    construct: (target, values, kind) => Reflect.construct(target, converted(values), kind),
  });
}

function wrapSetter(kind, name, convert, isTaken = () => false) {
  const property = Object.getOwnPropertyDescriptor(kind.prototype, name);
  if (!property?.set) return;
  Object.defineProperty(kind.prototype, name, {
    ...property,
    set(value) {
      if (!isTaken(this, value)) property.set.call(this, convert(value));
    },
  });
}

/**
 * `local` is for what is loaded, `localAll` for text with URLs in it, `localPage` for where the
 * reader is sent, and `localHistory` for what the address bar is to show. `standIns` gives the
 * files that take the place of a URL which the copy lacks.
 */
function installHooks({ local: moved, localAll, localPage, localHistory, standIns }) {
  const nativeFetch = fetch.bind(window);

  function filesFor(value) {
    const isReference = value instanceof URL || typeof value === "string";
    const url = isReference && URL.parse(value, document.baseURI);
    return url && /^https?:$/.test(url.protocol) ? standIns(url).filter(Boolean) : [];
  }

  const local = (value) => filesFor(value)[0] ?? moved(value);

  /** A batch of scripts that the copy holds one by one runs as one, once all its parts are here. */
  function takesScript(script, value) {
    const parts = filesFor(value);
    if (parts.length < 2) return false;
    const read = async (part) => {
      const response = await nativeFetch(part).catch(() => null);
      return response?.ok ? response.text() : "";
    };
    Promise.all(parts.map(read)).then((code) => {
      const type = "text/javascript;charset=utf-8";
      script.src = URL.createObjectURL(new Blob([code.join("\n;")], { type }));
    });
    return true;
  }

  function localMarkup(markup) {
    if (typeof markup !== "string") return markup;
    return markup.replace(/<[a-z][^<>]*>/gi, (tag) => localAll(tag));
  }

  function wrapAttributes(name, position) {
    const set = Element.prototype[name];
    Element.prototype[name] = function (...values) {
      const attribute = values[position];
      const isScript = this.localName === "script" && /^src$/i.test(attribute);
      if (isScript && takesScript(this, values[position + 1])) return;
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
  wrap(window, "open", 0, localPage);
  wrap(window, "FontFace", 1, (source) => (typeof source === "string" ? localAll(source) : source));
  wrap(XMLHttpRequest.prototype, "open", 1, local);
  wrap(Navigator.prototype, "sendBeacon", 0, local);
  wrap(History.prototype, "pushState", 2, localHistory);
  wrap(History.prototype, "replaceState", 2, localHistory);
  wrap(Document.prototype, "write", 0, localMarkup);
  wrap(Document.prototype, "writeln", 0, localMarkup);
  wrap(Element.prototype, "insertAdjacentHTML", 1, localMarkup);
  wrap(Range.prototype, "createContextualFragment", 0, localMarkup);
  for (const name of ["insertRule", "replace", "replaceSync"]) {
    wrap(CSSStyleSheet.prototype, name, 0, localAll);
  }
  wrapAttributes("setAttribute", 0);
  wrapAttributes("setAttributeNS", 1);
  for (const kind of "Image Media Source Track IFrame Embed Input".split(" ")) {
    wrapSetter(window[`HTML${kind}Element`], "src", local);
    wrapSetter(window[`HTML${kind}Element`], "srcset", localAll);
  }
  wrapSetter(HTMLScriptElement, "src", local, takesScript);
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
    const { url, sameDocument } = event.destination;
    const meant = sameDocument ? url : localPage(url, event);
    if (event.cancelable && meant !== url) {
      event.preventDefault();
      location[event.navigationType === "replace" ? "replace" : "assign"](meant);
    }
  });
}
