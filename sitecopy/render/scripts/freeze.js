// The document as markup, with all that scripts made and that outerHTML would lose:
// shadow roots, rules added through the CSSOM, the state of form controls, canvases and blobs.
() => {
  const watch = window.__sitecopyWatch;
  const VOID = /^(area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr)$/;
  const RAW = /^(script|style|xmp|iframe|noembed|noframes|noscript)$/;
  const HTML = "http://www.w3.org/1999/xhtml";
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const escape = (text) => text.replace(/[&<>"]/g, (character) => ESCAPES[character]);
  const attempt = (action, otherwise) => {
    try {
      return action();
    } catch {
      return otherwise; // the content belongs to another origin
    }
  };

  const rulesOf = (sheet) =>
    attempt(() => [...sheet.cssRules].map((rule) => rule.cssText).join("\n"), "");
  const styleText = (css) => css.replace(/<\/(style)/gi, "<\\/$1");
  const adopted = (root) =>
    root.adoptedStyleSheets.map((sheet) => `<style>${styleText(rulesOf(sheet))}</style>`).join("");

  /** The element's own text is kept if it can be: the CSSOM drops what this browser ignores. */
  const cssOf = ({ sheet, textContent }) => {
    if (!sheet) return textContent;
    const written = new CSSStyleSheet();
    written.replaceSync(textContent);
    const rules = [...sheet.cssRules].filter((rule) => !(rule instanceof CSSImportRule));
    return rules.length === written.cssRules.length ? textContent : rulesOf(sheet);
  };

  const pixelsOf = (source, width, height) => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d").drawImage(source, 0, 0);
    return canvas.toDataURL();
  };

  const attributesOf = (element) => {
    const values = new Map([...element.attributes].map(({ name, value }) => [name, value]));
    const flag = (name) => (element[name] ? values.set(name, "") : values.delete(name));
    if (element instanceof HTMLOptionElement) flag("selected");
    else if (element instanceof HTMLInputElement) {
      if (/^(checkbox|radio)$/.test(element.type)) flag("checked");
      else if (element.value && !/^(password|file)$/.test(element.type)) {
        values.set("value", element.value);
      }
    } else if (element instanceof HTMLCanvasElement) {
      const pixels = attempt(() => element.toDataURL(), "data:,");
      const picture = `background:url(${pixels}) 0 0/100% 100%`;
      if (pixels !== "data:,") values.set("style", `${values.get("style") ?? ""};${picture}`);
    } else if (element instanceof HTMLImageElement && element.src.startsWith("blob:")) {
      const { naturalWidth, naturalHeight } = element;
      values.set(
        "src",
        attempt(() => pixelsOf(element, naturalWidth, naturalHeight), ""),
      );
    } else if (element instanceof HTMLIFrameElement && !values.get("src")) {
      const inner = attempt(() => element.contentDocument, null);
      if (inner?.documentElement) values.set("srcdoc", documentMarkup(inner));
    }
    return [...values]
      .filter(([name]) => !/^on|[\s"'<>/=]/.test(name))
      .map(([name, value]) => ` ${name}="${escape(value)}"`)
      .join("");
  };

  const contentOf = (element) => {
    const name = element.namespaceURI === HTML ? element.localName : "";
    if (name === "style") return styleText(cssOf(element));
    if (name === "textarea") return `\n${escape(element.value)}`;
    if (RAW.test(name)) return element.textContent.replace(new RegExp(`</${name}`, "gi"), "");
    const shadow = element.shadowRoot ?? watch.shadowRoots.get(element);
    return [
      name === "pre" && element.firstChild?.data?.startsWith("\n") ? "\n" : "",
      shadow
        ? `<template shadowrootmode="open">${inside(shadow)}${adopted(shadow)}</template>`
        : "",
      inside(name === "template" ? element.content : element),
      name === "body" ? adopted(element.ownerDocument) : "",
    ].join("");
  };

  const markup = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return escape(node.data);
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const name = node.localName;
    if (name === "script" && !/json/i.test(node.getAttribute("type") ?? "")) return "";
    if (name === "meta" && (node.hasAttribute("charset") || /content-type/i.test(node.httpEquiv))) {
      return "";
    }
    if (name === "link" && node.relList?.contains("modulepreload")) return "";
    const opening = `<${name}${attributesOf(node)}>`;
    if (node.namespaceURI === HTML && VOID.test(name)) return opening;
    return `${opening}${contentOf(node)}</${name}>`;
  };

  const inside = (parent) => [...parent.childNodes].map(markup).join("");
  const documentMarkup = (source) =>
    (source.doctype ? new XMLSerializer().serializeToString(source.doctype) : "") +
    (source.documentElement ? markup(source.documentElement) : "");

  // Counters put their pictures where nobody sees them.
  const isSpeck = (image) =>
    !image.checkVisibility() ||
    /^[01](px)?$/.test(image.getAttribute("width") ?? image.style.width);
  const specks = [...document.images].filter(isSpeck).map((image) => image.src);

  return { markup: documentMarkup(document).toWellFormed(), url: location.href, specks };
};
