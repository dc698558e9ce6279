// The name under which the answer to a POST is kept, as sitecopy/web/posts.py works it out.

const POSTED_FORM = /^[^=&\s]+=[^&\s]*(?:&[^&\s]*)*$/;
const SECRET_FIELD = new RegExp(
  "csrf|xsrf|nonce|passw|secret|authoriz|api.?key|session.?(?:id|key)|^jwt$|^_token$" +
    "|(?:access|auth|id|refresh|session|verification|authenticity).?token",
  "i",
);
const ONE_OFF_FIELD = /^(?:request|trace|correlation).?id$/i;
const CLOCK_FIELD = /^(?:_+|_?(?:t|ts|r|cb|time|timestamp|now|rand|random|nocache))$/i;
const CLOCK_VALUE = /^(?:\d{10,}|0\.\d{6,})$/;
const JSON_LITERAL = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

function fnv1a(bytes) {
  let value = 0xcbf29ce484222325n;
  for (const byte of bytes) value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n);
  return value.toString(16).padStart(16, "0");
}

function jsonLeaves(value, name, path) {
  if (Array.isArray(value)) {
    return value.flatMap((inner, position) => jsonLeaves(inner, name, `${path}/${position}`));
  }
  if (value === null || typeof value !== "object") return [[name, `${value}`, path]];
  return Object.entries(value).flatMap(([key, inner]) => jsonLeaves(inner, key, `${path}/${name}`));
}

/** Each as [name, value, path]; null if the body is neither JSON nor a form's data. */
function postedFields(bytes) {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!/^\s*[{[]/.test(text)) {
      return POSTED_FORM.test(text) ? [...new URLSearchParams(text)] : null;
    }
    // Numbers stay as they were written, since Python would print some of them differently.
    const quoted = text.replace(JSON_LITERAL, (token) => (token[0] === '"' ? token : `"${token}"`));
    return jsonLeaves(JSON.parse(quoted), "", "");
  } catch {
    return null;
  }
}

export function postName(url, bytes) {
  const encoder = new TextEncoder();
  const varies = ([name, value]) =>
    (CLOCK_FIELD.test(name) && CLOCK_VALUE.test(value)) ||
    SECRET_FIELD.test(name) ||
    ONE_OFF_FIELD.test(name);
  const lines = postedFields(bytes)
    ?.filter((field) => !varies(field))
    .map(([name, value, path = ""]) => fnv1a(encoder.encode(`${path}/${name}=${value}`)));
  const hash = fnv1a(lines ? encoder.encode(lines.sort().join("")) : bytes);
  return `${url}${url.includes("?") ? "&" : "?"}sitecopy-post=h${hash}`;
}
