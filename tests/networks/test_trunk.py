import torch

from agents.networks.trunk import Trunk
from ft_gym.mdp.features import FIELDS
from ft_gym.rules.variants import VARIANTS
from tests.networks.positions import positions


def test_the_product_for_gpus_gives_the_tokens_and_gradients_of_the_lookup():
    torch.manual_seed(0)
    trunk = Trunk(VARIANTS["mini"], False, 32).double()
    codes = torch.as_tensor(positions()[0]).unflatten(1, (-1, FIELDS)).long()
    results = []
    for tokens in (trunk.tokens_by_lookup(codes), trunk.tokens_by_product(codes)):
        results.append((tokens, *torch.autograd.grad(tokens.sin().sum(), trunk.own)))
    assert results[0][1].any()
    torch.testing.assert_close(*results)
