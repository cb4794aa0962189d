"""The command that compares methods."""

import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from glebridge._study_options import STUDY_FLAGS
from glebridge._wording import counted
from glebridge.cli.arguments import Folder, Reading, reading_flags
from glebridge.cli.console import as_flag, progress_bars, say
from glebridge.cli.outputs import Overwrite, check_predictions_folder
from glebridge.errors import OptionError

if TYPE_CHECKING:
    from glebridge.experiments import Imported, Results, Study

Data = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA...",
        help="Data files, folders of them or fetch:NAME; or one study file ending in .toml; or, "
        "to score it again, the folder of an earlier run.",
    ),
]
Methods = Annotated[
    list[str] | None,
    typer.Option(
        "--method",
        "-m",
        metavar="NAME",
        help="See `glebridge methods`; `standard` is the usual baselines, tuned. Options follow in "
        "the same quotes: 'gle nu=0'. Repeatable.",
    ),
]
Imports = Annotated[
    list[str] | None,
    typer.Option(
        "--import",
        metavar="NAME=FILE",
        help="Predictions made elsewhere, as a method. In FILE, {dataset}, {repeat} and {fold} "
        "stand for each fit's. Repeatable.",
    ),
]
Skips = Annotated[
    list[str] | None,
    typer.Option(metavar="DATASET=METHOD", help="Leave a method out on a dataset. Repeatable."),
]
PerLabel = Annotated[
    bool, typer.Option("--per-label", help="Also measure each label, in FOLDER/per-label.csv.")
]
Cost = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="As for `predict`; it goes to each method that takes a cost and is given none.",
    ),
]
Test = Annotated[
    str,
    typer.Option(
        metavar="NAME,...",
        help="The t-test behind the tables' marks (corrected, paired or none), and any tests over "
        "datasets (friedman, iman-davenport, bonferroni-dunn, wilcoxon, bayesian), with commas "
        "between them.",
    ),
]
Alpha = Annotated[
    float | None, typer.Option(metavar="LEVEL", help="The level of the tests; by default 0.05.")
]
Rope = Annotated[
    float | None,
    typer.Option(
        metavar="DIFFERENCE",
        help="For the Bayesian test, the largest difference that does not matter; by default 0.01.",
    ),
]
Reference = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The method to test the others against; by default the first."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(metavar="N", help="Fits at once; by default one per core. It changes no result."),
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
ExportFolds = Annotated[
    str | None,
    typer.Option(metavar="meka|mulan", help="Write the folds to FOLDER/folds; needs no method."),
]
ExportPredictions = Annotated[
    bool,
    typer.Option("--export-predictions", help="Write each fit as ARFF to FOLDER/predictions."),
]

_RULES_OF_SCORING = ("unknown_labels", "pooled", "convention")  # those of `Results.load`
_STYLES: dict[str, Literal["meka", "mulan"]] = {"meka": "meka", "mulan": "mulan"}


def _study_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command a flag for each study option, which it gets among its `**flags`."""
    *own, _ = signature(command).parameters.values()
    flags = []
    for name, flag in STUDY_FLAGS.items():
        spellings = [flag.spelling] if flag.spelling else []
        option = typer.Option(*spellings, metavar=flag.metavar, help=flag.help)
        kind: Any = flag.kind
        annotation = Annotated[kind | None, option]
        flags.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    first = [each for each in own if each.kind is not Parameter.KEYWORD_ONLY]
    vars(command)["__signature__"] = Signature([*first, *flags, *own[len(first) :]])
    return command


@reading_flags()
@_study_flags
def compare(
    context: typer.Context,
    data: Data,
    output: Folder,
    method: Methods = None,
    imports: Imports = None,
    skip: Skips = None,
    *,
    test: Test = "corrected",
    reference: Reference = None,
    alpha: Alpha = None,
    rope: Rope = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    export_folds: ExportFolds = None,
    export_predictions: ExportPredictions = False,
    cost: Cost = None,
    per_label: PerLabel = False,
    overwrite: Overwrite = False,
    reading: Reading,
    **flags: Any,
) -> None:
    """Compare methods on identical splits, and write tables and a report.

    The same command again goes on from the fits that FOLDER holds.
    """
    from glebridge._checks import choice
    from glebridge.analysis import chosen_tests
    from glebridge.experiments import Results

    testing = _given(alpha=alpha, rope=rope)
    if (source := context.get_parameter_source("test")) and source.name != "DEFAULT":
        testing["test"] = test.split(",")  # only then does it replace the study's
    chosen_tests([""], **testing)  # before any work
    methods = [*_with_cost(method or [], cost), *map(_imported, imports or [])]
    options = _study_options(flags)
    chosen = options.get("metrics")
    is_stored = len(data) == 1 and Results.exists(data[0])
    if is_stored and not (methods or export_folds):
        scoring = {name: options[name] for name in options if name in _RULES_OF_SCORING}
        design = {name: options[name] for name in options if name not in (*scoring, "metrics")}
        _refuse(reading.given() | design | _given(skip=skip), "stored results")
        results = Results.load(data[0], **scoring)
    else:
        study = _study(data, methods, skip or [], reading.given(), options)
        if reference is not None:
            choice("--reference", reference, study.methods)
        if export_folds is not None:
            style = _STYLES[choice("--export-folds", export_folds, list(_STYLES))]
            folder = output / "folds"
            _say_written(study.export_folds(folder, style=style, overwrite=overwrite), folder)
            if not study.methods:
                return
        study.check_reports(output, per_label=per_label, overwrite=overwrite)
        if export_predictions:
            check_predictions_folder(output / "predictions")
        results = _run(study, output, jobs, scheduler)
    testing = results.report_options | testing | _given(reference=reference)
    analysis = results.analysis(chosen).worded(as_flag)
    typer.echo(analysis.text(chosen or results.metrics or None, brief=True, **testing))
    written = results.write_reports(
        output, chosen, per_label=per_label, overwrite=overwrite, **testing
    )
    say(f"Wrote {', '.join(path.name for path in written)} to {output}")
    say(f"For every measure, test and figure, open {output / 'report.html'}")
    if export_predictions:
        folder = output / "predictions"
        paths = results.export_predictions(folder, probabilities=True, overwrite=overwrite)
        _say_written(paths, folder)
    if "failed" in results.statuses():
        raise typer.Exit(1)


def _study_options(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, as keywords of `Study`."""
    from glebridge.experiments import parse_values
    from glebridge.methods import parse_cost

    parsers: dict[str, Callable[[Any], Any]] = {
        "metrics": lambda names: list(map(parse_cost, names)),
        "sweep": lambda texts: list(map(_sweep, texts)),
        "learning_curve": lambda text: parse_values("learning-curve", text),
        "hide_labels": _shares,
    }
    given = _given(**flags)
    return given | {name: parsers[name](given[name]) for name in given if name in parsers}


