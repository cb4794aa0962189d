"""Telling from their names which files of a folder are data, and which are parts of one dataset."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from glebridge._wording import listed, warn
from glebridge.errors import DataError
from glebridge.formats.reading import read_data
from glebridge.formats.side_files import StrPath, is_arff
from glebridge.formats.table import data_files, data_stem, format_to_read
from glebridge.formats.text_files import read_lines

Role = Literal["all", "train", "test"]

_ROLE = r"(?:(?P<train>train(?:ing)?|tra|trn)|(?P<test>test(?:ing)?|tst))"
_PART = re.compile(rf"(?P<before>.*[-_. ]|){_ROLE}(?P<after>[-_]?\d+|[-_. ].*|)", re.IGNORECASE)
_NUMBER = r"(?P<fold>\d{1,3})(?:[-_ ]?(?:of|x)[-_ ]?(?P<total>\d{1,3}))?"
_WORD = r"(?:(?:cv[-_. ]?)?fold|(?<![a-z])(?:cv|split|f))[-_. ]?"
_FOLDS = [
    re.compile(rf"(?P<before>.*?)[-_. ]?{pattern}(?P<after>[-_. ]\D.*|)", re.IGNORECASE)
    for pattern in [
        rf"-(?P<total>\d{{1,3}})(?:dobscv)?-(?P<fold>\d{{1,3}})(?=tra\b|tst\b){_ROLE}",  # KEEL's
        rf"{_WORD}{_NUMBER}[-_. ]?{_ROLE}",
        rf"{_ROLE}[-_. ]?(?:{_WORD})?{_NUMBER}",
        rf"(?P<bare>(?<![^-_. ])){_NUMBER}[-_. ]?{_ROLE}",
        rf"(?<!(?-i:[a-z](?=[a-z])))fold[-_. ]?{_NUMBER}",
    ]
]
_SIDE_WORDS = "counts|costs|prices|scores|probabilities|predictions?|predicted|readme|notice"
_SIDE = re.compile(rf"(?:(?P<owner>.*)[-_. ])?(?:{_SIDE_WORDS})[-_\d]*", re.IGNORECASE)
_REPORTS = re.compile(r"(values|cells|per-label|study-(datasets|settings)|summary|sweeps)\.csv")
_MOST_FOLDERS = 2000
_APART = "To compare on files that are not folds of the same rows, give each dataset a name"


class _Place(NamedTuple):
    """What a file's name says if the file belongs to one of several folds."""

    name: str
    role: Role
    fold: int
    total: int | None  # of folds
    is_bare: bool  # only a number marks it, as in x-2-train, which may be a dataset of its own


@dataclass
class FileGroup:
    """The files of one dataset, as `find_datasets` gives them.

    Parameters
    ----------
    name : str
        What its files' names have in common.
    files : dict of Path, default=none
        Under "train", "test" and "all", as far as there are such files.
    folds : dict of dicts, default=none
        The same for each ready-made fold, by its number. Under "all" stand a fold's test rows.
    """

    name: str
    files: dict[Role, Path] = field(default_factory=dict)
    folds: dict[int, dict[Role, Path]] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        """All of them, each training file before its test file."""
        parts = [self.files, *(self.folds[number] for number in sorted(self.folds))]
        roles: list[Role] = ["all", "train", "test"]
        return [part[role] for part in parts for role in roles if role in part]

    @property
    def shown_name(self) -> str:
        """The name, but that of the file for a part that is alone."""
        return self.name if self.paths[1:] else data_stem(self.paths[0])


def name_and_role(path: Path) -> tuple[str, Role]:
    """The dataset that a file belongs to, and which part of it the file is, leaving folds aside.

    >>> name_and_role(Path("Corel5k-train-sparse.arff")), name_and_role(Path("contest.arff"))
    (('Corel5k-sparse', 'train'), ('contest', 'all'))
    """
    stem = data_stem(path)
    if match := _PART.fullmatch(stem):
        before = match["before"][:-1] or path.resolve().parent.name
        return before + match["after"], "train" if match["train"] else "test"
    if (place := _place(path)) and place.role != "all" and place.total:
        return f"{place.name}-{place.total}-{place.fold}", place.role
    return stem, "all"


