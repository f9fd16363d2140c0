// Which deals are daily ones. That follows from the deal, however the player came to it.

import { call } from "../basics/api.js";

/** The calendar begins here, so that few ordinary deal numbers read as a date. */
export const FIRST_DAY = "2000-01-01";

/** Whether this is a real day, written as YYYY-MM-DD. */
export const isDay = (day) => new Date(day).toJSON()?.slice(0, 10) === day;

/** The day whose deal this is, or null. A day's deal is numbered by the digits of its date. */
export async function dayOf({ deal, variant }) {
  const day = /^(\d{4})(\d\d)(\d\d)$/.exec(deal)?.slice(1).join("-");
  if (!day || day < FIRST_DAY || !isDay(day)) return null;
  const today = await call("daily");
  return day <= today.date && variant === today.position.variant ? day : null;
}
