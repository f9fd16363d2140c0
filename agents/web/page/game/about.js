// What this server offers: its variants, its agents and its limits.

import { call } from "../basics/api.js";

export let about = null;

export async function loadAbout() {
  about = await call("about");
}
