"""LIBSVM's text and MATLAB files."""

import struct
import zlib

import h5py
import numpy as np
import pytest
import scipy.io
from arff_files.helpers import dense
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from glebridge import Dataset, GlebridgeWarning, read_data, write_data
from glebridge.errors import DataError, OptionError
from glebridge.formats import data_parts

pytestmark = pytest.mark.filterwarnings("error")

X = np.array([[6.5, 2, 0, 1], [0, 0, 0, 0], [7, 0, 4, 0]])
Y = np.array([[0, 1], [0, 0], [1, 1]])


def assert_right(data):
    assert (dense(data.X).tolist(), data.Y.tolist()) == (X.tolist(), Y.tolist())


@pytest.mark.parametrize(
    "text",
    [
        "1 1:6.5 2:2 4:1\n 1:0\n0,1 1:7 3:4\n",
        "# remark\n2 0:6.5 1:2 3:1 # more\r\n0:0\r\n\r\n1,2\t0:7 2:4",
        "3 4 2\n1 0:6.5 1:2 3:1\n\n0,1 0:7 2:4\n",
        "\ufeff3 4 2\n2 1:6.5 2:2 4:1\n 1:0\n1,2 1:7 3:4\n\n",
    ],
)
def test_libsvm_from_0_or_1_with_or_without_sizes(save, text):
    assert_right(read_data(save(text, "a.txt")))


def test_scikit_learn_and_we_read_each_other(tmp_path):
    path = tmp_path / "a.svm"
    dump_svmlight_file(X, Y, str(path), multilabel=True)
    assert_right(read_data(path))
    write_data(path, Dataset.from_arrays(X, Y))
    features, labels = load_svmlight_file(path, multilabel=True)
    assert (features.toarray().tolist(), labels) == (X.tolist(), [(1,), (), (0, 1)])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 2:1 1:1", "index 1 follows 2"),
        ("0 1:1 2:1,5", "'2:1,5' cannot be read"),
        ("0, 1 1:1", "'0,' cannot be read"),
        ("cat 1:1", "'cat' cannot be read"),
        ("0 1:1 2", "'2' cannot be read"),
        ("-1 1:1", "label -1 is not a whole number"),
        ("0.5 1:1", "label 0.5 is not a whole number"),
        ("0 2000000000:1", "the limit"),
        ("2000000000 1:1", "the limit"),
        ("0 99999999999999:1", "cannot be read"),
    ],
)
def test_a_bad_libsvm_row_is_refused_with_its_line(save, row, cause):
    with pytest.raises(DataError, match=f"a.svm, line 4: .*{cause}"):
        read_data(save(f"0 1:1\n\n1 2:1\n{row}\n0 1:1\n", "a.svm"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 2 2\n0 0:1\n", "line 1: 2 rows are announced, but there are 1"),
        ("1 2 2\n0 0:1 2:1\n", "line 2: feature 2 is outside the numbers from 0 to 1"),
        ("1 999999999 2\n0 0:1\n", "over the limit"),
        ("\n", "no rows"),
    ],
)
def test_sizes_must_be_true(save, text, cause):
    with pytest.raises(DataError, match=cause):
        read_data(save(text, "a.svm"))


def test_a_libsvm_test_file_that_is_narrower_or_wider(save):
    train, narrow = read_data(save("0,2 0:1 3:1\n", "a.svm")), save("1 1:5\n", "b.svm")
    for test in read_data(narrow, like=train), read_data(narrow).aligned_to(train):
        assert (dense(test.X).tolist(), test.Y.tolist()) == ([[0, 5, 0, 0]], [[0, 1, 0]])
    with pytest.warns(GlebridgeWarning, match="no column 'x:4'"):
        assert read_data(save("1 4:5\n", "c.svm"), like=train).X.nnz == 0


def test_libsvm_is_matched_to_named_columns_only_if_its_start_is_known(save):
    train, path = Dataset.from_arrays(X, Y), save("0 2:5\n", "a.svm")
    with pytest.raises(DataError, match="first_feature=0 or 1"):
        read_data(path, like=train)
    with pytest.warns(GlebridgeWarning, match="by position"):
        assert dense(read_data(path, like=train, first_feature=1).X).tolist() == [[0, 5, 0, 0]]


