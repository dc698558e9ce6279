// Lets Ruffle play from disk. It is told the web's addresses, and so asks for what the movie did.

/** Movies add a number of their own making to a file's name, to get past caches. */
const STAMPED = /\.(swf|xml|txt|jpe?g|png|gif|mp3|flv)\?/i;

/** An attribute of a player's element, or the parameter of that name. */
function settingOf(player, name) {
  const parameter = player.querySelector(`:scope > param[name="${name}" i]`);
  return (parameter?.getAttribute("value") ?? player.getAttribute(name))?.toLowerCase();
}

/** The page names the saved file, and a movie takes its own URL's query for variables. */
async function asOnTheWeb(player, options) {
  const given = typeof options === "string" ? { url: options } : options;
  if (!given?.url) return options;
  const url = await whenFound(given.url, { anyQuery: true }, (found) =>
    found.entry ? found.entry.url + found.query : found.url,
  );
  const isBesideMovie = settingOf(player, "base") === ".";
  const base = isBesideMovie ? absolute(".", url) : absolute(given.base || ".", baseUrl());
  const access = settingOf(player, "allowScriptAccess");
  const allowScriptAccess = access === "always" || (access !== "never" && isOwnSite(url));
  return { ...given, url, base: base.replace(/\/?$/, "/"), allowScriptAccess };
}

/** For a link that takes the movie's variables along, Ruffle appends a form and sends it. */
function isMoviesLink(form) {
  const isAppended = form === document.body.lastChild && form.hasAttribute("action");
  return (
    isAppended && form.method === "get" && [...form.elements].every((e) => e.type === "hidden")
  );
}

/**
 * `engines` has the key of each of Ruffle's WebAssembly files, and `moves` the saved URL for each
 * that Ruffle resolves otherwise than Flash did.
 */
function installFlash(engines, moves) {
  document.currentScript.remove();
  window.RufflePlayer = {
    config: {
      publicPath: ruffleFolder,
      autoplay: "on",
      unmuteOverlay: "hidden",
      splashScreen: false,
      upgradeToHttps: false,
    },
  };
  patchMethod(window, "fetch", async (native, input, ...rest) => {
    const url = `${input?.url ?? input}`;
    const key = url.startsWith(ruffleFolder) && engines[url.slice(ruffleFolder.length)];
    if (key) return new Response(await withBody({ key, wrapped: true }, blobOf));
    if (/^(blob|data):/.test(url)) return native(input, ...rest);
    const plain = withoutQuery(url);
    const moved = [url, plain].find((name) => Object.hasOwn(moves, name));
    if (moved) return native(moves[moved], ...rest);
    const isStamped = STAMPED.test(url) && (await whenFound(url, {}, ({ entry }) => !entry));
    return native(isStamped ? plain : input, ...rest);
  });
  patchMethod(HTMLFormElement.prototype, "submit", function (native) {
    if (!isMoviesLink(this)) return native();
    const url = new URL(absolute(this.getAttribute("action")));
    for (const [name, value] of new FormData(this)) url.searchParams.append(name, value);
    const target = this.target || "_self";
    whenFound(url.href, { anyQuery: true }, () => window.open(url.href, target));
  });
  patchMethod(customElements, "define", (native, name, kind, ...rest) => {
    if (/^ruffle-(embed|object)/.test(name)) {
      patchMethod(kind.prototype, "load", async function (load, options, ...more) {
        return load(await asOnTheWeb(this, options), ...more);
      });
    }
    return native(name, kind, ...rest);
  });
}
