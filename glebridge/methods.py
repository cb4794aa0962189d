"""The table of method names, and making a learner from a name and options."""

import ast
import inspect
import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.utils import all_estimators

from glebridge._own_modules import is_own_name, own_object, with_folder
from glebridge.errors import OptionError
from glebridge.formats import read_prices
from glebridge.java import java_method, java_method_names, weka_regressor
from glebridge.learners import (
    CLEMS,
    GLE,
    SHARED_KINDS,
    CostSensitiveGLE,
    LabelsetEnsemble,
    LeastCost,
    RAkEL,
    rivals,
)
from glebridge.metrics import PRICES_PREFIX, Metric, Prices, get_metric, names_prices

__all__ = ["METHODS", "Method", "make_method", "parse_options"]


@dataclass(frozen=True)
class Method:
    """An entry of `METHODS`.

    Parameters
    ----------
    description : str
        The line that `glebridge methods` shows.
    make : callable
        Takes no arguments and returns an unfitted learner, as a class does.
    title : str, default=""
        What a paper calls it, within a sentence.
    """

    description: str
    make: Callable[[], Any]
    title: str = ""


METHOD_GROUPS: dict[str, dict[str, Method]] = {
    "Ensembles of labelsets": {
        "gle": Method("GLE on the shared kernel ridge", GLE, "GLE"),
        "gle-paper": Method(
            "GLE with the settings of its paper", partial(GLE, paper=True), "GLE as published"
        ),
        "rakel": Method("The members of gle, with equal weights", RAkEL, "RAkEL"),
        "rakel-paper": Method(
            "The members of gle-paper, by majority",
            partial(RAkEL, paper=True),
            "RAkEL as published",
        ),
    },
    "Methods that aim at a cost": {
        "least-cost": Method(
            "Calibrated chances, and the set of least expected cost", LeastCost, "LeastCost"
        ),
        "clems": Method("Cost-sensitive label embedding", CLEMS, "CLEMS"),
        "pcc": Method("Probabilistic classifier chain", rivals.ProbabilisticClassifierChain, "PCC"),
        "cft": Method("Condensed filter tree", rivals.CondensedFilterTree, "CFT"),
        "cs-gle": Method(
            "Cost-sensitive GLE; needs tag counts or costs", CostSensitiveGLE, "cost-sensitive GLE"
        ),
        "cs-gle-paper": Method(
            "Cost-sensitive GLE as in its paper; needs tag counts or costs",
            partial(CostSensitiveGLE, paper=True),
            "cost-sensitive GLE as published",
        ),
        "csbr": Method(
            "Cost-sensitive binary relevance; needs tag counts or costs",
            rivals.CostSensitiveBinaryRelevance,
            "cost-sensitive binary relevance",
        ),
    },
    "A model for each label, or a chain of them": {
        "br": Method("Binary relevance", rivals.BinaryRelevance, "binary relevance"),
        "br-kernel": Method(
            "Binary relevance on the shared kernel",
            rivals.KernelBinaryRelevance,
            "binary relevance with kernel ridge regression",
        ),
        "linear": Method(
            "A linear SVM for each label, for large data and text",
            rivals.LinearSVM,
            "a linear SVM for each label",
        ),
        "boosted": Method(
            "Gradient-boosted trees for each label", rivals.BoostedTrees, "gradient boosting"
        ),
        "cc": Method("Classifier chain", rivals.ClassifierChain, "a classifier chain"),
        "ecc": Method(
            "Ensemble of classifier chains",
            rivals.EnsembleOfChains,
            "an ensemble of classifier chains",
        ),
    },
    "One model for all labels": {
        "lp": Method("Label powerset", rivals.LabelPowerset, "label powerset"),
        "plst": Method("Principal label space transformation", rivals.PLST, "PLST"),
        "faie": Method("Feature-aware implicit label space encoding", rivals.FaIE, "FaIE"),
        "mlknn": Method(
            "ML-kNN: Bayes' rule on the labels of the nearest rows", rivals.MLkNN, "ML-kNN"
        ),
        "forest": Method(
            "One random forest for all labels, like RF-PCT",
            rivals.RandomForest,
            "one forest for all labels",
        ),
        "mlp": Method(
            "A neural network with an output for each label", rivals.MLP, "a neural network"
        ),
        "boomer": Method(
            "BOOMER's gradient-boosted rules; needs the extra `boomer`", rivals.Boomer, "BOOMER"
        ),
    },
    "Baselines that ignore the features": {
        "all-labels": Method("Every label for every row", rivals.EveryLabel, "every label"),
        "frequent-set": Method(
            "The most frequent label set for every row",
            rivals.MostFrequentSet,
            "the most frequent label set",
        ),
    },
}
METHODS = {name: method for group in METHOD_GROUPS.values() for name, method in group.items()}

