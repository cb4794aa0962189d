"""The commands that write predictions: from training data, or from a saved model."""

import shlex
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glebridge._atomic import file_identity, rehearsal
from glebridge._wording import listed
from glebridge.cli.arguments import (
    FileOrFolder,
    Files,
    Reading,
    reading_flags,
)
from glebridge.cli.batch import PREDICTIONS, Batch, pairs_in
from glebridge.cli.console import progress_bars, say
from glebridge.cli.inputs import for_test_file, input_files, read
from glebridge.cli.models import (
    FIXED_BY_MODEL,
    Cost,
    Groups,
    Jobs,
    Method,
    Model,
    Seed,
    Settings,
    Trust,
    fitted,
    new_learner,
    prices_files,
    read_training,
    stored_learner,
)
from glebridge.cli.outputs import (
    Overwrite,
    check_output,
    format_of,
    identities,
    is_one_file,
    is_table,
    renumbering,
    usual_ending,
    writable_formats,
)
from glebridge.errors import DataError, Option, OptionError

if TYPE_CHECKING:
    from glebridge.data import Dataset, Header

_To = Annotated[
    str | None,
    typer.Option(
        metavar="FORMAT",
        help="csv, jsonl, parquet, arff or another. By default, ARFF for ARFF and otherwise CSV.",
    ),
]


def _planned(
    output: Path, scores: Path | None, probabilities: Path | None, inputs: list[Path]
) -> dict[Path, list[str]]:
    """Check the outputs, and return what each file is to hold. Only a table holds several kinds."""
    plan: dict[Path, list[str]] = {}
    for kind, path in {
        "predictions": output,
        "scores": scores,
        "probabilities": probabilities,
    }.items():
        if path is None:
            continue
        format = format_of(path) if path.suffix.lower() != ".xml" and not path.is_dir() else None
        check_output(path, identities(inputs))
        if kind != "predictions" and format != "arff" and not is_table(format):
            endings = map(usual_ending, ["arff", *filter(is_table, writable_formats())])
            raise OptionError(f"{path}: {kind} are written as one of {', '.join(endings)}")
        same = next((each for each in plan if file_identity(each) == file_identity(path)), path)
        if same in plan and not is_table(format):
            raise OptionError(
                f"{path} is named for two different outputs, which only a table holds"
            )
        plan.setdefault(same, []).append(kind)
    return plan


def _write_predictions(
    model: Any, data: "Dataset", plan: dict[Path, list[str]], ids: Sequence[str]
) -> None:
    import numpy as np

    from glebridge.learners import FittedMethod, MultiLabelLearner, predict_with_scores

    rows = data if isinstance(model, MultiLabelLearner) else data.X
    wanted = {kind for kinds in plan.values() for kind in kinds}
    values: dict[str, Any] = {}
    if "probabilities" in wanted:
        outputs = FittedMethod(model, False, [], np.empty((0, 2), int)).outputs(data)
        if outputs.probabilities is None:
            name = type(model).__name__
            raise OptionError(f"a {name} gives no probabilities: " + outputs.no_probabilities)
        values = outputs._asdict()
    elif "scores" in wanted:
        values["predictions"], values["scores"] = predict_with_scores(model, rows)
    else:
        values["predictions"] = model.predict(rows)
    _write(plan, data, getattr(model, "header_", None), values, ids)


def _rehearse(
    plan: dict[Path, list[str]], data: "Dataset", header: "Header", ids: Sequence[str]
) -> None:
    """Fail before the fit if the predictions, or the files beside them, could not be written."""
    import numpy as np

    some = data[:2]
    zeros = np.zeros(some.Y.shape, dtype=int)
    values = {kind: zeros for kinds in plan.values() for kind in kinds}
    with warnings.catch_warnings(action="ignore"), rehearsal():
        _write(plan, some, header, values, ids)


def _write(
    plan: dict[Path, list[str]],
    data: "Dataset",
    header: "Header | None",
    values: dict[str, Any],
    ids: Sequence[str],
) -> None:
    from glebridge.formats import write_outputs

    if header is not None:  # text to learn from is no ID
        learned = tuple(name for name in header.text_features if name in data.text)
        data = replace(data, header=replace(data.header, text_features=learned))
    write_outputs(plan, data, values, ids)


