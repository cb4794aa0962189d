"""The one JVM of this process: starting or joining it, its class path, and running work in it.

Work can be stopped by Ctrl-C, prints nothing, and fails with a short error.
"""

import atexit
import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Generic, Literal, TypeVar

from glebridge.java.jars import cached_jars, ensure_jars, names_meka, weka_jars
from glebridge.java.jvmti import add_to_class_path, stop_thread
from glebridge.java.runtime import (
    HEAP,
    JARS,
    JavaError,
    cache_folder,
    find_runtime,
    heap_size,
    is_running,
    named_jars,
)
from glebridge.learners import stop_if_abandoned

Library = Literal["Weka", "MEKA", "MULAN"]

_LANDMARKS: dict[Library, str] = {
    "Weka": "weka/core/Instances.class",
    "MEKA": "meka/core/MLUtils.class",
    "MULAN": "mulan/data/MultiLabelInstances.class",
}

_lock = threading.RLock()
_added: set[Path] = set()
_forked = False
Result = TypeVar("Result")
_POLL_SECONDS = 0.1  # Windows delivers no signal during a wait
_PATIENCE_SECONDS = 2.0


def _note_fork() -> None:
    global _forked
    _forked = is_running()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


@cache
def java_class(name: str) -> Any:
    import jpype

    return jpype.JClass(name)


def class_exists(name: str) -> bool:
    return _resource(name.replace(".", "/") + ".class") is not None


def is_loaded(library: Library) -> bool:
    return _resource(_LANDMARKS[library]) is not None


def require(library: Library) -> None:
    """Start the JVM or join the running one, and see that it has the library."""
    if _forked:
        raise JavaError(
            "Java cannot run in a process forked from one that had started it. Use joblib's "
            "default backend, or multiprocessing's 'spawn' start method"
        )
    with _lock:
        if not is_running():
            _start()
        _add(named_jars())
        if not is_loaded("Weka"):
            _add(weka_jars())
        if not is_loaded(library):
            _add(ensure_jars())
        _tell_weka()


def versions(library: Library) -> dict[str, str]:
    """The versions of Weka and of the library, as the running JVM has them."""
    found = {"Weka": str(java_class("weka.core.Version").VERSION)}
    if library != "Weka":
        match = re.search(r"-(\d[^/!]*)\.jar!", str(_resource(_LANDMARKS[library])))
        found[library] = match[1] if match else "unknown"
    return found


def _resource(name: str) -> Any:
    return java_class("java.lang.ClassLoader").getSystemResource(name)


def _add(jars: Iterable[Path]) -> None:
    for jar in jars:
        if jar not in _added:
            java_class("java.lang.Thread").currentThread()  # attaches this thread to the JVM
            add_to_class_path(jar)
            _added.add(jar)


def _tell_weka() -> None:
    """Weka finds the classes that options name in an index of the `java.class.path` property.

    That lacks the jars added later, and all of them if JPype met a path that is not ASCII.
    """
    system = java_class("java.lang.System")
    listed = str(system.getProperty("java.class.path")).split(os.pathsep)
    if unlisted := sorted(set(map(str, _added)).difference(listed)):
        system.setProperty("java.class.path", os.pathsep.join(listed + unlisted))
        java_class("weka.core.ClassDiscovery").clearClassCache()


def _start() -> None:
    import jpype

    runtime, heap, jars = find_runtime(), heap_size(), named_jars()
    bundled = weka_jars()
    if not names_meka(jars):
        jars += cached_jars() or []
    # -Xrs leaves Ctrl-C and the other signals to Python. Java also cuts the main thread's stack
    # down to its own size, and Python 3.14 would then crash where it should raise RecursionError.
    flags = ["-Xrs", "-Xss8m"]
    if (runtime.major or 0) >= 22:
        flags.append("--enable-native-access=ALL-UNNAMED")

    def start_jvm(*arguments: str, **options: Any) -> None:
        jpype.startJVM(*arguments, *flags, jvmpath=runtime.library, interrupt=False, **options)
        # Not as flags: JPype passes those in UTF-8, and Java on Windows reads another encoding.
        for name, value in _weka_properties().items():
            java_class("java.lang.System").setProperty(name, value)

    with _logging_restored():
        wrapper: Any = import_module("weka.core.jvm")
        wrapper.jpype = SimpleNamespace(startJVM=start_jvm)  # its `start` takes no JVM flags
        try:
            wrapper.start(list(map(str, jars)), max_heap_size=heap, logging_level=logging.ERROR)
        except Exception as error:  # from the loader, JPype or Java itself
            raise JavaError(
                f"Java did not start from {runtime.library}: {error}. `glebridge java status` "
                "shows what was found; JAVA_HOME chooses another Java"
            ) from None
        finally:
            wrapper.jpype = jpype
    _added.update(jars, bundled)
    # Java's shutdown waits for the thread that started it, unless that is a daemon.
    java_class("java.lang.Thread").detach()
    java_class("java.lang.Thread").attachAsDaemon()
    atexit.register(_skip_endless_shutdown)


def _skip_endless_shutdown() -> None:
    """Java's shutdown also waits for a thread pool that a failed or stopped fit left behind."""
    import jpype.config

    if is_running() and not _forked:
        threads = java_class("java.lang.Thread").getAllStackTraces().keySet()
        if any(not thread.isDaemon() for thread in threads):
            jpype.config.destroy_jvm = False


