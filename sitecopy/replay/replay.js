// Sends the URLs that a page's scripts build to the replay, as addresses.py places them.
// The server's content security policy stops whatever gets past this.

const HERE = new URL(document.currentScript.src).origin;
const URL_START = /(?<=^|[\s"'(=,])(?:https?:)?\/\/[^/\s"'<>()\\?#,]+/gi;
const held = new Set(settings.held);
const openRequest = XMLHttpRequest.prototype.open;
document.currentScript.remove();

/** What a reference names on the original site, unless it is the replay's already. */
function original(reference) {
  const absolute = URL.parse(reference, settings.main);
  return absolute && absolute.host !== location.host ? absolute : null;
}

function prefixOf({ origin, protocol, host }) {
  const keepsPath = origin === settings.main && !location.pathname.startsWith("/_sitecopy/");
  return keepsPath ? HERE : `${HERE}/_sitecopy/${protocol.slice(0, -1)}/${host}`;
}

/** A URL in the replay. Other values stay as they are, so that their types do too. */
function local(value) {
  const url = /^\s*(https?:|\/\/)/i.test(value) && original(value);
  return url ? prefixOf(url) + url.pathname + url.search + url.hash : value;
}

/** The same for all URLs in a list, in CSS or in a tag, where only known hosts are safe to take. */
function localAll(text) {
  return String(text).replace(URL_START, (start) => {
    const url = original(start);
    return url && held.has(url.origin) ? prefixOf(url) : start;
  });
}

function localPage(url) {
  return held.has(original(url)?.origin) ? local(url) : url;
}

/** A script's setter cannot wait, so neither can this. */
function isHeld(url) {
  const request = new XMLHttpRequest();
  openRequest.call(request, "HEAD", url, false);
  request.send();
  return request.status !== 404;
}

function standIns(url) {
  const elsewhere = /^\/_sitecopy\/(\w+)\/(.*)/s.exec(url.pathname);
  const ours = elsewhere ? `${elsewhere[1]}://${elsewhere[2]}` : settings.main + url.pathname;
  const old = url.origin === HERE ? ours + url.search : url.href;
  const parts = substitutesFor(old);
  return parts.length && !isHeld(local(old)) ? parts.map(local) : [];
}

imitateServiceWorker(HERE); // a real one would outlive the replay
installHooks({ local, localAll, localPage, localHistory: local, standIns });
