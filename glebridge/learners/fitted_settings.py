"""Reading from a fitted estimator the settings that it chose for itself."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.kernels.ridge import RidgeModel

# Fitted attributes that are settings, though no option need have their name.
_ALWAYS = ("threshold", "best_threshold", "keep_top", "C", "alpha")
_MOST_NUMBERS = 10_000


def fitted_settings(model: Any) -> dict[str, Any]:
    """The values that the fit settled on, such as gamma=0.1 where the option was "auto".

    By scikit-learn's convention the option `x`, or the list `xs`, is settled in the attribute `x_`.
    The parts of an estimator have the names that `set_params` gives them.
    """
    if isinstance(model, Pipeline):
        return {
            f"{step}__{name}": value
            for step, part in model.steps
            for name, value in fitted_settings(part).items()
        }
    if not hasattr(model, "get_params"):
        return {}
    held, options = getattr(model, "__dict__", {}), model.get_params(deep=False)
    names = [*options, *(name.removesuffix("s") for name in options), *_ALWAYS]
    found = {name: held[f"{name}_"] for name in names if _is_setting(held.get(f"{name}_"))}
    if isinstance(held.get("best_params_"), Mapping):
        return found | fitted_settings(held.get("best_estimator_")) | dict(held["best_params_"])
    if isinstance(model, MultiLabelLearner):
        return dict(_of_our_parts(held)) | found
    inner = fitted_settings(held.get("estimator_"))
    copies = held.get("estimators_")  # one for each label, in scikit-learn's multi-label wrappers
    if type(model).__module__.startswith("sklearn.multi") and isinstance(copies, list):
        each = [fitted_settings(copy) for copy in copies]
        inner = {name: [own.get(name) for own in each] for one in each for name in one}
    return found | {f"estimator__{name}": value for name, value in inner.items()}


def _is_setting(value: object) -> bool:
    """A word or a number, or a number for each label."""
    if isinstance(value, np.ndarray):
        return value.ndim <= 1 and value.size <= _MOST_NUMBERS and value.dtype.kind in "biuf"
    return isinstance(value, str | int | float | np.number | np.bool_)


def _of_our_parts(held: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Those of the kernel ridge inside one of our learners, and of a blend of it with trees."""
    for name, part in held.items():
        if isinstance(part, RidgeModel):
            yield from {"kernel": part.kernel.shape, "scaling": part.scaling}.items()
            yield from {"width": part.width, "alpha": part.alpha}.items()
        elif name == "tree_share":
            yield name, part
        elif is_dataclass(part) and name != "header_":
            yield from _of_our_parts(getattr(part, "__dict__", {}))
