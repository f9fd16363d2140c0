import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
import torch

import agents
from agents.players.mismatch import MismatchCheck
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
    agent = agents.load(name)
    env = gymnasium.make("ft_gym:FortyThieves-v0", **agent.env_kwargs, strict=True)
    assert play_in(env, agent, DEALS[:6]) == [game.home for game in evaluated(name, DEALS[:6])]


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


def play_in(env, agent, deals):
    home = []
    for deal in deals:
        (observation, info), over = env.reset(options={"deal": deal}), False
        while not over:
            action = agent.act(observation, info["action_mask"])
            observation, _, terminated, truncated, info = env.step(action)
            over = terminated or truncated
        home.append(info["home"])
    return home


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({}, "auto_home='safe'"),
        ({"mask": "useful", "auto_home": "aces-twos"}, "auto_home='safe'"),
        ({"auto_home": "safe"}, "mask='useful'"),
        ({"auto_home": "safe", "mask": "useful", "capacity": "single"}, "capacity='doubling'"),
    ],
)
def test_an_environment_that_would_cost_wins_is_refused_by_its_argument(arguments, named):
    env = gymnasium.make("ft_gym:FortyThieves-v0", observation="features", **arguments)
    with pytest.raises(InputError, match=f"ppo needs {named}"):
        play_in(env, agents.load("ppo"), DEALS)


def test_a_wrapper_under_other_rules_is_refused_by_the_argument():
    with pytest.raises(InputError, match="ppo needs auto_home='safe'"):
        evaluated(ByArrays)


def test_a_networks_environment_keeps_the_moves_that_it_learned():
    agent = agents.load("ppo", capacity="single")
    env = gymnasium.make("ft_gym:FortyThieves-v0", **agent.env_kwargs)
    assert play_in(env, agent, DEALS) == [game.home for game in evaluated("ppo", capacity="single")]


@pytest.mark.parametrize("observation", ["features-1", "state"])
@pytest.mark.parametrize("auto_home", ["safe", "aces-twos"])
@pytest.mark.parametrize("variant", ["mini", "ranks=5,columns=5,depth=2,build=alternating"])
def test_a_card_left_out_is_seen_exactly_when_the_rules_would_take_it(
    variant, auto_home, observation
):
    changes = {"variant": variant, "auto_home": auto_home, "observation": observation}
    label = resolve("ppo").weights[0].label.model_copy(update=changes)
    check, rng, seen = MismatchCheck("it", label), np.random.default_rng(0), Counter()
    for game in (Game(deal, variant) for deal in range(1, 9)):
        while len(game.line) < 80 and not game.over:
            settled = Game.from_position(game.position(), auto_home=auto_home)
            shown = game.observation(observation)[None], game.action_mask()[None] != 0
            try:
                check(*shown, np.zeros(1, np.int64))
                refused = False
            except InputError:
                refused = True
            assert refused == (settled.home > game.home)
            seen[refused] += 1
            game.play(str(rng.choice(game.legal_moves())))
    assert min(seen[True], seen[False]) > 40


def test_long_detours_and_repeated_questions_are_no_circles():
    label = resolve("ppo").weights[0].label
    envs = gymnasium.make_vec("ft_gym:FortyThieves-v0", 8, **label.env_kwargs)
    check, (observations, infos) = MismatchCheck("it", label), envs.reset(seed=0)
    for _ in range(600):  # the last allowed action is a move between columns, if there is one
        masks = infos["action_mask"] != 0
        actions = masks.shape[1] - 1 - masks[:, ::-1].argmax(1)
        for _ in range(5):
            check(observations, masks, actions * masks.any(1))
        observations, *_, infos = envs.step(actions)
        assert not infos["illegal"].any()


def test_a_stand_in_goes_by_its_own_name():
    variant = "ranks=4,columns=3,depth=2"
    agent = agents.load("planner@50", variant=variant)
    assert agent.name == "lookahead@50" and "no weights" in agent.note
    rows = agents.evaluate(["lookahead", "planner", "planner-strong"], 1, variant=variant)
    assert [row.agent for row in rows] == ["lookahead", "lookahead #2", "lookahead@strong"]
    assert rows[0].fingerprint == rows[1].fingerprint
    assert agents.evaluate({"mine": "planner"}, 1, variant=variant)[0].agent == "mine (lookahead)"
    with pytest.raises(InputError, match="The planner has no weights for ranks=4"):
        agents.load("planner").move(Game(1, variant))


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


def test_each_game_keeps_one_id_under_move():
    ids = []
    agent = agents.load(lambda turn: ids.append(turn.game_id) or "d")
    for deal in range(1, 51):
        (game := Game(deal)).play(agent.move(game))
        agent.move(game)
    assert ids[::2] == ids[1::2] and len(set(ids)) == 50


def test_a_network_plays_another_variant_as_a_transfer():
    (row,) = results = agents.evaluate("ppo", "20001-20020", variant="limited")
    assert (row.transfer, row.variant, row.stored) == ("forty-thieves", "limited", False)
    assert row.wins > 10 and "ppo (transfer)" in str(results)


def test_rate_lists_just_the_useful_moves():
    planner, greedy = agents.load("planner@50", variant="mini"), agents.load("greedy")
    game = Game(5, "mini", capacity="single", auto_home="safe")
    while move := greedy.move(game):
        useful = map(game.move_of, np.flatnonzero(game.action_mask("useful")).tolist())
        assert set(planner.rate(game)) == set(useful)
        game.play(move)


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
