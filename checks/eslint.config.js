import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["**/*.cjs"], languageOptions: { globals: globals.node } },
  { files: ["crates/attache-server/web/*.js"], languageOptions: { globals: globals.browser } },
  {
    // macOS runs this one itself, and calls its `run`.
    files: ["**/macos.js"],
    languageOptions: { sourceType: "script", globals: { $: "readonly", ObjC: "readonly" } },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
