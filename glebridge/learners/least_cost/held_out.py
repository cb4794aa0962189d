"""Rows with chances from a model that did not learn from them, and what those tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge.data import Dataset, is_id_name
from glebridge.errors import DataError
from glebridge.learners.least_cost.promises import Evidence
from glebridge.learners.training import TrainingSet

RowNames = dict[str, NDArray[np.str_]]  # "id" and "text", as far as the rows have them

_SHOWN_LETTERS = 80
_LONGEST_ID = 200
_CODE = re.compile("[!-~]{0,64}")  # ASCII, since notes in Chinese or Thai have no spaces either


def row_names(rows: Dataset | Matrix, id_columns: Sequence[str] = ()) -> RowNames:
    """Each row's ID and the start of its text, by which people know it."""
    found: dict[str, Any] = {}
    if isinstance(rows, Dataset):
        texts = rows.header.text_features
        others = [name for name in rows.text if name not in texts]
        ids = [name for name in others if is_id_name(name)]
        ids += [name for name in others if _are_codes(rows.text[name])]
        for key, columns in {"id": id_columns or ids[:1], "text": texts}.items():
            if columns:
                cells = zip(*(rows.text[name] for name in columns), strict=True)
                found[key] = [" | ".join(filter(None, row)) for row in cells]
    elif isinstance(rows, pd.DataFrame) and not rows.index.equals(pd.RangeIndex(len(rows))):
        found["id"] = map(str, rows.index)
    if "text" in found:
        found["text"] = map(_shortened, found["text"])
    return {key: np.array([name[:_LONGEST_ID] for name in found[key]], str) for key in found}


def _are_codes(cells: NDArray[Any]) -> bool:
    """Whether a column tells the rows apart, and is no prose for a model's file to give away."""
    return all(_CODE.fullmatch(cell or "") for cell in cells) and pd.Index(cells).is_unique


def _shortened(text: str) -> str:
    line = " ".join(text[: 4 * _SHOWN_LETTERS].split())
    return line if len(line) <= _SHOWN_LETTERS else line[: _SHOWN_LETTERS - 3] + "..."


def with_names(table: pd.DataFrame, names: RowNames) -> pd.DataFrame:
    """A table that has the column `row`, with those rows' names as further columns."""
    return table.assign(**{key: each[table.row.to_numpy(int)] for key, each in names.items()})


@dataclass(frozen=True, eq=False)
class HeldOutRows:
    """Their chances, and the labels that they were given."""

    chances: Floats  # (N, K), in single precision
    Y: Bools
    known: Bools
    weights: Floats  # (N,); 0 for a row that promises do not rest on
    groups: Ints
    names: RowNames

    @classmethod
    def of(cls, data: TrainingSet, chances: Floats, weights: Floats) -> Self:
        known = np.ones_like(data.Y) if data.known is None else data.known
        return cls(np.asarray(chances, np.float32), data.Y, known, weights, data.row_groups, {})

    def as_given(self, data: TrainingSet, n_rows: int) -> Self:
        """From the rows of `data` to those that `fit` was given. An unused one has no known label.

        The first of some repeats keeps the weight of all.
        """
        assert data.positions is not None
        index, weights = np.full(n_rows, -1), np.zeros(n_rows)
        index[data.positions], weights[data.positions] = np.arange(len(data)), self.weights
        if data.merged is not None:
            used = np.flatnonzero(data.merged >= 0)
            index[used] = index[data.merged[used]]
        is_used = index >= 0
        Y, known = (table[index] & is_used[:, None] for table in (self.Y, self.known))
        groups = np.where(is_used, self.groups[index], -1)
        return type(self)(self.chances[index], Y, known, weights, groups, {})

    def in_random_groups(self, share: float, rng: np.random.Generator) -> Bools:
        """Which rows are in this share of the groups; at least one group is, and one is not."""
        groups = rng.permutation(np.unique(self.groups[self.groups >= 0]))
        if len(groups) < 2:
            raise DataError("there is only one usable row, so none can be set aside")
        return np.isin(
            self.groups, groups[: np.clip(round(share * len(groups)), 1, len(groups) - 1)]
        )

    def evidence(self) -> Evidence:
        return Evidence.of(self.chances, self.Y, self.known, self.weights, self.groups)

    def doubtful(self, n: int | None, labels: list[Any]) -> pd.DataFrame:
        """The n entries whose given value is least likely, or all where that is below ½."""
        belief = np.where(self.Y, self.chances, 1 - self.chances.astype(float))
        cells = np.flatnonzero(self.known & (belief < 0.5) if n is None else self.known)
        cells = cells[np.argsort(belief.ravel()[cells], kind="stable")[:n]]
        rows, columns = np.unravel_index(cells, belief.shape)
        table = {
            "row": rows,
            "label": [labels[column] for column in columns],
            "given": self.Y[rows, columns].astype(int),
            "chance": self.chances[rows, columns].astype(float),
        }
        return with_names(pd.DataFrame(table), self.names)
