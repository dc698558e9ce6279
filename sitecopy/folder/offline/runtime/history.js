// A history whose entries have the site's URLs and the scripts' states.

/** A history entry's state is {[STAMP]: the URL shown, state: the script's own}. */
const STAMP = "sitecopyUrl";
/** In session storage, an entry's state on its way to another file. */
const HANDED_OVER = "sitecopy-state";

const stateOf = Object.getOwnPropertyDescriptor(History.prototype, "state").get.bind(history);
const replaceState = history.replaceState.bind(history);
const stamped = (state) => ({ [STAMP]: page.url, state });
const unwrap = (state) => (state?.[STAMP] ? state.state : state);

/** If the route has a file of its own, that file takes over the current entry. */
function openSavedPage(url, options) {
  whenFound(url, options, (found) => {
    if (!found.entry || found.entry.file === ownFile) return;
    try {
      const parcel = { file: found.entry.file, state: history.state };
      sessionStorage.setItem(HANDED_OVER, JSON.stringify(parcel));
    } catch {
      // the page opens as it would from a link
    }
    // Firefox keeps this document for Back, though its router has gone on to draw the next view.
    addEventListener("pageshow", (event) => event.persisted && location.reload());
    location.replace(address(found));
  });
}

function takeOverState() {
  try {
    const parcel = JSON.parse(sessionStorage.getItem(HANDED_OVER));
    if (parcel?.file !== ownFile) return;
    sessionStorage.removeItem(HANDED_OVER);
    replaceState(stamped(parcel.state), "");
  } catch {
    // the browser refuses storage
  }
}

function installHistory() {
  const restore = () => (page.url = stateOf()?.[STAMP] ?? page.url);
  const opened = page.url;
  takeOverState();
  // On a reload, the server would have sent the page for the URL that a script had moved to.
  if (restore() !== opened) {
    const url = currentUrl();
    addEventListener("DOMContentLoaded", () => openSavedPage(url, {}), {
      capture: true,
      once: true,
    });
  }
  addEventListener("popstate", restore);
  patchProperty(History.prototype, "state", { get: unwrap });
  patchProperty(PopStateEvent.prototype, "state", { get: unwrap });

  for (const name of ["pushState", "replaceState"]) {
    patchMethod(History.prototype, name, (native, state, title, reference) => {
      const url = reference == null ? currentUrl() : originalUrl(absolute(reference));
      if (name === "pushState") {
        if (!stateOf()?.[STAMP]) replaceState(stamped(stateOf()), "");
        // When the reader moves on, the address bar and a reload are then right, and the page
        // does not depend on data that only a router asks for.
        if (withoutQuery(url) !== withoutQuery(page.url) && navigator.userActivation?.isActive) {
          queueMicrotask(() => openSavedPage(url, { anyQuery: true }));
        }
      }
      page.url = withoutHash(url);
      native(stamped(state), title, withoutHash(location.href) + hashOf(url));
    });
  }
}
