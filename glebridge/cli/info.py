"""The command that describes datasets."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glebridge.cli.arguments import Json, Reading, Table, reading_flags
from glebridge.cli.batch import end_with
from glebridge.cli.console import describe, print_as, show_table
from glebridge.cli.inputs import for_test_file, read
from glebridge.errors import GlebridgeError, OptionError

if TYPE_CHECKING:
    from glebridge.data import Statistics


@reading_flags(encoding="utf-8")
def info(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A data file; or a folder of them, or of a stored study."
        ),
    ],
    test: Annotated[
        Path | None,
        typer.Argument(metavar="[TEST]", help="Count the rows of this file that FILE has too."),
    ] = None,
    per_label: Annotated[
        bool, typer.Option("--per-label", help="Also list how often each label occurs.")
    ] = False,
    as_json: Json = False,
    table: Table = None,
    *,
    reading: Reading,
) -> None:
    """Show a dataset's size, cardinality, density, label sets, imbalance and repeated rows."""
    from glebridge._arrays import rows_among
    from glebridge.data import Dataset, telling_apart

    if file.is_dir() or table is not None:
        others = {"TEST": test, "--per-label": per_label, "--json": as_json and table}
        for name in (name for name in others if others[name]):
            raise OptionError(f"{name} does not go with {'--table' if table else 'a folder'}")
        _tabulate(file, reading, "json" if as_json else table or "text")
        return
    data = read(file, reading, "train" if test else None)
    statistics = data.statistics()
    overlap: dict[str, int] = {}
    if test is not None:
        other = read(test, for_test_file(test, reading), "test", data.header)
        both = telling_apart(Dataset.concat(each.with_counts(None) for each in (data, other)))
        seen = rows_among(both[len(data) :], both[: len(data)])
        overlap = {"test_rows": len(seen), "test_rows_in_training": int(seen.sum())}
    if as_json:
        typer.echo(json.dumps(_plain(statistics) | {"sparse": data.is_sparse} | overlap))
        return
    form = [("dataset", data.name), ("format", "sparse" if data.is_sparse else "dense")]
    weighted = [("instance weights", "no" if data.weights is None else "yes")]
    shared = []
    if overlap:
        total, n = overlap.values()
        fact = f"{n:,} of {total:,} ({n / max(total, 1):.1%})"
        shared = [("test rows with the features of a training row", fact)]
    show_table([*form, *statistics.describe().items(), *weighted, *shared])
    if per_label:
        typer.echo()
        show_table([(name, f"{count:,}") for name, count in statistics.label_frequencies.items()])


def _plain(statistics: "Statistics") -> dict[str, Any]:
    return {
        name: None if isinstance(value, float) and math.isnan(value) else value
        for name, value in asdict(statistics).items()
    }


def _tabulate(path: Path, reading: Reading, form: str) -> None:
    from glebridge.analysis import DatasetTable
    from glebridge.experiments import Results

    faults: list[str] = []
    if Results.exists(path):
        found = Results.load(path).dataset_table().statistics
    else:
        found, faults = _statistics_in(path, reading)
    if form == "json":
        typer.echo(json.dumps([{"dataset": name} | _plain(each) for name, each in found.items()]))
    elif found:
        print_as(DatasetTable(found), form)
    end_with(faults, len(found) + len(faults))


def _statistics_in(path: Path, reading: Reading) -> tuple[dict[str, "Statistics"], list[str]]:
    """Those of each dataset that can be read, and what is wrong with the others."""
    from glebridge.experiments import DataSpec, load_datasets
    from glebridge.formats import find_datasets, listing_folders_once

    found, faults = {}, []
    with listing_folders_once():
        for group in find_datasets(path):
            try:
                (data,) = load_datasets([DataSpec(group.paths, **reading.given())], given=False)
            except (GlebridgeError, OSError) as error:
                faults.append(describe(error))
                continue
            name = data.name if data.name not in found else str(data.files[0].relative_to(path))
            found[name] = data.rows.statistics()
    return found, faults
