"""An option's value as text: as Python for a script, or in words for a paper."""

import ast
import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from glebridge._own_modules import without_folder
from glebridge.experiments.measures import is_named
from glebridge.experiments.plain import as_plain
from glebridge.metrics import Metric

LONGEST_LIST = 12  # in words
_Write = Callable[[Any], str]


def as_python(value: Any, *, needs_no_import: bool = False) -> str:
    r"""Unlike scikit-learn's `repr`, it leaves nothing out and does not depend on `set_config`.

    With `needs_no_import`, TypeError is raised for a value that has no literal.

    >>> from glebridge import GLE, SharedSVM
    >>> print(as_python([GLE(SharedSVM(C=2), gamma=np.float64(10)), {"a": (1e999,)}]))
    [GLE(estimator=SharedSVM(C=2), gamma=10.0), {"a": (1e309,)}]
    """

    def write(value: Any) -> str:
        if isinstance(value, Metric) and is_named(value):
            value = value.name
        if isinstance(value, os.PathLike):
            value = PurePath(value).as_posix()
        if type(value) is str:
            return repr(value) if '"' in value or "'" in value else f'"{repr(value)[1:-1]}"'
        if value is None or type(value) in (bool, int, float):
            return ast.unparse(ast.Constant(value))
        text = _from_parts(value, write)
        if needs_no_import and (text is None or is_estimator(value)):
            raise TypeError(f"{type(value).__name__} has no literal")
        if text is not None:
            return text
        return value.__name__ if inspect.isfunction(value) else repr(value)

    return write(value)


def in_words(value: Any) -> str:
    """Without quotes or folders, and with only the ends of a long list.

    >>> in_words({"kernel": "rbf", "C": range(20)})
    '{kernel: rbf, C: [0, 1, …, 19]}'
    """
    if isinstance(value, list | tuple) and len(value) > LONGEST_LIST:
        return f"[{in_words(value[0])}, {in_words(value[1])}, …, {in_words(value[-1])}]"
    if (text := _from_parts(value, in_words)) is not None:
        return text
    value = without_folder(value) if isinstance(value, str) else as_plain(value)
    return str(float(f"{value:.10g}") if isinstance(value, float) else value)


def is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def changed_options(estimator: Any, write: _Write = in_words) -> dict[str, Any]:
    """Those that are not at their defaults."""
    declared = inspect.signature(type(estimator).__init__).parameters
    return {
        key: value
        for key, value in estimator.get_params(deep=False).items()
        if key not in declared or write(value) != write(declared[key].default)
    }


def _from_parts(value: Any, write: _Write) -> str | None:
    """The text of an estimator or a collection, or None for anything else."""
    if isinstance(value, np.generic | np.ndarray | range):
        return write(np.asarray(value).tolist())
    if is_estimator(value):
        options = (f"{key}={write(each)}" for key, each in changed_options(value, write).items())
        return f"{type(value).__name__}({', '.join(options)})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{write(key)}: {write(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(write, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(write, value))}{',' if len(value) == 1 else ''})"
    return None
