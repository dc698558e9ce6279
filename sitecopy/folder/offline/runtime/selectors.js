// Selectors that test a URL see what the site wrote, as selectors.py arranges for style sheets.

const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const URL_TEST = new RegExp(
  String.raw`/\*.*?\*/|${QUOTED}|\\.|` +
    String.raw`\[\s*(href|src|action|poster)\s*([~|^$*]?=(?:${QUOTED}|[^\[\]"'])*\])` +
    String.raw`(?!:where\(:not\(\[sitecopy-)`,
  "gs",
);
const MAY_TEST_URL = /\[\s*(href|src|action|poster)\s*[~|^$*]?=/;

/** A selector, or a whole style sheet. */
function mapSelectors(text) {
  if (!MAY_TEST_URL.test(text)) return text;
  return text.replace(URL_TEST, (whole, name, test) =>
    name ? `:is([sitecopy-${name}${test},${whole}:where(:not([sitecopy-${name}])))` : whole,
  );
}

function installSelectors({ Document, DocumentFragment, Element }) {
  for (const { prototype } of [Document, DocumentFragment, Element]) {
    for (const name of ["querySelector", "querySelectorAll", "matches", "closest"]) {
      patchMethod(prototype, name, (native, selector) => {
        // :is() forgives a syntax error, on which jQuery relies to use its own engine.
        const mapped = mapSelectors(`${selector}`);
        if (mapped !== selector) native(selector);
        return native(mapped);
      });
    }
  }
}
