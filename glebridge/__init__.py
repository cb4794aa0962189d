"""Multi-label learning on MULAN and MEKA data.

The names below are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glebridge.arff import read_arff, write_arff
    from glebridge.data import Dataset
    from glebridge.errors import GlebridgeError, GlebridgeWarning
    from glebridge.experiments import compare
    from glebridge.formats import read_data, write_data
    from glebridge.learners import (
        CLEMS,
        GLE,
        CostSensitiveGLE,
        LeastCost,
        MultiLabelLearner,
        RAkEL,
        SharedRidge,
        SharedSVM,
    )
    from glebridge.methods import make_method
    from glebridge.metrics import Cost, Prices, evaluate
    from glebridge.storage import load_model, save_model

__version__ = "0.4.0"

__all__ = [
    "CLEMS",
    "GLE",
    "Cost",
    "CostSensitiveGLE",
    "Dataset",
    "GlebridgeError",
    "GlebridgeWarning",
    "LeastCost",
    "MultiLabelLearner",
    "Prices",
    "RAkEL",
    "SharedRidge",
    "SharedSVM",
    "compare",
    "evaluate",
    "load_model",
    "make_method",
    "read_arff",
    "read_data",
    "save_model",
    "write_arff",
    "write_data",
]

_PACKAGES = (
    "errors",
    "data",
    "arff",
    "formats",
    "datasets",
    "metrics",
    "learners",
    "methods",
    "storage",
    "analysis",
    "experiments",
)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"glebridge.{name}")
    if name in __all__:
        for package in _PACKAGES:
            module = import_module(f"glebridge.{package}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'glebridge' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES, "__version__"])
