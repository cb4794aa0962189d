"""What the four estimators share: seeds, row weights, the fitted model and its pickled form."""

import threading
from collections.abc import Callable
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from glebridge._arrays import Floats
from glebridge._wording import warn
from glebridge.data import Header
from glebridge.errors import ModelFileError
from glebridge.java.instances import Columns
from glebridge.java.jars import class_path
from glebridge.java.jvm import Library, Result, checkpoint, in_java, java_class, require, versions
from glebridge.java.parts import from_bytes, rewinders, to_bytes
from glebridge.java.runtime import JavaError, named_jars
from glebridge.learners import Seed, make_rng

_FORMAT = 1


class JavaModel:
    """A fitted learner and the empty `Instances` of its columns, in the JVM or stored."""

    def __init__(self, library: Library, learner: Any, template: Any, made_by: dict[str, str]):
        self.library, self.made_by = library, made_by
        self.learner, self.template = learner, template
        self._stored: dict[str, Any] | None = None
        self._rewinders: list[Callable[[], None]] | None = None
        self._lock = threading.Lock()  # Weka's models keep scratch state while they predict

    def use(self, job: Callable[[], Result], doing: str) -> Result:
        """Run a job that reads `learner` and `template`, from the state in which fit left them."""
        require(self.library)

        def rewound_job() -> Result:
            with self._lock:
                if self._rewinders is None:
                    self._rewinders = rewinders(self.learner)
                self.rewind()
                return job()

        with self._lock:
            if self.learner is None:
                self._load()
        return in_java(rewound_job, doing, disposable=False)

    def rewind(self) -> None:
        for step in self._rewinders or ():
            step()

    def each_row(self, predict: Callable[[Any], Result], rows: Any, *, alone: bool) -> list[Result]:
        """Predict the rows in turn: each as if it were the first, or else as one sequence."""
        results = []
        for row in map(rows.instance, range(rows.numInstances())):
            checkpoint()
            if alone:
                self.rewind()
            results.append(predict(row))
        return results

    def distributions(self, rows: Any, *, alone: bool) -> Floats:
        """What a Weka or MEKA classifier gives for each row."""
        results = self.each_row(self.learner.distributionForInstance, rows, alone=alone)
        return np.array([memoryview(result).tolist() for result in results], dtype=np.float64)

    def to_state(self) -> dict[str, Any]:
        """Plain values for a pickle. A model that came from one needs no JVM to go into another."""
        if self._stored is not None:
            return self._stored
        learner, template = self.use(
            lambda: (to_bytes(self.learner), to_bytes(self.template)), "storing the model"
        )
        return {
            "library": self.library,
            "versions": self.made_by,
            "learner": learner,
            "template": template,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The stored model. Java reads it when it is first used."""
        model = cls(state["library"], None, None, state["versions"])
        model._stored = state
        return model

    def _load(self) -> None:
        stored, here = self._stored, versions(self.library)
        assert stored is not None
        difference = f"was fitted with {_listed(self.made_by)}, and this is {_listed(here)}"
        try:
            self.template, self.learner = in_java(
                lambda: (from_bytes(stored["template"]), from_bytes(stored["learner"])),
                "loading the stored model",
            )
        except JavaError as error:
            if here != self.made_by:
                error.args = (f"{error}. The model {difference}: use those, or fit it again",)
            raise
        if here != self.made_by:
            warn(f"the model {difference}")


def _listed(libraries: dict[str, str]) -> str:
    return " and ".join(f"{name} {version}" for name, version in libraries.items())


def java_seed(random_state: Seed) -> int | None:
    """A whole number is Java's seed as it stands, and None leaves Java's own defaults."""
    if random_state is None:
        return None
    rng = make_rng(random_state)
    if isinstance(random_state, Integral):
        return (int(random_state) + 2**31) % 2**32 - 2**31
    return int(rng.integers(2**31))


class JavaEstimator:
    """Goes before `BaseEstimator` among the bases.

    A pickle names the estimator's class and no other of ours. The rest is plain values and arrays,
    so that the bridge's inside can change without breaking stored models.
    """

    _prefers_threads: ClassVar[bool] = True  # Java calls release the GIL, and share one JVM

    _library: ClassVar[Library] = "Weka"

    _models: list[JavaModel]
    _columns: Columns
    header_: Header | None

    @classmethod
    def _start(cls) -> dict[str, str]:
        """Load this estimator's library, and return its version with Java's and Weka's."""
        require(cls._library)
        runtime = java_class("java.lang.System").getProperty("java.version")
        return {"Java": str(runtime)} | versions(cls._library)

    @classmethod
    def _jars(cls) -> list[Path]:
        """The jars that it may load, beside Weka's own. No JVM is started."""
        return named_jars() if cls._library == "Weka" else class_path()

    def _library_versions(self) -> dict[str, str]:
        """The Java libraries that fitted the model; none before it is fitted."""
        return dict(self._models[0].made_by) if hasattr(self, "_models") else {}

    def __getstate__(self) -> dict[str, Any]:
        plain = dict(self.__dict__)
        state: dict[str, Any] = {"format": _FORMAT, "attributes": plain}
        if "_models" in plain:
            state["models"] = [model.to_state() for model in plain.pop("_models")]
        if "_columns" in plain:
            columns = plain.pop("_columns")
            state["columns"] = {"names": columns.names, "values": columns.values}
        if plain.get("header_") is not None:
            state["header"] = plain.pop("header_").to_dict(read_notes=True)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("format") != _FORMAT:
            raise ModelFileError(
                f"this {type(self).__name__} was stored by a later glebridge; upgrade to load it"
            )
        self.__dict__.update(state["attributes"])
        if "models" in state:
            self._models = [JavaModel.from_state(model) for model in state["models"]]
        if "columns" in state:
            self._columns = Columns(state["columns"]["names"], state["columns"]["values"])
        if "header" in state:
            self.header_ = Header.from_dict(state["header"])
