"""The commands that describe and convert ARFF files."""

import json
import math
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from glebridge.cli.arguments import (
    AsText,
    Counts,
    CountsEncoding,
    Encoding,
    Files,
    Folder,
    Json,
    Labels,
    is_counts_file,
    named_files,
    read,
)
from glebridge.cli.console import show_table
from glebridge.cli.outputs import for_each_file
from glebridge.errors import OptionError


class Style(StrEnum):
    meka = "meka"
    mulan = "mulan"


def info(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An ARFF file.")],
    per_label: Annotated[
        bool, typer.Option("--per-label", help="Also list how often each label occurs.")
    ] = False,
    labels: Labels = None,
    counts: Counts = None,
    as_text: AsText = None,
    encoding: Encoding = "utf-8",
    counts_encoding: CountsEncoding = None,
    as_json: Json = False,
) -> None:
    """Show a dataset's size, cardinality, density, label sets and imbalance."""
    data = read(file, labels, counts, as_text, encoding, counts_encoding)
    statistics = data.statistics()
    if as_json:
        facts = {
            name: None if isinstance(value, float) and math.isnan(value) else value
            for name, value in asdict(statistics).items()
        }
        typer.echo(json.dumps(facts | {"sparse": data.is_sparse}))
        return
    form = [("dataset", data.name), ("format", "sparse" if data.is_sparse else "dense")]
    weighted = [("instance weights", "no" if data.weights is None else "yes")]
    show_table([*form, *statistics.describe().items(), *weighted])
    if per_label:
        typer.echo()
        show_table([(name, f"{count:,}") for name, count in statistics.label_frequencies.items()])


def convert(
    files: Files,
    to: Annotated[
        Style,
        typer.Option(case_sensitive=False, help="Labels first with -C, or last with an XML file."),
    ],
    output: Folder,
    sparse: Annotated[
        bool | None, typer.Option("--sparse/--dense", help="By default, as in each input.")
    ] = None,
    labels: Labels = None,
    counts: Counts = None,
    encoding: Encoding = "utf-8",
    counts_encoding: CountsEncoding = None,
) -> None:
    """Rewrite files in MEKA's or MULAN's style."""
    from glebridge.arff import write_arff

    if is_counts_file(counts) and (len(files) > 1 or files[0].is_dir()):
        raise OptionError("a counts file belongs to one ARFF file; convert that file by itself")

    def work(source: Path, target: Path) -> None:
        data = read(
            source, labels, counts=counts, encoding=encoding, counts_encoding=counts_encoding
        )
        write_arff(target, data, sparse=sparse, style=to.value)

    for_each_file(files, output, work, other_inputs=named_files(labels, counts))
