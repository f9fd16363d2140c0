"""Runs that play through an agent of their author's, and critics that see the stock."""

import numpy as np
import pytest
import torch

import agents
from agents.algorithms.ppo import PPO
from ft_gym import Game, InputError
from ft_gym import functional as F
from tests.tiny import midgame, tiny_config, tiny_learner

HERE = "tests.training.test_search_learners:"
DEALS = "20001-20020"


class Deferring:
    """Has a network, and plays as another agent does."""

    def __init__(self, network, to="random"):
        assert not network.training
        self.act_batch = agents.load(to).act_batch


class Recording(PPO):
    batches = []  # noqa: RUF012

    def loss(self, batch):
        self.batches.append((batch.observations.numpy().copy(), batch.states, batch.open_states))
        return super().loss(batch)


@pytest.mark.parametrize("algorithm", ["ppo", "planner"])
def test_a_run_is_validated_evaluated_and_asked_through_its_agent(tmp_path, algorithm):
    played_by = {"agent.class": HERE + "Deferring", "agent.args.to": "greedy"}
    run = agents.train(tiny_config(algorithm), played_by, runs=tmp_path)
    entrants = {"run": run, "greedy": "greedy", "bare": run.best_weights()}
    results = agents.evaluate(entrants, DEALS, auto_home=run.config.env.auto_home)
    assert results["run"].wins == results["greedy"].wins == run.info["best"]["wins"]
    assert (results.home["run"] != results.home["bare"]).any()
    game = midgame(20001, 5, "mini")
    assert agents.hint(game, run).move == agents.load(run).move(game)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"agent.class": "greedy"}, "module:attribute"),
        ({"agent.args.to": "greedy"}, "agent.class, which is not given"),
        ({"agent.class": HERE + "Deferring", "agent.args.too": 1}, "unexpected keyword argument"),
    ],
)
def test_a_bad_agent_is_refused_by_its_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        agents.train(tiny_config(), change, runs=tmp_path)


def test_a_weights_file_alone_never_calls_the_agent_that_it_names(tmp_path, monkeypatch):
    run = agents.train(tiny_config(), {"agent.class": HERE + "Deferring"}, runs=tmp_path)
    monkeypatch.setattr(Deferring, "__init__", lambda *_: pytest.fail("it was called"))
    (copy := tmp_path / "alone.safetensors").write_bytes(run.best_weights().read_bytes())
    assert agents.load(copy).move(Game(1, "mini"))


@pytest.mark.parametrize("stock", ["hidden", "open"])
def test_the_training_environment_shows_its_states(stock):
    env = tiny_learner("ppo", f"env.stock={stock}").make_env(8)
    env.step(env.action_masks().argmax(1))
    assert np.array_equal(F.observe(env.states, "features", stock), env.observe())
    shown = env.open_states if stock == "open" else F.hide(env.open_states)
    assert np.array_equal(np.asarray(env.states), np.asarray(shown))
    assert not np.array_equal(np.asarray(env.open_states), np.asarray(F.hide(env.open_states)))


def test_a_loss_gets_the_states_of_its_own_samples(tmp_path):
    agents.train(tiny_config("ppo", f"algorithm={HERE}Recording"), runs=tmp_path)
    assert len(Recording.batches) > 1
    for observations, states, open_states in Recording.batches:
        assert np.array_equal(F.observe(states, "features"), observations)
        assert np.array_equal(np.asarray(F.hide(open_states)), np.asarray(states))


def test_a_run_with_a_privileged_critic_is_fair(tmp_path):
    run = agents.train(tiny_config("ppo", "algorithm=asymmetric"), runs=tmp_path)
    assert not agents.evaluate(run, DEALS)[0].sees_stock
    agent, game = agents.load(run), Game(20001, "mini")
    while move := agent.move(game):
        assert agent.move(game.resample_stock(len(game.line))) == move
        game.play(move)
    assert agents.hint(Game(1, "mini"), run).move


def test_the_critic_learns_and_a_checkpoint_holds_it():
    first, second = (tiny_learner("ppo", "algorithm=asymmetric") for _ in range(2))

    def critic_of(learner):
        return torch.nn.utils.parameters_to_vector(learner.critic.parameters())

    before = critic_of(first)
    first.iterate()
    assert not torch.equal(critic_of(first), before)
    second.load_state_dict(first.state_dict())
    assert torch.equal(critic_of(second), critic_of(first))
