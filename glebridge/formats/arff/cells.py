"""Turning the values of many rows into numbers at once."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import sparse

from glebridge._arrays import Floats, Matrix
from glebridge._wording import listed, shown
from glebridge.data import Attribute, Attributes, parse_number
from glebridge.formats.arff.grammar import MISSING, quote, unquote

_Converter = Callable[[list[str]], Floats]

_Positions: TypeAlias = NDArray[np.intp]

_WORD_BYTES = bytes(set(range(33, 127)) - set(b",%'\"{}"))
_IS_WORD = bytes(byte in _WORD_BYTES for byte in range(256))
_SPACED = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))

# Up to 15 digits and their power of ten are exact as floats, so one division rounds correctly.
_EXACT_DIGITS = 15
_LONGEST_DECIMAL = _EXACT_DIGITS + len("-.")
_POWERS = np.array([float(10**exponent) for exponent in range(_LONGEST_DECIMAL + 1)])

# A word of up to 8 bytes is compared as one integer. Longer ones become 0 and match nothing.
_KEY_MASKS = np.array([256**length - 1 for length in range(9)] + [0], dtype=np.uint64)
_NO_KEY = 2**64 - 1
_KEYED_VALUES = 8


class BadCell(Exception):
    """A token that its column does not allow, and its place among the tokens given."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


class CellReader:
    """Converts tokens, taking together all columns that have the same declaration.

    A string or date becomes its position in `strings`, where 0 is a missing or omitted value.
    """

    def __init__(self, attributes: Attributes) -> None:
        self.strings: list[str | None] = [None]
        self._attributes = attributes
        firsts, groups = attributes.groups
        self._converters = [self._converter(first) for first in firsts]
        self._group_of = groups.astype(np.min_scalar_type(len(firsts)))

    def convert(self, tokens: list[str], columns: NDArray[np.intp]) -> Floats:
        """Return the cell for each token, given the column it stands in."""
        try:
            return self._convert(tokens, columns)
        except KeyError:
            for position, (token, column) in enumerate(zip(tokens, columns, strict=True)):
                try:
                    self._converters[self._group_of[column]]([token])
                except KeyError:
                    raise BadCell(position, _cause(token, self._attributes[column])) from None
            raise

    def _convert(self, tokens: list[str], columns: NDArray[np.intp]) -> Floats:
        if len(self._converters) == 1:
            return self._converters[0](tokens)
        groups = self._group_of[columns]
        order = np.argsort(groups, kind="stable")
        grouped = np.fromiter(tokens, object, len(tokens))[order]
        cells, start = np.empty(len(tokens)), 0
        for group, end in enumerate(np.bincount(groups).cumsum().tolist()):
            if end > start:
                cells[order[start:end]] = self._converters[group](grouped[start:end].tolist())
            start = end
        return cells

    def _converter(self, attribute: Attribute) -> _Converter:
        if attribute.is_text:
            return self._store_strings
        return _NominalCodes(attribute.values).convert if attribute.values else _convert_numbers

    def _store_strings(self, tokens: list[str]) -> Floats:
        start = len(self.strings)
        self.strings.extend(None if token == MISSING else unquote(token) for token in tokens)
        return np.arange(start, len(self.strings), dtype=np.float64)


