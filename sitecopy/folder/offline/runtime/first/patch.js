// Ways to stand between a script and the browser's own objects.

/** Replace a method by `wrapper(native, ...args)`, where `native` is already bound. */
function patchMethod(owner, name, wrapper) {
  const native = owner[name];
  if (!native) return;
  owner[name] = function (...args) {
    return wrapper.call(this, native.bind(this), ...args);
  };
}

/** Replace an accessor's halves by `get(nativeValue)` and `set(nativeSetter, value)`. */
function patchProperty(owner, name, { get, set }) {
  const native = Object.getOwnPropertyDescriptor(owner, name);
  if (!native?.configurable) return;
  const patched = { ...native };
  if (get) {
    patched.get = function () {
      return get.call(this, native.get.call(this));
    };
  }
  if (set) {
    patched.set = function (value) {
      set.call(this, native.set.bind(this), value);
    };
  }
  Object.defineProperty(owner, name, patched);
}
