"""Keeping scores and predictions consistent with a hierarchy of labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import choice, is_auto
from glebridge.errors import OptionError
from glebridge.learners.training import TrainingSet
from glebridge.metrics import parent_columns

Hierarchy = bool | str | Mapping[Any, Any]


def parent_pairs(hierarchy: Hierarchy, data: TrainingSet) -> Ints:
    """The (child, parent) positions that a `hierarchy` option stands for, from the top down.

    "auto" leaves out a pair that the training rows contradict.
    """
    given: Any = hierarchy
    if not isinstance(hierarchy, Mapping):
        is_nested = data.header is not None and bool(data.header.label_parents)
        wanted = choice("hierarchy", hierarchy, (True, False), is_nested)
        if wanted and not is_nested:
            raise OptionError(
                "hierarchy=True needs a Dataset whose labels are nested, as in MULAN's XML; "
                "otherwise give a dict from each child to its parent"
            )
        given = data.header if wanted else ()
    found = parent_columns(given, data.Y.shape[1], data.label_names)
    pairs = np.array(found[::-1], dtype=int).reshape(-1, 2)
    if not (is_auto(hierarchy) and len(pairs)):
        return pairs
    absent = ~data.Y if data.known is None else ~data.Y & data.known
    return pairs[~(data.Y[:, pairs[:, 0]] & absent[:, pairs[:, 1]]).any(axis=0)]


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
