"""Finding rows that two datasets share, and the rows of ready-made folds in their dataset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import bdtrc

from glebridge._arrays import Ints, Matrix, row_groups
from glebridge._wording import counted, warn
from glebridge.data import Dataset
from glebridge.errors import DataError, Notice

Divisions = Sequence[tuple[Ints, Ints]]  # each split's training and test rows
_Keys = NDArray[np.uint64]

_BY_CHANCE = 1e-4
_FEW_VALUES = 10
_FEW_ROWS = 30
_AS_PAIRS = "If these are separate splits, give each as a (train, test) pair with a name of its own"


class _Rows:
    """A number for each row's features, under each way of matching two datasets' columns."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.columns = {name: column for column, name in enumerate(data.encoded_names)}

    @cached_property
    def by_position(self) -> _Keys:
        return _keys(self.data.X, np.arange(self.data.shape[1]))

    def by_name(self, names: list[str]) -> _Keys:
        return _keys(self.data.X[:, [self.columns[name] for name in names]], np.arange(len(names)))

    @cached_property
    def by_values(self) -> _Keys | None:
        """For columns in any order. Rows of 0 and 1 would show only how many ones they have."""
        X = self.data.X
        if len(np.unique(X.data if self.data.is_sparse else X)) <= _FEW_VALUES:
            return None
        return _keys(X, np.zeros(X.shape[1], int))

    @cached_property
    def by_frequency(self) -> _Keys:
        """For all the same rows, with columns in any order."""
        return _keys(self.data.X, np.asarray((self.data.X != 0).sum(axis=0)).ravel())

    @cached_property
    def by_text(self) -> _Keys | None:
        if not (names := self.data.header.text_features):
            return None
        rows = zip(*(self.data.text[name] for name in names), strict=True)
        digests = (blake2b(ascii(sorted(map(str, row))).encode(), digest_size=8) for row in rows)
        return np.frombuffer(b"".join(each.digest() for each in digests), np.uint64)


def _keys(X: Matrix, marks: Ints) -> _Keys:
    """Sum a hash of each entry that is not 0 and its column's mark, in single precision."""
    with np.errstate(over="ignore"):
        X = sparse.csr_matrix(X, dtype=np.float32, copy=True)
    X.eliminate_zeros()
    bits = np.where(np.isnan(X.data), np.float32("nan"), X.data).view(np.uint32)
    mixed = bits.astype(np.uint64) | (marks.astype(np.uint64)[X.indices] << np.uint64(32))
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 1):  # as in SplitMix64
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(factor)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed, dtype=np.uint64)])
    return np.asarray(np.diff(sums[X.indptr]), np.uint64)


def _beyond_chance(small: _Keys, large: _Keys) -> int:
    """How many of the first are among the second, if most are and chance does not explain it.

    An unrelated row is among them about as often as one of them repeats (Good and Turing).
    """
    counts = np.unique(large, return_counts=True)[1]
    if len(counts) > 1 and np.array_equal(np.sort(small), np.sort(large)):
        return len(small)
    found, chance = int(np.isin(small, large).sum()), counts[counts > 1].sum() / len(large)
    is_most = found > len(small) * (1 + chance) / 2
    return found if is_most and bdtrc(found - 1, len(small), chance) < _BY_CHANCE else 0


def _shared(small: _Rows, large: _Rows) -> int:
    def views() -> Iterator[tuple[_Keys | None, _Keys | None]]:
        yield small.by_text, large.by_text
        names = [name for name in small.columns if name in large.columns]
        widths = len(small.columns), len(large.columns)
        if 2 * len(names) > max(widths):
            yield small.by_name(names), large.by_name(names)
        if widths[0] == widths[1] > 0:
            yield small.by_position, large.by_position
        if widths[0] == widths[1] > 0 and len(small.data) == len(large.data) >= _FEW_ROWS:
            yield small.by_frequency, large.by_frequency
        yield small.by_values, large.by_values

    if not len(small.data):
        return 0
    for ours, theirs in views():
        if ours is not None and theirs is not None and (found := _beyond_chance(ours, theirs)):
            return found
    sizes, others = ((each.data.Y == 1).sum(axis=1) for each in (small, large))
    is_telling = np.count_nonzero(np.diff(sizes)) >= _FEW_ROWS
    return len(sizes) if is_telling and np.array_equal(sizes, others) else 0  # a rescaled copy


