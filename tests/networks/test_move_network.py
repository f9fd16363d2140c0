import copy
import pickle

import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete

from agents.networks import MASKED, MoveNetwork
from agents.networks.move_kinds import KINDS, targets_and_kinds
from ft_gym import Game, InputError
from ft_gym.mdp.features import FIELDS, LENGTH, RANK
from tests.networks.positions import features_env, move_network, positions
from tests.tiny import layout


@pytest.fixture
def threads(request):
    usual = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(usual)


@pytest.mark.parametrize(
    ("variant", "stock", "width", "threads"),
    [
        ("mini", "hidden", 32, 1),
        ("mini", "open", 96, 2),
        ("mini", "hidden", 128, 3),
        ("streets", "hidden", 64, 2),
    ],
    indirect=["threads"],
)
def test_the_kernels_give_the_outputs_and_gradients_of_plain_torch(variant, stock, width, threads):
    observations, masks = positions(variant, stock)
    results = []
    for compiled in (True, False):
        network = move_network(variant, stock, width=width, compiled=compiled)
        assert network.trunk.uses_kernels() == compiled
        logits, values = network(observations, masks)
        assert (logits[~masks] == MASKED).all()
        with torch.no_grad():
            assert torch.equal(network(observations, masks)[0], logits)
        loss = (3 * logits[masks]).sin().sum() + values.square().sum()
        results.append([logits * masks, values, *torch.autograd.grad(loss, network.parameters())])
    for fast, plain in zip(*results, strict=True):
        # A ReLU within a rounding error of zero may fall either way, so compare whole tensors.
        assert (fast - plain).norm() < 2e-3 * plain.norm()


def test_those_positions_hold_every_kind_of_move():
    observations, masks = positions()
    tops = observations.view(len(masks), -1, FIELDS)[:, :16:4].long()
    _, kinds = targets_and_kinds(move_network().actions, tops[..., RANK], tops[..., LENGTH])
    assert kinds[masks].unique().tolist() == list(range(KINDS))


def test_the_choices_are_the_allowed_actions_with_their_dense_logits():
    network, (observations, masks) = move_network(), positions()
    masks = masks.clone()
    masks[[0, 7, -1]] = False
    choices, (logits, values) = network.choices(observations, masks), network(observations, masks)
    assert choices.logits.shape[1] == masks.sum(1).max() < masks.shape[1]
    assert torch.equal(choices.actions[choices.allowed], masks.nonzero()[:, 1])
    assert torch.equal(choices.logits[choices.allowed], logits[masks])
    assert (choices.logits[~choices.allowed] == MASKED).all()
    torch.testing.assert_close(network.values(observations), values)
    assert network.best_actions(observations, masks)[[0, 7, -1]].tolist() == [-1] * 3
    assert network(observations[:0], masks[:0])[0].shape == (0, masks.shape[1])


def test_another_device_needs_no_trip_to_the_host():
    """Tensors on `meta` have no data, so any copy to the host or look at a value would raise."""
    network = move_network().to("meta")
    observations, masks = (part.to("meta") for part in positions())
    network.freeze()
    choices = network.choices(observations, masks.float())
    (choices.logits.sum() + choices.values.sum() + network.values(observations).sum()).backward()
    assert choices.logits.shape == masks.shape
    assert all(parameter.grad.is_meta for parameter in network.parameters())
    assert network.best_actions(observations, masks).is_meta


@pytest.mark.filterwarnings("ignore:.*torch.jit.*:DeprecationWarning")
@pytest.mark.parametrize("how", ["export", "trace"])
def test_a_recorded_network_makes_the_same_moves_in_other_positions(how):
    network, (observations, masks) = move_network().eval(), positions()
    network.freeze()
    example = observations[:3], masks[:3]
    if how == "trace":
        recorded = torch.jit.trace(network, example)
    else:
        batch = {0: torch.export.Dim("batch")}
        recorded = torch.export.export(network, example, dynamic_shapes=(batch, batch)).module()
    logits, values = recorded(observations, masks)
    torch.testing.assert_close((logits, values), network(observations, masks))
    played = logits.gather(1, network.best_actions(observations, masks)[:, None]).squeeze(1)
    torch.testing.assert_close(played, logits.amax(1))


def logits_by_move(network, position):
    env = features_env()
    env.set_options({"position": position})
    logits, _ = network(env.reset(), env.action_masks())
    moves = Game.from_position(position).legal_moves()
    return {move: logits[0, env.env_method("action_of", move)[0]].item() for move in moves}


