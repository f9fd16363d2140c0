// The dialog of deals: a calendar of the daily ones, any deal by its number, and a link to this one.

import { byId, html } from "../basics/dom.js";
import { call } from "../basics/api.js";
import { openDialog } from "../basics/dialogs.js";
import { inTurn } from "../basics/turns.js";
import { counted, dayWords, variantTitle } from "../basics/words.js";
import { about } from "../game/about.js";
import { FIRST_DAY } from "../game/daily.js";
import * as game from "../game/game.js";
import { shareLink } from "../game/links.js";
import { results } from "../game/results.js";
import { keptDailies } from "../game/saving.js";
import { dailyStreaks } from "../game/streaks.js";
import { dealAsking, dealDaily, rulesFor } from "./deals.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
// A day that was played more than once shows the outcome that comes last here.
const SIGNS = {
  "lost under Any run": "–",
  "lost with help": "–",
  lost: "✕",
  "in progress": "…",
  "won under Any run": "(✓)",
  "won with help": "(✓)",
  won: "✓",
};
const MIDNIGHT_CHECK_MS = 60_000;
const DIGIT_GROUPING = /(?<=\d)[\s,]+(?=\d)/g;

const field = byId("deal-number");
const variants = byId("deal-variant");
let today; // by the server's clock, so that it is the same day for everyone
let month; // the first day of the month on show

function outcomes() {
  const played = results().map(({ daily, won, helped, eased }) => [
    daily,
    `${won ? "won" : "lost"}${eased ? " under Any run" : helped ? " with help" : ""}`,
  ]);
  const { daily, started, won } = game.record;
  if (started && !won && game.view.status === "playing") played.push([daily, "in progress"]);
  for (const kept of keptDailies()) played.push([kept.daily, "in progress"]);
  const order = Object.keys(SIGNS);
  return new Map(played.sort(([, a], [, b]) => order.indexOf(a) - order.indexOf(b)));
}

function choose(day) {
  byId("deals").close();
  dealDaily(day);
}

function dayButton(day, outcome) {
  return html(
    "button",
    {
      "data-day": day,
      "data-outcome": outcome,
      "aria-current": day === today && "date",
      "aria-label": `${dayWords(day)}: ${outcome ?? "not played"}`,
      disabled: day > today,
      click: () => choose(day),
    },
    Number(day.slice(8)),
    html("small", {}, SIGNS[outcome] ?? ""),
  );
}

function showMonth(shift) {
  month.setUTCMonth(month.getUTCMonth() + shift);
  const prefix = month.toISOString().slice(0, 8);
  const length = new Date(Date.UTC(month.getUTCFullYear(), month.getUTCMonth() + 1, 0)).getUTCDate();
  const days = Array.from({ length }, (_, at) => prefix + String(at + 1).padStart(2, "0"));
  const byDay = outcomes();
  const buttons = days.map((day) => dayButton(day, byDay.get(day)));
  buttons[0].style.gridColumnStart = month.getUTCDay() || 7;
  byId("calendar").replaceChildren(...WEEKDAYS.map((name) => html("span", {}, name)), ...buttons);
  byId("month").textContent = dayWords(days[0], { month: "short", year: "numeric" });
  byId("last-month").disabled = days[0] <= FIRST_DAY;
  byId("next-month").disabled = days.at(-1) >= today;
}

function showDay(day) {
  today = day;
  month = new Date(`${today.slice(0, 8)}01`);
  showMonth(0);
  const { current, best } = dailyStreaks(today);
  byId("daily-streak").textContent = best
    ? `Your streak: ${counted(current, "day")}. Your best: ${counted(best, "day")}.`
    : "Win on your own, day after day, to build a streak.";
}

function showNumberAndLink() {
  const names = new Set([...about.variants.map(({ name }) => name), game.record.variant]);
  variants.replaceChildren(...[...names].map((value) => html("option", { value }, variantTitle(value))));
  variants.value = game.record.variant;
  field.value = game.record.deal;
  byId("share-link").value = shareLink();
  byId("deal-note").textContent = byId("copy-note").textContent = "";
}

export function openDeals() {
  return inTurn(async () => {
    showDay((await call("daily")).date);
    showNumberAndLink();
    openDialog("deals");
  });
}

/** Move an open calendar on if midnight has passed. */
function checkTheDate() {
  if (!byId("deals").open || document.hidden) return;
  inTurn(async () => {
    const { date } = await call("daily");
    if (date !== today) showDay(date);
  });
}

setInterval(checkTheDate, MIDNIGHT_CHECK_MS);
document.addEventListener("visibilitychange", checkTheDate);
byId("last-month").addEventListener("click", () => showMonth(-1));
byId("next-month").addEventListener("click", () => showMonth(1));
byId("play-today").addEventListener("click", () => choose(null));

// The server judges the number, and before the player is asked to leave a game for it.
byId("deal-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const choice = { deal: field.value.trim().replace(DIGIT_GROUPING, ""), variant: variants.value };
  const explain = (error) => void (byId("deal-note").textContent = error.message);
  if (!(await inTurn(() => game.lookUp(rulesFor(choice)).catch(explain)))) return;
  byId("deals").close();
  dealAsking(choice);
});

byId("copy-link").addEventListener("click", async () => {
  byId("share-link").select();
  try {
    await navigator.clipboard.writeText(byId("share-link").value);
    byId("copy-note").textContent = "Copied.";
  } catch {
    byId("copy-note").textContent = "The link is selected, ready for you to copy.";
  }
});
