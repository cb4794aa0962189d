"""Dividing a dataset's rows into training and test rows, the same for every method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from sklearn.model_selection import KFold

from glebridge._arrays import Bools, Ints, row_groups
from glebridge._checks import choice, number, whole
from glebridge._study_options import StudyOptions
from glebridge._wording import counted, listed
from glebridge.data import Dataset, telling_apart
from glebridge.errors import DataError, Notice, Option, OptionError
from glebridge.experiments.data_spec import StoredRows, paired
from glebridge.experiments.groups import on_features_that_tell
from glebridge.experiments.loading import LoadedData, load_datasets
from glebridge.experiments.names import check_known
from glebridge.experiments.overlap import Divisions
from glebridge.experiments.resampling import Shares, checked_shares, entries_to_hide, with_hidden
from glebridge.experiments.splitters import OwnSplit, RowLists, Splitter, is_split_file, own_split
from glebridge.metrics import ScoringRules

FOLDED = ("kfold", "stratified", "ordered")
KINDS = (*FOLDED, "holdout", "given")
MIXED = "given or kfold"  # where only some datasets come with a split


def is_divided(data: LoadedData) -> bool:
    return data.n_train is not None or bool(data.folds)


def with_own_split(data: LoadedData) -> LoadedData:
    """Divided as it came, if it was joined from parts and has no groups to keep together."""
    if isinstance(data.spec, StoredRows):
        return replace(data, folds=data.spec.folds)
    if not data.parts or data.groups is not None or data.spec is None:
        return data
    if any(group and group.folds for _, group in paired([data.spec])):
        return load_datasets([data.spec], given=True)[0]
    n_train = data.parts[0][1]
    is_unlabelled = np.isnan(data.rows.Y[n_train:]).all()  # as the test file of a contest is
    return data if is_unlabelled else replace(data, n_train=n_train)


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions, and the seed of every method that is fitted on them.

    They ascend, except that ready-made folds and the user's own splits keep their order.
    """

    repeat: int
    fold: int
    train: Ints
    test: Ints
    seed: int
    hidden: Bools | None = None  # of the training rows' labels
    groups: Ints | None = None  # of the training rows
    n_unseen: int = 0  # the last labels, which are tags that only the test file has

    def training_rows(self, data: Dataset) -> Dataset:
        """As the methods get them."""
        return with_hidden(data[self.train], self.hidden)

    def test_rows(self, data: Dataset) -> Dataset:
        return data[self.test]

    def shrunk(self, size: float) -> "Split":
        """With a share of the training rows, or above 1 a number. A larger size only adds rows."""
        count = int(size) if size > 1 else max(1, round(size * len(self.train)))
        kept = np.sort(np.random.RandomState([self.seed, 1]).permutation(len(self.train))[:count])
        hidden = None if self.hidden is None else self.hidden[kept]
        groups = None if self.groups is None else self.groups[kept]
        return replace(self, train=self.train[kept], hidden=hidden, groups=groups)


