import math
import sys
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from arff_files.helpers import arff, assert_same, dense
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.model_selection import cross_validate

from glebridge.arff import read_arff
from glebridge.data import Attribute, Dataset, Header
from glebridge.data.exchange import import_liac
from glebridge.errors import DataError, GlebridgeError, GlebridgeWarning


@pytest.fixture(params=[False, True], ids=["dense", "sparse"])
def numbered(request):
    """Six rows whose feature, text, weight and counts all give away the row's position."""
    n = np.arange(6)
    frame = pd.DataFrame({"x": n, "id": n, "odd": n % 2, "all": 1})
    counts = np.column_stack([n + 1, n + 1])
    return Dataset.from_frame(
        frame, -2, weights=n, counts=counts, as_text=["id"], sparse=request.param
    )


def positions(dataset):
    n = dense(dataset.X)[:, 0]
    assert_array_equal(dataset.Y[:, 0], n % 2)
    assert_array_equal(dataset.weights, n)
    assert_array_equal(dataset.counts[:, 1], n + 1)
    assert_array_equal(dataset.text["id"].astype(float), n)
    return n.tolist()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([4, -1, 4], [4, 5, 4]),
        (slice(None, None, -2), [5, 3, 1]),
        (np.arange(6) < 2, [0, 1]),
        (pd.Series(np.arange(6) > 4), [5]),
        ((np.array([3]), ...), [3]),
        (([2], slice(None)), [2]),
        (1, [1]),
        ([], []),
    ],
)
def test_everything_follows_its_row(numbered, rows, expected):
    assert positions(numbered[rows]) == expected
    assert numbered[rows].shape == (len(expected), 1)


@pytest.mark.parametrize("rows", [[6], [True], ([0], 0), "x", [[0, 1]]])
def test_other_selections_are_refused(numbered, rows):
    with pytest.raises(IndexError):
        numbered[rows]


def test_cross_validation_hands_over_datasets(numbered):
    class Recorder(BaseEstimator):
        def fit(self, dataset, Y):
            self.rows_ = positions(dataset)
            return self

        def score(self, dataset, Y):
            return sum(positions(dataset))

    result = cross_validate(Recorder(), numbered, numbered.Y, cv=2, return_estimator=True)
    assert [model.rows_ for model in result["estimator"]] == [[3, 4, 5], [0, 1, 2]]
    assert result["test_score"].tolist() == [3, 12]
    with pytest.raises(TypeError, match=r"pass dataset\.X"):
        np.asarray(numbered)


def test_concat(numbered, save):
    assert_same(Dataset.concat([numbered[:2], numbered[2:]]), numbered)
    other = read_arff(save(arff("all {0,1}; odd {0,1}; x numeric", "{0 1,2 9}")), labels=2)
    with pytest.raises(DataError, match="only one has tag counts"):
        Dataset.concat([numbered, other])
    joined = Dataset.concat([numbered[5].with_counts(None), other])
    assert (joined.X.toarray().tolist(), joined.Y.tolist()) == ([[5], [9]], [[1, 1], [0, 1]])
    assert (joined.weights.tolist(), list(joined.text["id"])) == ([5, 1], ["5", None])


def test_with_labels(numbered):
    frame = pd.DataFrame({"all": [False] * 6, "odd": pd.array([1, None] * 3, dtype="Int64")})
    changed = numbered.with_labels(frame)
    assert_array_equal(changed.Y, [[1, 0], [np.nan, 0]] * 3)
    assert changed.counts is None
    assert positions(numbered) == list(range(6))
    assert_array_equal(numbered.with_labels(sparse.csr_array(numbered.Y)).Y, numbered.Y)
    for labels, cause in [
        (np.full((6, 2), 0.7), r"Y\[0, 0\] \(label 'odd'\) is 0.7"),
        (np.ones((2, 6)), "6 rows and 2 labels"),
        (frame[["all"]], "no column for label 'odd'"),
    ]:
        with pytest.raises(DataError, match=cause):
            numbered.with_labels(labels)


def test_from_arrays_copies_and_tidies():
    X = sparse.coo_array(([1, 2, 0], ([0, 0, 1], np.array([1, 1, 0], dtype=np.int64))))
    dataset = Dataset.from_arrays(X, pd.DataFrame({"p": [1, 0]}))
    assert isinstance(dataset.X, sparse.csr_matrix)
    assert (dataset.X.data.tolist(), dataset.X.indices.dtype, X.nnz) == ([3.0], np.int32, 3)
    assert (dataset.feature_names, dataset.label_names) == (["x0", "x1"], ["p"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"X": [1, 2]}, "X must have rows and columns"),
        ({"X": [["red"]]}, "X must hold numbers"),
        ({"Y": [1]}, "one column for each label"),
        ({"Y": [[-1]]}, "must be 0, 1"),
        ({"feature_names": ["a", "b"]}, "2 feature names for 1 columns"),
        ({"feature_names": ["y0"]}, "two columns are named 'y0'"),
        ({"weights": [-1]}, r"weights\[0\]"),
    ],
)
def test_from_arrays_refuses(arguments, cause):
    with pytest.raises(DataError, match=cause):
        Dataset.from_arrays(**{"X": [[1]], "Y": [[1]]} | arguments)


