"""Pooled folds, other libraries' conventions and the report for each label, in a study."""

import numpy as np
import pandas as pd
import pytest
from experiments.support import toy
from sklearn import metrics as reference
from typer.testing import CliRunner

from glebridge import Dataset, Prices, compare, evaluate, write_arff
from glebridge.cli import app
from glebridge.cli.compare import _with_cost
from glebridge.errors import DataError, GlebridgeWarning, OptionError
from glebridge.experiments import Results, Study, read_study
from glebridge.experiments.store import PENDING
from glebridge.java.jvm import java_class, require

pytestmark = pytest.mark.usefixtures("fits_here")

MEASURES = ["macro_f1", "macro_recall", "macro_auc", "hamming_loss"]
PRICES = Prices(miss=[5, 1, 1, 2], name="mine")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The last label occurs in one weighted row, so most folds lack it."""
    data, folder = toy(), tmp_path_factory.mktemp("scoring")
    Y = np.c_[data.Y[:, :3], np.arange(45) == 7]
    rare = Dataset.from_arrays(data.X, Y, weights=1.0 + np.arange(45) % 3, name="rare")
    methods = ["br-kernel", "frequent-set"]
    with pytest.warns(GlebridgeWarning):
        compare([rare], methods, folds=3, repeats=2, metrics=[*MEASURES, PRICES], folder=folder)
    return folder


def joined(results, method, repeat):
    outputs = [results.output("rare", method, repeat, fold) for fold in range(3)]
    order = np.concatenate([each.rows for each in outputs]).argsort()
    tables = ([getattr(each, kind) for each in outputs] for kind in ("predictions", "scores"))
    return [np.concatenate(parts)[order] for parts in tables]


def test_pooling_scores_each_repeats_rows_once(folder):
    results = Results.load(folder)
    data, frame = results.dataset("rare"), results.to_frame(pooled=True)
    assert len(frame) == 2 * 2 * 5
    for (method, repeat), rows in frame.groupby(["method", "repeat"]):
        tables, measures = joined(results, method, repeat), [*MEASURES, PRICES]
        expected = evaluate(data.Y, *tables, metrics=measures, sample_weight=data.weights)
        assert dict(zip(rows["metric"], rows["value"], strict=True)) == pytest.approx(expected)
    assert len(results.to_frame()) == 3 * len(frame)
    assert "pooled=True" in " ".join(results.notes())

    analysis = results.analysis("macro_f1", pooled=True)
    means = frame[frame["metric"] == "macro_f1"].groupby("method")["value"].mean()
    assert analysis.table("macro_f1").means.loc["rare"].tolist() == pytest.approx(means.tolist())
    assert analysis.win_tie_loss("macro_f1")["untested"].tolist() == [1]
    text = " ".join(analysis.text().split())
    assert "over 2 repeats, each with its folds pooled" in text
    assert "12 done" in text
    assert "pooled=True" not in text


def test_one_unfinished_fold_spoils_its_repeat(folder):
    results = Results.load(folder, pooled=True)
    results._outcomes[results._cell("rare", "br-kernel", 1, 2).key] = PENDING
    assert results.to_frame("macro_f1")["value"].isna().tolist() == [False, True, False, False]
    assert results.analysis().summary("macro_f1")["problem"].tolist() == ["pending 1/2", ""]
    with pytest.warns(GlebridgeWarning, match="leaves out 'br-kernel on rare'"):
        assert set(results.label_report()["method"]) == {"frequent-set"}
    with pytest.raises(DataError, match="not done"):
        results.label_report(method="br-kernel")


@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
def test_scikit_learns_convention_and_the_report_for_each_label(folder):
    results = Results.load(folder)
    theirs = results.to_frame("macro_f1", convention="sklearn")
    for row in theirs.itertuples():
        output = results.output(row.dataset, row.method, row.repeat, row.fold)
        given = {"average": "macro", "sample_weight": output.test.weights}
        assert row.value == pytest.approx(
            reference.f1_score(output.test.Y, output.predictions, **given)
        )
    assert results.to_frame("macro_f1")["value"].mean() > theirs["value"].mean()
    with pytest.raises(OptionError, match="MEKA has no mine"):
        results.to_frame(convention="meka")
    data, report = results.dataset("rare"), results.label_report("rare", "br-kernel")
    recalls = [
        reference.recall_score(data.Y, said, average=None, sample_weight=data.weights)
        for said, _ in (joined(results, "br-kernel", repeat) for repeat in range(2))
    ]
    assert report["label"].tolist() == list(data.label_names)
    assert report["recall"].tolist() == pytest.approx(np.mean(recalls, axis=0))


def test_the_command_scores_stored_cells_by_other_rules(folder, tmp_path):
    flags = ["--pooled", "--convention", "sklearn", "--per-label", "--metric", "macro_f1"]
    done = CliRunner().invoke(app, ["compare", str(folder), "-o", str(tmp_path), *flags])
    assert "as scikit-learn scores them" in " ".join(done.stdout.split())
    values, labels = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("values", "per-label"))
    expected = Results.load(folder).to_frame("macro_f1", pooled=True, convention="sklearn")
    assert values["value"].tolist() == pytest.approx(expected["value"].tolist())
    assert labels["f1"].mean() == pytest.approx(values["value"].mean())
    assert tmp_path / "per-label.csv" in Results.load(folder).write_reports(tmp_path, "macro_f1")


def test_the_command_gives_a_cost_to_the_methods_that_take_one(tmp_path):
    methods = ["gle", "least-cost", "clems cost=f1"]
    expected = ["gle", "least-cost cost='prices:my costs.csv'", "clems cost=f1"]
    assert _with_cost(methods, "prices:my costs.csv") == expected
    flags = ["compare", "toy.arff", "-m", "gle", "--cost", "rank", "-o", str(tmp_path)]
    assert "no --method takes this --cost" in str(CliRunner().invoke(app, flags).exception)


def test_what_a_convention_cannot_score_is_refused_before_any_fit():
    with pytest.raises(OptionError, match="scikit-learn has no one_error"):
        Study([toy()], ["br"], metrics="one_error", convention="sklearn").start()
    partly = toy().with_labels(np.where(np.arange(4) == 0, np.nan, toy().Y))
    with pytest.raises(OptionError, match="whole rows"):
        Study([partly], ["br"], unknown_labels="skip", convention="meka").start()


@pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")
def test_other_hidden_labels_or_training_rows_make_no_new_split_for_a_t_test():
    parts, methods = (toy()[:30], toy()[30:]), ["mlknn unknown_labels=skip", "all-labels"]
    results = compare(
        [parts], methods, split="given", repeats=3, hide_labels=0.3, learning_curve=[0.5]
    )
    for each in (results, results.at({"train_size": 0.5})):
        table = each.analysis("hamming_loss").table("hamming_loss")
        assert table.to_frame()["std"][0] > 0
        assert "No t-test where there is only one split" in str(table)


@pytest.mark.usefixtures("jars")
def test_a_study_file_gives_mekas_own_cross_validation(tmp_path):
    data = toy()
    write_arff(tmp_path / "toy.arff", data[np.argsort(data.Y[:, 0], kind="stable")], style="meka")
    (tmp_path / "study.toml").write_text(
        'datasets = ["toy.arff"]\nsplit = "ordered"\nfolds = 4\n'
        'pooled = true\nconvention = "meka"\n'
        "methods = [\"meka:BR options='-W weka.classifiers.bayes.NaiveBayes' threshold=0.5\"]\n"
    )
    read_study(tmp_path / "study.toml").run(tmp_path / "out")
    results = Results.load(tmp_path / "out")
    ours = results.to_frame().set_index("metric")["value"]

    require("MEKA")
    rows = java_class("weka.core.converters.ConverterUtils$DataSource").read(
        str(tmp_path / "toy.arff")
    )
    java_class("meka.core.MLUtils").prepareData(rows)
    learner = java_class("meka.classifiers.multilabel.BR")()
    learner.setClassifier(java_class("weka.classifiers.bayes.NaiveBayes")())
    theirs = java_class("meka.classifiers.multilabel.Evaluation").cvModel(
        learner, rows, 4, "0.5", "2"
    )
    for name, title in [
        ("macro_f1", "F1 (macro averaged by label)"),
        ("example_f1", "F1 (macro averaged by example)"),
        ("macro_auc", "AUROC (macro averaged)"),
    ]:
        assert ours[name] == pytest.approx(float(theirs.getMeasurement(title)), abs=1e-9)
    assert results.to_frame("macro_f1", pooled=False)["value"].mean() < ours["macro_f1"] - 0.02