def save_hdf(path, variables):
    """As MATLAB's -v7.3 lays a file out."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if isinstance(value, dict):
                file.update({f"{name}/{field}": each.T for field, each in value.items()})
            elif sparse.issparse(value):
                group = file.create_group(name)
                group.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
                group.update(data=value.data, ir=value.indices, jc=value.indptr.astype("u8"))
            else:
                file[name] = value.T
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=[scipy.io.savemat, save_hdf])
def mat(request, tmp_path):
    def mat(**variables):
        request.param(tmp_path / "a.mat", variables)
        return tmp_path / "a.mat"

    return mat


@pytest.mark.parametrize(
    "variables",
    [
        {"data": X, "target": 2 * Y.T - 1},
        {"X": sparse.csc_matrix(X), "Y": sparse.csc_matrix(Y), "other": X},
        {"features": X.T, "labels": Y.T.astype("u1")},
        {"set": {"data": X, "target": Y.T}},
    ],
)
def test_matlab_layouts(mat, variables):
    path = mat(**variables)
    assert_right(read_data(path))
    assert data_parts(path) == ()


def test_matlab_parts(mat):
    path = mat(train_data=X[:2], train_target=Y[:2].T, X_test=X[2:], Y_test=Y[2:].T)
    assert data_parts(path) == ("train", "test")
    assert read_data(path, part="test").X.tolist() == X[2:].tolist()
    with pytest.raises(DataError, match="labels_in='rows' or"):
        read_data(path, part="train")
    with pytest.warns(GlebridgeWarning, match="parts are joined"):
        assert_right(read_data(path, labels_in="rows"))


def test_matlab_says_what_it_found(mat):
    path = mat(A=X, B=Y)
    with pytest.raises(DataError, match=r"A \(3×4\), B \(3×2\)\. Name the two in variables"):
        read_data(path)
    assert_right(read_data(path, variables=["A", "B"]))
    with pytest.raises(DataError, match="no test part"):
        read_data(mat(X=X, Y=Y), part="test")
    with pytest.raises(DataError, match="no instances in common"):
        read_data(mat(X=X, Y=np.ones((5, 2))))
    with pytest.raises(DataError, match="row 1: label 'y1' is 2"):
        read_data(mat(X=X, Y=2 * Y))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(DataError, match=r"a.mat: damaged, cut off"):
        read_data(path)


def test_names_in_a_cell_array_of_version_7_3(tmp_path):
    save_hdf(path := tmp_path / "a.mat", {"X": X, "Y": Y.T})
    with h5py.File(path, "r+") as file:
        for name in "oats", "ræ":
            file[f"#refs#/{name}"] = np.array([[ord(letter)] for letter in name], "u2")
        cells = [[file["#refs#/oats"].ref], [file["#refs#/ræ"].ref]]
        names = file.create_dataset("label_names", data=cells, dtype=h5py.ref_dtype)
        names.attrs["MATLAB_class"] = np.bytes_("cell")
    assert read_data(path).label_names == ["oats", "ræ"]


@pytest.mark.parametrize(("place", "byte"), [(176, 99), (176, 14), (145, 8)])
def test_damage_on_which_scipy_crashes(tmp_path, place, byte):
    scipy.io.savemat(path := tmp_path / "a.mat", {"X": X, "Y": Y})
    content = bytearray(path.read_bytes())
    content[place] = byte
    path.write_bytes(content)
    with pytest.raises(DataError, match=r"damaged.*: a matrix has"):
        read_data(path)


def test_what_is_written_for_matlab(tmp_path):
    data = Dataset.from_arrays(X, Y)
    (path,) = write_data(tmp_path / "a.mat", data[:2], test=data[2:])
    stored = scipy.io.loadmat(path)
    assert stored["train_data"].tolist() == X[:2].tolist()
    assert stored["test_target"].tolist() == [[1], [1]]
    assert stored["train_target"].tolist() == [[-1, -1], [1, -1]]
    assert_right(read_data(path, part="all"))
    with pytest.raises(OptionError, match="no parts"):
        write_data(tmp_path / "a.csv", data, test=data)


def test_published_matlab_files(shared):
    folder = shared / "data"
    assert read_data(folder / "arts/arts.mat").Y.shape == (5000, 26)
    ours, theirs = (
        read_data(folder / f) for f in ["matlab/emotions.mat", "emotions/emotions.arff"]
    )
    assert sorted(ours.Y.sum(axis=0)) == sorted(theirs.Y.sum(axis=0))
    assert read_data(folder / "matlab/genbase.mat", part="test").shape == (199, 1185)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_the_names_of_the_labels_say_which_way_round(tmp_path, turn):
    features, labels = np.arange(20).reshape(10, 2) / 8, np.eye(10, 2)
    names = np.array(["p", "q"], dtype=object)
    scipy.io.savemat(
        tmp_path / "a.mat", {"X": turn(features), "Y": turn(labels), "label_names": names}
    )
    data = read_data(tmp_path / "a.mat")
    assert (data.X.tolist(), data.Y.tolist()) == (features.tolist(), labels.tolist())
    assert data.label_names == ["p", "q"]


@pytest.mark.parametrize("packed", [False, True])
def test_objects_of_newer_classes_are_passed_over(tmp_path, packed):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def matrix(matrix_class, *parts):
        return element(14, element(6, struct.pack("<II", matrix_class, 0)) + b"".join(parts))

    numbers = struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)
    handle = matrix(13, element(5, struct.pack("<ii", 6, 1)), element(1, b""), element(6, numbers))
    scipy.io.savemat(path := tmp_path / "a.mat", {"X": X, "Y": Y})
    with path.open("ab") as file:
        for name, kind in [(b"note", b"string"), (b"day", b"datetime")]:
            part = matrix(17, element(1, name), element(1, b"MCOS"), element(1, kind), handle)
            small = zlib.compress(part)
            file.write(struct.pack("<II", 15, len(small)) + small if packed else part)
    assert_right(read_data(path))
