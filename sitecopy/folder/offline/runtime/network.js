// fetch and XMLHttpRequest, answered from the copy.

/**
 * Workers are given this function's source text, so it may use nothing but its arguments:
 * `resolve` makes a reference absolute, and `answer` is that of bodies.js.
 */
function installNetwork(scope, resolve, answer) {
  const { fetch, Request, XMLHttpRequest } = scope;
  const REASONS = {
    200: "OK",
    206: "Partial Content",
    404: "Not Found",
    405: "Method Not Allowed",
  };

  /** A body's bytes, or a promise of them. A form's data comes without its random boundary. */
  const bytesOf = (body) => {
    if (body instanceof Blob) return body.arrayBuffer().then(bytesOf);
    if (body instanceof ArrayBuffer) return new Uint8Array(body);
    if (ArrayBuffer.isView(body)) {
      return new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
    }
    const text = body instanceof FormData ? new URLSearchParams(body) : (body ?? "");
    return new TextEncoder().encode(`${text}`);
  };
  const bodyOf = (request) => {
    const isForm = /^multipart\/form-data/i.test(request.headers.get("Content-Type"));
    return isForm ? request.clone().formData() : request.clone().arrayBuffer();
  };

  scope.Request = new Proxy(Request, {
    construct: (target, [input, init], subclass) =>
      Reflect.construct(
        target,
        [input instanceof Request ? input : resolve(input), init],
        subclass,
      ),
  });

  scope.fetch = async (input, init) => {
    const request = new scope.Request(input, init);
    const reference = input instanceof Request ? input.url : `${input}`;
    const sent = request.method === "POST" ? bytesOf(await bodyOf(request)) : null;
    const saved = await answer(reference, request.method, sent);
    if (!saved) return fetch(request);
    request.signal.throwIfAborted();
    const { url } = saved;
    let { status, blob } = saved;
    const headers = { "Content-Type": blob.type };
    const range = /^bytes=(\d+)-(\d*)$/.exec(request.headers.get("Range"));
    if (range && status === 200) {
      const last = Math.min(range[2] || Infinity, blob.size - 1);
      headers["Content-Range"] = `bytes ${range[1]}-${last}/${blob.size}`;
      [status, blob] = [206, blob.slice(range[1], last + 1)];
    }
    headers["Content-Length"] = blob.size;
    const content = request.method === "HEAD" ? null : blob;
    const response = new Response(content, { status, statusText: REASONS[status], headers });
    return Object.defineProperty(response, "url", { value: url });
  };

  // The browser's own class reads the answer from a blob, so that every event and every
  // responseType behaves as it would online.
  scope.XMLHttpRequest = class extends XMLHttpRequest {
    #request;
    #saved;

    open(method, reference, ...rest) {
      this.#request = { method, reference: `${reference}`, async: !rest.length || !!rest[0] };
      this.#saved = null;
      super.open(method, resolve(reference), ...rest);
    }

    setRequestHeader(name, value) {
      super.setRequestHeader(name, value);
      if (this.#request && /^range$/i.test(name)) this.#request.range = value;
    }

    abort() {
      this.#request = null;
      super.abort();
    }

    send(data) {
      const request = this.#request;
      if (!request) return super.send(data);
      const deliver = (saved) => {
        if (this.#request !== request) return;
        this.#saved = saved;
        if (!saved) return super.send(data);
        const source = URL.createObjectURL(saved.blob);
        super.open("GET", source, request.async);
        if (request.range && saved.status === 200) {
          super.setRequestHeader("Range", request.range);
          this.#saved = { ...saved, status: 206 };
        }
        this.addEventListener("loadend", () => URL.revokeObjectURL(source), { once: true });
        super.send();
      };
      const ask = (bytes) => answer(request.reference, request.method, bytes);
      const sent = bytesOf(data);
      const saved = sent.then ? sent.then(ask) : ask(sent);
      if (!saved?.then) return deliver(saved);
      if (!request.async) {
        throw new DOMException(`${request.reference} cannot be read at once`, "NetworkError");
      }
      saved.then(deliver);
    }

    get status() {
      return super.status && (this.#saved?.status ?? super.status);
    }

    get statusText() {
      return super.status && this.#saved ? REASONS[this.#saved.status] : super.statusText;
    }

    get responseURL() {
      return super.responseURL && (this.#saved?.url ?? super.responseURL);
    }
  };
}
