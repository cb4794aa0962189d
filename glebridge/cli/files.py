"""The commands that describe and score files."""

import json
import math
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from glebridge._wording import listed
from glebridge.cli.arguments import Convention, Json, Reading, UnknownLabels, reading_flags
from glebridge.cli.console import describe, say, show_table
from glebridge.cli.inputs import for_test_file, read
from glebridge.errors import GlebridgeError, OptionError, UnusedColumnWarning

if TYPE_CHECKING:
    from glebridge.data import Dataset, Statistics

_Graded = Literal["scores", "probabilities"]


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
    table: Annotated[
        str | None,
        typer.Option(
            metavar="text|latex|csv|markdown|html",
            help="Print a table with a row for each dataset. For a folder, text is the default.",
        ),
    ] = None,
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
    from glebridge._checks import choice
    from glebridge.analysis import DatasetTable
    from glebridge.experiments import Results

    if form != "json":
        choice("--table", form, ("text", "latex", "csv", "markdown", "html"))
    faults: list[str] = []
    if (path / "store" / "study.json").is_file():
        results = Results.load(path)
        found = {name: results.dataset(name).statistics() for name in results.datasets}
    else:
        found, faults = _statistics_in(path, reading)
    if form == "json":
        typer.echo(json.dumps([{"dataset": name} | _plain(each) for name, each in found.items()]))
    elif found:
        table = DatasetTable(found)
        text = str(table) if form == "text" else getattr(table, f"to_{form}")()
        typer.echo(text.replace("\r\n", "\n").rstrip("\n"))
    for fault in faults:
        say("error: " + fault)
    if faults:
        raise typer.Exit(1)


def _statistics_in(path: Path, reading: Reading) -> tuple[dict[str, "Statistics"], list[str]]:
    """Those of each dataset that can be read, and what is wrong with the others.

    A folder without data files stands for its subfolders, as MULAN's downloads are one each.
    """
    from glebridge.experiments import DataSpec, load_datasets
    from glebridge.formats import datasets_in, files_at, group_files, listing_folders_once

    places = [path]
    if path.is_dir() and not datasets_in(path)[0]:
        inner = (each for each in sorted(path.glob("[!.]*")) if each.is_dir())
        places = [each for each in inner if datasets_in(each)[0]] or places
    found, faults = {}, []
    with listing_folders_once():
        for place in places:
            for group in group_files(files_at(place), twins=True):
                try:
                    (data,) = load_datasets([DataSpec(group.paths, **reading.given())], given=False)
                except (GlebridgeError, OSError) as error:
                    faults.append(describe(error))
                    continue
                name = data.name if data.name not in found else str(data.files[0].relative_to(path))
                found[name] = data.rows.statistics()
    return found, faults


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
    from glebridge._checks import choice
    from glebridge.methods import parse_cost
    from glebridge.metrics import Scorecard, ScoringRules, convention_name, get_metric

    chosen = [get_metric(parse_cost(name)) for name in metric or ()]
    name = convention_name(convention)
    usual = "skip" if ScoringRules(name).library is None else "drop"
    unknown = choice("--unknown-labels", unknown_labels or usual, ("drop", "skip"))
    rules = ScoringRules(name, unknown, advice="; --unknown-labels skip scores their known entries")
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

    from glebridge.formats import (
        checked_probabilities,
        named_scores,
        read_predictions,
        with_predicted_label_set,
    )

    files = {kind: file for kind, file in graded.items() if file is not None}
    # What glebridge writes is UTF-8, whatever the input was.
    occurring = set(actual.label_names)
    actual = with_predicted_label_set(actual, predicted, prefix, columns, [*files.values()])
    if added := [name for name in actual.label_names if name not in occurring]:
        say(f"Labels of {predicted} that no row of {truth} has, scored too: {listed(added)}")
    predictions, labels = read_predictions(
        predicted, actual, str(truth), prefix=prefix, columns=columns
    )
    outputs: dict[str, Any] = {"predictions": labels}
    if prefix is None and columns is None and np.array_equal(outputs["predictions"], actual.Y):
        say(f"Every label in {predicted} is right, as it would be in a copy of {truth}")
    doubts: list[str] = []
    for kind, file in files.items():
        table, more = named_scores(file, actual, str(truth), kind, predictions=predictions)
        outputs[kind] = table if kind == "scores" else checked_probabilities(file, table, actual)
        doubts += more
    for doubt in dict.fromkeys(doubts):
        say(f"warning: {doubt}")
    return actual, outputs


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
