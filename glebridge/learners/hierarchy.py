"""Keeping scores and predictions consistent with a hierarchy of labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import choice, is_auto
from glebridge.data import Header
from glebridge.errors import OptionError
from glebridge.learners.training import TrainingSet
from glebridge.metrics import parent_columns

Hierarchy = bool | str | Mapping[Any, Any]


def parent_pairs(hierarchy: Hierarchy, data: TrainingSet) -> Ints:
    """The (child, parent) positions that a `hierarchy` option stands for, from the top down."""
    header, n_labels = data.header, data.Y.shape[1]
    if isinstance(hierarchy, Mapping):
        return _from_the_top(hierarchy, n_labels, data.label_names)
    wanted = choice("hierarchy", hierarchy, (True, False), True)
    if wanted and header is not None and header.label_parents:
        if is_auto(hierarchy):
            return kept_pairs(header, np.where(data.entry_weights > 0, data.Y, np.nan))
        return _from_the_top(header, n_labels, data.label_names)
    if wanted and not is_auto(hierarchy):
        raise OptionError(
            "hierarchy=True needs a Dataset whose labels are nested, as in MULAN's XML; "
            "otherwise give a dict from each child to its parent"
        )
    return np.empty((0, 2), dtype=int)


def _from_the_top(nesting: Any, n_labels: int, names: Sequence[Any] | None) -> Ints:
    return np.array(parent_columns(nesting, n_labels, names)[::-1], dtype=int).reshape(-1, 2)


def kept_pairs(header: Header, Y: Floats) -> Ints:
    """The header's `parent_pairs` that these labels, with NaN for unknown, never contradict."""
    pairs = _from_the_top(header if header.label_parents else (), Y.shape[1], header.label_names)
    return pairs[~(Y[:, pairs[:, 0]] > Y[:, pairs[:, 1]]).any(axis=0)]


def capped(scores: Floats, pairs: Ints) -> Floats:
    """Each label's score, lowered to just below its parent's if it is higher."""
    scores = np.array(scores) if len(pairs) else scores
    for child, parent in pairs:
        scores[:, child] = np.minimum(scores[:, child], np.nextafter(scores[:, parent], -np.inf))
    return scores


def without_orphans(chosen: Bools, pairs: Ints) -> Bools:
    """Drop the labels whose parent is missing. A row that has only those gets their ancestors."""
    if not len(pairs):
        return chosen
    fewer, more = np.array(chosen, dtype=bool), np.array(chosen, dtype=bool)
    for child, parent in pairs:
        fewer[:, child] &= fewer[:, parent]
    for child, parent in pairs[::-1]:
        more[:, parent] |= more[:, child]
    return np.where(fewer.any(axis=1, keepdims=True), fewer, more)
