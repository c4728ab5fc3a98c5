// The page's scripts share one scope, so what one declares at its top level is global to the others.
import { readdirSync, readFileSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";

const folder = new URL("../viz/dashboard/web/", import.meta.url);
const declared = readdirSync(folder)
  .filter((name) => name.endsWith(".js"))
  .flatMap((name) => [...readFileSync(new URL(name, folder), "utf8").matchAll(/^(?:class|const|function) (\w+)/gm)])
  .map(([, name]) => [name, "readonly"]);

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.nodeBuiltin } },
  {
    files: ["viz/**/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...Object.fromEntries(declared), module: "readonly" } },
    rules: {
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
    },
  },
];
