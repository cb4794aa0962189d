"""Studies with unknown, hidden, rare and nested labels, and with repeated rows."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from experiments.support import load, plan, toy
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from glebridge import Dataset, compare, read_arff, write_arff
from glebridge.cli import main
from glebridge.errors import DataError, GlebridgeWarning, OptionError
from glebridge.experiments import MethodSpec, Results, Study, StudySpec, read_study
from glebridge.experiments.fitting import run_cell
from glebridge.experiments.method_spec import search_for
from glebridge.experiments.resampling import inner_folds, rows_to_copy, with_hidden
from glebridge.experiments.splits import Split
from glebridge.metrics import get_scorer

pytestmark = pytest.mark.usefixtures("fits_here")

CALLS = []


class Spy(BaseEstimator):
    def __init__(self, unknown_labels="drop", level=0):
        self.unknown_labels = unknown_labels
        self.level = level

    def fit(self, X, Y):
        self.X_, self.Y_ = X, Y
        return self

    def predict(self, X):
        CALLS.append((self.X_, self.Y_, X))
        return np.zeros((len(X), self.Y_.shape[1]))


def cell(spec, data, n_train=30):
    """Run one cell in this process. Its last call is that of the final model."""
    CALLS.clear()
    split = Split(0, 0, np.arange(n_train), np.arange(n_train, len(data)), 0)
    return run_cell(lambda: search_for(spec, None), data, split, lambda: None)


def with_gaps(data, rows=slice(0, None, 3)):
    Y = data.Y.copy()
    Y[rows, 1] = np.nan
    return replace(data, Y=Y)


def hiding(data, shares, seed=0):
    return StudySpec(folds=2, seed=seed, hide_labels=shares).splitting, load([data])


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, code=0):
        with pytest.raises(SystemExit) as ended:
            main(text.split())
        printed = capsys.readouterr()
        assert ended.value.code == code, printed.err
        return printed

    return run


SKIPPING = get_scorer("hamming_loss", unknown_labels="skip")


@pytest.mark.parametrize(
    ("estimator", "fate"),
    [
        (Spy(), "drop"),
        (Spy("skip"), "skip"),
        (make_pipeline(FunctionTransformer(), Spy()), "drop"),
        (make_pipeline(FunctionTransformer(), Spy("absent")), "absent"),
        (GridSearchCV(Spy("skip"), {"level": [0, 1]}, scoring=SKIPPING, cv=2), "skip"),
        (GridSearchCV(Spy(), {"unknown_labels": ["skip"]}, scoring=SKIPPING), "skip"),
    ],
)
def test_partly_known_rows_reach_the_estimators_that_take_them(estimator, fate):
    data = with_gaps(toy())
    outcome = cell(MethodSpec(estimator), data)
    assert (outcome.error, outcome.unknown_labels) == ("", fate)
    Y = data.Y[:30]
    assert_array_equal(CALLS[-1][1], Y[np.arange(30) % 3 > 0] if fate == "drop" else Y)


def test_a_grid_is_tuned_on_known_entries_when_no_row_is_whole():
    data = with_gaps(toy(), slice(None))
    outcome = cell(MethodSpec(Spy("skip"), grid={"level": [0, 1]}, tune_for="hamming"), data)
    assert outcome.tuning[0]["value"] == pytest.approx(np.nanmean(data.Y[:30]))
    assert "every training row has an unknown label" in cell(MethodSpec(Spy()), data).error


def test_hiding_takes_a_seeded_share_of_each_labels_known_training_entries():
    data = with_gaps(toy(n_rows=60))

    def splits(shares, seed=0):
        splitting, (loaded,) = hiding(data, shares, seed)
        return list(splitting.splits(loaded))

    for whole, some, more in zip(splits(None), splits(0.3), splits(0.6), strict=True):
        known = ~np.isnan(data.Y[some.train])
        assert_array_equal(some.hidden.sum(axis=0), np.round(0.3 * known.sum(axis=0)))
        assert (some.hidden <= more.hidden).all()
        assert (more.hidden <= known).all()
        assert (whole.seed, whole.test.tolist()) == (some.seed, some.test.tolist())
    assert_array_equal(splits(0.3)[0].hidden, splits(0.3)[0].hidden)
    assert (splits(0.3)[0].hidden[:, 0] != splits(0.3, seed=1)[0].hidden[:, 0]).any()
    assert splits({"y2": 0.5, "y3": 1})[0].hidden.sum(axis=0).tolist() == [0, 0, 15, 30]


@pytest.mark.parametrize("kind", ["counts", "costs"])
def test_counts_and_costs_do_not_tell_a_hidden_label(kind):
    data = toy()
    hidden = np.random.default_rng(0).random(data.Y.shape) < [0, 0.3, 0.6, 1]
    one, other = (
        getattr(with_hidden(replace(data, Y=Y, **{kind: 1 + 4 * Y}), hidden), kind)
        for Y in (data.Y, np.where(hidden, 1 - data.Y, data.Y))
    )
    assert_array_equal(one, other)
    assert_array_equal(one[~hidden], (1 + 4 * data.Y)[~hidden])


def test_hidden_labels_and_oversampling_count_in_the_keys():
    keys = set()
    for shares in (None, 0, 0.3, 0.4, {"y0": 0.3}):
        keys.add(plan([toy()], ["br"], hide_labels=shares).jobs[0].key)
    assert len(keys) == 4
    made = plan([toy()], ["br", MethodSpec("br", oversample=0.2), "br oversample=.2"])
    plain, by_field, by_text = (job.key for job in made.jobs[:3])
    assert plain != by_field == by_text
    assert made.manifest.methods[1] == "br oversample=0.2"


def test_a_study_with_hidden_labels_from_end_to_end(command, tmp_path):
    data = with_gaps(toy(counts=True), slice(0, 4))
    write_arff("toy.arff", data)
    text = (
        'folds = 2\ndatasets = ["toy.arff"]\nmetrics = ["hamming_loss"]\nhide_labels = {y0 = 0.5}\n'
        'unknown_labels = "drop"\n'
        'methods = [{method = "frequent-set unknown_labels=drop", name = "frequent-set"}, '
        '"frequent-set unknown_labels=absent oversample=0.2"]'
    )
    (tmp_path / "study.toml").write_text(text)
    command("compare study.toml --export-folds meka --jobs 1 -o out")
    command("compare toy.arff --folds 2 --hide-labels y0=0.5 --export-folds meka -o same")
    results = Results.load("out")
    seen, (train, test) = results.training_rows("toy", 0, 1), results.split("toy", 0, 1)
    assert np.isnan(seen.Y[:, 0]).sum() == round(len(train) / 2)
    for folder in ("out", "same"):
        stem = f"{folder}/folds/toy-0-1"
        exported = read_arff(f"{stem}-train.arff", counts=f"{stem}-train-counts.csv")
        assert_array_equal(exported.Y, seen.Y)
        assert not exported.counts[np.isnan(seen.Y[:, 0]), 0].any()
        assert_array_equal(read_arff(f"{stem}-test.arff").Y, data.Y[test])
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert re.search(r"hid 50%", report)
    notes = "\n".join(results.notes())
    first = results.training_rows("toy")
    assert f"{np.isnan(first.Y).any(axis=1).sum()} of {len(first)} training rows" in notes
    assert "left out for frequent-set" in notes
    assert "read as absent" in notes
    assert "4 of 45 test rows have unknown labels, and are left out of scoring; unknown" in notes
    assert "oversampling added" in notes

    skipping = Results.load("out", unknown_labels="skip")
    errors = np.abs(results.output("toy", "frequent-set").predictions - data.Y[train])
    assert skipping.to_frame()["value"][0] == pytest.approx(np.nanmean(errors))
    assert results.to_frame()["value"][0] == pytest.approx(np.nanmean(errors.mean(axis=1)))
    assert "only the known entries" in command("compare out --unknown-labels skip -o new").out
    with pytest.warns(GlebridgeWarning):
        read_study("study.toml", unknown_labels="skip").run("out")
    assert Results.load("out").to_frame().equals(skipping.to_frame())


def test_bad_designs_are_refused_before_any_fit(command):
    data = with_gaps(toy())
    for shares in (1, -0.1, "0.3", {"y0": 1.5}):
        with pytest.raises(OptionError, match="hide_labels"):
            Study([data], "br", hide_labels=shares)
    with pytest.raises(OptionError, match="no label for hide_labels named 'y9'"):
        compare([data], "br", hide_labels={"y9": 0.5})
    with pytest.raises(DataError, match="unknown_labels='skip' scores"):
        compare([with_gaps(data, slice(None))], "br", unknown_labels="drop")
    with pytest.raises(DataError, match="needs a hierarchy"):
        compare([data], "br", metrics="hierarchical_f")
    with pytest.raises(OptionError, match="both sides of GridSearchCV's folds"):
        MethodSpec(GridSearchCV(Spy(), {}), oversample=0.2)
    with pytest.raises(OptionError, match="oversample must be a number"):
        MethodSpec("br oversample=true")
    failed = command("compare x.arff --hide-labels 0.3 --hide-labels a=0.1 -o out", code=1)
    assert "--hide-labels takes one share" in failed.err


def test_oversampling_copies_rare_rows_until_they_are_rare_no_more():
    Y = np.repeat(np.eye(5)[:4], [40, 20, 2, 4], axis=0)  # ratios 1, 2, 20 and 10: mean 8.25
    assert Y[rows_to_copy(Y, 1, seed=0)].sum(axis=0).tolist() == [0, 0, 3, 1, 0]
    assert Y[rows_to_copy(Y, 2 / 66, seed=0)].sum(axis=0).tolist() == [0, 0, 1, 1, 0]
    assert len({tuple(rows_to_copy(Y, 1, seed)) for seed in (0, 0, 1)}) == 2
    assert not len(rows_to_copy(np.eye(3), 1, seed=0))
    Y[:60, 2] = np.nan  # it is now true in a third of its known entries
    assert not Y[rows_to_copy(Y, 1, seed=0), 2].any()


def test_no_copy_or_twin_of_a_held_out_row_is_fitted():
    Y = np.c_[np.ones(45), np.ones(45), np.arange(45) % 5 == 0]
    data = Dataset.from_arrays(np.c_[np.arange(45) // 2], Y)
    outcome = cell(MethodSpec(Spy(), oversample=0.5, grid={"level": [0, 1]}), data)
    assert len(CALLS) == 2 * 3 + 1
    for fitted_X, _, held_out in CALLS:
        assert set(fitted_X.ravel()).isdisjoint(held_out.ravel())
    assert all(len(fitted_X) + len(held_out) > 30 for fitted_X, _, held_out in CALLS[:-1])
    assert len(CALLS[-1][0]) - 30 == outcome.copies > 0
    assert CALLS[-1][1][30:, 2].all()
    chosen = cell(MethodSpec(Spy(), grid={"oversample": [0, 0.5]}), data)
    assert (chosen.chosen, chosen.copies) == ({"oversample": 0}, None)


@pytest.mark.parametrize(("times", "together"), [(7, True), (8, False)])
def test_rows_that_repeat_by_nature_are_not_grouped(times, together):
    X = np.c_[np.arange(6 * times) % 6]
    folds = inner_folds(Dataset.from_arrays(X, X % 2), 3, seed=0)
    assert sorted(np.concatenate([b for _, b in folds])) == list(range(len(X)))
    assert all(set(X[a, 0]).isdisjoint(X[b, 0]) for a, b in folds) == together


def test_repeated_rows_and_broken_hierarchies_are_told(command):
    X = np.array([[1, np.nan], [0, 0], [1, np.nan], [2, 0], [1, np.nan], [3, 0], [3, 0], [0, 0]])
    data = Dataset.from_arrays(X, [[0, 1]] * 4 + [[1, 0]] * 4, name="d")
    data = replace(data, header=replace(data.header, label_parents=[("y1", "y0")]))
    train, test = data[:4], data[4:]
    methods = ["frequent-set", "all-labels"]
    results = compare([(with_gaps(train, [1]), test)], methods, split="given")
    notes = "\n".join(results.notes())
    assert "d: 4 of 8 rows repeat an earlier row's features. 2 of 4 test rows (50.0%)" in notes
    assert "frequent-set on d: 4 of 4 predicted sets have a label without its parent" in notes
    assert "all-labels on d: 4 of 4 predicted" not in notes
    assert "scoring" not in notes  # the unknown label is in a training row
    values = results.to_frame().set_index(["method", "metric"])["value"]["frequent-set"]
    assert (values["micro_f1"], values["hierarchical_f"]) == (0, pytest.approx(2 / 3))

    write_arff("train.arff", train)
    write_arff("test.arff", with_gaps(replace(test, X=sparse.csr_matrix(test.X)), [0]))
    facts = json.loads(command("info train.arff test.arff --json").out)
    assert (facts["repeated_rows"], facts["test_rows_in_training"]) == (1, 2)
    assert "2 of 4 (50.0%)" in command("info train.arff test.arff").out
    write_arff("said.arff", test.with_labels(train.Y))
    dropped = command("score test.arff said.arff --json --unknown-labels drop")
    assert "left out of scoring; --unknown-labels skip" in dropped.err
    assert json.loads(dropped.out)["hierarchical_precision"] == 3 / 6
    skipped = command("score test.arff said.arff --json")
    assert json.loads(skipped.out)["hierarchical_precision"] == 4 / 7
