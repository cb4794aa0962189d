"""Checks of a learner's options, made when it is fitted."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from glebridge.errors import OptionError

Value = TypeVar("Value")


def is_auto(value: object) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")


def choice(name: str, value: Any, allowed: Sequence[Value], auto: Value | None = None) -> Value:
    """Return `value` if it is allowed; "auto" is allowed too when `auto` says what it means."""
    if auto is not None and is_auto(value):
        return auto
    for option in allowed:
        if np.isscalar(value) and value == option:
            return option
    listed = ", ".join(map(repr, allowed if auto is None else ["auto", *allowed]))
    raise OptionError(f"{name} must be one of {listed}; got {value!r}")


def number(name: str, value: Any, *, least: float = -math.inf, strict: bool = False) -> float:
    """Return `value` if it is a finite number from `least` up, or above it when `strict`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if math.isfinite(result) and (result > least if strict else result >= least):
            return result
    bound = "" if least == -math.inf else f" above {least:g}" if strict else f", {least:g} or more"
    raise OptionError(f"{name} must be a number{bound}; got {value!r}")


def whole(name: str, value: Any, *, least: int = 1) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise OptionError(f"{name} must be a whole number, {least} or more; got {value!r}")


def candidates(
    name: str, value: Any, auto: Sequence[float], *, strict: bool = False
) -> list[float]:
    """The values to try for an option that is "auto", a number or a list of numbers."""
    if is_auto(value):
        return list(auto)
    values = list(value) if np.ndim(value) == 1 and len(value) else [value]
    return [number(name, each, least=0, strict=strict) for each in values]


def check_n_jobs(value: Any) -> None:
    if value is not None and (not isinstance(value, Integral) or value == 0):
        raise OptionError(f"n_jobs must be a number of workers, or -1 for all cores; got {value!r}")
