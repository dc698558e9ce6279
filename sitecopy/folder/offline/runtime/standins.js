// Blobs in place of files that a browser will not let a page read: subtitles, and images that go
// into a canvas. JSONP comes from a blob too, since it must call another name each time.

import { blobOf, withBody } from "./bodies.js";
import { callbackOf, lookup, settings, standIns } from "./places.js";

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

function renamedJsonp({ entry, url }) {
  return withBody(entry, (body) => {
    if (!body) return entry.file;
    const text = body.text ?? body.pieces.map((piece) => piece.now ?? piece).join("");
    const saved = callbackOf(entry.url).replace(/[.$[\]]/g, "\\$&");
    // Only as far as the call's bracket: what follows is data.
    const call = new RegExp(`(?<![\\w$])${saved}(?![\\w$])(?=\\s*([(&=!)]|\\?\\.))`, "g");
    const code = text.replace(call, () => callbackOf(url));
    return URL.createObjectURL(new Blob([code], { type: "text/javascript;charset=utf-8" }));
  });
}

/** What `mapAttribute` gives for a `src` that needs a stand-in; undefined for any other. */
export function standInFor(tag, reference) {
  const needsBlob = tag === "track" || (tag === "img" && "pixels" in settings);
  if (!needsBlob && tag !== "script") return;
  const found = lookup(reference, { anyQuery: true, anyCallback: tag === "script" });
  if (!found.entry?.wrapped) return;
  if (needsBlob) {
    const url = blobUrlOf(found.entry);
    return url.then ? { late: () => url } : { value: url };
  }
  if (callbackOf(found.url) && callbackOf(found.entry.url)) {
    return { late: async () => renamedJsonp(found) };
  }
}
