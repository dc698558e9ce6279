// URLs in the markup that scripts write. A browser starts to load an image as soon as it has
// parsed its tag, so the text is mapped before it is parsed.

const TAG = /<!--.*?-->|<([a-z][^\s/>]*)((?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)>/gis;
const ATTRIBUTE = /([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?/g;
const RAW_TEXT = /^(script|style|textarea|title|xmp)$/;
const INSERTIONS = {
  Node: ["appendChild", "insertBefore", "replaceChild"],
  Element: ["append", "prepend", "before", "after", "replaceWith", "replaceChildren"],
  Document: ["importNode", "adoptNode"],
};

const decoder = document.implementation.createHTMLDocument().createElement("textarea");
const setInnerHtml = Object.getOwnPropertyDescriptor(Element.prototype, "innerHTML").set;
/** Documents whose markup was parsed as it came. */
const unmapped = new WeakSet();

function decode(text) {
  if (!text.includes("&")) return text;
  // In an attribute, "&copy=1" is no character reference.
  setInnerHtml.call(decoder, text.replace(/&(?!#|\w+;)/g, "&amp;"));
  return decoder.value;
}

const quoted = (text) => `"${text.replace(/[&"<]/g, (sign) => `&#${sign.charCodeAt(0)};`)}"`;

function mapAttributes(tag, text) {
  const values = new Map();
  for (const [, name, ...forms] of text.matchAll(ATTRIBUTE)) {
    values.set(name.toLowerCase(), decode(forms.join("")));
  }
  if ([...values.keys()].some((name) => name.startsWith(WRITTEN))) return text;
  return text.replace(ATTRIBUTE, (whole, spelling) => {
    const name = spelling.toLowerCase();
    if (HANDLER.test(name)) {
      const code = adaptedCode(values.get(name));
      return code === values.get(name) ? whole : `${name}=${quoted(code)}`;
    }
    if (name === "crossorigin" || name === "integrity") return "";
    if (!urlAttributes(tag).includes(name)) return whole;
    const written = values.get(name);
    const { value, pending, late } = mapAttribute(tag, name, written, (key) => values.get(key));
    if (!mustKeep(tag, written, { value, pending })) return whole;
    const kept = `${writtenName(name)}=${quoted(written)}`;
    if (late || (pending && !isLink(tag))) return `${kept} ${WAITS}=""`;
    return `${name}=${quoted(value)} ${kept}${pending ? ` ${WAITS}=""` : ""}`;
  });
}

function mapMarkup(markup) {
  if (markup === null) return markup;
  const text = `${markup}`;
  const tags = new RegExp(TAG);
  let result = "";
  let done = 0;
  for (let match; (match = tags.exec(text));) {
    const tag = match[1]?.toLowerCase() ?? "";
    if (urlAttributes(tag).length || match[2]?.includes("location")) {
      result += `${text.slice(done, match.index)}<${match[1]}${mapAttributes(tag, match[2])}>`;
      done = tags.lastIndex;
    }
    if (RAW_TEXT.test(tag)) {
      const length = text.slice(tags.lastIndex).search(new RegExp(`</${tag}`, "i"));
      if (length < 0) break;
      if (tag === "script" && !/\btype\s*=\s*(?!["']?\w+\/\w+script\b)/i.test(match[2])) {
        result += adaptedCode(text.slice(done, (done += length)));
      }
      tags.lastIndex += length;
    }
  }
  return result + text.slice(done);
}

function mapForeign(node) {
  if (!unmapped.has(node?.ownerDocument) || !node.querySelectorAll) return;
  if (node.localName) mapElement(node);
  node.querySelectorAll(TAGS_WITH_URLS).forEach(mapElement);
}

function installMarkup(scope) {
  const { Document, DOMParser, Element, HTMLIFrameElement, Range, ShadowRoot } = scope;
  const setMarkup = {
    set(native, markup) {
      native(RAW_TEXT.test(this.localName) ? markup : mapMarkup(markup));
    },
  };
  const mapFirst = (native, markup, ...rest) => native(mapMarkup(markup), ...rest);
  for (const owner of [Element.prototype, ShadowRoot.prototype]) {
    patchProperty(owner, "innerHTML", setMarkup);
    patchMethod(owner, "setHTMLUnsafe", mapFirst);
  }
  patchProperty(Element.prototype, "outerHTML", { set: (native, text) => native(mapMarkup(text)) });
  patchProperty(HTMLIFrameElement.prototype, "srcdoc", {
    set: (native, text) => native(mapMarkup(text)),
  });
  patchMethod(Range.prototype, "createContextualFragment", mapFirst);
  patchMethod(Element.prototype, "insertAdjacentHTML", (native, where, markup) =>
    native(where, mapMarkup(markup)),
  );
  for (const name of ["write", "writeln"]) {
    patchMethod(Document.prototype, name, (native, ...parts) => native(mapMarkup(parts.join(""))));
  }

  // A parsed document is often only read, so it is mapped when a part of it joins the page.
  patchMethod(DOMParser.prototype, "parseFromString", (native, ...args) => {
    const parsed = native(...args);
    unmapped.add(parsed);
    return parsed;
  });
  for (const [kind, names] of Object.entries(INSERTIONS)) {
    for (const name of names) {
      patchMethod(scope[kind].prototype, name, function (native, ...nodes) {
        if ((this.ownerDocument ?? this) === scope.document) nodes.forEach(mapForeign);
        return native(...nodes);
      });
    }
  }
}
