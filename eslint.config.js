import js from "@eslint/js";
import globals from "globals";

// These files have no JSDoc types, and are neither linted nor type-checked. Add none to the list.
const UNTYPED = [
  "{commands,main,status}.js",
  "advice/{drops,guide,hints,panel,parts,proofs,review,verdict,watch}.js",
  "basics/{api,dialogs,dom,notices,storage,taps,turns,words}.js",
  "dialogs/{calendar,deals,settings,statistics,tracker}.js",
  "game/{about,daily,game,links,results,settings}.js",
  "table/{carry,cursor,faces,hand,layout,piles,pointer,table}.js",
].map((files) => `agents/web/page/${files}`);
UNTYPED.push("agents/reports/templates/replays.js");

// With `checkJs`, tsc would also check each untyped file that is imported, so files opt in instead.
const tsCheck = {
  create: (context) => ({
    Program(node) {
      if (context.sourceCode.lines[0] === "// @ts-check") return;
      context.report({ node, message: "Begin the file with `// @ts-check`, so that tsc checks it." });
    },
  }),
};

export default [
  { ignores: [".venv", "build", "runs", ...UNTYPED] },
  js.configs.recommended,
  {
    files: ["{agents,benchmarks,examples}/**/*.js"],
    languageOptions: { globals: globals.browser },
    plugins: { page: { rules: { "ts-check": tsCheck } } },
    rules: { "page/ts-check": "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
];
