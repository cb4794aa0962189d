"""The command that scores predictions."""

import json
import math
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from glebridge._atomic import maker_of
from glebridge._wording import listed
from glebridge.cli.arguments import Convention, Json, Reading, Table, UnknownLabels, reading_flags
from glebridge.cli.batch import PREDICTIONS, Pair, cause_for, end_with, pairs_in
from glebridge.cli.console import print_as, progress_bars, say, show_table
from glebridge.cli.inputs import for_test_file, read
from glebridge.errors import DataError, GlebridgeError, OptionError, UnusedColumnWarning
from glebridge.progress import track

if TYPE_CHECKING:
    from glebridge.data import Dataset
    from glebridge.metrics import Metric, Scorecard


_Graded = Literal["scores", "probabilities"]


class _Files(NamedTuple):
    truth: Path
    predicted: Path
    graded: dict[_Graded, Path | None]
    train: Path | None = None
    maker: str | None = None  # the method, if our own command wrote the predictions


@reading_flags(encoding="utf-8")
def score(
    truth: Annotated[
        Path,
        typer.Argument(metavar="TRUTH", help="The file with the true labels, or a folder of them."),
    ],
    predicted: Annotated[
        Path,
        typer.Argument(
            metavar="PREDICTED", help="The same rows with predicted labels, or a folder of them."
        ),
    ],
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|FOLDER",
            help="Scores, for the ranking measures. For a folder, by default PREDICTED/scores.",
        ),
    ] = None,
    probabilities: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|FOLDER", help="Scores that are chances, for log loss and its kin."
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
    table: Table = None,
    *,
    reading: Reading,
) -> None:
    """Measure predictions against the truth: of one file, or of each test file in a folder."""
    from glebridge.formats import data_stem
    from glebridge.methods import parse_cost
    from glebridge.metrics import Scorecard, ScoringRules, get_metric

    chosen = [get_metric(parse_cost(name)) for name in metric or ()]
    rules = ScoringRules.of(convention, unknown_labels)
    given: dict[_Graded, Path | None] = {"scores": scores, "probabilities": probabilities}

    def scorecard(files: _Files) -> Scorecard:
        with warnings.catch_warnings(action="ignore", category=UnusedColumnWarning):
            if files.train and reading.tags:  # which shows how the tags are spelled and joined
                training = read(files.train, reading, "train").header
                actual = read(files.truth, for_test_file(files.truth, reading), "test", training)
            else:
                actual = read(files.truth, reading, "test")
        return Scorecard(*_read_outputs(actual, files, prefix, columns), rules)

    if truth.is_dir() or table:
        if per_label or (as_json and table):
            raise OptionError(
                f"{'--per-label' if per_label else '--json'} does not go with a table"
            )
        if truth.is_dir():
            datasets, failures = _files_in(truth, predicted, given)
        else:
            files = _Files(truth, predicted, given, maker=maker_of(predicted, PREDICTIONS))
            datasets, failures = {data_stem(truth): files}, []
        title = f"Measures on the test rows, by the convention {rules.convention}"
        form = "json" if as_json else table or "text"
        _tabulate(datasets, scorecard, chosen, title, form, failures)
        return
    card = scorecard(_Files(truth, predicted, given))
    chosen = chosen or card.usual_metrics()
    values = card.measure(chosen)
    for note in card.notes(chosen):
        say(note)
    _show_values(values, card.label_report().to_dict("index") if per_label else {}, as_json)
    if scores is None and not metric and not as_json:
        say("The ranking measures need --scores.")


