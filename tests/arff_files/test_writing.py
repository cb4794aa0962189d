import gzip

import numpy as np
import pandas as pd
import pytest
from arff_files.helpers import arff, assert_same, xml
from numpy.testing import assert_array_equal

from glebridge.arff import read_arff, read_scores, write_arff, write_scores
from glebridge.data import Dataset
from glebridge.errors import DataError, GlebridgeWarning, OptionError

COLUMNS = "a {0,1}; b {1,0}; c {false,true}; x numeric"


@pytest.fixture
def load(tmp_path_factory):
    """Read one row, from a folder of its own, with the given labels."""

    def load(labels, relation="t"):
        path = tmp_path_factory.mktemp("source") / "source.arff"
        path.write_text(arff(COLUMNS, "1,1,false,0.1,{2}", relation=repr(relation)))
        return read_arff(path, labels, as_feature=["a", "b", "c"])

    return load


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_predictions_file_is_the_test_file_with_other_labels(load, tmp_path):
    written = write_arff(tmp_path / "out.arff", load(3).with_labels([[0, 0, np.nan]]))
    assert written == [tmp_path / "out.arff", tmp_path / "out.xml"]
    lines = [line for line in written[0].read_text().splitlines() if line]
    assert lines == arff(COLUMNS, "0,0,?,0.1,{2}", relation="'t: -C 3'").splitlines()


@pytest.mark.parametrize(
    ("labels", "before", "after"),
    [
        (2, "t", "t: -C 2"),
        (2, "t: -R -C  45 -c 3", "t: -C 2 -R"),
        (2, ": -C 1", "data: -C 2"),
        (2, "t -C 1", "t: -C 2"),
        (2, "t: -C 9 -I 0-weka.filters.unsupervised.attribute.Remove-R1", "t: -C 2 -I 0"),
        (["b"], "t: -C 1", "t"),
        (["a", "c"], "t: -C 2 -R", "t: -R"),
    ],
)
def test_the_relation_gets_a_true_count_or_none(load, tmp_path, labels, before, after):
    write_arff(tmp_path / "out.arff", load(labels, before))
    assert read_arff(tmp_path / "out.arff").header.relation == after


@pytest.mark.parametrize(
    ("style", "order", "relation", "files"),
    [("meka", "bcax", "t: -C 2", 1), ("mulan", "axbc", "t: -C -2", 2)],
)
def test_styles_move_the_labels_and_declare_them_0_1(load, tmp_path, style, order, relation, files):
    dataset = load(["b", "c"])
    assert len(write_arff(tmp_path / "out.arff", dataset, style=style)) == files
    back = read_arff(tmp_path / "out.arff")
    assert [a.name for a in back.header.attributes] == list(order)
    assert back.header.relation == relation
    assert {back.header.attributes[c].values for c in back.header.label_columns} == {("0", "1")}
    assert_same(back.aligned_to(dataset), dataset)


@pytest.mark.parametrize("style", [None, "meka"])
def test_the_hierarchy_is_kept(save, load, tmp_path, style):
    nested = '<labels><label name="c"><label name="a"><label name="b"/></label></label></labels>'
    write_arff(tmp_path / "out.arff", load(save(nested, "nested.xml")), style=style)
    assert read_arff(tmp_path / "out.arff").header.label_parents == (("a", "c"), ("b", "a"))


@pytest.mark.parametrize("name", ["out.arff.gz", "out.arff.bz2"])
def test_compression_goes_by_suffix_and_is_repeatable(load, tmp_path, name):
    assert write_arff(tmp_path / name, load(2))[1].name == "out.xml"
    first = contents(tmp_path)
    write_arff(tmp_path / name, load(2))
    assert contents(tmp_path) == first
    assert first[name].startswith((gzip.compress(b"")[:2], b"BZh"))
    assert_same(read_arff(tmp_path / name), load(2))


@pytest.mark.parametrize("name", ["birds.arff", "birds-test.arff"])
def test_an_xml_with_the_same_labels_is_kept(save, load, tmp_path, name):
    theirs = save(xml("b", "a"), "birds.xml")
    assert write_arff(tmp_path / name, load(2)) == [tmp_path / name]
    assert theirs.read_text() == xml("b", "a")


