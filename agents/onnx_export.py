"""Exports an agent's network to ONNX, with its contract and test vectors, and checks the result.

It needs the `onnx` extra. docs/networks.md describes the two files that it writes.
"""

import copy
import json
import logging
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents._errors import RunError
from agents._extras import require_extra
from agents.networks import MASKED, Network, check_network
from agents.players.agent import Agent, NoNetworkError, load
from ft_gym import functional
from ft_gym._errors import InputError
from ft_gym._files import write_together
from ft_gym._outputs import Kind, claim
from ft_gym.rules.deals import TRAINING_DEALS

__all__ = ["CONTRACT_FORMAT", "export_onnx"]

CONTRACT_FORMAT = 1
"""The version of the contract's layout."""

_MODEL = Kind("an ONNX model", rb'(?s)ft-gym\x12.{1,3}\{"format": \d+, "agent": ')  # its metadata
_CONTRACT = Kind("a model's contract", rb'\A\{"format": \d+, "agent": .*"masked_logit": ')
_OPSET = 18
_METADATA_KEY = "ft-gym"
_INPUTS, _OUTPUTS = ("observation", "action_mask"), ("logits", "value", "action")
_CHECKED_GAMES, _MOST_STEPS, _TEST_VECTORS = 32, 200, 16
# Both are shares of one plus a number's size.
_TOLERANCE = 1e-4  # how far another runtime's float32 results may be from ours
_TIE = 1e-6  # logits this close differ only by rounding


class _Graph(nn.Module):
    """What the ONNX model computes: a network's masked logits, its values and its best actions."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(observation, action_mask)
        logits = torch.where(action_mask, logits.float(), MASKED)
        highest = logits.amax(1, keepdim=True)
        tied = logits >= highest - _TIE * (1 + highest.abs())
        return logits, values.float(), tied.float().argmax(1)


class _Sample(NamedTuple):
    """Positions from an agent's own games, with what the kit makes of each."""

    states: functional.States
    observations: NDArray[Any]
    masks: NDArray[np.bool_]
    logits: NDArray[np.float32]
    values: NDArray[np.float32]
    actions: NDArray[np.int64]


def _play(agent: Agent) -> _Sample:
    """Every position that offers a choice, in a few of the agent's games on training deals."""
    env = agent.env_kwargs
    observe = functional.make_observation(env["observation"], env["variant"], env["stock"])
    states = functional.deal(
        TRAINING_DEALS[:_CHECKED_GAMES],
        env["variant"],
        capacity=env["capacity"],
        auto_home=env["auto_home"],
    )
    seen = []
    for _ in range(_MOST_STEPS):
        states = states[functional.mask(states, env["mask"]).any(1)]
        if not len(states):
            break
        seen.append(states)
        actions = agent.act(observe(states), functional.mask(states, env["mask"]))
        states = functional.step(states, actions)
    states = functional.concatenate(seen)
    states = states[functional.mask(states, env["mask"]).sum(1) > 1]
    if len(states) < _TEST_VECTORS:
        raise InputError(f"The games of {agent.name} offer too few choices to check a model on.")
    observations, masks = observe(states), functional.mask(states, env["mask"])
    check_network(agent.network, observations, masks)
    with torch.no_grad():
        logits, values, _ = _Graph(agent.network)(torch.tensor(observations), torch.tensor(masks))
    actions = agent.act(observations, masks)
    return _Sample(states, observations, masks, logits.numpy(), values.numpy(), actions)


def _convert(agent: Agent, sample: _Sample) -> Any:
    """The agent's network as an `onnx.ModelProto` that takes a batch of any size."""
    example = torch.tensor(sample.observations[:3]), torch.tensor(sample.masks[:3])
    # The exporter reports each optional library that it misses, and each shortcut that it skips.
    disabled = logging.root.manager.disable
    logging.disable(max(disabled, logging.WARNING))
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Graph(agent.network).eval(),
                example,
                input_names=_INPUTS,
                output_names=_OUTPUTS,
                dynamic_shapes=({0: "batch"}, {0: "batch"}),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise RunError(
            f"Torch cannot export the network of {agent.name}, {type(agent.network).__name__}, "
            f"so nothing was written: {cause}"
        ) from error
    finally:
        logging.disable(disabled)
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the machine that exported it
    return model


def _scaled_error(found: NDArray[Any], expected: NDArray[Any]) -> NDArray[Any]:
    return np.abs(found - expected) / (1 + np.abs(expected))


