// One local storage for all the pages of a copy.
//
// Firefox gives each file its own, but lets files share cookies, so those carry it from page to
// page. Chromium has one storage for all files.

const CARRIER = "sitecopy-storage-";
/** A cookie holds about 4,000 characters. */
const PART = 3800;
const MOST_PARTS = 16;
/** A longer value is a cache or a document, and stays with its page. */
const LONGEST_VALUE = 8000;
const YEAR = 365 * 24 * 3600;

const realCookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
const { setItem, removeItem } = Storage.prototype;
/** What this page last sent or received. A page that has changed nothing must not undo another. */
let carried;

const smallItems = () =>
  Object.entries(localStorage).filter(([, value]) => value.length <= LONGEST_VALUE);
const packed = () => encodeURIComponent(JSON.stringify(smallItems().sort()));

function readParts() {
  const pairs = new Map(
    realCookie.get
      .call(document)
      .split("; ")
      .map((pair) => pair.split("=")),
  );
  const parts = [];
  while (pairs.has(CARRIER + parts.length)) parts.push(pairs.get(CARRIER + parts.length));
  return parts;
}

function sendStorage() {
  const text = packed();
  if (text === carried) return;
  carried = text;
  // If it is too much, none is carried, and each page keeps what it has.
  const count = text.length > PART * MOST_PARTS ? 0 : Math.ceil(text.length / PART);
  for (let n = Math.max(count, readParts().length) - 1; n >= 0; n--) {
    const value = text.slice(n * PART, (n + 1) * PART);
    const scope = `path=${new URL(root).pathname}; max-age=${n < count ? YEAR : 0}`;
    realCookie.set.call(document, `${CARRIER}${n}=${value}; ${scope}`);
  }
}

function receiveStorage() {
  const text = readParts().join("");
  if (text) {
    const items = new Map(JSON.parse(decodeURIComponent(text)));
    for (const [key] of smallItems()) if (!items.has(key)) removeItem.call(localStorage, key);
    for (const [key, value] of items) setItem.call(localStorage, key, value);
  }
  carried = packed();
}

function carefully(step) {
  try {
    step();
  } catch {
    // the browser refuses storage, or another tab is halfway through the cookies
  }
}

function installStorage() {
  if (location.protocol !== "file:" || !navigator.userAgent.includes("Firefox/")) return;
  carefully(receiveStorage);
  for (const type of ["pageshow", "focus"]) {
    addEventListener(type, () => carefully(() => (sendStorage(), receiveStorage())));
  }
  let isDue = false;
  const sendSoon = () => {
    if (!isDue) queueMicrotask(() => ((isDue = false), carefully(sendStorage)));
    isDue = true;
  };
  for (const name of ["setItem", "removeItem", "clear"]) {
    patchMethod(Storage.prototype, name, (native, ...args) => (sendSoon(), native(...args)));
  }
  // `localStorage.name = value` cannot be watched.
  for (const type of ["beforeunload", "blur"]) addEventListener(type, () => carefully(sendStorage));
}
