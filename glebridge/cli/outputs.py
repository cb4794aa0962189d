"""Where the commands write: in the ending's format, never over an input, and despite failures."""

import os
import re
from collections.abc import Callable, Container, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glebridge._atomic import file_identity, is_own_output, own_outputs, try_writing
from glebridge.cli.console import describe, progress_bars, say
from glebridge.cli.inputs import ending_of
from glebridge.errors import GlebridgeError, OptionError
from glebridge.progress import track

if TYPE_CHECKING:
    from glebridge.data import Dataset

TABLES = ("csv", "tsv")
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Also replace files in FOLDER that are not this command's own output."
    ),
]


class Target(StrEnum):
    """What --to takes: a format, or ARFF in the style of one program."""

    meka = "meka"
    mulan = "mulan"
    arff = "arff"
    csv = "csv"
    tsv = "tsv"
    libsvm = "libsvm"
    xc = "xc"
    mat = "mat"

    @property
    def file_format(self) -> str:
        return "arff" if self in (Target.meka, Target.mulan) else self.value


def usual_ending(format: str) -> str:
    from glebridge.formats import FORMATS

    return FORMATS[format].endings[0]


def format_of(path: Path, named: str | None = None) -> str:
    """The format to write: that of the ending, which must agree with one that was `named`."""
    from glebridge.formats import FORMATS

    ending = ending_of(path)
    for entry in FORMATS.values():
        if ending in entry.endings:
            if named not in (None, entry.name):
                raise OptionError(f"{path}: the ending is that of {entry.title}, not of {named}")
            return entry.name
    if not ending or (named and ending in (".txt", ".dat")):
        return named or "arff"
    usual = ", ".join(map(usual_ending, FORMATS))
    raise OptionError(f"{path}: {ending} does not say which format to write; use one of {usual}")


def renumbering(format: str, data: "Dataset") -> str | None:
    """Say how columns that came numbered from LIBSVM's text would get other numbers in it."""
    if format in ("libsvm", "xc"):
        firsts = {"y:0": data.label_names, f"x:{int(format == 'libsvm')}": data.encoded_names}
        for new, names in firsts.items():
            if names and names[0] != new and re.fullmatch(r"[xy]:\d+", names[0]):
                kind = "label" if new[0] == "y" else "feature"
                return f"{kind} {names[0][2:]} becomes {kind} {new[2:]} in this format, and so on"
    return None


def is_one_file(output: Path, files: Sequence[Path]) -> bool:
    """Whether the -o of a command that takes many files names a file, rather than a folder."""
    from glebridge.formats import DATA_ENDINGS

    if output.is_dir() or ending_of(output) not in (*DATA_ENDINGS, ".xlsx", ".xls", ".json"):
        return False
    if len(files) > 1 or files[0].is_dir():
        raise OptionError(f"{output} names one file; for several inputs, -o takes a folder")
    return True


def check_output(path: Path, inputs: Sequence[Path], *, is_model: bool = False) -> None:
    """Refuse a path that cannot or may not be written, before any work is done."""
    _check_output(path, set(map(file_identity, inputs)), is_model=is_model)


def _check_output(path: Path, input_identities: Container[object], *, is_model: bool) -> None:
    from glebridge.formats import is_data_file

    if file_identity(path) in input_identities:
        raise OptionError(f"{path} is an input of this command, and is never overwritten")
    if path.suffix.lower() == ".xml":  # it may be one that an input finds by itself
        raise OptionError(f"{path}: the ending .xml is kept for lists of labels")
    if path.is_dir():
        raise OptionError(f"{path} is a folder; give the name of a file")
    if is_model and is_data_file(path):
        raise OptionError(f"{path}: a model is not a data file; name it NAME.model, say")
    if not is_model and path.exists() and not is_data_file(path):
        raise OptionError(f"{path} exists and is not a data file, so it is not replaced by one")
    path.parent.mkdir(parents=True, exist_ok=True)
    try_writing(path)


def check_results_folder(folder: Path, *, predictions: bool) -> None:
    """Refuse a folder that would not take a study's reports, before any cell is run."""
    from glebridge.analysis import REPORT_FILES

    for place in [folder, *[folder / "predictions"] * predictions]:
        if place.exists() and not place.is_dir():
            raise OptionError(f"{place} is a file, but this command needs a folder of that name")
    for name in [*REPORT_FILES, *["predictions/new.arff"] * predictions]:
        try_writing(folder / name)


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


def _side_tables(files: Sequence[Path]) -> list[Path]:
    """The tables in a folder of ARFF files. They may hold anything, such as prices or results."""
    from glebridge.arff import is_arff

    tables = [file for file in files if ending_of(file) in map(usual_ending, TABLES)]
    return tables if any(map(is_arff, files)) else []


def for_each_file(
    arguments: Sequence[Path],
    output: Path,
    names: Callable[[Path], list[str]],
    work: Callable[[Path, list[Path], list[Path]], None],
    other_inputs: Sequence[Path],
    *,
    kind: str,
    overwrite: bool,
) -> None:
    """Call `work(source, targets, all_sources)` for each file, with `names(source)` as targets.

    They are in the folder `output`, or beside it if that is a file. Any other file than that is
    replaced only if it is earlier output of this `kind`, or on `overwrite`.
    Failures are listed at the end, and make the command exit with 1.
    """
    from glebridge.formats import listing_folders_once

    folder = output.parent if is_one_file(output, arguments) else output

    def is_from_last_time(file: Path) -> bool:
        is_there = file_identity(file.parent) == file_identity(folder)
        return is_there and is_own_output(file, kind) and file.name in names(file)

    if folder.is_file():
        raise OptionError(f"{folder} is a file; -o takes a folder here")
    by_place: dict[str, Path] = {}
    failures, optional = [], set()
    for argument in arguments:
        found = [argument]
        if argument.is_dir():
            found = [file for file in _datasets_in(argument) if not is_from_last_time(file)]
        optional |= set(_side_tables(found)) - set(arguments)
        for source in found:
            by_place.setdefault(os.path.realpath(source), source)
        if not found:
            failures.append(f"{argument}: the folder holds no data file")
    sources = list(by_place.values())
    n_tried = len(sources) + len(failures)
    taken: dict[str, Path] = {}  # by name in lower case, as some file systems ignore the case
    inputs = set(map(file_identity, [*sources, *other_inputs]))
    with progress_bars(), listing_folders_once():
        for source in track(sources, "Files", len(sources)):
            may_be_skipped = source in optional
            try:
                targets = [folder / name for name in names(source)]
                for target in targets:
                    _check_output(target, inputs, is_model=False)
                    if earlier := taken.get(target.name.lower()):
                        raise OptionError(f"{target} already holds the result of {earlier}")
                may_be_skipped = False  # or the user's file would pass for this one's result
                with own_outputs(set(targets) - {output}, kind, overwrite=overwrite):
                    may_be_skipped = source in optional
                    work(source, targets, sources)
            except Exception as error:
                cause = describe(error)
                cause = cause if str(source) in cause else f"{source}: " + cause
                if may_be_skipped and isinstance(error, GlebridgeError):
                    say("warning: a table beside the ARFF files is skipped. " + cause)
                else:
                    failures.append(cause)
            else:
                taken |= {target.name.lower(): source for target in targets}
                say(f"{source} -> {', '.join(map(str, targets))}")
    if failures:
        say(f"error: {len(failures)} of {n_tried} failed:")
        for failure in failures:
            say("  " + failure)
        raise typer.Exit(1)
