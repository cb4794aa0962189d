"""The features and words behind a label, in general and for one row."""

import re
from collections import Counter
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
from glebridge.learners.text import Vocabulary

_PENALTY = 0.1  # for each row; it shares a weight among features that say the same
_BLOCK_ROWS = 256
_MOST_WORDS = 500  # of one text; the most frequent
# A character of a script without spaces, or else letters with their marks, up to a space or a sign.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w[\w\u0300-\u1dff]*|[^\w\s]")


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
        words = _word_weights(weights[start : start + len(each.words)], each)
        n_columns, start = len(names) + len(vocabularies), start + len(each.words)
        found.append(words.rename(partial(_word_name, column=each.column, n_columns=n_columns)))
    return pd.Series(pd.concat(found))


def _word_weights(weights: Floats, vocabulary: Vocabulary) -> pd.Series:
    """What each word adds through its own term and those of its parts, times its spread.

    The spread is the root of the share of rows that have the word. Without it, every misspelling
    would come before the word itself.
    """
    terms, column = pd.Series(vocabulary.words, dtype=object), vocabulary.column
    words = terms[~terms.str.contains(r" |.\*|\*.")]
    X = vocabulary(Dataset.from_frame(pd.DataFrame({column: words}), [], text_features=[column]))
    own = np.ravel(X[np.arange(len(words)), words.index])  # which tells by how much a row shrank
    idf = vocabulary.idf[words.index]
    sums = X @ weights * idf / np.where(own > 0, own, np.inf) * np.exp((1 - idf) / 2)
    return pd.Series(sums, words.to_numpy())


def without_each(
    x: Matrix, names: list[Any], texts: Dataset | None
) -> Iterator[tuple[list[Any], Matrix | Dataset]]:
    """Some features or words of one row, and for each a copy of the row that lacks it.

    `x` has the row's checked features, which begin with `names`, and `texts` is the row as given.
    A lacking feature is a missing value, for which every model takes the usual one.
    """
    is_sparse = sparse.issparse(x) and texts is None
    columns = x.indices if is_sparse else np.arange(len(names))
    for block in gen_batches(len(columns), _BLOCK_ROWS) if len(columns) else ():
        some = columns[block]
        rows = x[np.zeros(len(some), dtype=int)]
        rows = rows.tolil() if sparse.issparse(rows) else rows
        rows[np.arange(len(some)), some] = 0 if is_sparse else np.nan
        yield [names[each] for each in some], rows.tocsr() if sparse.issparse(rows) else rows
    if texts is not None:
        for column in (own := texts.header.text_features):
            yield from _without_each_word(texts, column, len(names) + len(own))


def _without_each_word(
    row: Dataset, column: str, n_columns: int
) -> Iterator[tuple[list[str], Dataset]]:
    text = row.text[column][0] or ""

    def without(word: str) -> str:
        return _WORD.sub(lambda found: " " if found[0].lower() == word else found[0], text)

    counts = Counter(word.lower() for word in _WORD.findall(text))
    if words := [word for word, _ in counts.most_common(_MOST_WORDS)]:
        copies, shorter = row[[0] * len(words)], np.array(list(map(without, words)), dtype=object)
        names = [_word_name(word, column, n_columns) for word in words]
        yield names, replace(copies, text={**copies.text, column: shorter})