def _to_be_labelled(path: Path, reading: Reading, training: "Header | None") -> "Dataset":
    """Read a file so that its true tags leave no trace, not even in the order of the labels."""
    import numpy as np

    reading = replace(reading, blank="unknown", counts=reading.counts or False)
    data = read(path, reading, "test", training)
    if training is None:
        return data
    names = training.label_names
    if "labels" not in data.header.read_notes.undeclared and set(data.label_names) == set(names):
        return data
    features = [data.header.attributes[column] for column in data.header.feature_columns]
    attributes = (*features, *(training.attributes[column] for column in training.label_columns))
    columns = tuple(range(len(features), len(attributes)))
    header = replace(data.header, attributes=attributes, label_columns=columns)
    return replace(data, header=header, Y=np.full((len(data), len(names)), np.nan), counts=None)


def _check_numbering(output: Path, data: "Dataset") -> None:
    if change := renumbering(format_of(output), data):
        raise OptionError(f"{output}: {change}, so it would not match its input; write CSV instead")


def _training_data(path: Path, reading: Reading, groups: str | None) -> "Dataset":
    """Read a file with its IDs as text. It need not have them: only predictions do."""
    try:
        return read_training(path, reading, groups)
    except DataError:
        if not reading.id:
            raise
        others = [name for name in reading.as_text if name not in reading.id]
        data = read_training(path, replace(reading, as_text=others), groups)
        if {*reading.id} & {*data.feature_names}:
            raise
        return data


@reading_flags(encoding="utf-8")
def predict(
    train: Annotated[
        Path,
        typer.Argument(
            metavar="TRAIN|FOLDER",
            help="The file to learn from, or a folder with files NAME-train and NAME-test.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE|FOLDER",
            help="OUT.csv gets each row's ID and labels. OUT.arff is TEST with predicted labels. "
            "A folder gets a file for each NAME-test.",
        ),
    ],
    test: Annotated[
        Path | None, typer.Argument(metavar="[TEST]", help="The file to label.")
    ] = None,
    method: Method = "gle",
    settings: Settings = None,
    cost: Cost = None,
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|FOLDER",
            help="Also write each label's score; it may be OUT.csv. For a folder, they go to "
            "OUT/scores by default.",
        ),
    ] = None,
    probabilities: Annotated[
        Path | None,
        typer.Option(metavar="FILE|FOLDER", help="The same for each label's chance, from 0 to 1."),
    ] = None,
    groups: Groups = None,
    seed: Seed = None,
    jobs: Jobs = -1,
    to: _To = None,
    overwrite: Overwrite = False,
    *,
    reading: Reading,
) -> None:
    """Learn from TRAIN and predict the labels of TEST, or do so for each pair in FOLDER."""
    from glebridge._checks import check_n_jobs

    check_n_jobs(jobs)
    make = partial(new_learner, method, settings, cost, seed)
    learner = make(jobs)  # a bad option is refused before any file is read
    prices = prices_files(cost, settings)
    if train.is_dir() == (test is not None):
        train.stat()
        raise OptionError("give a training file and a test file, or else one folder of such pairs")
    if test is None:
        flags = [f"{name}={value}" for name, value in [("cost", cost), ("seed", seed)] if value]
        maker = shlex.join([method, *(settings or ()), *flags])
        batch = Batch(output, PREDICTIONS, overwrite, [*reading.files, *prices], maker)
        folders = {"scores": scores or output / "scores", "probabilities": probabilities}
        _predict_pairs(train, batch, folders, to, make, groups, reading, jobs)
        return
    if to and format_of(output) != _format_named(to):
        raise OptionError(f"{output}: the ending picks the format of one file, and is not {to}'s")
    plan = _planned(output, scores, probabilities, [*input_files(train, reading), test, *prices])
    with progress_bars():
        n_rows = _learn_and_predict(learner, train, test, plan, groups, reading)
    say(f"Learned from {learner.n_training_rows_:,} rows; predicted {n_rows:,} in {output}")


def _learn_and_predict(
    learner: Any,
    train: Path,
    test: Path,
    plan: dict[Path, list[str]],
    groups: str | None,
    reading: Reading,
) -> int:
    """Return the number of test rows."""
    training = _training_data(train, reading, groups)
    testing = _to_be_labelled(test, for_test_file(test, reading), training.header)
    testing.aligned_to(training)  # a mismatch is refused now, not after the fit
    _check_numbering(next(iter(plan)), testing)
    _rehearse(plan, testing, training.header, reading.id)
    _write_predictions(fitted(learner, training, groups), testing, plan, reading.id)
    return len(testing)


