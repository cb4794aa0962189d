"""Working through many files: which they are, and going on past one that fails."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import typer

from glebridge._atomic import check_replaceable, file_identity, is_own_output, own_outputs
from glebridge.cli.console import describe, progress_bars, say
from glebridge.cli.outputs import check_output, identities, is_one_file
from glebridge.errors import GlebridgeError, GlebridgeWarning, Notice, OptionError
from glebridge.progress import track

PREDICTIONS = "predictions"  # the kind of output that `predict` and `apply` write
Targets = Callable[[Path], list[Path]]
Work = Callable[[Path, list[Path]], None]


class Pair(NamedTuple):
    """A training file and its test file. One MATLAB file can be both."""

    name: str
    train: Path | None
    test: Path | None
    stem: str  # of the file of predictions


def pairs_in(folder: Path, output: Path) -> tuple[list[Pair], list[Path]]:
    """The pairs in a folder and its subfolders, whole or not, and its other datasets."""
    from glebridge.formats import data_stem, find_datasets

    def is_predicted(file: Path) -> bool:
        is_inside = folder.resolve() in output.resolve().parents
        is_output = is_inside and output.resolve() in file.resolve().parents
        return is_output or is_own_output(file, PREDICTIONS)

    if file_identity(folder) == file_identity(output):
        raise OptionError(f"{output} holds the data, so the predictions need another folder")
    found: list[tuple[Path, Pair]] = []
    others = []
    for group in find_datasets(folder, deep=True):
        place = group.paths[0].parent
        folds = {f"{group.name} fold {number}": files for number, files in group.folds.items()}
        for name, files in ({group.name: group.files} | folds).items():
            train, test, whole = files.get("train"), files.get("test"), files.get("all")
            if not (train or test) and whole and _has_parts(whole):
                found.append((place, Pair(name, whole, whole, f"{data_stem(whole)}-test")))
            elif not train and all(map(is_predicted, files.values())):
                continue
            elif part := test or train:
                stem = data_stem(part)
                is_bare = stem.lower().startswith(("test", "tst")) and group.name == place.name
                stem = f"{group.name}-{stem}" if is_bare else stem
                found.append((place, Pair(name, train, test, stem)))
            elif whole:
                others.append(whole)
    times = Counter(pair.stem.lower() for _, pair in found)
    pairs = []
    for place, pair in found:  # namesakes are told apart by their subfolders
        start = place.relative_to(folder).parts if times[pair.stem.lower()] > 1 else ()
        name, stem = "/".join([*start, pair.name]), "-".join([*start, pair.stem])
        pairs.append(pair._replace(name=name, stem=stem))
    return pairs, others


def _has_parts(file: Path) -> bool:
    from glebridge.formats import data_parts

    try:
        return bool(data_parts(file))
    except GlebridgeError:
        return True  # so that it is listed among the failures, with its fault


def end_with(failures: Sequence[str], n_tried: int) -> None:
    """List the failures, if there are any, and exit with 1."""
    if failures:
        say(f"error: {len(failures)} of {n_tried} failed:")
        for failure in failures:
            say("  " + failure)
        raise typer.Exit(1)


def cause_for(source: Path, error: Exception) -> str:
    """The error in a line that names the file."""
    cause = describe(error)
    return cause if str(source) in cause else f"{source}: " + cause


class _Attempt(NamedTuple):
    source: Path
    targets: list[Path]
    warnings: Sequence[str] = ()
    failure: str | None = None
    may_be_skipped: bool = False  # as it may be no data at all


@dataclass
class Batch:
    """The files that one command writes.

    One other than `output` itself is replaced only if it is earlier output of this `kind`, or on
    `overwrite`. `maker` is recorded with each, to tell later which method it came from.
    """

    output: Path
    kind: str
    overwrite: bool
    inputs: Sequence[Path]
    maker: str = ""
    failures: list[str] = field(default_factory=list)
    optional: Collection[Path] = ()

    def folder(self, arguments: Sequence[Path]) -> Path:
        """Where the files go: into `output`, or beside it if that names a file."""
        folder = self.output.parent if is_one_file(self.output, arguments) else self.output
        if folder.is_file():
            raise OptionError(f"{folder} is a file; -o takes a folder here")
        return folder

    def files_in(self, arguments: Sequence[Path], targets_of: Targets) -> list[Path]:
        """Each data file that is named or in a named folder, but for this command's own output."""
        from glebridge.formats import format_to_read, is_arff

        def is_from_last_time(file: Path) -> bool:
            is_ours = is_own_output(file, self.kind)
            return is_ours and file_identity(file) in map(file_identity, targets_of(file))

        by_place: dict[str, Path] = {}
        for argument in arguments:
            found = [argument]
            if argument.is_dir():
                found = [file for file in _datasets_in(argument) if not is_from_last_time(file)]
            if any(map(is_arff, found)):
                tables = {file for file in found if format_to_read(file).holds_anything}
                self.optional = {*self.optional, *tables} - set(arguments)
            for source in found:
                by_place.setdefault(os.path.realpath(source), source)
            if not found:
                self.failures.append(f"{argument}: the folder holds no data file")
        return list(by_place.values())

    def run(self, sources: Sequence[Path], targets_of: Targets, work: Work, jobs: int = 1) -> None:
        """Call `work(source, targets)` for each, `jobs` at a time, and then list the failures."""
        from glebridge.formats import listing_folders_once

        n_tried = len(sources) + len(self.failures)
        taken: dict[str, Path] = {}  # by name in lower case, as some file systems ignore the case
        checked = self._checked(sources, targets_of, taken)
        with progress_bars(), listing_folders_once():
            attempts = _each(partial(self._attempt, work), checked, jobs)
            for attempt in track(attempts, "Files", len(sources)):
                self._tell(attempt)
                for target in attempt.targets if attempt.failure else ():
                    del taken[str(target).lower()]
        end_with(self.failures, n_tried)

    def _checked(
        self, sources: Sequence[Path], targets_of: Targets, taken: dict[str, Path]
    ) -> Iterator[_Attempt]:
        inputs = identities([*sources, *self.inputs])
        for source in sources:
            may_be_skipped = source in self.optional
            try:
                targets = targets_of(source)
                for target in targets:
                    check_output(target, inputs)
                    if earlier := taken.get(str(target).lower()):
                        raise OptionError(f"{target} already holds the result of {earlier}")
                may_be_skipped = False  # or the user's file would pass for this one's result
                check_replaceable(set(targets) - {self.output}, self.kind, overwrite=self.overwrite)
            except (GlebridgeError, OSError) as error:
                yield _Attempt(source, [], (), cause_for(source, error), may_be_skipped)
            else:
                taken |= {str(target).lower(): source for target in targets}
                yield _Attempt(source, targets)

    def _attempt(self, work: Work, attempt: _Attempt) -> _Attempt:
        """Do the work for one file, perhaps in another process, and return what is to be said."""
        if attempt.failure:
            return attempt
        source, named = attempt.source, set(attempt.targets) - {self.output}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", GlebridgeWarning)
            try:
                with own_outputs(named, self.kind, overwrite=True, maker=self.maker):
                    work(source, attempt.targets)
            except Exception as error:
                may_be_skipped = source in self.optional and isinstance(error, GlebridgeError)
                attempt = attempt._replace(
                    failure=cause_for(source, error), may_be_skipped=may_be_skipped
                )
        return attempt._replace(warnings=[Notice(each.message) for each in caught])

    def _tell(self, attempt: _Attempt) -> None:
        for warning in dict.fromkeys(attempt.warnings):
            is_named = any(str(file) in warning for file in (attempt.source, *attempt.targets))
            say(Notice("warning: ", "" if is_named else f"{attempt.source}: ", warning))
        if attempt.failure is None:
            say(f"{attempt.source} -> {', '.join(map(str, attempt.targets))}")
        elif attempt.may_be_skipped:
            say("warning: a table beside the ARFF files is skipped. " + attempt.failure)
        else:
            self.failures.append(attempt.failure)


def _each(
    function: Callable[[_Attempt], _Attempt], attempts: Iterator[_Attempt], jobs: int
) -> Iterator[_Attempt]:
    if jobs == 1:
        yield from map(function, attempts)
        return
    from joblib.externals.loky import ProcessPoolExecutor, as_completed

    # New workers, as those that joblib keeps may have another folder and the user's older code.
    workers = ProcessPoolExecutor(jobs)
    try:
        for done in as_completed([workers.submit(function, attempt) for attempt in attempts]):
            yield done.result()
    finally:
        workers.shutdown(kill_workers=True)


def _datasets_in(folder: Path) -> list[Path]:
    """The data files of a folder, but for the scores and probabilities that a command wrote."""
    from glebridge.formats import data_files, is_scores_file

    files = []
    for file in data_files(folder):
        if is_scores_file(file):
            say(f"{file} is skipped: it holds scores or probabilities, not data")
        else:
            files.append(file)
    return files
