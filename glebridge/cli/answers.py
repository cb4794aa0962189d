"""The commands that ask a least-cost model for reasons, doubtful labels and rows to label."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glebridge._atomic import atomic_write
from glebridge._wording import counted
from glebridge.cli.arguments import Json, Reading, reading_flags
from glebridge.cli.console import progress_bars, say, show_table
from glebridge.cli.inputs import input_files, read
from glebridge.cli.models import (
    FIXED_BY_MODEL,
    Cost,
    Groups,
    Jobs,
    Model,
    Seed,
    Settings,
    Train,
    Trust,
    fitted,
    new_learner,
    prices_files,
    read_training,
    stored_learner,
)
from glebridge.cli.outputs import check_output, identities
from glebridge.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

    from glebridge.data import Dataset
    from glebridge.learners import LeastCost

_Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE.csv", help="Write the list, and do not print it."),
]
_SHOWN_ENTRIES = 20


def _model_and_rows(
    model: Path, file: Path, trust: bool, cost: str | None, reading: Reading
) -> tuple["LeastCost", "Dataset"]:
    from glebridge.learners import LeastCost

    learner = stored_learner(model, trust, cost, reading)
    if not isinstance(learner, LeastCost):
        raise OptionError(
            f"{model} holds a {type(learner).__name__}. This command needs a model from "
            "`glebridge fit --method least-cost`"
        )
    reading = replace(reading, blank="unknown", counts=reading.counts or False)
    data = read(file, reading, "test", learner.header_)
    texts = () if learner.header_ is None else learner.header_.text_features
    return learner, replace(data, header=replace(data.header, text_features=texts))


def _check_list(output: Path | None, inputs: list[Path]) -> None:
    if output is not None:
        if output.suffix.lower() != ".csv":
            raise OptionError(f"{output}: the list is written as CSV, so name it NAME.csv")
        check_output(output, identities(inputs))


def _give_list(
    table: "pd.DataFrame", data: "Dataset", reading: Reading, output: Path | None
) -> None:
    """Print or write a table that has the column `row`, with those rows' names."""
    from glebridge._tables import as_csv
    from glebridge.learners import row_names

    rows = table.row.to_numpy(int)
    names = {key: each[rows] for key, each in row_names(data, reading.id).items()}
    table = table.assign(row=rows + 1, **names)
    if output is None:
        cells = table.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
        show_table([list(table.columns), *cells.to_numpy().tolist()])
        return
    with atomic_write(output) as stream:
        stream.write(as_csv(table).encode())
    say(f"Wrote {counted(len(table), 'line')} to {output}")


@reading_flags(*FIXED_BY_MODEL, encoding="utf-8")
def explain(
    model: Model,
    file: Annotated[Path, typer.Argument(metavar="DATA", help="The file with the row.")],
    row: Annotated[int, typer.Option(metavar="N", help="The row of DATA, counting from 1.")],
    label: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Give reasons for this label, predicted or not."),
    ] = None,
    cost: Cost = None,
    top: Annotated[
        int,
        typer.Option(metavar="N", help="How many runner-up sets, and reasons either way."),
    ] = 3,
    trust: Trust = False,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Say why a least-cost model gives one row its labels."""
    learner, data = _model_and_rows(model, file, trust, cost, reading)
    if not 1 <= row <= len(data):
        raise OptionError(f"--row is {row}, but {file} has {counted(len(data), 'row')}, from 1")
    is_numbered = learner.label_names_ is None and label is not None and label.isdecimal()
    found = learner.explain(data, row - 1, label=int(str(label)) if is_numbered else label, top=top)
    if as_json:
        pushes = found.training_rows.assign(row=found.training_rows.row + 1)
        tables = {"labels": found.labels, "sets": found.sets, "training_rows": pushes}
        tables["features"] = found.features
        records = {name: table.to_dict("records") for name, table in tables.items()}
        typer.echo(json.dumps({"row": row, "cost": found.cost} | records))
        return
    typer.echo(f"Row {row:,} of {file}. Training rows count from 1 too.")
    for title, table in found.tables(first_row=1).items():
        typer.echo(f"\n{title}")
        show_table([list(table.columns), *table.to_numpy().tolist()])


@reading_flags(encoding="utf-8")
def audit(
    train: Train,
    n: Annotated[
        int | None,
        typer.Option(
            "-n",
            metavar="N",
            help="How many to list. By default, all that are less likely than not, of which "
            f"{_SHOWN_ENTRIES} are printed.",
        ),
    ] = None,
    output: _Output = None,
    settings: Settings = None,
    groups: Groups = None,
    seed: Seed = None,
    jobs: Jobs = -1,
    *,
    reading: Reading,
) -> None:
    """List the labels of TRAIN that are most likely to be wrong. Rows count from 1."""
    from glebridge._checks import whole

    n = n if n is None else whole("-n", n)
    learner = new_learner("least-cost", settings, None, seed, jobs)
    _check_list(output, [*input_files(train, reading), *prices_files(None, settings)])
    training = read_training(train, reading, groups)
    with progress_bars():
        found = fitted(learner, training, groups).audit(n)
    if n is None and output is None:
        say(f"Doubtful labels: {len(found):,}. Up to {_SHOWN_ENTRIES} follow; -n or -o gives more")
        found = found[:_SHOWN_ENTRIES]
    _give_list(found, training, reading, output)


@reading_flags(*FIXED_BY_MODEL, encoding="utf-8")
def suggest(
    model: Model,
    pool: Annotated[Path, typer.Argument(metavar="POOL", help="The rows to choose from.")],
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many to choose.")] = 100,
    output: _Output = None,
    trust: Trust = False,
    *,
    reading: Reading,
) -> None:
    """List the rows of POOL that are most worth labelling. Rows count from 1."""
    import pandas as pd

    _check_list(output, [model, *input_files(pool, reading)])
    learner, data = _model_and_rows(model, pool, trust, None, reading)
    with progress_bars():
        rows = learner.suggest(data, n)
    _give_list(pd.DataFrame({"row": rows}), data, reading, output)
