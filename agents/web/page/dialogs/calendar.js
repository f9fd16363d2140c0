// The dialog of deals, with a month of daily deals and how each went.

import { byId, html } from "../basics/dom.js";
import { call } from "../basics/api.js";
import { openDialog } from "../basics/dialogs.js";
import { inTurn } from "../basics/turns.js";
import { counted, dayWords } from "../basics/words.js";
import { FIRST_DAY } from "../game/daily.js";
import * as game from "../game/game.js";
import { results } from "../game/results.js";
import { keptDailies } from "../game/saving.js";
import { dailyStreaks } from "../game/streaks.js";
import { dealDaily } from "./deals.js";
import { showNumberAndLink } from "./numbers.js";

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
