"""The features and words behind a label, in general and for one row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale
from sklearn.utils import gen_batches

from glebridge._arrays import Floats, Matrix
from glebridge.data import Dataset
from glebridge.learners.linear.model import LinearModel
from glebridge.learners.text import Vocabulary

_PENALTY = 0.1  # for each row; it shares a weight among features that say the same
_BLOCK_ROWS = 256
_MOST_WORDS = 500  # of one text, the most frequent; and as many pairs and parts


def linear_likeness(X: Matrix, chances: Floats) -> Floats:
    """The weights of a linear function that is close to the log odds of these rows."""
    odds = logit(chances.astype(float).clip(1e-3, 1 - 1e-3))
    X = scale(X, with_mean=False)
    return np.asarray(Ridge(_PENALTY * len(odds)).fit(X, odds).coef_)


def _word_name(word: str, column: str, n_columns: int) -> str:
    """A word needs its column's name only if the model has other columns."""
    return word if n_columns == 1 else f"{column}:{word}"


def readable(weights: Floats, names: list[Any], vocabularies: Sequence[Vocabulary]) -> pd.Series:
    """The weights by feature and word, in the place of a text's terms."""
    start, found = len(names), [pd.Series(weights[: len(names)], names, dtype=float)]
    for each in vocabularies:
        words = each.readable(weights[start : start + len(each.words)])
        n_columns, start = len(names) + len(vocabularies), start + len(each.words)
        found.append(words.rename(partial(_word_name, column=each.column, n_columns=n_columns)))
    return pd.Series(pd.concat(found))


def without_each(
    x: Matrix,
    names: list[Any],
    texts: Dataset | None,
    vocabularies: Sequence[Vocabulary],
    linear: LinearModel | None,
) -> Iterator[tuple[list[Any], Matrix | Dataset]]:
    """Some features or words of one row, and for each a copy of the row that lacks it.

    `x` has the row's checked features, which begin with `names`, and `texts` is the row as given.
    A lacking feature is a missing value, for which every model takes the usual one. A sparse row's
    zeros are usual, except in the mostly filled columns, which `linear` knows as those it centres.
    """
    columns = np.arange(len(names))
    if sparse.issparse(x) and texts is None:
        filled = columns[:0] if linear is None else np.flatnonzero(linear.inputs.centre)
        columns = np.union1d(x.indices, filled)
    for block in gen_batches(len(columns), _BLOCK_ROWS) if len(columns) else ():
        some = columns[block]
        rows = x[np.zeros(len(some), dtype=int)]
        rows = rows.tolil() if sparse.issparse(rows) else rows
        rows[np.arange(len(some)), some] = np.nan
        yield [names[each] for each in some], rows.tocsr() if sparse.issparse(rows) else rows
    if texts is None:
        return
    n_columns = len(names) + len(vocabularies)
    for each in vocabularies:
        if found := dict(each.without_each(texts.text[each.column][0], _MOST_WORDS)):
            copies, shorter = texts[[0] * len(found)], np.array([*found.values()], dtype=object)
            words = [_word_name(word, each.column, n_columns) for word in found]
            yield words, replace(copies, text={**copies.text, each.column: shorter})
