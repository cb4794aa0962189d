"""The folder in which a study's results are kept.

store/study.json          the format's version, and the latest study's `StudySpec` and cells
store/inputs/SUM.npz      a dataset or a split, named by its checksum
store/cells/KEY.npz       a cell's predictions, scores and probabilities
store/cells/KEY.json      the rest of its outcome; written last, so it marks the cell as whole
store/replaced/SUM.json   each earlier study.json; its cells are still there
store/workbench.json      the `StudySpec` that the workbench edits; its files are in store/uploads
store/stop                asks the run that holds store/lock to stop
store/code/SUM.txt        the script that repeats a study; it is shown, and never run
earlier/N/store           the store as it was before a change of code outdated its cells
"""

import errno
import hashlib
import itertools
import json
import math
import os
import re
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from scipy import sparse

from glebridge._arrays import Bools, Floats, Ints
from glebridge._atomic import atomic_write, written_together
from glebridge.data import Dataset, Header
from glebridge.errors import DataError, GlebridgeError, Notice, OptionError
from glebridge.experiments.upgrade import (
    VERSION,
    upgraded_outcome,
    upgraded_study,
)
from glebridge.metrics import ScoringRules
from glebridge.storage import TooLarge, check_archive, parse_json, read_array

Status = Literal["done", "failed", "timeout", "pending"]
_FORMAT = "glebridge-results"
_ARRAYS = ("predictions", "scores", "probabilities")
# Most probabilities equal one of these functions of the scores. Those entries are stored as NaN,
# which compresses to nothing, in an array whose name says which function gives them back.
_FROM_SCORES: dict[str, Callable[[Floats], Floats]] = {
    "probabilities_or_scores": lambda scores: scores,
    "probabilities_or_votes": lambda scores: (scores + 1) / 2,
}
Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_BLOCK = 2**20
_LOCK_SECONDS = 0.5  # whoever looks whether a run is under way holds the lock for a moment


@dataclass(frozen=True, eq=False)
class Outcome:
    """All but the three arrays is plain JSON, and is stored under these names."""

    status: Status
    predictions: Bools | None = None
    scores: Floats | None = None
    probabilities: Floats | None = None
    no_probabilities: str = ""  # why a cell that is done has none
    error: str = ""
    trace: str = ""
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    total_seconds: float | None = None  # of a timeout, the limit that it passed
    options: dict[str, Any] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)
    tuning: list[dict[str, Any]] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    warning_kinds: list[str] = field(default_factory=list)  # equal for like ones of other fits
    unknown_labels: str | None = None  # what became of partly known training rows, if any
    copies: int | None = None  # the rows that oversampling added, if it was asked for
    cpu_seconds: float | None = None  # of all that `total_seconds` covers
    settings: dict[str, Any] | None = None  # what the fit chose, the grid's point included
    files: list[dict[str, Any]] = field(default_factory=list)  # that it read; see files_read.py

    def without_arrays(self) -> "Outcome":
        return replace(self, predictions=None, scores=None, probabilities=None)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: each for name in _ARRAYS if (each := getattr(self, name)) is not None}

    def under(self, time_limit: float | None) -> "Outcome":
        """What a stored outcome means for a study whose limit may be another."""
        limit = math.inf if time_limit is None else time_limit
        if self.status == "done" and (self.total_seconds or 0) > limit:
            return timed_out(limit)
        if self.status == "timeout":
            return timed_out(limit) if limit <= (self.total_seconds or 0) else PENDING
        return self


PENDING = Outcome("pending")
_JSON_FIELDS = [each.name for each in fields(Outcome) if each.name not in _ARRAYS]


def timed_out(limit: float) -> Outcome:
    return Outcome("timeout", error=f"passed the time limit of {limit:g} s", total_seconds=limit)


@dataclass(frozen=True)
class DataEntry:
    name: str
    checksum: str
    files: list[str]
    n_rows: int
    n_unknown: int  # the rows with an unknown label
    has_counts: bool
    has_weights: bool
    has_costs: bool
    parts: list[Any]  # [name, rows] of the files that were joined
    is_divided: bool  # whether it was split as it came


@dataclass(frozen=True)
class Cell:
    dataset: str
    method: str
    repeat: int
    fold: int
    key: str  # a checksum of all that the outcome depends on
    split: str  # the checksum of its row positions
    seed: int
    n_train: int
    n_test: int
    time_limit: float | None
    n_unseen: int = 0  # the last labels, which are tags that only the test file has


@dataclass(frozen=True)
class Point:
    """The cells of a sweep at one value of each of its options."""

    sweep: str
    values: dict[str, Any]
    cells: list[Cell]