def _place(path: Path) -> _Place | None:
    match = next(filter(None, (each.fullmatch(data_stem(path)) for each in _FOLDS)), None)
    if match is None:
        return None
    found = match.groupdict()
    name = (found["before"] or path.resolve().parent.name) + found["after"]
    role: Role = "train" if found.get("train") else "test" if found.get("test") else "all"
    total = int(found["total"]) if found["total"] else None
    return _Place(name, role, int(found["fold"]), total, "bare" in found and not total)


def datasets_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's data files, and those that are left out although they might be data too."""
    files = data_files(folder)
    if _holds_a_study(folder):
        files = [file for file in files if not _REPORTS.fullmatch(file.name)]
    owners = {name.lower() for file in files for name in (data_stem(file), name_and_role(file)[0])}
    arffs = {data_stem(file).lower() for file in files if is_arff(file)}
    found: list[Path] = []
    doubtful: list[Path] = []
    for file in files:
        stem = data_stem(file).lower()
        side = _SIDE.fullmatch(stem)
        if side and side["owner"] in owners:
            continue
        if is_arff(file):
            found.append(file)
        elif stem not in arffs and not (side and side["owner"] is None):
            is_data = not side and (not arffs or _marks_its_labels(file))
            (found if is_data else doubtful).append(file)
    return found, doubtful


def _holds_a_study(folder: Path) -> bool:
    return (folder / "store" / "study.json").is_file()


def _marks_its_labels(file: Path) -> bool:
    entry = format_to_read(file)
    if entry.holds_anything:
        return file.with_name(f"{name_and_role(file)[0]}.xml").is_file()
    try:
        return entry.name != "mat" or bool(read_data(file, part="all").label_names)
    except DataError:  # MATLAB keeps results and settings in such files too
        return False


def folders_below(top: Path) -> Iterator[Path]:
    """A folder and two levels of its subfolders, without hidden ones and links."""
    count = 0
    for folder, children, _ in os.walk(top):
        if (count := count + 1) > _MOST_FOLDERS:
            raise DataError(f"{top} has over {_MOST_FOLDERS:,} folders; name one further down")
        deepest = len(Path(folder).relative_to(top).parts) == 2
        children[:] = [] if deepest else sorted(each for each in children if each[0] != ".")
        yield Path(folder)


def files_at(path: Path, *, deep: bool = False) -> list[Path]:
    """A file, or a folder's data files. If it has none, or if `deep`, those of folders below."""
    if not path.is_dir():
        path.stat()  # a file that is not there is reported as such
        return [path]
    files: list[Path] = []
    for folder in folders_below(path):
        if path not in (folder, folder.parent) and _holds_a_study(folder.parent):
            continue  # what a study has written there is no dataset
        found, doubtful = datasets_in(folder)
        if doubtful:
            names = listed(file.name for file in doubtful)
            warn(
                f"{folder}: left out {names}. "
                "If such a file is a dataset, name it beside the folder"
            )
        if found and folder == path and not deep:
            return found
        files += found
    if not files:
        raise DataError(f"{path}: the folder holds no ARFF file and no other data file")
    return files


def find_datasets(path: StrPath, *, deep: bool = False) -> list[FileGroup]:
    """List the datasets in a folder, by the names of their files.

    NAME-train, NAME-test and NAME in one folder are one dataset, and so are numbered folds. The
    same data in a second format is another.

    Parameters
    ----------
    path : str or Path
        A folder, or one data file.
    deep : bool, default=False
        Also look in two levels of subfolders. By default that is done only if the folder itself
        has no data file, as MULAN's downloads are a folder each.

    Returns
    -------
    list of FileGroup
    """
    by_folder: dict[Path, list[Path]] = {}
    for file in files_at(Path(path), deep=deep):
        by_folder.setdefault(file.parent, []).append(file)
    return [group for files in by_folder.values() for group in group_files(files, twins=True)]


def group_files(paths: Iterable[Path], *, twins: bool = False) -> list[FileGroup]:
    """One group for each dataset, in the order of their first files.

    A second file for the same part is refused, or with `twins` starts another group.
    """
    paths = list(paths)
    places = _places_in_folds(paths)
    groups: dict[tuple[str, int], FileGroup] = {}
    for path in paths:
        place = places.get(path)
        name, role = place[:2] if place else name_and_role(path)
        for form in range(len(paths)):
            group = groups.setdefault((name.lower(), form), FileGroup(name))
            files = group.folds.setdefault(place.fold, {}) if place else group.files
            if files.setdefault(role, path).samefile(path):
                break
            if not twins:
                raise DataError(
                    f"{files[role]} and {path} would both be the dataset {name!r}; leave one out, "
                    "or give each a name in a study file or a DataSpec"
                )
    return list(groups.values())


