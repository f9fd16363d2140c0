"""A golden test: fixed weights, and the agents that have none, play the games pinned here.

The weights come from a seed and are written here, byte for byte in format 1, so these pins hold
the features, the networks' arithmetic, the search and the weights format all at once. A refactoring
must not move a pin. A deliberate change to how an agent plays may, and then also raises that
agent's release in `agents/players/registry.py` and says so in the changelog.
"""

import hashlib
import json

import numpy as np
import pytest
import safetensors.numpy

MOVE_NETWORK = {
    "trunk.own": (9, 312, 64),
    "trunk.shared": (4, 312, 64),
    "summary.weight": (64, 192),
    "summary.bias": (64,),
    "heads.weight": (128, 64),
    "heads.bias": (128,),
    "value.weight": (1, 64),
    "value.bias": (1,),
    "pair.weight": (64, 128),
    "kinds": (10, 64),
    "mix.weight": (32, 64),
    "mix.bias": (32,),
    "score.weight": (1, 32),
}
VALUE_NETWORK = {
    "table": (2808, 64),
    "first.weight": (64, 192),
    "first.bias": (64,),
    "second.weight": (32, 64),
    "second.bias": (32,),
    "out.weight": (1, 32),
    "out.bias": (1,),
    "odds_hidden.weight": (32, 65),
    "odds_hidden.bias": (32,),
    "odds_out.weight": (1, 32),
    "odds_out.bias": (1,),
}
# For each agent and its options: the wins on deals 1-50, and a digest of every move.
PINS = {
    "random": (0, "56e69183861d6bdc"),
    "greedy": (2, "0c31a5d124c2a85a"),
    "greedy --variant streets --auto-home aces-twos": (0, "e0a1f1969209bb87"),
    "lookahead": (12, "ab61da0218108246"),
    "lookahead --variant josephine": (18, "f57a7f55871b1f5f"),
    "lookahead@200 --variant maria --capacity single": (14, "c81770430648d0f9"),
    "ppo.safetensors": (0, "e86d07ecff075e2b"),
    "dqn.safetensors --capacity single": (0, "0a7da050bbfadb4c"),
    "planner.safetensors": (12, "cc5faa34b078f779"),
    "planner.safetensors@100 --auto-home safe": (11, "f448c4ae1b4bdd65"),
}


def write_weights(path, algorithm, shapes):
    """PCG64's raw stream is the one thing that NumPy promises never to change."""
    stream = np.random.PCG64(list(algorithm.encode()))
    arrays = {
        name: ((stream.random_raw(shape) % 257).astype(np.float32) - 128) / 1024
        for name, shape in shapes.items()
    }
    checksum = hashlib.sha256(b"".join(n.encode() + arrays[n].tobytes() for n in sorted(arrays)))
    label = {
        "algorithm": algorithm,
        "variant": "forty-thieves",
        "capacity": "doubling",
        "auto_home": "safe",
        "stock": "hidden",
        "observation": "features-1",
        "mask": "useful-1",
        "width": 64,
        "teacher": None,
    }
    notes = {"format": 1, "sha256": checksum.hexdigest(), "label": label}
    safetensors.numpy.save_file(arrays, path, {"ft-gym": json.dumps(notes)})


@pytest.mark.parametrize("arguments", PINS)
def test_the_games_are_the_pinned_ones(arguments, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_weights("ppo.safetensors", "ppo", MOVE_NETWORK)
    write_weights("dqn.safetensors", "dqn", MOVE_NETWORK)
    write_weights("planner.safetensors", "planner", VALUE_NETWORK)
    options = ["--deals", "1-50", "--workers", "1", "--games", "games.jsonl", "--json"]
    outcome = cli("evaluate", *arguments.split(), *options)
    assert outcome.code == 0, outcome.stderr
    games = [json.loads(line) for line in (tmp_path / "games.jsonl").read_text().splitlines()]
    moves = json.dumps([game["moves"] for game in games])
    digest = hashlib.sha256(moves.encode()).hexdigest()[:16]
    assert (outcome.rows[0]["wins"], digest) == PINS[arguments]