@dataclass(frozen=True)
class Splitting:
    kind: str  # one of KINDS, MIXED, or else words for `own`
    folds: int
    repeats: int
    test_size: float | None
    seed: int
    hide_labels: Shares | None = None
    unknown_labels: str = "skip"  # how test rows are scored
    own: OwnSplit | dict[str, OwnSplit] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, options: StudyOptions) -> Self:
        """The split "auto" is random folds, for the datasets that come without one."""
        split, folds, test_size = options.split, options.folds, options.test_size
        if isinstance(split, str) and split == "auto":
            split = "kfold"
        is_ours = isinstance(split, str) and split in KINDS
        if isinstance(split, str) and not (is_ours or is_split_file(split)):  # a splitter's name
            sizes = {"n_splits": folds, "test_size": test_size}
            split += "".join(f" {key}={size}" for key, size in sizes.items() if size is not None)
            folds = test_size = None
        own = None if is_ours else own_split(split, KINDS)
        parts = own.values() if isinstance(own, dict) else [own or split]
        kind = " or ".join(dict.fromkeys(map(str, parts)))
        if kind not in FOLDED and folds is not None:
            lack = "its own number of folds" if own else "no folds; repeats makes more runs"
            raise OptionError(f"split {kind!r} has {lack}")
        if kind != "holdout" and test_size is not None:
            raise OptionError(
                Option("test_size") + f" belongs to split 'holdout', but the split is {kind!r}"
            )
        if kind == "holdout":
            test_size = number("test_size", 1 / 3 if test_size is None else test_size)
            if not 0 < test_size < 1:
                raise OptionError(
                    Option("test_size") + f" is a share between 0 and 1; got {test_size:g}"
                )
        n_folds = whole("folds", 5 if folds is None else folds, least=2) if kind in FOLDED else 1
        return cls(
            kind,
            n_folds,
            whole("repeats", options.repeats),
            test_size,
            whole("seed", options.seed, least=0),
            checked_shares(options.hide_labels),
            choice("unknown_labels", options.unknown_labels, ("drop", "skip")),
            own,
        )

    def for_own_splits(self, datasets: Sequence[LoadedData]) -> Self:
        """Named after what it does, if some of the datasets are divided already."""
        are_divided = [is_divided(data) for data in datasets]
        if all(are_divided):
            return replace(self, kind="given", folds=1)
        return replace(self, kind=MIXED) if any(are_divided) else self

    def stored(self) -> dict[str, Any]:
        """Plain data. A store has every split's rows, so it needs no splitter."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "own"}

    def check_fits(self, datasets: Sequence[LoadedData]) -> None:
        """Refuse names that no dataset has, and rows that are meant for another."""
        names = [data.name for data in datasets]
        if isinstance(self.hide_labels, dict):
            labels = dict.fromkeys(name for data in datasets for name in data.rows.label_names)
            for name in self.hide_labels:
                check_known("label for hide_labels named", name, labels)
        if isinstance(self.own, dict):
            for name in self.own:
                check_known("dataset for split named", name, names)
            if lacking := [name for name in names if name not in self.own]:
                raise OptionError(f"split says nothing of {listed(lacking)}")
        lacking_groups = [data for data in datasets if self._lacks_groups(data)]
        if lacking_groups and not any(map(_repeats_rows, lacking_groups)):
            raise OptionError(
                f"{lacking_groups[0].name}: {self._own(lacking_groups[0])} keeps groups together, "
                "but none were given, and no two rows are equal. Name a column in groups"
            )
        if isinstance(self.own, RowLists) and len({len(data.rows) for data in datasets}) > 1:
            raise OptionError(
                "one list of rows cannot split datasets of different sizes; give each its own, as "
                f"in split={{{names[0]!r}: [...], {names[1]!r}: [...]}}"
            )

    def splits(self, data: LoadedData) -> Iterator[Split]:
        weights = np.ones(len(data.rows)) if data.rows.weights is None else data.rows.weights
        rules = ScoringRules(unknown_labels=self.unknown_labels)
        scorable = (weights > 0) & rules.scored_rows(data.rows.Y)
        rounds = (each for repeat in range(self.repeats) for each in self._rounds(data, repeat))
        for repeat, divisions in enumerate(rounds):
            for fold, (train, test) in enumerate(divisions):
                if not len(train) or not scorable[test].any():
                    lack = "test row with known labels" if len(train) else "training row"
                    if len(train) and not np.isnan(data.rows.Y[test][weights[test] > 0]).all():
                        lack += Notice.naming(" only; {unknown_labels='skip'} scores known entries")
                    raise DataError(f"{data.name}: repeat {repeat}, fold {fold} has no " + lack)
                _check_groups_apart(data, train, test)
                hidden = None
                if self.hide_labels is not None:
                    labels, seed = data.rows.Y[train], self._seed(repeat, fold + 1, 0)
                    hidden = entries_to_hide(labels, data.rows.label_names, self.hide_labels, seed)
                groups = None if data.groups is None else data.groups[train]
                seed, n_unseen = self._seed(repeat, fold + 1), _count_unseen(data, train)
                yield Split(repeat, fold, train, test, seed, hidden, groups, n_unseen)

    def doubts(self, data: LoadedData, splits: Sequence[Split]) -> Iterator[str]:
        """What may be unintended about these splits."""
        own = self._own(data)
        if isinstance(own, Splitter) and self._lacks_groups(data):
            yield (
                f"{data.name}: no groups were given, so {type(own.cv).__name__} keeps only rows "
                "with equal features together. Name a column in groups"
            )
        if isinstance(own, Splitter) and not own.is_repeatable:
            again = [rows for divisions in self._rounds(data, 0) for rows, _ in divisions]
            if not all(map(np.array_equal, again, (split.train for split in splits))):
                yield (
                    f"{data.name}: {own} gives other splits each time, so a later run cannot reuse "
                    "these fits. Give it a seed, or an attribute random_state"
                )
        if data.groups is not None:
            yield from on_features_that_tell(data.rows, data.groups)

    def _lacks_groups(self, data: LoadedData) -> bool:
        own = self._own(data)
        return isinstance(own, Splitter) and bool(own.takes_groups) and data.groups is None

    def _own(self, data: LoadedData) -> OwnSplit | None:
        return self.own[data.name] if isinstance(self.own, dict) else self.own

    def _rounds(self, data: LoadedData, repeat: int) -> list[Divisions]:
        """The folds of this repeat, or of several if the splitter repeats by itself."""
        own, seed = self._own(data), self._seed(repeat, 0)
        if isinstance(own, RowLists):
            return [own.divisions(data.rows, repeat)]
        if own is None:
            return [data.folds or self._divisions(data, seed)]
        groups = data.groups
        if groups is not None and own.takes_groups is False:
            raise OptionError(
                f"{type(own.cv).__name__} ignores groups; use split 'kfold', or a splitter such "
                "as GroupKFold"
            )
        if groups is None and own.takes_groups:
            X = telling_apart(data.rows)
            groups = row_groups(X) if X.shape[1] else np.arange(len(data.rows))
        divisions = own.divisions(data.rows, groups, seed)
        size = -(-len(divisions) // own.repeats)
        return [divisions[start : start + size] for start in range(0, len(divisions), size)]

    def _divisions(self, data: LoadedData, seed: int) -> Divisions:
        """Where there are groups, each is dealt out as one row that has all its labels."""
        rows, Y = np.arange(len(data.rows)), data.rows.Y == 1
        if data.n_train is not None:
            return [(rows[: data.n_train], rows[data.n_train :])]
        units = rows
        if data.groups is not None:  # renumbered in the order of the rows, for split "ordered"
            firsts = np.unique(data.groups, return_index=True)[1]
            units, Y = firsts.argsort().argsort()[data.groups], np.zeros_like(Y[firsts])
            np.logical_or.at(Y, units, data.rows.Y == 1)
        if len(Y) < self.folds:
            size = counted(len(Y), "row" if data.groups is None else "group")
            raise DataError(f"{data.name} has {size}, too few for {counted(self.folds, 'fold')}")
        masks = (np.isin(units, tested) for tested in self._tested(Y, seed))
        return [(rows[~mask], rows[mask]) for mask in masks]

    def _seed(self, *place: int) -> int:
        return int(np.random.SeedSequence(self.seed, spawn_key=place).generate_state(1)[0] >> 1)

    def _tested(self, Y: Bools, seed: int) -> list[Ints]:
        if self.test_size is not None:
            # RandomState, unlike Generator, promises the same numbers in every NumPy release.
            order = np.random.RandomState(seed).permutation(len(Y))
            return [order[: round(self.test_size * len(Y))]]
        if self.kind == "stratified":
            splitter = MultilabelStratifiedKFold(self.folds, shuffle=True, random_state=seed)
            Y = np.tile(Y, 2) if Y.shape[1] == 1 else Y  # it refuses a single label
        elif self.kind == "ordered":
            splitter = KFold(self.folds)
        else:
            splitter = KFold(self.folds, shuffle=True, random_state=seed)
        return [test for _, test in splitter.split(Y, Y)]


def _repeats_rows(data: LoadedData) -> bool:
    X = telling_apart(data.rows)
    return bool(X.shape[1]) and int(row_groups(X).max()) + 1 < len(data.rows)


def _count_unseen(data: LoadedData, train: Ints) -> int:
    """A file of tags has a label for each tag in it, and those of the test file come after."""
    if isinstance(data.spec, StoredRows) and data.folds:
        return data.spec.n_unseen
    if data.n_train is None or "labels" not in data.rows.header.read_notes.undeclared:
        return 0
    seen = np.flatnonzero((data.rows.Y[train] == 1).any(axis=0))
    return int(data.rows.Y.shape[1] - 1 - seen[-1]) if len(seen) else 0


def _check_groups_apart(data: LoadedData, train: Ints, test: Ints) -> None:
    if data.groups is None:
        return
    if n := len(np.intersect1d(data.groups[train], data.groups[test])):
        raise DataError(
            f"{data.name}: a split has {counted(n, 'group')} in both of its parts, so methods "
            "would be tested on groups that they have learned from. Use split 'kfold', which "
            "keeps each group together"
        )
