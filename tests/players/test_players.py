import numpy as np
import pytest

from agents.players.playing import play_deals
from agents.players.registry import FAIR_AGENTS, load_player, resolve, whoever_plays
from ft_gym import Game, InputError
from ft_gym.rules.state import stock_cards
from ft_gym.rules.variants import VARIANTS, make_rules

QUICK = [name for name in FAIR_AGENTS if name != "planner-strong"]
DEALS = range(20001, 20201)


def games(name, deals, seed=0, **settings):
    rules = make_rules(**settings)
    return play_deals(load_player(resolve(name), rules), rules, deals, seed)


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize(
    ("capacity", "auto_home"), [("doubling", "off"), ("single", "aces-twos"), ("linear", "safe")]
)
def test_games_replay_with_and_without_automatic_moves(name, capacity, auto_home):
    for outcome in games(name, DEALS[:8], capacity=capacity, auto_home=auto_home):
        for mode in {"off", auto_home}:
            game = Game(outcome.deal, capacity=capacity, auto_home=mode)
            game.play_line(outcome.line)
            assert (game.home, game.won, game.line) == (outcome.home, outcome.won, outcome.line)
            assert outcome.line.count("d") == 64


@pytest.mark.parametrize("name", QUICK)
def test_a_game_does_not_depend_on_its_batch(name):
    together = games(name, DEALS[:12])
    for outcome in together[::4]:
        assert games(name, [outcome.deal])[0].line == outcome.line


def test_the_seed_changes_random_play():
    lines = [games("random", [7], seed)[0].line for seed in (0, 1, 0)]
    assert lines[0] == lines[2] != lines[1]


@pytest.mark.parametrize("sees_stock", [False, True])
def test_only_a_player_that_says_so_is_shown_the_stock(sees_stock):
    shown = []

    class Spy:
        def choose(self, turns):
            shown.append(stock_cards(turns.states[0]).tolist())
            return np.zeros((1, 1), np.int16)

    Spy.sees_stock = sees_stock
    play_deals(Spy(), make_rules(), [1])
    true = stock_cards(Game(1).state).tolist()
    assert shown == [true if sees_stock else sorted(true)]


def test_the_agents_rank_as_advertised():
    home = {name: np.mean([game.home for game in games(name, DEALS)]) for name in QUICK}
    assert home["random"] < home["greedy"] < min(home["lookahead"], home["ppo"], home["dqn"])
    assert home["planner"] > home["lookahead"]


def test_the_strong_planner_plays_legal_games_that_differ_from_the_fast_one():
    strong, fast = (
        games(name, DEALS[:5], variant="mini") for name in ("planner-strong", "planner")
    )
    assert [game.line for game in strong] != [game.line for game in fast]
    assert any(game.won for game in strong)


@pytest.mark.parametrize("name", ["ppo", "dqn"])
@pytest.mark.parametrize("settings", [{"variant": "streets"}, {"capacity": "free"}])
def test_networks_refuse_by_name_what_they_were_not_made_for(name, settings):
    (wrong,) = settings.values()
    with pytest.raises(InputError, match=f"{name} was made for forty-thieves .* not .*{wrong}"):
        load_player(resolve(name), make_rules(**settings))


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_planner_has_weights_of_its_own_for_every_named_variant(variant):
    assert resolve("planner").weights_for(make_rules(variant)).label.variant == variant


def test_weights_follow_the_capacity_in_force_and_not_the_variants_default():
    def trained_on(*rules):
        weights = resolve("planner").weights_for(make_rules(*rules))
        return weights and weights.label.variant

    assert trained_on("forty-thieves", "free") == "josephine"
    assert trained_on("josephine", "single") == "forty-thieves"
    assert trained_on("streets", "free") is None


def test_the_planner_falls_back_to_lookahead_and_says_so():
    planner = resolve("planner")
    assert whoever_plays(planner, make_rules("mini")) is planner
    stand_in = whoever_plays(planner, make_rules("ranks=7,columns=5,depth=3"))
    assert (stand_in.name, stand_in.kind) == ("lookahead", "lookahead")
    assert "no weights for ranks=7" in stand_in.note


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("plannr", "did you mean 'planner'"),
        ("runs/nothing-here", "no run folder"),
        ("ppo@100", "does not search"),
        ("lookahead@0", "must be 1 to"),
        ("no_such_module:agent", "no module no_such_module"),
        ("math:pi", "must be callable"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(InputError, match=message):
        resolve(name)