def _weka_properties() -> dict[str, str]:
    # Without these, the matrix library warns on standard error while it looks for native code.
    netlib = "com.github.fommil.netlib"
    properties = {
        f"{netlib}.{name}": f"{netlib}.F2j{name}" for name in ("BLAS", "LAPACK", "ARPACK")
    }
    if "WEKA_HOME" not in os.environ:
        home = cache_folder() / "wekafiles"
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            properties["WEKA_HOME"] = str(home)
    return properties


@contextmanager
def _logging_restored() -> Iterator[None]:
    """Undo the wrapper's `basicConfig`, and the level that it gives its own logger."""
    root, own = logging.getLogger(), logging.getLogger("weka.core.jvm")
    handlers, level = list(root.handlers), own.level
    try:
        yield
    finally:
        own.setLevel(level)
        for handler in list(root.handlers):
            if handler not in handlers:
                root.removeHandler(handler)


class _AbandonedError(Exception):
    """Nobody waits for this work any more."""


class _Work(threading.Thread, Generic[Result]):
    result: Result

    def __init__(self, job: Callable[[], Result], doing: str, disposable: bool) -> None:
        super().__init__(name="glebridge-java", daemon=True)
        self.job, self.doing, self.disposable = job, doing, disposable
        self.error: BaseException | None = None
        self.java_thread: Any = None
        self.abandoned = False
        self.done = threading.Event()

    def run(self) -> None:
        threads = java_class("java.lang.Thread")
        try:
            self.java_thread = threads.currentThread()
            with _console.muted():
                self.result = self.job()
        except java_class("java.lang.Throwable") as error:
            error.__traceback__ = None  # its frames may hold all that fills the heap
            self.error = _AbandonedError() if self.abandoned else translated(error, self.doing)
        except BaseException as error:
            self.error = error
        finally:
            threads.detach()
            self.done.set()

    def stop(self) -> None:
        self.abandoned = True
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self.done.wait(0.01) and time.monotonic() < deadline:
            if self.disposable and self.java_thread and _can_be_stopped(self.java_thread):
                stop_thread(int(self.java_thread.getId()))
                self.done.wait(0.2)


def _stop_all() -> None:
    """Work that goes on while Python shuts down can crash it."""
    for thread in threading.enumerate():
        if isinstance(thread, _Work):
            thread.disposable = True
            with suppress(JavaError):
                thread.stop()


@cache
def _register_exit() -> None:
    """Registered once JPype is up, so that it runs before JPype's own shutdown."""
    atexit.register(_stop_all)


def _can_be_stopped(thread: Any) -> bool:
    """Not inside JPype, and not while a class is loading, which would stay broken for good."""
    frames = [f"{frame.getClassName()}.{frame.getMethodName()}" for frame in thread.getStackTrace()]
    delicate = ("<clinit>", "ClassLoader", "org.jpype.")
    return bool(frames) and not any(part in frame for frame in frames for part in delicate)


def in_java(job: Callable[[], Result], doing: str, *, disposable: bool = True) -> Result:
    """Return what `job` returns. `doing` begins any error's message: "fitting J48".

    Python sees a signal only between its own instructions, so the job runs on a thread of its own.
    A job whose objects are `disposable` is stopped wherever it is. Any other stops only at a
    `checkpoint`: a model stopped in the middle of a row could be left holding that row.
    """
    _register_exit()
    work = _Work(job, doing, disposable)
    try:
        work.start()
        while not work.done.wait(_POLL_SECONDS):
            stop_if_abandoned()
    except BaseException:
        with suppress(JavaError):
            work.stop()
        raise
    work.join()
    if work.error is not None:
        raise work.error
    return work.result


def checkpoint() -> None:
    """Leave a loop of short Java calls if the caller of `in_java` has gone."""
    if getattr(threading.current_thread(), "abandoned", False):
        raise _AbandonedError


def java_message(error: Any) -> str:
    """The type and message of a Java exception's first cause, in a line or two."""
    for _ in range(20):
        if error.getCause() is None:
            break
        error = error.getCause()
    kind, text = str(error.getClass().getSimpleName()), " ".join(str(error.getMessage()).split())
    if error.getMessage() is None:
        return kind
    text = text if len(text) <= 400 else text[:400] + "…"
    return text if kind == "Exception" else f"{kind}: {text}"


def translated(error: Any, doing: str) -> JavaError:
    said = java_message(error).rstrip(".")
    if said.startswith("OutOfMemoryError"):
        limit = int(java_class("java.lang.Runtime").getRuntime().maxMemory()) // 2**20
        advice = (
            f"Java may use {limit} MB. Set {HEAP}=8g, say, or call "
            "glebridge.java.configure(heap='8g') first thing in a new session"
        )
    elif said.startswith(("NoClassDefFoundError", "ClassNotFoundException")):
        advice = f"Name the jar that holds this class in {JARS}"
    elif said.startswith("NotSerializableException"):
        advice = "This class cannot be stored; fit and predict in one process"
    else:
        advice = "Check that the method and its options suit this data"
    result = JavaError(f"{doing} failed in Java: {said}. {advice}")
    with suppress(java_class("java.lang.Throwable")):
        result.java_trace = str(error.stacktrace())
    return result


class _Console:
    """Java's standard output, to which some of MEKA's learners print as they go."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._stream: Any = None

    @contextmanager
    def muted(self) -> Iterator[None]:
        system = java_class("java.lang.System")
        with self._lock:
            if not self._users:
                self._stream = system.out
                nowhere = java_class("java.io.OutputStream").nullOutputStream()
                system.setOut(java_class("java.io.PrintStream")(nowhere))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    system.setOut(self._stream)


_console = _Console()
