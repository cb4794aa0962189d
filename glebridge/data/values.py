"""Numbers and dates as Weka writes and reads them; dates have `SimpleDateFormat` patterns."""

import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from glebridge._arrays import Texts
from glebridge._checks import TRUTH_WORDS

if TYPE_CHECKING:
    import pandas as pd

_WORDS = TRUTH_WORDS | {"f": 0.0, "n": 0.0, "t": 1.0, "y": 1.0}
_JAVA_DECIMAL = re.compile(r"([+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)[dDfF]")
_JAVA_HEXADECIMAL = re.compile(r"([+-]?0[xX][0-9a-fA-F.]++[pP][+-]?[0-9]++)[dDfF]?")

_PIECE = re.compile(r"'(?:[^']|'')*'|([a-zA-Z])\1*|.", re.DOTALL)
_LONGEST = 200  # of a pattern, and of the text in which a date is looked for
_DIRECTIVES = {
    "yy": "%y",
    "yyyy": "%Y",
    "M": "%m",
    "MM": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%d",
    "dd": "%d",
    "H": "%H",
    "HH": "%H",
    "h": "%I",
    "hh": "%I",
    "m": "%M",
    "mm": "%M",
    "s": "%S",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "EEE": "%a",
    "EEEE": "%A",
    "Z": "%z",
    "XX": "%z",
    "XXX": "%z",
}


def parse_number(text: str) -> float | None:
    """Read a number as Java does, or return None if the text is not one.

    >>> [parse_number(text) for text in ["+2.", "1.5f", "0x1p-2", "1_000"]]
    [2.0, 1.5, 0.25, None]
    """
    if not text.isascii() or "_" in text:
        return None
    try:
        return float(text)
    except ValueError:
        if match := _JAVA_DECIMAL.fullmatch(text):
            return float(match[1])
    try:
        return float.fromhex(match[1]) if (match := _JAVA_HEXADECIMAL.fullmatch(text)) else None
    except (OverflowError, ValueError):
        return None


def format_number(number: float) -> str:
    """Return the shortest token that reads back as exactly this number."""
    if math.isfinite(number):
        return repr(number + 0.0).removesuffix(".0")
    return "?" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def parse_dates(text: Texts, pattern: str) -> "pd.DatetimeIndex | None":
    """Return the dates, NaT where one is missing or does not fit, or None for a rare pattern.

    As in Java, text may follow the date. Dates with a time zone are given in UTC.
    """
    import pandas as pd

    directives = _translate(pattern) if len(pattern) <= _LONGEST else None
    if directives is None:
        return None
    starts = pd.Index([value and value[:_LONGEST] for value in text], dtype=object)
    dates: pd.DatetimeIndex = pd.to_datetime(
        starts, format=directives, exact=False, errors="coerce", utc=True
    )
    return dates if "%z" in directives else dates.tz_localize(None)


def _translate(pattern: str) -> str | None:
    directives = []
    for match in _PIECE.finditer(pattern):
        piece = match[0]
        if not match[1]:
            literal = piece[1:-1] if len(piece) > 2 else piece
            directives.append(literal.replace("''", "'").replace("%", "%%"))
        elif piece in _DIRECTIVES and _DIRECTIVES[piece] not in directives:
            directives.append(_DIRECTIVES[piece])
        else:
            return None
    return "".join(directives) if set(directives) & set(_DIRECTIVES.values()) else None


@lru_cache(maxsize=32)
def label_meanings(values: tuple[str, ...]) -> tuple[float | None, ...]:
    """The number that each of a label's declared values stands for, if any."""
    return tuple(_WORDS.get(value.lower(), parse_number(value)) for value in values)
