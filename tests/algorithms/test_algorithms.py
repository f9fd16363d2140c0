import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import agents
from agents.algorithms.common.buffers import ReplayBuffer
from agents.algorithms.ppo import PPO
from agents.networks import MASKED
from agents.planner.self_play import td_lambda_returns
from agents.players.playing import play_deals
from agents.players.registry import load_player, resolve
from ft_gym.envs.batch import Batch
from ft_gym.envs.stepping import STEP_LIMIT, WON
from tests.tiny import tiny_config, tiny_learner

Q_LAMBDA = ["dqn.q_lambda=0.8", "dqn.centre=policy", "dqn.muon_factor=3"]
Q_LAMBDA += ["dqn.advantage_scale=0.1", "dqn.advantage_weight=30"]


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        (
            "ppo",
            ["steps=40000", "ppo.num_envs=128", "ppo.batch_size=256", "ppo.learning_rate=0.004"],
        ),
        (
            "ppo",
            [
                "steps=40000",
                "ppo.num_envs=128",
                "ppo.batch_size=256",
                "ppo.learning_rate=0.004",
                "ppo.sample_fraction=0.33",
            ],
        ),
        (
            "dqn",
            [
                "steps=30000",
                "dqn.num_envs=128",
                "dqn.batch_size=128",
                "dqn.target_update_interval=1000",
            ],
        ),
        ("dqn", ["steps=30000", "dqn.num_envs=128", "dqn.batch_size=128", *Q_LAMBDA]),
        ("distil", ["steps=6000", "distil.games=32", "distil.replay_ratio=4"]),
        ("dagger", ["steps=8000", "dagger.replay_ratio=2", "dagger.learning_rate=0.003"]),
    ],
)
def test_a_short_run_learns(tmp_path, algorithm, settings):
    def home(*more):
        config = tiny_config(algorithm, "validation.deals=20001-20200", "validation.times=1", *more)
        return agents.train(config, runs=tmp_path).curve[-1]["mean_home"]

    assert home(*settings) > home("steps=1", f"{algorithm}.learning_rate=1e-9") + 4


def test_the_planners_value_moves_toward_its_targets():
    learner = tiny_learner("planner", "steps=100000", "planner.games=32")
    losses = [learner.iterate()["train/loss"] for _ in range(6)]
    assert max(losses[-2:]) < 0.9 * losses[0]


def test_training_makes_the_planner_play_better(tmp_path):
    def wins(*settings):
        game = "env.variant=ranks=5,columns=3,depth=2"  # which the hand evaluator was not made for
        config = tiny_config("planner", game, "validation.deals=20001", *settings)
        run, rules = agents.train(config, runs=tmp_path), config.env.rules
        player = load_player(resolve(f"{run.folder}@30"), rules)
        return np.array([game.won for game in play_deals(player, rules, range(20001, 21001))])

    before = wins("steps=1", "planner.learning_rate=1e-12")
    settings = ["games=128", "batch_size=256", "learning_rate=0.003"]
    settings += ["first_consolation=0.1", "last_consolation=0"]
    after = wins("steps=60000", *(f"planner.{setting}" for setting in settings))
    gained, lost = (after & ~before).sum(), (before & ~after).sum()
    assert gained - lost > 3 * (gained + lost) ** 0.5  # three standard errors, on the same deals


def test_td_lambda_returns():
    targets = np.array([0.2, 0.4, 0.8], np.float32)
    td_lambda_returns(targets, 1.0, 0.5)
    assert targets == pytest.approx([0.65, 0.9, 1.0])


def rates_used(learner, optimizer):
    """The learning rate of each gradient step of a whole run, after the steps before its update."""
    rates = []
    optimizer.register_step_pre_hook(
        lambda *_: rates.append((learner.steps, optimizer.param_groups[0]["lr"]))
    )
    while learner.steps < learner.config.steps:
        learner.iterate()
    return rates


