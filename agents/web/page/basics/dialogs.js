// The page's dialogs, and a question with buttons.

import { byId, html } from "./dom.js";

export function openDialog(id) {
  if (!byId(id).open) byId(id).showModal();
}

/**
 * Ask, and resolve to the key of the chosen answer, or to "" if the question is dismissed.
 * The first answer has the focus, so it must be harmless: Space and Enter are also the game's keys.
 */
export function ask(title, text, answers) {
  const dialog = byId("question");
  byId("question-title").textContent = title;
  byId("question-text").textContent = text;
  const buttons = Object.entries(answers).map(([value, label], at) =>
    html("button", { value, class: at ? null : "primary", autofocus: !at }, label),
  );
  byId("question-answers").replaceChildren(...buttons);
  dialog.returnValue = "";
  openDialog("question");
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

for (const dialog of document.querySelectorAll("dialog")) {
  // Its content fills a dialog, so only a press on the backdrop lands on the dialog itself.
  let onBackdrop = false;
  dialog.addEventListener("pointerdown", (event) => (onBackdrop = event.target === dialog));
  dialog.addEventListener("click", (event) => onBackdrop && event.target === dialog && dialog.close());
  dialog.querySelector(".close")?.addEventListener("click", () => dialog.close());
}
