"""The optimiser of a network: Adam, or Muon for the hidden layers and Adam for the rest."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from agents.algorithms.common.team import Team

_ADAM_EPSILON = 1e-5  # stable-baselines3's
_NARROWEST_HIDDEN_LAYER = 17  # a layer with fewer inputs or outputs is taken for a head
_MOMENTUM = 0.95
# The odd polynomial that each Newton-Schulz step applies to a matrix's singular values.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315
_NEWTON_SCHULZ_STEPS = 5
_NORM_EPSILON = 1e-7
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's update, at a learning rate of 1


@contextlib.contextmanager
def _subnormals_as_zero() -> Iterator[None]:
    """A dead unit's momentum decays to subnormal numbers, which some processors are slow at."""
    already = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already)


def orthogonalised(matrix: Tensor) -> Tensor:
    """A matrix with the same singular vectors, and with singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + _NORM_EPSILON)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
        matrix = torch.addmm(matrix, factor, matrix, beta=_LINEAR)
    return matrix


class MuonWithAdam(torch.optim.AdamW):
    """Muon for some weight matrices, and AdamW for the other parameters, under one learning rate.

    Muon steps along a matrix's momentum with all its singular values made equal, so that rare
    directions learn as fast as common ones. `torch.optim.Muon` does that in bfloat16, which most
    CPUs have to emulate, and it takes nothing but matrices.

    Args:
        network: Its hidden `nn.Linear` layers' weights are the matrices for Muon.
        muon_factor: How many times larger than AdamW's the steps of Muon are.
        team: Processes that all take the same steps, and so can share the work.
        **rest: The arguments of AdamW. `lr` and `weight_decay` hold for both.

    Papers:
        - Jordan et al. (2024), Muon: An optimizer for hidden layers in neural networks.
        - Liu et al. (2025), Muon is Scalable for LLM Training, arXiv:2502.16982.
    """

    def __init__(self, network: nn.Module, muon_factor: float, team: Team, **rest: Any) -> None:
        weights = (layer.weight for layer in network.modules() if isinstance(layer, nn.Linear))
        hidden = {weight for weight in weights if min(weight.shape) >= _NARROWEST_HIDDEN_LAYER}
        matrices = [parameter for parameter in network.parameters() if parameter in hidden]
        others = [parameter for parameter in network.parameters() if parameter not in hidden]
        super().__init__([{"params": others}, {"params": matrices}], **rest)
        self._muon_factor, self._team = muon_factor, team

    def _with_momentum(self, matrix: Tensor) -> Tensor:
        """Add a matrix's gradient to its momentum, and return Nesterov's blend of the two."""
        gradient, state = matrix.grad, self.state[matrix]
        assert gradient is not None
        if not state:  # AdamW expects a count of steps in every state that it loads
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)

    @torch.no_grad()
    @_subnormals_as_zero()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Take one step. It uses up the gradients of the matrices, so that AdamW leaves those."""
        group = self.param_groups[1]
        matrices = [matrix for matrix in group["params"] if matrix.grad is not None]
        directions = self._team.share_out(orthogonalised, list(map(self._with_momentum, matrices)))
        for matrix, direction in zip(matrices, directions, strict=True):
            size = self._muon_factor * _ADAM_STEP_SIZE * max(matrix.shape) ** 0.5
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(direction, alpha=group["lr"] * size)
            matrix.grad = None
        super().step()


def make_optimizer(
    network: nn.Module, settings: Any, team: Team, epsilon: float = _ADAM_EPSILON
) -> torch.optim.Optimizer:
    """AdamW with the `learning_rate` and `weight_decay` of an algorithm's settings.

    If their `muon_factor` is above 0, the hidden `nn.Linear` layers learn by Muon, with steps that
    many times the size of Adam's.
    """
    arguments: dict[str, Any] = {"eps": epsilon, "fused": True}
    arguments |= {"lr": settings.learning_rate, "weight_decay": settings.weight_decay}
    if not settings.muon_factor:
        return torch.optim.AdamW(network.parameters(), **arguments)
    return MuonWithAdam(network, settings.muon_factor, team, **arguments)
