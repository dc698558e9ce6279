// URLs in the CSS that scripts write.

const CSS_URL =
  /(url\(\s*)(?:"([^"]*)"|'([^']*)'|([^"')\s]+))|(@import\s*)(?:"([^"]*)"|'([^']*)')/gi;

/** Whether a reference already leads where it should, wherever the page is. */
const needsNoMapping = (reference) =>
  /^\s*(#|$|(?!https?:|file:)[a-z][a-z\d+.-]*:)/i.test(reference);

/** CSS with its URLs mapped. `retry` is called later if some could not be mapped yet. */
function mapCss(css, retry) {
  let pending;
  const result = css.replace(CSS_URL, (whole, ...groups) => {
    const [opening, reference] = groups.slice(0, 7).filter((group) => group !== undefined);
    if (needsNoMapping(reference)) return whole;
    const found = lookup(reference, { anyQuery: true, anySize: true });
    pending ??= found.pending;
    // Until its shard is here, the URL is parked where it cannot reach the network.
    const target = found.pending ? waitingName(found.url) : address(found);
    return !target || target === onDisk(reference) ? whole : `${opening}${JSON.stringify(target)}`;
  });
  if (retry) pending?.then(retry);
  return mapSelectors(result);
}

const WAITING = "data:,sitecopy#";
const waitingName = (url) => WAITING + url;
const resumed = (css) => css.replaceAll(WAITING, "");

function mapStyleAttribute(element) {
  const css = element.getAttribute("style");
  if (!css?.includes("url(")) return;
  const mapped = mapCss(resumed(css), () => mapStyleAttribute(element));
  if (mapped !== css) element.setAttribute("style", mapped);
}

function mapStyleElement(element) {
  for (const text of element.childNodes) {
    const mapped = mapCss(resumed(text.textContent), () => mapStyleElement(element));
    if (mapped !== text.textContent) text.textContent = mapped;
  }
}

/** Map the styles of a node that has changed or just arrived, before the browser applies them. */
function mapStyles(element, deep) {
  const inside = deep ? element.querySelectorAll('style, [style*="url("]') : [];
  for (const each of [element, ...inside]) {
    mapStyleAttribute(each);
    if (each.localName === "style") mapStyleElement(each);
  }
}

function installStyles() {
  const mapFirst = (native, css, ...rest) => native(mapCss(`${css}`), ...rest);
  for (const name of ["replace", "replaceSync"]) {
    patchMethod(CSSStyleSheet.prototype, name, function (native, css) {
      return native(mapCss(`${css}`, () => this[name](css)));
    });
  }
  patchMethod(CSSStyleSheet.prototype, "insertRule", mapFirst);
  window.FontFace = new Proxy(FontFace, {
    construct: (target, [family, source, ...rest]) =>
      new target(family, typeof source === "string" ? mapCss(source) : source, ...rest),
  });
}
