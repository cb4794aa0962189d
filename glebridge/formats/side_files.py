"""Files' names, and finding the XML, counts and costs beside a file without many folder scans."""

import os
import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

StrPath = str | os.PathLike[str]

_ARFF_SUFFIX = re.compile(r"\.arff(\.gz|\.bz2)?\Z", re.IGNORECASE)
_ANY_SUFFIX = re.compile(r"(\.arff)?(\.gz|\.bz2)?\Z", re.IGNORECASE)
_PART = re.compile(
    r"[-_. ](train(ing)?|test(ing)?|tra|tst|val(id(ation)?)?|dev|fold|sparse|dense)[-_]?[0-9]*\Z",
    re.IGNORECASE,
)
_SIDE_FILE = re.compile(r"(.+)[-_](counts|costs)\.csv(?:\.gz|\.bz2)?", re.IGNORECASE)
_Listing = list[tuple[str, str]]  # each name without letter case, and as it is; sorted
_listings: ContextVar[dict[str, _Listing] | None] = ContextVar("listings", default=None)


def is_arff(path: StrPath) -> bool:
    """Tell whether the name ends in `.arff`, `.arff.gz` or `.arff.bz2`, in any letter case.

    Parameters
    ----------
    path : str or Path
        The file, which need not exist.

    Returns
    -------
    bool
    """
    return _ARFF_SUFFIX.search(Path(path).name) is not None


def arff_stem(path: StrPath) -> str:
    """Return the file's name without its ARFF and compression suffixes.

    Parameters
    ----------
    path : str or Path
        The file, which need not exist.

    Returns
    -------
    str
        `yeast.v2-train` for `data/yeast.v2-train.arff.gz`.
    """
    return _ANY_SUFFIX.sub("", Path(path).name)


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


def xml_names(path: Path, stem: str | None = None) -> list[str]:
    """List the XML files that a file may use, best first. `stem` is for other formats than ARFF.

    >>> xml_names(Path("x-train-sparse.arff.gz"))
    ['x-train-sparse.xml', 'x-train.xml', 'x.xml']
    """
    stems = [stem or arff_stem(path)]
    while (shorter := _PART.sub("", stems[-1])) != stems[-1]:
        stems.append(shorter)
    return [f"{stem}.xml" for stem in stems]


def find_xml(path: Path, stem: str | None = None) -> Path | None:
    """Find a file's XML. Letter case does not count, as on Windows and macOS."""
    for name in xml_names(path, stem):
        exact = path.with_name(name)
        if exact.is_file():
            return exact
        for other in files_starting(path.parent, name):
            if other.name.lower() == name.lower():
                return other
    return None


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
