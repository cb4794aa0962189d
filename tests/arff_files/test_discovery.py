import numpy as np
import pytest
from arff_files.helpers import arff, xml
from numpy.testing import assert_array_equal

from glebridge.arff import read_arff
from glebridge.errors import DataError, GlebridgeWarning, OptionError

COLUMNS = "a {0,1}; b {0,1}; c {0,1}"


@pytest.mark.parametrize(
    ("relation", "labels"),
    [
        ("t: -C 2", "ab"),
        ("t:-C  -1", "c"),
        ("t -C 1", "a"),
        ("t: -c 2", "ab"),
        ("t: -c 2 -C 1 -C 3", "a"),
        ("Vitamin -C 3: -R -C -2", "bc"),
        ("t: -C 1-weka.filters.unsupervised.instance.Randomize-S42", "a"),
        ("-C 2-meka.filters.unsupervised.attribute.MekaClassAttributes-R2,3", "ab"),
    ],
)
def test_labels_from_the_relation(save, relation, labels):
    path = save(arff(COLUMNS, "1,0,1", relation=repr(relation)))
    assert read_arff(path).label_names == list(labels)


def filtered(count, *filters):
    history = "".join(f"-weka.filters.unsupervised.attribute.{each}" for each in filters)
    return arff(COLUMNS, "1,0,1", relation=repr(f"t: -C {count}{history}"))


@pytest.mark.parametrize(
    "text",
    [
        filtered(2, "Add-TNOM-Nnew-L0,1-Cfirst-W1.0"),
        filtered(2, "NominalToBinary-A-Rfirst-last"),
        filtered(2, "NominalToBinary-N-A-Rfirst-last"),
        filtered(2, "Standardize", "RandomSubset-N8.0-S1"),
        filtered(-2, "Copy-R1", "Standardize"),
        filtered(-2, "InterquartileRange-Rfirst-last-O3.0-E6.0"),
        filtered(-2, "StringToWordVector-R1-W1000"),
    ],
)
def test_a_filter_that_may_put_features_where_the_count_points_is_refused(save, text):
    with pytest.raises(DataError, match="may have added, removed or moved columns"):
        read_arff(save(text))


@pytest.mark.filterwarnings("error")
def test_filters_that_keep_the_labels_in_place_give_no_warning(save):
    in_place = ["Standardize", "ReplaceMissingValues", "NominalToBinary-N-Rfirst-last"]
    assert read_arff(save(filtered(-2, *in_place))).label_names == ["b", "c"]
    assert read_arff(save(filtered(2, "StringToWordVector-R3-W1000"))).label_names == ["a", "b"]


MOVED = arff("c- {0,1}; d- {0,1}; a {0,1}; b {0,1}", "1,1,0,0", relation="'t: -C -2'")


def test_labels_that_meka_moved_to_the_front_are_found_there(save):
    with pytest.warns(GlebridgeWarning, match="MEKA seems to have moved the labels.*'c', 'd'"):
        data = read_arff(save(MOVED))
    assert (data.label_names, data.Y.tolist(), data.X.tolist()) == (["c", "d"], [[1, 1]], [[0, 0]])


@pytest.mark.filterwarnings("error")
def test_moved_labels_match_the_training_datas_without_a_warning(save):
    train = read_arff(save(arff(f"{COLUMNS}; d {{0,1}}", "0,0,0,0", relation="'t: -C -2'")))
    assert read_arff(save(MOVED), like=train).Y.tolist() == [[1, 1]]
    as_named = read_arff(save(MOVED), labels=2)
    assert read_arff(save(MOVED), like=as_named).label_names == ["c-", "d-"]


def test_an_xml_from_before_meka_moved_the_labels_is_refused_with_the_cause(save):
    with pytest.raises(DataError, match=r"MEKA seems to have moved.*labels=2"):
        read_arff(save(MOVED), save(xml("c", "d"), "old.xml"))


