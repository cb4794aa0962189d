"""The command that scores predictions."""

import json
import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from glebridge._wording import listed
from glebridge.cli.arguments import Convention, Json, Reading, UnknownLabels, reading_flags
from glebridge.cli.console import say, show_table
from glebridge.cli.inputs import read
from glebridge.errors import UnusedColumnWarning

if TYPE_CHECKING:
    from glebridge.data import Dataset


_Graded = Literal["scores", "probabilities"]


@reading_flags(encoding="utf-8")
def score(
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="The file with the true labels.")],
    predicted: Annotated[
        Path, typer.Argument(metavar="PREDICTED", help="The same rows with predicted labels.")
    ],
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Scores, for the ranking measures.")
    ] = None,
    probabilities: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A scores file of chances from 0 to 1, for log loss and its kin."
        ),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="See `glebridge metrics`. Repeatable; by default the usual."
        ),
    ] = None,
    convention: Convention = None,
    unknown_labels: UnknownLabels = None,
    prefix: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="What precedes each label's name in PREDICTED, if several could."
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN|NAME",
            help="In place of --prefix: the predicted columns, such as '*_pred', or one of tags.",
        ),
    ] = None,
    per_label: Annotated[
        bool, typer.Option("--per-label", help="Also measure each label by itself.")
    ] = False,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Measure predictions against the truth."""
    from glebridge.methods import parse_cost
    from glebridge.metrics import Scorecard, ScoringRules, get_metric

    chosen = [get_metric(parse_cost(name)) for name in metric or ()]
    rules = ScoringRules.of(convention, unknown_labels)
    with warnings.catch_warnings(action="ignore", category=UnusedColumnWarning):
        actual = read(truth, reading, "test")
    graded: dict[_Graded, Path | None] = {"scores": scores, "probabilities": probabilities}
    card = Scorecard(*_read_outputs(actual, truth, predicted, graded, prefix, columns), rules)
    chosen = chosen or card.usual_metrics()
    values = card.measure(chosen)
    for note in card.notes(chosen):
        say(note)
    _show_values(values, card.label_report().to_dict("index") if per_label else {}, as_json)
    if scores is None and not metric and not as_json:
        say("The ranking measures need --scores.")


def _read_outputs(
    actual: "Dataset",
    truth: Path,
    predicted: Path,
    graded: dict[_Graded, Path | None],
    prefix: str | None,
    columns: str | None,
) -> tuple["Dataset", dict[str, Any]]:
    """The true rows with the labels of both files, and each output in those labels' order."""
    import numpy as np

    from glebridge.formats import read_outputs

    files = {"predictions": predicted} | {kind: file for kind, file in graded.items() if file}
    widened, outputs, doubts = read_outputs(actual, files, prefix=prefix, columns=columns)
    if added := widened.label_names[len(actual.label_names) :]:
        say(f"Labels of {predicted} that no row of {truth} has, scored too: {listed(added)}")
    if prefix is None and columns is None and np.array_equal(outputs["predictions"], widened.Y):
        say(f"Every label in {predicted} is right, as it would be in a copy of {truth}")
    for doubt in doubts:
        say(f"warning: {doubt}")
    return widened, outputs


def _show_values(values: dict[str, float], labels: dict[Any, Any], as_json: bool) -> None:
    if as_json:
        by_label = {"per_label": {name: _for_json(row) for name, row in labels.items()}}
        typer.echo(json.dumps(_for_json(values) | (by_label if labels else {})))
        return
    show_table([(name, _figure(value)) for name, value in values.items()])
    if labels:
        typer.echo()
        rows = [(name, *map(_figure, row.values())) for name, row in labels.items()]
        show_table([("label", *next(iter(labels.values()))), *rows])


def _for_json(values: dict[str, float]) -> dict[str, Any]:
    return {name: None if math.isnan(value) else value for name, value in values.items()}


def _figure(value: float) -> str:
    return (
        "undefined" if math.isnan(value) else f"{value:{',' if isinstance(value, int) else '.4f'}}"
    )
