import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser, sourceType: "script" },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  {
    // These share one scope, so their names are checked in the scripts that they are joined into.
    files: ["sitecopy/{export,folder,present,publish,replay,search}/**/*.js"],
    rules: { "no-undef": "off", "no-unused-vars": "off", "no-redeclare": "off" },
  },
  {
    files: ["build/joined/*.js"],
    rules: { "no-use-before-define": ["error", { functions: false, variables: false }] },
  },
];
