"""Reading the files that a command names, as its flags say."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from glebridge._read_options import options_for_test_file
from glebridge.cli.arguments import Reading
from glebridge.cli.console import say

if TYPE_CHECKING:
    from glebridge.data import Dataset, Header


def read(
    path: Path,
    reading: Reading,
    part: Literal["train", "test"] | None = None,
    training: "Header | None" = None,
) -> "Dataset":
    """Read a file in its own column order, with the labels of `training` if that is given.

    Of a file with two parts this takes `part`, unless the user chose one.
    """
    from glebridge.formats import data_parts, read_input

    if part and reading.part is None and data_parts(path, format=reading.format):
        say(f"{path}: reading its {part} part")
        reading = replace(reading, part=part)
    return read_input(path, reading, training)


def input_files(path: Path, reading: Reading) -> list[Path]:
    """A data file, and the files that are read with it."""
    from glebridge.formats import counts_file

    return [path, *reading.files, *filter(None, [counts_file(path, reading)])]


def ending_of(path: Path) -> str:
    """The ending in lower case, without that of a compression."""
    is_packed = path.suffix.lower() in (".gz", ".bz2")
    return Path(path.stem if is_packed else path.name).suffix.lower()


def for_test_file(path: Path, reading: Reading) -> Reading:
    """The flags that still apply. --part and --format are for a command's first file.

    A later file takes --format only if its ending is no help.
    """
    from glebridge.formats import FORMATS

    is_clear = any(ending_of(path) in entry.endings for entry in FORMATS.values())
    format = None if is_clear else reading.format
    return replace(options_for_test_file(reading), part=None, format=format)
