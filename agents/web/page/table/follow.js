// Keeps the table showing the game. Load this first: other listeners read the table's piles.

import { onChange, view } from "../game/game.js";
import { show } from "./table.js";

onChange(({ dealing }) => show(view, { dealing }));
