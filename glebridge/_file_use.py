"""Seeing which files the user's code uses, so that a change to one of them can be noticed.

Python's audit hooks tell of every file that it opens and every folder that it lists. They do not
tell of `Path.exists` and the like, so `os.stat` is wrapped too.
"""

import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import Any, Literal, NamedTuple

Stamp = tuple[int, ...] | None  # None if there is no such file
# What is "named" may be read or written unseen, as by compiled code or by another program.
Kind = Literal["read", "named", "written"]

_stat = os.stat
_LIBRARIES = Path(sysconfig.get_path("stdlib")), Path(__file__).parent
_SYSTEM = *map(Path, ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")), *_LIBRARIES
_NOT_INPUTS = {"site-packages", "dist-packages", "__pycache__"}
_IMPORTING = ("importlib", "_frozen_importlib", "zipimport", "linecache", "glebridge.java")
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL


class Use(NamedTuple):
    name: str
    kind: Kind
    stamp: Stamp  # just before the use


def stamp(path: str | Path) -> Stamp:
    """What changes whenever the file is written or replaced."""
    with suppress(OSError, ValueError):
        status = _stat(path)
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return None


def is_installed_file(path: Path) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or path.is_relative_to(_LIBRARIES[0])


class _Watch(NamedTuple):
    tell: Callable[[Use], None]
    home: Path
    seen: set[tuple[str, Kind, Stamp]]


_watches: list[_Watch] = []
_busy = threading.local()


@contextmanager
def watching(tell: Callable[[Use], None], home: Path) -> Iterator[None]:
    """Tell of each file that any thread uses in this block, but not of the libraries' own.

    A relative path stays so while the working folder is `home`.
    """
    _add_hook()
    _watches.append(watch := _Watch(tell, home, set()))
    os.stat = _watched_stat
    try:
        yield
    finally:
        _watches.remove(watch)
        if not _watches:
            os.stat = _stat


@cache
def _add_hook() -> None:
    sys.addaudithook(_on_event)
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if _stat in able:
            able.add(_watched_stat)


def _watched_stat(path: Any, **options: Any) -> os.stat_result:
    try:
        status = _stat(path, **options)
    except FileNotFoundError:
        _note(path, "named")
        raise
    if not S_ISDIR(status.st_mode):
        _note(path, "named")
    return status


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watches:
        return
    match event:
        case "open":
            path, _, flags = arguments
            kind: Kind = "named" if flags & (os.O_RDWR | os.O_CREAT) else "read"
            _note(path, "written" if flags & _WRITING else kind)
        case "os.listdir" | "os.scandir":
            _note(arguments[0] or os.curdir, "read")
        case "os.rename":
            _note(arguments[1], "written")
        case "os.mkdir" if stamp(arguments[0]) is None:
            _note(arguments[0], "written")
        case "sqlite3.connect":
            _note(arguments[0], "named")
        case "subprocess.Popen" if isinstance(arguments[1], list | tuple):
            for word in arguments[1]:
                note_if_file(word)


def note_if_file(value: object) -> None:
    """Count an option or an argument as a use of the file that it names, if it names one."""
    with suppress(OSError, ValueError):
        if isinstance(value, str | os.PathLike) and S_ISREG(_stat(value).st_mode):
            _note(value, "named")


def _note(path: object, kind: Kind) -> None:
    if not isinstance(path, str | bytes | os.PathLike) or getattr(_busy, "is_set", False):
        return
    _busy.is_set = True
    try:
        with suppress(OSError, ValueError):  # the use itself must go on, or fail by itself
            _tell(os.fsdecode(path), kind)
    finally:
        _busy.is_set = False


def _tell(name: str, kind: Kind) -> None:
    if name.endswith(".pyc") and kind == "read":
        name = source_from_cache(name)
    whole = str(Path(name).absolute())
    if _is_no_input(whole) or _is_for_importing(name):
        return
    for watch in _watches[:]:
        is_relative = not Path(name).is_absolute() and Path.cwd() == watch.home
        use = Use(name if is_relative else whole, kind, None if kind == "written" else stamp(whole))
        if use not in watch.seen:
            watch.seen.add(use)
            watch.tell(use)


@cache
def _is_no_input(whole: str) -> bool:
    path = Path(whole)
    is_numbas = path.suffix in (".nbi", ".nbc")
    return is_numbas or bool(_NOT_INPUTS & {*path.parts}) or any(map(path.is_relative_to, _SYSTEM))


def _is_for_importing(name: str) -> bool:
    """Whether Python seeks a module or shows its lines, or Java or a library is starting."""
    frame = sys._getframe()
    while frame.f_back is not None:
        frame = frame.f_back
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_IMPORTING) and not module.startswith("importlib.resources"):
            return not (frame.f_code.co_name == "get_data" and name.endswith(".py"))
        file = frame.f_globals.get("__file__")
        if module.partition(".")[0] not in sys.stdlib_module_names and not (
            file and _is_no_input(file)
        ):
            return False  # the user's own code asks for it
    return False
