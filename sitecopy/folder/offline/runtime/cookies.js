// document.cookie, which on file: knows nothing of the site, kept in local storage (RFC 6265, 5).

/** Every file shares one storage, so each copy has a jar of its own. */
const JAR_PREFIX = "sitecopy-cookies ";
const MOST_COOKIES = 180;

/** The jar itself, where the browser refuses storage. */
let lastJar = [];

function readJar() {
  try {
    lastJar = JSON.parse(localStorage.getItem(JAR_PREFIX + root)) ?? lastJar;
  } catch {
    // they last as long as the page
  }
  return lastJar.filter(({ expires }) => expires === null || expires > Date.now());
}

function writeJar(cookies) {
  lastJar = cookies;
  try {
    localStorage.setItem(JAR_PREFIX + root, JSON.stringify(cookies));
  } catch {
    // they last as long as the page
  }
}

function splitPair(text) {
  const at = text.indexOf("=");
  return at < 0 ? [text.trim()] : [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

const isWithin = (host, domain) => host === domain || host.endsWith(`.${domain}`);

function expiryOf(attributes) {
  const age = attributes.get("max-age");
  const time = /^-?\d+$/.test(age)
    ? Date.now() + age * 1000
    : Date.parse(attributes.get("expires"));
  return Number.isNaN(time) ? null : time;
}

function setCookie(line) {
  const { hostname, pathname } = new URL(page.url);
  const [pair, ...rest] = line.split(";").map(splitPair);
  const [name, value] = pair.length === 2 ? pair : ["", pair[0]];
  const attributes = new Map(rest.map(([key, text = ""]) => [key.toLowerCase(), text]));
  const domain = attributes.get("domain")?.replace(/^\./, "").toLowerCase();
  // Scripts find their own domain by trying ever longer ones, beginning with "com".
  const isAllowed =
    !domain || domain === hostname || (domain.includes(".") && isWithin(hostname, domain));
  if (!isAllowed || attributes.has("httponly")) return;
  const folder = pathname.slice(0, pathname.lastIndexOf("/")) || "/";
  const cookie = {
    name,
    value,
    domain: domain || hostname,
    hostOnly: !domain,
    path: attributes.get("path")?.startsWith("/") ? attributes.get("path") : folder,
    expires: expiryOf(attributes),
  };
  const jar = readJar();
  const at = jar.findIndex((old) => ["name", "domain", "path"].every((k) => old[k] === cookie[k]));
  jar[at < 0 ? jar.length : at] = cookie;
  writeJar(jar.slice(-MOST_COOKIES));
}

function cookieLine() {
  const { hostname, pathname } = new URL(page.url);
  return readJar()
    .filter(({ domain, hostOnly }) => (hostOnly ? hostname === domain : isWithin(hostname, domain)))
    .filter(({ path }) => `${pathname}/`.startsWith(path.replace(/\/?$/, "/")))
    .sort((one, other) => other.path.length - one.path.length)
    .map(({ name, value }) => (name ? `${name}=${value}` : value))
    .join("; ");
}

function installCookies(scope) {
  patchProperty(scope.Document.prototype, "cookie", {
    get: cookieLine,
    set: (_, line) => setCookie(`${line}`),
  });
  patchMethod(scope.Storage.prototype, "clear", function (native) {
    const jars = Object.entries(this).filter(([key]) => key.startsWith(JAR_PREFIX));
    native();
    for (const [key, jar] of jars) this.setItem(key, jar);
  });
}