@dataclass(frozen=True)
class Manifest:
    """The list of a study's cells. These fields are the stored format, as are their parts'."""

    splitting: dict[str, Any]  # how the rows were split, and the rules of scoring
    metrics: list[Any] | None  # names, and the arguments of Prices
    datasets: list[DataEntry]
    methods: list[str]
    cells: list[Cell]
    _: KW_ONLY
    spec: dict[str, Any] = field(default_factory=dict, compare=False)  # see `StudySpec.to_plain`
    # For the study's paragraph: the words for its "methods" and "datasets", by name.
    descriptions: dict[str, Any] = field(default_factory=dict, compare=False)
    workbench_rows: list[Any] = field(default_factory=list, compare=False)  # as they were typed
    at_point: dict[str, Any] = field(default_factory=dict, compare=False)  # if it is a sweep's
    points: list[Point] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # doubts about the splits
    # The checksum that it was read with. A changed copy, as `replace` makes it, has none.
    stored_checksum: str = field(default="", init=False, compare=False)

    @property
    def checksum(self) -> str:
        """It names the study's files, and stays the same when their format is upgraded."""
        if self.stored_checksum:
            return self.stored_checksum
        content = asdict(self)
        compared = {each.name: content[each.name] for each in fields(self) if each.compare}
        return hashlib.sha256(json.dumps(compared, sort_keys=True).encode()).hexdigest()

    @property
    def convention(self) -> str:
        """Whose rules it is scored by."""
        return ScoringRules.of(self.splitting.get("convention")).convention

    @property
    def unknown_labels(self) -> str:
        """How partly known test rows are scored. No other library scores them."""
        is_theirs = ScoringRules(self.convention).library is not None
        return "drop" if is_theirs else str(self.splitting["unknown_labels"])

    def scored_by(self, rules: Mapping[str, Any]) -> Self:
        """The same cells under other rules of scoring."""
        splitting = {**self.splitting, **rules}
        return self if splitting == self.splitting else replace(self, splitting=splitting)

    @property
    def skipped(self) -> list[tuple[str, str]]:
        """Each dataset and method that the study leaves out."""
        planned = {(cell.dataset, cell.method) for cell in self.cells}
        pairs = itertools.product((entry.name for entry in self.datasets), self.methods)
        return [pair for pair in pairs if pair not in planned]

    @property
    def all_cells(self) -> list[Cell]:
        """Those of the comparison, and then those of its sweeps."""
        return [*self.cells, *(cell for point in self.points for cell in point.cells)]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self._root = self.folder / "store"
        self._manifest, self._stop = self._root / "study.json", self._root / "stop"

    @classmethod
    def temporary(cls) -> Self:
        """A store that is deleted with this object."""
        store = cls(Path(tempfile.mkdtemp(prefix="glebridge-")))
        weakref.finalize(store, shutil.rmtree, store.folder, ignore_errors=True)
        return store

    @property
    def is_temporary(self) -> bool:
        is_inside = self.folder.parent == Path(tempfile.gettempdir())
        return is_inside and self.folder.name.startswith("glebridge-")

    def exists(self) -> bool:
        return self._manifest.is_file()

    @contextmanager
    def naming_a_full_disk(self) -> Iterator[None]:
        """Its error names the user's folder, and not a file of the store's."""
        try:
            yield
        except OSError as error:
            is_inside = Path(str(error.filename)).is_relative_to(self.folder)
            if error.errno not in (errno.ENOSPC, errno.EDQUOT) or not is_inside:
                raise
            place, advice = self.folder, "Make room, and run it again: finished fits are kept"
            if self.is_temporary:
                place, advice = place.parent, "Make room, or give the study a folder elsewhere"
            raise OSError(error.errno, f"{error.strerror}. {advice}", str(place)) from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make the folders, and keep other runs out."""
        if self.folder.is_file():
            raise OptionError(f"{self.folder} is a file; results need a folder")
        for part in ("inputs", "cells"):
            (self._root / part).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._root / "lock", thread_local=False).acquire(_LOCK_SECONDS)
        except Timeout:
            raise GlebridgeError(f"another run is writing to {self.folder}") from None
        with lock:
            if self.exists():
                self.read_manifest()  # what cannot be read is not overwritten
            self._stop.unlink(missing_ok=True)
            yield

    def is_asked_to_stop(self) -> bool:
        return self._stop.exists()

    def write_manifest(self, manifest: Manifest) -> None:
        """The study that was there is kept among the `replaced`."""
        if self.exists() and (old := self.read_manifest()) != manifest:
            kept = self._path("replaced", old.checksum, "json")
            kept.parent.mkdir(exist_ok=True)
            with atomic_write(kept) as stream:
                stream.write(self._manifest.read_bytes())
        content = asdict(manifest) | {"stored_checksum": manifest.checksum}
        content |= {
            name: self._relative_paths(content[name]) for name in ("spec", "workbench_rows")
        }
        content["notes"] = [Notice(note).to_plain() for note in manifest.notes]
        write_json(self._manifest, {"format": _FORMAT, "version": VERSION} | content)

    def _relative_paths(self, content: Any) -> Any:
        """A project's folder can then move, and a shared store does not tell where it was."""

        def relative(path: str) -> str:
            with suppress(ValueError):  # on another drive
                return Path(os.path.relpath(path, self.folder.resolve())).as_posix()
            return path

        return _with_paths(content, relative)

    def _absolute_paths(self, content: Any) -> Any:
        return _with_paths(content, lambda path: os.path.normpath(self.folder.resolve() / path))

    def read_manifest(self, file: Path | None = None) -> Manifest:
        if not self.exists():
            raise DataError(f"{self.folder} holds no results: it has no store/study.json")
        file = file or self._manifest
        with reading(file, "delete it and run the study again"):
            stored = json.loads(file.read_bytes())
            if stored["format"] != _FORMAT:
                raise ValueError("not glebridge's")
            if stored["version"] > VERSION:
                raise DataError(
                    f"{self.folder} was written by a later glebridge; upgrade to use it"
                )
            stored = upgraded_study(stored)
            manifest = Manifest(
                stored["splitting"],
                stored["metrics"],
                [DataEntry(**entry) for entry in stored["datasets"]],
                stored["methods"],
                [Cell(**cell) for cell in stored["cells"]],
                spec=dict(self._absolute_paths(stored["spec"])),
                descriptions=dict(stored["descriptions"]),
                workbench_rows=list(self._absolute_paths(stored["workbench_rows"])),
                at_point=dict(stored["at_point"]),
                points=[
                    Point(**point | {"cells": [Cell(**cell) for cell in point["cells"]]})
                    for point in stored["points"]
                ],
                notes=list(map(Notice.from_plain, stored["notes"])),
            )
            object.__setattr__(manifest, "stored_checksum", stored["stored_checksum"])
            datasets = {entry.name for entry in manifest.datasets}
            for cell in manifest.all_cells:
                if cell.dataset not in datasets or cell.method not in manifest.methods:
                    raise ValueError(f"it does not list {cell.method!r} on {cell.dataset!r}")
            return manifest

    def write_input(self, name: str, arrays: Arrays) -> None:
        try:
            self.read_input(name)
        except DataError:
            _write_arrays(self._path("inputs", name, "npz"), arrays)

    def read_input(self, name: str) -> Arrays:
        return _read_arrays(self._path("inputs", name, "npz"), name)

    def write_outcome(self, key: str, outcome: Outcome) -> None:
        arrays = _packed(outcome.arrays())
        content = {name: getattr(outcome, name) for name in _JSON_FIELDS}
        content["files"] = self._relative_paths(outcome.files)
        content["error"] = Notice(outcome.error).to_plain()
        content["warnings"] = [Notice(each).to_plain() for each in outcome.warnings]
        with written_together():
            if arrays:
                _write_arrays(self._path("cells", key, "npz"), arrays)
            write_json(self._path("cells", key, "json"), content | {"checksum": checksum(arrays)})

    def read_outcome(self, key: str, *, arrays: bool) -> Outcome:
        path = self._path("cells", key, "json")
        if not path.is_file():
            return PENDING
        with reading(path, "run the study again to mend it"):
            stored = upgraded_outcome(json.loads(path.read_bytes()))
            stored["files"] = self._absolute_paths(stored["files"])
            stored["error"] = Notice.from_plain(stored["error"])
            stored["warnings"] = list(map(Notice.from_plain, stored["warnings"]))
            outcome = Outcome(**{name: stored[name] for name in _JSON_FIELDS})
            if not (arrays and outcome.status == "done"):
                return outcome
            found = _read_arrays(self._path("cells", key, "npz"), stored["checksum"])
            return replace(
                outcome,
                predictions=found["predictions"],
                scores=found.get("scores"),
                probabilities=_unpacked_probabilities(found),
            )

    def write_code(self, manifest: Manifest, code: str) -> None:
        path = self._code_path(manifest)
        path.parent.mkdir(exist_ok=True)
        with atomic_write(path) as stream:
            stream.write(code.encode())

    def read_code(self, manifest: Manifest) -> str:
        """The script that was kept for this study, or an empty text."""
        path = self._code_path(manifest)
        return path.read_text("utf-8") if path.is_file() else ""

    def _code_path(self, manifest: Manifest) -> Path:
        """Named after the study, so that no other study in this folder is given its code."""
        return self._path("code", manifest.checksum, "txt")

    def keep_copy(self) -> Path:
        """Copy the store to a new folder inside this one, and return that."""
        copies = (self.folder / "earlier" / str(number) for number in itertools.count(1))
        copy = next(each for each in copies if not each.exists())
        for file in [*self._root.glob("*/[!.]*"), self._manifest]:
            target = copy / file.relative_to(self.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                target.hardlink_to(file)  # safe, as a store's files are replaced and never edited
            except OSError:
                shutil.copyfile(file, target)
        return copy

    def forget(self, key: str) -> None:
        self._path("cells", key, "json").unlink(missing_ok=True)

    def _path(self, part: str, name: str, ending: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", str(name)):
            raise DataError(f"{self._manifest} is damaged: {name!r} is not a checksum")
        return self._root / part / f"{name[:32]}.{ending}"


def _with_paths(content: Any, change: Callable[[str], str]) -> Any:
    match content:
        case {"path": str(path)}:
            return {"path": change(path)}
        case dict():
            return {key: _with_paths(value, change) for key, value in content.items()}
        case list():
            return [_with_paths(each, change) for each in content]
    return content


def _packed(arrays: dict[str, NDArray[Any]]) -> Arrays:
    if {"scores", "probabilities"} <= arrays.keys():
        chances = arrays.pop("probabilities")
        same = {name: chances == rule(arrays["scores"]) for name, rule in _FROM_SCORES.items()}
        name = max(same, key=lambda each: same[each].sum())
        arrays[name] = np.where(same[name], np.nan, chances)
    return arrays


def _unpacked_probabilities(arrays: Arrays) -> Floats | None:
    for name in _FROM_SCORES.keys() & arrays.keys():
        return np.where(np.isnan(arrays[name]), _FROM_SCORES[name](arrays["scores"]), arrays[name])
    return arrays.get("probabilities")


def write_json(path: Path, content: dict[str, Any]) -> None:
    with atomic_write(path) as stream:
        stream.write(json.dumps(content, indent=1, allow_nan=False).encode() + b"\n")


@contextmanager
def reading(path: Path, advice: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise DataError(f"{path} is damaged ({error}); {advice}") from None


def checksum(arrays: Arrays) -> str:
    """The SHA-256 of the arrays' names, shapes and values, whatever their types and layout."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(f"{name}{list(arrays[name].shape)}".encode())
        values = arrays[name].reshape(-1)
        for start in range(0, len(values), _BLOCK):
            digest.update(values[start : start + _BLOCK].astype("<f8").tobytes())
    return digest.hexdigest()


def _write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with atomic_write(path) as stream:
        np.savez_compressed(stream, **arrays)


def _read_arrays(path: Path, expected: str) -> Arrays:
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive)
            arrays = {
                name.removesuffix(".npy"): read_array(archive, name)
                for name in set(archive.namelist())
            }
        if checksum(arrays) != expected:
            raise ValueError("its checksum is wrong")
    except TooLarge as error:
        raise DataError(Notice(f"{path}: ", error)) from None
    except (MemoryError, PermissionError):
        raise  # the file may be sound
    except Exception as error:  # a damaged archive can fail in any way
        raise DataError(f"{path} is damaged ({error}); run the study again to mend it") from None
    return arrays


def dataset_arrays(data: Dataset, groups: Ints | None = None) -> Arrays:
    text = {name: values.tolist() for name, values in data.text.items()}
    about = json.dumps({"header": data.header.to_dict(), "text": text}, sort_keys=True)
    arrays: dict[str, NDArray[Any]] = {"json": np.frombuffer(about.encode(), np.uint8), "Y": data.Y}
    if data.is_sparse:
        arrays |= {"X_data": data.X.data, "X_indices": data.X.indices, "X_indptr": data.X.indptr}
    else:
        arrays["X"] = data.X
    optional = {"weights": data.weights, "counts": data.counts, "costs": data.costs}
    given = optional | {"groups": groups}
    return arrays | {name: array for name, array in given.items() if array is not None}


def dataset_from(arrays: Arrays, name: str) -> Dataset:
    try:
        about = parse_json(arrays["json"].tobytes())
    except TooLarge as error:
        raise DataError(Notice(f"the stored dataset {name!r} cannot be opened: ", error)) from None
    header, Y = Header.from_dict(about["header"]), arrays["Y"]
    X = arrays.get("X")
    if X is None:
        stored = arrays["X_data"], arrays["X_indices"], arrays["X_indptr"]
        X = sparse.csr_matrix(stored, shape=(len(Y), len(header.encoded_names)))
        X.check_format(full_check=True)
    text = {column: np.array(values, dtype=object) for column, values in about["text"].items()}
    weights, counts, costs = map(arrays.get, ("weights", "counts", "costs"))
    return Dataset(header, X, Y, weights, counts, text, name=name, costs=costs)
