"""The files that a fit has read, and whether they are still as they were."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from glebridge._file_use import Stamp, Use, stamp

Checksums = Mapping[str, str | None]  # by the files' names; None for one that is missing
Inspection = Callable[[list[str]], Sequence[Checksums]]  # as each machine that would fit sees them

_UNSTEADY = "changed during the run"  # in place of a checksum, so it never matches


def checksums(names: Iterable[str]) -> Checksums:
    return {name: _checksum(_whole(name), stamp(name)) for name in names}


def inspect_here(names: list[str]) -> list[Checksums]:
    return [checksums(names)]


@lru_cache(maxsize=2**16)
def _checksum(path: Path, version: Stamp) -> str | None:
    """Of a file's content, or of the names in a folder. A pipe or a device is not read."""
    if version is None:
        return None
    with suppress(OSError):
        if path.is_dir():
            names = sorted(each.name for each in path.iterdir() if each.name != "__pycache__")
            return hashlib.sha256(ascii(names).encode()).hexdigest()
        if path.is_file():
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return "unreadable"


class FilesRead:
    """What the fits of one worker process have read.

    Code may keep what it has read for later fits. So a fit also depends on the files of the
    earlier fits that share a package with it, where all the user's own code is one package.
    """

    def __init__(self) -> None:
        self._by_package: dict[str, dict[str, str | None]] = defaultdict(dict)

    def of_fit(self, uses: Sequence[Use], packages: Collection[str]) -> list[dict[str, Any]]:
        """The `files` of the Outcome of a fit that has just ended."""
        found: dict[str, str | None] = {}
        for package in packages:
            _merge(found, self._by_package[package])
        by_path: dict[Path, list[Use]] = defaultdict(list)
        for use in uses:
            by_path[_whole(use.name)].append(use)
        outputs = {path for path, own in by_path.items() if _is_output(own)}
        for own in by_path.values():
            for name, _, then in own[-1:] if _is_made_if_missing(own) else own:
                if _whole(name) not in outputs:
                    _merge(found, checksums([name]) if stamp(name) == then else {name: _UNSTEADY})
        folders = {path.parent for path in outputs}
        found = {
            name: value
            for name, value in found.items()
            if (path := _whole(name)) not in folders and outputs.isdisjoint([path, *path.parents])
        }
        self._by_package.update(dict.fromkeys(packages, found))
        return [
            {"name": name, "checksum": value}
            | ({"moved": {"path": name}} if Path(name).is_absolute() else {})
            for name, value in found.items()
        ]


def _whole(name: str) -> Path:
    return Path(name).absolute()


def _is_made_if_missing(uses: Sequence[Use]) -> bool:
    """Whether the fit sought the file, wrote it and read it. Later fits would only read it."""
    first, last = uses[0], uses[-1]
    was_missing = first.kind != "written" and first.stamp is None
    return was_missing and last.kind == "read" and stamp(last.name) is not None


def _is_output(uses: Sequence[Use]) -> bool:
    """Whether the fit, which made these uses of one file, has written or removed it."""
    kinds, now = {use.kind for use in uses}, stamp(uses[0].name)
    if "written" in kinds:
        return not _is_made_if_missing(uses)
    return any(use.stamp != now for use in uses) and ("read" not in kinds or now is None)


def _merge(found: dict[str, str | None], more: Checksums) -> None:
    for name, value in more.items():
        found[name] = value if found.get(name, value) == value else _UNSTEADY


def changed_files(
    files: Mapping[str, Sequence[Mapping[str, Any]]], inspect: Inspection
) -> dict[str, str]:
    """Given the `files` of stored fits by key: for each that is outdated, one that has changed.

    A file with a full path is sought there, and where it would be had it moved with the store.
    Nothing says which of the two the code would read now, so neither may differ.
    """
    names = {name for own in files.values() for file in own for name in _places(file)}
    changed = {}
    for machine in inspect(sorted(names)) if names else ():
        for key, own in files.items():
            for file in own:
                found = {machine[name] for name in _places(file)} - {None}
                if found != {file["checksum"]} - {None}:
                    changed[key] = file["name"]
    return changed


def _places(file: Mapping[str, Any]) -> list[str]:
    return [file["name"], file["moved"]["path"]] if "moved" in file else [file["name"]]
