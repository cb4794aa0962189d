"""The wording that errors, warnings, notes and docstrings share."""

import contextlib
import heapq
import os
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path
from textwrap import dedent, indent
from typing import TypeVar

from glebridge.errors import DataError, GlebridgeError, GlebridgeWarning, Notice

Documented = TypeVar("Documented")

# contextlib stands between the caller and a function that has a context manager as its decorator.
_NOT_THE_CALLER = f"{Path(__file__).parent}{os.sep}", contextlib.__file__
_LONGEST_COMPARED = 200
_MOST_COMPARED = 8


def error_at(path: Path, line: int, cause: object) -> DataError:
    return DataError(Notice(f"{path}, line {line}: ", cause))


def cause_of(error: Exception) -> str:
    """The message of an error, with its class unless it is one of ours."""
    return Notice("" if isinstance(error, GlebridgeError) else f"{type(error).__name__}: ", error)


def shown(text: str) -> str:
    """Quote a piece of a file, cut to a length that suits a message.

    An accent stored apart from its letter is spelled out, or two names would look the same.
    """
    short = text if len(text) <= 80 else text[:77] + "..."
    return repr(short) if unicodedata.is_normalized("NFC", short) else ascii(short)


def listed(names: Iterable[str], limit: int = 3, show: Callable[[str], str] = shown) -> str:
    """Quote the first few names and count the rest.

    >>> listed("abcde")
    "'a', 'b', 'c' and 2 more"
    """
    names = list(names)
    first = ", ".join(map(show, names[:limit]))
    return first if len(names) <= limit else f"{first} and {len(names) - limit} more"


def joined(texts: Iterable[str], mark: str = ",") -> str:
    """All of them, as in a sentence.

    >>> joined("abc"), joined("abc", ";")
    ('a, b and c', 'a; b; and c')
    """
    *others, last = texts
    before = " and " if mark == "," else f"{mark} and "
    return f"{mark} ".join(others) + before * bool(others) + last


def warn(message: str, category: type[GlebridgeWarning] = GlebridgeWarning) -> None:
    """Warn, pointing at the first caller outside glebridge."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_THE_CALLER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def folded(name: str) -> str:
    """Return a name without regard to letter case, spacing and how its accents are encoded.

    >>> folded(" Cafe\\u0301\\xa0 noir") == folded("café noir")
    True
    """
    return " ".join(composed(name).casefold().split())


def composed(name: str) -> str:
    # Sorting a long run of accents takes quadratic time.
    return unicodedata.normalize("NFC", name) if len(name) <= _LONGEST_COMPARED else name


def respellings(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name that is not known, the one known name that is the same when `folded`.

    >>> respellings(["OAK", "elm", "ASH"], ["oak", "elm", "ash", "Ash"])
    {'OAK': 'oak'}
    """
    if not (names := list(names)):
        return {}
    exact = set(known)
    strangers = [name for name in names if name not in exact]
    found: dict[str, str] = {}
    for key in (folded, composed) if strangers else ():
        twins: dict[str, list[str]] = {}
        for name in exact:
            twins.setdefault(key(name), []).append(name)
        found |= {name: same[0] for name in strangers if len(same := twins.get(key(name), [])) == 1}
    return found


def nearest_hint(name: str, others: Iterable[str]) -> str:
    """Return a remark for the end of a message, if one of the others may have been meant."""
    word = folded(name[:_LONGEST_COMPARED])
    spellings = {folded(other): other for other in others if len(other) <= _LONGEST_COMPARED}
    matcher = SequenceMatcher(b=word)

    def shared_letters(other: str) -> tuple[bool, float]:
        matcher.set_seq1(other)
        return other == word, matcher.quick_ratio()

    likely = heapq.nlargest(_MOST_COMPARED, spellings, key=shared_letters)
    close = get_close_matches(word, likely, n=1, cutoff=0.85)
    return f" (the nearest name is {shown(spellings[close[0]])})" if close else ""


def shared_docs(**entries: str) -> Callable[[Documented], Documented]:
    """A decorator that replaces a line `$name $other` of a docstring with those entries.

    An argument that many functions or classes take is then described once, and `help` shows the
    description with each of them.
    """

    def entry(line: re.Match[str]) -> str:
        names = line[2].replace("$", "").split()
        return indent("\n".join(dedent(entries[name]).strip() for name in names), line[1])

    def fill(documented: Documented) -> Documented:
        documented.__doc__ = re.sub(r"(?m)^( *)(\$[\w $]+)$", entry, documented.__doc__ or "")
        return documented

    return fill
