"""Other tools' ARFF and arrays, text features, and files that Weka has filtered."""

import io
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.io.arff
from arff_files.helpers import arff, assert_same
from numpy.testing import assert_array_equal

from glebridge import GLE, GlebridgeWarning, load_model, read_data, save_model
from glebridge.arff import read_arff, write_arff
from glebridge.data import Dataset, Header
from glebridge.errors import DataError

pytestmark = pytest.mark.filterwarnings("error")

SOIL_CASES = [
    "keel-inputs-outputs/data.arff",
    "labels-minus-one/data.arff",
    "libsvm-input/data.txt",
]
FILTER = "-weka.filters.unsupervised.attribute."


@pytest.mark.parametrize("name", SOIL_CASES)
def test_shared_cases(shared, name):
    data = read_data(shared / "input-cases" / name)
    assert data.to_frame().astype(float).to_numpy()[:, :2].tolist() == [[6.5, 2], [7, 4]]
    assert data.Y.tolist() == [[0, 1], [1, 0]]


def test_keel(save):
    text = arff("y{0,1}; x real[0.0, 9.0]; n integer [1,5]; z {0,1}", "1, <null>, 3, 0")
    text = text.replace("@data", "@inputs x\n@output z, y\n@data")
    data = read_data(save(text, "a.dat"))
    assert (data.label_names, data.encoded_names, list(data.text)) == (["y", "z"], ["x"], ["n"])
    assert np.isnan(data.X).all()
    with pytest.raises(DataError, match="line 7: @output names 'w'"):
        read_arff(save(text.replace("z, y", "w")))


def test_a_clus_tree(save):
    text = arff("k key; x numeric; c hierarchical a,a/b,a/b/c,d", "p,1,a/b/c", "q,2,d@a", "r,3,?")
    data = read_arff(save(text))
    assert_array_equal(data.Y, [[1, 1, 1, 0], [1, 0, 0, 1], [np.nan] * 4])
    assert data.header.label_parents == (("a/b", "a"), ("a/b/c", "a/b"))
    with pytest.raises(DataError, match="line 7: 'e' is not in the hierarchy"):
        read_arff(save(text.replace("d@a", "e")))


def test_a_clus_graph(save):
    text = arff("x numeric; c hierarchical root/a,root/b,a/c,b/c,c/d", "1,d", "2,b")
    with pytest.warns(GlebridgeWarning, match="several parents"):
        data = read_arff(save(text))
    assert (data.label_names, data.Y.tolist()) == (list("abcd"), [[1, 1, 1, 1], [0, 1, 0, 0]])


@pytest.mark.parametrize(
    ("classes", "row", "labels", "present"),
    [
        ("4,4.1,4.2,5", "4.2@5", "4 4.1 4.2 5", [1, 0, 1, 1]),
        ("4/0/0,4/1/0,4/1/7", "4/1/0", "4 4/1 4/1/7", [1, 1, 0]),
        ("p,p/q", "n", "p p/q", [0, 0]),
        ("m,n", "n", "m n", [0, 1]),
        ("p/q,p/r", "q", "p q r", [1, 1, 0]),
        ("x,x/y", "x/y", "c=x x/y", [1, 1]),
    ],
)
def test_other_forms_of_clus(save, classes, row, labels, present):
    data = read_arff(save(arff(f"x numeric; c hierarchical {classes}", f"1,{row}")))
    assert (data.label_names, data.Y.tolist()) == (labels.split(), [present])


def test_indices_from_one_are_recognised(save):
    with pytest.raises(DataError, match=r"line 6: .*counted from 1"):
        read_arff(save(arff("y {0,1}; x numeric", "{1 1}", "{1 1,2 5}")))


@pytest.mark.parametrize("declared", ["{-1,1}", "{1,-1}", "{-1,0,1}", "numeric"])
def test_labels_of_minus_one(save, tmp_path, declared):
    data = read_arff(save(arff(f"y {declared}; x numeric", "-1,5", "1,6")))
    assert data.Y.tolist() == [[0], [1]]
    assert read_arff(write_arff(tmp_path / "b.arff", data)[0]).Y.tolist() == [[0], [1]]


def test_labels_as_words():
    X, Y = np.arange(8.0).reshape(4, 2), np.array([[0, 1], [1, 0], [1, 1], [0, 1]])
    words = pd.DataFrame(np.where(Y, "TRUE", "FALSE"), columns=["a", "b"])
    for given in words.astype("category"), words, words.to_numpy():
        assert_array_equal(Dataset.from_arrays(X, given).Y, Y)
    assert_array_equal(Dataset.from_frame(words.assign(x=1), 2).Y, Y)
    fits = [GLE(random_state=0).fit(X, y) for y in (words.astype("category"), Y)]
    assert_array_equal(*(fit.decision_function(X) for fit in fits))


@pytest.mark.parametrize("Y", [[["a", "b"], ["a"]], [["a"], ["b"]], pd.Series([{"a"}, set()])])
def test_lists_of_names_point_to_the_binarizer(Y):
    for call in Dataset.from_arrays, GLE().fit:
        with pytest.raises(DataError, match="MultiLabelBinarizer"):
            call([[1], [2]], Y)


