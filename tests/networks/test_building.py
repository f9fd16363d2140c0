import numpy as np
import pytest
import torch

from agents.networks import (
    DEFAULT_NETWORK,
    MASKED,
    MoveNetwork,
    Network,
    build_network,
    check_network,
    network_class,
    network_name,
)
from ft_gym import Game, InputError
from tests.networks.positions import Flat, features_env, positions

CALLS = []


def function(*arguments, **keywords):
    CALLS.append(arguments)


class Stranger(torch.nn.Module):
    def __init__(self, *arguments, **keywords):
        CALLS.append(arguments)


def build(network, args=None, **game):
    env = features_env()
    return build_network(network, env.observation_space, env.action_space, args, **game)


def test_a_name_gives_back_its_class():
    class Local(Flat):
        pass

    assert network_name(MoveNetwork) == DEFAULT_NETWORK
    for kind in (MoveNetwork, Flat, Local):
        assert network_class(network_name(kind)) is kind
    assert build(network_name(Flat), {"hidden": 5}).layers[0].out_features == 5


@pytest.mark.parametrize("part", [function, Stranger, CALLS])
def test_nothing_but_a_network_is_ever_called(part):
    for given in (part, network_name(part) if callable(part) else "os:sep"):
        with pytest.raises(InputError, match=r"not a subclass of agents\.networks\.Network"):
            build(given)
    assert not CALLS


@pytest.mark.parametrize(
    ("network", "args", "message"),
    [
        ("Flat", {}, "module:attribute"),
        ("no_such_module:Net", {}, "no_such_module:Net"),
        ("agents.networks:Nothing", {}, "agents.networks:Nothing"),
        (Network, {}, "Network does not define forward"),
        (Flat, {"hiden": 4}, "Flat cannot be made .* 'hiden'"),
    ],
)
def test_a_wrong_name_or_argument_is_reported_by_name(network, args, message):
    with pytest.raises(InputError, match=message):
        build(network, args)


def test_an_error_in_the_users_constructor_stays_theirs():
    with pytest.raises(TypeError) as raised:
        build(Flat, {"hidden": "wide"})
    assert any(entry.path.name == "positions.py" for entry in raised.traceback)


def test_the_game_goes_only_to_a_constructor_that_names_it():
    class Curious(Flat):
        def __init__(self, observation_space, action_space, variant, **others):
            super().__init__(observation_space, action_space)
            self.told = variant, others

    assert build(Curious, variant="mini", stock="open").told == (Game(1, "mini").variant, {})


def test_the_kit_applies_the_mask_and_converts_the_inputs():
    class Contrary(Flat):
        def forward(self, observations, masks):
            assert (observations.dtype, masks.dtype) == (torch.uint8, torch.bool)
            logits, values = super().forward(observations, masks)
            return torch.where(masks, logits - 1e10, torch.nan), values

    network, (observations, masks) = build(Contrary), positions()
    given = observations.double().numpy(), masks.numpy().astype(np.int8)
    choices = network.choices(*given)
    assert torch.equal(choices.allowed, masks) and (choices.logits[~masks] == MASKED).all()
    best = network.best_actions(*given)
    assert masks.gather(1, best[:, None]).all()
    assert torch.equal(choices.at(choices.slots_of(best).squeeze(1)), best)
    assert torch.equal(network.values(given[0]), choices.values)
    assert network.best_actions(observations[:1], masks[:1] & False).tolist() == [-1]
    check_network(network, *given)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda logits, values: logits, "pair of logits and values, not Tensor"),
        (lambda logits, values: (values, logits), r"logits of shape \[800, 42\], not \[800\]"),
        (
            lambda logits, values: (logits, values[:, None]),
            r"values of shape \[800\], not \[800, 1",
        ),
        (lambda logits, values: (logits.numpy(), values), "logits as a tensor, not as ndarray"),
        (lambda logits, values: (logits, None), "values as a tensor, not as NoneType"),
        (lambda logits, values: (logits.long(), values), "floating-point logits, not torch.int64"),
        (lambda logits, values: (logits / 0, values), "logits that are NaN or infinite"),
        (lambda logits, values: (logits, values * torch.nan), "values that are NaN or infinite"),
    ],
)
def test_a_wrong_output_is_reported_by_the_networks_name(spoil, message):
    class Faulty(Flat):
        def forward(self, observations, masks):
            return spoil(*super().forward(observations, masks))

    network = build(Faulty)
    with pytest.raises(InputError, match=f"Faulty.* {message}"):
        check_network(network, *positions())
    assert network.training
