"""A value as JSON: `plain` to make it again, and `as_plain` to show it."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from glebridge.learners import SHARED_KINDS
from glebridge.metrics import Prices

_MOST_NUMBERS = 1000  # of an array, such as a grid's values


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
    if shared := [name for name, kind in SHARED_KINDS.items() if type(value) is kind]:
        return {"shared": shared[0], "options": plain(value.get_params(deep=False))}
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
        case {"shared": name, "options": options}:
            return SHARED_KINDS[name](**from_plain(options))
    return stored


def is_plain(value: Any) -> bool:
    try:
        plain(value)
    except TypeError:
        return False
    return True


def as_plain(value: Any) -> Any:
    """An option's value as JSON for people to read. Other objects are given by name."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Prices):
        return repr(value)
    if isinstance(value, Mapping):
        return {str(key): as_plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, int | str):
        return value
    return str(getattr(value, "__qualname__", getattr(value, "name", type(value).__qualname__)))