def _has_same_label_sets(small: Dataset, large: Dataset) -> bool:
    """Whether label sets are as frequent in both, but for 1% of the rows, and that is telling."""
    if small.Y.shape[1] != large.Y.shape[1] or len(small) < 0.99 * len(large):
        return False
    ours, theirs = (np.sort(np.bincount(row_groups(each.Y)))[::-1] for each in (small, large))
    matched = sum(map(min, ours.tolist(), theirs.tolist()))
    return len(set(ours)) > _FEW_VALUES and bool(matched >= 0.99 * len(large))


def overlaps(datasets: Sequence[Dataset], *, by_labels: bool = False) -> Iterator[Notice]:
    """Say of each dataset that has most of its rows in another, which is no smaller, how many.

    `by_labels` also finds copies with other features. It would mistake stratified folds for those.
    """
    rows = sorted(map(_Rows, reversed(datasets)), key=lambda each: len(each.data))
    told = set()
    for small, large in combinations(rows, 2):
        one, other = small.data.name, large.data.name
        if small in told:
            continue
        if found := _shared(small, large):
            text = f"{found} of the {counted(len(small.data), 'row')} of {one} are also in {other}"
        elif by_labels and _has_same_label_sets(small.data, large.data):
            text = (
                f"{one} has the label sets of {other} equally often, so it seems to be the same "
                "rows with other features"
            )
        else:
            continue
        told.add(small)
        yield Notice(text).about([one]).about([other])  # while both are shown


def fold_positions(rows: Dataset, folds: Sequence[Sequence[Dataset]]) -> Divisions:
    """Find each fold's training and test rows among the first fold's, in their files' order.

    Equal rows take turns to be tested, so that each is tested once if the files allow it.
    """
    divisions: list[tuple[Ints, Ints]] = []
    tested, first = np.zeros(len(rows), int), " and ".join(map(_file, folds[0]))
    for train, test in folds:
        both = Dataset.concat([rows, train, test])
        groups = _identities(both, len(rows))
        ours, theirs = groups[: len(rows)], groups[len(rows) :]
        if not np.array_equal(np.sort(ours), np.sort(theirs)):
            raise DataError(
                f"{_file(train)} and {_file(test)} do not hold the same rows as {first}, so they "
                f"are not folds of one dataset: they have {len(theirs)} rows against {len(ours)}, "
                f"of which {np.isin(theirs, ours, invert=True).sum()} are new. {_AS_PAIRS}"
            )
        free = defaultdict(list)
        for row in np.argsort(tested, kind="stable")[::-1].tolist():
            free[ours[row]].append(row)
        test_rows, train_rows = (
            np.array([free[group].pop() for group in part], dtype=int)
            for part in (theirs[len(train) :], theirs[: len(train)])
        )
        for (_, earlier), (_, other) in zip(divisions, folds, strict=False):
            if tested[test_rows].any() and sorted(ours[earlier]) == sorted(ours[test_rows]):
                raise DataError(f"{_file(test)} has the same rows as {_file(other)}, another fold")
        tested[test_rows] += 1
        divisions.append((train_rows, test_rows))
    if tested.max() == 1 and not tested.all():
        raise DataError(
            f"{rows.name}: {(tested == 0).sum()} of {len(rows)} rows are in none of the "
            f"{len(folds)} test files, so a fold is missing. {_AS_PAIRS}"
        )
    if tested.max() > 1:
        warn(
            f"{rows.name}: {(tested > 1).sum()} of {len(rows)} rows are in several test files, so "
            "these are repeated splits and not the folds of one cross-validation"
        )
    return divisions


def _file(part: Dataset) -> str:
    return str(part.source or part.name)


def _identities(both: Dataset, n_first: int) -> Ints:
    """A number that equal rows share. Text that differs by file, as row numbers do, is ignored."""
    columns: list[Any] = [row_groups(both.X), both.Y, both.weights, both.counts]
    for name, values in both.text.items():
        seen: dict[object, int] = {}
        codes = np.array([seen.setdefault(value, len(seen)) for value in values])
        is_same = np.array_equal(np.sort(codes[:n_first]), np.sort(codes[n_first:]))
        columns += [codes] * (is_same or name in both.header.text_features)
    return row_groups(np.column_stack([each for each in columns if each is not None]))
