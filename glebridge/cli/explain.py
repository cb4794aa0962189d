"""The command that explains a prediction."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from glebridge._wording import counted
from glebridge.cli.arguments import (
    Json,
    Reading,
    reading_flags,
)
from glebridge.cli.console import show_table
from glebridge.cli.inputs import read
from glebridge.cli.models import (
    FIXED_BY_MODEL,
    Cost,
    Model,
    Trust,
    stored_learner,
)
from glebridge.errors import OptionError


@reading_flags(*FIXED_BY_MODEL, encoding="utf-8")
def explain(
    model: Model,
    file: Annotated[Path, typer.Argument(metavar="DATA", help="The file with the row.")],
    row: Annotated[int, typer.Option(metavar="N", help="The row of DATA, counting from 1.")],
    cost: Cost = None,
    top: Annotated[
        int,
        typer.Option(metavar="N", help="How many runner-up sets, and training rows either way."),
    ] = 3,
    trust: Trust = False,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Say why a least-cost model gives one row its labels."""
    from glebridge.learners import LeastCost

    learner = stored_learner(model, trust, cost, reading)
    if not isinstance(learner, LeastCost):
        raise OptionError(
            f"{model} holds a {type(learner).__name__}. Only a model from "
            "`glebridge fit --method least-cost` can explain its predictions"
        )
    data = read(file, replace(reading, counts=reading.counts or False), "test", learner.header_)
    if not 1 <= row <= len(data):
        raise OptionError(f"--row is {row}, but {file} has {counted(len(data), 'row')}, from 1")
    found = learner.explain(data, row - 1, top=top)
    if as_json:
        pushes = found.training_rows.assign(row=found.training_rows.row + 1)
        tables = {"labels": found.labels, "sets": found.sets, "training_rows": pushes}
        records = {name: table.to_dict("records") for name, table in tables.items()}
        typer.echo(json.dumps({"row": row, "cost": found.cost} | records))
        return
    typer.echo(f"Row {row:,} of {file}. Training rows count from 1 too.")
    for title, table in found.tables(first_row=1).items():
        typer.echo(f"\n{title}")
        show_table([list(table.columns), *table.to_numpy().tolist()])
