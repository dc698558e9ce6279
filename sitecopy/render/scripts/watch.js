// Runs before a page's own scripts, and notes what cannot be seen from outside afterwards.
(() => {
  /** A timer up to this long is waited for, unless it is one of an endless chain. */
  const LONGEST_TIMER = 4000;
  const LONGEST_CHAIN = 2;
  const LONGEST_BUSY = 300;
  const MOST_SELECTORS = 500;

  // The tab may have shown another page before.
  const isReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (window === top && location.protocol !== "about:" && !isReloaded) {
    window.name = "";
    try {
      sessionStorage.clear();
    } catch {
      // A sandboxed page has no storage.
    }
  }

  const { setTimeout, clearTimeout, requestAnimationFrame, requestIdleCallback, Promise } = window;
  const now = performance.now.bind(performance);
  const timers = new Set();
  let chain = 0;
  let changed = now();

  const watch = {
    shadowRoots: new WeakMap(),
    listeners: new Set(),
    /** For each element, the events that it listens for. */
    targets: new WeakMap(),
    /** The elements that the page waits to see come into view. */
    observed: new Set(),
    requests: 0,
    selectors: new Set(),
    opened: [],
    written: [],
    prefetched: [],
    synchronous: [],
    /** The URLs that scripts have asked for, and those whose answers they have read. */
    sent: new Set(),
    read: new Set(),
    sleep: (time) => new Promise((resolve) => setTimeout(resolve, time)),
    /** Observers see only what is in view when a frame is drawn, however long that takes. */
    async frame(patience) {
      await Promise.race([new Promise(requestAnimationFrame), watch.sleep(patience)]);
      await watch.sleep(0);
    },
    /** A framework may work in slices for a long while before it changes anything. */
    async state() {
      const { didTimeout } = await new Promise((resolve) =>
        requestIdleCallback(resolve, { timeout: LONGEST_BUSY }),
      );
      return { idle: didTimeout ? 0 : now() - changed, timers: timers.size };
    },
    /** Every element, in document order, those in shadow roots included. */
    *elements(root = document) {
      for (const element of root.querySelectorAll("*")) {
        yield element;
        const shadow = element.shadowRoot ?? watch.shadowRoots.get(element);
        if (shadow) yield* watch.elements(shadow);
      }
    },
  };
  Object.defineProperty(window, "__sitecopyWatch", { value: watch });

  const observer = new MutationObserver(() => (changed = now()));
  const observe = (root) =>
    observer.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      attributeFilter: ["src", "srcset", "href"],
    });
  observe(document);

  const before = (owner, name, note) => {
    owner[name] = new Proxy(owner[name], {
      apply(native, self, args) {
        note.apply(self, args);
        return Reflect.apply(native, self, args);
      },
    });
  };

  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    watch.shadowRoots.set(this, root);
    observe(root);
    return root;
  };

  window.setTimeout = (handler, delay, ...args) => {
    if (typeof handler !== "function") return setTimeout(handler, delay, ...args);
    const depth = chain + 1;
    const timer = setTimeout(() => {
      if (timers.delete(timer)) changed = Math.max(changed, now() - 50);
      chain = depth;
      try {
        handler.apply(window, args);
      } finally {
        queueMicrotask(() => (chain = 0));
      }
    }, delay);
    if (depth <= LONGEST_CHAIN && !(delay > LONGEST_TIMER)) timers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => {
    timers.delete(timer);
    clearTimeout(timer);
  };
  before(window, "clearInterval", (timer) => timers.delete(timer));

  before(EventTarget.prototype, "addEventListener", function (type) {
    watch.listeners.add(type);
    if (this instanceof Element) {
      watch.targets.set(this, (watch.targets.get(this) ?? new Set()).add(type));
    }
  });
  const noteSent = (url) => watch.sent.add(URL.parse(url?.url ?? url, document.baseURI)?.href);
  before(window, "fetch", (url) => {
    watch.requests++;
    noteSent(url);
  });
  for (const [{ prototype }, address, names] of [
    [Response, "url", ["json", "text", "arrayBuffer", "blob", "bytes", "formData", "body"]],
    [XMLHttpRequest, "responseURL", ["response", "responseText", "responseXML"]],
  ]) {
    for (const name of names.filter((each) => each in prototype)) {
      const property = Object.getOwnPropertyDescriptor(prototype, name);
      before(property, property.get ? "get" : "value", function () {
        watch.read.add(this[address]);
      });
      Object.defineProperty(prototype, name, property);
    }
  }
  window.navigation?.addEventListener("navigate", ({ destination }) => {
    if (!destination.sameDocument) watch.requests++;
  });
  before(XMLHttpRequest.prototype, "send", () => watch.requests++);
  for (const name of ["load", "play"]) {
    before(HTMLMediaElement.prototype, name, () => watch.requests++);
  }
  before(IntersectionObserver.prototype, "observe", (element) => watch.observed.add(element));
  before(XMLHttpRequest.prototype, "open", (_, url, ...rest) => {
    noteSent(url);
    if (rest.length && !rest[0]) watch.synchronous.push(URL.parse(url, document.baseURI)?.href);
  });
  const looksFor = (owner, name, toSelector) =>
    before(owner, name, function (text) {
      if (watch.selectors.size < MOST_SELECTORS && this.isConnected !== false) {
        watch.selectors.add(toSelector(`${text}`));
      }
    });
  for (const { prototype } of [Document, Element]) {
    looksFor(prototype, "querySelector", String);
    looksFor(prototype, "querySelectorAll", String);
    looksFor(prototype, "getElementsByClassName", (names) => names.trim().replace(/^|\s+/g, "."));
  }
  looksFor(Document.prototype, "getElementById", (id) => `#${id}`);
  looksFor(CustomElementRegistry.prototype, "define", String);

  // The crawl refuses a prefetch and fetches the file by itself. To refuse it here is quicker.
  before(Node.prototype, "appendChild", (link) => {
    if (location.protocol === "file:" || !(link instanceof HTMLLinkElement)) return;
    if (link.rel !== "prefetch" || !link.href.startsWith("http")) return;
    watch.prefetched.push(link.href);
    link.removeAttribute("href");
    setTimeout(() => link.dispatchEvent(new Event("error")));
  });

  window.open = (url) => {
    const note = (address) => {
      if (address) watch.opened.push(URL.parse(address, document.baseURI)?.href);
    };
    note(url);
    // A script may go on to fill its window, or to send it somewhere.
    const write = (...texts) => watch.written.push(texts.join(""));
    const nothing = () => {};
    const place = Object.defineProperty({ assign: note, replace: note }, "href", { set: note });
    const content = { write, writeln: write, open: nothing, close: nothing };
    const popup = { document: content, closed: false };
    for (const name of ["focus", "blur", "close", "moveTo", "resizeTo"]) popup[name] = nothing;
    return Object.defineProperty(popup, "location", { get: () => place, set: note });
  };

  // What a page picks at random must be the same live and from disk, and from run to run.
  let seed = 0x9e3779b9;
  Math.random = () => {
    seed ^= seed << 13;
    seed ^= seed >>> 17;
    seed ^= seed << 5;
    return (seed >>> 0) / 2 ** 32;
  };

  // These reach the network without a request that could be intercepted.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) {
    delete window[name];
  }
})();
