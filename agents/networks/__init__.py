"""The torch networks, and what it takes to bring one's own.

- `Network` is the base class of everything that PPO, DQN and distillation train. Start there to
  write your own, and try it with `build_network` and `check_network`.
- `MoveNetwork` is the built-in one, which scores each move from the piles at its two ends.
- `Trunk` is its first layer, which a network of your own can use too.
- `NetworkPolicy` makes any `Network` a policy for sb3-contrib's `MaskablePPO`.
- `ValueNetwork` is the planner's, which judges positions and scores no moves.

docs/networks.md has a picture of the built-in networks, and examples.
"""

from typing import TYPE_CHECKING, Any

from agents.networks.base import MASKED, Choices, Network
from agents.networks.building import (
    DEFAULT_NETWORK,
    build_network,
    check_network,
    network_class,
    network_name,
)
from agents.networks.move_network import MoveNetwork
from agents.networks.trunk import Trunk
from agents.networks.value_network import ValueNetwork

if TYPE_CHECKING:
    from agents.networks.policy import NetworkPolicy

__all__ = [
    "DEFAULT_NETWORK",
    "MASKED",
    "Choices",
    "MoveNetwork",
    "Network",
    "NetworkPolicy",
    "Trunk",
    "ValueNetwork",
    "build_network",
    "check_network",
    "network_class",
    "network_name",
]


def __getattr__(name: str) -> Any:
    if name == "NetworkPolicy":  # playing a network should not wait for stable-baselines3 to load
        from agents.networks.policy import NetworkPolicy

        return NetworkPolicy
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
