import pickle

import gymnasium
import numpy as np
import pytest
import torch

import agents
from agents.players.playing import play_deals
from agents.players.registry import find_shipped, load_player, resolve
from ft_gym import Game, InputError
from ft_gym.rules.variants import make_rules

DEALS = range(20001, 20013)


def evaluated(agent, deals=DEALS, **settings):
    rules = make_rules(**settings)
    return play_deals(load_player(resolve(agent, allow_solver=True), rules), rules, deals)


@pytest.mark.parametrize("name", ["ppo", "dqn"])
def test_an_agent_plays_in_its_environment_as_it_does_in_evaluation(name):
    agent, home = agents.load(name), []
    env = gymnasium.make("ft_gym:FortyThieves-v0", **agent.env_kwargs, strict=True)
    for deal in DEALS[:6]:
        (observation, info), over = env.reset(options={"deal": deal}), False
        while not over:
            observation, _, over, _, info = env.step(agent.act(observation, info["action_mask"]))
        home.append(info["home"])
    assert home == [game.home for game in evaluated(name, DEALS[:6])]


def test_a_batch_gets_each_rows_action_which_is_the_networks_best():
    agent = agents.load("ppo")
    envs = gymnasium.make_vec("ft_gym:FortyThieves-v0", 16, **agent.env_kwargs)
    observations, infos = envs.reset(seed=1)
    for _ in range(12):
        observations, *_, infos = envs.step(agent.act(observations, infos["action_mask"]))
    masks = infos["action_mask"]
    actions = agent.act(observations, masks)
    assert actions.tolist() == list(map(agent.act, observations, masks))
    logits, values = agent.network(torch.as_tensor(observations), torch.as_tensor(masks).bool())
    assert (logits.shape, values.shape) == ((16, 232), (16,))
    assert logits.argmax(1).tolist() == actions.tolist()
    assert len(set(actions.tolist())) > 1


def test_another_environments_observation_is_refused_with_advice():
    observation, info = gymnasium.make("ft_gym:FortyThieves-v0").reset(seed=0)
    with pytest.raises(InputError, match=r"shape \(828,\).*not \(324,\).*env_kwargs"):
        agents.load("ppo").act(observation, info["action_mask"])


def test_an_agent_without_a_move_network_says_what_to_call():
    planner = agents.load("planner")
    assert not hasattr(planner, "network")
    with pytest.raises(InputError, match="call move"):
        planner.act([], [])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("random", {"variant": "mini"}),
        ("greedy", {"variant": "mini", "auto_home": "safe"}),
        ("lookahead", {"variant": "mini", "capacity": "single", "auto_home": "aces-twos"}),
        ("planner", {"variant": "mini"}),
        ("solver", {"variant": "mini"}),
        ("ppo", {}),
    ],
)
def test_move_after_move_makes_the_game_of_an_evaluation(name, settings):
    agent = agents.load(name)
    for expected in evaluated(name, DEALS[:4], **settings):
        game = Game(expected.deal, **settings)
        while move := agent.move(game):
            assert agent.move(game) == move
            game.play(move)
        assert game.line == expected.line


def test_a_fair_agents_move_ignores_the_order_of_the_stock():
    planner, game = agents.load("planner"), Game(5, "mini")
    for seed in range(40):
        move = planner.move(game.resample_stock(seed))
        assert move == planner.move(game)
        game.play(move)
    with pytest.raises(InputError, match="needs the order of the stock"):
        agents.load("solver").move(Game.from_position(game.position(stock=False)))


class ByArrays:
    def __init__(self):
        self.ppo = agents.load("ppo")

    def act_batch(self, turns):
        return self.ppo.act(turns.observations("features"), turns.masks())


class ByTurns(ByArrays):
    def act_batch(self, turns):
        return self.ppo.act_batch(list(turns)[::-1])[::-1]


@pytest.mark.parametrize(("wrapper", "auto_home"), [(ByArrays, "safe"), (ByTurns, "off")])
def test_a_batched_agent_that_wraps_ppo_plays_its_games(wrapper, auto_home):
    ours, wrapped = (evaluated(agent, auto_home=auto_home) for agent in ("ppo", wrapper))
    assert [game.line for game in wrapped] == [game.line for game in ours]


def test_a_variant_picks_the_weights_and_survives_pickling():
    planner = pickle.loads(pickle.dumps(agents.load("planner", variant="mini")))
    assert (planner.env_kwargs["variant"], planner.note) == ("mini", None)
    assert agents.evaluate(planner, 1)[0].variant == "mini"
    with pytest.raises(InputError, match="ppo was made for"):
        agents.load("ppo", variant="ranks=7,columns=5,depth=3")


def test_loading_leaves_torchs_random_state_alone():
    before = torch.get_rng_state()
    assert agents.load("dqn").network is not None
    assert np.array_equal(before, torch.get_rng_state())


def test_shipped_agents_are_found_by_their_folders(tmp_path):
    for folder in ("taught", "planner-maria", "planner", "ppo", "empty"):
        (tmp_path / folder).mkdir()
        if folder != "empty":
            (tmp_path / folder / "best.safetensors").touch()
    found = {name: [f.parent.name for f in files] for name, files in find_shipped(tmp_path).items()}
    assert list(found.items()) == [
        ("ppo", ["ppo"]),
        ("planner", ["planner", "planner-maria"]),
        ("taught", ["taught"]),
    ]


def test_the_benchmark_finds_the_same_games_in_every_way(cli):
    rows = cli("bench", "own-agent", "--deals", 2, "--rounds", 1, "--unbatched", "--json").rows
    assert [row["same_games"] for row in rows] == [True] * 6
