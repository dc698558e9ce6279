// A router that follows a link by fetching the next page's data shows an error if the copy lacks
// that data. The page itself may well be saved, so the reader is taken there.

/** Milliseconds after a click in which a request may be for the link's sake. */
const PATIENCE = 2000;

let followed = null;

function noteClick(event) {
  const link = event.composedPath().find((node) => node.localName === "a");
  const url = typeof link?.href === "string" ? originalUrl(link.href) : "";
  followed = isOwnSite(url) && !url.includes("#") ? { url, at: performance.now() } : null;
}

/** Routers name a page's data after the page: /a/_payload.json, /a.data, /page-data/a/x.json. */
function isDataOf(request, link) {
  const path = new URL(link).pathname.replace(/\/$/, "");
  const asked = new URL(request).pathname;
  return path !== "" && (asked.includes(`${path}/`) || asked.includes(`${path}.`));
}

/** A script has asked for `url`, which is not in the copy. */
function rescueRouter(url) {
  if (!followed || performance.now() - followed.at > PATIENCE) return;
  if (!isOwnSite(url) || !isDataOf(url, followed.url)) return;
  const wanted = followed.url;
  followed = null;
  whenFound(wanted, {}, (found) => found.entry && location.assign(address(found)));
}

function installRouters() {
  addEventListener("click", noteClick, true);
}
