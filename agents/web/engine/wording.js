// @ts-check
// The page has this module too. The export puts that one here.

export * from "../../server/static/wording.js";
