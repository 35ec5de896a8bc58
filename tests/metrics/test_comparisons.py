"""Tests across several AUCs, and between two yes/no tests."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from skdtcomb.metrics import accuracy_table, compare_aucs, compare_tests, delong_test
from tests.samples import binormal


def equal_markers(rng, y, n_markers):
    return rng.normal(size=(len(y), n_markers)) + (rng.normal(size=len(y)) + y)[:, None]


def test_two_aucs_give_the_square_of_delongs_statistic():
    y, groups = np.arange(4000) % 2, np.arange(4000) // 3
    scores = equal_markers(np.random.default_rng(0), y, 2)
    found, pair = (
        compare_aucs(y, scores, groups=groups),
        delong_test(y, *scores.T, groups=groups),
    )
    assert found.statistic == pytest.approx(pair.statistic**2)
    assert found.pvalue == pytest.approx(pair.pvalue, abs=1e-3)


def test_order_and_repeats_of_scores_do_not_matter():
    y = np.arange(60) % 2
    table = pd.DataFrame(
        equal_markers(np.random.default_rng(0), y, 3), columns=list("abc")
    )
    expected = compare_aucs(y, table)
    assert list(expected.aucs) == ["a", "b", "c"]
    turned = compare_aucs(y, table.assign(b=-table.b), direction=[None, "lower", None])
    for other in (
        compare_aucs(y, table.assign(d=np.exp(table.a)).iloc[:, ::-1]),
        turned,
    ):
        assert other.degrees_of_freedom == 2
        assert other.pvalue == pytest.approx(expected.pvalue)
    assert compare_aucs(y, table[["a"]].assign(b=2 * table.a)).pvalue == 1
    assert compare_aucs(y, table.assign(c=table.c + 4 * y)).pvalue < 0.001


@pytest.mark.parametrize(("n_cases", "least"), [(6, 0.005), (60, 0.03)])
def test_the_size_of_the_test_across_aucs(n_cases, least):
    rng, y = np.random.default_rng(0), np.arange(60 + n_cases) < n_cases
    found = [
        compare_aucs(y, equal_markers(rng, y, 3), direction="higher")
        for _ in range(600)
    ]
    assert least <= np.mean([result.pvalue < 0.05 for result in found]) <= 0.07


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([0, 0, 1, 1], [[1], [2], [3], [4]], "from 2 to 200 columns"),
        ([0, 0, 1], [[1, 1], [2, 3], [3, 2]], "too few"),
        ([0, 0, 1, 1], [[1, 1], [2, 1], [3, 1], [4, 1]], "too few"),
        ([0, 0, 1, 1], [[1, 1], [2, 3], [3, np.nan], [4, 1]], "Score 'x1' has a miss"),
    ],
)
def test_refusals_across_aucs(y, scores, message):
    with pytest.raises(ValueError, match=message):
        compare_aucs(y, scores)


def table_of(counts):
    y, first, second = np.indices((2, 2, 2)).reshape(3, 8)
    return compare_tests(y, first, second, sample_weight=counts)


@given(
    st.lists(st.integers(0, 6), min_size=8, max_size=8).filter(
        lambda c: sum(c[:4]) * sum(c[4:])
    )
)
def test_every_table_has_limits_and_mirrors(counts):
    table, mirrored = (
        table_of(counts),
        table_of(np.take(counts, [0, 2, 1, 3, 4, 6, 5, 7])),
    )
    known = table.dropna(subset="estimate")
    assert ((known.low <= known.estimate) & (known.estimate <= known.high)).all()
    assert (table.low < table.high).all()
    assert_allclose(table.pvalue, mirrored.pvalue, atol=1e-9)
    assert_allclose(table.low[:2], -mirrored.high[:2], atol=1e-9)
    with np.errstate(divide="ignore"):
        assert_allclose(table.low[2:], 1 / mirrored.high[2:])


def test_measures_and_mcnemars_test():
    (y, score), other = binormal(200), binormal(200, 0, seed=1)[1]
    calls, names = [score > 0.5, score + other > 0], np.array(["well", "ill"])
    table = compare_tests(names[y], calls[0], names[1 * calls[1]], pos_label="ill")
    for column, called in zip(["first", "second"], calls, strict=True):
        assert_allclose(table[column], accuracy_table(y, called).estimate[table.index])
    discordant = [np.sum((y == 1) & a & ~b) for a, b in (calls, calls[::-1])]
    assert table.pvalue["sensitivity"] == pytest.approx(
        stats.chisquare(discordant).pvalue
    )
    with pytest.raises(ValueError, match="compare each with its cut-off"):
        compare_tests(y, score, other)


@pytest.mark.parametrize("n_cases", [5, 100])
def test_two_tests_cover(n_cases):
    rng, shares = np.random.default_rng(0), [[55, 15, 10, 20], [10, 10, 20, 60]]
    truth, covered = (
        table_of(np.multiply(shares, [[100], [n_cases]]).ravel()).estimate,
        [],
    )
    for _ in range(800):
        table = table_of(
            rng.multinomial([100, n_cases], np.divide(shares, 100)).ravel()
        )
        covered.append((table.low <= truth) & (truth <= table.high))
    assert np.mean(covered, axis=0).min() >= 0.93
