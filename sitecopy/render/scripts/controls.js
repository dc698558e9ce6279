// Finds a page's controls and works them. The first call also keeps that from leaving a trace.
() => {
  const watch = window.__sitecopyWatch;
  if (watch.controls) return watch.controls.look();
  const PRESSED =
    "button, summary, input[type=button], [aria-expanded], [aria-controls], [data-toggle], " +
    "[data-bs-toggle], [role=button], [role=tab], [role=menuitem], a[href='#'], " +
    "a[href^='javascript:']";
  const LINK = "a[href]:not([href^='#'], [href^='javascript:'])";
  const DISCLOSES = "summary, [role=tab], [role=treeitem], [aria-expanded]";
  const UNFOLDS =
    /\b(expand(er|able)?|unfold|twist(y|ie|isty)|disclosure|caret|chevron)\b|^[▶▸►⊞]/i;
  const HOVERED = "[aria-haspopup], nav li:has(> ul, > div)";
  const LEFT_ALONE = "html, body, form, label, select, option, textarea, input:not([type=button])";
  const LOADS = "img, script, link, iframe, video, audio, source, object, embed, image";
  // The crawl sees a prefetch as a request, and a route's own addresses when it reads that page.
  const NOT_SHOWN = "link[rel=prefetch], link[rel=canonical], link[rel=alternate][hreflang]";
  const COMMITS = new RegExp(
    "\\b((log|sign) ?(out|off|in|up)|delete|remove|buy|pay|order now|checkout|add to|like|" +
      "(up|down)?vote|(un)?subscribe|(un)?follow|send|submit|save|publish|confirm|accept|agree|" +
      "allow|approve|reset|cancel|donate|print|abmelden|löschen|déconnexion|supprimer|eliminar)\\b",
    "i",
  );
  const INVITES = new RegExp(
    "(?<!\\p{L})(more|next|older|load|play|mehr|weiter|weitere|suivant|suite|más|siguiente|mais|" +
      "altri|meer|więcej|dalej|více|další|fler|mer|lisää|ещё|еще|далее|більше)(?!\\p{L})|" +
      "もっと|さらに|次へ|更多|下一|더 ?보기|^[›»→>]$",
    "iu",
  );
  const SHOWS = new RegExp(
    "^(show|view|see|open|expand|previous|newer|details?|anzeigen|zeigen?|voir|afficher|" +
      "ver|mostrar?|toon|pokaż|zobacz|показать)(?!\\p{L})| anzeigen$|表示$|見る$|^查看|^显示|보기$",
    "iu",
  );
  const STATE_CLASS = /active|selected|current|open|expand|collaps|hover|focus|disabled|\d{2}/;
  const LONGEST_COMMAND = 5; // in words; a longer label is a heading
  const LONGEST_DELAY = 500;
  const MOST_EVENTS = 40; // an element that listens for more is a framework's root
  const MOST_STYLED = 3000;
  const MOST_OPTIONS = 1000;
  const MOST_MARKUP = 1 << 20;

  /** Other pages share this browser, and must not find a choice that was made here. */
  const keepStateToThisTab = () => {
    const jar = new Map();
    const put = (pair) => jar.set(pair.split("=")[0].trim(), pair.trim());
    document.cookie.split(";").filter(Boolean).forEach(put);
    Object.defineProperty(document, "cookie", {
      get: () => [...jar.values()].join("; "),
      set(line) {
        put(`${line}`.split(";")[0]);
      },
    });
    const shared = localStorage;
    for (const [name, value] of Object.entries(shared)) sessionStorage.setItem(name, value);
    for (const name of ["getItem", "setItem", "removeItem", "clear"]) {
      Storage.prototype[name] = Storage.prototype[name].bind(sessionStorage);
    }
    Object.defineProperty(window, "localStorage", { value: sessionStorage });
  };

  /** The list in which an option is being chosen, and the pages that such lists would lead to. */
  let choosing = null;
  const forms = [];
  const noteForm = (form) => {
    if (!choosing?.name || /post/i.test(form.getAttribute("method") ?? "")) return;
    const url = new URL(form.getAttribute("action") ?? "", document.baseURI);
    url.search = new URLSearchParams(new FormData(form));
    forms.push([choosing.name, url.href]);
  };

  const submitNoForm = () => {
    HTMLFormElement.prototype.submit = HTMLFormElement.prototype.requestSubmit = function () {
      noteForm(this);
    };
    const stop = (event) => {
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    addEventListener("submit", stop, true);
  };

  const labelOf = (element) =>
    (element.ariaLabel || element.title || element.textContent || element.value || "")
      .toString()
      .trim()
      .replace(/\s+/g, " ")
      .slice(0, 80);
  const classesOf = (element) => [...(element?.classList ?? [])];
  const shapeOf = (element) =>
    [element?.localName, ...classesOf(element).filter((name) => !STATE_CLASS.test(name))].join(".");
  const namesOf = (element) => [element.id, ...classesOf(element)].join(" ").replace(/[-_]/g, " ");
  const invites = (element) => INVITES.test(labelOf(element)) || INVITES.test(namesOf(element));
  const commits = (element) => {
    const label = labelOf(element);
    if (element.matches(DISCLOSES) || label.split(" ").length > LONGEST_COMMAND) return false;
    return COMMITS.test(label) || COMMITS.test(namesOf(element));
  };

  const listens = (element, ...types) =>
    types.some((type) => element[`on${type}`] || watch.targets.get(element)?.has(type));
  const points = (element) => element && getComputedStyle(element).cursor === "pointer";
  const scrolls = (element) =>
    (element.scrollHeight > element.clientHeight + 1 ||
      element.scrollWidth > element.clientWidth + 1) &&
    /auto|scroll/.test(getComputedStyle(element).overflow);

  /** The button beside a list, such as "Go", that acts on its choice. */
  const buttonOf = (menu) => {
    const beside = (menu.closest("label") ?? menu).nextElementSibling;
    const isButton = beside?.matches("button, input") && (beside.type === "button" || !beside.form);
    return isButton && beside.matches(PRESSED) && !commits(beside) ? beside : null;
  };
  const isChoice = (option) => {
    const menu = option.closest("select");
    if (!menu || menu.disabled || option.index >= MOST_OPTIONS || commits(option)) return false;
    const isHeard = listens(menu, "change", "input") || watch.listeners.has("change");
    return (isHeard || buttonOf(menu)) && !preselected.has(option);
  };
  const preselected = new Set(
    [...watch.elements()].filter(
      (each) => each.localName === "option" && each.selected && !buttonOf(each.parentElement),
    ),
  );

  const actionFor = (element, readsStyle) => {
    if (element.localName === "option") return isChoice(element) ? "choose" : null;
    if (element.matches(LEFT_ALONE) || watch.targets.get(element)?.size > MOST_EVENTS) return null;
    const link = element.closest(LINK);
    const button = element.closest("button");
    if (button?.form && button.type !== "button") return null;
    // Where a link leads is known already, unless a script loads that into this page.
    const isPressed = link
      ? link === element && listens(link, "click") && /more|load/i.test(labelOf(link))
      : element.matches(PRESSED) ||
        (!element.closest("a[href]") && listens(element, "click", "mousedown", "pointerdown")) ||
        (readsStyle && points(element) && !points(element.parentElement) && !element.href);
    if (isPressed) return "press";
    if (element.matches(HOVERED) || listens(element, "mouseenter", "mouseover", "pointerenter")) {
      return "hover";
    }
    const isWatched = watch.observed.size || listens(element, "scroll");
    return isWatched && scrolls(element) ? "scroll" : null;
  };

  /** An element keeps its number while it is in the page, and one that replaces it takes that. */
  const holders = new Map();
  const numberOf = (element, name, present) => {
    if (!holders.has(name)) holders.set(name, []);
    const row = holders.get(name);
    let index = row.indexOf(element);
    if (index < 0) index = row.findIndex((other) => !present.has(other));
    if (index < 0) index = row.length;
    row[index] = element;
    return index + 1;
  };

  const elements = new Map();
  const worked = new WeakSet();
  const list = () => {
    const all = [...watch.elements()];
    const present = new Set(all);
    const menus = all.filter((element) => element.localName === "select");
    const controls = [];
    elements.clear();
    for (const element of all) {
      const action = actionFor(element, all.length <= MOST_STYLED);
      if (!action || element.disabled || element.ariaDisabled === "true") continue;
      // A list is often hidden behind a script's own picture of it.
      const list = action === "choose" ? element.closest("select") : null;
      if (!(list?.parentElement ?? element).checkVisibility()) continue;
      if (action === "press" && commits(element)) continue;
      const menu = list ? list.name || list.id || `${menus.indexOf(list)}` : "";
      const place = `${menu.replace(/(?<=\D)\d+|\d+(?=\D)/g, "")}${shapeOf(list ?? element.parentElement)}`;
      const kind = `${action} ${place}>${shapeOf(element)}`;
      const label = action === "scroll" ? "" : labelOf(element).replace(/\d+/g, "0");
      const name = `${kind} ${label}`;
      const id = `${name} ${numberOf(element, name, present)}`;
      elements.set(id, { element, action });
      const zooms =
        action === "press" && /\bzoom ?(in|out)\b/i.test(`${label} ${namesOf(element)}`);
      const repeats = action === "scroll" || (action === "press" && invites(element));
      const unfolds = element.matches(DISCLOSES) || UNFOLDS.test(`${label} ${namesOf(element)}`);
      const is_passive = !list && (action !== "press" || zooms || unfolds);
      const isCommand = !list && label.split(" ").length <= LONGEST_COMMAND;
      const invitation = isCommand && (INVITES.test(label) || SHOWS.test(label)) ? label : "";
      const [selector, is_link] = [shapeOf(list ?? element), element.matches(LINK)];
      const isAddress =
        list && /^(https?:|[./?])|\/$|\.(s?html?|php|aspx?|pdf)\b/i.test(element.value);
      const target = (isAddress && URL.parse(element.value, document.baseURI)?.href) || "";
      const names = { id, kind, name, selector, menu, target, invitation };
      const was_worked = worked.has(element);
      controls.push({ ...names, is_link, zooms, is_passive, repeats, was_worked });
    }
    return controls;
  };

  const changed = new Set();
  const note = (changes) => {
    for (const { type, target, addedNodes } of changes) {
      for (const node of type === "attributes" ? [target] : addedNodes) {
        if (node instanceof Element && !node.matches(NOT_SHOWN)) changed.add(node);
      }
    }
  };
  const attributeFilter = ["src", "srcset", "href", "poster"];
  new MutationObserver(note).observe(document, { subtree: true, childList: true, attributeFilter });

  // Another site's frame is never drawn while it is out of view.
  const frame = () => watch.frame(window === top ? 5000 : 100);
  const fire = (element, ...types) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const place = { clientX: x + width / 2, clientY: y + height / 2, view: window, detail: 1 };
    for (const type of types) {
      const Kind = type.startsWith("pointer") ? PointerEvent : MouseEvent;
      const how = { bubbles: !type.endsWith("enter"), cancelable: true, composed: true };
      element.dispatchEvent(new Kind(type, { ...place, ...how, pointerType: "mouse" }));
    }
  };
  const actions = {
    hover: (element) => fire(element, "pointerover", "pointerenter", "mouseover", "mouseenter"),
    press(element) {
      actions.hover(element);
      fire(element, "pointerdown", "mousedown", "pointerup", "mouseup", "click");
    },
    choose(option) {
      choosing = option.closest("select");
      choosing.selectedIndex = option.index;
      for (const type of ["input", "change"]) {
        choosing.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
      }
      const button = buttonOf(choosing);
      if (button) actions.press(button);
      choosing = null;
    },
    async scroll(element) {
      element.scrollIntoView({ block: "nearest", behavior: "instant" });
      for (let step = 0; step < 20; step++) {
        const { scrollTop, scrollLeft, clientHeight, clientWidth } = element;
        element.scrollBy({ top: clientHeight, left: clientWidth, behavior: "instant" });
        if (element.scrollTop === scrollTop && element.scrollLeft === scrollLeft) break;
        await frame();
      }
    },
  };

  /** What has come since the last look, and the controls that there are now. */
  const look = () => {
    const markup = [...[...changed].map((node) => node.outerHTML), ...watch.written.splice(0)].join(
      "",
    );
    changed.clear();
    const [url, base] = [location.href, document.baseURI];
    const wanted = { opened: watch.opened.splice(0), forms: forms.splice(0) };
    const shown = markup.slice(0, MOST_MARKUP).toWellFormed();
    return { controls: list(), markup: shown, url, base, ...wanted };
  };

  /** Gives what `look` does, or null if the page has begun to load something. */
  const work = async (id) => {
    const { element, action } = elements.get(id);
    worked.add(element);
    const { requests } = watch;
    const { setTimeout } = window;
    let delay = 0;
    window.setTimeout = (handler, time, ...args) => {
      if (time <= LONGEST_DELAY) delay = Math.max(delay, time);
      return setTimeout(handler, time, ...args);
    };
    const working = actions[action](element);
    window.setTimeout = setTimeout;
    await working;
    await watch.sleep(delay);
    await frame();
    const loads = [...changed].some((node) => node.matches(LOADS) || node.querySelector(LOADS));
    return loads || watch.requests > requests ? null : look();
  };

  submitNoForm();
  try {
    keepStateToThisTab();
  } catch {
    // A sandboxed frame has no state to keep.
  }
  watch.controls = { look, work };
  return look();
};