def test_from_frame_takes_the_usual_types():
    when = pd.to_datetime(["2020-01-02 03:04:05.678+01:00", None])
    frame = pd.DataFrame(
        {
            "n": pd.array([3, None], dtype="Int64"),
            "flag": pd.array([None, True], dtype="boolean"),
            "size": pd.Categorical([3, None], [1, 2, 3]),
            "town": ["Bath", None],
            "when": when,
            "y": [True, False],
        },
        index=[7, 3],
    )
    with pytest.warns(GlebridgeWarning, match="not in X: 'town'"):
        dataset = Dataset.from_frame(frame, ["y"])
    assert_array_equal(dataset.X, [[3, np.nan, 0, 0, 1], [np.nan, 1, np.nan, np.nan, np.nan]])
    assert dataset.to_frame()["when"][0] == when[0]
    assert dataset.statistics().missing_cells == 3
    with pytest.raises(DataError, match="'mixed' holds"):
        Dataset.from_frame(pd.DataFrame({"mixed": [1, "n/a"], "y": 1}), ["y"])


def test_to_frame_keeps_a_sparse_dataset_sparse(numbered):
    frame = numbered.to_frame()
    assert isinstance(frame["x"].dtype, pd.SparseDtype) == numbered.is_sparse
    assert frame["x"].tolist() == list(range(6))


def test_exchange_with_liac_arff(save):
    liac = import_liac()
    text = arff("y {1,0}; x numeric; c {a,b,c}", "{0 0,1 ?}", "{1 2.5,2 c}")
    ours = read_arff(save(text))
    for form in [liac.DENSE, liac.LOD, liac.COO, liac.DENSE_GEN]:
        assert_same(Dataset.from_liac(liac.loads(text, return_type=form)), ours)
    assert_same(read_arff(save(liac.dumps(ours.to_liac()))), ours)
    with pytest.raises(DataError, match="without encode_nominal"):
        Dataset.from_liac(liac.loads(text, encode_nominal=True))
    with pytest.warns(GlebridgeWarning, match="cannot hold"):
        ours.with_counts([[1], [1]]).to_liac()


def test_the_unrelated_arff_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "arff", ModuleType("arff"))
    with pytest.raises(GlebridgeError, match="not liac-arff but the unrelated package"):
        Dataset.from_liac(iter([]))


def test_statistics():
    Y = [[1, 1, 0], [1, 0, 0], [1, 0, 0], [0, 0, 0], [np.nan, 1, 1]]
    dataset = Dataset.from_arrays([[np.nan], [0], [0], [0], [0]], Y)
    figures = dataset.statistics()
    assert (figures.cardinality, figures.density, figures.distinct_label_sets) == (1, 1 / 3, 3)
    assert figures.label_frequencies == {"y0": 3, "y1": 1, "y2": 0}
    assert (figures.mean_ir, figures.max_ir, figures.unused_labels) == (2, 3, ["y2"])
    assert (figures.rows_without_labels, figures.rows_with_unknown_labels) == (1, 1)
    assert (figures.rows, figures.features_by_kind["numeric"], figures.missing_cells) == (5, 1, 1)
    unknown = dataset[4].statistics()
    assert math.isnan(unknown.cardinality)
    assert unknown.describe()["MeanIR"] == "undefined"


def test_only_columns_that_are_learned_from_count_as_features():
    columns = {"id": ["p", None], "body": ["a b", None], "x": [0.5, 2], "y": [0, 1]}
    columns["day"] = pd.to_datetime(["2020-01-01", "2020-01-02"])
    frame = pd.DataFrame(columns).assign(soil=pd.Categorical(["clay", "sand"]))
    data = Dataset.from_frame(frame, ["y"], text_features=["body"])
    figures = data.statistics()
    assert (figures.features, figures.missing_cells) == (3, 1)
    assert figures.features_by_kind == {"numeric": 1, "nominal": 1, "string": 1, "date": 0}
    assert "3 features" in repr(data)


def test_names_stay_text_in_html():
    page = Dataset.from_arrays([[1]], [[1]], label_names=["<b>"], name="<i>")._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_the_stored_form_of_a_header_never_changes():
    stored = {
        "relation": "r",
        "attributes": [
            {"name": "d", "kind": "date", "date_format": "yyyy"},
            {"name": "p", "kind": "nominal", "values": ["0", "1"]},
            {"name": "q", "kind": "numeric"},
        ],
        "label_columns": [1, 2],
        "label_parents": {"q": "p"},
    }
    attributes = (Attribute("d", "date", (), "yyyy"), Attribute("p", "nominal", ("0", "1")))
    header = Header("r", (*attributes, Attribute("q")), (1, 2), (("q", "p"),))
    assert (Header.from_dict(stored), header.to_dict()) == (header, stored)
    for damage in [{"label_columns": [2, 1]}, {"label_columns": [3]}, {"attributes": [{}]}]:
        with pytest.raises(DataError, match="not a stored header"):
            Header.from_dict(stored | damage)