def test_a_count_from_the_end_is_refused_where_meka_moved_the_labels(save):
    with pytest.raises(DataError, match="marks 'c-', 'd-' as labels"):
        read_arff(save(MOVED), labels=-2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", ["Cl- numeric", "- {0,1}", "b- {0,1}"])
def test_a_feature_may_end_in_a_minus(save, first):
    path = save(arff(f"{first}; b {{0,1}}", "1,0", relation="'t: -C -1'"))
    assert read_arff(path).Y.tolist() == [[0]]


@pytest.mark.parametrize("relation", ["Vitamin-C 2", "t: -C 0.25", "t: -C 0", "t: -C -4"])
def test_a_relation_without_a_true_count_is_refused(save, relation):
    with pytest.raises(DataError, match="-C "):
        read_arff(save(arff(COLUMNS, "1,0,1", relation=repr(relation))))


@pytest.mark.parametrize(
    "name", ["x.arff", "x-train.arff", "x_test.arff", "X-Train-sparse.ARFF", "x-fold3-test.arff"]
)
def test_the_xml_is_found_and_wins(save, name):
    save(xml("c", "b"), "x.xml")
    assert read_arff(save(arff(COLUMNS, "1,0,1"), name)).label_names == ["b", "c"]


def test_the_nearest_xml_wins_and_a_strangers_is_not_used(save):
    save(xml("b"), "x.xml")
    save(xml("c"), "x-train.xml")
    assert read_arff(save(arff(COLUMNS, "1,0,1"), "x-train.arff")).label_names == ["c"]
    assert read_arff(save(arff(COLUMNS, "1,0,1"), "x-rays.arff")).label_names == ["a"]


def test_the_users_choice_wins(save):
    save("not even XML", "data.xml")
    path = save(arff(COLUMNS, "1,0,1"))
    for labels in [-2, np.int64(-2), ("c", "b"), str(save(xml("b", "c"), "other.xml"))]:
        assert read_arff(path, labels).label_names == ["b", "c"]
    assert read_arff(path, labels=[]).Y.shape == (1, 0)


@pytest.fixture(params=["data.xml", "the -C in its relation"])
def marked(request, save):
    """A file whose labels are b and c, and what says so."""
    if request.param == "data.xml":
        save(xml("b", "c"), "data.xml")
        return save(arff(COLUMNS, "1,0,1", relation="t")), request.param
    return save(arff(COLUMNS, "1,0,1", relation="'t: -C -2'")), request.param


@pytest.mark.parametrize(("labels", "left"), [(2, "c"), (["a", "c"], "b"), (1, "bc")])
def test_a_choice_that_learns_from_the_files_own_labels_is_refused(marked, labels, left):
    path, marker = marked
    with pytest.raises(DataError, match=f"{marker} marks '{left[0]}'"):
        read_arff(path, labels)
    assert {*left} <= {*read_arff(path, labels, as_feature=[*left]).encoded_names}
    assert not {*left} & {*read_arff(path, labels, drop=[*left]).encoded_names}


@pytest.mark.parametrize("labels", [-1, ["c"]])
def test_the_labels_that_are_not_chosen_are_no_features(marked, labels):
    with pytest.warns(GlebridgeWarning, match="marks 'b'.*as_feature"):
        train = read_arff(marked[0], labels)
    assert train.encoded_names == read_arff(marked[0], like=train).encoded_names == ["a"]
    assert read_arff(marked[0], labels, as_feature="b").encoded_names == ["a", "b"]


def test_other_labels_altogether_can_be_named(marked):
    with pytest.warns(GlebridgeWarning, match="marks 'b', 'c' as labels"):
        assert read_arff(marked[0], ["a"]).label_names == ["a"]


@pytest.mark.filterwarnings("error")
def test_a_count_overrides_one_that_marks_measurements(save):
    path = save(arff("x numeric; y {0,1}", "2.5,1", relation="'t: -C 1'"))
    assert read_arff(path, -1).label_names == ["y"]


@pytest.mark.filterwarnings("error")
def test_a_choice_that_leaks_no_label_gets_no_warning(save):
    path = save(arff(COLUMNS, "1,0,1", relation="'t: -C -2'"))
    assert read_arff(path, 3).encoded_names == []
    assert len(read_arff(path, ["b"], as_text="c").encoded_names) == 1
    stale = "'t: -C 1-weka.filters.unsupervised.attribute.Reorder-R2-last,1'"
    assert read_arff(save(arff(COLUMNS, "1,0,1", relation=stale)), -1).label_names == ["c"]


@pytest.mark.parametrize(
    ("labels", "error", "cause"),
    [
        (["bb"], DataError, "no column is named 'bb'"),
        (["b", "b"], OptionError, "'b' twice"),
        ("b", OptionError, "put names in a list"),
        ([0, 1], OptionError, "column names"),
        (True, OptionError, "a count"),
        (4, DataError, "from 1 to 3"),
    ],
)
def test_a_bad_choice_is_refused(save, labels, error, cause):
    with pytest.raises(error, match=cause):
        read_arff(save(arff(COLUMNS, "1,0,1")), labels)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "line 1: not valid XML"),
        (xml("R&D"), "line 2: not valid XML"),
        (xml(), "names no labels"),
        (xml("a", "a"), "line 3: label 'a' is named twice"),
        (xml("a", "b").replace('label name="b"', 'lable name="b"'), "line 3: .*<label> here"),
        (xml("a").replace("name", "nam"), "line 2: <label> lacks its name"),
        ("<project/>", "<labels> here"),
        ('<?xml version="1.0" encoding="nonsense"?><labels/>', "encoding"),
        ('<!DOCTYPE labels [<!ENTITY e "a">]>' + xml("&e;"), "entity declarations"),
        ("<labels>" + "".join(f'<label name="{n}">' for n in range(9999)), "nested deeper"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_xml_is_refused_even_when_the_relation_has_a_count(save, content, cause):
    save(content, "data.xml")
    with pytest.raises(DataError, match=f"data.xml.*{cause}"):
        read_arff(save(arff(COLUMNS, "1,0,1")))


def test_the_written_value_of_a_label_counts(save):
    columns = "a {YES,NO}; b {True,False}; c {1.0,0.0}; d {1}; e {0}; f numeric"
    path = save(arff(columns, "{}", "{0 NO,1 False,2 0.0,3 ?,5 1}"))
    assert_array_equal(read_arff(path, 6).Y, [[1, 1, 1, 1, 0, 0], [0, 0, 0, np.nan, 0, 1]])


@pytest.mark.parametrize(
    ("declaration", "value", "cause"),
    [
        ("{1,2}", "1", "absent from present"),
        ("{cat,dog}", "cat", "absent from present"),
        ("{1,true}", "1", "absent from present"),
        ("{0,1,2}", "1", "multi-target"),
        ("string", "1", "string column"),
        ("numeric", "0.5", "line 4: label 'y' is 0.5, not 0 or 1"),
    ],
)
def test_a_column_that_is_no_label_is_refused(save, declaration, value, cause):
    with pytest.raises(DataError, match=cause):
        read_arff(save(arff(f"y {declaration}", value)))
