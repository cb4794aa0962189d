import shutil
from pathlib import Path

import numpy as np
import pytest
from experiments.support import load, toy

from glebridge import read_arff, write_arff
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec
from glebridge.formats.folders import name_and_role


def sizes(loaded):
    return [(each.name, len(each.rows), each.n_train) for each in loaded]


@pytest.mark.parametrize(
    ("file", "name", "role"),
    [
        ("scene-train.arff", "scene", "train"),
        ("Scene_TEST.arff.gz", "Scene", "test"),
        ("rcv1-train2.arff", "rcv12", "train"),
        ("x.training.arff", "x", "train"),
        ("birds/test.arff", "birds", "test"),
        ("test-scores-train.arff", "test-scores", "train"),
        ("protest.arff", "protest", "all"),
        ("traffic.arff", "traffic", "all"),
    ],
)
def test_a_file_name_gives_the_dataset_and_its_part(file, name, role):
    assert name_and_role(Path(file)) == (name, role)


def test_a_train_and_a_test_file_are_one_dataset(samples):
    train, test, pairs = (samples / f"{n}.arff" for n in ("digits-train", "digits-test", "pairs"))
    expected = [("digits", 600, None), ("pairs", 400, None)]
    assert sizes(load(samples)) == sizes(load([test, pairs, str(train), pairs])) == expected
    assert sizes(load([train])) == [("digits-train", 450, None)]
    for given in ([train], [test, train], [(train, test)]):
        (digits,) = load(given, given=True)
        assert sizes([digits]) == [("digits", 600, 450)]
        assert np.array_equal(digits.rows.Y[450:], read_arff(test).Y)
    with pytest.raises(DataError, match=r"pairs\.arff: .*given"):
        load([samples], given=True)


def test_parts_that_do_not_pair_are_not_taken_for_two_datasets(samples):
    train, test = samples / "digits-train.arff", samples / "digits-test.arff"
    for datasets in ([read_arff(train), read_arff(test)], [DataSpec(train, counts=False), test]):
        with pytest.raises(DataError, match="parts of one dataset"):
            load(datasets)


def test_a_whole_file_is_not_counted_beside_its_parts(tmp_path, data):
    for stem, rows in [("x", data), ("x-train", data[:20]), ("x-test", data[20:30])]:
        write_arff(tmp_path / f"{stem}.arff", rows)
    assert sizes(load(tmp_path)) == [("x", 45, None)]
    assert sizes(load(tmp_path / "x.arff", given=True)) == [("x", 30, 20)]


def test_counts_are_found_beside_the_files_unless_declined(samples):
    train, test = samples / "digits-train.arff", samples / "digits-test.arff"
    counts = read_arff(test, counts=samples / "digits-test-counts.csv").counts
    assert np.array_equal(load([train, test])[0].rows.counts[450:], counts)
    assert load([DataSpec([train, test], counts=False)])[0].rows.counts is None
    with pytest.raises(OptionError, match="give test_counts too"):
        load([DataSpec([train, test], counts=samples / "digits-train-counts.csv")])
    with pytest.raises(OptionError, match="several datasets"):
        load([DataSpec(samples, counts=samples / "digits-train-counts.csv")])


def test_dropped_labels_do_not_become_features():
    data = toy(counts=True)
    frequent = sorted(np.argsort(-data.Y.sum(axis=0), kind="stable")[:2])
    for keep, columns in [(["y3", "y1"], [1, 3]), (2, frequent)]:
        rows = load([DataSpec(data, keep_labels=keep)])[0].rows
        assert rows.label_names == [f"y{column}" for column in columns]
        assert rows.feature_names == data.feature_names
        assert np.array_equal(rows.Y, data.Y[:, columns])
        assert np.array_equal(rows.counts, data.counts[:, columns])
    with pytest.raises(OptionError, match="no label in toy named 'y9'"):
        load([DataSpec(data, keep_labels=["y9"])])


def test_an_id_column_is_not_learned_from_because_the_rows_were_read_already(data, tmp_path):
    with pytest.raises(OptionError, match="toy is read already, so 'x0' cannot become text"):
        load([DataSpec(data, as_text=["x0"])])
    (path, _) = write_arff(tmp_path / "toy.arff", data)
    for source in (path, read_arff(path, as_text=["x0"])):
        assert load([DataSpec(source, as_text="x0")])[0].rows.encoded_names[0] == "x1"


def test_one_file_may_be_two_datasets_by_name(samples):
    specs = [DataSpec(samples / "pairs.arff", name=f"top{n}", keep_labels=n) for n in (3, 5)]
    assert [(each.name, each.rows.Y.shape[1]) for each in load(specs)] == [("top3", 3), ("top5", 5)]


def test_public_datasets_come_by_name(shared, tmp_path, monkeypatch):
    shutil.copytree(shared / "data" / "flags", tmp_path / "flags")
    monkeypatch.setenv("GLEBRIDGE_DATA", str(tmp_path))
    assert sizes(load("fetch:flags")) == [("flags", 194, None)]
    assert sizes(load("fetch:flags", given=True)) == [("flags", 194, 129)]


def test_unclear_datasets_are_refused(tmp_path, data):
    with pytest.raises(DataError, match="holds no ARFF file"):
        load(tmp_path)
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent.arff")
    with pytest.raises(OptionError, match="2 datasets are named 'toy'"):
        load([data, toy(seed=1)])
    with pytest.raises(OptionError, match="from_arrays"):
        load([(data.X, data.Y)])
    for folder in "ab":
        (tmp_path / folder).mkdir()
        write_arff(tmp_path / folder / "x.arff", data)
    with pytest.raises(DataError, match="would both be the dataset 'x'"):
        load([tmp_path / "a", tmp_path / "b"])
