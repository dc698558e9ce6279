// Tells sitecopy what stands in each password field, so that it can be kept out of the copy.
(() => {
  const fields = new WeakMap();
  const tell = globalThis.sitecopyTyped;
  const note = (event) => {
    const field = event.composedPath()[0];
    // A field that shows its password is a password field still.
    if (field.type === "password" && !fields.has(field)) fields.set(field, `${Math.random()}`);
    if (fields.has(field) && field.value) tell(fields.get(field), field.value);
  };
  addEventListener("focusin", note, true);
  addEventListener("input", note, true);
})();
