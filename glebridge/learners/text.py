"""Learning from string columns in any script: TF-IDF of words, word pairs and letter n-grams.

How a text is cut up is part of the meaning of a model file, so a change needs a new `Style`.
"""

import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count, pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from glebridge._arrays import Floats, Ints, Matrix
from glebridge.data import Attribute, Dataset, Header
from glebridge.errors import DataError

# Long texts have words enough, and get pairs and letters only in scripts without spaces. "plain"
# is what stored models may have: words alone, which end at a combining mark.
Style = Literal["short", "long", "plain"]

_LONG = 400  # characters, on average
_MOST_WORDS = {"short": 50_000, "long": 20_000}  # of one column; those in most rows are kept
_MOST_PAIRS = _MOST_LETTERS = 50_000
_LETTERS = range(2, 6)
_LETTER_WEIGHT = 0.45  # a word has many n-grams, which together count about as much as it does
_HAN = re.compile("([\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])")
# Thai, Lao, Tibetan, Myanmar, Khmer and kana, in which a run of letters may be a whole phrase.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff]")
# Soft hyphens, joiners, marks of direction and variation selectors.
_INVISIBLE = re.compile("[\u00ad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_GAP = "\ua66e"  # a letter that is all but unused: as a word it parts a pair, and adds no term


def _words(cells: Iterable[str | None], style: Style) -> Iterable[list[str]]:
    """Each row's words. A Chinese character is one, and in short texts so is any other sign."""
    texts = [text or "" for text in cells]
    if style == "plain":
        return (re.findall(r"\w+", text.lower()) for text in texts)
    texts = [text.lower() if text.isascii() else _folded(text) for text in texts]
    signs = set().union(*(text for text in texts if not text.isascii()))
    marks = "".join(sorted(sign for sign in signs if unicodedata.category(sign)[0] == "M"))
    word = re.compile(rf"[\w{marks}]+|\S" if style == "short" else rf"[\w{marks}]+")
    return map(word.findall, texts)


def _folded(text: str) -> str:
    """One spelling for all that look alike, and a space around each Chinese character."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return " ".join(_HAN.split(text.replace("\u200b", " ")))


def _letters(word: str) -> list[str]:
    """The parts of a word, in which a space stands for its start or its end."""
    padded = f" {word} "
    sizes = _LETTERS[: len(word)] if len(word) > 1 else ()
    return [padded[at : at + size] for size in sizes for at in range(len(padded) - size + 1)]


def _starred(part: str) -> str:
    """Such as `goo*`, `*oo*` or `*ood`."""
    return f"*{part}*".removeprefix("* ").removesuffix(" *")


def _numbered(lists: Iterable[list[str]]) -> tuple[Ints, Ints, list[str]]:
    """For each item the list that it is in and its number, and the items that the numbers mean."""
    known: dict[str, int] = defaultdict(count().__next__)
    numbers, sizes = array("q"), []
    for items in lists:
        numbers.extend(map(known.__getitem__, items))
        sizes.append(len(items))
    return np.repeat(np.arange(len(sizes)), sizes), np.asarray(numbers), list(known)


def _table(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _counts(data: Dataset, column: str, style: Style) -> Iterator[tuple[Matrix, list[str]]]:
    """The counts and the names of the words, of the pairs, and of the letter n-grams."""
    rows, numbers, words = _numbered(_words(data.text[column], style))
    counts = _table(rows, numbers, (len(data), len(words)))
    yield counts, words
    if style == "plain":
        return
    pairs = np.array([style == "short" or bool(_HAN.match(word)) for word in words], bool)[numbers]
    first = np.flatnonzero((rows[1:] == rows[:-1]) & pairs[1:] & pairs[:-1])
    index, codes = pd.factorize(numbers[first] * len(words) + numbers[first + 1])
    ends = (each.tolist() for each in np.divmod(codes, len(words)))
    names = [f"{words[a]} {words[b]}" for a, b in zip(*ends, strict=True)]
    yield _table(rows[first], index, (len(data), len(names))), names
    # Each distinct word is cut up once.
    cut = (_letters(word) if style == "short" or _UNSPACED.search(word) else [] for word in words)
    owners, numbers, parts = _numbered(cut)
    yield counts @ _table(owners, numbers, (len(words), len(parts))), list(map(_starred, parts))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms of one column in the training rows, and their inverse document frequencies.

    A term is a word such as `good`, a pair such as `very good`, or a part such as `goo*`.
    """

    column: str
    words: list[str]  # the terms
    idf: Floats
    style: Style

    @classmethod
    def fit(cls, data: Dataset, column: str, few_terms: bool = False) -> Self:
        """With `few_terms`, short texts get no more terms than long ones."""
        texts = [text for text in data.text[column] if text]
        is_long = sum(map(len, texts)) > _LONG * len(texts)
        style: Style = "long" if is_long or few_terms else "short"
        # For each kind of term: the most to keep, the fewest rows to be in, and its weight.
        kinds = (_MOST_WORDS[style], 1, 1), (_MOST_PAIRS, 2, 1), (_MOST_LETTERS, 2, _LETTER_WEIGHT)
        terms, idf = [], []
        for (counts, names), (most, fewest, weight) in zip(
            _counts(data, column, style), kinds, strict=True
        ):
            n_rows = counts.getnnz(axis=0)
            kept = sorted(np.flatnonzero(n_rows >= fewest).tolist(), key=names.__getitem__)
            # Without spaces, a word that only one row has may be that row's whole text.
            kept = [at for at in kept if not _UNSPACED.search(names[at]) or n_rows[at] > 1]
            best = np.array(kept, int)[np.argsort(-n_rows[kept], kind="stable")[:most]]
            terms += [names[place] for place in best.tolist()]
            idf.append(weight * (1 + np.log((1 + len(data)) / (1 + n_rows[best]))))
        if not terms:
            raise DataError(
                f"{data.source or data.name}: the text feature {column!r} has no word in any "
                "training row"
            )
        return cls(column, terms, np.concatenate(idf), style)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.words)}

    def __call__(self, data: Dataset) -> Matrix:
        """Rows of length 1, or empty ones for texts without a known term."""
        X: Any = 0
        for counts, names in _counts(data, self.column, self.style):
            places = np.array([self._places.get(name, -1) for name in names], dtype=int)
            known = np.flatnonzero(places >= 0)
            X = X + counts @ _table(known, places[known], (len(names), len(self.words)))
        X.sort_indices()
        X.data = (1 + np.log(X.data, dtype=float)) * self.idf[X.indices]
        return normalize(X, copy=False) if len(data) else X

    def _is_phrase(self, word: str) -> bool:
        """Whether it may be several words without spaces, so that its parts tell more."""
        return self.style != "plain" and len(word) > _LETTERS[-1] and bool(_UNSPACED.search(word))

    def readable(self, weights: Floats) -> pd.Series:
        """What each word, pair, and part in a script without spaces adds, times its spread.

        A word adds through its own term and those of its parts. The spread is the root of the share
        of rows that have the term. Without it, every misspelling would come before the word itself.
        """
        terms, column = pd.Series(self.words, dtype=object), self.column
        is_pair = terms.str.contains(" ")
        is_part = terms.str.contains(r".\*|\*.") & ~is_pair
        is_word = ~is_pair & ~is_part & ~terms.map(self._is_phrase)
        words, sums = terms[is_word], weights.astype(float)
        if len(words):
            X = self(Dataset.from_frame(pd.DataFrame({column: words}), [], text_features=[column]))
            own = np.ravel(X[np.arange(len(words)), words.index])  # by how much a row shrank
            sums[words.index] = X @ weights / np.where(own > 0, own, np.inf)
        sums *= self.idf * np.exp((1 - self.idf / np.where(is_part, _LETTER_WEIGHT, 1)) / 2)
        is_shown = is_word | is_pair | (is_part & terms.str.contains(_UNSPACED))
        return pd.Series(sums[is_shown], terms[is_shown].map(_as_written).to_numpy())

    def without_each(self, text: str | None, most: int) -> Iterator[tuple[str, str]]:
        """A text's most frequent words, pairs and parts of phrases, each with the text without it.

        A pair's words stay, but apart.
        """
        (words,) = _words([text], self.style)
        known, line = self._places, f" {' '.join(words)} "
        for word in _commonest((word for word in words if not self._is_phrase(word)), most):
            yield word, " ".join(other for other in words if other != word)
        for pair in _commonest(filter(known.__contains__, map(" ".join, pairwise(words))), most):
            first, second = map(re.escape, pair.split(" "))
            yield _as_written(pair), re.sub(f"(?<= {first} )(?={second} )", f"{_GAP} ", line)
        parts = (part for word in filter(self._is_phrase, words) for part in _letters(word))
        for part in _commonest((part for part in parts if _starred(part) in known), most):
            yield _starred(part), line.replace(part, " ")


