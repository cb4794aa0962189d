"""A true tag that the training data lacks is a miss."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from glebridge import GLE, Dataset, evaluate, read_data, write_data
from glebridge.experiments import DataSpec, load_datasets

pytestmark = pytest.mark.filterwarnings("error")

TRAIN = "x,t\n" + "0.5,b\n0.75,b\n9.5,e\n9.25,e\n" * 5
TEST = "x,t\n0.5,a;b;d\n9.5,?\n9.5,b\n"


@pytest.fixture
def train(save):
    return read_data(save(TRAIN, "a-train.csv"), tags="t")


@pytest.fixture
def path(save):
    return save(TEST, "a-test.csv")


def test_they_follow_the_training_labels(train, path):
    like = read_data(path, like=train)
    for test in (like, like.aligned_to(train), read_data(path, tags="t").aligned_to(train)):
        assert test.label_names == ["b", "e", "a", "d"]
        assert_array_equal(test.Y, [[1, 0, 1, 1], [np.nan] * 4, [1, 0, 0, 0]])


@pytest.mark.parametrize("option", ["like", "labels"])
def test_they_count_as_misses(train, path, option):
    test = read_data(path, **{option: train})[:1]
    predicted = GLE(random_state=0).fit(train).predict(test)
    assert evaluate(test.Y, predicted)["example_f1"] == pytest.approx(0.5)


def test_libsvm_labels_are_tags_too(save):
    train = read_data(save("0 1:1\n1 1:2\n", "a.svm"))
    test = read_data(save("0,2 1:1\n", "b.svm"), like=train)
    assert (test.label_names, test.Y.tolist()) == (["y:0", "y:1", "y:2"], [[1, 0, 1]])


def test_a_study_has_the_labels_of_both_parts(train, path, save):
    columns = read_data(save("x,b,e\n0.5,1,0\n9.5,0,1\n", "columns.csv"), labels=-2)
    for spec in (
        DataSpec(train.source, test=path, tags="t"),
        DataSpec(train, test=read_data(path, like=train)),
        DataSpec(columns, test=read_data(path, like=columns, tags="t")),
    ):
        (data,) = load_datasets([spec], given=True)
        assert data.rows.label_names == ["b", "e", "a", "d"]
        assert data.rows.Y[[0, data.n_train]].tolist() == [[1, 0, 0, 0], [1, 0, 1, 1]]


def test_both_parts_of_a_matlab_file_get_them(train, path, tmp_path):
    test = read_data(path, like=train)
    write_data(tmp_path / "a.mat", train, test=test)
    assert_array_equal(read_data(tmp_path / "a.mat", part="all").Y, Dataset.concat([train, test]).Y)