@pytest.mark.parametrize("algorithm", ["ppo", "planner", "distil", "dagger"])
def test_the_learning_rate_falls_linearly_from_its_setting(algorithm):
    learner = tiny_learner(algorithm, f"{algorithm}.learning_rate=0.01")
    steps, rates = np.array(rates_used(learner, learner.checkpointed()["optimizer"])).T
    assert len(set(steps)) >= 4 and steps[0] == 0
    assert rates == pytest.approx(0.01 * (1 - steps / 1024))


def test_dqns_learning_rate_falls_at_every_step_and_never_to_zero():
    learner = tiny_learner("dqn", "dqn.learning_rate=0.01")
    rates = [rate for _, rate in rates_used(learner, learner.optimizer)]
    played = np.arange(128 + 4 * 16, 1025, 16)  # learning waits for 128 whole 4-step returns
    assert rates == pytest.approx(0.01 * (1 - (played - 16) / 1024))


@pytest.mark.parametrize(
    "settings",
    [
        ("ppo", "steps=100"),
        ("dqn", "steps=200", "dqn.learning_starts=20000"),
        ("planner", "steps=1"),
        ("distil", "steps=1"),
        ("dagger", "steps=1"),
    ],
    ids=lambda settings: settings[0],
)
def test_a_run_shorter_than_one_rollout_or_its_warm_up_still_learns(settings):
    learner = tiny_learner(*settings)
    before = learner.get_weights()
    while learner.steps < learner.config.steps:
        learner.iterate()
    assert any((array != before[name]).any() for name, array in learner.get_weights().items())


def test_a_briefly_lengthened_dqn_run_learns_before_its_buffer_has_refilled():
    settings = ("dqn", "steps=4200", "dqn.learning_starts=2000")
    learner, state = tiny_learner(*settings), tiny_learner(*settings).state_dict()
    learner.steps = 4000
    learner.load_state_dict(state)
    assert "train/loss" in learner.iterate()


def test_dqn_learns_from_a_buffer_that_its_unfinished_returns_take_most_of():
    learner = tiny_learner("dqn", "steps=10000", "dqn.buffer_size=1000", "dqn.n_steps=56")
    assert learner.replay.capacity < learner.settings.learning_starts
    learner.iterate()
    assert "train/loss" in learner.iterate()


def test_the_reward_fades_over_the_run_and_a_win_earns_its_bonus():
    shaping = ("shaping.final_weight=0.2", "shaping.win_bonus=5", "env.reward=cards")
    easy = "env.variant=ranks=3,columns=4,depth=2"
    learner, weights, paid, wins = tiny_learner("ppo", easy, *shaping), [], [], 0
    step = learner.env.batch.step
    learner.env.batch.step = lambda actions: paid.append(result := step(actions)) or result
    while learner.steps < 1024:
        paid.clear()
        learner.iterate()
        weights.append(learner.env.reward_weight)
        rewards, flags = map(np.array, zip(*paid, strict=True))
        won = flags & WON != 0
        wins += won.sum()
        assert learner.model.rollout_buffer.rewards == pytest.approx(
            weights[-1] * rewards + 5 * won
        )
    assert weights == pytest.approx([1, 0.8, 0.6, 0.4]) and wins


def test_the_target_network_is_a_copy_made_at_its_interval():
    learner = tiny_learner("dqn", "dqn.target_update_interval=320", "dqn.learning_starts=0")
    equal_at = []

    def compare(*_):
        online, target = learner.network.get_weights(), learner.target_network.get_weights()
        if all(np.array_equal(online[name], target[name]) for name in online):
            equal_at.append(learner.steps)

    learner.optimizer.register_step_pre_hook(compare)
    learner.iterate(), learner.iterate()
    assert equal_at == [80, 320, 640, 960]  # the first gradient step is at 80


def test_nearby_seeds_share_no_deals():
    one, two = (tiny_learner("ppo", f"seed={seed}").env.batch for seed in (1, 2))
    assert not {state.tobytes() for state in one.states} & {state.tobytes() for state in two.states}


