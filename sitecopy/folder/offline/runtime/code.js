// Code that a script builds as a string, which no one could adapt beforehand.
//
// There is no parser here, so only plain uses of `location` are changed, to forms that mean the
// same if the name turns out to be a variable's.

const NativeFunction = Function;
const HANDLER = /^on[a-z]+$/;
const JAVASCRIPT_URL = /^\s*javascript:/i;
const NOT_CODE =
  /\/\/.*|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'|`(?:[^`\\]|\\[^])*`/;
const REGULAR_EXPRESSION =
  /(?<=(?:^|[(,=:[!&|?;{]|return)\s?)\/(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//;
const OWNED = /\b(window|document|self|top|parent|globalThis)(?=\s*\.\s*location\b)/;
const BARE = /(?<!\b(?:var|let|const)\s+)\blocation(?=\s*\.\s*\w|(\s*=[^=>]))/;
const IN_CODE = new RegExp(
  `${NOT_CODE.source}|${REGULAR_EXPRESSION.source}|(?<![.$])(?:${OWNED.source}|${BARE.source})`,
  "g",
);

/** The code with its uses of `location` adapted. Any other value comes back as it is. */
function adaptedCode(code) {
  if (typeof code !== "string" || !code.includes("location") || code.includes("__sitecopy")) {
    return code;
  }
  const adapted = code.replace(IN_CODE, (whole, window, assignment) => {
    if (window) return `__sitecopy.owner(${window})`;
    if (whole !== "location") return whole;
    if (!assignment) return "__sitecopy.read(location)";
    return "__sitecopy.target(location, $value => location = $value).value";
  });
  try {
    NativeFunction(adapted); // which only parses it
    return adapted;
  } catch {
    return code;
  }
}

/** Stands for the `location` of `location = value`, wherever the value may end. */
function assignmentTarget(current, assign) {
  return {
    set value(value) {
      if (current === location) go(value);
      else assign(value);
    },
  };
}

function adaptedLink(url) {
  if (!url.includes("location")) return url;
  const code = decoded(url.replace(JAVASCRIPT_URL, ""));
  const adapted = adaptedCode(code);
  return adapted === code ? url : `javascript:${adapted.replaceAll("%", "%25")}`;
}

function installCode(scope) {
  const withBody = (values) => [...values.slice(0, -1), ...values.slice(-1).map(adaptedCode)];
  scope.Function = new Proxy(scope.Function, {
    apply: (target, _, values) => target(...withBody(values)),
    construct: (target, values, kind) => Reflect.construct(target, withBody(values), kind),
  });
  // Libraries test `f.constructor === Function`.
  scope.Function.prototype.constructor = scope.Function;
  for (const name of ["setTimeout", "setInterval"]) {
    patchMethod(scope, name, (native, code, ...rest) => native(adaptedCode(code), ...rest));
  }
  // As jQuery runs the scripts of the markup that it is given.
  patchProperty(scope.HTMLScriptElement.prototype, "text", {
    set(native, code) {
      native(/^$|script$/i.test(this.type) ? adaptedCode(code) : code);
    },
  });
}