def test_turned_labels_are_to_be_transposed():
    with pytest.raises(DataError, match="transpose"):
        Dataset.from_arrays(np.ones((3, 1)), np.ones((2, 3)))


def test_scipys_bytes_columns(save):
    text = arff(
        "y {0,1}; c {a,b,c}; d {0,1}; x numeric", "1,c,1,2", "0,?,1,3", "1,a,1,?", "0,b,1,4"
    )
    frame = pd.DataFrame(scipy.io.arff.loadarff(io.StringIO(text))[0])
    assert_same(Dataset.from_frame(frame, 1), read_arff(save(text)))


def test_text_features_stay_marked(save):
    path = save(arff("y {0,1}; body string; x numeric", "1,'a b',2", "0,c,3"))
    data = read_arff(path, text_features=["body"])
    with pytest.warns(GlebridgeWarning, match="nothing is learned from 'body'"):
        unmarked = read_arff(path)
    made = [
        data[:1],
        Dataset.concat([data, data]),
        unmarked.aligned_to(data),
        read_arff(path, like=data),
        data.without("x"),
        Dataset.from_frame(data.to_frame(), 1, text_features="body"),
    ]
    headers = [Header.from_dict(data.header.to_dict()), *(each.header for each in made)]
    assert {header.text_features for header in headers} == {("body",)}
    assert "text_features" not in unmarked.header.to_dict()
    with pytest.raises(DataError, match="lacks the training data's text 'body'"):
        read_arff(path, drop="body", like=data)


@pytest.fixture(scope="module")
def raw():
    rng = np.random.default_rng(0)
    X = rng.normal([5, 100, -3, 0.2], [1, 20, 4, 0.01], (80, 4))
    return X[:50], X[50:], (rng.random((80, 2)) < 0.5)


@pytest.mark.parametrize("in_batch", [False, True])
@pytest.mark.parametrize("how", ["standardised", "normalised"])
def test_a_stored_model_refuses_scaled_rows(raw, tmp_path, how, in_batch):
    train, test, Y = raw
    save_model(tmp_path / "m", GLE().fit(Dataset.from_arrays(train, Y[:50])))
    model, base = load_model(tmp_path / "m"), train if in_batch else test
    model.predict(Dataset.from_arrays(test, Y[50:]))
    scaled = (test - base.min(0)) / np.ptp(base, axis=0)
    if how == "standardised":
        scaled = (test - base.mean(0)) / base.std(0, ddof=1)
    data = Dataset.from_arrays(scaled, Y[50:])
    with pytest.raises(DataError, match=f"only its features look {how}"):
        model.predict(data)
    with pytest.raises(DataError, match=f"only its features look {how}"):
        read_arff(write_arff(tmp_path / "a.arff", data)[0], like=model.header_)
    with pytest.raises(DataError, match=f"only the training data's features look {how}"):
        Dataset.from_arrays(train, Y[:50]).aligned_to(data)
    vouched = Dataset.from_arrays(scaled, Y[50:], same_scale=True)
    assert_array_equal(model.predict(vouched), model.predict(scaled))
    assert_array_equal(
        read_arff(tmp_path / "a.arff", like=model.header_, same_scale=True).X, scaled
    )


def test_the_relation_shows_a_scaling_filter(save):
    train = read_arff(save(arff("y {0,1}; x numeric", "1,2")))
    path = save(arff("y {0,1}; x numeric", "1,0", relation=f"'t: -C 1{FILTER}Standardize'"))
    with pytest.raises(DataError, match=r"Standardize filter was applied.*same_scale"):
        read_arff(path, like=train)
    assert read_arff(path, like=replace(train.header, relation=f"t{FILTER}Standardize")).X == 0


RUN = "a {0,1}; b {0,1}; x numeric; z numeric"
ALL_BINARY = "a {0,1}; b {0,1}; c {0,1}; d {0,1}"


@pytest.mark.parametrize(
    ("columns", "count", "applied", "is_right"),
    [
        (ALL_BINARY, 2, "Remove-R3,7-last", True),
        (ALL_BINARY, 2, "Remove-R2", False),
        (ALL_BINARY, -2, "Remove-R1-3,2,5", True),
        (ALL_BINARY, -2, "Remove-R4", False),
        (ALL_BINARY, -2, "Remove-Rlast", False),
        (ALL_BINARY, 2, "Remove-V-R1-4", True),
        (ALL_BINARY, 2, "Reorder-Rfirst-2,4,3", True),
        (ALL_BINARY, 2, "Reorder-R3-last,first-2", False),
        (ALL_BINARY, 2, "Copy-R3", True),
        (ALL_BINARY, 2, "RemoveUseless-M99.0", False),
        (RUN, 2, "RemoveUseless-M99.0", True),
        (RUN, 2, "Remove-R1", False),
    ],
)
def test_a_count_is_refused_only_if_it_may_be_wrong(save, columns, count, applied, is_right):
    path = save(arff(columns, "1,0,1,0", relation=f"'t: -C {count}{FILTER}{applied}'"))
    with nullcontext() if is_right else pytest.raises(DataError, match=f"labels={count}"):
        read_arff(path)
    assert read_arff(path, labels=count).Y.shape == (1, 2)
