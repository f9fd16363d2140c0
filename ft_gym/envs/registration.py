"""The environment ids.

Stored environment specs, such as those of Minari datasets, name the entry points and
`share_step_limit`, so all of them must stay where they are.
"""

import dataclasses

import gymnasium

from ft_gym.rules.variants import ENVIRONMENT_IDS

DEFAULT_STEP_LIMIT = 1000

_ENTRY_POINT = "ft_gym.envs.single:RegisteredEnv"


def register_environments() -> None:
    """Register an id for each named variant."""
    for variant, env_id in ENVIRONMENT_IDS.items():
        gymnasium.register(
            env_id,
            entry_point=_ENTRY_POINT,
            vector_entry_point="ft_gym.envs.vector:make_vector",
            max_episode_steps=DEFAULT_STEP_LIMIT,
            kwargs={"variant": variant},
        )


def share_step_limit(env: gymnasium.Env) -> gymnasium.Env:
    """Upgrade a spec that 0.1.0 stored, which lists this as a wrapper, to today's entry point."""
    assert env.spec is not None
    return gymnasium.make(dataclasses.replace(env.spec, entry_point=_ENTRY_POINT))
