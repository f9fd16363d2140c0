"""sb3-contrib's MaskablePPO, with our network as its policy."""

from sb3_contrib import MaskablePPO

from agents.algorithms.baselines import BaselinesLearner, TrainingEnv, WholeRunSchedule
from agents.algorithms.learner import new_network, pick_device
from agents.networks import MoveNetwork, NetworkPolicy
from agents.runs.config import Config


class _PPO(WholeRunSchedule, MaskablePPO):
    pass


def make_learner(config: Config) -> BaselinesLearner:
    settings, device = config.ppo, pick_device(config.device)
    network = new_network(MoveNetwork.for_game, config, device)
    model = _PPO(
        NetworkPolicy,
        TrainingEnv(config, settings.games),
        learning_rate=lambda remaining: settings.learning_rate * remaining,
        n_steps=settings.rollout,
        batch_size=settings.batch_size,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        ent_coef=settings.entropy,
        vf_coef=settings.value_weight,
        max_grad_norm=settings.max_grad_norm,
        policy_kwargs={"network": network},
        seed=config.seed,
        device=device,
    )
    return BaselinesLearner(config, model, [network], settings.games * settings.rollout)
