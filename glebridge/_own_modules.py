"""Finding the user's own code from a name such as "mine:Model" or "models/mine.py:Model"."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import cloudpickle

from glebridge._file_use import Stamp, Use, stamp, watching
from glebridge._wording import listed
from glebridge.errors import OptionError

_OURS = r"(?i)(?<!\w)(meka|mulan|weka|prices)\s*:"  # prefixes that name no module
_folders: set[str] = set()  # those that were added to sys.path here
# For each of them, the modules that were imported from it here, and the files that this read.
_imported: dict[Path, tuple[dict[str, Path], dict[Path, Stamp]]] = {}


def is_own_name(text: object) -> bool:
    name = text.strip() if isinstance(text, str) else ""
    is_named = re.fullmatch(r".+:(?![\d.])[\w.]+", name) and not re.match(_OURS, name)
    return bool(is_named) and ":" in re.sub(_OURS, "", name)


def _parts(text: str) -> tuple[Path, str, str]:
    """The folder, the module and the name in it."""
    place, _, name = text.strip().rpartition(":")
    path = Path(place).expanduser()
    return path.parent, path.name.removesuffix(".py"), name


def _holds(folder: Path, module: str) -> bool:
    """A folder without `__init__.py` is a package only if the module is named inside it."""
    path = folder.joinpath(*module.split("."))
    return bool(module) and (Path(f"{path}.py").is_file() or (path / "__init__.py").is_file())


def with_folder(text: Any, folder: Path) -> Any:
    """The name with its module's place, if that is under the folder; anything else as it is."""
    if is_own_name(text) and folder != Path():
        place, module, name = _parts(text)
        if _holds(folder / place, module):
            return f"{(folder / place).resolve() / module}:{name}"
    return text


def without_folder(text: str) -> str:
    """The name as a paper would give it; any other text as it is."""
    return ":".join(_parts(text)[1:]) if is_own_name(text) else text


def _origin(module: str) -> Path:
    """The folder that an imported module's top-level package came from."""
    top = sys.modules.get(module.partition(".")[0])
    places = [*getattr(top, "__path__", ()), getattr(top, "__file__", None) or ""]
    return Path(places[0]).parent


def use_folder(folder: Path) -> None:
    """Let this process and its workers import from it, after what is installed.

    Modules of the same names from another of the user's folders are forgotten.
    """
    own = str(folder.resolve())
    others = _folders - {own}
    for module in [each for each in list(sys.modules) if others and str(_origin(each)) in others]:
        top = module.partition(".")[0]
        if (folder / top).is_dir() or _holds(folder, top):
            del sys.modules[module]
    if own in _folders and own in sys.path:
        sys.path.remove(own)
    if own not in sys.path:
        first = next((n for n, each in enumerate(sys.path) if each in others), len(sys.path))
        sys.path.insert(first, own)
    _folders.add(own)
    invalidate_caches()


def _import_as_it_is_now(folder: Path, module: str) -> Any:
    """Python would keep a module as it first was, and a study would then reuse its old fits."""
    use_folder(folder)
    known, read = _imported.setdefault(folder.resolve(), ({}, {}))
    if any(stamp(file) != then for file, then in read.items()):
        for name, file in known.items():
            sys.modules.pop(name, None)
            with suppress(OSError):  # Python tells these apart only by the second and the size
                Path(cache_from_source(str(file))).unlink()
        known.clear()
        read.clear()
    before = sys.modules.keys() - ({module} - known.keys())
    uses: list[Use] = []
    try:
        with watching(uses.append, Path.cwd()):
            return import_module(module)
    finally:
        written = {use.name for use in uses if use.kind == "written"}
        read |= {Path(name).absolute(): stamp(name) for name, *_ in uses if name not in written}
        for name in sys.modules.keys() - before:
            path = getattr(sys.modules[name], "__file__", None)
            is_own = name.partition(".")[0] not in ("glebridge", "__main__")
            if path and is_own and _origin(name).resolve() == folder.resolve():
                known[name], read[Path(path)] = Path(path), stamp(path)


def own_object(text: str) -> Any:
    """Import the module, from the named folder, the working folder or those installed."""
    folder, module, name = _parts(text)
    is_local = _holds(folder, module)
    if not is_local and folder != Path():
        raise OptionError(f"{text}: there is no file {folder / module}.py")
    try:
        imported = _import_as_it_is_now(folder, module) if is_local else import_module(module)
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise OptionError(
                f"{text}: the module {module!r} is not installed, not in the working folder and "
                "not beside a study file. Java's methods are meka:NAME and mulan:NAME"
            ) from None
        raise OptionError(f"{text}: importing it gave {type(error).__name__}: {error}") from error
    if is_local and _origin(module).resolve() != folder.resolve():
        raise OptionError(f"{text}: Python has another module named {module!r}, so rename yours")
    try:
        return reduce(getattr, name.split("."), imported)
    except AttributeError:
        known = [each for each in vars(imported) if not each.startswith("_")]
        raise OptionError(f"{text}: {module} has no {name!r}; it has {listed(known)}") from None


@contextmanager
def pickled_whole() -> Iterator[None]:
    """Have cloudpickle write the code of the user's modules, and not only their names."""
    own = {each for each in list(sys.modules) if str(_origin(each)) in _folders}
    with ExitStack() as stack:
        for module in own - cloudpickle.list_registry_pickle_by_value():
            if module.partition(".")[0] != "glebridge":
                cloudpickle.register_pickle_by_value(sys.modules[module])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[module])
        yield
