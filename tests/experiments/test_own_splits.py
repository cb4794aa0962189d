"""Splits from splitters, from lists of rows and by groups."""

import json

import numpy as np
import pandas as pd
import pytest
from experiments.support import load, toy
from hypothesis import given, settings, strategies as st
from sklearn import model_selection as sk

from glebridge import Dataset, write_arff
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec, Study, StudySpec, read_study
from glebridge.experiments.resampling import inner_folds

pytestmark = [
    pytest.mark.filterwarnings("ignore:The least populated class"),
    pytest.mark.usefixtures("fits_here"),
]

DATA, GROUPS = toy(), np.arange(45) % 9


def made(split, data=DATA, groups=None, folds=None, repeats=1, seed=0):
    """The splits, and the doubts about them."""
    (loaded,) = load([DataSpec(data, groups=groups)])
    splitting = StudySpec(split=split, folds=folds, repeats=repeats, seed=seed).splitting
    splitting.check_fits([loaded])
    splits = list(splitting.splits(loaded))
    return splits, list(splitting.doubts(loaded, splits))


def rows(split, **options):
    return [(list(each.train), list(each.test)) for each in made(split, **options)[0]]


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (sk.KFold(3), None),
        (sk.ShuffleSplit(2, random_state=4), None),
        (sk.TimeSeriesSplit(3), None),
        (sk.PredefinedSplit(GROUPS % 3 - 1), None),
        (sk.GroupKFold(4), GROUPS),
        (sk.GroupShuffleSplit(2, random_state=0), np.array(list("zyxabcmno"))[GROUPS]),
        (sk.LeaveOneGroupOut(), 20 - 2 * GROUPS),
    ],
)
def test_a_splitter_gives_what_it_gives_scikit_learn(cv, groups):
    expected = [(list(a), list(b)) for a, b in cv.split(DATA.X, DATA.Y, groups)]
    assert rows(cv, groups=groups) == expected
    assert rows(cv.split(DATA.X, DATA.Y, groups)) == expected
    assert made(cv, groups=groups)[1] == []


class Global:
    def split(self, X, y, groups=None):
        yield np.split(np.random.permutation(len(y)), [30])  # noqa: NPY002


class Wild:
    def split(self, X, y, groups=None):
        yield np.split(np.random.default_rng().permutation(len(y)), [30])


@pytest.mark.parametrize(
    "cv",
    [
        sk.KFold(3, shuffle=True),
        sk.StratifiedKFold(2, shuffle=True),
        "MultilabelStratifiedShuffleSplit n_splits=2 test_size=0.3",
        Global(),
    ],
)
def test_an_unseeded_splitter_follows_the_studys_seed(cv):
    twice = rows(cv, repeats=2)
    assert twice == rows(cv, repeats=2) != rows(cv, repeats=2, seed=1)
    assert twice[0] != twice[len(twice) // 2]
    assert getattr(cv, "random_state", None) is None
    assert made(cv)[1] == []


def test_a_generator_in_a_splitter_is_not_used_up_and_a_wild_one_is_noticed():
    cv = sk.ShuffleSplit(2, random_state=np.random.RandomState(0))
    assert rows(cv) == rows(cv)
    assert "other splits each time" in made(Wild())[1][0]


def test_folds_go_to_a_splitter_that_is_given_by_name():
    assert rows("KFold", folds=3) == rows(sk.KFold(3))


def test_a_group_is_one_however_its_number_is_written():
    written = [f"{each}.0 " if row % 2 else str(each) for row, each in enumerate(GROUPS)]
    assert rows("kfold", groups=written) == rows("kfold", groups=GROUPS)
    long = [f"{10**30 + int(each)}" for each in GROUPS]
    assert rows("kfold", groups=long) == rows("kfold", groups=GROUPS)


def test_a_repeated_splitter_numbers_its_repeats():
    splits = made(sk.RepeatedKFold(n_splits=2, n_repeats=2), repeats=2)[0]
    assert [(s.repeat, s.fold) for s in splits] == [(r, f) for r in range(4) for f in range(2)]


def test_every_form_of_rows(tmp_path):
    first, rest = list(range(5)), list(range(5, 45))
    (tmp_path / "rows.json").write_text(json.dumps({"toy": [first]}), "utf-8-sig")
    forms = [[first], (rest, first), [(range(5, 45), first)], {"train": rest}, [{"test": first}]]
    forms += [[np.arange(45) < 5], {"toy": [[rest, first]]}, tmp_path / "rows.json"]
    assert [rows(form) for form in forms] == [[(rest, first)]] * len(forms)
    assert rows([rest, first]) == [(first, rest), (rest, first)]
    write_arff(tmp_path / "toy.arff", DATA)
    (tmp_path / "study.toml").write_text('datasets = ["toy.arff"]\nsplit = "rows.json"')
    assert len(read_study(tmp_path / "study.toml").export_folds(tmp_path / "folds")) == 2


@pytest.mark.parametrize(
    ("split", "options", "message"),
    [
        ([[45]], {}, "no row 45; they count from 0 to 44"),
        ([[-1]], {}, "no row -1"),
        ([[0.5]], {}, "whole numbers"),
        ([[True, False]], {}, "a mask needs 45 values"),
        ([[1, 1]], {}, "listed twice"),
        ([([0, 1], [1, 2])], {}, "row 1 is both"),
        ([[]], {}, "no test row"),
        ([range(45)], {}, "no training row"),
        ([], {}, "gives none"),
        ([0, 1, 0], {}, "a list with the test rows of each fold"),
        (5, {}, "give folds"),
        (sk.KFold, {}, "not its class"),
        (sk.KFold(3), {"folds": 3}, "its own number of folds"),
        (sk.KFold(50), {}, "cannot split toy"),
        (sk.LeavePOut(9), {}, "1 to 10,000 splits"),
        (sk.KFold(3), {"groups": GROUPS}, "KFold ignores groups"),
        ("GroupKfold", {}, "nearest name is 'GroupKFold'"),
        ("KFold splits=3", {}, "splits"),
        ({"toi": [[0]]}, {}, "did you mean 'toy'"),
        ("kfold", {"groups": GROUPS % 3}, "3 groups, too few for 5 folds"),
        ("kfold", {"groups": GROUPS[1:]}, "needs as many values"),
        ("kfold", {"groups": [*GROUPS[1:], None]}, "row 45 has no group"),
        ("kfold", {"groups": "site"}, "no column 'site'"),
        ("kfold", {"groups": DATA.label_names[0]}, "is a label"),
    ],
)
def test_bad_splits_are_refused(split, options, message):
    with pytest.raises((DataError, OptionError), match=message):
        made(split, **options)


def test_rows_are_not_taken_for_another_datasets():
    with pytest.raises(OptionError, match="datasets of different sizes"):
        Study([DATA, toy("other", n_rows=50)], "br", split=[[0]]).run()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 11), min_size=39, max_size=39), st.integers(0, 99))
