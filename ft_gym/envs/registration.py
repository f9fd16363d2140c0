"""The environment ids, and how the step limit of `gymnasium.make` reaches the environment.

The deal number may appear in an episode's last `info` and no earlier, so the environment has to
know which step is its last. But `make` keeps `max_episode_steps` for its own `TimeLimit`. Each id
therefore lists `share_step_limit` as an additional wrapper, which `make` calls on that `TimeLimit`.

Stored environment specs, such as those of Minari datasets, name that function and the entry points,
so all of them must stay where they are.
"""

from typing import Any

import gymnasium
from gymnasium.envs.registration import WrapperSpec

from ft_gym.rules.variants import ENVIRONMENT_IDS

DEFAULT_STEP_LIMIT = 1000


class _SingleOnly(tuple[WrapperSpec, ...]):
    """Additional wrappers that `make` applies and that `make_vec` does not count.

    `make_vec` refuses to call a vector entry point if the spec's wrappers have a length, since it
    could not apply them. Ours are not needed there: the vector environment is given its limit.
    """

    def __len__(self) -> int:
        return 0

    def __bool__(self) -> bool:
        return True


_WRAPPERS = _SingleOnly([WrapperSpec("share_step_limit", f"{__name__}:share_step_limit", {})])


def share_step_limit(env: gymnasium.Env) -> gymnasium.Env:
    """Tell the environment the limit that `gymnasium.make` has put on it, and add no wrapper."""
    inner: Any = env.unwrapped
    inner.spec.additional_wrappers = _WRAPPERS  # so that `make(env.spec)` calls this too
    if isinstance(env, gymnasium.wrappers.TimeLimit):
        inner._limit_of_make = env._max_episode_steps
    return env


def register_environments() -> None:
    """Register an id for each named variant."""
    for variant, env_id in ENVIRONMENT_IDS.items():
        gymnasium.register(
            env_id,
            entry_point="ft_gym:FortyThievesEnv",
            vector_entry_point="ft_gym.envs.vector:make_vector",
            max_episode_steps=DEFAULT_STEP_LIMIT,
            additional_wrappers=_WRAPPERS,
            kwargs={"variant": variant},
        )
