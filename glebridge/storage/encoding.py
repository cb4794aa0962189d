"""Taking a model apart into JSON, arrays and, only where nothing else will do, pickles.

In the JSON, null, booleans, numbers, strings and lists stand for themselves. Every object has one
key, which says what its value describes.
"""

import dataclasses
import io
import json
import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np
from scipy import sparse

from glebridge.data import Header
from glebridge.errors import ModelFileError
from glebridge.learners import CLASSES, NAMES
from glebridge.metrics import Metric, Prices, is_built_in
from glebridge.storage.upgrade import current_arguments, current_module, parts_of

Array = np.ndarray[Any, Any]

_PRICES = ("miss", "false_alarm", "name", "label_names")
_WITH_ROWS = ("ridge_model", "svm_members", "mlknn")


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def holds_rows(model: Any) -> bool | None:
    """Whether its file has the training rows; None if another library's estimator may keep them."""
    kinds = {type(part) for part in parts_of(model)}
    if any(NAMES.get(kind) in _WITH_ROWS for kind in kinds):
        return True
    return None if any(hasattr(kind, "get_params") for kind in kinds - NAMES.keys()) else False


class Encoder:
    """Collects the arrays and pickles that the JSON from `encode` refers to by position."""

    def __init__(self, small: bool) -> None:
        self.small = small  # whether to leave out what `ensure_solved` can compute again
        self.arrays: list[Array] = []
        self.solutions: set[int] = set()  # the positions of "derived" fields among the arrays
        self.pickles: list[bytes] = []
        self.modules: set[str] = set()  # the top-level modules that the pickles draw on
        self.libraries: dict[str, str] = {}  # versions that pickled objects declare themselves

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) in (list, range):
            return [self.encode(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encode(list(value))}
        if type(value) is dict and all(isinstance(key, str) for key in value):
            return {"dict": self._fields(value)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if isinstance(value, np.ndarray) and value.ndim == 1:
            return {"objects": self.encode(value.tolist())}
        if sparse.issparse(value):
            csr = value.tocsr()
            return {"csr": self.encode([csr.data, csr.indices, csr.indptr, *csr.shape])}
        if isinstance(value, np.random.RandomState):
            return {"random_state": self.encode(value.get_state())}
        if isinstance(value, Header):
            return {"header": value.to_dict(read_notes=True)}
        if type(value) is Prices:
            return {"prices": {name: self.encode(getattr(value, name)) for name in _PRICES}}
        if isinstance(value, Metric) and is_built_in(value):
            return value.name
        return self._object(value) if type(value) in NAMES else self._pickled(value)

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value) for name, value in fields.items()}

    def _object(self, value: Any) -> Any:
        if dataclasses.is_dataclass(value):
            if self.small and hasattr(value, "shortened"):
                value = value.shortened()
            elif not self.small and hasattr(value, "ensure_solved"):
                value.ensure_solved()
            arguments, fitted = {}, {}
            for field in dataclasses.fields(value):
                if "derived" not in field.metadata:
                    arguments[field.name] = self.encode(getattr(value, field.name))
                elif not self.small:
                    self.solutions.add(len(self.arrays))
                    arguments[field.name] = self.encode(getattr(value, field.name))
        else:
            arguments = self._fields(value.get_params(deep=False))
            fitted = {k: self.encode(v) for k, v in vars(value).items() if _is_fitted_attribute(k)}
        return {"object": [NAMES[type(value)], arguments, fitted]}

    def _pickled(self, value: Any) -> Any:
        encoder = self

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, part: Any) -> str | None:
                # Our learners keep their lasting form inside a Pipeline or a GridSearchCV too.
                if type(part) in NAMES or type(part) is Prices or isinstance(part, Header):
                    return json.dumps(encoder.encode(part))
                encoder.modules.add(str(type(part).__module__).partition(".")[0])
                if hasattr(type(part), "_library_versions"):
                    encoder.libraries |= part._library_versions()
                return None

        stream = io.BytesIO()
        try:
            Pickler(stream, protocol=5).dump(value)
        except (pickle.PicklingError, TypeError) as error:
            raise ModelFileError(
                f"the model's {type(value).__name__} cannot be saved: {error}"
            ) from None
        self.pickles.append(stream.getvalue())
        return {"pickle": len(self.pickles) - 1}


@dataclasses.dataclass(frozen=True)
class Decoder:
    """Undoes `Encoder`. It runs code from the file only through `pickled`, which may refuse."""

    array: Callable[[int], Array]
    pickled: Callable[[int], bytes]

    def decode(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return [self.decode(item) for item in node]
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"dict": fields}:
                return self._fields(fields)
            case {"array": int(index)}:
                return self.array(index)
            case {"objects": list(items)}:
                return np.fromiter(self.decode(items), dtype=object)
            case {"csr": list(parts)}:
                *arrays, n_rows, n_columns = self.decode(parts)
                matrix = sparse.csr_matrix(tuple(arrays), shape=(n_rows, n_columns))
                matrix.check_format(full_check=True)
                return matrix
            case {"random_state": state}:
                generator = np.random.RandomState()
                generator.set_state(self.decode(state))
                return generator
            case {"header": content}:
                return Header.from_dict(content)
            case {"prices": fields}:
                return Prices(**self._fields(fields))
            case {"object": [name, arguments, fitted]} if all(map(_is_fitted_attribute, fitted)):
                built = CLASSES[name](**current_arguments(name, self._fields(arguments)))
                vars(built).update(self._fields(fitted))
                return built
            case {"pickle": int(index)}:
                return self._unpickled(self.pickled(index))
        raise ValueError(f"unexpected entry {str(node)[:60]}")

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in fields.items()}

    def _unpickled(self, content: bytes) -> Any:
        decoder = self

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, pid: Any) -> Any:
                return decoder.decode(json.loads(pid))

            def find_class(self, module: str, name: str) -> Any:
                return super().find_class(current_module(module, name), name)

        return Unpickler(io.BytesIO(content)).load()