def test_no_group_is_on_both_sides_of_a_split_or_an_inner_fold(drawn, seed):
    groups = np.array([*drawn, *range(6)])
    for kind, folds in [("kfold", 3), ("stratified", 3), ("ordered", 3), ("holdout", None)]:
        splits = made(kind, groups=groups, folds=folds, seed=seed)[0]
        for split in splits:
            assert not set(groups[split.train]) & set(groups[split.test])
            own = groups[split.train]
            for fitted, held in inner_folds(DATA[split.train], 2, seed, split.groups):
                assert not set(own[fitted]) & set(own[held])
        assert folds is None or sorted(np.concatenate([s.test for s in splits])) == [*range(45)]


@pytest.mark.parametrize("ids", [GROUPS, pd.Categorical([f"p{each}" for each in GROUPS])])
def test_a_group_column_is_no_feature_and_a_copy_of_it_is_noticed(ids, tmp_path):
    frame = DATA.to_frame().assign(patient=ids)
    data = Dataset.from_frame(frame, labels=DATA.label_names, name="toy")
    frame.to_csv(tmp_path / "toy.csv", index=False)
    files = [write_arff(tmp_path / "toy.arff", data)[0], tmp_path / "toy.csv"]
    specs = [DataSpec(file, labels=DATA.label_names, groups="patient") for file in files]
    for spec in [DataSpec(data, groups="patient"), *specs]:
        (loaded,) = load([spec])
        assert loaded.rows.feature_names == DATA.feature_names
        assert np.allclose(loaded.rows.X, DATA.X)
        assert list(loaded.groups) == list(GROUPS)
    assert "can tell each row's group from 'patient'" in made("kfold", data, GROUPS)[1][0]


def test_doubtful_groups_are_noted():
    twice = DATA[np.arange(45) % 15]
    splits, doubts = made(sk.GroupKFold(3), twice)
    assert "no groups were given" in doubts[0]
    assert not any(set(split.train % 15) & set(split.test % 15) for split in splits)


def test_text_features_outlast_every_selection():
    frame = DATA.to_frame().assign(body=[f"word{row}" for row in range(45)], site=GROUPS)
    data = Dataset.from_frame(frame, labels=DATA.label_names, text_features=["body"])
    (loaded,) = load([DataSpec(data, keep_labels=2, groups="site")])
    split = next(StudySpec(folds=3, hide_labels=0.2).splitting.splits(loaded)).shrunk(0.5)
    train = split.training_rows(loaded.rows)
    assert train.header.text_features == ("body",)
    assert list(train.text["body"]) == [f"word{row}" for row in split.train]
    assert len(train.label_names) == 2
