// Workers, which a browser refuses to start from file:, run from blobs.

const SCRIPT_NAME = /["'`]([^"'`\s]+\.js(?:\?[^"'`\s]*)?)["'`]/g;

/** Runs in the worker, from its source text. It waits for the page to send it its scripts. */
function workerMain(installNetwork) {
  const start = async ({ data: { url, scripts, module }, ports: [port] }) => {
    const resolve = (reference) => new URL(reference, url).href;
    const ask = (...question) =>
      new Promise((settle) => {
        const channel = new MessageChannel();
        channel.port1.onmessage = ({ data }) => settle(data);
        port.postMessage(question, [channel.port2]);
      });
    const source = (reference) => {
      const text = scripts.get(resolve(reference));
      if (text === undefined) return resolve(reference);
      return URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
    };
    // A blob belongs to the one who made it, so the page's modules are made again here.
    const copies = new Map();
    const copy = async (address) => {
      const blob = await ask("blob", address);
      let text = await blob.text();
      for (const [inner] of text.matchAll(/blob:[^"\s]*\/[\da-f-]{36}/g)) {
        text = text.replace(inner, await ownModule(inner));
      }
      return URL.createObjectURL(new Blob([text], { type: blob.type }));
    };
    const ownModule = (address) => {
      if (!address.startsWith("blob:")) return address;
      if (!copies.has(address)) copies.set(address, copy(address));
      return copies.get(address);
    };
    self.__sitecopy = {
      read: (value) => (value === self.location ? new URL(url) : value),
      owner: (object) => object,
      assigned: (_, value) => value,
      code: (code) => code,
      meta: (importer) => ({ url: importer }),
      import: async (importer, specifier) =>
        import(await ownModule(await ask("module", new URL(specifier, importer ?? url).href))),
    };
    installNetwork(self, resolve, (reference, ...rest) =>
      /^(blob|data):/i.test(reference) ? null : ask("answer", resolve(reference), ...rest),
    );
    const { importScripts } = self;
    self.importScripts = (...references) => importScripts(...references.map(source));
    try {
      if (module) await import(await ownModule(module));
      else self.importScripts(url);
    } catch (error) {
      reportError(error);
    }
    port.postMessage(["ready"]);
  };
  self.addEventListener("message", start, { once: true });
}

/** importScripts cannot wait, so every saved script that a worker names is loaded beforehand. */
async function gatherScripts(url, workerUrl, scripts) {
  if (!scripts.has(url)) {
    const find = ({ entry }) => withBody(entry, (body) => body);
    const body = await whenFound(url, { anyQuery: true }, find);
    if (!body?.pieces) return;
    scripts.set(url, sourceOf(body, String));
  }
  if (!scripts.get(url).includes("importScripts")) return;
  for (const [, name] of scripts.get(url).matchAll(SCRIPT_NAME)) {
    const named = absolute(name, workerUrl);
    if (!scripts.has(named)) await gatherScripts(named, workerUrl, scripts);
  }
}

/** A blob's URL may be revoked as soon as the worker exists, so it is read at once. */
function readNow(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.send();
  return request.responseText;
}

async function workerParcel(reference, isModule) {
  const scripts = new Map();
  let url = absolute(reference);
  if (/^(blob|data):/.test(url)) {
    const text = readNow(url);
    url = baseUrl();
    if (isModule) {
      const module = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
      return { url, scripts, module };
    }
    scripts.set(url, text);
  }
  if (isModule) return { url, scripts, module: await moduleAddress(url) };
  await gatherScripts(url, url, scripts);
  if (!scripts.has(url)) reportMissing(url);
  return { url, scripts };
}

function installWorkers() {
  const main = new Blob([`(${workerMain})(${installNetwork})`], { type: "text/javascript" });

  window.Worker = class extends Worker {
    /** Messages wait here until the worker's own script has run. */
    #early = [];

    constructor(reference, options) {
      super(URL.createObjectURL(main), { name: options?.name });
      const channel = new MessageChannel();
      channel.port1.onmessage = async ({ data: [kind, ...args], ports: [reply] }) => {
        if (kind === "answer") reply.postMessage(await answer(...args));
        else if (kind === "module") reply.postMessage(await moduleAddress(...args));
        else if (kind === "blob") reply.postMessage(await (await fetch(...args)).blob());
        else this.#release();
      };
      workerParcel(`${reference}`, options?.type === "module").then(
        (parcel) => super.postMessage(parcel, [channel.port2]),
        reportError,
      );
    }

    postMessage(...args) {
      if (this.#early) this.#early.push(args);
      else super.postMessage(...args);
    }

    #release() {
      const early = this.#early;
      this.#early = null;
      for (const args of early) super.postMessage(...args);
    }
  };
}
