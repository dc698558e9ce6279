// URLs that scripts put into attributes.
//
// An attribute that had to change keeps what the script wrote in `sitecopy-NAME`, and scripts
// read that back.

const WRITTEN = "sitecopy-";
/** Marks an element with an attribute that is not mapped yet. */
const WAITS = "sitecopy-waits";

const URL_ATTRIBUTES = {
  a: ["href"],
  area: ["href"],
  audio: ["src"],
  embed: ["src"],
  form: ["action"],
  frame: ["src"],
  iframe: ["src"],
  image: ["href", "xlink:href"],
  img: ["src", "srcset"],
  input: ["src"],
  link: ["href", "imagesrcset"],
  object: ["data"],
  script: ["src"],
  source: ["src", "srcset"],
  track: ["src"],
  use: ["href", "xlink:href"],
  video: ["src", "poster"],
};
const TAGS_WITH_URLS = Object.keys(URL_ATTRIBUTES).join();
const SHOWS_PICTURE = /^(img|image|source|video|input)$/;
const HINT = /\b(modulepreload|preload|prefetch|preconnect|dns-prefetch|prerender)\b/i;
const SRCSET_URL = /(^|,)(\s*)([^\s,](?:\S*[^\s,])?)([^,]*)/g;

const { getAttribute, setAttribute, removeAttribute } = Element.prototype;
const setTrackSource = Object.getOwnPropertyDescriptor(HTMLTrackElement.prototype, "src").set;
const sprites = new Map();
/** By element, a promise that its attribute is set. */
const unset = new WeakMap();

const urlAttributes = (tag) => (Object.hasOwn(URL_ATTRIBUTES, tag) ? URL_ATTRIBUTES[tag] : []);
const writtenName = (name) => WRITTEN + name.replace(":", "-");
const isLink = (tag) => tag === "a" || tag === "area" || tag === "form";
/** Whether what a script wrote must be noted: it has changed, or it is a link out of the copy. */
const mustKeep = (tag, written, { value, pending }) =>
  value !== written || !!pending || (isLink(tag) && isWeb(written));

function mapUrl(tag, reference) {
  if (needsNoMapping(reference)) return { value: reference };
  const found = lookup(reference, { anyQuery: true, anySize: SHOWS_PICTURE.test(tag) });
  if (found.pending) return { value: found.url, pending: found.pending };
  if (!found.entry && !isLink(tag)) {
    if (/^i?frame$/.test(tag) && isWeb(found.url)) return { value: missingFrame + found.url };
    if (tag === "img" && isBeacon(found.url)) {
      if (isOwnSite(found.url)) reportMissing(found.url); // it may be a picture after all
      return { value: "data:," };
    }
  }
  if (tag === "script" && found.entry?.adapted) {
    const { key, file } = found.entry;
    return { value: `${support}scripts/${key}${file.slice(file.lastIndexOf("/"))}` };
  }
  const target = address(found);
  return { value: !target || target === onDisk(reference) ? reference : target };
}

/**
 * The value that an attribute must have on disk: {value}, with `pending` if it is not known yet,
 * or {late} for one that needs a body first. `other` reads the element's other attributes.
 */
function mapAttribute(tag, name, written, other) {
  if (isLink(tag) && JAVASCRIPT_URL.test(written)) return { value: adaptedLink(written) };
  if (name === "imagesrcset") return { value: "" }; // only ever a hint
  if (needsNoMapping(written) && name !== "srcset") return { value: written };
  if (written.startsWith(ruffleFolder)) return { value: written };
  if (tag === "script" && other("type") === "module") {
    return { late: () => moduleAddress(absolute(written)) };
  }
  if (tag === "use") return { late: () => inlineSprite(written) };
  if (tag === "link" && HINT.test(other("rel")) && !/stylesheet/i.test(other("rel"))) {
    if (other("as") !== "style") return { value: "data:text/javascript," };
  }
  if (name === "src") return standInFor(tag, written) ?? mapUrl(tag, written);
  if (name !== "srcset") return mapUrl(tag, written);
  let pending;
  const value = written.replace(SRCSET_URL, (_, comma, space, reference, descriptor) => {
    const candidate = mapUrl(tag, reference);
    pending ??= candidate.pending;
    return comma + space + candidate.value + descriptor;
  });
  return { value, pending };
}

/** `<use>` cannot refer to another file on disk, so that file's symbols join the page. */
async function inlineSprite(reference) {
  const file = withoutHash(reference);
  const load = async () => {
    const saved = await answer(file, "GET");
    const holder = document.createElement("div");
    holder.style.cssText = "position:absolute;width:0;height:0;overflow:hidden";
    holder.innerHTML = (await saved?.blob.text()) ?? "";
    document.documentElement.append(holder);
  };
  if (!sprites.has(file)) sprites.set(file, load());
  await sprites.get(file);
  return hashOf(reference);
}

function store(element, name, value) {
  if (name === "xlink:href") name = "href"; // needs no namespace, and takes precedence
  // Firefox loads a track anew only when its source is set as a property.
  if (element.localName === "track") setTrackSource.call(element, value);
  else setAttribute.call(element, name, value);
}