STANDARD = "standard"
# What it stands for in a study: by its name in the tables, each method and its grid. Those without
# a grid choose their own penalty, scaling or kernel on the training rows.
STANDARD_METHODS: dict[str, tuple[str, dict[str, list[Any]]]] = {
    "Linear SVM": ("linear", {}),
    "BR": ("br", {}),
    "ECC": ("ecc", {}),
    "ML-kNN": ("mlknn", {"n_neighbors": [5, 10, 20, 40]}),
    "RAkEL": ("rakel", {"labelset_size": [3, "auto"]}),
    "Random forest": ("forest", {"max_features": ["sqrt", 0.2]}),
    "MLP": ("mlp", {"alpha": [0.01, 0.3, 3.0]}),
}

# The names that a learner takes as its `estimator` or `regressor`, besides "auto".
_BUILT_IN_PARTS = (
    (LabelsetEnsemble | rivals.LabelPowerset, ("ridge", "svm")),
    (rivals.CostSensitiveBinaryRelevance, ("svm",)),
    (CLEMS, ("trees", "ridge")),
    (LeastCost, ("ridge", "linear")),
    (rivals.KernelBinaryRelevance | rivals.PLST | rivals.FaIE, ("ridge",)),
)
_EXAMPLES = {"classifier": "LinearSVC or LogisticRegression", "regressor": "Ridge or SVR"}
COST_OPTIONS = ("cost", "scoring")
PART_OPTIONS = ("estimator", "regressor")
_WORDS = {"true": True, "false": False, "none": None}


def make_method(name: str, /, **options: Any) -> Any:
    """Make a learner from a name and options.

    Parameters
    ----------
    name : str
        A name in `METHODS`, "meka:NAME", "mulan:NAME", or your own estimator as "MODULE:NAME". The
        module is installed, in the working folder or given by its path, and importing it runs it.
        NAME is a class, a function that returns an estimator, or an estimator.
    **options : any
        The learner's arguments. `estimator` and `regressor` may be given by name too: "svm",
        "weka:J48", "meka:CC", "MODULE:NAME" or a class of scikit-learn. Their own options are
        `estimator__name`. `cost` and `scoring` may be "prices:miss=5,false_alarm=1",
        "prices:FILE.csv", or your own `Cost` as "MODULE:NAME".

    Returns
    -------
    unfitted estimator

    Examples
    --------
    >>> make_method("gle", estimator="LogisticRegression", estimator__C=10)
    GLE(estimator=LogisticRegression(C=10))
    """
    if is_own_name(name):
        return _own_estimator(name.strip(), options)
    return _with_options(_by_name(name.strip()), options)


def _with_options(learner: Any, options: dict[str, Any]) -> Any:
    for key in sorted(options, key=lambda key: key.count("__")):  # a part before its options
        *path, last = key.split("__")
        owner, value = learner, options[key]
        for step in path:
            owner = _part_with_options(owner, step)
        _check_option(owner, last)
        if last in PART_OPTIONS and isinstance(value, str):
            value = _named_part(owner, last, value)
        owner.set_params(**{last: parse_cost(value) if last in COST_OPTIONS else value})
    return learner


def is_estimator(value: object) -> bool:
    has_methods = all(hasattr(value, each) for each in ("fit", "predict", "get_params"))
    return has_methods and not isinstance(value, type)