def test_a_rollout_is_learned_from_whole_and_in_step():
    learner = tiny_learner("ppo")
    buffer = learner.collect()
    batches = list(buffer.minibatches(3, 1.0, "cpu"))
    assert [len(batch.actions) for batch in batches] == [86, 85, 85]
    seen = np.concatenate([batch.old_log_prob for batch in batches])
    assert sorted(seen) == sorted(buffer.log_probs.ravel())
    assert all(batch.action_masks.gather(1, batch.actions.long()).all() for batch in batches)


GROWING = ("ppo.double_num_envs_at=[256,700]", "ppo.double_batch_size_at=[700]", "steps=2000")


def test_a_batch_doubles_at_its_steps_and_the_games_in_progress_go_on(monkeypatch):
    learner, plain, sizes = tiny_learner("ppo", *GROWING), tiny_learner("ppo", "steps=2000"), []
    learner.iterate(), plain.iterate()
    assert np.array_equal(learner.env.batch.states[:32], plain.env.batch.states)
    assert len({state.tobytes() for state in learner.env.batch.states}) == 64

    def update(self, batch, real=PPO.update):
        sizes.append((self.steps, len(batch.actions)))
        return real(self, batch)

    monkeypatch.setattr(PPO, "update", update)
    learner.iterate(), learner.iterate()
    assert sizes == [(256, 128)] * 4 + [(768, 256)] * 4 and learner.steps == 768 + 128 * 8


@pytest.mark.parametrize("stop", [256, 1792])
def test_a_run_whose_batch_grows_resumes_exactly(tmp_path, stop):
    config = tiny_config("ppo", *GROWING)
    stopped = agents.train(config, runs=tmp_path, callback=lambda step, _: step < stop)
    assert stopped.info["steps"] == stop
    runs = agents.train(resume=stopped), agents.train(config, runs=tmp_path)
    assert len({(run.folder / "latest.safetensors").read_bytes() for run in runs}) == 1


def test_ppos_update_is_the_librarys():
    settings = ("ppo", "ppo.n_epochs=3", "ppo.learning_rate=0.01", "ppo.max_grad_norm=0.05")
    ours, theirs = tiny_learner(*settings), tiny_learner(*settings)
    model = theirs.model
    model.ent_coef, model.vf_coef, model.max_grad_norm = 0.005, 0.5, 0.05
    model.n_epochs, model.lr_schedule = 3, lambda _: 0.01
    model.policy.optimizer = theirs.optimizer
    with theirs.seeded():
        rollout = theirs.collect()
        assert np.array_equal(rollout.advantages, model.rollout_buffer.advantages)
        model.rollout_buffer.get = lambda _: rollout.minibatches(2, 1.0, "cpu")
        MaskablePPO.train(model)
    logged, expected = ours.iterate(), model.logger.name_to_value
    assert expected["train/clip_fraction"] > 0
    for name in ("policy_gradient_loss", "value_loss", "entropy_loss", "clip_fraction"):
        assert logged[f"train/{name}"] == pytest.approx(expected[f"train/{name}"], abs=1e-4)
    for name, array in theirs.get_weights().items():
        np.testing.assert_allclose(ours.get_weights()[name], array, atol=1e-3)


def test_a_weighted_sample_gives_the_whole_rollouts_loss_and_prefers_doubtful_actions():
    learner = tiny_learner("ppo", "ppo.num_envs=128")
    with learner.seeded():
        rollout = learner.collect()
        rollout.log_probs[:] = np.log(np.random.choice([0.5, 0.999], rollout.log_probs.shape))
        rollout.advantages[:] = np.random.standard_t(3, rollout.advantages.shape)
        rollout.returns[:] = rollout.values + rollout.advantages
        batches = [next(rollout.minibatches(1, 0.25, "cpu")) for _ in range(100)]
        _, whole = learner.loss(next(rollout.minibatches(1, 1.0, "cpu")))
    assert {len(batch.weights) for batch in batches} == {256}
    assert np.mean([(batch.old_log_prob < -0.1).float().mean() for batch in batches]) > 0.65
    sampled = [learner.loss(batch)[1] for batch in batches]
    for name in ("train/value_loss", "train/entropy_loss", "train/approx_kl"):
        assert np.mean([one[name] for one in sampled]) == pytest.approx(
            float(whole[name]), rel=0.05
        )