def _places_in_folds(paths: Iterable[Path]) -> dict[Path, _Place]:
    """The files that are folds. It takes two numbers under one name, in one folder."""
    families: dict[tuple[Path, str], dict[Path, _Place]] = {}
    for path in paths:
        if place := _place(path):
            families.setdefault((path.resolve().parent, place.name.lower()), {})[path] = place
    places: dict[Path, _Place] = {}
    for family in families.values():
        roles = {place.role for place in family.values()}
        if len({place.fold for place in family.values()}) < 2 or roles in ({"train"}, {"test"}):
            continue
        if not all(place.is_bare for place in family.values()) or _trains_on_test_rows(family):
            places |= family
    return places


def _trains_on_test_rows(family: dict[Path, _Place]) -> bool:
    """Whether another number's training file has most of the last lines of a test file."""
    tests = [(path, place.fold) for path, place in family.items() if place.role == "test"]
    for test, fold in tests[:1]:
        for train in [p for p, at in family.items() if at.role == "train" and at.fold != fold][:1]:
            try:
                rows = [
                    line for line in read_lines(test, "latin-1") if line.strip()[:1] not in "@%"
                ]
                known = set(read_lines(train, "latin-1"))
            except DataError:
                return False
            return 2 * sum(row in known for row in rows[-50:]) > len(rows[-50:])
    return False


def check_not_parts(names: Iterable[str]) -> None:
    """Refuse a training and a test part that were given in a way that kept them from pairing."""
    parts: dict[tuple[str, Role], str] = {}
    for name in names:
        whole, role = name_and_role(Path(name))
        parts[whole.lower(), role] = name
    for (whole, role), name in parts.items():
        if role == "train" and (test := parts.get((whole, "test"))):
            raise DataError(
                f"{name} and {test} are parts of one dataset: give them as a (train, test) pair, "
                "or as source and test. To compare on each alone, give them other names"
            )


def files_to_read(group: FileGroup, *, given: bool) -> FileGroup:
    """The dataset's one file, its training and test files, or its folds with any whole file."""
    whole = _with_neighbours(group) if given else group
    files = whole.files
    if "train" in files and "test" in files and not (group.folds or ("all" in files and not given)):
        return FileGroup(group.name, {"train": files["train"], "test": files["test"]})
    if whole.folds:
        _check_complete(whole)
        if given or "all" not in files:
            return FileGroup(
                group.name, {"all": files["all"]} if "all" in files else {}, whole.folds
            )
    only = group.paths[0]
    return FileGroup(data_stem(only), {"all": only})


def _with_neighbours(group: FileGroup) -> FileGroup:
    """Add the training file, the test file or the folds that lie beside the group's files."""
    if group.folds:
        return group
    first = group.paths[0]
    alike = [file for file in data_files(first.parent) if _is_alike(file, first)]
    files = dict(group.files)
    for neighbour in alike:
        name, role = name_and_role(neighbour)
        if name.lower() == group.name.lower():
            files.setdefault(role, neighbour)
    if list(files) == ["all"]:
        places = _places_in_folds(alike).items()
        folds = [file for file, place in places if place.name.lower() == group.name.lower()]
        return FileGroup(group.name, files, group_files(folds)[0].folds if folds else {})
    return FileGroup(group.name, files)


def _is_alike(file: Path, other: Path) -> bool:
    """Whether they have the same ending, with or without compression."""
    endings = (each.name[len(data_stem(each)) :].lower().split(".")[:2] for each in (file, other))
    return len(set(map(tuple, endings))) == 1 or (is_arff(file) and is_arff(other))


def _check_complete(group: FileGroup) -> None:
    first = next(iter(group.folds[min(group.folds)].values()))
    start = f"{first.parent}: the folds of {group.name} are incomplete"
    is_paired = any(list(files) != ["all"] for files in group.folds.values())
    for number, files in sorted(group.folds.items()):
        for role, word in [("train", "training"), ("test", "test")] * is_paired:
            if role not in files:
                present = next(iter(files.values())).name
                raise DataError(f"{start}: fold {number} has {present}, but no {word} file")
    lowest, place = min(1, *group.folds), _place(first)
    total = place.total if place and place.total else 0
    for number in range(lowest, max(lowest + total - 1, *group.folds) + 1):
        if number not in group.folds:
            raise DataError(f"{start}: fold {number} is missing. {_APART}")
