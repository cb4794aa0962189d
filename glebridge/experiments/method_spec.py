"""The methods of a study: estimators with their options, and predictions made elsewhere."""

import os
import re
import shlex
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from sklearn.base import clone

from glebridge._checks import as_names, choice, number, whole
from glebridge._file_names import file_name
from glebridge._own_modules import is_own_name, with_folder
from glebridge.data import Dataset
from glebridge.errors import DataError, GlebridgeError, Notice, Option, OptionError
from glebridge.experiments.fitting import Candidate, Search
from glebridge.experiments.names import check_distinct, check_name
from glebridge.experiments.plain import from_plain
from glebridge.experiments.splits import Split
from glebridge.experiments.store import Outcome
from glebridge.formats import read_outputs
from glebridge.learners import MultiLabelLearner, searches_in
from glebridge.methods import (
    COST_OPTIONS,
    METHODS,
    PART_OPTIONS,
    STANDARD,
    STANDARD_METHODS,
    is_estimator,
    make_method,
    parse_cost,
    parse_options,
    prices_file,
    split_words,
)
from glebridge.metrics import PRICES_PREFIX, Metric, check_uses_order, get_metric

MOST_VALUES = 10_000


@dataclass(frozen=True)
class Imported:
    """A method whose predictions are in files, one for each fit.

    In the paths, `{dataset}`, `{repeat}` and `{fold}` stand for the fit's.

    Parameters
    ----------
    name : str
        Its name in the results.
    predictions : path
        The fold's test rows with predicted labels, as ARFF or CSV, or a `predictions-N.arff`
        that MEKA's `-x-out-dir` wrote.
    scores : path, optional
        A file of scores, as `write_scores` makes it.
    threshold : float, optional
        The least of MEKA's scores that predicts a label; by default 0.5.
    probabilities : path, optional
        A file of chances from 0 to 1: one that `write_scores` made, or MEKA's `predictions-N.arff`.
        Without it the method has none, whatever its scores are.
    skip : list of str, default=()
        Datasets to leave it out of. That is no failure, and the tables show the gap.
    """

    name: str
    predictions: str | os.PathLike[str]
    _: KW_ONLY
    scores: str | os.PathLike[str] | None = None
    threshold: float | None = None
    probabilities: str | os.PathLike[str] | None = None
    skip: Sequence[str] = ()

    def __post_init__(self) -> None:
        skipped_by(self)
        check_name(self.name)
        if self.threshold is not None:
            number("threshold", self.threshold)
        for path in paths_of(self).values():
            if not isinstance(path, str | os.PathLike):
                raise OptionError(f"{self.name}: imported predictions need a path; got {path!r}")


def paths_of(method: Imported) -> dict[str, str | os.PathLike[str]]:
    """The paths that it was given, by the output that they hold."""
    optional = {"scores": method.scores, "probabilities": method.probabilities}
    given = {output: path for output, path in optional.items() if path is not None}
    return {"predictions": method.predictions} | given


def files_of(method: Imported, dataset: str, split: Split) -> dict[str, Path]:
    """The cell's files, by the output that they hold."""
    texts = {output: os.fspath(path) for output, path in paths_of(method).items()}
    fields = {"dataset": file_name(dataset), "repeat": split.repeat, "fold": split.fold}
    for key, value in fields.items():
        texts = {output: text.replace(f"{{{key}}}", str(value)) for output, text in texts.items()}
    return {output: Path(text).expanduser() for output, text in texts.items()}


def read_imported(method: Imported, files: dict[str, Path], test: Dataset) -> Outcome:
    """A file that is missing or does not fit fails its cell."""
    try:
        _, values, remarks = read_outputs(test, files, of_fold=True, threshold=method.threshold)
    except DataError as error:
        return Outcome("failed", error=Notice(error))
    except OSError as error:
        return Outcome("failed", error=f"{error.filename}: {error.strerror}")
    predictions = values["predictions"] == 1
    scores, chances = values.get("scores"), values.get("probabilities")
    if np.array_equal(predictions, test.Y):
        remarks.append("the predictions equal the true labels; is this the test file itself?")
    options = {"files": [file.name for file in files.values()], "threshold": method.threshold}
    why = "no file of them was imported" if chances is None else ""
    return Outcome("done", predictions, scores, chances, why, options=options, warnings=remarks)


