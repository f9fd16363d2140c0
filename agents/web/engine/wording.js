// @ts-check
// The page has this module too. The export puts that one here.

export * from "../page/basics/wording.js";
