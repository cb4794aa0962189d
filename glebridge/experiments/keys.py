"""Serializing a method for the workers, with a checksum of all the code that its cells depend on.

No library gives that checksum. `joblib.hash` takes a function by its name and misses an edit.
cloudpickle's bytes, and so Dask's `tokenize`, hold file names, line numbers and random ids, which
change whenever a notebook's cell is run again. Such a class has no source to read, and a file may
differ from what was imported. So the checksum is that of a cloudpickle, with rules of our own for
functions, classes and modules.
"""

import dis
import hashlib
import io
import secrets
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from glebridge._file_use import is_installed_file
from glebridge._wording import warn
from glebridge.errors import OptionError
from glebridge.experiments.fitting import Search, java_parts, package_version
from glebridge.experiments.worker_main import SOURCE
from glebridge.java import JavaError
from glebridge.metrics import Prices

JARS = "jars"

_CachedFunction: Any = type(lru_cache(len))
_KEEP_NO_FILES = {"glebridge", "numpy", "scipy", "sklearn", *sys.stdlib_module_names}
# What a class holds that does not bear on its behaviour, or that appears as it is used.
_BOOKKEEPING = {"__annotate_func__", "__annotations__", "__annotations_cache__", "__slotnames__"}
_BOOKKEEPING |= {"__dataclass_fields__", "__dataclass_params__", "__dict__", "__weakref__"}
_BOOKKEEPING |= {"__doc__", "__firstlineno__", "__module__", "_abc_impl"}


@dataclass(frozen=True)
class SerializedMethod:
    content: bytes  # its pickled Search
    checksum: str
    made_with: dict[str, str]  # the checksums SOURCE and JARS, which join each cell's versions
    packages: frozenset[str]  # whose code may keep a file's content; the user's is "__main__"
    imports: frozenset[str]  # the packages that the user's functions import in their bodies

    def versions(self) -> dict[str, str]:
        """`made_with`, and the versions that this process has of the libraries that it uses."""
        # cloudpickle is among them only because it sent the method.
        libraries = sorted((self.packages | self.imports) - {"__main__", "cloudpickle"})
        found = {name: version for name in libraries if (version := package_version(name))}
        return found | self.made_with


def serialize(name: str, search: Search, source: str) -> SerializedMethod:
    made_with = {SOURCE: source} | _jars_checksum(search)
    tuning = (search.tune_for, search.tune_folds) if search.tunes else None
    own_code: list[Any] = []
    describer = _Describer(own_code)
    try:
        described = describer.checksum([search.candidates, tuning, made_with])
        checksum = _digest([described, _late_imports(own_code)])
    except Exception as error:  # the user's objects may raise anything
        checksum = secrets.token_hex(32)
        warn(f"{name} is fitted anew in every run, because changes to it cannot be seen: {error}")
    packages = describer.packages() - _KEEP_NO_FILES
    imports = frozenset(module.partition(".")[0] for module in _imported_by(own_code))
    content = _pickled(name, search, own_code)
    return SerializedMethod(content, checksum, made_with, packages, imports)


def _digest(value: object) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else ascii(value).encode()).hexdigest()


def _jars_checksum(search: Search) -> dict[str, str]:
    """MEKA is fetched here if need be, since only that shows which of its releases we get."""
    if not (parts := java_parts(search)):
        return {}
    try:
        jars = max((part._jars() for part in parts), key=len)
    except JavaError:  # each cell will fail and say why, or else must not be reused
        return {JARS: secrets.token_hex(32)}
    contents = [_digest(jar.read_bytes()) for jar in jars]
    return {JARS: _digest([metadata.version("python-weka-wrapper3"), contents])}


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Python sends a cached function by name, which a worker cannot find for a notebook's."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CachedFunction):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, cached_property):  # without its lock
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return lru_cache(**settings)(function)


