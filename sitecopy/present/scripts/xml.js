// A page that a style sheet made keeps the name of its XML, where new elements would not be HTML.

if (!/html/.test(document.contentType)) {
  document.createElement = (name) =>
    document.createElementNS("http://www.w3.org/1999/xhtml", `${name}`.toLowerCase());
}
