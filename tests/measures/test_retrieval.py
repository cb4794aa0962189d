"""Precision, recall and their ranked kin, the report for each label, and scikit-learn's rules."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference
from typer.testing import CliRunner

from glebridge import GLE, Dataset, evaluate, load_model, save_model, write_arff
from glebridge.arff import write_scores
from glebridge.cli import app
from glebridge.errors import DataError, OptionError
from glebridge.metrics import get_metric, get_scorer, label_report

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")

AVERAGES = {"example": "samples", "micro": "micro", "macro": "macro"}
OF_LABELS = {
    "precision": "macro_precision",
    "recall": "macro_recall",
    "f1": "macro_f1",
    "auc": "macro_auc",
    "average_precision": "mean_average_precision",
}


def problem(seed):
    """With ties, empty and full rows, a weight of 0, and for odd seeds an unused label."""
    rng, shape = np.random.default_rng(seed), (20, 5)
    truth, scores = rng.random(shape) < 0.4, rng.integers([3, 1000][seed // 2 % 2], size=shape)
    scores = scores / scores.max()
    truth[:2], truth[2], scores[1] = False, True, 0
    if seed % 2:
        truth[:, 1], scores[:, 1] = False, 0
    weights = rng.integers(4, size=20) / 3 if seed > 3 else None
    return truth.astype(int), (scores > 0.5).astype(int), scores, weights


def of_sets(truth, predicted, **options):
    return {
        f"{ours}_{kind}": getattr(reference, f"{kind}_score")(
            truth, predicted, average=theirs, **options
        )
        for ours, theirs in AVERAGES.items()
        for kind in ("precision", "recall", "f1")
    }


@pytest.mark.parametrize("seed", range(8))
def test_scikit_learns_convention_gives_its_defaults(seed):
    truth, predicted, scores, weights = problem(seed)
    same = {"sample_weight": weights}
    flat = {"sample_weight": None if weights is None else weights.repeat(5)}
    theirs = of_sets(truth, predicted, **same) | {
        "hamming_loss": reference.hamming_loss(truth, predicted, **same),
        "subset_loss": reference.zero_one_loss(truth, predicted, **same),
        "jaccard": reference.jaccard_score(truth, predicted, average="samples", **same),
        "ranking_loss": reference.label_ranking_loss(truth, scores, **same),
        "average_precision": reference.label_ranking_average_precision_score(truth, scores, **same),
        "coverage": reference.coverage_error(truth, scores, **same),
        "macro_auc": reference.roc_auc_score(truth, scores, **same),
        "micro_auc": reference.roc_auc_score(truth, scores, average="micro", **same),
        "mean_average_precision": reference.average_precision_score(truth, scores, **same),
        "log_loss": reference.log_loss(truth.ravel(), scores.ravel(), **flat),
        "brier_score": reference.brier_score_loss(truth.ravel(), scores.ravel(), **flat),
        **{f"ndcg_at_{k}": reference.ndcg_score(truth, scores, k=k, **same) for k in (1, 3, 9)},
    }
    given = {"probabilities": scores, "convention": "scikit-learn", **same}
    ours = evaluate(truth, predicted, scores, metrics=theirs, **given)
    assert ours == pytest.approx(theirs, abs=1e-12, nan_ok=True)
    assert evaluate(truth, predicted, scores, **given).keys() < theirs.keys()
    with pytest.raises(OptionError, match="scikit-learn has no recall_at_3"):
        evaluate(truth, scores=scores, metrics="recall_at_3", **given)


@pytest.mark.parametrize("seed", range(8))
def test_our_own_rules_from_their_definitions(seed):
    truth, predicted, scores, weights = problem(seed)
    same = {"sample_weight": weights}
    used = np.ones(20, bool) if weights is None else weights > 0
    unused = ~(truth | predicted)[used].any(axis=0)
    bonus = {"example": np.average(~(truth | predicted).any(axis=1), weights=weights)}
    expected = of_sets(truth, predicted, **same)
    expected = {name: value + bonus.get(name.split("_")[0], 0) for name, value in expected.items()}
    occurs = truth[used].any(axis=0)
    for name, judged in [("precision", ~unused), ("recall", occurs), ("f1", ~unused)]:
        expected[f"macro_{name}"] /= judged.mean()

    def recall(true, row):
        orders = [list(order) for order in permutations(range(5))]
        falling = [order for order in orders if (np.diff(row[order]) <= 0).all()]
        return np.mean([true[order[:2]].sum() for order in falling]) / max(true.sum(), 1)

    expected |= {
        "recall_at_2": np.average(list(map(recall, truth, scores)), weights=weights),
        "ndcg_at_2": reference.ndcg_score(truth, scores, k=2, **same),
        "normalised_coverage": evaluate(truth, scores=scores, **same)["coverage"] / 5,
        "mean_average_precision": reference.average_precision_score(
            truth[:, occurs], scores[:, occurs], **same
        ),
    }
    assert evaluate(truth, predicted, scores, metrics=expected, **same) == pytest.approx(expected)


@pytest.mark.parametrize("seed", [0, 5])
def test_the_report_agrees_with_scikit_learn_and_with_the_macro_measures(seed):
    truth, predicted, scores, weights = problem(seed)
    given = {"sample_weight": weights}
    report = label_report(truth, predicted, scores, convention="sklearn", **given)
    theirs = reference.precision_recall_fscore_support(truth, predicted, **given)
    assert np.allclose(report[["precision", "recall", "f1", "support"]].T, theirs)
    matrices = reference.multilabel_confusion_matrix(truth, predicted, **given)
    assert np.allclose(report[["tn", "fp", "fn", "tp"]], matrices.reshape(-1, 4))
    partly = truth.astype(float)
    partly[3:9, 2] = partly[:, 4] = np.nan
    for labels, rules in [
        (partly, {"unknown_labels": "skip"}),
        (partly[:, :4], {"unknown_labels": "drop", "convention": "sklearn"}),
        (truth, {"convention": "mulan", "sample_weight": None}),
    ]:
        tables = labels, predicted[:, : labels.shape[1]], scores[:, : labels.shape[1]]
        report = label_report(*tables, **given | rules)
        means = report[list(OF_LABELS)].mean()
        means["auc"] = report["auc"].mean(skipna="convention" not in rules)
        macro = evaluate(*tables, metrics=OF_LABELS.values(), **given | rules)
        assert means.tolist() == pytest.approx(list(macro.values()), nan_ok=True)


def test_the_report_follows_names():
    truth, predicted, scores, _ = (pd.DataFrame(t, columns=list("abcde")) for t in problem(0))
    report = label_report(truth, predicted.iloc[:, ::-1], scores.iloc[:, ::-1])
    plain = label_report(*problem(0)[:3], label_names="abcde")
    pd.testing.assert_frame_equal(report, plain)
    with pytest.raises(DataError, match="2 names for 5 labels"):
        label_report(truth, truth, label_names=["a", "b"])


def test_they_tune_score_and_are_stored_without_code(tmp_path):
    truth, _, scores, _ = problem(2)
    data = Dataset.from_arrays(scores + truth, truth)
    for name in ("macro_recall", "ndcg_at_2"):
        save_model(tmp_path / "model", GLE(scoring=get_metric(name), random_state=0).fit(data))
        model = load_model(tmp_path / "model")
        found = evaluate(truth, model.predict(data), model.decision_function(data), metrics=name)
        assert get_scorer(name)(model, data) == found[name] > 0.7


def test_the_command_reports_each_label(tmp_path):
    truth, predicted, scores, _ = problem(1)
    data = Dataset.from_arrays(scores, truth)
    files = [str(tmp_path / f"{name}.arff") for name in ("truth", "predicted", "scores")]
    write_arff(files[0], data)
    write_arff(files[1], data.with_labels(predicted))
    write_scores(files[2], data, scores)
    command = ["score", *files[:2], "--scores", files[2], "--per-label", "--convention", "sklearn"]
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    report = label_report(truth, predicted, scores, convention="sklearn")
    assert np.allclose(pd.DataFrame(found["per_label"]).T, report, equal_nan=True)
    last = CliRunner().invoke(app, command).stdout.splitlines()[-1].split()
    assert last[:2] == [data.label_names[-1], str(truth[:, -1].sum())]