def _own_estimator(name: str, options: dict[str, Any]) -> Any:
    """A class or function gets the options that it takes, and the estimator then has the rest."""
    found, given = own_object(name), {}
    try:
        if callable(found) and not is_estimator(found):
            given = _arguments(found, options)
            found = found(**given)
        learner = clone(found) if is_estimator(found) else None
    except OptionError:
        raise
    except Exception as error:  # the user's code may raise anything
        raise OptionError(f"{name}: making it gave {type(error).__name__}: {error}") from error
    if learner is None:
        raise OptionError(
            f"{name} gives a {type(found).__name__}, which is no estimator: that needs fit, "
            "predict and get_params, which scikit-learn's BaseEstimator supplies"
        )
    return _with_options(learner, {key: options[key] for key in options if key not in given})


def _arguments(make: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(make).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    given = {k: v for k, v in options.items() if k in parameters or (takes_all and "__" not in k)}
    for key in given.keys() & PART_OPTIONS:
        if isinstance(given[key], str) and (is_own_name(given[key]) or not given[key].islower()):
            given[key] = _named_part(make, key, given[key])
    return {k: parse_cost(v) if k in COST_OPTIONS else v for k, v in given.items()}


def parse_cost(text: Any, folder: Path = Path()) -> Any:
    """What "prices:miss=5,false_alarm=1", "prices:FILE.csv" or "MODULE:NAME" stands for.

    Files are looked for under the folder. Anything else, such as the name of a built-in cost or
    measure, is left for its user to check.
    """
    if is_own_name(text):
        found = own_object(with_folder(text, folder))
        if not (callable(found) or isinstance(found, Metric)) or isinstance(found, type):
            raise OptionError(f"{text} is no cost: that is a Cost, Prices or a function")
        return found
    if not (isinstance(text, str) and names_prices(text)):
        return text
    if (file := prices_file(text)) is None:
        return get_metric(text)
    try:
        return Prices(*read_prices(folder / file), name=PRICES_PREFIX + file.name)
    except OSError as error:
        raise OptionError(f"{folder / file}: the prices cannot be read: {error.strerror}") from None


def prices_file(text: str) -> Path | None:
    """The file in a text like "prices:FILE.csv"; None for any other text."""
    rest = text.strip()[len(PRICES_PREFIX) :].strip() if names_prices(text) else ""
    is_file = rest.lower().endswith(".csv") or ("=" not in rest and Path(rest).suffix)
    return Path(rest).expanduser() if is_file else None


def parse_options(settings: Iterable[str]) -> dict[str, Any]:
    """Turn texts into options for `make_method`, as `--set` does.

    Parameters
    ----------
    settings : iterable of str
        Each is `name=value`. What is no Python literal stays text, as does Java's `options`.

    Returns
    -------
    dict

    Examples
    --------
    >>> parse_options(["gamma=[1,10]", "estimator=svm", "estimator.C=0.5", "keep-top=false"])
    {'gamma': [1, 10], 'estimator': 'svm', 'estimator__C': 0.5, 'keep_top': False}
    """
    options: dict[str, Any] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not (name and equals):
            raise OptionError(f"a setting has the form name=value; got {setting!r}")
        key = name.replace(".", "__").replace("-", "_")
        if key in options:
            raise OptionError(f"{name} is set twice")
        options[key] = text if key.rpartition("__")[2] == "options" else _parse_value(key, text)
    return options


def split_words(text: str) -> list[str]:
    r"""Split as a Unix shell does, but let a backslash escape only a quote or a space.

    >>> print(*split_words(r'clems cost="prices:C:\my data\new.csv"'), sep="|")
    clems|cost=prices:C:\my data\new.csv
    """
    hidden = re.sub(r"""\\+(?![\\\s"'])""", lambda run: "\0" * len(run[0]), text)
    return [word.replace("\0", "\\") for word in shlex.split(hidden)]


def built_in_parts(learner: Any) -> tuple[str, ...]:
    return next((names for kind, names in _BUILT_IN_PARTS if isinstance(learner, kind)), ())


def _parse_value(key: str, text: str) -> Any:
    if re.fullmatch(r"[-+]?(\d+,\d+|\d{1,3}(,\d{3})+)", text):
        raise OptionError(
            f"{key}={text} is ambiguous: write one number without a comma, as in 0.5 or 1000, "
            f"or a list as [{text}]"
        )
    if text.lower() in _WORDS and not (key.endswith("scaling") and text == "none"):
        return _WORDS[text.lower()]
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    return list(value) if isinstance(value, tuple) and not text.startswith("(") else value


def _by_name(name: str) -> Any:
    if name.lower().startswith(("meka:", "mulan:")):
        return java_method(name)
    if (key := name.lower().replace("_", "-")) in METHODS:
        return METHODS[key].make()
    if key == STANDARD:
        raise OptionError(
            f"{STANDARD} stands for several methods, so only the methods of `compare` or of a "
            f"study may name it; here choose one of {', '.join(METHODS)}"
        )
    if key.startswith("weka:"):
        raise OptionError(
            f"{name} predicts one class, so it is a member rather than a method: "
            f"use gle or br with estimator={name}"
        )
    raise OptionError(
        f"unknown method {name!r}; the methods are {', '.join(METHODS)}, meka:NAME, mulan:NAME and "
        "your own as MODULE:NAME" + _suggestion(name, [*METHODS, STANDARD], ("meka", "mulan"))
    )


def _named_part(owner: Any, role: str, name: str) -> Any:
    if name.lower().startswith(("weka:", "meka:", "mulan:")):
        return weka_regressor(name) if role == "regressor" else java_method(name)
    if is_own_name(name):
        return _own_estimator(name, {})
    if name in (built_in := ("auto", *built_in_parts(owner))):
        return name
    kind = "regressor" if role == "regressor" else "classifier"
    classes = dict(all_estimators(kind))
    short = name.rpartition(".")[2] if name.startswith("sklearn.") else name
    if short not in classes:
        taker = getattr(owner, "__name__", type(owner).__name__)
        raise OptionError(
            f"{taker} takes no {role}={name!r}; give {', '.join(built_in)}, "
            f"weka:NAME, MODULE:NAME or one of scikit-learn's {kind}s, such as {_EXAMPLES[kind]}"
            + ("" if name in SHARED_KINDS else _suggestion(short, [*classes, *built_in], ("weka",)))
        )
    try:
        return classes[short]()
    except TypeError:
        raise OptionError(f"{short} is built from other estimators; make it in Python") from None


def _part_with_options(owner: Any, name: str) -> Any:
    """The estimator that is the owner's option `name`, made from its built-in name if need be."""
    _check_option(owner, name)
    part = owner.get_params()[name]
    if isinstance(owner, LabelsetEnsemble) and name == "estimator" and part == "auto":
        part = "svm" if owner.paper else "ridge"
    elif part == "auto" and (isinstance(owner, LeastCost) or built_in_parts(owner) == ("ridge",)):
        part = "ridge"
    if isinstance(part, str) and part in SHARED_KINDS:
        part = SHARED_KINDS[part]()
        owner.set_params(**{name: part})
    if not hasattr(part, "get_params"):
        raise OptionError(f"{name}={part!r} has no options of its own; first set {name} by name")
    return part


def _check_option(owner: Any, name: str) -> None:
    known = [each for each in owner.get_params() if "__" not in each]  # with a Pipeline's steps
    if name not in known:
        raise OptionError(
            f"{type(owner).__name__} has no option {name!r}; its options are {', '.join(known)}"
        )


def _suggestion(name: str, known: Iterable[str], libraries: tuple[str, ...]) -> str:
    """What a name may stand for: a class of one of these Java libraries, or else a known name."""
    typed, spelled = name.lower(), {each.lower(): each for each in known}
    if (package := typed.partition(".")[0]) in libraries:
        meant = [f"{package}:{name}"]
    elif "." in name and "weka" not in libraries:
        meant = [":".join(name.rsplit(".", 1))]
    else:
        prefixed = [f"{library}:{typed}" for library in libraries]
        meant = [each for each in java_method_names() if each.lower() in prefixed]
    meant = meant or [spelled[each] for each in get_close_matches(typed, spelled, n=1)]
    return f"; did you mean {' or '.join(meant)}?" if meant else ""
