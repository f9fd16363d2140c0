// Tells the second half of a double-tap from a tap of its own.

const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PIXELS = 24;

const secondTaps = new WeakSet();
let first = null; // the last tap, while a second may still follow it
let pressed = null; // the last pointerdown, as not every browser's click says what made it

/** Whether a click completes a double-tap. */
export const isSecondTap = (event) => secondTaps.has(event);

function followsFirst(event) {
  if (!first) return false;
  // The system counts a mouse's clicks by its user's own settings; fingers are timed here.
  if (pressed?.pointerType === "mouse") return event.detail > 1;
  const distance = Math.hypot(event.clientX - first.x, event.clientY - first.y);
  return event.timeStamp - first.time < DOUBLE_TAP_MS && distance < DOUBLE_TAP_PIXELS;
}

/** What a tap is aimed at. A button that is drawn again with the same label is the same button. */
const controlOf = ({ target }) =>
  target.closest("#table") ?? target.closest("button")?.textContent ?? target;

function track(event) {
  // A click by key or screen reader has no count, and a tap on a label clicks twice.
  if (!event.detail || event.target.closest("label")) return;
  if (!followsFirst(event)) {
    first = { x: event.clientX, y: event.clientY, time: event.timeStamp, control: controlOf(event) };
    return;
  }
  secondTaps.add(event);
  // The first tap put something else under the finger, which the player never meant to press.
  if (controlOf(event) !== first.control) {
    event.preventDefault();
    event.stopPropagation();
  }
  first = null;
}

addEventListener("pointerdown", (event) => (pressed = event), { capture: true });
addEventListener("click", track, { capture: true });