def test_an_illegal_action_with_a_huge_q_is_never_picked_and_changes_no_target(monkeypatch):
    learner = tiny_learner("dqn", "dqn.action_gap=0")
    learner.iterate()
    batch = learner.replay.sample(200)
    before, masks = learner.targets(batch), learner.env.action_masks()
    for network in (learner.network, learner.target_network):

        def inflated(codes, allowed, honest=network.choices):
            """Every action that the position does not allow is worth a million, if it is asked."""
            choices = honest(codes, allowed)
            truth = torch.tensor(masks if len(codes) == len(masks) else batch.next_masks != 0)
            illegal = ~truth.gather(1, choices.actions.clamp(min=0)) & choices.allowed
            return choices._replace(logits=torch.where(illegal, 1e6, choices.logits))

        monkeypatch.setattr(network, "choices", inflated)
    assert torch.equal(learner.targets(batch), before)
    assert learner.targets(batch._replace(next_masks=np.ones_like(batch.next_masks))).max() > 1e3
    for epsilon in (0.0, 0.5, 1.0):
        actions = learner.act(learner.env.observe(), masks, epsilon)
        assert masks[np.arange(len(masks)), actions].all()


def test_advantage_learning_marks_down_only_moves_that_are_not_the_best():
    learner = tiny_learner("dqn")
    learner.iterate()
    batch = learner.replay.sample(200)
    choices = learner.target_network.choices(batch.observations, batch.masks)
    best = choices.at(choices.logits.argmax(1)) == torch.tensor(batch.actions)
    marked = learner.targets(batch)
    learner.settings = learner.settings.model_copy(update={"action_gap": 0})
    regrets = learner.targets(batch) - marked
    assert (regrets[best] == 0).all() and (regrets >= 0).all() and regrets.max() > 0


def test_each_game_flips_its_own_coin():
    learner = tiny_learner("dqn", "dqn.num_envs=200", "dqn.temperature=0")
    seen = learner.env.observe(), learner.env.action_masks()
    greedy = learner.act(*seen, 0.0)
    half, whole = (
        [np.mean(learner.act(*seen, epsilon) != greedy) for _ in range(10)] for epsilon in (0.5, 1)
    )
    assert min(half) > 0 and max(half) < np.mean(whole)


def test_the_duelling_head_centres_the_allowed_moves():
    learner = tiny_learner("dqn")
    choices = learner.network.choices(learner.env.observe(), learner.env.action_masks())
    values, allowed = learner.q_values(choices), choices.allowed
    assert (values[~allowed] == MASKED).all() and not allowed.all()
    torch.testing.assert_close((values * allowed).sum(1) / allowed.sum(1), choices.values)


@pytest.mark.parametrize("limit", [7, 1000])
def test_replay_gives_n_step_returns_and_bootstraps_only_when_cut_short(limit):
    env, gamma, history = tiny_learner("dqn", "dqn.num_envs=1").env, 0.5, []
    env.batch.settings[STEP_LIMIT] = limit
    env.seed(0)
    observation, replay = env.reset(), ReplayBuffer(env.batch, 60, 3, gamma)
    for _ in range(150):
        replay.add_positions()
        mask = env.action_masks()
        later, reward, ended, infos = env.step(action := mask.argmax(1))
        replay.add_results(action, reward, ended, infos)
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
    parts = vars(ReplayBuffer(Batch(500), 1_000_000, 4, 0.99)).values()
    assert 0 < sum(part.nbytes for part in parts if isinstance(part, np.ndarray)) < 0.55e9
