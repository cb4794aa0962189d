"""Inputs next to the obvious ones, on which a default could leak, misalign or refuse wrongly."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from toy_data import make_problem

from glebridge import GLE, Dataset, compare, evaluate, make_method, read_data
from glebridge.cli import main
from glebridge.errors import DataError
from glebridge.experiments import DataSpec

pytestmark = [
    pytest.mark.usefixtures("fits_here"),
    pytest.mark.filterwarnings("ignore:.*numbers or"),
]

X, Y = make_problem(200, n_labels=3)
FRAME = pd.DataFrame(X).add_prefix("x")
LABELS = pd.DataFrame(Y, columns=["a", "b", "c"])
SPREAD = np.random.default_rng(0).choice(10**7, 200, replace=False)


def csv(path, frame):
    frame.to_csv(path, index=False)
    return path


def tagged(path, rows, names):
    tags = [";".join(np.compress(row, names)) for row in Y[rows]]
    return csv(path, FRAME[rows].assign(tags=tags))


def test_other_tags_are_never_matched_by_position(tmp_path):
    train = read_data(tagged(tmp_path / "a.csv", slice(150), ["a", "b", "c"]), tags="tags")
    path = tagged(tmp_path / "b.csv", slice(150, None), ["d", "b", "c"])
    model = GLE(random_state=0).fit(train)
    with pytest.raises(DataError, match="like=train"):
        model.predict(read_data(path, tags="tags"))
    test = read_data(path, like=train)
    assert test.label_names == ["a", "b", "c", "d"]
    assert np.array_equal(model.predict(test), np.pad(model.predict(X[150:]), [(0, 0), (0, 1)]))


def test_a_tag_of_the_test_file_alone_is_a_miss_and_changes_no_fit(tmp_path):
    train = read_data(tagged(tmp_path / "a.csv", slice(150), ["a", "b", "c"]), tags="tags")
    test = read_data(tagged(tmp_path / "b.csv", slice(150, None), ["d", "b", "c"]), like=train)
    theirs = MultiOutputClassifier(LogisticRegression())
    results = compare([(train, test)], {"theirs": theirs}, split="given", metrics="example_f1")
    expected = np.pad(theirs.fit(train.X, train.Y).predict(test.X), [(0, 0), (0, 1)])
    found = results.output(results.datasets[0], "theirs")
    assert np.array_equal(found.predictions, expected)
    assert (found.scores[:, 3] < found.scores[:, :3].min(axis=1)).all()
    assert results.to_frame()["value"][0] == pytest.approx(evaluate(test.Y, expected)["example_f1"])


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("PMID", SPREAD, True),
        ("track_no", SPREAD, True),
        ("serial", np.sort(SPREAD), True),
        ("patient_id", np.arange(200) // 4, True),
        ("income", SPREAD, False),
        ("lipid", SPREAD % 150, False),
        ("category_id", np.arange(200) % 12, False),
    ],
)
def test_ids_are_told_from_measurements(name, values, is_id, tmp_path):
    frame = FRAME.assign(**{name: values})
    read = read_data(csv(tmp_path / "d.csv", frame.join(LABELS)), labels=-3)
    for data in (read, Dataset.from_arrays(frame, LABELS)):
        assert (name in data.text, name in data.encoded_names) == (is_id, not is_id)


def test_fit_refuses_a_frame_with_a_row_number():
    with pytest.raises(DataError, match="'index'"):
        GLE().fit(FRAME.reset_index(), LABELS)


def test_labels_that_are_only_one_or_missing_are_refused():
    ones = np.where(Y, 1, np.nan)
    with pytest.raises(DataError, match="unknown_labels='absent'"):
        GLE().fit(X, ones)
    model = GLE(unknown_labels="absent", random_state=0)
    assert np.array_equal(model.fit(X, ones).predict(X), model.fit(X, Y).predict(X))


@pytest.mark.parametrize(
    "left_blank",
    [np.arange(3) == 1, np.arange(200)[:, None] % 3 > 0],
    ids=["in one label", "in two rows of three"],
)
def test_zeros_that_are_partly_left_blank_are_asked_about(left_blank, tmp_path):
    path = csv(tmp_path / "d.csv", FRAME.join(LABELS.astype("Int64").mask(left_blank & (Y == 0))))
    with pytest.raises(DataError, match="blank='absent'"):
        read_data(path, labels=-3)
    assert np.array_equal(read_data(path, labels=-3, blank="absent").Y, Y)


@pytest.mark.parametrize("share", [0.01, 0.3, 0.7])
def test_labels_that_are_blank_at_random_are_unknown(share, tmp_path):
    blank = np.random.default_rng(0).random(Y.shape) < share
    path = csv(tmp_path / "d.csv", FRAME.join(LABELS.astype("Int64").mask(blank)))
    assert np.array_equal(np.isnan(read_data(path, labels=-3).Y), blank)


def test_a_search_makes_do_with_few_groups():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 9]})
    results = compare([Dataset.from_arrays(X, Y)], [search], groups=np.arange(200) % 5)
    assert set(results.cells()["status"]) == {"done"}
    labels = np.c_[Y[:, 0], Y[:, 1] * (np.arange(200) < 50)]
    model = make_method("br", estimator=CalibratedClassifierCV(LogisticRegression()))
    chances = model.fit(X, labels, groups=np.arange(200) // 50).predict_proba(X)
    assert evaluate(labels, None, chances, metrics="macro_auc")["macro_auc"] > 0.8


@pytest.mark.parametrize("seed", range(20))
def test_few_test_rows_without_the_long_tail_are_on_the_same_scale(seed):
    raw = np.exp(2 * np.random.default_rng(seed).normal(size=(230, 5)))
    scaled = StandardScaler().fit(raw[:200]).transform(raw)
    train = Dataset.from_arrays(scaled[:200], Y)
    assert len(Dataset.from_arrays(scaled[200:], Y[:30]).aligned_to(train)) == 30
    by_itself = Dataset.from_arrays(StandardScaler().fit_transform(raw[200:]), Y[:30])
    with pytest.raises(DataError, match="same_scale"):
        by_itself.aligned_to(Dataset.from_arrays(raw[:200], Y))


def test_a_test_file_with_zeros_keeps_its_blanks_unknown(tmp_path):
    sheet, unknown = LABELS.astype("Int64"), np.arange(50)[:, None] % 7 == np.arange(3)
    train = csv(tmp_path / "a.csv", FRAME.join(sheet.mask(Y == 0))[:150])
    test = csv(tmp_path / "b.csv", FRAME[150:].join(sheet[150:].mask(unknown)))
    assert np.array_equal(np.isnan(read_data(test, like=read_data(train, labels=-3)).Y), unknown)
    results = compare(DataSpec(train, test=test, labels=-3, name="d"), "all-labels")
    assert np.array_equal(np.isnan(results.output("d", "all-labels").test.Y), unknown)


def test_a_study_refuses_a_test_file_without_its_tags(tmp_path):
    train = tagged(tmp_path / "a.csv", slice(150), ["a", "b", "c"])
    test = csv(tmp_path / "b.csv", FRAME[150:])
    with pytest.raises(DataError, match=r"b\.csv.*'tags'"):
        compare(DataSpec(train, test=test, tags="tags"), "all-labels", folds=2)


def test_counts_for_both_parts_of_a_matlab_file_do_not_stop_a_fit(tmp_path):
    parts = {"train_data": X[:150], "train_target": Y[:150], "test_data": X[150:]}
    savemat(tmp_path / "m.mat", parts | {"test_target": Y[150:]})
    csv(tmp_path / "m-counts.csv", LABELS.set_axis(["y0", "y1", "y2"], axis=1))
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(tmp_path / "m.mat"), "-m", "all-labels", "-o", str(tmp_path / "m.model")])


@pytest.mark.parametrize("name", ["br", "cc", "linear", "gle", "least-cost"])
def test_a_value_next_to_one_of_two_levels_is_predicted_like_it(name):
    model = make_method(name, random_state=0).fit([[0.5], [9.5]] * 10, [[0, 1, 0], [1, 0, 1]] * 10)
    assert model.predict([[0.6], [9.4]]).tolist() == [[0, 1, 0], [1, 0, 1]]