def out_of_order(columns: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark the sparse indices that do not rise within their row. `ends` starts with 0."""
    marks = np.zeros(len(columns) + 1, dtype=bool)
    marks[1:-1] = columns[1:] <= columns[:-1]
    marks[ends] = False
    return marks


class _NominalCodes(dict[str, float]):
    """The position of each token's value in the declaration, worked out once for each spelling."""

    def __init__(self, values: Sequence[str]) -> None:
        super().__init__({MISSING: math.nan})
        self._codes = {value: float(code) for code, value in enumerate(values)}

    def __missing__(self, token: str) -> float:
        code = self[token] = self._codes[unquote(token)]
        return code

    def convert(self, tokens: list[str]) -> Floats:
        return np.fromiter(map(self.__getitem__, tokens), np.float64, len(tokens))


def _convert_numbers(tokens: list[str]) -> Floats:
    # Python's float() also takes underscores and other scripts' digits, which are no ARFF numbers.
    joined = "".join(tokens)
    if joined.isascii() and "_" not in joined:
        plain = ["nan" if t == MISSING else t for t in tokens] if MISSING in joined else tokens
        try:
            return np.fromiter(map(float, plain), np.float64, len(tokens))
        except ValueError:
            pass
    return np.fromiter(map(_convert_number, tokens), np.float64, len(tokens))


def _convert_number(token: str) -> float:
    number = math.nan if token == MISSING else parse_number(unquote(token))
    if number is None:
        raise KeyError(token)
    return number


def _cause(token: str, attribute: Attribute) -> str:
    value, name = shown(unquote(token)), shown(attribute.name)
    if attribute.values:
        return f"{value} is not a value of column {name}, which declares {listed(attribute.values)}"
    return f"{value} in column {name} is not a number; write numbers like 1234.5, and ? if missing"


class Scanner:
    """The fast path, which reads a block of plain rows with array operations on its bytes.

    It takes only sound ASCII rows without quotes, comments or weights, and gives exactly what the
    general path gives. Any other block is left to that path, which also words the errors. It reads
    short decimals and each column's first few values itself; `reader` does the rest.
    """

    def __init__(self, attributes: Attributes, reader: CellReader) -> None:
        self._reader = reader
        self._width = len(attributes)
        self._is_numeric = attributes.each(lambda attribute: attribute.kind == "numeric")
        depth = min(_KEYED_VALUES, max(len(first.values) for first in attributes.groups[0]))

        def keys(attribute: Attribute) -> list[int]:
            return [*map(_key, attribute.values[:depth]), *[_NO_KEY] * depth][:depth]

        self._keys = attributes.each(keys, np.uint64).T.copy()

    def scan(self, rows: list[str]) -> Matrix | None:
        """Return the cells of these rows, or None if they need the general path."""
        content = "\n".join(["", *rows, " " * _LONGEST_DECIMAL]).encode(errors="surrogatepass")
        marks = content.translate(None, _WORD_BYTES + b", \t")[1:]
        is_sparse = marks == b"{}\n" * len(rows) and all(r[0] + r[-1] == "{}" for r in rows)
        if not is_sparse and marks != b"\n" * len(rows):
            return None
        is_word = np.frombuffer(content.translate(_IS_WORD), dtype=bool)
        edges = np.flatnonzero(is_word[1:] != is_word[:-1]) + 1
        starts, lengths = edges[::2], edges[1::2] - edges[::2]
        ends = np.searchsorted(starts, np.cumsum([0, *(len(row) + 1 for row in rows)]))
        try:
            if is_sparse:
                return self._sparse(content, starts, lengths, ends)
            if (np.diff(ends) != self._width).any():
                return None
            columns = np.tile(np.arange(self._width), len(rows))
            return self._cells(content, starts, lengths, columns).reshape(len(rows), self._width)
        except BadCell:
            return None

    def _sparse(
        self, content: bytes, starts: _Positions, lengths: _Positions, ends: _Positions
    ) -> Matrix | None:
        if (ends % 2).any():
            return None
        indices = _decimals(content, starts[::2], lengths[::2], digits_only=True)
        if not (indices < self._width).all():
            return None
        columns, ends = indices.astype(np.intp), ends // 2
        if out_of_order(columns, ends).any():
            return None
        cells = self._cells(content, starts[1::2], lengths[1::2], columns)
        return sparse.csr_matrix((cells, columns, ends), (len(ends) - 1, self._width))

    def _cells(
        self, content: bytes, starts: _Positions, lengths: _Positions, columns: _Positions
    ) -> Floats:
        cells = np.full(len(starts), np.nan)
        is_numeric = self._is_numeric[columns]
        if not is_numeric.all():
            octets = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))
            keys = octets[starts] & _KEY_MASKS.take(lengths, mode="clip")
            for code, declared in enumerate(self._keys):
                np.putmask(cells, keys == declared[columns], code)
        short = np.flatnonzero(is_numeric & (lengths <= _LONGEST_DECIMAL))
        cells[short] = _decimals(content, starts[short], lengths[short])
        rest = np.flatnonzero(np.isnan(cells))
        if len(rest):
            cells[rest] = self._reader.convert(
                _words(content, starts[rest], lengths[rest]), columns[rest]
            )
        return cells


def _key(value: str) -> int:
    is_plain = value.isascii() and len(value) <= 8 and quote(value) == value
    return int.from_bytes(value.encode(), "little") if is_plain else _NO_KEY


def _words(content: bytes, starts: _Positions, lengths: _Positions) -> list[str]:
    """Cut out these words, by keeping each with the separator after it and splitting once."""
    bounds = np.column_stack([starts, starts + lengths + 1]).ravel()
    keep = np.repeat(np.tile([False, True], len(starts)), np.diff(bounds, prepend=0))
    kept: bytes = np.frombuffer(content, np.uint8, len(keep))[keep].tobytes()
    return kept.translate(_SPACED).decode().split()


def _decimals(
    content: bytes, starts: _Positions, lengths: _Positions, *, digits_only: bool = False
) -> Floats:
    """Read words such as `-12.5`. Give NaN for any other word, and for too many digits."""
    width = min(int(lengths.max(initial=1)), _LONGEST_DECIMAL)
    windows = sliding_window_view(np.frombuffer(content, np.uint8), width)
    characters = windows[starts].T.copy()
    sizes = np.minimum(lengths, width + 1).astype(np.uint8)
    mantissas = np.zeros(len(starts))
    digits, points, decimals = np.zeros((3, len(starts)), dtype=np.uint8)
    for place, character in enumerate(characters):
        inside = sizes > place
        digit = character - np.uint8(ord("0"))
        is_digit = inside & (digit < 10)
        mantissas *= is_digit * np.uint8(9) + np.uint8(1)
        mantissas += is_digit * digit
        digits += is_digit
        decimals += is_digit & (points > 0)
        points += inside & (character == ord("."))
    is_exact = (digits > 0) & (digits <= _EXACT_DIGITS)
    if digits_only:
        return np.where(is_exact & (digits == sizes), mantissas, np.nan)
    is_negative = characters[0] == ord("-")
    is_exact &= (points <= 1) & (digits + points + is_negative == sizes)
    numbers = mantissas / _POWERS[decimals]
    return np.where(is_exact, np.where(is_negative, -numbers, numbers), np.nan)