def _commonest(items: Iterable[str], most: int) -> list[str]:
    return [item for item, _ in Counter(items).most_common(most)]


def _as_written(term: str) -> str:
    """A pair of Chinese characters has no space."""
    return term[::2] if term[1:-1] == " " and all(map(_HAN.match, term[::2])) else term


@lru_cache(maxsize=1)  # or naming the terms would take far longer than predicting a row
def _attributes(
    own: tuple[Attribute, ...], vocabularies: tuple[Vocabulary, ...]
) -> tuple[Attribute, ...]:
    mark = ":"
    while any(f"{each.column}{mark}" in taken.name for each in vocabularies for taken in own):
        mark += ":"
    terms = (f"{each.column}{mark}{word}" for each in vocabularies for word in each.words)
    return Header("", (*own, *map(Attribute, terms)), ()).attributes  # which indexes them


def with_words(data: Dataset, vocabularies: Sequence[Vocabulary]) -> Dataset:
    """The same rows, with a numeric feature for each term after the other features."""
    if not vocabularies:
        return data
    attributes = _attributes(data.header.attributes, tuple(vocabularies))
    header = replace(data.header, attributes=attributes, text_features=())
    parts = [sparse.csr_matrix(data.X), *(each(data) for each in vocabularies)]
    return replace(data, header=header, X=sparse.hstack(parts, format="csr"))
