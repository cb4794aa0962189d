"""What an empty label cell means, and other cells that could be read in two ways."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from arff_files.helpers import arff
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from test_cli import run  # noqa: F401

from glebridge import Dataset, read_data, write_data
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec, load_datasets

pytestmark = pytest.mark.filterwarnings("error")

NAN = np.nan
MARKED = "x,a,b\n" + "0.5,1,\n1.5,,1\n2.5,,\n" * 12
ONE_ZERO = MARKED + "3.5,0,1\n"


@pytest.fixture
def read(save):
    return lambda text, *given, **options: read_data(save(text, "a.csv"), *given, **options)


@pytest.mark.parametrize("mark", ["1", "yes", "TRUE"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_without_a_zero_a_blank_is_absent(read, mark, delimiter):
    text = f"x,a,b\n0.5,{mark},\n\n1.5, ,{mark}\n2.5,?,NA\n".replace(",", delimiter)
    assert_array_equal(read(text, -2).Y, [[1, 0], [0, 1], [NAN, NAN]])
    assert_array_equal(read(text, -2, blank="unknown").Y, [[1, NAN], [NAN, 1], [NAN, NAN]])


@pytest.mark.parametrize("absent", ["0", "-1"])
def test_among_zeros_a_blank_is_unknown(read, absent):
    assert_array_equal(read(f"x,a\n0.5,1\n1.5,{absent}\n2.5,\n", -1).Y.ravel(), [1, 0, NAN])


@pytest.mark.parametrize("text", [ONE_ZERO, "x,a,b\n" + "0.5,0,\n1.5,1,\n2.5,0,1\n" * 10])
def test_in_between_the_file_is_refused(read, text):
    with pytest.raises(DataError, match=r"a\.csv, line 2.*blank='absent' or blank='unknown'"):
        read(text, -2)
    assert read(text, -2, blank="absent").Y[0, 1] == 0
    assert np.isnan(read(text, -2, blank="unknown").Y[0, 1])
    with pytest.raises(OptionError, match="blank"):
        read(text, -2, blank="no")


def test_minus_one_then_means_unknown(read):
    text = "x,a\n0.5,1\n1.5,\n2.5,-1\n3.5,0\n4.5,?\n"
    assert_array_equal(read(text, -1, blank="absent").Y.ravel(), [1, 0, NAN, 0, NAN])
    assert_array_equal(read(text, -1, blank="absent", absent=-1).Y.ravel(), [1, 0, 0, NAN, NAN])


def test_a_test_file_follows_unless_it_has_no_labels_yet(read):
    train = read(MARKED, -2)
    assert read("x,a,b\n0.5,0,\n", like=train).Y.tolist() == [[0, 0]]
    assert np.isnan(read("x,a,b\n0.5,,\n", like=train).Y).all()
    assert np.isnan(read("x,a,b\n0.5,,\n", -2).Y).all()
    assert np.isnan(read(MARKED, like=read(MARKED, -2, blank="unknown")).Y[0, 1])


def test_blank_counts_are_no_votes(read):
    data = read("x,a,b\n0.5,3,\n1.5,,2\n", -2, counts="labels")
    assert (data.Y.tolist(), data.counts.tolist()) == ([[1, 0], [0, 1]], [[3, 0], [0, 2]])


def test_a_frame_is_read_as_its_sheet(read):
    assert_array_equal(
        Dataset.from_frame(pd.read_csv(io.StringIO(MARKED)), -2).Y, read(MARKED, -2).Y
    )
    frame = pd.read_csv(io.StringIO(ONE_ZERO))
    with pytest.raises(DataError, match="blank="):
        Dataset.from_frame(frame, -2)
    assert Dataset.from_frame(frame, -2, blank="absent").Y[0].tolist() == [1, 0]


@pytest.mark.parametrize("ending", ["arff", "mat"])
def test_a_sheet_that_was_converted_is_refused(read, tmp_path, ending):
    path = write_data(tmp_path / f"b.{ending}", read(MARKED, -2, blank="unknown"))[0]
    with pytest.raises(DataError, match="blank="):
        read_data(path)
    assert_array_equal(read_data(path, blank="absent").Y, read(MARKED, -2).Y)


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 1, NAN, NAN])] * 2), min_size=1, max_size=9))
def test_unknown_labels_survive_a_csv_file(tmp_path_factory, Y):
    data = Dataset.from_arrays(np.full((len(Y), 1), 0.5), Y)
    path = write_data(tmp_path_factory.mktemp("csv") / "a.csv", data)[0]
    assert_array_equal(read_data(path, -2).Y, Y)


def test_a_study(save):
    spec = DataSpec(
        save(ONE_ZERO, "a.csv"), test=save(ONE_ZERO, "b.csv"), labels=-2, blank="absent"
    )
    with pytest.warns(match="are also in"):
        assert not np.isnan(load_datasets([spec], given=True)[0].rows.Y).any()


def test_the_commands(run, shared):  # noqa: F811
    shutil.copytree(shared / "input-cases/blank-means-absent", "case")
    predict = "predict case/train.csv case/test.csv --labels -3 -m least-cost -o out.csv"
    assert "--blank absent" in run(predict).err
    assert run(f"{predict} --blank absent").code == 0
    scored = run("score case/test.csv out.csv --labels -3 --metric hamming_loss --json")
    assert json.loads(scored.out)["hamming_loss"] < 0.2


def test_a_gap_in_a_column_of_tags(read):
    text = "x,t\n0.5,a;b\n1.5,NA\n2.5,\n"
    with pytest.raises(DataError, match=r"line 3.*'NA'.*blank="):
        read(text, tags="t")
    assert read(text, tags="t", blank="absent").Y.tolist() == [[1, 1], [0, 0], [0, 0]]
    assert np.isnan(read(text, tags="t", blank="unknown").Y[1:]).all()
    assert read(f"{text}3.5,EU;NA\n", tags="t").label_names == ["EU", "NA", "a", "b"]


def test_a_note_under_the_table(read, tmp_path):
    text = "site,x,a\nnorth,0.5,1\nsouth,1.5,0\nsource: our survey,,\n"
    with pytest.raises(DataError, match=r"line 4: 'source: our survey'"):
        read(text, -1)
    data = read(text.replace(",,", ",?,"), -1)
    assert len(read_data(write_data(tmp_path / "b.csv", data)[0], -1)) == 3


def test_sparse_rows_that_list_just_the_ones_of_a_label_declared_one_zero(save):
    columns = "y {1,0}; x numeric"
    with pytest.raises(DataError, match=r"'y' is declared \{1,0\}"):
        read_data(save(arff(columns, "{0 1,1 2.5}", "{1 3.5}")))
    assert read_data(save(arff(columns, "{0 0,1 2.5}", "{1 3.5}"))).Y.tolist() == [[0], [1]]


def test_counts_for_other_ids_or_with_a_doubtful_point(read, save):
    def counts(text):
        return read("id,x,a\n1,0.5,1\n2,0.5,1\n", -1, counts=save(text, "votes.csv")).counts

    assert counts("id\ta\n1.0\t1.200\n2.0\t0.5\n").tolist() == [[1.2], [0.5]]
    with pytest.raises(DataError, match=r"line 3: 'id' is '7'"):
        counts("id,a\n1,3\n7,4\n")
    with pytest.raises(DataError, match=r"line 2.*'1.200'"):
        counts("id\ta\n1\t1.200\n2\t950\n")
