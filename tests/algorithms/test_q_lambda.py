import numpy as np
import pytest
import torch

from agents.algorithms.common.buffers import LambdaReplayBuffer
from ft_gym.envs.stepping import STEP_LIMIT
from tests.tiny import tiny_learner

GAMMA, LAMBDA, N_STEPS = 0.9, 0.6, 4


def played(limit, games=1, steps=150):
    """A buffer of 60 rows, and its first game's history. An estimate's regret is its step."""
    env, history, rng = (
        tiny_learner("dqn", f"dqn.num_envs={games}").env,
        [],
        np.random.default_rng(0),
    )
    env.batch.settings[STEP_LIMIT] = limit
    env.seed(0)
    env.reset()
    replay = LambdaReplayBuffer(env.batch, 60 * games, N_STEPS, GAMMA, LAMBDA)
    for step in range(steps):
        replay.add_positions()
        best = rng.random(games)
        replay.add_estimates(best, best - step - steps * np.arange(games))
        _, reward, ended, infos = env.step(action := env.action_masks().argmax(1))
        replay.add_results(action, reward, ended, infos)
        history.append((best[0], reward[0], ended[0], bool(infos[0])))
    return replay, history


def slow_return(history, steps):
    (best, reward, ended, cut_short), (later, *_) = history[:2]
    if ended:
        return best if cut_short else reward
    further = slow_return(history[1:], steps - 1) if steps > 1 else later
    return reward + GAMMA * ((1 - LAMBDA) * later + LAMBDA * further)


@pytest.mark.parametrize("limit", [7, 1000])
def test_returns_are_pengs_and_stop_where_a_game_ends(limit):
    replay, history = played(limit)
    batch = replay.sample_returns(len(replay))
    starts = batch.regrets.round().astype(int)
    assert sorted(starts) == list(range(150 - 59, 150 - N_STEPS))
    assert {cut_short for _, _, ended, cut_short in history[91:] if ended} == {limit == 7}
    expected = [slow_return(history[start:], N_STEPS) for start in starts]
    assert batch.returns == pytest.approx(expected, abs=1e-5)


def test_no_transition_is_used_again_before_all_have_been_used():
    replay, _ = played(1000, games=4)
    assert len(replay) == 220
    for _ in range(2):
        seen = np.concatenate([replay.sample_returns(20).regrets for _ in range(11)])
        assert len(set(seen.round())) == 220
    assert len(replay.sample_returns(500).returns) == 500


def test_targets_mark_down_an_action_by_what_it_was_thought_to_give_away():
    learner = tiny_learner(
        "dqn", "dqn.q_lambda=0.8", "dqn.action_gap=0.25", "dqn.learning_rate=1e-30"
    )
    learner.iterate()
    batch = learner.replay.sample_returns(200)
    choices = learner.network.choices(batch.observations, batch.masks)
    logits, slots = choices.logits.detach(), choices.slots_of(torch.tensor(batch.actions))
    regrets = (logits.amax(1) - logits.gather(1, slots)[:, 0]).numpy()
    assert regrets.max() > 0.01
    assert learner.lambda_targets(batch) == pytest.approx(batch.returns - regrets / 4, abs=1e-5)


@pytest.mark.parametrize("temperature", [0.0, 0.05])
def test_centred_on_the_policy_the_value_is_the_policys_mean_q(temperature):
    learner = tiny_learner("dqn", "dqn.centre=policy", f"dqn.temperature={temperature}")
    choices = learner.network.choices(learner.env.observe(), learner.env.action_masks())
    values = learner.q_values(choices)
    mean = ((values / temperature).softmax(1) * values).sum(1) if temperature else values.amax(1)
    torch.testing.assert_close(mean, choices.values)


def test_the_advantages_scale_changes_q_and_their_weight_only_its_gradient():
    def q_and_gradient(*settings):
        learner = tiny_learner("dqn", *settings)
        choices = learner.network.choices(learner.env.observe(), learner.env.action_masks())
        advantages = (learner.q_values(choices) - choices.values[:, None])[choices.allowed]
        return advantages, torch.autograd.grad(advantages[0], choices.logits)[0]

    plain, gradient = q_and_gradient()
    scaled, weighted = q_and_gradient("dqn.advantage_scale=0.1", "dqn.advantage_weight=30")
    assert gradient.any()
    torch.testing.assert_close(scaled, 0.1 * plain)
    torch.testing.assert_close(weighted, 3 * gradient)
