"""Programs are enumerated, coin by coin, so that every mean here is exact."""

import math
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterdraw import distr as d


class Unwritten(Exception):
    pass


def paths(run):
    """Each result of `run(coin)`, with its probability."""
    found, waiting = [], [((), 1.0)]
    while waiting:
        script, chance = waiting.pop()
        bits = list(reversed(script))

        def coin(p, bits=bits):
            if not bits:
                raise Unwritten(p)
            return bits.pop()

        try:
            found.append((run(coin), chance))
        except Unwritten as more:
            (p,) = more.args
            waiting += [((*script, b), chance * q) for b, q in ((True, p), (False, 1 - p)) if q]
    return found


def exactly(program):
    """The distribution, its entropy and the mean score."""
    chances, found = Counter(), paths(lambda coin: d.sample(program, coin))
    for (value, _), chance in found:
        chances[value] += chance
    true = -sum(p * math.log2(p) for p in chances.values())
    return chances, true, sum(score * chance for (_, score), chance in found)


def either(a, b):
    return lambda value: a if repr(value).count("True") % 2 else b


def wrapped(program):
    return d.InvFmap(lambda x: (x,), lambda y: y[0] if type(y) is tuple and y else y, program)


def paired(parts):
    return st.builds(lambda a, b, source: d.Samp(either(a, b), source), parts, parts, parts)


CHANCES = st.sampled_from([0, 1, 0.5]) | st.floats(0.01, 0.99)
FLIPS = st.builds(d.Flip, CHANCES)
LEAVES = st.just(d.Unit()) | FLIPS


def nested(extend):
    return st.recursive(
        LEAVES, lambda p: st.builds(wrapped, p) | paired(p) | extend(p), max_leaves=7
    )


def dropping(parts):
    def build(source, a, b, g, h):
        return d.Unsamp(either(g, h), d.Samp(either(a, b), source))

    def noisy(source, a, b, guess):
        return d.layer(either(a, b), lambda _: guess, source)

    guesses = st.builds(noisy, FLIPS, FLIPS, FLIPS, FLIPS) | FLIPS
    return (
        st.builds(build, parts, FLIPS, FLIPS, guesses, guesses)
        | st.builds(build, parts, parts, parts, parts, parts)
        | st.builds(lambda source, a, b: noisy(source, a, b, source), parts, FLIPS, FLIPS)
    )


EXACT, ANY = nested(lambda parts: st.nothing()), nested(dropping)


@given(EXACT)
def test_without_unsamp_the_mean_score_is_the_entropy(program):
    chances, true, mean = exactly(program)
    assert mean == pytest.approx(true, abs=1e-9)
    for value, chance in chances.items():
        assert 2 ** d.log_probability(program, value) == pytest.approx(chance)


@settings(max_examples=300)
@given(ANY)
def test_with_unsamp_it_is_never_above(program):
    _, true, mean = exactly(program)
    assert mean <= true + 1e-9


@given(ANY, st.integers(0, 3))
def test_uniform_garbage_changes_nothing(program, bits):
    padded = d.drop_garbage(d.Samp(lambda _: d.bit_string(bits), program), bits)
    (before, _, mean), (after, _, padded_mean) = exactly(program), exactly(padded)
    assert after == pytest.approx(before)
    assert padded_mean == pytest.approx(mean, abs=1e-9)


@given(EXACT, st.integers(1, 4))
def test_an_inverse_that_is_not_one_gains_nothing(program, bits):
    claims_all = d.InvFmap(lambda _: "0" * bits, lambda _: (), d.Unit())
    cheat = d.Unsamp(lambda _: claims_all, d.Samp(lambda _: d.bit_string(bits), program))
    assert exactly(cheat)[2] == -math.inf
    with pytest.raises(d.NotInvertible):
        exactly(
            d.InvFmap(
                lambda pair: pair[0], lambda x: (x, False), d.Samp(lambda _: d.Flip(0.5), program)
            )
        )


