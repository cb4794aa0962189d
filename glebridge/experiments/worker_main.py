"""The worker process: it reads jobs from standard input and answers on standard output.

It is started as a script, so that nothing is imported before its pipes are safe.
"""

import gc
import hashlib
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import glebridge

SCRIPT = __file__
SOURCE = "glebridge source"

_NOT_IN_CELLS = ("analysis", "cli", "plugin", "widgets")
_OTHER_SOURCE = (
    "the worker's glebridge is not the one that the run began with: its files were changed "
    "meanwhile, or a Dask worker has another copy. Run the study again with one version"
)


def source_checksum() -> str:
    """Of our files that can affect a cell, as a worker that started now would import them."""
    root, digest = Path(glebridge.__file__).parent, hashlib.sha256()
    for name in sorted(file.relative_to(root).as_posix() for file in root.rglob("[!.]*.py")):
        if name.partition("/")[0] not in _NOT_IN_CELLS:
            digest.update(b"\n".join([name.encode(), *(root / name).read_bytes().splitlines()]))
    return digest.hexdigest()


def _our_modules() -> set[str]:
    return {name for name in list(sys.modules) if name.startswith("glebridge.")}


def _send(channel: BinaryIO, message: object) -> None:
    channel.write(pickle.dumps(message))
    channel.flush()


def _load(content: bytes) -> Any:
    """The method's Search. Files that its options name count as read, as Java's would be unseen."""
    from glebridge._file_use import note_if_file

    search = pickle.loads(content)
    for candidate in search.candidates:
        for value in candidate.estimator.get_params().values():
            note_if_file(value)
    return search


def _answer(content: bytes, send: Callable[[tuple[str, Any]], None]) -> None:
    """Make the call of `call_in_worker`."""
    import cloudpickle

    from glebridge.errors import GlebridgeError, Notice
    from glebridge.progress import listen

    def pass_on(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, UserWarning):
            send(("warning", Notice(message)))

    try:
        function = pickle.loads(content)
    except Exception:  # it needs a module that only the caller has
        send(("unreadable", None))
        return
    warnings.showwarning = pass_on
    try:
        with listen(lambda *progress: send(("progress", progress))):
            send(("result", cloudpickle.dumps(function())))
    except (GlebridgeError, OSError) as error:
        send(("error", error))
    except BaseException as error:  # others may not survive pickling
        send(("error", GlebridgeError(f"{type(error).__name__}: {error}")))


def _serve() -> None:
    # The two pipes get numbers of their own, out of reach of whatever a method prints or reads.
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # The source is read before and after importing, so an edit at any other time does no harm.
    sources = {source_checksum()}
    gc.disable()  # importing makes many objects and little garbage

    from glebridge._file_use import watching
    from glebridge.experiments.fitting import run_cell
    from glebridge.experiments.store import Outcome

    gc.freeze()
    gc.enable()
    sources.add(source_checksum())
    home = Path.cwd()
    while jobs.peek(1):
        modules, job = _our_modules(), pickle.load(jobs)
        if isinstance(job, bytes):  # one call, and no cell
            _answer(job, partial(_send, answers))
            continue
        method, data, split = job
        expected = {method.made_with[SOURCE]}
        if sources == expected:
            load, send = partial(_load, method.content), partial(_send, answers)
            with watching(send, home):  # told at once, as a fit may be ended at any time
                outcome = run_cell(load, data, split, partial(send, "started"))
        if _our_modules() != modules:
            sources.add(source_checksum())
        if sources != expected:
            outcome = Outcome("failed", error=_OTHER_SOURCE)
        _send(answers, replace(outcome, versions=outcome.versions | method.versions()))


if __name__ == "__main__":
    _serve()