@dataclass(frozen=True)
class MethodSpec:
    """A method of a study, with its options.

    Parameters
    ----------
    method : str or estimator
        A name as for `make_method`, which settings may follow: "gle nu=0" or "mine:Model k=3".
        "standard" is the usual baselines, each with its own name and grid and a tuned threshold.
        The other arguments then hold for each of them.
    name : str, optional
        Its name in the results. By default, that text or the estimator's class.
    options : dict, optional
        The method's options by name, such as `{"nu": 0, "estimator.C": 10}`.
    per_dataset : dict of dicts, optional
        For a dataset's name, options that replace the general ones, and the grid's, there.
    grid : dict of lists, optional
        Options to choose among, by cross-validation inside each training fold.
    tune_for : str or Metric, default="example_f1"
        The measure that chooses.
    tune_folds : int, default=3
        The number of inner folds.
    tune_size : float, optional
        In place of inner folds, hold out this share of the training rows once, which is faster.
    tune_threshold : bool or "per_label", default=False
        Predict by cutting the method's probabilities, or else its scores, where that is best for
        `tune_for` on the inner folds. It is GLE's search, and may stand among the options too.
    time_limit : float, optional
        Seconds for each fit, in place of the study's limit.
    oversample : float, default=0
        Add copies of training rows that have rare labels, up to this share of the rows, such as
        0.25. It may also stand among the options or in the grid, as in "br oversample=0.25".
    as_frame : bool, default=False
        Give an estimator of your own a DataFrame of all columns but the labels, text included,
        in place of `X`. One that starts with a `ColumnTransformer` of named columns gets it anyway.
    skip : list of str, default=()
        Datasets to leave it out of. That is no failure, and the tables show the gap.
    """

    method: Any
    _: KW_ONLY
    name: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    per_dataset: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    grid: Mapping[str, Any] = field(default_factory=dict)
    tune_for: str | Metric = "example_f1"
    tune_folds: int = 3
    tune_size: float | None = None
    tune_threshold: bool | str = False
    time_limit: float | None = None
    oversample: float = 0
    as_frame: bool = False
    skip: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.method, str) or is_estimator(self.method)):
            raise OptionError(
                "a method is a name such as 'gle', or an estimator such as GLE() with fit, "
                f"predict and get_params; got {self.method!r}"
            )
        number("oversample", self.oversample, least=0)
        if not isinstance(self.as_frame, bool):
            raise OptionError(f"as_frame must be True or False; got {self.as_frame!r}")
        check_name(name_of(self))
        check_time_limit(self.time_limit)
        skipped_by(self)
        if _standard_methods(self):  # each has checked itself
            return
        for dataset in [None, *_table("per_dataset", self.per_dataset)]:
            search_for(self, dataset)  # a mistyped option is refused before any work

    def estimator(self) -> Any:
        """Make the estimator with its general options, and the first value of each in a grid.

        Returns
        -------
        estimator
            Not fitted. What only a study does, such as `oversample`, is not part of it.
        """
        return search_for(self, None).candidates[0].estimator


@dataclass(frozen=True)
class KeptMethod:
    """A stored method that cannot be made again, or not without running the user's code.

    Its stored fits stay in the study. `fields` are those of its `MethodSpec`, if they were plain.
    """

    name: str
    fields: Mapping[str, Any] | None = field(default=None, compare=False)

    @classmethod
    def unless_ours(cls, name: str, stored: Any) -> MethodSpec | Self:
        """The method that `plain_spec` gave this of. No module is imported."""
        kept = cls(name)
        with suppress(GlebridgeError, AttributeError, LookupError, TypeError, ValueError):
            kept = cls(name, fields := dict(from_plain(stored)))
            if not names_own_code(fields):
                return kept.trusted()
        return kept

    def trusted(self) -> MethodSpec:
        return MethodSpec(**{**(self.fields or {}), "name": self.name})


