// Blobs in place of files that a browser will not let a page read: subtitles, and images that go
// into a canvas. JSONP comes from a blob too, since it must call another name each time, and so
// does a batch of scripts that the copy holds one by one.

const blobUrls = new Map();

function blobUrlOf(entry) {
  const make = (body) => {
    const blob = body && blobOf(body);
    if (!(blob instanceof Blob)) return entry.file;
    const url = URL.createObjectURL(blob);
    standIns.set(url, entry.url);
    return url;
  };
  if (!blobUrls.has(entry)) blobUrls.set(entry, withBody(entry, make));
  return blobUrls.get(entry);
}

const codeOf = (body) => body.text ?? body.pieces.map((piece) => piece.now ?? piece).join("");
const scriptUrl = (code) =>
  URL.createObjectURL(new Blob([code], { type: "text/javascript;charset=utf-8" }));

/** One script out of the saved parts of a batch. */
async function joinedScripts(urls) {
  const read = ({ url, entry }) =>
    withBody(entry, (body) => (body ? codeOf(body) : reportMissing(url)));
  const parts = await Promise.all(urls.map((url) => whenFound(url, {}, read)));
  return scriptUrl(parts.join("\n;"));
}

function renamedJsonp({ entry, url }) {
  return withBody(entry, (body) => {
    if (!body) return entry.file;
    const saved = callbackOf(entry.url).replace(/[.$[\]]/g, "\\$&");
    // Only as far as the call's bracket: what follows is data.
    const call = new RegExp(`(?<![\\w$])${saved}(?![\\w$])(?=\\s*([(&=!)]|\\?\\.))`, "g");
    return scriptUrl(codeOf(body).replace(call, () => callbackOf(url)));
  });
}

/** What `mapAttribute` gives for a `src` that needs a stand-in; undefined for any other. */
function standInFor(tag, reference) {
  const needsBlob = tag === "track" || (tag === "img" && "pixels" in settings);
  if (!needsBlob && tag !== "script") return;
  const loosely = { anyQuery: true, anyCallback: tag === "script", anySize: tag === "img" };
  const found = lookup(reference, loosely);
  const isLacking = tag === "script" && !found.pending && (!found.entry || found.query);
  const substitutes = isLacking ? substitutesFor(found.url) : [];
  if (substitutes.length) return { late: () => joinedScripts(substitutes) };
  if (!found.entry?.wrapped) return;
  if (needsBlob) {
    const url = blobUrlOf(found.entry);
    return url.then ? { late: () => url } : { value: url };
  }
  if (callbackOf(found.url) && callbackOf(found.entry.url)) {
    return { late: async () => renamedJsonp(found) };
  }
}
