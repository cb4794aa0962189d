"""Running cells, or one call, in worker processes that can be ended at any time.

A worker is a new interpreter and not a fork, which would hang a running JVM.
"""

import math
import os
import pickle
import queue
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import replace
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import IO, Any, TypeVar, cast

import cloudpickle
from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config

from glebridge import _guard
from glebridge._file_use import Use
from glebridge.errors import GlebridgeError, GlebridgeWarning
from glebridge.experiments.files_read import FilesRead
from glebridge.experiments.plan import Job
from glebridge.experiments.store import PENDING, Outcome, timed_out
from glebridge.experiments.worker_main import SCRIPT
from glebridge.progress import report

POLL_SECONDS = 0.1
_START_SECONDS = 300  # what loading the libraries and Java may take beyond a time limit
_LOG_TAIL = 4000
_Result = TypeVar("_Result")


def run_locally(
    jobs: Sequence[Job],
    finish: Callable[[Job, Outcome], None],
    cancelled: threading.Event,
    *,
    n_jobs: int | None,
) -> None:
    with parallel_config(backend="threading"):
        count = max(1, min(effective_n_jobs(n_jobs or 1), len(jobs)))
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for _ in range(count):
        idle.put(Worker(cores=max(1, cpu_count() // count)))
    closing = threading.Event()

    def is_cancelled() -> bool:
        return cancelled.is_set() or closing.is_set()

    def run(job: Job) -> tuple[Job, Outcome]:
        worker = idle.get()
        try:
            return job, worker.run(job, is_cancelled)
        finally:
            idle.put(worker)

    parallel = Parallel(count, backend="threading", return_as="generator_unordered", batch_size=1)
    outcomes = parallel(delayed(run)(job) for job in jobs)
    try:
        for job, outcome in outcomes:
            finish(job, outcome)
    finally:
        closing.set()
        for _ in outcomes:  # after an error, the remaining cells return at once
            pass
        workers = [idle.get() for _ in range(count)]
        for worker in workers:
            worker.close()


def _start(
    script: list[str], cores: int, stdout: Any = DEVNULL, stderr: Any = DEVNULL
) -> "Popen[bytes]":
    """BLAS always gets one thread, since the number of its threads changes how sums are rounded."""
    java = f"-XX:ActiveProcessorCount={cores} {os.environ.get('JAVA_TOOL_OPTIONS', '')}"
    env = {
        **os.environ,
        **{f"{pool}_NUM_THREADS": "1" for pool in ("BLIS", "MKL", "NUMBA", "OMP", "OPENBLAS")},
        "VECLIB_MAXIMUM_THREADS": "1",
        "JAVA_TOOL_OPTIONS": java.strip(),
        "LOKY_MAX_CPU_COUNT": str(cores),
        "PYTHONHASHSEED": "0",
        "PYTHONIOENCODING": "utf-8",  # of what a crashed worker last printed
        "PYTHONPATH": os.pathsep.join(str(path or os.curdir) for path in sys.path),
    }
    env.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's workers have it, and it slows a fit down
    # Ctrl-C must not reach the process, or it would be taken for a crash.
    command = [sys.executable, "-P", *script]
    return Popen(command, stdin=PIPE, stdout=stdout, stderr=stderr, env=env, **_guard.apart())


class _Process:
    def __init__(self, cores: int) -> None:
        with ExitStack() as stack:
            self._log = stack.enter_context(tempfile.TemporaryFile())
            self._child = _start([SCRIPT], cores, PIPE, self._log)
            stack.callback(_reap, self._child)
            stack.callback(_guard.kill_tree, self._child.pid)
            self._guard = _start([_guard.__file__, str(self._child.pid)], cores)
            stack.callback(_reap, self._guard)
            self.end = stack.pop_all().close

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def submit(self, job: bytes) -> "queue.SimpleQueue[Outcome | Use | str]":
        """Return the queue that gets "started" and the files used, then the outcome or "ended"."""
        messages: queue.SimpleQueue[Outcome | Use | str] = queue.SimpleQueue()
        pipes = self._child.stdin, self._child.stdout
        threading.Thread(target=_exchange, args=(job, *pipes, messages), daemon=True).start()
        return messages

    def crash(self) -> Outcome:
        with suppress(TimeoutExpired):
            self._child.wait(2)
        code = self._child.returncode
        cause = f"exit code {code}"
        if code is not None and code < 0:
            cause = signal.strsignal(-code) or f"signal {-code}"
            cause += ", perhaps for want of memory" if -code == signal.SIGKILL else ""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL))
        trace = self._log.read().decode(errors="replace")
        return Outcome("failed", error=f"the worker process crashed ({cause})", trace=trace)


def call_in_worker(function: Callable[[], _Result], is_cancelled: Callable[[], bool]) -> _Result:
    """Return `function()`, and pass on its progress, warnings and error. It may be cancelled.

    A function that cannot be sent is called in this process.
    """
    try:
        content = cloudpickle.dumps(function)
    except Exception:  # the user's objects may raise anything
        return function()
    process = _Process(cpu_count())
    try:
        messages: queue.SimpleQueue[Any] = process.submit(pickle.dumps(content))
        while not is_cancelled():
            try:
                message = messages.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            match message:
                case "progress", progress:
                    report(*progress)
                case "warning", text:
                    warnings.warn(text, GlebridgeWarning, stacklevel=2)
                case "error", error:
                    raise error
                case "result", result:
                    return cast(_Result, pickle.loads(result))
                case "unreadable", _:
                    break
                case _:
                    raise GlebridgeError(process.crash().error)
        else:
            raise CancelledError
    finally:
        process.end()
    return function()


def _reap(process: "Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()


def _exchange(
    job: bytes,
    jobs: IO[bytes],
    answers: IO[bytes],
    messages: "queue.SimpleQueue[Outcome | Use | str]",
) -> None:
    try:
        jobs.write(job)
        jobs.flush()
        while not isinstance(message := pickle.load(answers), Outcome):
            messages.put(message)
    except Exception:  # a closed pipe, or half a message
        message = "ended"
    messages.put(message)


class Worker:
    """Runs one cell at a time. `cores` is its share of the machine."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._process: _Process | None = None
        self._files = FilesRead()

    def run(self, job: Job, is_cancelled: Callable[[], bool]) -> Outcome:
        """The cell's outcome, which is pending if it was cancelled."""
        uses: list[Use] = []
        outcome = self._outcome(job, is_cancelled, uses)
        if outcome.status == "pending":
            return outcome
        return replace(outcome, files=self._files.of_fit(uses, job.method.packages))

    def _outcome(self, job: Job, is_cancelled: Callable[[], bool], uses: list[Use]) -> Outcome:
        if is_cancelled():
            return PENDING
        if self._process is None or self._process.has_ended:
            self.close()
            self._process, self._files = _Process(self._cores), FilesRead()
        messages = self._process.submit(pickle.dumps((job.method, job.data, job.split)))
        limit = job.time_limit or math.inf
        deadline = time.monotonic() + limit + _START_SECONDS
        while not is_cancelled():
            try:
                message = messages.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if time.monotonic() < deadline and not self._process.has_ended:
                    continue
                message = "ended" if self._process.has_ended else "late"
            if isinstance(message, Use):
                uses.append(message)
                if time.monotonic() < deadline:
                    continue
                message = "late"
            if isinstance(message, Outcome):
                if message.status != "done" and "Java" in message.versions:
                    self.close()  # a failed fit may leave threads running in the JVM
                return message
            if message == "started":
                deadline = time.monotonic() + limit
                continue
            outcome = timed_out(limit) if message == "late" else self._process.crash()
            self.close()
            return outcome
        self.close()
        return PENDING

    def close(self) -> None:
        if self._process is not None:
            process, self._process = self._process, None
            process.end()
