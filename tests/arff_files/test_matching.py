import numpy as np
import pytest
from arff_files.helpers import arff, dense, xml
from numpy.testing import assert_array_equal

from glebridge.arff import read_arff, write_arff
from glebridge.errors import DataError

TRAIN = "p {0,1}; q {0,1}; x numeric; f {0,1}; c {r,g,b}; id string"
X, Y = [[1, 1, 0, 0, 1], [0, 0, 0, 1, 0]], [[1, 0], [0, 1]]


@pytest.fixture
def train(save):
    return read_arff(save(arff(TRAIN, "1,0,2,1,r,a", relation="'t: -C 2'"), "train.arff"))


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        (TRAIN, ["1,0,1,1,b,k", "0,1,0,0,g,l"]),
        ("c {r,g,b}; q {0,1}; f {0,1}; p {0,1}; x numeric", ["b,0,1,1,1", "g,1,0,0,0"]),
        ("p {1,0}; q {no,yes}; x numeric; f {1,0}; c {b,g,r}", ["{2 1}", "{0 0,1 yes,3 0,4 g}"]),
        ("p numeric; q {0,1}; x {0,1}; f numeric; c {b,g}", ["1,0,1,1.0,b", "0,1,0,0,g"]),
        ("p {0,1}; q {0,1}; x {1,0,n}; f {0,1}; c {z,g,b,r}", ["{0 1,3 1,4 b}", "{1 1,2 0,4 g}"]),
        ("p {0,1}; q {0,1}; x real; f {0,1}; c string; d date", ["1,0,1,1,b,?", "0,1,0,0,g,?"]),
        (TRAIN.replace("id string", "id {k,l}"), ["1,0,1,1,b,k", "0,1,0,0,g,l"]),
    ],
)
def test_safe_differences_are_matched(save, train, columns, rows):
    path = save(arff(columns, *rows, relation="unmarked"))
    own_order = read_arff(path, labels=train)
    assert [a.name for a in own_order.header.attributes] == [
        column.split()[0] for column in columns.split(";")
    ]
    for aligned in [read_arff(path, like=train), own_order.aligned_to(train.header)]:
        assert aligned.header == train.header
        assert aligned.source == path
        assert aligned.is_sparse == rows[0].startswith("{")
        assert_array_equal(dense(aligned.X), X)
        assert_array_equal(aligned.Y, Y)
        assert list(aligned.text["id"]) == (["k", "l"] if "id" in columns else [None, None])


@pytest.mark.parametrize(
    ("old", "new", "row", "cause"),
    [
        ("x numeric", "X numeric", "1,0,1,1,b,k", "lacks the training data's column 'x'.*has 'X'"),
        ("id string", "more numeric", "1,0,1,1,b,2", "has 'more', which the training data lacks"),
        ("{r,g,b}", "{r,pink}", "1,0,1,1,pink,k", "'c' has the value 'pink'.*only 'r', 'g', 'b'"),
        ("{r,g,b}", "{pink,r}", "{}", "'c' has the value 'pink'"),
        ("f {0,1}", "f numeric", "1,0,1,2,b,k", "'f' has the value '2'"),
        ("x numeric", "x {low}", "1,0,low,1,b,k", "'x' has the value 'low', but it is numeric"),
        ("c {r,g,b}", "c numeric", "1,0,1,1,2,k", "'c' is numeric here but nominal"),
        ("x numeric", "x string", "1,0,a,1,b,k", "'x' has the value 'a', but it is numeric"),
        ("q {0,1}", "z {0,1}", "1,0,1,1,b,k", "some of the training data's labels but lacks 'q'"),
    ],
)
def test_other_differences_are_refused(save, train, old, new, row, cause):
    path = save(arff(TRAIN.replace(old, new), row, relation="unmarked"))
    with pytest.raises(DataError, match=f"data.arff.*{cause}"):
        read_arff(path, like=train)
    with pytest.raises(DataError, match=f"data.arff.*{cause}"):
        read_arff(path, labels=train).aligned_to(train)


def test_a_file_without_label_columns_has_unknown_labels(save, train):
    path = save(arff("c {r,g,b}; x numeric; f {0,1}", "{0 b,1 1,2 1}", "{0 g}", relation="new"))
    appended = read_arff(path, labels=train.header)
    assert [a.name for a in appended.header.attributes] == ["c", "x", "f", "p", "q"]
    for aligned in [
        read_arff(path, like=train),
        appended.aligned_to(train),
        read_arff(path, labels=[]).aligned_to(train),
    ]:
        assert_array_equal(aligned.Y, np.full((2, 2), np.nan))
        assert_array_equal(dense(aligned.X), X)


def test_a_files_own_labels_do_not_become_features(save, train):
    path = save(arff("other {0,1}; x numeric", "1,2"))
    with pytest.raises(DataError, match="-C in its relation marks 'other' as labels"):
        read_arff(path, labels=train)
    save(xml("p", "q", "f"), "data.xml")
    save(arff(TRAIN, "1,0,1,1,b,k"))
    assert read_arff(path, labels=train).label_names == ["p", "q"]
    with pytest.raises(DataError, match="its labels include 'f'"):
        read_arff(path).aligned_to(train)
    fewer = read_arff(path, labels=["p"], as_feature=["q", "f"])
    with pytest.raises(DataError, match="'q' is a feature here but a label"):
        fewer.aligned_to(train)


def test_ids_that_differ_are_refused_until_they_are_text(save):
    first = save(arff("y {0,1}; id {a,b,c,d,e,f}; x numeric", "1,a,2"), "first.arff")
    second = save(arff("y {0,1}; id {g,h,i}; x numeric", "1,h,3"), "second.arff")
    with pytest.raises(DataError, match=r"second\.arff, line 6: column 'id'.*as_text"):
        read_arff(second, like=read_arff(first))
    aligned = read_arff(second, like=read_arff(first, as_text=["id"]))
    assert (aligned.X.tolist(), list(aligned.text["id"])) == ([[3]], ["h"])


def test_counts_and_weights_follow(save, train):
    path = save(arff("q {0,1}; p {0,1}; x real; f {0,1}; c {b}", "0,1,1,1,b,{2}"))
    aligned = read_arff(path, labels=2).with_counts([[3, 7]]).aligned_to(train)
    assert (aligned.counts.tolist(), aligned.weights.tolist()) == ([[7, 3]], [2])


def test_a_label_declared_as_never_present_can_be_written_present(save, tmp_path):
    train = read_arff(save(arff("y {0}; x numeric", "0,1"), "train.arff"))
    aligned = read_arff(save(arff("y {0,1}; x numeric", "1,1", "0,1")), like=train)
    write_arff(tmp_path / "out.arff", aligned)
    assert read_arff(tmp_path / "out.arff").Y.tolist() == [[1], [0]]
