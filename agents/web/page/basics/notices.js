// Short messages: one that is shown for a moment, and one that only screen readers get.

import { byId } from "./dom.js";

const SHOWN_MS = 7000;
let timer;

export function notify(text) {
  byId("notice").textContent = text;
  clearTimeout(timer);
  if (text) timer = setTimeout(() => notify(""), SHOWN_MS);
}

export function announce(text) {
  byId("announcer").textContent = text;
}
