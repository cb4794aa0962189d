"""The commands that fit a model, predict or explain with one, or list methods and measures."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glebridge._atomic import file_identity, rehearsal, written_together
from glebridge._wording import counted
from glebridge.cli.arguments import (
    FileOrFolder,
    Files,
    Json,
    Reading,
    reading_flags,
)
from glebridge.cli.console import progress_bars, say, show_table
from glebridge.cli.inputs import for_test_file, input_files, read
from glebridge.cli.outputs import (
    TABLES,
    Overwrite,
    check_output,
    for_each_file,
    format_of,
    is_one_file,
    renumbering,
    usual_ending,
)
from glebridge.errors import DataError, ModelFileError, OptionError

if TYPE_CHECKING:
    from glebridge.data import Dataset, Header

Train = Annotated[Path, typer.Argument(metavar="TRAIN", help="The file to learn from.")]
Method = Annotated[
    str,
    typer.Option(
        "--method", "-m", metavar="NAME", help="See `glebridge methods`; or your own, MODULE:NAME."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="An option of the method, such as scoring=hamming_loss, estimator=weka:J48 or "
        "estimator.options='-C 0.3'. Repeatable.",
    ),
]
Seed = Annotated[
    int | None,
    typer.Option(metavar="N", help="The random seed: by default 0, or a Java method's own."),
]
Jobs = Annotated[
    int, typer.Option(metavar="N", help="Workers; -1 is one per core. It changes no result.")
]
Cost = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What to minimise: f1, jaccard, hamming, rank, composition, "
        "prices:miss=5,false_alarm=1, prices:FILE.csv, or your own Cost as MODULE:NAME. least-cost "
        "also takes subset, micro_f1 and macro_f1, and with tag counts annotation_f, retrieval_f "
        "and mean_cost.",
    ),
]
Groups = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="Rows with the same value, such as one patient's, stay together in the method's "
        "tuning. The column is then no feature.",
    ),
]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `glebridge fit`.")]
Trust = Annotated[bool, typer.Option("--trust", help="Load a model that can run code when loaded.")]
# A model's header says which column is what.
_FIXED_BY_MODEL = ("labels", "text_features", "nominal", "as_feature", "counts_encoding")


def _learner(
    method: str, settings: list[str] | None, cost: str | None, seed: int | None, jobs: int
) -> Any:
    from glebridge._own_modules import is_own_name
    from glebridge.learners import MultiLabelLearner
    from glebridge.methods import METHODS, make_method, parse_cost, parse_options

    options = parse_options(settings or [])
    if seed is not None and "random_state" in options:
        raise OptionError("give --seed or --set random_state, not both")
    if cost is not None and "cost" in options:
        raise OptionError("give --cost or --set cost, not both")
    is_own = is_own_name(method)
    is_java = method.strip().lower().partition(":")[0] in ("meka", "mulan")
    default = 0 if seed is None and not is_java else seed
    learner = make_method(method, **({} if is_own else {"random_state": default}) | options)
    held = learner.get_params(deep=False)
    if "n_jobs" in held and "n_jobs" not in options and held["n_jobs"] is None:
        learner.set_params(n_jobs=jobs)
    if cost is not None:
        if "cost" not in held:
            takers = [name for name, each in METHODS.items() if "cost" in each.make().get_params()]
            raise OptionError(
                f"{method} takes no --cost; the methods that do are {', '.join(takers)}"
                + ". It is tuned for a measure with --set scoring=NAME" * ("scoring" in held)
            )
        learner.set_params(cost=parse_cost(cost))
    if not is_own:
        return learner
    if "random_state" in held and (seed is not None or held["random_state"] is None):
        learner.set_params(random_state=default)
    if isinstance(learner, MultiLabelLearner):
        return learner
    from glebridge.experiments import OwnEstimator

    return OwnEstimator(learner, seed=seed or 0)


def _stored(path: Path, trust: bool, cost: str | None, reading: Reading) -> Any:
    """The model in the file, deciding for this cost if one is given."""
    from glebridge._own_modules import use_folder
    from glebridge.learners import LeastCost
    from glebridge.methods import parse_cost
    from glebridge.storage import load_model

    if isinstance(reading.counts, Path):
        raise OptionError("predicting needs no counts file, so --counts is only 'labels' here")
    if trust:  # it may name a module of the user's
        use_folder(Path())
    learner = load_model(path, trust=trust)
    learner = getattr(learner, "best_estimator_", learner)  # what a grid search predicts with
    if cost is not None:
        if not isinstance(learner, LeastCost):
            raise OptionError(
                f"{path} holds a {type(learner).__name__}, whose decisions were fixed when it was "
                "fitted. Only a model from `glebridge fit --method least-cost` takes a new --cost"
            )
        learner.set_params(cost=parse_cost(cost))
    if getattr(learner, "header_", None) is None:
        say("warning: the model was fitted without a header, so columns are matched by position")
    return learner


def _prices_files(cost: str | None, settings: list[str] | None = None) -> list[Path]:
    from glebridge.methods import prices_file

    texts = [cost or "", *(setting.partition("=")[2] for setting in settings or ())]
    return [file for text in texts if (file := prices_file(text))]


def _planned(
    output: Path, scores: Path | None, probabilities: Path | None, inputs: list[Path]
) -> dict[Path, list[str]]:
    """Check the outputs, and return what each file is to hold. Only a table holds several kinds."""
    plan: dict[Path, list[str]] = {}
    for kind, path in {"labels": output, "scores": scores, "probabilities": probabilities}.items():
        if path is None:
            continue
        format = format_of(path) if path.suffix.lower() != ".xml" and not path.is_dir() else None
        check_output(path, inputs)
        if kind != "labels" and format not in ("arff", *TABLES):
            raise OptionError(f"{path}: {kind} are written as .arff, .csv or .tsv")
        same = next((each for each in plan if file_identity(each) == file_identity(path)), path)
        if same in plan and format not in TABLES:
            raise OptionError(f"{path} is named for two different outputs, which only CSV can hold")
        plan.setdefault(same, []).append(kind)
    return plan


def _write_predictions(
    model: Any, data: "Dataset", plan: dict[Path, list[str]], ids: Sequence[str]
) -> None:
    from glebridge._checks import as_probabilities
    from glebridge.learners import MultiLabelLearner, predict_with_scores
    from glebridge.metrics import estimator_probabilities

    rows = data if isinstance(model, MultiLabelLearner) else data.X
    wanted = {kind for kinds in plan.values() for kind in kinds}
    values = {}
    if "scores" in wanted:
        labels, values["scores"] = predict_with_scores(model, rows)
    else:
        labels = model.predict(rows)
    if "probabilities" in wanted:
        if (chances := estimator_probabilities(model, rows, data.Y.shape)) is None:
            raise OptionError(f"a {type(model).__name__} gives no probabilities")
        values["probabilities"] = as_probabilities(chances, data.Y.shape)
    _write(plan, data, getattr(model, "header_", None), labels, values, ids)


def _rehearse(
    plan: dict[Path, list[str]], data: "Dataset", header: "Header", ids: Sequence[str]
) -> None:
    """Fail before the fit if the predictions, or the files beside them, could not be written."""
    import numpy as np

    some = data[:2]
    zeros = np.zeros(some.Y.shape, dtype=int)
    values = {kind: zeros for kinds in plan.values() for kind in kinds if kind != "labels"}
    with warnings.catch_warnings(action="ignore"), rehearsal():
        _write(plan, some, header, zeros, values, ids)


def _write(
    plan: dict[Path, list[str]],
    data: "Dataset",
    header: "Header | None",
    labels: Any,
    values: dict[str, Any],
    ids: Sequence[str],
) -> None:
    from glebridge.arff import write_scores
    from glebridge.formats import write_data, write_predictions

    if header is not None:  # text to learn from is no ID
        learned = tuple(name for name in header.text_features if name in data.text)
        data = replace(data, header=replace(data.header, text_features=learned))
    with written_together():
        for path, kinds in plan.items():
            if (format := format_of(path)) in TABLES:
                more: dict[str, Any] = {kind: values[kind] for kind in kinds if kind in values}
                write_predictions(path, data, labels, ids=ids or None, **more)
            elif kinds == ["labels"]:
                write_data(path, data.with_labels(labels), format=format)
            else:
                write_scores(path, data, values[kinds[0]])


def _to_be_labelled(path: Path, reading: Reading, training: "Header | None") -> "Dataset":
    """Read a file so that its true tags leave no trace, not even in the order of the labels."""
    import numpy as np

    reading = replace(reading, blank="unknown", counts=reading.counts or False)
    data = read(path, reading, "test", training)
    if training is None:
        return data
    names = training.label_names
    if "labels" not in data.header.background.unlisted and set(data.label_names) == set(names):
        return data
    features = [data.header.attributes[column] for column in data.header.feature_columns]
    attributes = (*features, *(training.attributes[column] for column in training.label_columns))
    columns = tuple(range(len(features), len(attributes)))
    header = replace(data.header, attributes=attributes, label_columns=columns)
    return replace(data, header=header, Y=np.full((len(data), len(names)), np.nan), counts=None)


def _check_numbering(output: Path, data: "Dataset") -> None:
    if change := renumbering(format_of(output), data):
        raise OptionError(f"{output}: {change}, so it would not match its input; write CSV instead")


def _with_groups(path: Path, reading: Reading, groups: str | None) -> "Dataset":
    """Read training rows with their groups as text, so that new rows may have others or none."""
    from glebridge.learners import take_groups

    if groups is None:
        return read(path, reading, "train")
    try:
        return read(path, replace(reading, as_text=[*reading.as_text, groups]), "train")
    except DataError:
        take_groups(read(path, reading, "train"), groups)  # which says if the fault is theirs
        raise


def _fitted(learner: Any, training: "Dataset", groups: str | None) -> Any:
    return learner.fit(training) if groups is None else learner.fit(training, groups=groups)


def _training_data(path: Path, reading: Reading, groups: str | None) -> "Dataset":
    """Read a file with its IDs as text. It need not have them: only predictions do."""
    try:
        return _with_groups(path, reading, groups)
    except DataError:
        if not reading.id:
            raise
        others = [name for name in reading.as_text if name not in reading.id]
        data = _with_groups(path, replace(reading, as_text=others), groups)
        if {*reading.id} & {*data.feature_names}:
            raise
        return data


@reading_flags(encoding="utf-8")
def predict(
    train: Train,
    test: Annotated[Path, typer.Argument(metavar="TEST", help="The file to label.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="OUT.csv gets each row's ID and labels. OUT.arff is TEST with predicted labels.",
        ),
    ],
    method: Method = "gle",
    settings: Settings = None,
    cost: Cost = None,
    scores: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write each label's score; it may be OUT.csv."),
    ] = None,
    probabilities: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The same for each label's chance, from 0 to 1."),
    ] = None,
    groups: Groups = None,
    seed: Seed = None,
    jobs: Jobs = -1,
    *,
    reading: Reading,
) -> None:
    """Learn from TRAIN and predict the labels of TEST."""
    learner = _learner(method, settings, cost, seed, jobs)
    inputs = [*input_files(train, reading), test, *_prices_files(cost, settings)]
    plan = _planned(output, scores, probabilities, inputs)
    training = _training_data(train, reading, groups)
    testing = _to_be_labelled(test, for_test_file(test, reading), training.header)
    testing.aligned_to(training)  # a mismatch is refused now, not after the fit
    _check_numbering(output, testing)
    _rehearse(plan, testing, training.header, reading.id)
    with progress_bars():
        _write_predictions(_fitted(learner, training, groups), testing, plan, reading.id)
    say(f"Learned from {learner.n_training_rows_:,} rows; predicted {len(testing):,} in {output}")


@reading_flags(encoding="utf-8")
def fit(
    train: Train,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The new file.")],
    method: Method = "gle",
    settings: Settings = None,
    cost: Cost = None,
    groups: Groups = None,
    seed: Seed = None,
    jobs: Jobs = -1,
    small: Annotated[
        bool,
        typer.Option(
            "--small", help="Leave the kernel's solution out of the file; `apply` solves again."
        ),
    ] = False,
    *,
    reading: Reading,
) -> None:
    """Learn from TRAIN and save the model."""
    from glebridge._own_modules import pickled_whole
    from glebridge.storage import save_model

    learner = _learner(method, settings, cost, seed, jobs)
    inputs = [*input_files(train, reading), *_prices_files(cost, settings)]
    check_output(output, inputs, is_model=True)
    training = _with_groups(train, reading, groups)
    with progress_bars():
        _fitted(learner, training, groups)
        try:
            with pickled_whole():
                save_model(output, learner, small=small)
        except ModelFileError:  # some code can be pickled only by its name
            save_model(output, learner, small=small)
            say("warning: the model's code could not be stored, so `apply` will need its module")
    say(f"Learned from {learner.n_training_rows_:,} rows; saved the model in {output}")


@reading_flags(*_FIXED_BY_MODEL, encoding="utf-8")
def apply(
    model: Model,
    files: Files,
    output: FileOrFolder,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="csv, tsv, arff, libsvm, xc or mat. By default, ARFF for ARFF and otherwise CSV.",
        ),
    ] = None,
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
    from glebridge._checks import choice
    from glebridge.formats import FORMATS, data_stem, format_to_read

    to = to and choice("--to", to.lower(), list(FORMATS))
    if is_single := is_one_file(output, files):
        format_of(output)  # refuses an ending that names no format
        to = format_of(output, to)
    learner = _stored(model, trust, cost, reading)
    kinds = ["scores"] * scores + ["probabilities"] * probabilities

    def names(source: Path) -> list[str]:
        own = format_to_read(source, reading.format, reading.encoding).name
        format = to or ("arff" if own == "arff" else "csv")
        stem = data_stem(output if is_single else source)
        first = output.name if is_single else stem + usual_ending(format)
        return [first, *(f"{stem}-{kind}.arff" for kind in kinds if format not in TABLES)]

    def work(source: Path, targets: list[Path], _: list[Path]) -> None:
        data = _to_be_labelled(source, reading, getattr(learner, "header_", None))
        _check_numbering(targets[0], data)
        held = [["labels", *kinds]] if len(targets) == 1 else [[k] for k in ("labels", *kinds)]
        _write_predictions(learner, data, dict(zip(targets, held, strict=True)), reading.id)

    inputs = [model, *_prices_files(cost)]
    for_each_file(files, output, names, work, inputs, kind="predictions", overwrite=overwrite)


@reading_flags(*_FIXED_BY_MODEL, encoding="utf-8")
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

    learner = _stored(model, trust, cost, reading)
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


def methods(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this method's options.")
    ] = None,
) -> None:
    """List the methods, or one method's options with their defaults."""
    from glebridge.java import java_method_names
    from glebridge.methods import METHODS, make_method

    if name is None:
        ours = {key: method.description for key, method in METHODS.items()}
        show_table(list((ours | java_method_names()).items()))
    else:
        options = make_method(name).get_params(deep=False)
        show_table([(option, str(default)) for option, default in options.items()])


def metrics() -> None:
    """List the measures."""
    from glebridge.metrics import listed_metrics

    show_table(
        [("name", "measure", "better", "needs")]
        + [
            (
                name,
                metric.title,
                "higher" if metric.greater_is_better else "lower",
                metric.needs
                + ", counts" * metric.uses_counts
                + ", hierarchy" * metric.uses_hierarchy,
            )
            for name, metric in listed_metrics().items()
        ]
    )
