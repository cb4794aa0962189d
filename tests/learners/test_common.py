"""What holds for every method in the table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from toy_data import make_counts, make_problem, quick_method

from glebridge import GLE, Dataset, GlebridgeWarning
from glebridge.errors import DataError
from glebridge.learners.base import predict_with_scores
from glebridge.methods import METHODS
from glebridge.metrics import get_scorer

X, Y = make_problem(60, n_labels=4)
NEW = make_problem(20, seed=1)[0]
every_method = pytest.mark.parametrize("name", METHODS)


def dataset(X, Y, **extras):
    return Dataset.from_arrays(X, Y, counts=make_counts(np.nan_to_num(Y)), **extras)


def outputs(model, rows):
    return np.hstack(
        [model.predict(rows), model.decision_function(rows), model.predict_proba(rows)]
    )


@every_method
def test_outputs_have_the_promised_form_and_depend_on_their_own_row_alone(name):
    model = quick_method(name).fit(dataset(X, Y))
    predicted, chances = model.predict(NEW), model.predict_proba(NEW)
    assert predicted.shape == chances.shape == model.decision_function(NEW).shape == (20, 4)
    assert predicted.dtype.kind == "i"
    assert np.isin(predicted, [0, 1]).all()
    assert ((chances >= 0) & (chances <= 1)).all()
    assert np.array_equal(np.hstack(predict_with_scores(model, NEW)), outputs(model, NEW)[:, :8])
    alone = np.vstack([outputs(model, NEW[[row]]) for row in range(5)])
    assert alone == pytest.approx(outputs(model, NEW)[:5], abs=1e-9)
    assert np.array_equal(outputs(pickle.loads(pickle.dumps(model)), NEW), outputs(model, NEW))


@every_method
def test_the_seed_alone_decides_the_result(name):
    first = quick_method(name).fit(dataset(X, Y))
    second = clone(first)
    if "n_jobs" in second.get_params():
        second.set_params(n_jobs=2)
    assert np.array_equal(outputs(first, NEW), outputs(second.fit(dataset(X, Y)), NEW))


@every_method
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_constant_labels_and_missing_features(name, form):
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    gappy[:, 0] = np.nan
    labels = np.c_[Y, np.zeros(60), np.ones(60)]
    model = quick_method(name).fit(dataset(form(gappy), labels))
    assert np.isfinite(outputs(model, form(gappy))).all()
    predicted = model.predict(gappy)
    assert predicted[:, 5].all()
    assert name == "all-labels" or not predicted[:, 4].any()


@every_method
@pytest.mark.parametrize(
    "labels", [Y[:, :1], Y[:, :2], Y[:1], Y[:2], 0 * Y], ids=["K=1", "K=2", "N=1", "N=2", "empty"]
)
def test_the_smallest_problems(name, labels):
    model = quick_method(name).fit(dataset(X[: len(labels)], labels))
    assert np.isfinite(outputs(model, NEW)).all()
    assert model.predict(NEW).shape == (20, labels.shape[1])
    assert name == "all-labels" or not model.predict(NEW)[:, ~labels.any(axis=0)].any()


@pytest.mark.parametrize("name", [name for name in METHODS if name != "all-labels"])
def test_weights_decide_between_rows_that_contradict_each_other(name):
    features = np.tile([[0.0], [1.0]], (20, 1))
    labels = np.repeat([[1, 0, 1], [0, 1, 0]], 20, axis=0)
    for heavy in (0, 1):
        weights = np.repeat(np.where(np.arange(2) == heavy, 30, 1), 20)
        data = Dataset.from_arrays(features, labels, counts=labels, weights=weights)
        scores = quick_method(name).fit(data).decision_function(features)
        assert (scores[:, heavy] > scores[:, 1 - heavy]).all()


def test_rows_with_unknown_labels_can_be_left_out_and_are_counted():
    unknown = Y.astype(float)
    unknown[:3, 1] = np.nan
    with pytest.warns(GlebridgeWarning, match="3 of 60 training rows"):
        model = GLE(unknown_labels="drop", random_state=0).fit(X, unknown)
    assert model.n_training_rows_ == 57
    assert np.array_equal(outputs(model, NEW), outputs(clone(model).fit(X[3:], Y[3:]), NEW))

    model = GLE(unknown_labels="absent", random_state=0).fit(X, unknown)
    expected = clone(model).fit(X, np.nan_to_num(unknown))
    assert np.array_equal(outputs(model, NEW), outputs(expected, NEW))
    with pytest.raises(DataError, match="leaves none"):
        GLE().fit(X, Y * np.nan)


def test_a_row_of_weight_zero_is_no_row():
    weights = np.c_[np.arange(60) >= 10, np.ones(60)][:, 0]  # not contiguous
    weighted = GLE("svm", random_state=0).fit(X, Y, weights)
    assert np.array_equal(outputs(weighted, NEW), outputs(clone(weighted).fit(X[10:], Y[10:]), NEW))


def test_a_datasets_columns_are_matched_by_name_and_keep_their_own_label_order():
    train = Dataset.from_arrays(X, Y)
    model = GLE(random_state=0).fit(train)
    frame = train.to_frame()
    shuffled = Dataset.from_frame(frame[frame.columns[::-1]], train.label_names)
    assert shuffled.label_names == train.label_names[::-1]
    assert np.array_equal(model.predict(shuffled), model.predict(train)[:, ::-1])
    assert model.score(shuffled) == model.score(X, Y)
    with pytest.raises(DataError, match="x2"):
        model.predict(Dataset.from_frame(frame.drop(columns="x2"), train.label_names))


@pytest.mark.parametrize("name", ["gle", "gle-paper", "clems"])
def test_changing_the_training_array_later_changes_no_model(name):
    features = X.copy()
    model = quick_method(name).fit(features, Y)
    before = outputs(model, NEW)
    features[:] = 0
    assert np.array_equal(outputs(model, NEW), before)


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (X, 2 * Y - 1, r"Y\[\d+, \d\] is -1"),
        (X, Y[:, 0], "a column per label"),
        (X[1:], Y, "59 rows"),
        (np.where(X > 2, np.inf, X), Y, r"X\[\d+, \d\] is inf"),
        (Dataset.from_arrays(np.where(X > 2, 1e300, X), Y), None, r"'x\d' in row \d+ is 1e\+300"),
    ],
)
def test_bad_data_is_refused_with_its_place(features, labels, message):
    with pytest.raises(DataError, match=message):
        GLE().fit(features, labels)


@pytest.mark.parametrize("name", ["gle", "rakel", "clems"])
@pytest.mark.parametrize("n_labels", [2, 4])
def test_model_selection(name, n_labels):
    labels, folds = Y[:, :n_labels], [(np.arange(30), np.arange(30, 60))]
    pipeline = make_pipeline(StandardScaler(), quick_method(name))
    scores = clone(pipeline).fit(X[:30], labels[:30]).decision_function(X[30:])
    expected = pytest.approx([roc_auc_score(labels[30:], scores)])
    for scoring in ("roc_auc", get_scorer("macro_auc")):
        assert cross_val_score(pipeline, X, labels, cv=folds, scoring=scoring) == expected
    assert (
        cross_val_predict(pipeline, X, labels, cv=2, method="predict_proba").shape == labels.shape
    )
    search = GridSearchCV(quick_method(name), {"random_state": [0, 1]}, cv=2, error_score="raise")
    search.set_params(scoring=get_scorer("hamming_loss"))
    assert -0.4 < search.fit(X, labels, sample_weight=np.arange(1, 61)).best_score_ < 0


def test_data_frames_are_matched_by_name_with_datasets():
    data = dataset(X, Y)
    features = pd.DataFrame(X, columns=data.encoded_names)
    labels, counts = (pd.DataFrame(table, columns=data.label_names) for table in (Y, data.counts))
    model = quick_method("cs-gle")
    expected = model.fit(data).decision_function(data)
    assert model.decision_function(features.iloc[:, ::-1]) == pytest.approx(expected)
    model.fit(data, labels.iloc[:, ::-1], counts=counts.iloc[:, ::-1])
    assert model.decision_function(data) == pytest.approx(expected)

    model = quick_method("br-kernel").fit(features.iloc[:, ::-1], labels.iloc[:, ::-1])
    assert model.decision_function(data) == pytest.approx(
        clone(model).fit(data).decision_function(X)
    )
    assert model.score(features.iloc[:, ::-1], labels) == model.score(data)


def test_a_scorer_leaves_out_rows_with_unknown_labels():
    model, unknown = GLE(unknown_labels="drop", random_state=0).fit(X, Y), Y.astype(float)
    unknown[:2, 0] = np.nan
    with pytest.warns(GlebridgeWarning, match="2 of 60 rows"):
        assert model.score(Dataset.from_arrays(X, unknown)) == model.score(X[2:], Y[2:])