@pytest.mark.parametrize("style", [None, "meka"])
def test_an_xml_with_other_labels_is_neither_replaced_nor_obeyed(save, load, tmp_path, style):
    save(xml("c"), "birds.xml")
    before = contents(tmp_path)
    with pytest.raises(DataError, match=r"birds\.xml is there already"):
        write_arff(tmp_path / "birds.arff", load(2), style=style)
    assert contents(tmp_path) == before
    write_arff(tmp_path / "birds-test.arff", load(2), style=style)
    assert read_arff(tmp_path / "birds-test.arff").label_names == ["a", "b"]


def test_our_own_xml_is_replaced_unless_another_file_uses_it(load, tmp_path):
    write_arff(tmp_path / "out.arff", load(2))
    write_arff(tmp_path / "out.arff", load(["c"]))
    assert read_arff(tmp_path / "out.arff").label_names == ["c"]
    write_arff(tmp_path / "out-test.arff", load(["c"]))
    with pytest.raises(DataError, match=r"which columns of out-test\.arff"):
        write_arff(tmp_path / "out.arff", load(2))


@pytest.mark.parametrize("neighbour", ["x-train.arff", "X-test-sparse.arff"])
def test_a_new_xml_does_not_change_how_neighbours_are_read(save, load, tmp_path, neighbour):
    theirs = save(arff(COLUMNS, "1,1,true,2"), neighbour)
    with pytest.raises(DataError, match="would change which columns"):
        write_arff(tmp_path / "x.arff", load(["b"]))
    with pytest.warns(GlebridgeWarning, match="a -C but no XML"):
        write_arff(tmp_path / "x.arff", load(2))
    assert read_arff(theirs).label_names == ["a"]
    assert read_arff(tmp_path / "x.arff").label_names == ["a", "b"]
    assert write_arff(tmp_path / "x.arff", load(1))[1].name == "x.xml"


def test_a_failed_write_leaves_the_old_files_whole(load, tmp_path):
    write_arff(tmp_path / "out.arff", load(2))
    before = contents(tmp_path)
    frame = pd.DataFrame({"y": [1], "note": pd.Series(["\ud800"], dtype=object)})
    with pytest.raises(DataError, match="cannot be written as UTF-8"):
        write_arff(tmp_path / "out.arff", Dataset.from_frame(frame, ["y"], as_text=["note"]))
    assert contents(tmp_path) == before


def test_what_cannot_be_written_is_refused(load, tmp_path):
    with pytest.raises(DataError, match="empty"):
        write_arff(tmp_path / "out.arff", load(2)[:0])
    with pytest.raises(OptionError, match="style='weka'"):
        write_arff(tmp_path / "out.arff", load(2), style="weka")
    with pytest.raises(DataError, match="XML cannot hold"):
        write_arff(tmp_path / "out.arff", Dataset.from_arrays([[1]], [[1]], label_names=["\1"]))
    with pytest.raises(DataError, match="folder"):
        write_arff(tmp_path, load(2))
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(("array", "cause"), [("X", "nominal column 'b'"), ("Y", r"Y\[0, 0\]")])
def test_arrays_changed_in_place_are_not_rounded_to_names(load, tmp_path, array, cause):
    dataset = load(1)
    getattr(dataset, array)[:] = 0.5
    with pytest.raises(DataError, match=cause):
        write_arff(tmp_path / "out.arff", dataset)


def test_scores_read_back_exactly(tmp_path):
    dataset = Dataset.from_arrays(np.zeros((3, 1)), label_names=["it's", "b"])
    scores = np.array([[1 / 3, -1e-300], [np.inf, 2.0**70], [0.1 + 0.2, -np.inf]])
    names, back = read_scores(write_scores(tmp_path / "s.arff.gz", dataset, scores))
    assert names == ["it's", "b"]
    assert_array_equal(back, scores)
    with pytest.raises(DataError, match=r"shape \(2, 3\)"):
        write_scores(tmp_path / "s.arff", dataset, scores.T)


def test_a_data_file_is_not_a_scores_file(load):
    with pytest.raises(DataError, match="column 'a' is nominal"):
        read_scores(load(2).source)
