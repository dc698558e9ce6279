// Reading a saved page is no visit to report. The policy of privacy.py sees to most of that.

const PICTURE = /\.(avif|jpe?g|png|svg|webp)$/i;

/** With its escapes undone, however often they were applied. */
function unescaped(text) {
  const plain = text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return plain === text ? text : unescaped(plain);
}

/** Whether an image that the copy lacks is asked for only to tell a server something. */
function isBeacon(url) {
  if (!isWeb(url)) return false;
  const { pathname, search } = new URL(url);
  if (!PICTURE.test(pathname)) return !!search || !/\d\/\d+\/\d+$/.test(pathname); // a map's tile
  return unescaped(search).includes(new URL(page.url).hostname) || search.split("&").length > 6;
}

function installPrivacy(scope) {
  scope.navigator.sendBeacon = () => true; // so that a script does not try another way
  // No policy stops these.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) delete scope[name];
}
