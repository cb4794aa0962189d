import numpy as np
import pandas as pd
import pytest
from arff_files.helpers import arff, assert_same
from numpy.testing import assert_array_equal

from glebridge.arff import read_arff, write_arff
from glebridge.data import Dataset, check_counts
from glebridge.errors import DataError

COUNTS = [[3, 1], [0, 2.5]]


@pytest.fixture
def data(save):
    columns = "rock {0,1}; 'pop, é' {0,1}; id string; x numeric"
    return save(arff(columns, "1,0,a,1", "0,1,b,2", relation="'t: -C 2'"))


@pytest.mark.parametrize(
    "content",
    [
        'rock,"pop, é"\n3,1\n0,2.5\n',
        '\ufeffid;pop, é;rock\r\na;1;3\r\nb;"2,5";0\r\n;;\r\n;;\r\n',
        "id|rock|pop, é\na|3|1\nb|0|2.5\n",
        "sep=;\nrock;pop, é;\n3;1;\n\n0;2.5;\n",
        'Votes in 2007,,\n,,\n,Rock , "pop, é"\n0, 3.0, 1\n1, 0, 2.5',
        'rock\tpop, é\tnote\r3\t1\t"two\rlines"\r0\t2.5\r',
    ],
)
def test_a_csv_as_spreadsheets_save_it(save, data, content):
    assert_array_equal(read_arff(data, counts=save(content, "counts.csv")).counts, COUNTS)


def test_counts_from_an_arff_file(save, data):
    text = arff("'pop, é' numeric; id string; rock {0,3}", "{0 1,2 3}", "{0 2.5}")
    assert_array_equal(read_arff(data, counts=save(text, "counts.arff")).counts, COUNTS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("rock;pop, é\n3;-1\n0;2\n", "line 2: the count of 'pop, é' is -1"),
        ("rock;pop, é\n3;1\n;2\n", "line 3: the count of 'rock' is missing"),
        ("rock;pop, é\n3\n0;2\n", "line 2: the count of 'pop, é' is missing"),
        ("rock;pop, é\n0;2\n3;1\n", "line 2: the count of 'rock' is 0 although.*same order"),
        ("rock;pop, é\n3;many\n0;2\n", "line 2: the count of 'pop, é' is 'many'"),
        ("rock;pop, é\n1.234;1\n0;2\n", "line 2: .*thousands or decimals"),
        ("rock|pop, é\n1.234|1\n0|2\n", "line 2: .*thousands or decimals"),
        ("rock;pop, é\n3;1;4\n0;2\n", "line 2: 3 cells under 2 headings"),
        ("rock;pop, é\n3;1\n", "1 rows of counts, but .* has 2 rows"),
        ("rock;jazz\n3;1\n0;2\n", "line 1: there is no column for label 'pop, é'"),
        ("rock;pop, é;rock\n3;1;1\n0;2;1\n", "two columns for label 'rock'"),
        ("id;rock;pop, é\nb;1;1\na;1;1\n", "line 2: 'id' is 'b', but 'a'"),
        ("", "no column for label 'rock'"),
    ],
)
def test_bad_counts_are_refused_naming_the_cell(save, data, content, cause):
    with pytest.raises(DataError, match=f"counts.csv.*{cause}"):
        read_arff(data, counts=save(content, "counts.csv"))


def test_counts_in_the_label_columns_survive_conversion(save, tmp_path):
    path = save(arff("p numeric; q {2,0,1}; x real", "{0 4}", "{1 0}", "{0 ?,1 1}"))
    with pytest.raises(DataError, match="counts='labels'"):
        read_arff(path, 2)
    dataset = read_arff(path, 2, counts="labels")
    assert_array_equal(dataset.Y, [[1, 1], [0, 0], [np.nan, 1]])
    assert_array_equal(dataset.counts, [[4, 2], [0, 0], [0, 1]])
    assert_same(read_arff(path, 2, like=dataset, counts="labels"), dataset)
    out, counts = write_arff(tmp_path / "out.arff", dataset, style="meka")
    assert counts.name == "out-counts.csv"
    assert_same(read_arff(out, counts=counts), dataset)
    with pytest.raises(DataError, match="line 4: the count of 'p' is -2"):
        read_arff(save(arff("p numeric", "-2")), counts="labels")


def test_someone_elses_counts_are_not_overwritten(save, data, tmp_path):
    theirs = save("rock;pop, é\n3;1\n0;2,5\n", "data-counts.csv")
    dataset, before = read_arff(data, counts=theirs), theirs.read_bytes()
    assert theirs not in write_arff(tmp_path / "data.arff.gz", dataset)
    with pytest.raises(DataError, match="there already with other counts"):
        write_arff(tmp_path / "data.arff.gz", dataset[:1])
    assert theirs.read_bytes() == before
    for rows in [2, 1]:
        out, *_, counts = write_arff(tmp_path / "out.arff", dataset[:rows])
        assert_array_equal(read_arff(out, counts=counts).counts, COUNTS[:rows])


def test_label_names_are_not_formulas_in_the_csv(tmp_path):
    names = ["=1+1", "'=1+1", "-x"]
    dataset = Dataset.from_arrays([[0]], [[1, 1, 1]], label_names=names, counts=[[1, 2, 3]])
    out, _, counts = write_arff(tmp_path / "out.arff", dataset)
    assert list(pd.read_csv(counts).columns) == ["'=1+1", "''=1+1", "'-x"]
    assert_same(read_arff(out, counts=counts), dataset)


def test_check_counts():
    Y, frame = [[1, 0], [0, 1]], pd.DataFrame({"id": ["a", "b"], "q": [1, 2.5], "p": [3, 0]})
    assert_array_equal(check_counts(frame, Y, ["p", "q"]), COUNTS)
    assert_array_equal(check_counts(frame, pd.DataFrame(Y, columns=["p", "q"])), COUNTS)
    for counts, cause in [
        ([[3, 1], [0, 0]], r"counts\[1, 1\] is 0 although"),
        ([[3, np.inf], [0, 1]], r"counts\[0, 1\] is inf"),
        ([[3, None], [0, 1]], r"counts\[0, 1\] is missing"),
        ([3, 1], r"shape \(2,\)"),
    ]:
        with pytest.raises(DataError, match=cause):
            check_counts(counts, Y)


def test_the_counts_of_a_label_that_is_not_in_use_are_no_ids(samples):
    train, counts = samples / "digits-train.arff", samples / "digits-train-counts.csv"
    whole = read_arff(train, counts=counts)
    names = whole.label_names
    some = read_arff(train, labels=names[:3], as_feature=names[3:], counts=counts)
    assert np.array_equal(some.counts, whole.counts[:, :3])
