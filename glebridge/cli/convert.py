"""The command that converts files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glebridge._wording import warn
from glebridge.cli.arguments import (
    FileOrFolder,
    Files,
    Reading,
    reading_flags,
)
from glebridge.cli.batch import Batch
from glebridge.cli.console import say
from glebridge.cli.inputs import for_test_file, read
from glebridge.cli.outputs import (
    Overwrite,
    check_output,
    format_of,
    identities,
    is_one_file,
    renumbering,
    usual_ending,
    writable_formats,
)
from glebridge.errors import DataError, Option, OptionError

if TYPE_CHECKING:
    from glebridge.data import Dataset, Header


@reading_flags(encoding="utf-8")
def convert(
    files: Files,
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT",
            help="A format such as csv, parquet or arff. meka and mulan are ARFF that runs there: "
            "the labels first with -C, or last with an XML file.",
        ),
    ],
    output: FileOrFolder,
    sparse: Annotated[
        bool | None, typer.Option("--sparse/--dense", help="By default, as in each input.")
    ] = None,
    keep_text: Annotated[
        bool, typer.Option("--keep-text", help="Keep text and date columns for MEKA or MULAN.")
    ] = False,
    overwrite: Overwrite = False,
    *,
    reading: Reading,
) -> None:
    """Rewrite files in another format, or in MEKA's or MULAN's style."""
    from glebridge._checks import choice
    from glebridge.formats import data_parts, data_stem, name_and_role, write_data

    to = choice(Option("to"), to.lower(), ["meka", "mulan", *writable_formats()])
    style: Any = to if to in ("meka", "mulan") else None
    format = "arff" if style else to
    if isinstance(reading.counts, Path) and (len(files) > 1 or files[0].is_dir()):
        raise OptionError("a counts file belongs to one data file; convert that file by itself")
    if is_single := is_one_file(output, files):
        check_output(output, identities([*files, *reading.files]))
        format_of(output, format)  # refuses the ending of another format
    batch = Batch(output, "converted data", overwrite, reading.files)
    folder = batch.folder(files)

    def parts(source: Path) -> Sequence[Any]:
        return (reading.part is None and data_parts(source, format=reading.format)) or [
            reading.part
        ]

    def targets_of(source: Path) -> list[Path]:
        stem = data_stem(output if is_single else source)
        ending = output.name.removeprefix(stem) if is_single else usual_ending(format)
        if format == "mat" or len(parts(source)) == 1:
            return [folder / f"{stem}{ending}"]
        return [folder / f"{stem}-{part}{ending}" for part in parts(source)]

    sources = batch.files_in(files, targets_of)
    datasets: dict[str, dict[str, Path]] = {}  # the inputs, by name and then by role
    for file in sources:
        name, role = name_and_role(file)
        datasets.setdefault(name, {})[role] = file
    declared: dict[frozenset[str], tuple[Path, Header]] = {}  # the first file with these features

    def work(source: Path, targets: list[Path]) -> None:
        if len(parts(source)) > 1:
            pieces = [_with_counts(source, replace(reading, part=part)) for part in parts(source)]
        else:
            pieces = [_declared_with_partner(source, datasets, reading)]
            if format == "arff" and not _is_paired(source, datasets):
                _warn_if_declared_apart(source, pieces[0].header, declared)
        test = pieces.pop() if len(pieces) > len(targets) else None
        for target, piece in zip(targets, pieces, strict=True):
            written = write_data(
                target,
                piece,
                format=format,
                sparse=sparse,
                style=style,
                keep_text=keep_text,
                test=test,
            )
            if change := renumbering(format, piece):
                warn(f"{target}: {change}")
            if format == "arff" and written[-1].suffix == ".csv":  # the others warn of it
                say(f"The tag counts of {source} are in {written[-1]}")

    batch.run(sources, targets_of, work)


def _is_paired(source: Path, datasets: dict[str, dict[str, Path]]) -> bool:
    from glebridge.formats import name_and_role

    name, role = name_and_role(source)
    return role in ("train", "test") and {"train", "test"} <= datasets[name].keys()


def _declared_with_partner(
    source: Path, datasets: dict[str, dict[str, Path]], reading: Reading
) -> "Dataset":
    """Read a file so that NAME-train and NAME-test get the same columns, values and labels.

    Only ARFF declares these. Other files show just those that occur, and Weka needs them equal.
    """
    from glebridge.data import Dataset
    from glebridge.formats import format_to_read, name_and_role

    name, role = name_and_role(source)
    pair = datasets[name] | {role: source}
    if (
        not _is_paired(source, datasets)
        or format_to_read(source, reading.format, reading.encoding).name == "arff"
    ):
        return _with_counts(source, reading)
    train = _with_counts(pair["train"], reading)
    try:
        test = _with_counts(pair["test"], for_test_file(pair["test"], reading), train.header)
        header = Dataset.concat([each.with_counts(None) for each in (train, test)]).header
    except (DataError, OSError):
        if role == "test":
            raise
        return train  # the test file reports its own failure
    data = train if role == "train" else test
    return data.aligned_to(replace(header, relation=data.header.relation))


def _warn_if_declared_apart(
    source: Path, header: "Header", declared: dict[frozenset[str], tuple[Path, "Header"]]
) -> None:
    """Files with the same columns may be a training and a test file that have other names."""
    if "values" in header.read_notes.undeclared:
        first, other = declared.setdefault(frozenset(header.feature_names), (source, header))
        if other.attributes != header.attributes:
            warn(
                f"{first} and {source} get different categories or labels, so Weka cannot learn "
                "from one and test on the other. For that, name them NAME-train and NAME-test"
            )


def _with_counts(source: Path, reading: Reading, training: "Header | None" = None) -> "Dataset":
    """Read a file with the NAME-counts.csv beside it, and tell of what is left behind."""
    from glebridge.formats import counts_file, data_stem, find_side_file

    if costs := find_side_file(source.parent, data_stem(source), "costs"):
        warn(f"{costs} is not converted; copy it yourself if you need it")
    try:
        return read(source, reading, None, training)
    except DataError as error:
        if reading.counts is not None or not (counts := counts_file(source, reading)):
            raise
        data = read(source, replace(reading, counts=False), None, training)
        warn(f"{counts} is left behind, because it does not fit {source}. {error}")
        return data