def _say_written(paths: list[Path], folder: Path) -> None:
    say(f"Wrote {counted(len(paths), 'file')} to {folder}")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, [])}


def _refuse(options: dict[str, Any], what: str) -> None:
    if options:
        raise OptionError(f"--{next(iter(options)).replace('_', '-')} does not go with {what}")


def _shares(texts: list[str]) -> float | dict[str, float] | None:
    parts = [text.rpartition("=") for text in texts]
    try:
        if len(parts) == 1 and not parts[0][1]:
            return float(texts[0])
        shares = {name: float(share) for name, _, share in parts if name}
        if len(shares) == len(parts):
            return shares or None
    except ValueError:
        pass
    raise OptionError(
        f"--hide-labels takes one share, such as 0.3, or LABEL=SHARE once for each label; "
        f"got {', '.join(texts)}"
    )


def _sweep(text: str) -> dict[str, list[Any]]:
    """A new option starts at each `name=` after a space."""
    from glebridge.experiments import parse_values

    parts = [part.partition("=") for part in re.split(r"(?<!,)\s+(?=[\w.-]+\s*=)", text.strip())]
    options = {
        name.strip(): parse_values(name, values) for name, _, values in parts if name and values
    }
    if len(options) < len(parts):
        raise OptionError(f"--sweep has the form OPTION=V1,V2,..., as in nu=0,0.1,1; got {text!r}")
    return options


def _with_skips(methods: list[Any], skips: list[str]) -> list[Any]:
    from glebridge._checks import choice
    from glebridge.experiments import StudySpec

    study = StudySpec(methods=methods)
    specs = dict(zip(study.method_names, study.methods, strict=True))
    for text in skips:
        dataset, equals, name = (part.strip() for part in text.partition("="))
        if not (dataset and equals):
            raise OptionError(f"--skip has the form DATASET=METHOD; got {text!r}")
        spec = specs[choice("the method in --skip", name, list(specs))]
        specs[name] = replace(spec, skip=[*spec.skip, dataset])
    return list(specs.values())


def _with_cost(methods: list[str], cost: str | None) -> list[str]:
    """The cost becomes an option in the methods' texts, so that the tables show who had it."""
    if cost is None:
        return methods
    takers = [text for text in methods if _lacks_a_cost(text)]
    if not takers:
        raise OptionError(
            "no --method takes this --cost, as least-cost and clems would; to measure by a cost, "
            "give it as --metric"
        )
    return [f"{text} cost={shlex.quote(cost)}" if text in takers else text for text in methods]


def _lacks_a_cost(text: str) -> bool:
    """Whether the method has the option `cost`, and its text does not set it."""
    from glebridge.experiments import StudySpec
    from glebridge.methods import split_words

    specs = StudySpec(methods=text).methods
    has_option = all("cost" in spec.estimator().get_params(deep=False) for spec in specs)
    return has_option and not any(word.startswith("cost=") for word in split_words(text))


def _imported(text: str) -> "Imported":
    from glebridge.experiments import Imported

    name, _, path = text.partition("=")
    if not (name.strip() and path):
        raise OptionError(f"--import has the form NAME=FILE; got {text!r}")
    return Imported(name.strip(), path)


def _study(
    data: list[str],
    methods: list[Any],
    skips: list[str],
    reading: dict[str, Any],
    design: dict[str, Any],
) -> "Study":
    from glebridge.experiments import DataSpec, Study, read_study

    if not any(each.lower().endswith(".toml") for each in data):
        specs = [DataSpec(each, **reading) for each in data]
        return Study(specs, _with_skips(methods, skips), **design)
    if len(data) > 1:
        raise OptionError("a study file names its own datasets, so it is the only DATA")
    flags = {"method" if isinstance(each, str) else "import": each for each in methods}
    _refuse(reading | flags | _given(skip=skips), "a study file; put it in the file")
    return read_study(data[0], **design)


def _run(study: "Study", output: Path, jobs: int | None, scheduler: str | None) -> "Results":
    if not study.methods:
        raise OptionError("name at least one method, as in --method gle --method br")
    n_jobs = -1 if jobs is None and scheduler is None else jobs
    try:
        run = study.start(output, n_jobs=n_jobs, scheduler=scheduler)
        stored, total = run.progress
        verb = "is" if stored == 1 else "are"
        fits = counted(total, "fit") + (" with those of the sweeps" if run.results.sweeps else "")
        say(fits + (f", of which {stored} {verb} already done" if stored else ""))
        with progress_bars():
            return run.wait()
    except KeyboardInterrupt:
        say(f"Stopped. The same command goes on from the fits in {output}")
        raise typer.Exit(130) from None
