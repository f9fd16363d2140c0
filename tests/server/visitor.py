"""A player in Playwright's browser, who can also use the buttons and the dialogs."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.server.player import Player

_HOLD_BACK = """() => {
  const [prompt, gate] = [fetch, new Promise((resolve) => (window.letGo = resolve))];
  window.fetch = (...request) => gate.then(() => prompt(...request));
}"""

_STORE = """(items) => {
  localStorage.clear();
  for (const name in items) localStorage.setItem(`ft-gym.${name}`, items[name]);
}"""

BLANK_PAGE = "/static/icon.svg"  # has the page's storage, and runs nothing
ASK_FOR_HEALTH = "fetch('/healthz').then((answer) => answer.text())"


def _is_fault(line):
    # The browser looks for an icon for the blank page that a tab rests on between tests.
    return line.type == "error" and not line.location["url"].endswith("/favicon.ico")


class Visitor(Player):
    def __init__(self, page, origin, problems=None):
        super().__init__(page)
        self._origin, self.problems = origin, [] if problems is None else problems
        self._listeners = {
            "pageerror": lambda error: self.problems.append(str(error)),
            "console": lambda line: _is_fault(line) and self.problems.append(line.text),
            "request": lambda sent: sent.url.startswith(origin) or self.problems.append(sent.url),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def leave(self):
        """Stop looking for problems, so that another visitor can have the tab."""
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def open(self, path):
        self.page.goto(path)
        if "docs" not in path:
            self.page.wait_for_selector("body[data-ready], dialog[open]")
        return self

    def afresh(self, stored, path="/"):
        """Open the page with only these items stored."""
        if not self.page.url.endswith(BLANK_PAGE):
            self.page.goto(BLANK_PAGE)
        self.page.evaluate(_STORE, stored)
        return self.open(path)

    def second_tab(self):
        """Another tab of the same profile, whose problems are this visitor's."""
        other = Visitor(self.page.context.new_page(), self._origin, self.problems)
        return other.open("/")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def intercept(self, route, handler, **options):
        """Hand the page's calls of `route` to `handler`, from the moment that this returns.

        A busy browser may let a request pass just after Playwright has set a tab's first route. So
        the page asks for `/healthz` until it gets the answer that only a route can give.
        """
        self.page.route(f"**/v1/{route}", handler, **options)
        self.page.route("**/healthz", lambda asked: asked.fulfill(body="intercepted"))
        while self.page.evaluate(ASK_FOR_HEALTH) != "intercepted":
            self.page.wait_for_timeout(20)

    def forgive(self, words):
        """Accept the browser's own report of a request that was meant to fail."""
        self.page.evaluate("0")
        self.problems[:] = [problem for problem in self.problems if words not in problem]

    def button(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()
        self.wait()

    def leave_for_a_new_deal(self):
        self.press("n")
        self.button("Leave and deal")
        expect(self["#move-count"]).to_have_text("0")

    def double_tap(self, pile, count=1):
        self.page.mouse.dblclick(*self.point(pile, count))
        self.wait()

    @contextmanager
    def answers_held_back(self):
        """A slow connection: the page gets no answer until the block ends."""
        self.page.evaluate(_HOLD_BACK)
        yield
        self.page.evaluate("letGo()")

    def choose(self, name, value, note):
        """Change a rule in the open dialog of settings, which must answer with `note`."""
        self[f"#settings [name={name}]"].select_option(value)
        expect(self["#settings-note"]).to_contain_text(note)
        self.wait()

    def close_dialog(self):
        self.press("Escape")
        expect(self["dialog[open], dialog :focus"]).to_have_count(0)

    def figures(self, *, helped=False):
        """The dialog of statistics, as names and values."""
        figures = "#helped-figures" if helped else "#figures"
        self["nav [data-command=statistics]"].click()
        self.page.wait_for_selector("#statistics[open]")
        names, values = (self[f"{figures} {tag}"].all_inner_texts() for tag in ("dt", "dd"))
        self.close_dialog()
        return dict(zip(names, values, strict=True))
