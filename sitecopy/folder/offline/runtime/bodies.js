// Saved bodies, each wrapped in a classic script that hands it over.

/** Bodies that a synchronous request may need, and which therefore stay in memory. */
const preloaded = new Set(settings.preload?.split(" "));
const bodies = new Map();
const loading = new Map();

const wrapperPath = (key) => `bodies/${key.slice(0, 2)}/${key}.js`;

function preloadBodies() {
  for (const key of preloaded) runNow(wrapperPath(key));
}

function receiveBody(key, body) {
  document.currentScript.remove();
  bodies.set(key, body);
}

function loadBody(key) {
  if (!loading.has(key)) {
    const loaded = run(wrapperPath(key)).then(() => {
      const body = bodies.get(key);
      bodies.delete(key);
      loading.delete(key);
      return body;
    });
    loading.set(key, loaded);
  }
  return loading.get(key);
}

/** Call `use` with the body of a manifest entry, if it has one: at once if it is in memory. */
function withBody(entry, use) {
  if (!entry?.wrapped) return use(undefined);
  if (preloaded.has(entry.key)) return use(bodies.get(entry.key));
  return loadBody(entry.key).then(use);
}

/** The bytes that the server sent, or a promise of them if they must be unpacked. */
function blobOf({ type, text, pieces, base64, deflated }) {
  if (base64 === undefined) {
    const parts = pieces?.map((piece) => piece.was ?? piece) ?? [text];
    return new Blob(parts, { type });
  }
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const blob = new Blob([bytes], { type });
  if (!deflated) return blob;
  const stream = blob.stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).blob().then((plain) => new Blob([plain], { type }));
}

/** `sitecopy verify --browser` listens for this line. */
function reportMissing(url) {
  console.warn(`sitecopy: not in this copy: ${url}`);
}

/**
 * The answer to a script's request, {status, url, blob}, or a promise of it. `sent` is the bytes
 * of a POST's body. It is null for a request that is left to the browser, which none for the web
 * is: a saved page tells nobody that it is being read.
 */
function answer(reference, method, sent) {
  if (/^(blob|data):/i.test(reference)) return null;
  return whenFound(reference, {}, ({ url, entry }) => {
    const refusal = (status) => {
      offerToForms(url, { isNavigation: false });
      return { status, url, blob: new Blob() };
    };
    const success = (body) => {
      const blob = blobOf(body);
      const whole = (bytes) => ({ status: 200, url: body.url, blob: bytes });
      return blob instanceof Blob ? whole(blob) : blob.then(whole);
    };
    if (/^POST$/i.test(method)) {
      const [name, emptied] = postNames(withoutHash(url), sent);
      const give = (posted) =>
        withBody(posted.entry, (body) => (body ? success(body) : refusal(405)));
      return whenFound(name, {}, (posted) =>
        posted.entry ? give(posted) : whenFound(emptied, {}, give),
      );
    }
    if (!/^(GET|HEAD)$/i.test(method)) return refusal(405);
    const deliver = (body) => {
      if (body) return success(body);
      reportMissing(entry?.url ?? url);
      rescueRouter(url);
      return refusal(404);
    };
    const [substitute] = entry ? [] : substitutesFor(url);
    if (!substitute) return withBody(entry, deliver);
    return whenFound(substitute, {}, (other) => withBody(other.entry, deliver));
  });
}
