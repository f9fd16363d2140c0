import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from agents.networks import NetworkPolicy
from ft_gym import InputError
from tests.networks.positions import Flat, features_env, move_network, positions

NETWORKS = {
    "ours": dict,
    "a class": lambda: {"network": Flat, "network_args": {"hidden": 4}},
    "a built one": lambda: {"network": move_network(width=32)},
}


def single_env():
    """Its games are cut short, so that PPO also asks for the values of last positions."""
    return gymnasium.make(
        "ft_gym:FortyThievesMini-v0", observation="features", strict=True, max_episode_steps=9
    )


def policy_of(**keywords):
    env = features_env()
    return NetworkPolicy(env.observation_space, env.action_space, lambda _: 0.1, **keywords)


@pytest.mark.parametrize(
    "make",
    [
        single_env,
        lambda: DummyVecEnv([single_env] * 2),
        lambda: SubprocVecEnv([single_env] * 2, start_method="fork"),
        lambda: features_env(2),
    ],
)
def test_plain_maskable_ppo_trains_it_in_any_environment_with_no_illegal_move(make):
    model = MaskablePPO(NetworkPolicy, make(), n_steps=16, batch_size=16, n_epochs=1, seed=0)
    before = model.policy.network.get_weights()
    model.learn(64).env.close()
    after = model.policy.network.get_weights()
    assert all((before[name] != after[name]).any() for name in before)


def test_plain_maskable_ppo_learns_with_it():
    def cards_home():
        env = VecMonitor(features_env(100, mask="useful"))
        env.seed(0)
        return evaluate_policy(model, env, 100, deterministic=False)[0]

    env = features_env(64, mask="useful", reward="shaped", auto_home="safe", skip_forced=True)
    settings = {"n_steps": 16, "batch_size": 256, "n_epochs": 1, "learning_rate": 0.003}
    model = MaskablePPO(NetworkPolicy, env, gae_lambda=0.8, seed=0, **settings)
    untrained = cards_home()
    model.learn(30_000)
    assert cards_home() > 1.2 * untrained


@pytest.mark.parametrize("network", NETWORKS)
def test_the_model_and_the_policy_come_back_from_their_files(network, tmp_path):
    model = MaskablePPO(
        NetworkPolicy, features_env(4), n_steps=8, batch_size=32, policy_kwargs=NETWORKS[network]()
    ).learn(32)
    observations, masks = positions()
    expected = model.policy.get_distribution(observations, masks).distribution.probs
    actions, _ = model.predict(observations.numpy(), action_masks=masks, deterministic=True)
    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    loaded = MaskablePPO.load(tmp_path / "model", features_env(4))
    for policy in (loaded.policy, NetworkPolicy.load(tmp_path / "policy")):
        again, _ = policy.predict(observations.numpy(), action_masks=masks, deterministic=True)
        assert np.array_equal(again, actions)
        assert torch.equal(
            policy.get_distribution(observations, masks).distribution.probs, expected
        )
    loaded.learn(32)
    assert not torch.equal(
        loaded.policy.get_distribution(observations, masks).distribution.probs, expected
    )


@pytest.mark.parametrize("network", NETWORKS)
def test_every_method_speaks_of_the_same_distribution(network):
    policy, (observations, masks) = policy_of(**NETWORKS[network]()), positions()
    distribution = policy.get_distribution(observations, masks.numpy())
    actions, values, log_probs = policy(observations, action_masks=masks)
    expected = policy.predict_values(observations), distribution.log_prob(actions)
    assert values.shape == (len(masks), 1)
    torch.testing.assert_close((values, log_probs), expected)
    torch.testing.assert_close(
        policy.evaluate_actions(observations, actions, masks.float()),
        (*expected, distribution.entropy()),
    )
    unmasked = policy.get_distribution(observations)
    unmasked.apply_masking(masks)
    torch.testing.assert_close(unmasked.distribution.probs, distribution.distribution.probs)
    one, _ = policy.predict(observations[5].numpy(), action_masks=masks[5], deterministic=True)
    assert one.shape == () and one == distribution.mode()[5]


def test_weights_from_a_vector_take_effect_at_once():
    policy, other, (observations, _) = policy_of(), policy_of(), positions()
    policy.set_training_mode(False)
    policy.load_from_vector(other.parameters_to_vector())
    with torch.no_grad():
        assert torch.equal(policy.predict_values(observations), other.predict_values(observations))


def test_actions_are_sampled_at_their_probabilities():
    policy, (observations, masks) = policy_of(network=move_network(width=32)), positions()
    policy.network.score.weight.data *= 20
    row = masks.sum(1).argmax().repeat(5000)
    expected = policy.get_distribution(observations[row[:1]], masks[row[:1]]).distribution.probs[0]
    actions, _, _ = policy(observations[row], action_masks=masks[row])
    assert expected.max() > 2 * expected[masks[row[0]]].min()
    assert (actions.bincount(minlength=len(expected)) / len(row) - expected).abs().max() < 0.025


@pytest.mark.parametrize("network", NETWORKS)
def test_it_never_acts_without_an_allowed_action(network):
    policy, (observations, masks) = policy_of(**NETWORKS[network]()), positions()
    with pytest.raises(InputError, match="needs action masks"):
        policy.predict(observations.numpy())
    with pytest.raises(InputError, match="that game is over"):
        policy.predict(observations[:2].numpy(), action_masks=masks[:2] * torch.tensor([[1], [0]]))


def test_the_default_observation_is_refused_with_the_remedy():
    with pytest.raises(InputError, match='observation="features"'):
        MaskablePPO(NetworkPolicy, features_env(observation="state"))


def test_it_raises_once_a_minibatch_of_one_sample_has_made_its_weights_nan():
    with pytest.warns(UserWarning, match="std"), pytest.raises(ValueError, match="outputs are NaN"):
        MaskablePPO(NetworkPolicy, features_env(1), n_steps=33, batch_size=32, seed=0).learn(66)