def _check(name: str, model: bytes, sample: _Sample) -> dict[str, Any]:
    """Run a model under onnxruntime, on one position and on the rest, and compare it with ours."""
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    failure = f"Under onnxruntime, the model of {name} %s, so nothing was written."
    try:
        batches = [
            session.run(
                _OUTPUTS, {_INPUTS[0]: sample.observations[rows], _INPUTS[1]: sample.masks[rows]}
            )
            for rows in (slice(1), slice(1, None))
        ]
    except Exception as error:  # onnxruntime's errors have no base class of their own
        raise RunError(failure.replace("%s", f"fails ({error})")) from error
    logits, values, actions = map(np.concatenate, zip(*batches, strict=True))
    # A different move is a fault unless the kit, too, finds the two as good as tied.
    chosen = np.take_along_axis(sample.logits, actions[:, None], 1)[:, 0]
    pairs = (logits, sample.logits), (values, sample.values), (chosen, sample.logits.max(1))
    worst = float(np.max([_scaled_error(*pair).max() for pair in pairs]))
    if not worst <= _TOLERANCE:
        raise RunError(failure.replace("%s", f"differs from the network by up to {worst:.2g}"))
    return {
        "onnxruntime": onnxruntime.__version__,
        "positions": len(actions),
        "same_actions": int((actions == sample.actions).sum()),
        "largest_error": worst,
    }


def _contract(agent: Agent, sample: _Sample) -> dict[str, Any]:
    env = agent.env_kwargs
    observe = functional.make_observation(env["observation"], env["variant"], env["stock"])

    def described(names: tuple[str, ...], *arrays: NDArray[Any]) -> dict[str, Any]:
        return {
            name: {"dtype": array.dtype.name, "shape": ["batch", *array.shape[1:]]}
            for name, array in zip(names, arrays, strict=True)
        }

    return {
        "format": CONTRACT_FORMAT,
        "agent": Path(agent.name).name,
        "sees_stock": agent.sees_stock,
        "teacher": agent.teacher,
        "env": env | {"observation": observe.name},
        "opset": _OPSET,
        "inputs": described(_INPUTS, sample.observations, sample.masks),
        "outputs": described(_OUTPUTS, sample.logits, sample.values, sample.actions),
        "masked_logit": MASKED,
        "tolerance": _TOLERANCE,
    }


def _test_vectors(sample: _Sample, sees_stock: bool) -> list[dict[str, Any]]:
    """Positions from all stages of a game, whose best move no rounding error could change."""
    second, best = np.sort(sample.logits)[:, -2:].T
    clear = np.flatnonzero(_scaled_error(second, best) > 2 * _TOLERANCE)
    rows = clear[:: max(len(clear) // _TEST_VECTORS, 1)][:_TEST_VECTORS]
    states = sample.states if sees_stock else functional.hide(sample.states)
    return [
        {
            "position": states.position(row),
            "observation": sample.observations[row].tolist(),
            "action_mask": sample.masks[row].astype(int).tolist(),
            "logits": sample.logits[row].tolist(),
            "value": float(sample.values[row]),
            "action": int(sample.actions[row]),
        }
        for row in rows.tolist()
    ]


def export_onnx(agent: Any, path: str | os.PathLike[str]) -> dict[str, Any]:
    """Write an agent's network as an ONNX model, once onnxruntime has shown that it plays alike.

    The model's metadata holds its contract. So does a JSON file beside it, with test vectors.

    Args:
        agent: An agent with a move network: what `agents.load` takes, or what it returns.
        path: The model's file. The JSON file has the same name, with `.json` added.

    Returns:
        `model` and `contract`, the two files; `positions`, how many were checked; `same_actions`,
        in how many of those the model makes the agent's move, the others being ties;
        `largest_error`; and the version of `onnxruntime`.

    Raises:
        InputError: The agent has no move network, either path holds anything but an earlier
            export, or the `onnx` extra is not installed.
        RunError: Torch cannot export the network, or the model fails the check.
    """
    require_extra("onnx", "Exporting to ONNX")
    model_file, notes_file = Path(path), Path(f"{os.fspath(path)}.json")
    claim(model_file, _MODEL)
    claim(notes_file, _CONTRACT)
    given = agent if isinstance(agent, Agent) else load(agent)
    agent = copy.copy(given)  # with a network of its own on the CPU, wherever the given one is
    try:
        agent.network.load_state_dict(given.network.state_dict())
    except NoNetworkError:
        raise InputError(
            f"{agent.name} has no move network to export; ppo, dqn and runs like theirs have."
        ) from None
    sample = _play(agent)
    contract, model = _contract(agent, sample), _convert(agent, sample)
    model.metadata_props.add(key=_METADATA_KEY, value=json.dumps(contract))
    data = model.SerializeToString()
    checked = _check(agent.name, data, sample)
    notes = contract | {"check": checked, "test_vectors": _test_vectors(sample, agent.sees_stock)}
    write_together({model_file: data, notes_file: json.dumps(notes) + "\n"})
    return {"model": str(model_file), "contract": str(notes_file), **checked}
