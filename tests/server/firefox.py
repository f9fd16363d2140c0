"""Drives an installed Firefox over WebDriver BiDi. Playwright needs its own build of Firefox."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

# WebDriver's codes for the keys that have no character.
_KEYS = {
    "Enter": "\ue006",
    "Space": " ",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}
_WAIT_SECONDS = 120
_PREFERENCES = {
    "ui.prefersReducedMotion": 1,
    # Left to itself Firefox calls its maker's services. Without names it finds only our server.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


@contextmanager
def firefox_tab(program, profile):
    """A `Tab` in a new headless Firefox, whose profile is the empty folder `profile`."""
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            announced = (re.search(r"ws://\S+", line) for line in process.stderr)
            address = next(filter(None, announced))[0]
            process.stderr.close()
            with connect(f"{address}/session", proxy=None, open_timeout=_WAIT_SECONDS) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    """The part of Playwright's `Page`, with its `mouse` and `keyboard`, that a `Player` uses."""

    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self.mouse = self.keyboard = self
        self.errors = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(_WAIT_SECONDS)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, function, argument=None):
        """Call a JavaScript function with a JSON value, and return its result as one."""
        call = f"({function})({json.dumps(argument)})"
        answer = self._send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await {call}) ?? null))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def _act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def move(self, x, y):
        self._act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)})

    def down(self):
        self._act("pointer", {"type": "pointerDown", "button": 0})

    def up(self):
        self._act("pointer", {"type": "pointerUp", "button": 0})

    def click(self, x, y):
        self.move(x, y)
        self.down()
        self.up()

    def press(self, key):
        self._act("key", *({"type": kind, "value": _KEYS[key]} for kind in ("keyDown", "keyUp")))
