// Cards, moves and times as players read and hear them.

export const RANKS = "A23456789TJQK";
export const SUITS = "CSHD";

const SUIT_WORDS = { C: "clubs", S: "spades", H: "hearts", D: "diamonds" };
const ACRONYMS = ["ppo", "dqn"];
const RANK_WORDS = { A: "Ace", T: "10", J: "Jack", Q: "Queen", K: "King" };

export const CAPACITY_WORDS = {
  single: "One (the strict rule)",
  linear: "One more for each empty column",
  doubling: "Twice as many for each empty column",
  free: "Any run (an easier game)",
};
export const AUTO_HOME_WORDS = {
  "aces-twos": "Aces and 2s",
  safe: "Every card that is safe to send",
  off: "None",
};

export const rankOf = (card) => RANKS.indexOf(card[0]) + 1;
export const rankMark = (card) => (card[0] === "T" ? "10" : card[0]);
export const suitWord = (suit) => SUIT_WORDS[suit];
export const cardWords = (card) => `${RANK_WORDS[card[0]] ?? card[0]} of ${SUIT_WORDS[card[1]]}`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function variantTitle(name) {
  return name.includes("=") ? "Custom game" : name.split("-").map(capitalised).join(" ");
}

export const agentTitle = (name) => (ACRONYMS.includes(name) ? name.toUpperCase() : capitalised(name));

/** A move in notation as the piles that it joins: "s" is the stock, "w" the waste, "f" home. */
export function parseMove(move) {
  if (move === "d") return { source: "s", target: "w", count: 1 };
  const [source, target, count = 1] = move.split(/[-x]/);
  return { source, target, count: Number(count) };
}

export const moveName = (source, target, count) =>
  `${source}-${target}${count > 1 ? `x${count}` : ""}`;

/** What a move does in `position`, as in "9 of hearts from column 2 to column 4". */
export function moveWords(move, position) {
  if (move === "d") return "Draw a card";
  const { source, target, count } = parseMove(move);
  const card = (source === "w" ? position.waste : position.columns[source]).at(-count);
  const run = count > 1 ? ` and ${counted(count - 1, "card")} on it` : "";
  const place = (pile) => ({ w: "the waste", f: "its foundation" })[pile] ?? `column ${Number(pile) + 1}`;
  return `${cardWords(card)}${run} from ${place(source)} to ${place(target)}`;
}

export function clockText(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`;
  return `${start}:${two(whole % 60)}`;
}

export function percent(share) {
  if (share > 0 && share < 0.005) return "under 1%";
  return share < 1 && share >= 0.995 ? "over 99%" : `${Math.round(100 * share)}%`;
}

/** `day` is YYYY-MM-DD, in UTC. */
export function dayWords(day, parts = { day: "numeric", month: "long", year: "numeric" }) {
  return new Date(day).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
}
