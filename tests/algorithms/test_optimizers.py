import pytest
import torch
from torch import nn

import agents
from agents.algorithms.common.optimizers import make_optimizer, orthogonalised
from agents.algorithms.common.team import Team
from agents.algorithms.ppo import PPO
from agents.runs.folder import LATEST
from tests.tiny import tiny_config


@pytest.mark.parametrize("shape", [(24, 64), (64, 24)])
def test_orthogonalising_evens_out_the_singular_values_and_keeps_their_vectors(shape):
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(noise, full_matrices=False)
    matrix = left @ torch.diag(torch.logspace(3, 1, 24)) @ right
    inner = left.T @ orthogonalised(matrix) @ right.T
    assert inner.diag().min() > 0.6 and inner.diag().max() < 1.25
    torch.testing.assert_close(inner, torch.diag(inner.diag()), atol=1e-3, rtol=0)


def test_muon_steps_as_torchs_does_on_hidden_layers_and_adam_takes_the_rest():
    def network():
        torch.manual_seed(0)
        return nn.Sequential(nn.Linear(32, 48), nn.Tanh(), nn.Linear(48, 1))

    with torch.random.fork_rng():
        start, ours, theirs, inputs = network(), network(), network(), torch.randn(256, 32)
    settings = PPO.Settings(learning_rate=0.001, muon_factor=3, weight_decay=0.3)
    hidden, *rest = theirs.parameters()
    optimizers = [
        make_optimizer(ours, settings, Team()),
        torch.optim.Muon([hidden], 0.003, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, 0.001, eps=1e-5, weight_decay=0.3),
    ]
    for _ in range(5):
        for model in (ours, theirs):
            model.zero_grad()
            (model(inputs) - inputs[:, :1]).square().mean().backward()
        for optimizer in optimizers:
            optimizer.step()
    for first, mine, expected in zip(*(m.parameters() for m in (start, ours, theirs)), strict=True):
        assert (mine - expected).norm() < 0.15 * (expected - first).norm()  # torch's is in bfloat16


def test_a_resumed_run_with_muon_equals_one_that_never_stopped(tmp_path):
    config = tiny_config("ppo", "ppo.muon_factor=3", "ppo.weight_decay=0.05")
    stopped = agents.train(config, runs=tmp_path, callback=lambda step, _: step < 512)
    assert stopped.status == "stopped"
    runs = agents.train(resume=stopped), agents.train(config, runs=tmp_path)
    plain = agents.train(tiny_config(), runs=tmp_path)
    resumed, whole, by_adam = ((run.folder / LATEST).read_bytes() for run in (*runs, plain))
    assert resumed == whole != by_adam


def test_a_dead_units_momentum_never_turns_subnormal():
    layer, settings = nn.Linear(32, 32), PPO.Settings(muon_factor=3)
    optimizer, least = make_optimizer(layer, settings, Team()), torch.finfo().tiny
    for gradient in (20 * least, *[0.0] * 5):
        layer.weight.grad = torch.full_like(layer.weight, 1.1 * gradient)
        optimizer.step()
    assert not optimizer.state[layer.weight]["momentum"].any()
    assert torch.tensor(least) / 2 > 0  # the caller's arithmetic is as it was
