"""sb3-contrib's MaskablePPO, with our network as its policy."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from agents.algorithms.baselines import BaselinesLearner, TrainingEnv, WholeRunSchedule
from agents.algorithms.learner import new_network, pick_device
from agents.networks.move_network import Choices, MoveNetwork
from agents.runs.config import Config


class MovePolicy(MaskableActorCriticPolicy):
    """Keeps its parent's interface and none of its layers, which would score every action."""

    def __init__(
        self, observation_space: Any, action_space: Any, rate: Schedule, network: MoveNetwork
    ) -> None:
        BasePolicy.__init__(self, observation_space, action_space)
        self.network = network
        self.optimizer = torch.optim.Adam(self.parameters(), rate(1), eps=1e-5, fused=True)

    def set_training_mode(self, mode: bool) -> None:
        super().set_training_mode(mode)
        self.network.trunk.freeze(not mode)

    def _choices(self, observations: Any, masks: Any) -> Choices:
        if masks is None:
            raise ValueError("This policy needs action masks.")
        return self.network(observations, masks)

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices = self._choices(obs, action_masks)
        if bool((choices.actions[:, 0] < 0).any()):
            raise ValueError("A mask allows no action: that game is over.")
        log_chances = choices.scores.log_softmax(1)
        ranking = log_chances
        if not deterministic:  # Gumbel's trick, with noise from the CPU's seeded generator
            noise = torch.rand(log_chances.shape).clamp_(min=1e-20).to(log_chances.device)
            ranking = log_chances - (-noise.log()).log()
        slots = ranking.argmax(1)
        return choices.at(slots), choices.values, log_chances.gather(1, slots[:, None]).squeeze(1)

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices = self._choices(obs, action_masks)
        log_chances = choices.scores.log_softmax(1)
        entropy = -(choices.scores.softmax(1) * log_chances).sum(1)
        return choices.values, log_chances.gather(1, choices.slots_of(actions)).squeeze(1), entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self.network.values(obs)


class _PPO(WholeRunSchedule, MaskablePPO):
    pass


def make_learner(config: Config) -> BaselinesLearner:
    settings, device = config.ppo, pick_device(config.device)
    network = new_network(MoveNetwork, config, device)
    model = _PPO(
        MovePolicy,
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