def test_columns_and_suits_are_interchangeable_but_moves_differ():
    network = move_network()
    one = logits_by_move(network, layout(["2C 5H 4H", "6H", "", "AS"], "3H"))
    other = logits_by_move(network, layout(["AC", "", "6D", "2S 5D 4D"], "3D"))
    mirror = str.maketrans("0123", "3210")
    for move, logit in one.items():
        ends, times, count = move.partition("x")
        assert other[ends.translate(mirror) + times + count] == pytest.approx(logit, abs=1e-5)
    assert len({round(logit, 5) for logit in one.values()}) == len(one) > 5


def test_close_calls_are_decided_in_double_precision_and_ties_go_to_the_lowest_action():
    network, (observations, masks) = move_network(), positions()
    with torch.no_grad():  # adds thousands to every logit, which drowns small gaps in float32
        network.mix.weight[0], network.mix.bias[0], network.score.weight[0, 0] = 0, 1e5, 1
    exact, _ = copy.deepcopy(network).double()(observations, masks)
    best = network.best_actions(observations, masks)
    assert (exact.amax(1) - exact.gather(1, best[:, None]).squeeze(1)).max() < 1e-5
    assert (network(observations, masks)[0].argmax(1) != best).any()
    torch.nn.init.zeros_(network.score.weight)
    assert torch.equal(network.best_actions(observations, masks), masks.byte().argmax(1))


def test_a_frozen_network_never_plays_or_learns_with_stale_weights():
    network, other, batch = move_network(), move_network(), positions()
    for parameter in other.parameters():
        parameter.data *= 1.5
    network.freeze()
    with torch.no_grad():
        before = network(*batch)[0]
        for twin in (copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
            assert torch.equal(twin(*batch)[0], before)
    network(*batch)[1].sum().backward()
    torch.optim.SGD(network.parameters(), 1e-4).step()
    learned = move_network()
    learned.set_weights(network.get_weights())
    with torch.no_grad():
        assert torch.equal(network(*batch)[0], learned(*batch)[0])
        network.freeze()
        assert not torch.equal(network(*batch)[0], before)
        network.set_weights(other.get_weights())
        assert torch.equal(network(*batch)[0], other(*batch)[0])


def test_a_nan_in_any_layer_reaches_the_outputs():
    observations, masks = positions()
    for name, _ in move_network().named_parameters():
        network = move_network()
        network.get_parameter(name).data.fill_(torch.nan)
        assert any(output.isnan().any() for output in network(observations, masks)), name


def test_other_observations_and_masks_never_reach_the_kernels():
    network, (observations, masks) = move_network(), positions()
    wide = observations.long()
    for wrong in (observations[:, :-1], observations[0], wide + 100, wide + 256, wide - 256):
        with pytest.raises(InputError, match="`features` observation"):
            network(wrong, masks)
    for wrong in (masks[:, :-1], masks[1:], masks.T):
        with pytest.raises(InputError, match="masks must have the shape"):
            network(observations, wrong)
    as_floats = network(observations.float().numpy(), np.asfortranarray(masks.numpy(), np.float32))
    torch.testing.assert_close(as_floats, network(observations, masks), rtol=0, atol=0)


@pytest.mark.parametrize("width", [0, 48, 544, 64.0, "64", True])
def test_a_wrong_width_is_refused(width):
    with pytest.raises(InputError, match="width must be a multiple of 32, up to 512"):
        move_network(width=width)


@pytest.mark.parametrize("stock", ["hidden", "open"])
@pytest.mark.parametrize(
    "variant", ["forty-thieves", "maria", "limited", "mini", "ranks=8,columns=7,depth=3"]
)
def test_the_spaces_tell_the_variant(variant, stock):
    env = features_env(1, variant, stock=stock)
    told, untold = (
        MoveNetwork(env.observation_space, env.action_space, 32, **game)
        for game in ({"variant": variant, "stock": stock}, {})
    )
    assert torch.equal(told.actions, untold.actions)
    assert torch.equal(told.trunk.first_rows, untold.trunk.first_rows)


def test_spaces_that_fit_no_variant_or_several_are_refused():
    state, mini = features_env(observation="state"), features_env()
    for spaces, game in [
        ((state.observation_space, state.action_space), {}),
        ((mini.observation_space, Discrete(41)), {}),
        ((mini.observation_space, mini.action_space), {"variant": "maria"}),
    ]:
        with pytest.raises(InputError, match='observation="features"'):
            MoveNetwork(*spaces, **game)
    six = features_env(1, "ranks=8,columns=6,depth=4")  # or of depth 3, with an open stock
    with pytest.raises(InputError, match="several variants"):
        MoveNetwork(six.observation_space, six.action_space)
