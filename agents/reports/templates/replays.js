"use strict";

// A frame is [caption, cards in the stock, the piles that changed]; see page.py.
const replays = JSON.parse(document.getElementById("replays").textContent);
const SUITS = { C: "♣", S: "♠", H: "♥", D: "♦" };
const HOME = 0, WASTE = 1, FIRST_COLUMN = 2;

function element(className, ...children) {
  const made = document.createElement("div");
  made.className = className;
  made.append(...children);
  return made;
}

function cards(pile) {
  return (pile.match(/../g) ?? ["--"]).map(([rank, suit]) =>
    suit in SUITS
      ? element("HD".includes(suit) ? "card red" : "card", rank.replace("T", "10") + SUITS[suit])
      : element("card slot"));
}

// Adds one game to the page, and returns what moves it to just after a number of draws.
function mount(game) {
  const view = document.getElementById("game").content.firstElementChild.cloneNode(true);
  const part = (selector) => view.querySelector(selector);
  const slider = part("input");

  function show(move) {
    slider.value = move;
    const frames = game.frames.slice(0, slider.valueAsNumber + 1);
    const piles = Object.assign([], ...frames.map((frame) => frame[2]));
    const [caption, stock, changed] = frames.at(-1);
    const marked = (place) => frames.length > 1 && place in changed;
    part(".home").replaceChildren(...cards(piles[HOME]));
    part(".stock").textContent = `stock ${stock}`;
    part(".waste").replaceChildren(...cards(piles[WASTE]));
    part(".waste").classList.toggle("changed", marked(WASTE));
    part(".columns").replaceChildren(...piles.slice(FIRST_COLUMN).map((pile, column) =>
      element(marked(FIRST_COLUMN + column) ? "column changed" : "column",
        element("number", column), ...cards(pile))));
    part(".note").textContent = caption;
  }

  part("h3").textContent = `${game.agent}: ${game.won ? "won" : `lost, ${game.home} home`}`;
  slider.max = game.frames.length - 1;
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  part(".back").addEventListener("click", () => show(slider.valueAsNumber - 1));
  part(".next").addEventListener("click", () => show(slider.valueAsNumber + 1));
  document.getElementById("games").append(view);
  return (drawn) => {
    const move = game.frames.findIndex((frame) => game.frames[0][1] - frame[1] >= drawn);
    show(move < 0 ? game.frames.length - 1 : move);
  };
}

function openReplay({ games }) {
  document.getElementById("games").replaceChildren();
  const seekers = games.map(mount);
  const drawn = document.getElementById("drawn");
  drawn.max = games[0].frames[0][1];
  drawn.value = 0;
  drawn.oninput = () => seekers.forEach((seek) => seek(drawn.valueAsNumber));
  drawn.oninput();
}

const chooser = document.getElementById("deal");
for (const { deal, games: [winner, loser] } of replays) {
  chooser.add(new Option(`${deal}: ${winner.agent} won, ${loser.agent} lost`));
}
chooser.addEventListener("change", () => openReplay(replays[chooser.selectedIndex]));
openReplay(replays[0]);
