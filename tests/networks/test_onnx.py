import json

import numpy as np
import pytest
import torch

import agents
from agents._errors import RunError
from agents.onnx_export import export_onnx
from ft_gym import Game, InputError
from tests.networks.positions import Flat, positions
from tests.tiny import tiny_config

onnxruntime = pytest.importorskip("onnxruntime")


def tops(states):
    return np.concatenate([states.tops, states.waste_top[:, None]], 1) / 4


class TwoFaced(Flat):
    """Its exported graph is not what it plays with."""

    def forward(self, observations, masks):
        logits, values = super().forward(observations, masks)
        return -logits if torch.compiler.is_exporting() else logits, values


class Branching(Flat):
    def forward(self, observations, masks):
        logits, values = super().forward(observations, masks)
        return logits if values.sum() > 0 else -logits, values


def trained(folder, **overrides):
    overrides |= {"steps": 256, "validation.times": 1}
    return agents.train(tiny_config(), overrides, runs=folder)


def run_model(path, observations, masks):
    inputs = {"observation": np.asarray(observations), "action_mask": np.asarray(masks, bool)}
    return onnxruntime.InferenceSession(path).run(["logits", "value", "action"], inputs)


def test_the_model_plays_as_the_agent_does_and_keeps_to_its_contract(cli, tmp_path):
    run, path = trained(tmp_path), tmp_path / "mini.onnx"
    outcome = cli("export-onnx", run.folder, path, "--json")
    assert (outcome.code, outcome.stderr) == (0, "")
    assert outcome.rows[0]["same_actions"] > 0.99 * outcome.rows[0]["positions"] > 100

    agent, (observations, masks) = agents.load(run), positions(auto_home="safe")
    logits, _, actions = run_model(path, observations, masks)
    assert np.array_equal(actions, agent.act(observations, masks))
    assert (logits[~masks] == -1e9).all()

    notes = json.loads((tmp_path / "mini.onnx.json").read_text())
    session = onnxruntime.InferenceSession(path)
    inside = json.loads(session.get_modelmeta().custom_metadata_map["ft-gym"])
    assert inside.items() < notes.items() and inside["env"] == agent.env_kwargs
    for side, described in (session.get_inputs(), "inputs"), (session.get_outputs(), "outputs"):
        shapes = {name: entry["shape"] for name, entry in inside[described].items()}
        assert {each.name: each.shape for each in side} == shapes
    assert len(notes["test_vectors"]) == 16
    for vector in notes["test_vectors"]:
        observation = Game.from_position(vector["position"]).observation("features")
        assert "stock" not in vector["position"] and observation.tolist() == vector["observation"]
        found = run_model(path, [observation], [vector["action_mask"]])
        for output, key in zip(found, ("logits", "value", "action"), strict=True):
            np.testing.assert_allclose(output[0], vector[key], atol=1e-4)
    assert b".py" not in path.read_bytes()
    with pytest.raises(InputError, match="no move network"):  # so both files may be replaced
        export_onnx("greedy", path)


@pytest.mark.parametrize("name", ["mine.onnx", "mine.onnx.json"])
def test_a_strangers_file_is_not_replaced(name, tmp_path):
    (tmp_path / name).write_text('{"format": 1}')
    with pytest.raises(InputError, match="exists and is not"):
        export_onnx("ppo", tmp_path / "mine.onnx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"format": 1}']


def test_a_users_network_and_observation_are_exported_too(tmp_path):
    agent = agents.load(trained(tmp_path, **{"network.class": Flat, "env.observation": tops}))
    # Like one on a GPU, this network can no longer take the batches that the exporter makes.
    agent.network.double().layers[2].bias.data[0] += 100
    export_onnx(agent, tmp_path / "flat.onnx")
    assert next(agent.network.parameters()).dtype == torch.double
    assert (
        run_model(
            tmp_path / "flat.onnx",
            np.zeros((1, 5), np.float32),
            np.ones((1, agent.network.action_space.n)),
        )[1]
        > 90
    )
    notes = json.loads((tmp_path / "flat.onnx.json").read_text())
    assert notes["inputs"]["observation"] == {"dtype": "float32", "shape": ["batch", 5]}
    assert notes["env"]["observation"].endswith(":tops")


@pytest.mark.parametrize(
    ("network", "message"), [(TwoFaced, "differs from the network"), (Branching, "cannot export")]
)
def test_a_network_that_does_not_survive_the_export_writes_nothing(network, message, tmp_path):
    run, path = trained(tmp_path, **{"network.class": network}), tmp_path / "kept.onnx"
    path.touch()
    with pytest.raises(RunError, match=message):
        export_onnx(run, path)
    assert not path.read_bytes() and not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize(
    ("agent", "file", "message"),
    [
        ("greedy", "model.onnx", "greedy has no move network to export"),
        ("planner", "model.onnx", "planner has no move network to export"),
        ("ppo", "best.safetensors", "ends in .onnx"),
        ("ppo", "nowhere/model.onnx", "there is no folder"),
    ],
)
def test_bad_input_is_refused(agent, file, message, cli, tmp_path):
    outcome = cli("export-onnx", agent, tmp_path / file)
    assert outcome.code == 2 and message in outcome.stderr
    assert not list(tmp_path.iterdir())
