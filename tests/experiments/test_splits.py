from dataclasses import replace

import numpy as np
import pytest
from experiments.support import load, plan, toy

from glebridge import Dataset, GlebridgeWarning, compare, read_arff, write_arff
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec, Study, StudySpec

pytestmark = pytest.mark.usefixtures("fits_here")


def splits(data, kind, folds=None, repeats=1, test_size=None, seed=0):
    (loaded,) = load([data], given=kind == "given")
    spec = StudySpec(split=kind, folds=folds, repeats=repeats, test_size=test_size, seed=seed)
    return list(spec.splitting.splits(loaded))


@pytest.mark.parametrize("kind", ["kfold", "stratified", "ordered"])
@pytest.mark.parametrize("n_labels", [1, 4])
def test_each_repeat_tests_every_row_once(kind, n_labels):
    made = splits(toy(n_labels=n_labels), kind, folds=4, repeats=2)
    for repeat in (made[:4], made[4:]):
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(45))
    assert all(sorted([*split.train, *split.test]) == list(range(45)) for split in made)
    assert np.array_equal(made[0].test, made[4].test) == (kind == "ordered")
    assert len({split.seed for split in made}) == 8


def test_stratified_folds_share_a_rare_label_evenly():
    Y = np.zeros((60, 2))
    Y[:5, 0], Y[20:50, 1] = 1, 1
    data = Dataset.from_arrays(np.arange(60.0)[:, None], Y)
    for split in splits(data, "stratified", folds=5, repeats=3):
        assert Y[split.test].sum(axis=0).tolist() == [1, 6]


def test_holdout_and_given_splits(data):
    first, second = splits(data, "holdout", repeats=2, test_size=0.2)
    assert (len(first.train), len(first.test)) == (36, 9)
    assert not np.array_equal(first.test, second.test)
    (given,) = splits((data[:30], data[30:]), "given")
    assert given.test.tolist() == list(range(30, 45))


def test_a_cell_does_not_depend_on_the_rest_of_the_study(data):
    alone = plan([data], ["gle"]).manifest.cells
    among = plan([toy("other", seed=1), data], ["br", "gle"], repeats=3).manifest.cells
    assert set(alone) < set(among)
    assert len({(cell.repeat, cell.fold, cell.seed) for cell in among}) == 6
    reseeded = plan([data], ["gle"], seed=1).manifest.cells
    assert not {cell.split for cell in alone} & {cell.split for cell in reseeded}


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"split": "loo"}, "split must be one of"),
        ({"folds": 1}, "folds must be a whole number, 2 or more"),
        ({"repeats": 0}, "repeats must be"),
        ({"seed": None}, "seed must be"),
        ({"split": "given", "folds": 3}, "has no folds"),
        ({"test_size": 0.2}, "belongs to split 'holdout'"),
        ({"split": "holdout", "test_size": 20}, "between 0 and 1"),
        ({"time_limit": 0}, "time_limit must be a number above 0"),
        ({"metrics": ["f2"]}, "unknown metric"),
    ],
)
def test_a_bad_design_is_refused(data, design, message):
    with pytest.raises(OptionError, match=message):
        Study([data], ["br"], **design)


def test_folds_that_cannot_be_scored_are_refused(data):
    with pytest.raises(DataError, match="45 rows, too few for 50 folds"):
        splits(data, "kfold", folds=50)
    unknown = data.with_labels(np.full(data.Y.shape, np.nan))
    with pytest.raises(DataError, match="no test row with known labels"):
        splits((data, unknown), "given")


@pytest.mark.parametrize("style", ["meka", "mulan"])
def test_exported_folds_read_back_with_their_counts_and_weights(tmp_path, style):
    data = replace(toy(counts=True), weights=np.arange(1.0, 46))
    paths = Study([data], folds=3, seed=4).export_folds(tmp_path, style=style)
    assert len(paths) == 6
    split = splits(data, "kfold", folds=3, seed=4)[2]
    for role, rows in [("train", split.train), ("test", split.test)]:
        stem = tmp_path / f"toy-0-2-{role}"
        part = read_arff(f"{stem}.arff", counts=f"{stem}-counts.csv")
        for name in ("X", "Y", "weights", "counts"):
            assert np.array_equal(getattr(part, name), getattr(data, name)[rows])


def test_exporting_fewer_splits_into_a_used_folder_names_the_files_left_over(tmp_path, recwarn):
    def export(folds):
        Study([toy()], folds=folds).export_folds(tmp_path)
        compare([toy()], ["all-labels"], folds=folds).export_predictions(tmp_path, fold=folds - 1)
        return [str(recwarn.pop(GlebridgeWarning).message) for _ in list(recwarn)]

    (tmp_path / "toy-2-0-9-test.arff").touch()  # of a dataset named toy-2
    assert export(3) == []
    folds, predictions = export(2)
    assert "holds 'toy-0-2-test.arff', 'toy-0-2-train.arff', of splits" in folds
    assert "holds 'toy-0-2-scores.arff', 'toy-0-2.arff', of splits" in predictions


def test_exporting_never_overwrites_an_input(tmp_path, data):
    (path, _) = write_arff(tmp_path / "toy-0-1-test.arff", data)
    with pytest.raises(OptionError, match="never overwritten"):
        Study([DataSpec(path, name="toy")]).export_folds(tmp_path)
    assert len(read_arff(path)) == 45
