"""Where the commands write: in the ending's format, and never over an input."""

import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glebridge._atomic import file_identity, try_writing
from glebridge.cli.inputs import ending_of
from glebridge.errors import OptionError

if TYPE_CHECKING:
    from glebridge.data import Dataset

Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Also replace files in FOLDER that are not this command's own output."
    ),
]


def is_table(format: str | None) -> bool:
    """Whether one file of this format can hold labels, scores and probabilities."""
    from glebridge.formats import FORMATS

    return format is not None and FORMATS[format].write_table is not None


def writable_formats() -> list[str]:
    from glebridge.formats import FORMATS

    return [name for name, entry in FORMATS.items() if entry.write is not None]


def usual_ending(format: str) -> str:
    from glebridge.formats import FORMATS

    return FORMATS[format].endings[0]


def format_of(path: Path, named: str | None = None) -> str:
    """The format to write: that of the ending, which must agree with one that was `named`."""
    from glebridge.formats import FORMATS

    ending = ending_of(path)
    for entry in FORMATS.values():
        if ending in entry.endings and entry.write is not None:
            if named not in (None, entry.name):
                raise OptionError(f"{path}: the ending is that of {entry.title}, not of {named}")
            return entry.name
    if not ending or (named and ending in (".txt", ".dat")):
        return named or "arff"
    usual = ", ".join(map(usual_ending, writable_formats()))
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

    if output.is_dir() or ending_of(output) not in DATA_ENDINGS:
        return False
    if len(files) > 1 or files[0].is_dir():
        raise OptionError(f"{output} names one file; for several inputs, -o takes a folder")
    return True


def identities(paths: Iterable[Path]) -> set[object]:
    return set(map(file_identity, paths))


def check_output(
    path: Path, input_identities: Container[object], *, is_model: bool = False
) -> None:
    """Refuse a path that cannot or may not be written, before any work is done."""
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


def check_predictions_folder(folder: Path) -> None:
    """Refuse a folder that would not take a study's predictions, before any cell is run."""
    if folder.exists() and not folder.is_dir():
        raise OptionError(f"{folder} is a file, but this command needs a folder of that name")
    try_writing(folder / "new.arff")
