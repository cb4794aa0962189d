"""Sweeps and learning curves: a study's methods again, at other values of one or two options."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from itertools import product
from numbers import Integral, Real
from typing import Any

import numpy as np

from glebridge._checks import as_names
from glebridge.analysis import TRAIN_SIZE
from glebridge.errors import OptionError
from glebridge.experiments.method_spec import (
    MOST_VALUES,
    Imported,
    MethodSpec,
    as_options,
    name_of,
    option_values,
)
from glebridge.experiments.names import check_distinct, check_known, check_name, located
from glebridge.experiments.plain import as_plain, is_plain
from glebridge.methods import parse_options

_QUOTED_OR_MARK = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[][(){},]""")


@dataclass(frozen=True)
class Sweep:
    """Values of one or two options, at each of which a study's methods are fitted and tested.

    Parameters
    ----------
    values : dict of lists
        Such as `{"nu": [0, 0.1, 1]}`. With two options, every pair of values is tried. The
        option "train_size" makes a learning curve: each value is a share of the training rows,
        up to 1, or a whole number of them above 1.
    methods : list of str, optional
        Names of the study's methods. By default, all that have these options.
    datasets : list of str, optional
        Names of the study's datasets. By default, all.
    name : str, optional
        Its name in the results. By default, the options' names.

    Examples
    --------
    >>> Sweep({"labelset_size": [2, 3], "n_labelsets": [10, 20]}, methods=["gle"]).name
    'labelset_size, n_labelsets'
    """

    values: Mapping[str, Any]
    _: KW_ONLY
    methods: Sequence[str] | None = None
    datasets: Sequence[str] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        given = as_options("a sweep", self.values)
        if not 1 <= len(given) <= 2:
            raise OptionError(
                f"a sweep has one or two options; got {len(given)}. Give a list of sweeps to vary "
                "several options one after another"
            )
        values = {key: option_values("a sweep", key, given[key]) for key in given}
        if TRAIN_SIZE in values:  # first, as it is the one to draw a curve along
            values = {TRAIN_SIZE: list(map(_size, values.pop(TRAIN_SIZE)))} | values
        if (count := np.prod([len(each) for each in values.values()])) > MOST_VALUES:
            raise OptionError(f"a sweep has at most {MOST_VALUES:,} points; got {count}")
        for key, each in values.items():
            shown = list(map(_shown, each))
            for value in (value for at, value in enumerate(shown) if value in shown[:at]):
                raise OptionError(f"a sweep lists {key}={value} twice")
        for key in ("methods", "datasets"):
            names = getattr(self, key)
            if names is not None and not (isinstance(names, str | list | tuple) and names):
                raise OptionError(f"a sweep's {key} must list some names; got {names!r}")
        object.__setattr__(self, "values", values)
        if self.name is None:
            object.__setattr__(self, "name", ", ".join(values).replace("__", "."))
        check_name(self.name)


def parse_values(option: str, text: str) -> list[Any]:
    """Values with commas between them, each read as a method's option is.

    A comma inside brackets or quotes is part of a value. The whole may stand in square brackets.

    >>> parse_values("sizes", "(10,), (20,20), auto, 'a,b'")
    [(10,), (20, 20), 'auto', 'a,b']
    """
    words = _between_commas(text)
    if len(words) == 1 and words[0].startswith("[") and words[0].endswith("]"):
        words = _between_commas(words[0][1:-1])
    if len(words) > 1 and not words[-1]:
        words.pop()
    if not all(words):
        raise OptionError(f"{option} needs values with commas between them; got {text!r}")
    values: list[Any] = []
    for word in words:
        key = "quoted" if word[0] in "'\"" else option  # Java's `options` would keep the quotes
        values += parse_options([f"{key}={word}"]).values()
    if not is_plain(values):
        raise OptionError(f"a sweep's values are numbers, words or lists; got {text!r}")
    return values


def _between_commas(text: str) -> list[str]:
    words, start, depth = [], 0, 0
    for found in _QUOTED_OR_MARK.finditer(text):
        if found[0] in ("(", "[", "{"):
            depth += 1
        elif found[0] in (")", "]", "}"):
            depth -= 1
        elif found[0] == "," and depth == 0:
            words.append(text[start : found.start()].strip())
            start = found.end()
    if depth:
        raise OptionError(f"the brackets do not match in {text!r}")
    return [*words, text[start:].strip()]


def _size(value: object) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        if 0 < float(value) <= 1:
            return float(value)
        if float(value) > 1 and (isinstance(value, Integral) or float(value).is_integer()):
            return int(float(value))
    raise OptionError(
        "a learning curve's sizes are shares of the training rows up to 1, such as 0.25, or whole "
        f"numbers of rows; got {value!r}"
    )


def as_shown(point: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _shown(value) for key, value in point.items()}


def _shown(value: Any) -> Any:
    """As it is stored and printed. Estimators of one class differ by their options."""
    return " ".join(repr(value).split()) if hasattr(value, "get_params") else as_plain(value)


def as_sweeps(sweep: Any, learning_curve: Any) -> list[Sweep]:
    """A study's two arguments as one list."""
    given = [] if sweep is None else sweep if isinstance(sweep, list | tuple) else [sweep]
    sweeps = [each if isinstance(each, Sweep) else Sweep(each) for each in given]
    if learning_curve is not None:
        sizes = option_values("learning_curve", "the training rows' number", learning_curve)
        sweeps.append(Sweep({TRAIN_SIZE: sizes}))
    check_distinct("sweep", (str(each.name) for each in sweeps))
    return sweeps


def points_of(sweep: Sweep) -> list[dict[str, Any]]:
    return [dict(zip(sweep.values, each, strict=True)) for each in product(*sweep.values.values())]


def at_point(method: MethodSpec, dataset: str, point: Mapping[str, Any]) -> MethodSpec:
    """The method on this dataset, where the point's options replace its own and its grid's."""
    options = {key: value for key, value in point.items() if key != TRAIN_SIZE}
    own = as_options("per_dataset", method.per_dataset.get(dataset, {}))
    return replace(method, per_dataset={dataset: own | options}, name=name_of(method), skip=())


def swept_methods(sweep: Sweep, methods: Sequence[MethodSpec | Imported]) -> list[MethodSpec]:
    """Those that it applies to. A value that one of them refuses is refused here."""
    fitted = {name_of(each): each for each in methods if isinstance(each, MethodSpec)}
    with located(f"the sweep of {sweep.name}"):
        if sweep.methods is not None:
            for name in as_names(sweep.methods):
                check_known("method to fit named", name, fitted)
            chosen = [fitted[name] for name in fitted if name in as_names(sweep.methods)]
        else:
            chosen = [each for each in fitted.values() if _takes(each, sweep)]
        for method, point in product(chosen or fitted.values(), points_of(sweep)):
            at_point(method, "", point)  # which says what is wrong, if none has the options
        if not fitted:
            raise OptionError("imported predictions cannot be fitted again")
    return chosen or list(fitted.values())


def _takes(method: MethodSpec, sweep: Sweep) -> bool:
    """Whether it has the options, even if it refuses their values.

    Not all are listed: a function's arguments are not, nor those of a part that is named.
    """
    with suppress(OptionError):
        at_point(method, "", points_of(sweep)[0])
        return True
    known = {TRAIN_SIZE, "oversample", "tune_threshold"}
    known |= method.estimator().get_params().keys()
    options = {*sweep.values}
    return all(key in known or key.partition("__")[0] in options - {key} for key in options)
