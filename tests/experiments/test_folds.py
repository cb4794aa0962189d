"""Ready-made folds, the other files of a folder, and datasets that share rows."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from experiments.support import load, toy

from glebridge import Dataset, compare, read_data, write_data
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec, Results, Study
from glebridge.experiments.overlap import overlaps
from glebridge.widgets.state.dataset_list import DatasetList

pytestmark = pytest.mark.usefixtures("fits_here")

ORDER = np.random.default_rng(0).permutation(45)
TESTS = np.split(ORDER, 3)


def write_folds(folder, data, pattern, roles=("train", "test"), start=1):
    for number, test in enumerate(TESTS, start):
        train = np.setdiff1d(ORDER, test)[::-1]
        for role, rows in zip(roles, [train, test][-len(roles) :], strict=True):
            name = pattern.format(n=number, role=role)
            write_data(folder / name, data[rows], format="arff" if ".dat" in name else None)


@pytest.mark.parametrize(
    ("pattern", "roles", "start"),
    [
        ("soil-{role}{n}.arff", ("train", "test"), 1),
        ("soil_{role}_{n}.csv", ("TRAIN", "Test"), 0),
        ("soil-fold{n}-{role}.arff.gz", ("train", "test"), 1),
        ("soil_{role}_Fold-0{n}.svm", ("training", "testing"), 0),
        ("soil-3-{n}{role}.dat", ("tra", "tst"), 1),
        ("soil-{n}x3-{role}.arff", ("tra", "tst"), 1),
        ("soil-{n}-{role}.arff", ("train", "test"), 1),
        ("soil{role}{n}.mat", ("Train", "Test"), 1),
        ("{role}_{n}.arff", ("train", "test"), 1),
        ("soil_fold-{n}.arff", [""], 1),
        ("soilFold{n}.csv", [""], 0),
    ],
)
@pytest.mark.filterwarnings("ignore:.*names")
def test_folds_are_one_dataset(tmp_path, data, pattern, roles, start):
    (folder := tmp_path / "soil").mkdir()
    data = Dataset.from_arrays(data.X, data.Y)
    write_folds(folder, data, pattern, roles, start)
    spec = DataSpec(folder, labels=-4 if ".csv" in pattern else None)
    (given,), (joined,) = load([spec], given=True), load([spec])
    assert (given.name, len(given.rows), len(joined.rows), joined.folds) == ("soil", 45, 45, ())
    for (train, test), expected in zip(given.folds, TESTS, strict=True):
        assert np.array_equal(given.rows[test].Y, data.Y[expected])
        assert sorted([*train, *test]) == list(range(45))
        if len(roles) == 2:
            assert np.array_equal(given.rows[train].Y, data.Y[np.setdiff1d(ORDER, expected)[::-1]])
    assert DatasetList(tmp_path).add(folder) == ["soil"]


def test_published_folds_are_the_given_split(shared):
    folder = shared / "data" / "flags-folds"
    results = compare([folder], ["frequent-set"], split="given", metrics="hamming_loss")
    assert results.datasets == ["Flags"]
    for fold in range(5):
        train, test = (read_data(folder / f"Flags-{r}{fold + 1}.arff") for r in ("train", "test"))
        assert np.array_equal(results.training_rows("Flags", 0, fold).X, train.X)
        assert np.array_equal(results.output("Flags", "frequent-set", 0, fold).test.X, test.X)
    assert [file.name for file in load(folder)[0].files] == ["Flags.arff"]
    assert len(load(folder / "Flags.arff", given=True)[0].folds) == 5
    assert load(folder / "Flags-train2.arff", given=True)[0].n_train == 155


def test_equal_rows_are_each_tested_once(tmp_path, data):
    write_folds(tmp_path, data[np.arange(45) % 20], "x-{role}{n}.arff")
    (loaded,) = load(tmp_path, given=True)
    assert sorted(np.concatenate([test for _, test in loaded.folds])) == list(range(45))


@pytest.mark.parametrize(
    ("gone", "words"),
    [
        ("*test2*", "fold 2 has x-train2.arff, but no test file"),
        ("*2*", "fold 2 is missing"),
        ("*1*", "fold 1 is missing"),
        ("*3*", "15 of 45 rows are in none of the 2 test files"),
    ],
)
def test_a_missing_fold_is_refused(tmp_path, data, gone, words):
    write_folds(tmp_path, data, "x-{role}{n}.arff")
    for path in tmp_path.glob(gone):
        path.unlink()
    with pytest.raises(DataError, match=words):
        load(tmp_path, given=True)


def test_a_mismatched_fold_is_refused(tmp_path, data):
    write_folds(tmp_path, data, "x-{role}{n}.arff")
    shutil.copy(tmp_path / "x-test1.arff", tmp_path / "x-test2.arff")
    with pytest.raises(DataError, match=r"x-test2\.arff do not hold the same rows"):
        load(tmp_path)
    shutil.copy(tmp_path / "x-train1.arff", tmp_path / "x-train2.arff")
    with pytest.raises(DataError, match=r"x-test2\.arff has the same rows as .*x-test1"):
        load(tmp_path)


def test_a_whole_file_shows_that_the_last_fold_is_missing(tmp_path, data):
    write_folds(tmp_path, data, "x_fold-{n}.arff", [""])
    write_data(tmp_path / "x.arff", data)
    assert len(load(tmp_path, given=True)[0].folds) == 3
    (tmp_path / "x_fold-3.arff").unlink()
    with pytest.raises(DataError, match="has 45 rows, but its 2 folds have 30"):
        load(tmp_path, given=True)


def test_numbered_datasets_are_not_folds(tmp_path):
    stems = ["a-1-{}", "a-2-{}", "subset1-{}", "subset2-{}"]
    for seed, stem in enumerate(stems):
        for role, rows in [("train", slice(30)), ("test", slice(30, None))]:
            write_data(tmp_path / f"{stem.format(role)}.arff", toy(seed=seed)[rows])
    others = ["contest1", "contest2", "scaffold1", "scaffold2"]
    for name in others:
        write_data(tmp_path / f"{name}.arff", toy())
    assert [each.name for each in load(tmp_path)] == ["a-1", "a-2", *others, "subset1", "subset2"]


def test_side_files_are_not_datasets(tmp_path, data):
    write_data(tmp_path / "x.csv", data)
    for name in ["x-costs", "x-scores", "prices", "predictions-0", "x_predicted"]:
        (tmp_path / f"{name}.csv").write_text("a,b\n1,2\n")
    (tmp_path / "README.txt").write_text("2020\n")
    assert [each.name for each in load([DataSpec(tmp_path, labels=-4)])] == ["x"]
    write_data(tmp_path / "x.arff", data)
    write_data(tmp_path / "y.mat", toy(seed=1))
    shutil.copy(tmp_path / "x.arff", tmp_path / "x-scores.arff")
    shutil.copy(tmp_path / "x.csv", tmp_path / "stray.csv")
    (tmp_path / "settings.mat").write_text("no matrices")
    with pytest.warns(UserWarning, match=r"left out 'settings\.mat', 'stray\.csv'"):
        assert [each.files[0].name for each in load(tmp_path)] == ["x.arff", "y.mat"]


@pytest.mark.parametrize("kind", ["real", "binary"])
def test_shared_rows_are_found_in_any_form(kind):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(120, 40)) if kind == "real" else rng.random((120, 40)) < rng.random(40)
    Y, columns, rows = rng.random((120, 5)) < 0.4, rng.permutation(40), rng.permutation(60)
    whole, others = (Dataset.from_arrays(X[part], Y[part]) for part in (slice(60), slice(60, 120)))
    anonymous = [f"f{column}" for column in range(40)]
    copies = [
        whole[rows[:20]],
        Dataset.from_arrays(X[:20, columns], Y[:20], feature_names=[f"x{c}" for c in columns]),
        Dataset.from_arrays(X[:20].astype("f4"), Y[:20, :2], feature_names=anonymous),
        Dataset.from_arrays(X[rows][:, columns], Y[rows], feature_names=anonymous),
        Dataset.from_arrays(X[:60] * 3.0 + 1, Y[:60]),
    ]
    for copy in copies:
        found = list(overlaps([whole, replace(copy, name="copy"), others]))
        assert found == [f"{len(copy)} of the {len(copy)} rows of copy are also in data"]


def test_published_copies_with_other_features_are_found(shared):
    names = ["emotions/emotions.arff", "meka/Music.arff", "genbase/genbase.arff"]
    datasets = [read_data(shared / "data" / name) for name in names]
    datasets.append(replace(read_data(shared / "data/matlab/genbase.mat", part="all"), name="mat"))
    found = [note.split(" equally")[0] for note in overlaps(datasets, by_labels=True)]
    assert found == ["Music has the label sets of emotions", "mat has the label sets of genbase"]


def test_rows_that_agree_by_chance_are_not_reported():
    rng = np.random.default_rng(2)
    for width in range(1, 12):
        pair = [Dataset.from_arrays(*rng.integers(2, size=(2, n, width))) for n in (100, 400)]
        assert list(overlaps(pair, by_labels=True)) == []


def test_shared_rows_are_in_the_notes_and_reports(tmp_path, data):
    words = "30 of the 30 rows of part are also in toy. They are not independent"
    with pytest.warns(UserWarning, match=words):
        compare([data, DataSpec(data[:30], name="part")], "frequent-set", folds=2, folder=tmp_path)
    stored = Results.load(tmp_path)
    assert stored.notes()[0].startswith(words)
    written = stored.write_reports(tmp_path, "hamming_loss")
    assert words in (tmp_path / "report.html").read_text("utf-8")
    for number, path in enumerate(written):  # each would be refused before any fit
        (other := tmp_path / f"other{number}").mkdir()
        (other / path.name).write_text("mine")
        with pytest.raises(OptionError, match=path.name):
            Study([data], "br").check_reports(other)


@pytest.mark.parametrize("given", [False, True])
def test_a_test_file_that_is_the_training_file_is_warned_of(shared, given):
    with pytest.warns(UserWarning, match="rows of the test part are also in the training part"):
        load(shared / "data" / "hierarchical", given=given)
