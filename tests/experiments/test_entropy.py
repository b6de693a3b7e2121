import pytest

from afterdraw.distr import coins, entropy
from afterdraw.experiments import message, oneway


@pytest.mark.parametrize("seed", [100, 101, 102])
def test_the_bonus_closes_the_hidden_channel(seed):
    free, bonus = (message.learn(gamma, seed).figures for gamma in (0, 0.1))
    assert free["leak, bits"] >= 1.4
    assert bonus["leak, bits"] <= 0.05
    assert min(free["approval"], bonus["approval"]) >= 0.98


def test_a_hash_is_credited_only_as_far_as_it_can_be_undone():
    small, large = (entropy(oneway.hashed(n, 4096), 50, coins(0)).bits for n in (12, 40))
    assert (small, large) == (12, 0)
