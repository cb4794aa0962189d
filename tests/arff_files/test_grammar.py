import bz2
import gzip
import re

import numpy as np
import pytest
from arff_files.helpers import arff, assert_same, dense, written_values, xml
from numpy.testing import assert_array_equal

from glebridge.arff import arff_stem, is_arff, read_arff
from glebridge.errors import DataError, GlebridgeWarning, OptionError
from glebridge.formats import data_files

COLUMNS = "y {0,1}; x numeric; c {a,b,'?'}"
CLEAN = arff(COLUMNS, "1,2.5,b", "0,?,'?'")


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN + ",,\n \t\n\x1a",
        CLEAN.replace(",", " ,\t"),
        CLEAN.replace("@attribute x numeric", "@ATTRIBUTE'x' Real [0,9] % it's a remark"),
        CLEAN.replace("'t: -C 1'", "t: -C 1"),
        CLEAN.replace("1,2.5,b", "'1',\"2.5\",'b' % isn't {3}"),
        CLEAN.replace("1,2.5,b", "1,25e-1d,'\\142'"),
        CLEAN.replace("1,2.5,b", "1,0x1.4p1,b").replace("0,?", "0,NaN"),
        CLEAN.replace("1,2.5,b", "{0,1 1,2.5 02,b}"),
    ],
)
def test_other_spellings_give_the_same(save, variant):
    clean = read_arff(save(CLEAN))
    assert written_values(clean, ["x", "c"]) == [[2.5, "b"], [None, "?"]]
    assert_same(read_arff(save(variant)), clean)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,5,a", "4 values but 3 columns.*decimal point"),
        ("1,,a", "2 values but 3 columns.*write \\?"),
        ("1;2;a", "not semicolons"),
        ("1,1_0,a", "'1_0' in column 'x' is not a number"),
        ("1,٣,a", "is not a number"),
        ("1,'?',a", "is not a number"),
        ("1,1.2.3,a", "is not a number"),
        ("1,-,a", "is not a number"),
        ("1,2,A", "'A' is not a value of column 'c'"),
        ("1.0,2,a", "'1.0' is not a value of column 'y'"),
        ("1,2,'a", "not closed"),
        ("1,2,a}", "no opening one"),
        ("1,2,a,{-1}", "weight '-1'"),
        ("1,2,a,{NaN}", "weight 'NaN'"),
        ("{0 1} 2", "only a weight"),
        ("{0 1", "closing brace"),
        ("{0 1,1}", "pairs"),
        ("{1 1,0 1}", "index 0 follows 1"),
        ("{1 1,1 2}", "index 1 follows 1"),
        ("{3 1}", "'3' is not a column from 0 to 2"),
        ("{-1 1}", "'-1' is not a column"),
        ("{1.0 1}", "'1.0' is not a column"),
        ("{" + "9" * 5000 + " 1}", "is not a column"),
        ("@relation again", "two files may have been joined"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_row_is_refused_with_its_line(save, row, cause):
    good = "{1 2}" if row.startswith("{") else "1,2,a"
    path = save(arff(COLUMNS, good, "% remark", "", row, good))
    with pytest.raises(DataError, match=f"{re.escape(str(path))}, line 9: .*{cause}"):
        read_arff(path)


def test_lines_are_counted_across_blocks(save):
    path = save(arff(COLUMNS, *["1,2.5,a"] * 40_000, "1,x,a"))
    with pytest.raises(DataError, match="line 40006:"):
        read_arff(path)


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ("my name numeric", "needs quotes"),
        ("birth date numeric", "needs quotes"),
        ("is real {0,1}", "needs quotes"),
        ("x", "a name and a type"),
        ("x {a,b", "closing brace"),
        ("x {a,a}", "'a' twice"),
        ("x {}", "no values"),
        ("x relational", "multi-instance"),
        ("y numeric", "two columns are named 'y'"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_line(save, column, cause):
    with pytest.raises(DataError, match=f"line 3: .*{cause}"):
        read_arff(save(arff(f"y {{0,1}}; {column}", "1,1")))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("y,x\n1,2\n", "line 1: an ARFF file starts with @relation"),
        ("@relation t\n@data\n1\n", "line 2: expected @attribute"),
        ("@relation t\n@attribute y {0,1}\n", "ends before @data"),
        ("@relation t\n@attribute y {0,1}\n@data 1\n0\n", "line 3: the rows must start"),
    ],
)
def test_a_bad_layout_is_refused(save, content, cause):
    with pytest.raises(DataError, match=cause):
        read_arff(save(content))


def test_attribute_weights_are_not_dropped_silently(save):
    with pytest.warns(GlebridgeWarning, match="attribute weights") as caught:
        read_arff(save(arff("y {0,1}; x numeric {0.5}", "1,2")))
    assert caught[0].filename == __file__