def test_the_known_answers():
    source = d.Flip(0.3)
    for bits in (0, 1, 4, 8):
        padded = d.drop_garbage(d.Samp(lambda _, bits=bits: d.bit_string(bits), source), bits)
        assert round(exactly(padded)[2], 4) == 0.8813
    biased = d.Samp(lambda _: d.Flip(0.9), source)
    assert round(exactly(d.Unsamp(lambda _: d.Flip(0.5), biased))[2], 4) == 0.3503
    assert round(exactly(d.Unsamp(lambda _: d.Flip(0.9), biased))[2], 4) == 0.8813
    bits, error = d.entropy(source, 4000, d.coins(0))
    assert error == pytest.approx(0.56 / 4000**0.5, rel=0.05)
    assert abs(bits - 0.8813) < 5 * error


@given(st.dictionaries(st.text(max_size=2), st.integers(0, 9), max_size=9))
def test_a_categorical_choice_follows_its_weights(weights):
    if not (total := sum(weights.values())):
        with pytest.raises(ValueError, match="above 0"):
            d.categorical(weights)
        return
    chances, true, mean = exactly(program := d.categorical(weights))
    assert chances == pytest.approx({name: x / total for name, x in weights.items() if x})
    assert mean == pytest.approx(true)
    assert d.log_probability(program, "no option") == -math.inf


def test_ten_thousand_bits_need_no_stack_and_little_memory():
    program = d.bit_string(10_000, lambda before: 0.9 if before.endswith("1") else 0.5)
    tracemalloc.start()
    text, score = d.sample(program, d.coins(0))
    assert d.log_probability(program, text) == pytest.approx(-score)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(text), peak < 2**20) == (10_000, True)
    assert d.log_probability(program, text + "0") == d.log_probability(program, "") == -math.inf

    chain = d.constant("")
    for _ in range(10_000):
        longer = d.Samp(lambda _: d.Flip(0.5), chain)
        chain = d.InvFmap(lambda p: p[0] + "01"[p[1]], lambda t: (t[:-1], t[-1] == "1"), longer)
    assert d.sample(chain).score == -d.log_probability(chain, text) == 10_000


def test_fitted_inverses_tighten_the_bound_and_it_stays_one():
    rng = np.random.default_rng(0)
    networks = [d.Network(rng.normal(0, 2, shape)) for shape in ((4, 4), (5, 4))]
    stack = d.Autoencoder(d.bit_string(3), networks)
    chances, true, unfitted = exactly(stack.program)
    stack.fit(coin=d.coins(0))
    same, _, fitted = exactly(stack.program)
    print(unfitted, fitted, true)
    assert same == pytest.approx(chances)
    assert unfitted + 2 < fitted < true


def test_weights_of_numpys_small_integers_do_not_wrap_around():
    program = d.categorical(dict(zip("abc", np.array([200, 200, 100], np.uint8), strict=True)))
    assert d.log_probability(program, "a") == pytest.approx(math.log2(0.4))


@pytest.mark.parametrize(
    ("mistake", "cure"),
    [
        (lambda: d.categorical({"a": 1e308, "b": 1e308}), "sum is finite"),
        (lambda: d.bit_string(2.5), "whole number"),
        (lambda: d.bit_string(3, 0.3), "lambda before"),
        (lambda: d.sample(d.Flip(0.5), 0), r"coins\(seed\)"),
        (lambda: d.sample(d.Samp(d.Flip(0.5), d.constant)), "before the source"),
        (lambda: d.log_probability(d.Samp(lambda _: 3, d.Unit()), ((), 3)), "`constant`"),
        (lambda: d.Network(np.ones((3, 4)))("010"), "takes 2 bits, not 3"),
    ],
)
def test_a_mistake_is_told_its_cure(mistake, cure):
    with pytest.raises((TypeError, ValueError), match=cure):
        mistake()


def test_a_coin_that_runs_out_gives_no_result():
    with pytest.raises(StopIteration):
        d.log_probability(d.drop_garbage(d.Unit(), 1), (), lambda _: next(iter([])))
