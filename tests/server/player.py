"""Moves cards on the page as a person would: by pointer and keys, reading only what is drawn."""

import json
import re

_PILES = """() => {
  const piles = {};
  for (const { dataset } of document.querySelectorAll(".card")) {
    (piles[dataset.pile] ??= [])[dataset.index] = dataset.card;
  }
  return piles;
}"""
_POINT = """([pile, count]) => {
  const cards = [...document.querySelectorAll(`.card[data-pile="${pile}"]`)];
  const card = cards.find((each) => each.dataset.index == cards.length - count);
  const slot = document.querySelector(`.slot[data-pile="${pile}"]`);
  const box = (card ?? slot).getBoundingClientRect();
  return [box.x + box.width / 2, box.y + 8];
}"""
_IDLE = """() => new Promise((resolve) => {
  const table = document.getElementById("table");
  const check = () => table.ariaBusy === "false" && resolve();
  new MutationObserver(check).observe(table, { attributeFilter: ["aria-busy"] });
  check();
})"""


def parts(move):
    """A move's source, target and count, with the piles named as the page names them."""
    source, target, count = re.fullmatch(r"(\w+)-(f|\d+)(?:x(\d+))?", move).groups()
    return source, "f0" if target == "f" else target, int(count or 1)


class Player:
    """Needs only a page's `evaluate`, `mouse` and `keyboard`, and so plays in any browser."""

    def __init__(self, page):
        self.page = page

    def text(self, selector):
        return self.page.evaluate("(name) => document.querySelector(name).innerText", selector)

    def wait(self):
        self.page.evaluate(_IDLE)

    def stored(self, name):
        read = "key => localStorage[`${key}@${location.pathname}`] ?? localStorage[key]"
        return json.loads(self.page.evaluate(read, f"ft-gym.{name}"))

    def assert_shows(self, game):
        self.wait()
        position, piles = game.position(), self.page.evaluate(_PILES)
        assert [piles.get(str(at), []) for at in range(game.variant.columns)] == position["columns"]
        assert piles.get("w", []) == position["waste"]
        tops = [piles[pile][-1] for pile in sorted(piles) if pile.startswith("f")]
        assert tops == position["foundations"]
        assert self.text(".stock .count") == str(len(position["stock"]))

    def point(self, pile, count=1):
        """The visible strip of the card that is `count` from the top of a pile."""
        return self.page.evaluate(_POINT, [pile, count])

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.wait()

    def tap(self, pile, count=1):
        self.page.mouse.click(*self.point(pile, count))
        self.wait()

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end)
        mouse.up()

    def by_tapping(self, move):
        if move == "d":
            return self.tap("s")
        source, target, count = parts(move)
        self.tap(source, count)
        self.tap(target)

    def by_dragging(self, move):
        if move == "d":
            return self.tap("s")
        source, target, count = parts(move)
        self.drag(self.point(source, count), self.point(target))
        self.wait()

    def steer_to(self, pile):
        def row(name):
            return 0 if name[0] == "f" else 2 if name in "sw" else 1

        def place(name):
            return "sw".index(name) if row(name) == 2 else int(name.lstrip("f"))

        def here():
            return self.page.evaluate("() => document.querySelector('.cursor')?.dataset.pile")

        while (at := here()) is None or row(at) != row(pile):
            self.press("ArrowDown")
        steps = place(pile) - place(at)
        self.press(*["ArrowRight" if steps > 0 else "ArrowLeft"] * abs(steps))

    def by_keys(self, move):
        if move == "d":
            return self.press("Space")
        source, target, count = parts(move)
        self.steer_to(source)
        self.press(*["ArrowUp"] * (count - 1), "Enter", *["ArrowDown"] * (count - 1))
        self.steer_to(target)
        self.press("Enter")