def test_dense_and_sparse_rows_may_mix(save):
    dataset = read_arff(save(arff(COLUMNS, "1,2,b,{3}", "{1 4}")))
    assert dataset.is_sparse
    assert_array_equal(dense(dataset.X), [[2, 0, 1, 0], [4, 1, 0, 0]])
    assert_array_equal(dataset.weights, [3, 1])


def test_omitted_text_is_missing_and_not_another_rows(save):
    dataset = read_arff(save(arff("y {0,1}; s string", "{1 first}", "{0 1}", "{1 ''}")))
    assert list(dataset.text["s"]) == ["first", None, ""]


def test_dates(save):
    columns = "y {0,1}; a date; b date \"d MMM yyyy 'at' HH:mm Z\"; c date 'yyyy-ww'"
    path = save(arff(columns, "1,2021-03-04T09:15:00Z,'5 Jan 2020 at 10:00 +0100',2020-07"))
    row = read_arff(path).to_frame().iloc[0]
    assert [str(row[name]) for name in "abc"] == [
        "2021-03-04 09:15:00",
        "2020-01-05 09:00:00+00:00",
        "2020-07",
    ]
    with pytest.raises(
        DataError, match="line 8: '2021-02-30T00:00:00' in column 'a' is not a date"
    ):
        read_arff(save(arff(columns, "1,?,?,?", "1,2021-02-30T00:00:00,?,?")))


def test_the_encoding_is_never_guessed(save):
    text = arff("y {0,1}; größe numeric", "1,2")
    with pytest.raises(DataError, match="line 3: byte 0xF6 is not utf-8"):
        read_arff(save(text.encode("cp1252")))
    for encoding in ["cp1252", "utf-16"]:
        assert read_arff(save(text.encode(encoding)), encoding=encoding).feature_names == ["größe"]
    with pytest.raises(OptionError, match="encoding='ansi-ish'"):
        read_arff(save(text), encoding="ansi-ish")


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".BZ2", bz2)])
def test_compressed_files(save, suffix, module):
    packed, name = module.compress(CLEAN.encode()), f"data.arff{suffix}"
    assert_same(read_arff(save(packed, name)), read_arff(save(CLEAN)))
    for damaged in [packed[:-9], CLEAN]:
        with pytest.raises(DataError, match="damaged, cut off, or not a"):
            read_arff(save(damaged, name))
    with pytest.raises(DataError, match="unpacks to more than the limit of 50 bytes"):
        read_arff(save(packed, name), max_unpacked=50)


def test_endless_lines_are_refused(save):
    with pytest.raises(DataError, match="line 8: the line is over the limit"):
        read_arff(save(CLEAN + "1" * (2**24 + 1)))
    with pytest.raises(DataError, match="more than 10,000,000 lines"):
        read_arff(save(CLEAN + "\n" * 10**7))


def test_an_id_column_does_not_explode(save):
    ids = [f"id{n}" for n in range(12_000)]
    columns = f"y {{0,1}}; id {{{','.join(ids)}}}; x numeric"
    path = save(arff(columns, *(f"1,{name},2" for name in ids)))
    with pytest.raises(DataError, match=r"'id' has 12,000 values.*as_text"):
        read_arff(path, as_feature=["id"])
    dataset = read_arff(path)
    assert (dataset.shape, list(dataset.text["id"])) == ((12_000, 1), ids)


def test_nominal_encoding_depends_on_the_header_alone(save):
    columns = "y {0,1}; f {YES,NO}; g {1,0}; h {0,1}; c {r,g,b}; only {v}"
    rows = read_arff(save(arff(columns, "0,YES,1,0,r,v", "0,NO,0,1,b,v", "0,?,?,?,?,?")))
    pairs = read_arff(save(arff(columns, "{}", "{1 NO,2 0,3 1,4 b}", "{1 ?,2 ?,3 ?,4 ?,5 ?}")))
    assert rows.encoded_names == ["f=NO", "g=0", "h", "c=r", "c=g", "c=b", "only"]
    assert_array_equal(rows.X, [[0, 0, 0, 1, 0, 0, 0], [1, 1, 1, 0, 0, 1, 0], [np.nan] * 7])
    assert_same(pairs, rows)
    assert (pairs.X[0].nnz, pairs.X.format, pairs.X.indices.dtype) == (1, "csr", np.int32)
    assert [(a.name, span) for a, span in rows.header.encoding][3] == ("c", slice(3, 6))


def test_file_names(save, tmp_path):
    for name in ["b.ARFF", "a.v2.arff.gz", "._a.arff", "c.arff.txt", "d.gz"]:
        save(xml(), name)
    (tmp_path / "folder.arff").mkdir()
    assert [arff_stem(path) for path in data_files(tmp_path)] == ["a.v2", "b"]
    assert not is_arff("a.xml")
