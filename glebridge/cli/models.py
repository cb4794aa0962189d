"""The options that choose a method or a saved model, and making, fitting or loading it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glebridge.cli.arguments import (
    Reading,
)
from glebridge.cli.console import say
from glebridge.cli.inputs import read
from glebridge.errors import DataError, OptionError

if TYPE_CHECKING:
    from glebridge.data import Dataset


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
    int,
    typer.Option(
        metavar="N",
        help="Workers; -1 is one per core. For a folder, N datasets are learned at a time, and -1 "
        "gives each in turn all cores. It changes no result.",
    ),
]
Cost = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What to minimise: f1, jaccard, hamming, rank, composition, "
        "prices:miss=5,false_alarm=1, prices:FILE.csv, or your own Cost as MODULE:NAME. least-cost "
        "also takes subset, micro_f1 and macro_f1; a promise such as recall:0.9, precision:0.8 or "
        "recall:0.9,confidence=0.95,per_label=true; and with tag counts annotation_f, retrieval_f "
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
FIXED_BY_MODEL = ("labels", "text_features", "nominal", "as_feature", "counts_encoding")


def new_learner(
    method: str, settings: list[str] | None, cost: str | None, seed: int | None, jobs: int
) -> Any:
    from glebridge._own_modules import is_own_name
    from glebridge.learners import MultiLabelLearner, OwnEstimator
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
    return OwnEstimator(learner, seed=seed or 0)


def stored_learner(path: Path, trust: bool, cost: str | None, reading: Reading) -> Any:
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


def prices_files(cost: str | None, settings: list[str] | None = None) -> list[Path]:
    from glebridge.methods import prices_file

    texts = [cost or "", *(setting.partition("=")[2] for setting in settings or ())]
    return [file for text in texts if (file := prices_file(text))]


def read_training(path: Path, reading: Reading, groups: str | None) -> "Dataset":
    """Read training rows with their groups as text, so that new rows may have others or none."""
    from glebridge.learners import take_groups

    if groups is None:
        return read(path, reading, "train")
    try:
        return read(path, replace(reading, as_text=[*reading.as_text, groups]), "train")
    except DataError:
        take_groups(read(path, reading, "train"), groups)  # which says if the fault is theirs
        raise


def fitted(learner: Any, training: "Dataset", groups: str | None) -> Any:
    return learner.fit(training) if groups is None else learner.fit(training, groups=groups)
