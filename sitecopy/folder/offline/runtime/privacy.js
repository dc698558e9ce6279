// Reading a saved page is no visit to report, and where the copy lies is nobody's business.

import { isWeb, page, root } from "./places.js";

const PICTURE = /\.(avif|jpe?g|png|svg|webp)$/i;

/** With its escapes undone, however often they were applied. */
function unescaped(text) {
  const plain = text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return plain === text ? text : unescaped(plain);
}

const rootPath = unescaped(new URL(root).pathname);
/** A short path such as /docs/ may well be part of an honest URL. */
const localName = rootPath.split("/").length > 3 ? rootPath : `file://${rootPath}`;

export function namesLocalPath(url) {
  return isWeb(url) && unescaped(url).includes(localName);
}

/** Whether an image that the copy lacks is asked for in order to tell a server something. */
export function isBeacon(url) {
  if (!isWeb(url)) return false;
  const { pathname, search } = new URL(url);
  if (!PICTURE.test(pathname)) return !!search || !/\d\/\d+\/\d+$/.test(pathname); // a map's tile
  return unescaped(search).includes(new URL(page.url).hostname) || search.split("&").length > 6;
}

export function installPrivacy(scope) {
  scope.navigator.sendBeacon = () => true;
}

export function dropPings() {
  const drop = (event) => event.composedPath().forEach((node) => node.ping && (node.ping = ""));
  for (const type of ["click", "auxclick"]) addEventListener(type, drop, true);
}
