"""Finding the files beside another by their names, without scanning its folder for each file."""

import os
import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

_SIDE_FILE = re.compile(r"(.+)[-_](counts|costs)\.csv(?:\.gz|\.bz2)?", re.IGNORECASE)
_Listing = list[tuple[str, str]]  # each name without letter case, and as it is; sorted
_listings: ContextVar[dict[str, _Listing] | None] = ContextVar("listings", default=None)


@contextmanager
def listing_folders_once() -> Iterator[None]:
    """In this block a folder is scanned once, and then only learns of the files that we write."""
    token = _listings.set({} if (outer := _listings.get()) is None else outer)
    try:
        yield
    finally:
        _listings.reset(token)


def _listing(folder: Path) -> _Listing:
    known, key = _listings.get(), os.path.realpath(folder)
    if known is not None and key in known:
        return known[key]
    try:
        names = sorted((path.name.casefold(), path.name) for path in folder.iterdir())
    except OSError:  # whoever then reads or writes there says what is wrong
        return []
    return names if known is None else known.setdefault(key, names)


def files_starting(folder: Path, start: str) -> list[Path]:
    """The folder's files whose names start like this in any letter case, in order."""
    names, first = _listing(folder), start.casefold()
    found = names[bisect_left(names, (first,)) : bisect_left(names, (f"{first}\U0010ffff",))]
    return sorted(path for path in {folder / name for _, name in found} if path.is_file())


def side_file_owner(path: Path) -> str | None:
    """The stem of the data file that a table of counts or costs belongs to, if it is named so.

    >>> side_file_owner(Path("cal500_Counts.csv")), side_file_owner(Path("accounts.csv"))
    ('cal500', None)
    """
    match = _SIDE_FILE.fullmatch(path.name)
    return match[1] if match else None


def find_side_file(folder: Path, stem: str, kind: Literal["counts", "costs"]) -> Path | None:
    """Find a data file's table of counts or costs. The name that we write comes first."""
    if (usual := folder / f"{stem}-{kind}.csv").is_file():
        return usual
    for start in (f"{stem}-{kind}.csv", f"{stem}_{kind}.csv"):
        for file in files_starting(folder, start):
            if (side_file_owner(file) or "").casefold() == stem.casefold():
                return file
    return None


def note_new_file(path: Path) -> None:
    if _listings.get() is not None:
        insort(_listing(path.parent), (path.name.casefold(), path.name))
