"""Scoring the known entries of partly known rows, and labels in a hierarchy."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as reference
from sklearn.neighbors import KNeighborsClassifier

from glebridge import Dataset, evaluate, metrics
from glebridge.errors import DataError, GlebridgeWarning, OptionError

BY_ROW = """subset_loss jaccard example_f1 composition_loss unnormalised_rank_loss ranking_loss
top_subset_loss one_error average_precision coverage precision_at_3 annotation_precision
annotation_recall annotation_f mean_cost annotation_f_at_2 annotation_f_at_truth
example_precision example_recall recall_at_3 ndcg_at_3 normalised_coverage
prices:miss=5,false_alarm=1""".split()  # noqa: SIM905
BY_LABEL = """macro_f1 macro_auc retrieval_precision retrieval_recall retrieval_f retrieval_f_at_3
retrieval_f_at_truth macro_precision macro_recall mean_average_precision""".split()  # noqa: SIM905
POOLED = """hamming_loss micro_f1 micro_auc log_loss brier_score calibration_error high_count_fnr
low_count_fnr micro_precision micro_recall""".split()  # noqa: SIM905
HIERARCHICAL = ["hierarchical_precision", "hierarchical_recall", "hierarchical_f"]


def problem(seed):
    """It has tied and infinite scores, a row of weight 0, and a row and a label all unknown."""
    rng, shape = np.random.default_rng(seed), (12, 6)
    truth = (rng.random(shape) < 0.4).astype(float)
    tables = {
        "predictions": rng.integers(2, size=shape),
        "scores": rng.choice([-np.inf, -1, 0, 0.5, 2], shape),
        "probabilities": expit(rng.normal(size=shape)),
        "counts": truth * rng.integers(1, 6, shape),
    }
    truth[rng.random(shape) < 0.35] = truth[3] = truth[:, 4] = np.nan
    return truth, tables, np.r_[0, rng.integers(1, 4, 11)].astype(float)


@pytest.mark.parametrize("seed", range(4))
def test_each_measure_is_the_ordinary_one_on_the_known_entries(seed):
    assert set(metrics.listed_metrics()) <= {*BY_ROW, *BY_LABEL, *POOLED, *HIERARCHICAL}
    truth, tables, weights = problem(seed)
    known = ~np.isnan(truth) & (weights > 0)[:, None]
    cells = known * weights[:, None]
    false_cost = (cells * tables["counts"])[truth == 1].sum() / cells[truth == 0].sum()
    costs = np.where(truth == 1, tables["counts"], false_cost)

    def ordinary(names, part, amounts, **more):
        given = {name: part(table) for name, table in tables.items() if name != "counts"}
        given[amounts] = part(costs if amounts == "costs" else tables["counts"])
        return list(evaluate(part(truth), metrics=names, **given, **more).values())

    rows, labels = np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0))
    by_row = [ordinary(BY_ROW, lambda t, i=i: t[i, known[i]][None], "costs") for i in rows]
    by_label = [
        ordinary(BY_LABEL, lambda t, k=k, j=j: t[k, j][:, None], "costs", sample_weight=weights[k])
        for j, k in zip(labels, known.T[labels], strict=True)
    ]
    for j, values in zip(labels, by_label, strict=True):  # a label that is left out
        is_true, is_said = (table[known[:, j], j].any() for table in (truth, tables["predictions"]))
        for at, name in enumerate(BY_LABEL):
            is_used = is_said or name.endswith("at_3")
            if not is_true and (name.endswith(("recall", "at_truth")) or not is_used):
                values[at] = np.nan
    pooled = ordinary(POOLED, lambda t: t[known][:, None], "counts", sample_weight=cells[known])
    expected = [*np.average(by_row, 0, weights[rows]), *np.nanmean(by_label, axis=0), *pooled]
    names = [*BY_ROW, *BY_LABEL, *POOLED]
    found = evaluate(truth, **tables, metrics=names, sample_weight=weights, unknown_labels="skip")
    assert found == pytest.approx(dict(zip(names, expected, strict=True)), nan_ok=True)
    for metric in map(metrics.get_metric, names):
        counts = {"counts": tables["counts"]} if metric.uses_counts else {}
        direct = metric.function(
            truth, tables[metric.needs], sample_weight=weights, unknown_labels="skip", **counts
        )
        assert direct == pytest.approx(found[metric.name], nan_ok=True)


def test_dropping_scores_the_whole_rows_alone():
    truth, tables, weights = problem(0)
    truth[5:] = tables["counts"][5:] > 0
    whole = {name: table[5:] for name, table in tables.items()}
    expected = evaluate(truth[5:], **whole, sample_weight=weights[5:])
    frame = pd.DataFrame(truth, columns=list("abcdef"))
    assert evaluate(frame, **tables, sample_weight=weights, unknown_labels="drop") == expected
    loss = metrics.ranking_loss(
        truth, tables["scores"], sample_weight=weights, unknown_labels="drop"
    )
    assert loss == pytest.approx(expected["ranking_loss"])


def test_what_cannot_be_scored_is_refused():
    truth, guess = [[1, np.nan], [0, 1]], [[1, 0], [1, 1]]
    with pytest.raises(DataError, match=r"truth\[0, 1\].*unknown_labels='skip'"):
        evaluate(truth, guess)
    with pytest.raises(DataError, match="nothing to score; unknown_labels='skip'"):
        evaluate(truth[:1], guess[:1], unknown_labels="drop")
    with pytest.raises(OptionError, match="unknown_labels must be one of"):
        evaluate(guess, guess, unknown_labels="absent")
    with pytest.raises(OptionError, match="MEKA's measures are not defined"):
        evaluate(truth, guess, convention="meka", unknown_labels="skip")
    hits = metrics.Metric("hits", "Hits", lambda a, b, **_: np.sum(np.multiply(a, b)), True)
    for own in (hits, metrics.Cost(lambda a, b: (a != b).sum())):
        with pytest.raises(OptionError, match="function of whole rows"):
            evaluate(truth, guess, metrics=own, unknown_labels="skip")
        assert evaluate(truth, guess, metrics=own, unknown_labels="drop") == {own.name: 1}
    able = replace(hits, function=lambda a, b, unknown_labels=None: np.nansum(np.multiply(a, b)))
    assert evaluate(truth, guess, metrics=able, unknown_labels="skip") == {"hits": 2}


def test_a_scorer_skips_unknown_entries_unless_told():
    X = [[0], [1]]
    model, truth = KNeighborsClassifier(1).fit(X, [[1, 0], [1, 1]]), [[1, np.nan], [0, 1]]
    assert metrics.get_scorer("hamming_loss")(model, X, truth) == -1 / 3
    with pytest.warns(GlebridgeWarning, match="1 of 2 rows.*unknown_labels='skip'"):
        assert metrics.get_scorer("hamming_loss", unknown_labels="drop")(model, X, truth) == -1 / 2


@pytest.mark.parametrize(("seed", "partly"), list(product(range(4), [False, True])))
def test_hierarchical_measures_count_sets_with_their_ancestors(seed, partly):
    truth, tables, weights = problem(seed)
    truth = truth if partly else np.nan_to_num(truth)
    order = np.random.default_rng(seed).permutation(6).tolist()
    pairs = [(order[a], order[b]) for a, b in [(1, 0), (2, 1), (3, 2), (3, 4)]]

    def lineage(label):
        return {label}.union(*(lineage(parent) for child, parent in pairs if child == label))

    def extended(table):
        sets = [set().union(*map(lineage, np.flatnonzero(row == 1))) for row in table]
        return np.array([[label in each for label in range(6)] for each in sets])[~np.isnan(truth)]

    expected = reference.precision_recall_fscore_support(
        extended(truth),
        extended(tables["predictions"]),
        average="binary",
        sample_weight=weights[np.nonzero(~np.isnan(truth))[0]],
    )
    found = evaluate(
        truth, tables["predictions"], hierarchy=pairs, sample_weight=weights, unknown_labels="skip"
    )
    assert [found[name] for name in HIERARCHICAL] == pytest.approx(expected[:3])


def test_a_hierarchy_is_matched_to_the_labels_by_name():
    names, parents = ["animal", "cat", "dog"], {"cat": "animal", "dog": "animal"}
    data = Dataset.from_arrays([[0]], [[0, 1, 0]], label_names=names)
    assert "hierarchical_f" not in evaluate(data.Y, data.Y, hierarchy=data.header)
    data = replace(data, header=replace(data.header, label_parents=tuple(parents.items())))
    truth, guess = pd.DataFrame(data.Y, columns=names), pd.DataFrame([[0, 0, 1]], columns=names)
    turned = truth[names[::-1]]
    for table, hierarchy in [(data.Y, data.header), (turned, data.header), (turned, parents)]:
        assert evaluate(table, guess, hierarchy=hierarchy)["hierarchical_f"] == 0.5

    class Dogs:
        def predict(self, X):
            return [[0, 0, 1]]

    assert metrics.get_scorer("hierarchical_f")(Dogs(), data) == 0.5
    assert metrics.get_scorer("hierarchical_f", hierarchy=parents)(Dogs(), data.X, truth) == 0.5
    with pytest.raises(DataError, match="hierarchical_f needs parents"):
        metrics.get_scorer("hierarchical_f")(Dogs(), data.X, truth)


@pytest.mark.parametrize(
    ("hierarchy", "message"),
    [
        ({0: 1, 1: 0}, "its own ancestor"),
        ({0: 2}, "2, which is none of the labels"),
        ({"cat": "animal"}, "give a Header"),
        ([1, 0], "hierarchy must be"),
    ],
)
def test_a_bad_hierarchy_is_refused(hierarchy, message):
    with pytest.raises(OptionError, match=message):
        evaluate([[1, 0]], [[1, 0]], hierarchy=hierarchy)
