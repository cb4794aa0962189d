"""Reading the files that a command names, as its flags say."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from glebridge.cli.arguments import Reading, is_counts_file
from glebridge.cli.console import naming_flags, say

if TYPE_CHECKING:
    from glebridge.data import Dataset, Header


def read(
    path: Path, reading: Reading, part: str | None = None, training: "Header | None" = None
) -> "Dataset":
    """Read a file in its own column order, with the labels of `training` if that is given.

    Of a file with two parts this takes `part`, unless the user chose one.
    """
    from glebridge.formats import data_parts, read_data

    options = reading.given()
    if training is not None:
        options["labels"] = training
    with naming_flags():
        if part and reading.part is None and data_parts(path, format=reading.format):
            say(f"{path}: reading its {part} part")
            options["part"] = part
        return read_data(path, **options)


def format_beside(path: Path, reading: Reading) -> str | None:
    """--format is for a command's first file, and for a later one only if its ending is no help."""
    from glebridge.formats import FORMATS

    return (
        None
        if ending_of(path) in (e for f in FORMATS.values() for e in f.endings)
        else reading.format
    )


def ending_of(path: Path) -> str:
    """The ending in lower case, without that of a compression."""
    is_packed = path.suffix.lower() in (".gz", ".bz2")
    return Path(path.stem if is_packed else path.name).suffix.lower()


def for_test_file(path: Path, reading: Reading) -> Reading:
    """The flags that still apply. Which column is what, the training data's header now says."""
    return replace(
        reading,
        labels=None,
        tags=None,
        text_features=None,
        as_text=None,
        as_feature=None,
        drop=None,
        nominal=None,
        part=None,
        counts=None if is_counts_file(reading.counts) else reading.counts,
        format=format_beside(path, reading),
    )
