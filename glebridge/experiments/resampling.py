"""Changing a fold's training rows: hiding labels, oversampling, and making inner folds."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from sklearn.model_selection import KFold, ShuffleSplit

from glebridge._arrays import Bools, Floats, Ints, repeat_groups
from glebridge._checks import number
from glebridge.data import Dataset, telling_apart
from glebridge.errors import Option, OptionError

Shares = float | dict[str, float]


def checked_shares(given: object) -> Shares | None:
    """The study's `hide_labels`, or None if it hides nothing."""
    if isinstance(given, Mapping):
        shares = {str(k): number(f"hide_labels[{k!r}]", v, least=0) for k, v in given.items()}
        for name in (name for name in shares if shares[name] > 1):
            raise OptionError(f"hide_labels[{name!r}] is a share, 0 to 1; got {shares[name]:g}")
        return shares or None
    share = 0 if given is None else number(Option("hide_labels"), given, least=0)
    if share >= 1:
        raise OptionError(
            Option("hide_labels") + f" is a share below 1, such as 0.3; got {share:g}"
        )
    return share or None


def entries_to_hide(Y: Floats, label_names: list[str], shares: Shares, seed: int) -> Bools:
    """For each label, its share of the known entries. A larger share hides the same and more."""
    rng, hidden = np.random.RandomState(seed), np.zeros(Y.shape, dtype=bool)
    for label, name in enumerate(label_names):
        share = shares.get(name, 0) if isinstance(shares, dict) else shares
        known = rng.permutation(np.flatnonzero(~np.isnan(Y[:, label])))
        hidden[known[: round(share * len(known))], label] = True
    return hidden


def with_hidden(data: Dataset, hidden: Bools | None) -> Dataset:
    """The rows without these labels, and without the counts and costs that would tell them.

    Such a count becomes 0, and such a cost the mean of the label's others, or 1 if it has none.
    """
    if hidden is None:
        return data
    counts, costs = data.counts, data.costs
    if counts is not None:
        counts = np.where(hidden, 0, counts)
    if costs is not None:
        usual = np.ma.masked_array(costs, hidden).mean(axis=0).filled(1)
        costs = np.where(hidden, usual, costs)
    return replace(data, Y=np.where(hidden, np.nan, data.Y), counts=counts, costs=costs)


def rows_to_copy(Y: Floats, share: float, seed: int) -> Ints:
    """Multi-label random oversampling (ML-ROS): up to `share` × N rows, drawn with replacement.

    A label is rare while its imbalance ratio is above the mean ratio of the rows as given. The
    rare labels take turns to draw one of their rows. Frequencies are among the known entries.

    Charte, Rivera, del Jesus and Herrera, "Addressing imbalance in multilabel classification:
    Measures and random resampling algorithms", Neurocomputing 163, 2015.
    """
    Y = Y[:, (Y == 1).any(axis=0)]
    if not Y.size:
        return np.empty(0, dtype=int)
    true, known = Y == 1, ~np.isnan(Y)
    n_true, n_known = true.sum(axis=0), known.sum(axis=0)

    def ratios() -> Floats:
        return np.asarray((n_true / n_known).max() * n_known / n_true)

    limit = ratios().mean() * (1 + 1e-9)
    rare = np.flatnonzero(ratios() > limit)
    turns = [(label, np.flatnonzero(true[:, label])) for label in rare]
    rng, most = np.random.RandomState(seed), round(share * len(Y))
    copies: list[int] = []
    while turns and len(copies) < most:
        label, rows = turns.pop(0)
        if ratios()[label] > limit:
            copies.append(row := rows[rng.randint(len(rows))])
            n_true, n_known = n_true + true[row], n_known + known[row]
            turns.append((label, rows))
    return np.array(copies, dtype=int)


def inner_folds(
    train: Dataset, folds: int | float, seed: int, groups: Ints | None = None
) -> list[tuple[Ints, Ints]]:
    """Random (fitted, held-out) pairs of positions: so many, or below 1, one for that share.

    The rows of a group stay together, and without groups those with equal features.
    """
    n_folds = max(int(folds), 2)
    if groups is None:
        groups = repeat_groups(telling_apart(train))
    elif (groups := np.unique(groups, return_inverse=True)[1]).max() + 1 < n_folds:
        raise OptionError(f"the training rows have too few groups for tune_folds={n_folds}")
    if groups is None or groups.max() + 1 < n_folds:
        groups = np.arange(len(train))
    splitter = (
        ShuffleSplit(1, test_size=folds, random_state=seed)
        if folds < 1
        else KFold(folds, shuffle=True, random_state=seed)
    )
    splits = splitter.split(np.arange(groups.max() + 1))
    held_out = (np.isin(groups, chosen) for _, chosen in splits)
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]
