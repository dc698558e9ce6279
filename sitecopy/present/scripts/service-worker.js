// A service worker that installs, takes control and does nothing, for a page that waits for one.

/**
 * As on the web, the page sees each step on its first visit, and finds the worker in control
 * after that: many reload when a worker takes over.
 * With `onlyAgain`, it does nothing on a first visit. Gives whether it is in place.
 */
function imitateServiceWorker(site, onlyAgain = false) {
  const NOTE = `sitecopy-service-worker ${site}`;
  let known = "";
  try {
    known = sessionStorage.getItem(NOTE) ?? "";
  } catch {
    // the browser refuses storage
  }
  if (onlyAgain && !known) return false;
  const container = navigator.serviceWorker ?? new EventTarget();
  const define = (owner, name, value) =>
    Object.defineProperty(owner, name, { configurable: true, writable: true, value });
  const imitation = (kind, fields) => {
    const object = Object.setPrototypeOf(new EventTarget(), (kind ?? EventTarget).prototype);
    for (const [name, value] of Object.entries(fields)) define(object, name, value);
    return object;
  };
  const fire = (target, type) => {
    const event = new Event(type);
    target.dispatchEvent(event);
    // The browser calls only the handlers of its own objects.
    if (Object.hasOwn(target, `on${type}`)) target[`on${type}`]?.(event);
  };
  const pause = () => new Promise((resolve) => setTimeout(resolve, 10));
  const resolve = (reference, base = document.baseURI) => new URL(reference, base).href;

  const worker = imitation(window.ServiceWorker, {
    scriptURL: known,
    state: "installing",
    onstatechange: null,
    onerror: null,
    postMessage() {},
  });
  const registration = imitation(window.ServiceWorkerRegistration, {
    scope: resolve("/", site),
    installing: null,
    waiting: null,
    active: null,
    onupdatefound: null,
    updateViaCache: "imports",
    update: async () => registration,
    unregister: async () => true,
    showNotification: async () => {},
    getNotifications: async () => [],
    navigationPreload: { enable: async () => {}, disable: async () => {} },
    pushManager: {
      getSubscription: async () => null,
      permissionState: async () => "denied",
      subscribe: () => Promise.reject(new DOMException("This is a copy", "NotAllowedError")),
    },
    sync: { register: async () => {}, getTags: async () => [] },
    periodicSync: { register: async () => {}, getTags: async () => [] },
  });

  function enter(state, slot) {
    Object.assign(registration, { installing: null, waiting: null, [slot]: worker });
    worker.state = state;
  }

  function takeControl() {
    enter("activated", "active");
    define(container, "controller", worker);
  }

  async function install() {
    enter("installing", "installing");
    await pause();
    fire(registration, "updatefound");
    for (const state of ["installed", "activating", "activated"]) {
      await pause();
      enter(state, state === "installed" ? "waiting" : "active");
      fire(worker, "statechange");
    }
    takeControl();
    remember();
    // Without a note, a page that reloads at this would do so for ever.
    const isReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    if (!isReloaded) pause().then(() => fire(container, "controllerchange"));
    return registration;
  }

  function remember() {
    try {
      sessionStorage.setItem(NOTE, worker.scriptURL);
    } catch {
      // the browser refuses storage
    }
  }

  let installed;
  if (known) {
    takeControl();
    installed = Promise.resolve(registration);
  }

  define(navigator, "serviceWorker", container);
  define(container, "controller", registration.active);
  define(container, "startMessages", () => {});
  define(container, "getRegistration", async () => (installed ? registration : undefined));
  define(container, "getRegistrations", async () => (installed ? [registration] : []));
  define(container, "register", async (reference, options) => {
    worker.scriptURL = resolve(reference);
    registration.scope = options?.scope ? resolve(options.scope) : resolve(".", worker.scriptURL);
    installed ??= install();
    announce(installed);
    return registration;
  });

  let announce;
  const ready = new Promise((settle) => (announce = settle));
  if (installed) announce(installed);
  Object.defineProperty(container, "ready", {
    configurable: true,
    get() {
      // The page that registers the worker may be one that this reader has not opened.
      const alone = () =>
        setTimeout(() => installed || (takeControl(), announce(registration)), 500);
      if (document.readyState === "complete") alone();
      else addEventListener("load", alone, { once: true });
      return ready;
    },
  });
  return true;
}