Method = MethodSpec | Imported | KeptMethod


def skipped_by(method: MethodSpec | Imported) -> tuple[str, ...]:
    if not isinstance(method.skip, str | list | tuple | set):
        raise OptionError(f"skip must list the names of datasets; got {method.skip!r}")
    return as_names(method.skip)


def check_time_limit(seconds: object) -> float | None:
    return None if seconds is None else number(Option("time_limit"), seconds, least=0, strict=True)


def name_of(method: Method) -> str:
    if not isinstance(method, MethodSpec) or method.name is not None:
        return cast(str, method.name)
    name = method.method.strip() if isinstance(method.method, str) else type(method.method).__name__
    return f"{name} oversample={method.oversample:g}" if method.oversample else name


def as_methods(methods: Any) -> list[Method]:
    """One spec for each method, given alone, in a list, or in a mapping from names."""
    if isinstance(methods, Mapping):
        specs = [replace(as_method(method), name=name) for name, method in methods.items()]
    else:
        listed = methods if isinstance(methods, list | tuple | Iterator) else [methods]
        specs = [as_method(method) for method in listed]
    specs = [each for spec in specs for each in _standard_methods(spec) or [spec]]
    check_distinct("method", map(name_of, specs))
    return specs


def as_method(method: Any) -> Method:
    return method if isinstance(method, Method) else MethodSpec(method)


def _standard_methods(spec: Method) -> list[Method]:
    """Those that it stands for, if it is "standard"."""
    if not (isinstance(spec, MethodSpec) and isinstance(spec.method, str)):
        return []
    word, *settings = _words(spec.method)
    if word.lower() != STANDARD:
        return []
    return [
        replace(
            spec,
            method=shlex.join([method, *settings]),
            name=name,
            grid={**grid, **_table("grid", spec.grid)},
            tune_threshold=spec.tune_threshold or True,
        )
        for name, (method, grid) in STANDARD_METHODS.items()
    ]


def search_for(spec: MethodSpec, dataset: str | None) -> Search:
    own = {} if dataset is None else as_options("per_dataset", spec.per_dataset.get(dataset, {}))
    options = as_options("options", spec.options)
    grid = as_options("grid", spec.grid)
    grid = {key: option_values("the grid", key, values) for key, values in grid.items()}
    base = spec.method
    if isinstance(base, str):
        base, *settings = _words(base)
        written = parse_options(settings)
        if twice := written.keys() & options.keys():
            raise OptionError(f"{min(twice)} is set twice")
        options |= written
    if twice := grid.keys() & options.keys():
        raise OptionError(f"{min(twice)} is both set and in the grid")
    grid = {key: grid[key] for key in sorted(grid) if key not in own}
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return Search(
        tuple(_candidate(spec, base, options | own | point, point, own) for point in points),
        check_uses_order(get_metric(parse_cost(spec.tune_for))),
        _inner_split(spec),
    )


def _inner_split(spec: MethodSpec) -> int | float:
    folds = whole("tune_folds", spec.tune_folds, least=2)
    if spec.tune_size is None:
        return folds
    if folds != MethodSpec.tune_folds:
        raise OptionError("give tune_folds or tune_size, not both")
    if (share := number("tune_size", spec.tune_size, least=0, strict=True)) >= 1:
        raise OptionError(f"tune_size is a share below 1, such as 0.3; got {share:g}")
    return share


