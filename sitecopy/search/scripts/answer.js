// Decides where a submitted form leads: a saved page, the search page, or nowhere.

const { shards, search } = document.currentScript.dataset;

/** As `_key` in sitecopy/search/answers.py. */
function keyOf(address, query) {
  const fields = [...new URLSearchParams(query)].filter(([, value]) => value);
  const plain = new URLSearchParams(`=${address.replace(/[+&]/g, encodeURIComponent)}`).get("");
  const sorted = fields.map((field) => field.join("=")).sort();
  return `${plain}?${sorted.join("&")}`;
}

function adler32(text) {
  let [low, high] = [1, 0];
  for (const byte of new TextEncoder().encode(text)) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}

const saved = async (key) => (await load(`saved/${adler32(key) % shards}.js`))[key];

/** `bare` is the query without the button that was pressed. */
async function savedAnswer({ url, bare }) {
  const { origin, pathname, search: query } = new URL(url);
  const address = origin + pathname;
  const scripted = await saved(`script ${keyOf(address, "")}`);
  const exact = await saved(keyOf(address, query));
  if (scripted) return (exact ?? scripted).replace(/[?#].*/s, "") + query;
  return exact ?? (bare === undefined ? undefined : saved(keyOf(address, bare)));
}

async function lead() {
  const request = JSON.parse(decodeURIComponent(location.hash.slice(1)));
  const isWeb = /^https?:\/\//.test(request.url);
  const href = isWeb && (await savedAnswer(request));
  if (href) return location.replace(href);
  if (search && request.words !== undefined) {
    return location.replace(`${search}?${new URLSearchParams({ q: request.words })}`);
  }
  if (isWeb && location.protocol === "file:") {
    Object.assign(document.getElementById("live"), { href: request.url, textContent: request.url });
    document.getElementById("address").hidden = false;
  }
  showNotice();
}

function showNotice() {
  document.getElementById("notice").hidden = false;
}

document.getElementById("back").onclick = () => history.back();
lead().catch(showNotice);
