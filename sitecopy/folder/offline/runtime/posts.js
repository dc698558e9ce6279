// The name under which the answer to a POST is kept, as sitecopy/web/posts.py works it out.

const POSTED_FORM = /^[^=&\s]+=[^&\s]*(?:&[^&\s]*)*$/;
const TOKEN_NAMES = Object.entries(TOKENS.names).map(([kind, words]) => [kind, RegExp(words, "i")]);
const RANDOM_VALUE = RegExp(TOKENS.random);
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

const kindOfToken = (name) => TOKEN_NAMES.find(([, words]) => words.test(name))?.[0];

function varies([name, value]) {
  const kind = kindOfToken(name);
  if (kind === "session" || kind === "nonce") return !value || RANDOM_VALUE.test(value);
  const isClock = CLOCK_FIELD.test(name) && CLOCK_VALUE.test(value);
  return isClock || /^(forgery|platform|credential)$/.test(kind) || ONE_OFF_FIELD.test(name);
}

/** Its name, and the one that it has if a store of format 2 lost a field of the request. */
function postNames(url, bytes) {
  const encoder = new TextEncoder();
  const fields = postedFields(bytes);
  const [address, query = ""] = url.split(/\?(.*)/s);
  const pairOf = (parameter) => `${parameter}=`.split(/=(.*?)=?$/s);
  const kept = query.split("&").filter((parameter) => parameter && !varies(pairOf(parameter)));
  const nameFor = (form, isLeftOut) => {
    const lines = fields
      ?.filter((field) => !isLeftOut(field))
      .map(([name, value, path = ""]) => fnv1a(encoder.encode(`${path}/${name}=${value}`)));
    const hash = fnv1a(lines ? encoder.encode(lines.sort().join("")) : bytes);
    return `${address}?${[...kept, `sitecopy-post=${form}${hash}`].join("&")}`;
  };
  return [nameFor("h", varies), nameFor("e", (field) => varies(field) || kindOfToken(field[0]))];
}