def _predict_pairs(
    folder: Path,
    batch: Batch,
    folders: dict[str, Path | None],
    to: str | None,
    make_learner: Callable[[int], Any],
    groups: str | None,
    reading: Reading,
    jobs: int,
) -> None:
    """`folders` are those for the scores and the probabilities, if they are wanted."""
    if isinstance(reading.counts, Path):
        raise OptionError("a counts file belongs to one data file; name each NAME-train-counts.csv")
    output, to = batch.folder([folder]), _format_named(to)
    places = {kind: place for kind, place in folders.items() if place}
    for place in places.values():
        is_one_file(place, [folder])  # which refuses a file's name
    found, others = pairs_in(folder, output)
    if not found:
        raise DataError(
            f"{folder} has no files named like NAME-train.arff and NAME-test.arff. To split whole "
            "datasets into folds, use `glebridge compare`"
        )
    if others:
        say(f"Not part of a pair, and left out: {listed(map(str, others), 10, str)}")
    pairs = {pair.train: pair for pair in found if pair.train and pair.test}
    for pair in found:
        if pair.train not in pairs:
            lacking = "test" if pair.train else "training"
            batch.failures.append(f"{pair.train or pair.test}: it has no {lacking} file")
    batch.inputs = [*batch.inputs, *others, *(pair.test for pair in found if pair.test)]

    def targets_of(train: Path) -> list[Path]:
        stem, format = pairs[train].stem, to or _usual_format(pairs[train].test or train, reading)
        # ARFF keeps a fingerprint of the rows, by which `score` notices a changed test file.
        graded = [place / f"{stem}-{kind}.arff" for kind, place in places.items()]
        return [output / f"{stem}{usual_ending(format)}", *graded]

    def work(train: Path, targets: list[Path]) -> None:
        plan = {path: [kind] for path, kind in zip(targets, ["predictions", *places], strict=True)}
        learner = make_learner(min(jobs, 1))
        _learn_and_predict(learner, train, pairs[train].test or train, plan, groups, reading)

    batch.run(list(pairs), targets_of, work, max(jobs, 1))


def _format_named(to: str | None) -> str | None:
    from glebridge._checks import choice

    return to and choice(Option("to"), to.lower(), writable_formats())


def _usual_format(source: Path, reading: Reading) -> str:
    from glebridge.formats import format_to_read

    return (
        "arff" if format_to_read(source, reading.format, reading.encoding).name == "arff" else "csv"
    )


@reading_flags(*FIXED_BY_MODEL, encoding="utf-8")
def apply(
    model: Model,
    files: Files,
    output: FileOrFolder,
    to: _To = None,
    cost: Cost = None,
    scores: Annotated[
        bool, typer.Option("--scores", help="Add scores to a CSV, or write NAME-scores.arff.")
    ] = False,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="The same for NAME-probabilities.arff.")
    ] = False,
    overwrite: Overwrite = False,
    trust: Trust = False,
    *,
    reading: Reading,
) -> None:
    """Predict the labels of many files with a saved model."""
    from glebridge.formats import data_stem

    to = _format_named(to)
    if is_single := is_one_file(output, files):
        format_of(output)  # refuses an ending that names no format
        to = format_of(output, to)
    learner = stored_learner(model, trust, cost, reading)
    kinds = ["scores"] * scores + ["probabilities"] * probabilities

    batch = Batch(output, PREDICTIONS, overwrite, [model, *prices_files(cost)], model.name)
    folder = batch.folder(files)

    def targets_of(source: Path) -> list[Path]:
        format = to or _usual_format(source, reading)
        stem = data_stem(output if is_single else source)
        first = output if is_single else folder / f"{stem}{usual_ending(format)}"
        return [first, *(folder / f"{stem}-{kind}.arff" for kind in kinds if not is_table(format))]

    def work(source: Path, targets: list[Path]) -> None:
        data = _to_be_labelled(source, reading, getattr(learner, "header_", None))
        _check_numbering(targets[0], data)
        held = (
            [["predictions", *kinds]]
            if len(targets) == 1
            else [[k] for k in ("predictions", *kinds)]
        )
        _write_predictions(learner, data, dict(zip(targets, held, strict=True)), reading.id)

    batch.run(batch.files_in(files, targets_of), targets_of, work)
