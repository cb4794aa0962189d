"""Sparse truths and outputs give the values of dense ones, without being made dense."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from glebridge import evaluate
from glebridge.errors import DataError
from glebridge.metrics import listed_metrics

NAMES = [
    name for name, metric in listed_metrics().items() if not metric.lacks({"predictions", "scores"})
]


@pytest.mark.parametrize("seed", range(30))
def test_sparse_tables_score_as_dense_ones(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 12, size=2)
    truth, predicted = (rng.random(shape) < rng.choice([0, 0.2, 0.5, 0.9, 1]) for _ in range(2))
    scores = rng.choice([0, 0, 0, -1, 0.5, 2, np.inf, -np.inf, rng.random()], size=shape)
    weights = np.append(0.3, rng.choice([0, 0.1, 0.7, 3], shape[0] - 1)) if seed % 2 else None
    form = [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix][seed % 4]
    for options in ({"metrics": NAMES, "unknown_labels": "skip"}, {"convention": "sklearn"}):
        dense = evaluate(truth, predicted, scores, sample_weight=weights, **options)
        found = evaluate(*map(form, (truth, predicted, scores)), sample_weight=weights, **options)
        assert found == pytest.approx(dense, abs=1e-12, nan_ok=True)


def test_many_labels_need_no_dense_table():
    rng, shape = np.random.default_rng(0), (20_000, 30_000)
    cells = np.arange(shape[0]).repeat(2), rng.choice(shape[1] // 2, shape[0]).repeat(2) * 2
    cells[1][1::2] += 1
    scores = sparse.csr_array((np.tile([0.9, 0.4], shape[0]), cells), shape)
    tracemalloc.start()
    values = evaluate(scores > 0.5, scores > 0, scores, metrics=NAMES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25
    assert (values["micro_precision"], values["one_error"], values["macro_auc"]) == (0.5, 0, 1)


@pytest.mark.parametrize(
    ("tables", "fact"),
    [
        (([[0, 0], [0, 2]], [[0, 1], [0, 1]]), r"truth\[1, 1\] is 2"),
        (([[0, 1], [0, 1]], [[0, 0.5], [0, 1]]), r"predicted\[0, 1\] is 0.5"),
        (([[0, 1], [0, 1]], [[0, 1]]), r"\(1, 2\)"),
        (([[0, 1], [0, 1]], None, [[0, 1], [np.nan, 1]]), r"scores\[1, 0\] is nan"),
        (([[0, 1], [0, 1]], None, [[0, 1], [1, 1]]), "predict_proba"),
        (([[0, 1], [np.nan, 1]], [[0, 1], [0, 1]]), "unknown"),
    ],
)
def test_bad_sparse_tables_are_refused(tables, fact):
    with pytest.raises(DataError, match=fact):
        evaluate(*(each and sparse.csr_array(each) for each in tables))
