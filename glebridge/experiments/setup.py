"""How a study was set up, as plain data in its store, from which the workbench takes it up again.

No stored text is run or imported. What plain data cannot say, such as a user's class or a Dataset
in memory, comes back as what the store has of it: a `KeptMethod`, or `StoredRows`.
"""

import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from glebridge._own_modules import may_name_own_code
from glebridge.errors import GlebridgeError
from glebridge.experiments.data import LoadedData
from glebridge.experiments.data_spec import FETCH, DataSpec
from glebridge.experiments.methods import Imported, MethodSpec, name_of
from glebridge.experiments.sweeps import Sweep
from glebridge.methods import METHODS, split_words
from glebridge.metrics import Prices

_FILES = ("source", "test", "labels", "counts", "test_counts", "costs", "test_costs")
_MOST_NUMBERS = 1000  # of an array, such as a grid's values


@dataclass(frozen=True)
class KeptMethod:
    """A method of a stored study that cannot be made again. Its stored fits stay in the study."""

    name: str


def describe(
    datasets: Iterable[LoadedData], methods: Iterable[MethodSpec | Imported], **options: Any
) -> dict[str, Any]:
    """A manifest's `setup`. `options` are those of `Study` that the manifest has nowhere else."""
    return {
        "datasets": {data.name: data.spec and plain_dataset(data.spec) for data in datasets},
        "methods": {name_of(method): plain_method(method) for method in methods},
        "options": plain(options),
    }


def plain(value: Any) -> Any:
    """JSON from which `from_plain` makes an equal value. TypeError is raised if there is none.

    >>> from_plain(plain({"sizes": (1, math.inf), "cost": Prices(5)}))["sizes"]
    (1, inf)
    """
    if isinstance(value, range | np.generic | np.ndarray) and np.size(value) <= _MOST_NUMBERS:
        value = np.asarray(value).tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, os.PathLike):
        path = Path(value).expanduser()
        return {"path": str(path.parent.resolve() / path.name)}
    if isinstance(value, list | tuple):
        return [*map(plain, value)] if isinstance(value, list) else {"tuple": plain(list(value))}
    if isinstance(value, Mapping):
        return {"dict": [plain(list(pair)) for pair in value.items()]}
    if type(value) is Prices:
        return {"prices": plain([value.miss, value.false_alarm, value.name, value.label_names])}
    raise TypeError(f"{type(value).__name__} is not plain data")


def from_plain(stored: Any) -> Any:
    match stored:
        case list():
            return [*map(from_plain, stored)]
        case {"float": text}:
            return float(text)
        case {"path": text}:
            path, here = Path(text), Path.cwd().resolve()
            return path.relative_to(here) if path.is_relative_to(here) else path
        case {"tuple": items}:
            return tuple(from_plain(items))
        case {"dict": pairs}:
            return dict(from_plain(pairs))
        case {"prices": arguments}:
            *prices, names = from_plain(arguments)
            return Prices(*prices, label_names=names)
    return stored


def plain_dataset(spec: DataSpec) -> Any:
    """None if some of it is in memory."""

    def path(key: str, value: Any) -> Any:
        if key == "source" and isinstance(value, list | tuple):
            return [Path(each) for each in value]
        is_word = not isinstance(value, str) or value.startswith(FETCH)
        return value if is_word or (key, value) == ("counts", "labels") else Path(value)

    with suppress(TypeError):
        given = _given(spec)
        return plain({k: path(k, value) if k in _FILES else value for k, value in given.items()})
    return None


def dataset_from_plain(stored: Any) -> DataSpec | None:
    """None if there was none, or if one of its files has gone."""
    with suppress(GlebridgeError, OSError, TypeError, ValueError):
        given = from_plain(stored)
        spec = DataSpec(**given)
        values = (v for each in given.values() for v in (each if type(each) is list else [each]))
        if all(value.is_file() for value in values if isinstance(value, Path)):
            return spec
    return None


def plain_method(method: MethodSpec | Imported | KeptMethod) -> Any:
    """None unless it is a method with a name, or one of their classes, with plain options."""
    with suppress(TypeError):
        if isinstance(method, MethodSpec):
            return plain(_given(_by_name(method)))
    return None


def method_from_plain(name: str, stored: Any) -> MethodSpec | KeptMethod:
    with suppress(GlebridgeError, AttributeError, LookupError, TypeError, ValueError):
        given = from_plain(stored)
        if may_name_own_code(given | {"name": None}):
            return KeptMethod(name)
        if is_built_in(split_words(given["method"])[0]):
            return MethodSpec(**given | {"name": name})
    return KeptMethod(name)


def plain_sweep(sweep: Sweep) -> Any:
    """None if a value is an object of the user's."""
    with suppress(TypeError):
        return plain(vars(sweep))
    return None


def options_from_plain(stored: Any) -> dict[str, Any]:
    """Keywords of `Study` and the workbench's "sweeps", but no sweep that may name a module."""
    options = dict(from_plain(stored))
    if may_name_own_code(options.get("sweep")):
        del options["sweep"]
    if "sweeps" in options:
        options["sweeps"] = [s for s in options["sweeps"] if not may_name_own_code(s["values"])]
    return options


def is_built_in(name: str) -> bool:
    return name.lower().replace("_", "-") in METHODS or name.lower().startswith(("meka:", "mulan:"))


def _given(spec: DataSpec | MethodSpec) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    given = {}
    for each in fields(spec):
        usual = each.default if each.default_factory is MISSING else each.default_factory()
        if type(value := getattr(spec, each.name)) is not type(usual) or value != usual:
            given[each.name] = value
    return given


def _by_name(spec: MethodSpec) -> MethodSpec:
    """`GLE(nu=0)` as "gle" with that option. Any other spec stays as it is."""
    forms = []
    for name, method in METHODS.items():
        if getattr(method.make, "func", method.make) is type(spec.method):
            usual, own = (each.get_params(deep=False) for each in (method.make(), spec.method))
            forms.append((name, {k: v for k, v in own.items() if plain(v) != plain(usual[k])}))
    if forms:
        name, options = min(forms, key=lambda form: len(form[1]))
        with suppress(GlebridgeError):  # as when the grid replaces one of them
            return replace(
                spec, method=name, name=name_of(spec), options={**options, **spec.options}
            )
    return spec
