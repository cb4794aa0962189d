"""Each measure against scikit-learn or a brute-force count, with ties and empty rows."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit
from sklearn import metrics as reference

from glebridge import metrics
from glebridge.metrics.costs import COSTS


@st.composite
def cases(draw):
    shape = draw(st.integers(2, 7)), draw(st.integers(2, 5))
    truth, predicted = (draw(arrays(int, shape, elements=st.integers(0, 1))) for _ in range(2))
    scores = draw(arrays(float, shape, elements=st.sampled_from([-1.0, 0.0, 0.5, 2.0])))
    weights = draw(arrays(float, shape[0], elements=st.sampled_from([0.5, 1.0, 3.0])))
    return truth, predicted, scores, weights


@given(cases())
def test_set_measures_equal_scikit_learns(case):
    truth, predicted, _, weights = case
    common = {"y_true": truth, "y_pred": predicted, "sample_weight": weights}
    expected = {
        "hamming_loss": reference.hamming_loss(**common),
        "subset_loss": reference.zero_one_loss(**common),
        "jaccard": reference.jaccard_score(**common, average="samples", zero_division=1),
        "example_f1": reference.f1_score(**common, average="samples", zero_division=1),
        "micro_f1": reference.f1_score(**common, average="micro", zero_division=1),
        "macro_f1": reference.f1_score(**common, average="macro", zero_division=np.nan),
    }
    if not (truth + predicted).any():
        expected["macro_f1"] = 1
    expected["composition_loss"] = 1 + 5 * expected["hamming_loss"] - expected["example_f1"]
    found = metrics.evaluate(truth, predicted, metrics=expected, sample_weight=weights)
    assert found == pytest.approx(expected, abs=1e-12)


@given(cases())
def test_ranking_measures_equal_scikit_learns(case):
    truth, _, scores, weights = case
    common = {"y_true": truth, "y_score": scores, "sample_weight": weights}
    labelled = np.average(truth.any(axis=1), weights=weights)
    varied = [j for j in range(truth.shape[1]) if 0 < truth[:, j].sum() < len(truth)]
    areas = [
        reference.roc_auc_score(truth[:, j], scores[:, j], sample_weight=weights) for j in varied
    ]
    mixed = 0 < truth.sum() < truth.size
    expected = {
        "ranking_loss": reference.label_ranking_loss(**common),
        "average_precision": reference.label_ranking_average_precision_score(**common),
        "coverage": reference.coverage_error(**common) - labelled,
        "macro_auc": np.mean(areas) if areas else np.nan,
        "micro_auc": reference.roc_auc_score(**common, average="micro") if mixed else np.nan,
    }
    found = metrics.evaluate(truth, scores=scores, metrics=expected, sample_weight=weights)
    assert found == pytest.approx(expected, abs=1e-12, nan_ok=True)


@given(cases())
def test_top_measures_average_over_every_way_to_break_ties(case):
    truth, _, scores, weights = case
    rows = []
    for labels, values in zip(truth, scores, strict=True):
        rankings = [
            labels[sorted(order, key=lambda j, values=values: -values[j])]
            for order in permutations(range(len(labels)))
        ]
        outcomes = [(1 - r[0], r[:3].sum() / 3, not r[: r.sum()].all()) for r in rankings]
        rows.append(np.mean(outcomes, axis=0))
    names = ["one_error", "precision_at_3", "top_subset_loss"]
    found = metrics.evaluate(truth, scores=scores, metrics=names, sample_weight=weights)
    assert list(found.values()) == pytest.approx(np.average(rows, axis=0, weights=weights))


def misordered(truth, prediction):
    pairs = [(a, b) for a in prediction[truth == 1] for b in prediction[truth == 0]]
    return sum((a < b) + (a == b) / 2 for a, b in pairs)


@given(cases())
def test_cost_matrices_equal_the_costs_of_single_pairs(case):
    truth, predicted, _, _ = case

    def f1(a, b):
        return reference.f1_score(a, b, zero_division=1)

    plain = {
        "f1": lambda a, b: 1 - f1(a, b),
        "jaccard": lambda a, b: 1 - reference.jaccard_score(a, b, zero_division=1),
        "hamming": lambda a, b: np.mean(a != b),
        "rank": misordered,
        "composition": lambda a, b: 1 + 5 * np.mean(a != b) - f1(a, b),
    }
    assert set(plain) == set(COSTS)
    for name, cost in plain.items():
        expected = [[cost(a, b) for b in predicted[:2]] for a in truth[:2]]
        assert metrics.cost_matrix(name, truth[:2], predicted[:2]) == pytest.approx(
            np.array(expected)
        )
    assert metrics.unnormalised_rank_loss(truth, predicted) == pytest.approx(
        np.mean(list(map(misordered, truth, predicted)))
    )


@given(cases())
def test_cost_sensitive_measures_are_the_usual_ones_with_weighted_cells(case):
    truth, predicted, scores, _ = case
    costs = scores + 2
    truth[0, 0] = 1
    for task, lines in [
        ("annotation", (truth, predicted, costs)),
        ("retrieval", (truth.T, predicted.T, costs.T)),
    ]:
        each = [
            reference.precision_recall_fscore_support(
                a, b, sample_weight=c, average="binary", zero_division=int(not (a + b).any())
            )[:3]
            for a, b, c in zip(*lines, strict=True)
        ]
        found = [
            getattr(metrics, f"{task}_{kind}")(truth, predicted, costs=costs)
            for kind in ("precision", "recall", "f")
        ]
        used, true = (truth + predicted).any(axis=0), truth.any(axis=0)
        judged = np.c_[used, true, used] if task == "retrieval" else True
        assert found == pytest.approx(np.mean(each, axis=0, where=judged))


@given(cases(), st.randoms())
def test_no_measure_depends_on_the_order_of_rows_or_labels(case, random):
    truth, predicted, scores, weights = case
    counts = truth * (scores + 2)
    rows, labels = (random.sample(range(n), n) for n in truth.shape)
    names = [*metrics.METRICS, "annotation_f_at_2", "retrieval_f_at_truth"]
    a, b, c, d = (table[rows][:, labels] for table in (truth, predicted, scores, counts))
    shuffled = metrics.evaluate(
        a, b, c, probabilities=expit(c), counts=d, sample_weight=weights[rows], metrics=names
    )
    original = metrics.evaluate(
        truth,
        predicted,
        scores,
        probabilities=expit(scores),
        counts=counts,
        sample_weight=weights,
        metrics=names,
    )
    assert shuffled == pytest.approx(original, nan_ok=True)


@given(cases())
def test_a_weight_is_a_number_of_copies(case):
    truth, predicted, scores, weights = case
    counts, copies = truth * (scores + 2), (2 * weights).astype(int)
    a, b, c, d = (np.repeat(table, copies, axis=0) for table in (truth, predicted, scores, counts))
    names = [*metrics.METRICS, "retrieval_f_at_3", "retrieval_f_at_truth"]
    weighted = metrics.evaluate(
        truth,
        predicted,
        scores,
        probabilities=expit(scores),
        counts=counts,
        sample_weight=copies,
        metrics=names,
    )
    assert weighted == pytest.approx(
        metrics.evaluate(a, b, c, probabilities=expit(c), counts=d, metrics=names), nan_ok=True
    )
