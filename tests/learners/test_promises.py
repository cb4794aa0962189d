"""The cut for a promise: against brute force, and on rows whose true chances are known."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import beta, binom

from glebridge.errors import DataError, OptionError
from glebridge.learners.least_cost.promises import Evidence, Promise

CUTS = expit(np.linspace(-12, 12, 601))


def cut_for(promise, chances, Y, weights, groups):
    """`weights` are each row's, for its known labels. NaN stands for a refusal."""
    evidence = Evidence.of(chances, Y, weights > 0, weights.max(axis=1), groups)
    try:
        return evidence.cuts(promise, np.empty((0, 2), int), list(range(Y.shape[1])))[0]
    except DataError:
        return np.nan


def simulated(rng, n_groups, n_labels, size=1):
    """Chances that are right. The rows of a group are copies, so they tell no more than one."""
    chances = rng.beta(0.4, 0.7, (n_groups, n_labels))
    Y, groups = rng.random(chances.shape) < chances, np.repeat(np.arange(n_groups), size)
    return chances[groups], Y[groups], np.ones((len(groups), n_labels)), groups


def row_recall(Y, chosen, weights=None):
    has = Y.any(axis=1)
    shares = (Y & chosen).sum(axis=1)[has] / Y.sum(axis=1)[has]
    return np.average(shares, weights=None if weights is None else weights[has])


def effective(weights, groups):
    sums = np.bincount(groups, weights)
    return sums.sum() ** 2 / (sums**2).sum()


@pytest.mark.parametrize("seed", range(20))
def test_the_cut_is_the_one_that_trying_all_gives(seed):
    rng = np.random.default_rng(seed)
    chances, Y, _, _ = simulated(rng, 70, 4)
    chances = CUTS[CUTS.searchsorted(chances.round(1 + seed % 2).clip(0.02, 0.99))]  # with ties
    chances += 1e-12
    known = rng.random(Y.shape) > 0.2 * (seed % 3)
    weights, groups = rng.integers(1, 2 + seed % 4, 70), rng.integers(0, 70, 70)
    true, by_recall, by_precision = Y & known, [], []
    for cut in np.unique(chances[known]):
        chosen = (chances >= cut) & known
        n = effective(weights * true.any(axis=1), groups)
        if n * (1 - row_recall(true, chosen, weights)) + 1 <= 0.2 * (n + 1) + 1e-9:
            by_recall.append(cut)
        n = effective(sizes := weights * chosen.sum(axis=1), groups)
        if n * (weights @ (chosen & ~Y)).sum() / sizes.sum() + 1 <= 0.3 * (n + 1) + 1e-9:
            by_precision.append(cut)
    rows = chances, Y, weights[:, None] * known, groups
    assert cut_for(Promise("recall", 0.8), *rows) == pytest.approx(max(by_recall))
    np.testing.assert_allclose(
        cut_for(Promise("precision", 0.7), *rows), min(by_precision, default=np.nan)
    )


@pytest.mark.parametrize("n", [29, 46, 200])
def test_one_label_gets_the_bound_of_clopper_and_pearson(n):
    chances = expit(np.linspace(-9, 9, n))[:, None]
    cut = cut_for(Promise("recall", 0.9, 0.95), chances, chances > 0, np.ones((n, 1)), np.arange(n))
    missed = (chances < cut).sum()
    assert (
        beta.ppf(0.05, n - missed, missed + 1) >= 0.9 > beta.ppf(0.05, n - missed - 1, missed + 2)
    )


@pytest.mark.parametrize("measure", ["recall", "precision"])
@pytest.mark.parametrize("confidence", [None, 0.95])
@pytest.mark.parametrize("size", [1, 5])
def test_the_fewest_rows_are_just_enough_however_often_they_repeat(measure, confidence, size):
    promise = Promise(measure, 0.9, confidence)
    for n in (promise.fewest_rows, promise.fewest_rows - 1):
        ones = np.ones((n * size, 1))
        cut = cut_for(promise, ones / 2, ones > 0, ones, np.arange(n * size) // size)
        assert np.isnan(cut) == (n < promise.fewest_rows)


@pytest.mark.parametrize("measure", ["recall", "precision"])
@pytest.mark.parametrize(("n_labels", "size"), [(1, 1), (4, 1), (4, 6)])
def test_promises_are_kept_where_the_truth_is_known(measure, n_labels, size):
    rng, n_trials = np.random.default_rng(0), 150
    chances, Y, _, _ = simulated(rng, 100_000, n_labels)
    order = np.argsort(-chances.ravel())
    if measure == "recall":
        shares = Y / np.maximum(Y.sum(axis=1, keepdims=True), 1)
        truth = shares.ravel()[order].cumsum() / shares.sum()
    else:
        truth = chances.ravel()[order].cumsum() / np.arange(1, Y.size + 1)
    trials = [simulated(rng, 400, n_labels, size) for _ in range(n_trials)]
    on_average, surely = (
        np.array([cut_for(Promise(measure, 0.75, confidence), *rows) for rows in trials])
        for confidence in (None, 0.9)
    )
    ranked = -chances.ravel()[order]
    assert truth[ranked.searchsorted(-on_average)].mean() == pytest.approx(0.755, abs=0.008)
    assert np.isnan(surely).mean() < 0.1
    reached = truth[ranked.searchsorted(-surely[~np.isnan(surely)])]
    assert (reached < 0.75).sum() <= binom.ppf(0.99, n_trials, 0.1)
    assert reached.mean() < 0.85


@pytest.mark.parametrize(
    ("text", "promise"),
    [
        ("recall:0.9", Promise("recall", 0.9)),
        (
            " Precision = .8 , per-label=TRUE, confidence=0.95",
            Promise("precision", 0.8, 0.95, True),
        ),
        ("recall:1e-05,per_label=false", Promise("recall", 1e-5)),
    ],
)
def test_a_promise_as_text(text, promise):
    assert Promise.parse(text) == promise == Promise.parse(str(promise))


@pytest.mark.parametrize(
    "text",
    [
        *("recall", "recall:90", "recall:0,9", "recall:1", "recall:0.9,confidence=0", "recall:."),
        *("recall:0.9,precision=0.8", "recall:0.9,confidence=0.9,confidence=0.8"),
    ],
)
def test_an_unclear_promise_is_refused(text):
    with pytest.raises(OptionError, match=r"0\.9"):
        Promise.parse(text)