function setUrl(element, name, written) {
  const tag = element.localName;
  const other = (attribute) => getAttribute.call(element, attribute);
  const { value, pending, late } = mapAttribute(tag, name, written, other);
  const isCurrent = () => other(writtenName(name)) === written;
  if (mustKeep(tag, written, { value, pending })) {
    setAttribute.call(element, writtenName(name), written);
  } else removeAttribute.call(element, writtenName(name));
  removeAttribute.call(element, "sitecopy-static");
  // On file: every request with these fails, and an adapted script has another hash.
  if (!isLink(tag)) {
    removeAttribute.call(element, "crossorigin");
    removeAttribute.call(element, "integrity");
  }
  if (late || (pending && !isLink(tag))) removeAttribute.call(element, name);
  else store(element, name, value);
  const again = () => isCurrent() && setUrl(element, name, written);
  const finish = (result) => isCurrent() && store(element, name, result);
  const rest = pending?.then(again) ?? late?.().then(finish, reportError);
  if (rest) unset.set(element, rest);
  rest?.then(() => unset.get(element) === rest && unset.delete(element));
  return rest;
}

function writtenValue(element, name) {
  return urlAttributes(element.localName).includes(name)
    ? getAttribute.call(element, writtenName(name))
    : null;
}

/** Map all of an element's URLs, again if they have been. */
function mapElement(element) {
  removeAttribute.call(element, WAITS);
  for (const name of urlAttributes(element.localName)) {
    const written = writtenValue(element, name) ?? getAttribute.call(element, name);
    if (written !== null) setUrl(element, name, written);
  }
}

function setAnyAttribute(element, name, value, native) {
  const tag = element.localName;
  if (urlAttributes(tag).includes(name)) return setUrl(element, name, `${value}`);
  if (urlAttributes(tag).length && (name === "crossorigin" || name === "integrity")) return;
  native(HANDLER.test(name) ? adaptedCode(value) : value);
  if ((tag === "script" && name === "type") || (tag === "link" && /^(rel|as)$/.test(name))) {
    if (tag === "link" || !element.isConnected) mapElement(element);
  }
}

function patchAttributes(scope) {
  const { document, Element, HTMLImageElement, HTMLMediaElement, HTMLScriptElement } = scope;
  patchMethod(Element.prototype, "setAttribute", function (native, name, value) {
    setAnyAttribute(this, `${name}`.toLowerCase(), value, (given) => native(name, given));
  });
  patchMethod(Element.prototype, "setAttributeNS", function (native, space, name, value) {
    setAnyAttribute(this, `${name}`, value, (given) => native(space, name, given));
  });
  patchMethod(Element.prototype, "getAttribute", function (native, name) {
    return writtenValue(this, name) ?? native(name);
  });
  patchMethod(Element.prototype, "removeAttribute", function (native, name) {
    if (writtenValue(this, name) !== null) native(writtenName(name));
    native(name);
  });
  for (const [tag, names] of Object.entries(URL_ATTRIBUTES)) {
    const own = Object.getPrototypeOf(document.createElement(tag));
    const prototype = own instanceof HTMLMediaElement ? HTMLMediaElement.prototype : own;
    const others = ["imageSrcset", "crossOrigin", "integrity", "type", "rel", "as"];
    for (const property of [...names, ...others]) {
      patchProperty(Object.hasOwn(own, property) ? own : prototype, property, {
        set(native, value) {
          setAnyAttribute(this, property.toLowerCase(), value, native);
        },
      });
    }
  }
  // Loaders find their chunks from the address of their own script.
  patchProperty(HTMLScriptElement.prototype, "src", {
    get(value) {
      const written = writtenValue(this, "src");
      return written === null ? value : absolute(written);
    },
  });
  // An image that waits for its source must not pass for one that has none.
  patchProperty(HTMLImageElement.prototype, "complete", {
    get(value) {
      return value && !unset.has(this);
    },
  });
  patchProperty(HTMLImageElement.prototype, "src", {
    get(value) {
      return value || (unset.has(this) ? absolute(writtenValue(this, "src") ?? "") : "");
    },
  });
  patchMethod(HTMLImageElement.prototype, "decode", async function (native) {
    await unset.get(this);
    return native();
  });
  scope.Audio = new Proxy(scope.Audio, {
    construct: (target, [source]) => Object.assign(new target(), source && { src: source }),
  });
}

/** For an image in the page's own markup, which a script may draw. */
function makeReadable(image) {
  const source = getAttribute.call(image, "src");
  if (!source || needsNoMapping(source) || unset.has(image)) return;
  if (standInFor("img", source)) setUrl(image, "src", writtenValue(image, "src") ?? source);
}

/** Styles have too many ways in to patch them all; they are mapped just before they apply. */
function watch(root) {
  const observer = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      if (type === "attributes" || target.localName === "style") mapStyles(target, false);
      for (const node of addedNodes) {
        if (node.nodeType !== Node.ELEMENT_NODE) continue;
        // The parser reports each element, so looking inside as well would be quadratic.
        const deep = document.readyState !== "loading" || !target.parentNode;
        mapStyles(node, deep);
        if (node.hasAttribute(WAITS)) mapElement(node);
        else if (node.localName === "img" && "pixels" in settings) makeReadable(node);
        if (deep) node.querySelectorAll(`[${WAITS}]`).forEach(mapElement);
      }
    }
  });
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["style"] });
}

function installElements() {
  watch(document);
  addEventListener("DOMContentLoaded", () => {
    mapStyles(document.documentElement, true);
    document.querySelectorAll(`[${WAITS}]`).forEach(mapElement);
  });
  patchMethod(Element.prototype, "attachShadow", (native, options) => {
    const root = native(options);
    watch(root);
    return root;
  });
}