def _pickled(name: str, search: Search, own_code: Iterable[Any]) -> bytes:
    """The user's code goes by value if it can, as its file may have changed or be far away."""
    modules = set(map(_module_of, own_code)) & sys.modules.keys()
    with suppress(Exception), ExitStack() as stack:
        for module in modules - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[module])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[module])
        _Pickler(stream := io.BytesIO()).dump(search)
        return stream.getvalue()
    try:
        _Pickler(stream := io.BytesIO()).dump(search)
    except Exception as error:
        raise OptionError(f"{name} cannot be sent to a worker process: {error}") from error
    return stream.getvalue()


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Makes a pickle that is never loaded, but is the same in every process.

    It adds the user's functions, classes and modules that it meets to `own_code`.
    """

    def __init__(self, own_code: list[Any]) -> None:
        self._stream, self._own_code = io.BytesIO(), own_code
        self._met: dict[Any, int] = {}
        super().__init__(self._stream, protocol=4)

    def checksum(self, value: Any) -> str:
        self.dump(value)
        return _digest(self._stream.getvalue())

    def packages(self) -> frozenset[str]:
        modules = map(_module_of, self._met)
        return frozenset(m.partition(".")[0] if _is_installed(m) else "__main__" for m in modules)

    def persistent_id(self, value: Any) -> Any:
        """What is written in place of the value, or None."""
        # Pickle would show whether equal texts or tuples are one object, and a set's order.
        if type(value) in (str, bytes):
            return int(_digest(value), 16)
        if type(value) is tuple:
            return ["tuple", *value]
        if type(value) in (set, frozenset):
            return ["set", *sorted(_Describer(self._own_code).checksum(each) for each in value)]
        if not isinstance(value, FunctionType | type | ModuleType):
            return None
        if value in self._met:
            return ["again", self._met[value]]
        self._met[value] = len(self._met)
        return self._describe(value)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            value = value.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
        if isinstance(value, Prices):  # without its name, which may be that of a file
            return list, ([value.function],)
        if isinstance(value, cached_property | TypeVar):  # one holds a lock, one gets a random id
            return list, ([getattr(value, "func", None)],)
        reducer = self.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):  # pickled by name, as built-in and cached functions are
            name = _with_version(getattr(value, "__module__", None) or "builtins", reduced)
            return list, ([name, getattr(value, "__wrapped__", None)],)
        return reduced

    def _describe(self, value: FunctionType | type | ModuleType) -> list[Any]:
        """Installed code counts by its name and version, and the user's by all that it holds."""
        module, name = _module_of(value), getattr(value, "__qualname__", "")
        if is_own := not _is_installed(module):
            self._own_code.append(value)
        if not isinstance(value, FunctionType):
            if not is_own:
                return [_with_version(module, name)]
            members = sorted(vars(value).items())
            if isinstance(value, type):
                return [name, value.__bases__, [m for m in members if m[0] not in _BOOKKEEPING]]
            return [member for member in members if not member[0].startswith("__")]
        code, scope = value.__code__, value.__globals__
        parts = [code, value.__closure__, value.__defaults__, value.__kwdefaults__]
        if not is_own:
            made_at_run_time = "<" in code.co_qualname
            return [_with_version(module, code.co_qualname), parts if made_at_run_time else None]
        names = {name for part in _nested(code) for name in part.co_names} & scope.keys()
        return [parts, vars(value), {name: scope[name] for name in sorted(names)}]


def _module_of(value: Any) -> str:
    if isinstance(value, FunctionType):  # its __module__ may be that of a function it wraps
        return str(value.__globals__.get("__name__", "__main__"))
    return str(value.__name__ if isinstance(value, ModuleType) else value.__module__)


def _with_version(module: str, name: str) -> str:
    return f"{module}:{name} {package_version(module.partition('.')[0])}"


def _is_installed(module: str) -> bool:
    package, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None)
    if package in ("__main__", "glebridge") or file is None:
        return package == "glebridge" or package in sys.stdlib_module_names
    return is_installed_file(Path(file))


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(c for each in code.co_consts if type(each) is CodeType for c in _nested(each))]


def _imports(code: CodeType, package: str) -> Iterator[str]:
    """The module that each import statement names, or `package` for a relative one."""
    for part in _nested(code):
        steps = [each for each in dis.get_instructions(part) if each.opname != "EXTENDED_ARG"]
        for position, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":  # the number of dots and the names come before it
                yield package if steps[position - 2].argval else step.argval


def _imported_by(own_code: Iterable[Any]) -> Iterator[str]:
    for each in own_code:
        if isinstance(each, FunctionType):
            yield from _imports(each.__code__, each.__globals__.get("__package__") or "")


def _late_imports(own_code: Iterable[Any]) -> list[tuple[str, list[bytes]]]:
    """The text of the user's packages that functions import in their bodies, and so on from there.

    No global leads to these, and a worker reads them from their files.
    """
    waiting = list(_imported_by(own_code))
    sources: dict[str, list[bytes]] = {}
    while waiting:
        if (package := waiting.pop().partition(".")[0]) not in sources:
            sources[package] = [file.read_bytes() for file in _own_files(package)]
            for text in sources[package]:
                with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                    waiting += _imports(compile(text, "", "exec"), package)
    return sorted(item for item in sources.items() if item[1])


def _own_files(package: str) -> list[Path]:
    try:
        spec = find_spec(package) if package not in ("", "__main__", "glebridge") else None
    except ValueError:  # a module that was made in memory
        spec = None
    if spec is None:
        return []
    folders = [f for f in spec.submodule_search_locations or [] if not is_installed_file(Path(f))]
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    files = files or ([Path(spec.origin)] if spec.origin and spec.has_location else [])
    return [file for file in files if file.is_file() and not is_installed_file(file)]