def _candidate(
    spec: MethodSpec, base: Any, options: dict[str, Any], point: dict[str, Any], own: Container[str]
) -> Candidate:
    """The options `oversample` and `tune_threshold` are the study's, unless the estimator's.

    Those among a dataset's `own` options replace the spec's.
    """
    ours: dict[str, Any] = {"oversample": spec.oversample, "tune_threshold": spec.tune_threshold}
    others = {key: value for key, value in options.items() if key not in ours}
    for key in ours.keys() & options.keys():
        if key not in _make(base, others).get_params():
            if ours[key] and key not in own:
                raise OptionError(f"{key} is set twice")
            ours[key] = options.pop(key)
    share = number("oversample", ours["oversample"], least=0)
    cuts: Any = choice("tune_threshold", ours["tune_threshold"], (True, False, "per_label"))
    candidate = Candidate(_make(base, options), point, share, spec.as_frame, cuts)
    if spec.as_frame and isinstance(candidate.estimator, MultiLabelLearner):
        raise OptionError("as_frame is for your own estimators; ours learn from text_features")
    for search in searches_in(candidate.estimator) if share else ():
        raise OptionError(
            f"oversample would put copies of a row on both sides of {type(search).__name__}'s "
            "folds; give the values to try as MethodSpec's grid"
        )
    return candidate


def _words(text: str) -> list[str]:
    try:
        return split_words(text) or [""]
    except ValueError as error:
        raise OptionError(f"cannot read the method {text!r}: {str(error).lower()}") from None


def _table(what: str, value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise OptionError(f"{what} must be a table of names and values; got {value!r}")
    return value


def as_options(what: str, given: object) -> dict[str, Any]:
    table = _table(what, given)
    return with_files({key.replace(".", "__").replace("-", "_"): table[key] for key in table})


def with_files(options: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The options, or a grid of them, with their prices and modules taken from the folder."""

    def read(option: str, value: Any) -> Any:
        if option not in (*COST_OPTIONS, *PART_OPTIONS):
            return value
        if isinstance(value, list | tuple):
            return [read(option, each) for each in value]
        return (parse_cost if option in COST_OPTIONS else with_folder)(value, folder)

    return {key: read(key.rpartition("__")[2], value) for key, value in options.items()}


def names_own_code(fields: Mapping[str, Any]) -> bool:
    """Whether making a `MethodSpec` of these fields would import a module."""

    def is_own(value: Any) -> bool:
        return any(map(is_own, value)) if isinstance(value, list | tuple) else is_own_name(value)

    name, *settings = _words(fields.get("method", "br"))  # options may be asked about alone
    name = name.lower().replace("_", "-")
    if name not in METHODS and not name.startswith(("meka:", "mulan:")):
        return True
    tables = [
        parse_options(settings),
        fields.get("options", {}),
        fields.get("grid", {}),
        *fields.get("per_dataset", {}).values(),
        {"scoring": fields.get("tune_for")},
    ]
    importing = (*COST_OPTIONS, *PART_OPTIONS)
    return any(is_own(table[key]) for table in tables for key in table if key.endswith(importing))


def with_files_in(text: str, folder: Path) -> str:
    """A method's text, with any module or file of prices that it names looked for in the folder."""
    method, *settings = _words(text)
    words = [with_folder(method, folder)]
    for word in settings:
        key, _, value = word.partition("=")
        option = re.split(r"\.|__", key)[-1]
        if option in COST_OPTIONS and (file := prices_file(value)):
            word = f"{key}={PRICES_PREFIX}{folder / file}"
        elif option in (*COST_OPTIONS, *PART_OPTIONS) and value:
            word = f"{key}={with_folder(value, folder)}"
        words.append(word)
    return text if words == _words(text) else shlex.join(words)


def option_values(what: str, key: str, values: object) -> list[Any]:
    if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
        raise OptionError(f"{what} must list the values of {key}; got {values!r}")
    if len(values) > MOST_VALUES:
        raise OptionError(f"{what} takes at most {MOST_VALUES:,} values of {key}")
    return list(values.tolist() if isinstance(values, np.ndarray) else values)


def _make(base: Any, options: dict[str, Any]) -> Any:
    options = clone(options, safe=False)  # setting a part's options must not change the user's part
    if isinstance(base, str):
        return make_method(base, **options)
    try:
        return clone(base).set_params(**options)
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        raise OptionError(Notice(f"{type(base).__name__}: ", error)) from None