def _files_in(
    folder: Path, output: Path, given: dict[_Graded, Path | None]
) -> tuple[dict[str, _Files], list[str]]:
    """Each test file, and any other that has predictions, by its dataset. And what is lacking."""
    from glebridge.formats import data_files, data_stem

    def by_stem(place: Path) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for file in data_files(place):
            found.setdefault(data_stem(file).lower(), []).append(file)
        return found

    def only(place: Path, *stems: str) -> Path:
        found = next(filter(None, (listings[place].get(stem.lower()) for stem in stems)), [])
        if len(found) != 1:
            which = f"several files: {listed(map(str, found), show=str)}" if found else "no file"
            raise DataError(f"for {stems[0]}, {place} has {which}")
        return found[0]

    places = [output, *filter(None, given.values())]
    if (own_scores := output / "scores").is_dir():
        places.append(own_scores)
    listings = {place: by_stem(place) for place in places}
    pairs, others = pairs_in(folder, output)
    lone = (Pair(data_stem(file), None, file, data_stem(file)) for file in others)
    tests = [pair for pair in pairs if pair.test]
    tests += [pair for pair in lone if pair.stem.lower() in listings[output]]
    if not tests:
        raise DataError(f"{folder} has no file named like NAME-test, or like one in {output}")
    datasets, failures = {}, []
    times = Counter(pair.stem.lower() for pair in tests)
    for name, train, truth, stem in tests:
        assert truth is not None
        try:
            if times[stem.lower()] > 1:
                raise DataError(f"another file is named {stem} too, so neither can be scored")
            predicted = only(output, stem)
            graded = {kind: at and only(at, f"{stem}-{kind}", stem) for kind, at in given.items()}
            maker = maker_of(predicted, PREDICTIONS)
        except (DataError, OSError) as error:
            failures.append(cause_for(truth, error))
            continue
        # Scores that an earlier run left behind would be those of another method.
        for file in listings.get(own_scores, {}).get(f"{stem}-scores".lower(), ()):
            if not graded["scores"] and maker_of(file, PREDICTIONS) == maker:
                graded["scores"] = file
        files = _Files(truth, predicted, graded, train, maker)
        datasets[name if name not in datasets else stem] = files
    return datasets, failures


def _tabulate(
    datasets: dict[str, _Files],
    scorecard: Callable[[_Files], "Scorecard"],
    metrics: list["Metric"],
    title: str,
    form: str,
    failures: list[str],
) -> None:
    """Print a row for each dataset. If several methods made the files, a column says which."""
    import pandas as pd

    from glebridge.analysis import FrameTable

    n_tried, rows = len(datasets) + len(failures), []
    notes: dict[str, list[str]] = {}
    with progress_bars():
        for name, files in track(datasets.items(), "Files", len(datasets)):
            try:
                card = scorecard(files)
                chosen = metrics or card.usual_metrics()
                method = files.maker or "unknown"
                rows.append({"dataset": name, "method": method} | card.measure(chosen))
            except (GlebridgeError, OSError) as error:
                failures.append(cause_for(files.truth, error))
                continue
            for note in card.notes(chosen):
                notes.setdefault(note, []).append(name)
    if rows:
        frame = pd.DataFrame(rows)
        if frame["method"].nunique() == 1 and (method := frame.pop("method")[0]) != "unknown":
            title += f", for {method}"
        print_as(FrameTable(frame, title), form)
    for note, names in notes.items():
        say(f"{', '.join(names)}: " + note)
    end_with(failures, n_tried)


def _read_outputs(
    actual: "Dataset",
    given: _Files,
    prefix: str | None,
    columns: str | None,
) -> tuple["Dataset", dict[str, Any]]:
    """The true rows with the labels of both files, and each output in those labels' order."""
    import numpy as np

    from glebridge.formats import read_outputs

    truth, predicted, graded, *_ = given
    files = {"predictions": predicted} | {kind: file for kind, file in graded.items() if file}
    widened, outputs, doubts = read_outputs(actual, files, prefix=prefix, columns=columns)
    if added := widened.label_names[len(actual.label_names) :]:
        say(f"Labels of {predicted} that no row of {truth} has, scored too: {listed(added)}")
    if added and not outputs["predictions"][:, : len(actual.label_names)].any():
        say(f"warning: {predicted} predicts no label of {truth}. Are they named alike in both?")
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
