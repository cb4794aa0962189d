"""Every migration of the models that earlier releases stored, applied as they are loaded.

A model is rebuilt from its options and its fitted attributes, or unpickled if its class is the
user's. Either way it lacks what was added since, and gets the value under which it predicts as it
did. So the learners themselves know only today's form.
"""

from importlib import import_module
from pkgutil import walk_packages
from types import ModuleType
from typing import Any

import numpy as np

from glebridge.learners import CLASSES, MultiLabelLearner, SharedRidge

_CALIBRATED = "gle", "rakel", "clems", "kernel_binary_relevance", "label_powerset", "plst", "faie"

# For each version of the format, what it added to the estimators of a class.
_ADDED_ATTRIBUTES: dict[int, dict[type, dict[str, Any]]] = {
    2: {
        MultiLabelLearner: {
            "parent_pairs_": np.empty((0, 2), dtype=int),
            "prefers_sparse_": None,
            "tame_range_": None,
            "vocabularies_": (),
        },
        SharedRidge: {"tame_range_": None},
    },
    3: {
        MultiLabelLearner: {"caps_": None, "group_column_": None},
        SharedRidge: {"caps_": None},
        CLASSES["least_cost"]: {"linear_": None, "evidence_": None, "held_out_": None},
        **{CLASSES[name]: {"calibration_": None} for name in _CALIBRATED},
    },
}
# The same for the fields of the parts, by their names in `CLASSES`.
_ADDED_FIELDS: dict[str, dict[str, Any]] = {
    "ridge_model": {"tries_single_precision": False},
    "vocabulary": {"style": "plain"},
}
# Those that pickles name, and that are now in another package.
_MOVED_MODULES = {"glebridge.experiments.adapter": "glebridge.learners.adapter"}


def current_arguments(name: str, stored: dict[str, Any]) -> dict[str, Any]:
    """What today's constructor of the class with this name in `CLASSES` takes."""
    return _ADDED_FIELDS.get(name, {}) | stored


def current_module(module: str, name: str) -> str:
    """Where a class or function that a pickle names is today. Ours may move within a package."""
    top, *path = _MOVED_MODULES.get(module, module).split(".")
    if top != "glebridge" or len(path) < 2:
        return module
    package = import_module(f"{top}.{path[0]}")
    modules = [each.name for each in walk_packages(package.__path__, f"{package.__name__}.")]
    modules.sort(key=lambda each: each != ".".join([top, *path]))
    return next((each for each in modules if hasattr(import_module(each), name)), module)


def add_attributes(model: Any) -> None:
    """Give each fitted estimator of ours in the model, at any depth, the attributes it lacks."""
    for part in parts_of(model):
        if not ("n_labels_" in vars(part) or "leave_one_out_" in vars(part)):
            continue
        for added in _ADDED_ATTRIBUTES.values():
            for kind, attributes in added.items():
                if isinstance(part, kind):
                    vars(part).update(attributes | vars(part))


def parts_of(model: Any) -> list[Any]:
    """The objects that it consists of, through containers and attributes."""
    waiting, seen, found = [model], set(), []
    while waiting:
        if id(value := waiting.pop()) in seen or isinstance(value, type | ModuleType):
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            waiting += value.values()
        elif type(value) in (list, tuple):
            waiting += value
        elif isinstance(value, np.ndarray) and value.dtype == object:
            waiting += value.flat
        elif hasattr(value, "__dict__"):
            found.append(value)
            waiting += vars(value).values()
    return found
