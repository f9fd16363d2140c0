import numpy as np
import pytest
import torch

from agents.algorithms import dqn, ppo
from agents.algorithms.baselines import TrainingEnv
from agents.algorithms.buffers import Replay
from agents.algorithms.self_play import _look_back
from agents.networks import MASKED
from agents.runs.folder import Run
from agents.training.loop import train
from ft_gym.envs.batch import Batch
from ft_gym.envs.stepping import STEP_LIMIT
from tests.tiny import tiny_config


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("ppo", ["steps=40000", "ppo.games=128", "ppo.batch_size=256", "ppo.learning_rate=0.004"]),
        ("dqn", ["steps=30000", "dqn.games=128", "dqn.batch_size=128", "dqn.target_update=1000"]),
        ("distil", ["steps=6000", "distil.games=32", "distil.reuse=4"]),
    ],
)
def test_a_short_run_learns(tmp_path, algorithm, settings):
    def home(*more):
        config = tiny_config(algorithm, "validation.deals=20001-20200", "validation.times=1", *more)
        return Run.open(train(config, tmp_path, quiet=True)).curve[-1]["mean_home"]

    assert home(*settings) > home("steps=1", f"{algorithm}.learning_rate=1e-9") + 4


def test_the_planners_value_moves_toward_its_targets():
    from agents.training.loop import learner_for

    with learner_for(
        tiny_config("planner", "steps=100000", "planner.games=32"), 1, None
    ) as learner:
        losses = [learner.advance()["train/loss"] for _ in range(6)]
    assert max(losses[-2:]) < 0.9 * losses[0]


def test_lambda_returns():
    targets = np.array([0.2, 0.4, 0.8], np.float32)
    _look_back(targets, 1.0, 0.5)
    assert targets == pytest.approx([0.65, 0.9, 1.0])


def test_ppo_refuses_to_act_without_a_usable_mask():
    model = ppo.make_learner(tiny_config()).model
    observations, masks = model.env.reset(), model.env.action_masks()
    assert masks[np.arange(32), model.predict(observations, action_masks=masks)[0]].all()
    for useless in (None, np.zeros_like(masks)):
        with pytest.raises(ValueError, match="mask"):
            model.predict(observations, action_masks=useless)


def test_an_illegal_action_with_a_huge_q_is_never_picked_and_changes_no_target(monkeypatch):
    learner = dqn.make_learner(tiny_config("dqn", "dqn.gap=0"))
    learner.advance()
    model, env = learner.model, learner.model.env
    batch = model.replay.sample(200)
    before, masks = model.targets(batch), env.action_masks()
    for network in (model.q_net, model.q_net_target):

        def inflated(codes, allowed, forward=network.choices):
            """Every action that the position does not allow is worth a million, if it is asked."""
            choices = forward(codes, allowed)
            truth = torch.tensor(masks if len(codes) == len(masks) else batch.next_masks != 0)
            illegal = ~truth.gather(1, choices.actions.clamp(min=0)) & (choices.actions >= 0)
            return choices._replace(logits=torch.where(illegal, 1e6, choices.logits))

        monkeypatch.setattr(network, "choices", inflated)
    assert torch.equal(model.targets(batch), before)
    assert model.targets(batch._replace(next_masks=np.ones_like(batch.next_masks))).max() > 1e3
    for model.exploration_rate in (0.0, 0.5, 1.0):
        actions = model.predict(env.batch.observe(), action_masks=masks)[0]
        assert masks[np.arange(len(masks)), actions].all()


def test_advantage_learning_marks_down_only_moves_that_are_not_the_best():
    learner = dqn.make_learner(tiny_config("dqn"))
    learner.advance()
    model, batch = learner.model, learner.model.replay.sample(200)
    choices = model.q_net_target.choices(torch.tensor(batch.observations), batch.masks)
    best = choices.at(choices.logits.argmax(1)) == torch.tensor(batch.actions)
    marked = model.targets(batch)
    model._settings = model._settings.model_copy(update={"gap": 0})
    regrets = model.targets(batch) - marked
    assert (regrets[best] == 0).all() and (regrets >= 0).all() and regrets.max() > 0


def test_each_game_flips_its_own_coin():
    model = dqn.make_learner(tiny_config("dqn", "dqn.games=200", "dqn.temperature=0")).model
    observations, masks = model.env.reset(), model.env.action_masks()
    greedy = model.predict(observations, action_masks=masks, deterministic=True)[0]
    shares = []
    for model.exploration_rate in (0.5, 1.0):
        tries = [model.predict(observations, action_masks=masks)[0] for _ in range(10)]
        shares.append([np.mean(actions != greedy) for actions in tries])
    assert min(shares[0]) > 0 and max(shares[0]) < np.mean(shares[1])


def test_the_duelling_head_centres_the_allowed_moves():
    model = dqn.make_learner(tiny_config("dqn")).model
    choices = model.q_net.choices(torch.tensor(model.env.reset()), model.env.action_masks())
    values, allowed = dqn.q_values(choices), choices.actions >= 0
    assert (values[~allowed] == MASKED).all() and not allowed.all()
    torch.testing.assert_close((values * allowed).sum(1) / allowed.sum(1), choices.values)


@pytest.mark.parametrize("limit", [7, 1000])
def test_replay_gives_n_step_returns_and_bootstraps_only_when_cut_short(limit):
    env, gamma, history = TrainingEnv(tiny_config("dqn"), 1), 0.5, []
    env.batch.settings[STEP_LIMIT] = limit
    env.seed(0)
    observation, replay = env.reset(), Replay(env.batch, 60, 3, gamma)
    for _ in range(150):
        replay.note_positions()
        mask = env.action_masks()
        later, reward, ended, infos = env.step(action := mask.argmax(1))
        replay.note_results(action, reward, ended, infos)
        history.append((observation[0], mask[0], reward[0], ended[0], infos[0]))
        observation = later
    expected, kinds = {}, set()
    for start in range(150 - 60, 150 - 3):
        total = 0.0
        for step, (_, _, reward, ended, info) in enumerate(history[start : start + 3]):
            total += gamma**step * reward
            if ended:
                target = info.get("terminal_observation"), info.get("action_mask")
                break
        else:
            target = history[start + 3][:2]
        expected[history[start][0].tobytes()] = total, gamma ** (step + 1), target
    for seen, _, _, reward, discount, later, mask in zip(*replay.sample(500), strict=True):
        total, factor, (target, target_mask) = expected[seen.tobytes()]
        assert (reward, discount) == pytest.approx(
            (total, 0 if target is None else factor), abs=1e-6
        )
        assert target is None or (
            np.array_equal(later, target) and np.array_equal(mask, target_mask)
        )
        kinds.add(float(discount))
    assert kinds == ({0.5, 0.25, 0.125} if limit == 7 else {0.0, 0.125})


def test_a_million_transitions_fit_in_a_gigabyte():
    assert Replay(Batch(500), 1_000_000, 4, 0.99).nbytes < 0.55e9
