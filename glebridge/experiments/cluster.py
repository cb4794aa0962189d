"""Running cells on a Dask cluster, whose workers pass them on to worker processes of ours."""

import pickle
import queue
import secrets
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, cast

from glebridge.errors import GlebridgeError, OptionError
from glebridge.experiments.files_read import Checksums, checksums, inspect_here
from glebridge.experiments.plan import Job
from glebridge.experiments.store import Outcome
from glebridge.experiments.workers import POLL_SECONDS, Worker

_IDLE_SECONDS = 60.0  # after which a process ends, in case its run cannot say that it is over
_MOST_LOSSES = 4  # of workers while a fit runs, as Dask itself allows
_MOST_SUBMISSIONS = 100  # an end, in case it is the data that kills every worker

# In a Dask worker: the processes that wait for the next cell of their run, and their timers.
_idle: dict[Worker, tuple[str, threading.Timer]] = {}
_idle_lock = threading.Lock()


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """The user's client, which stays open, or one of our own for an address."""
    try:
        from distributed import Client
    except ImportError:
        raise OptionError("a scheduler needs Dask: pip install 'glebridge[dask]'") from None
    if isinstance(scheduler, Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise OptionError(f"scheduler must be an address or a Dask Client; got {scheduler!r}")
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GlebridgeError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client


def inspect_on_dask(names: list[str], *, client: Any) -> list[Checksums]:
    """The files as each worker sees them, or as we do while the cluster has no worker."""
    return list(client.run(checksums, names).values()) or inspect_here(names)


def run_on_dask(
    jobs: Sequence[Job],
    finish: Callable[[Job, Outcome], None],
    cancelled: threading.Event,
    *,
    client: Any,
) -> None:
    tasks = _Tasks(client)
    warnings.filterwarnings("ignore", "Sending large graph", UserWarning, "distributed")
    try:
        for position, job in enumerate(jobs):
            if cancelled.is_set():
                return
            tasks.submit(position, job)
        while tasks.waiting and not cancelled.is_set():
            if client.status != "running":
                raise GlebridgeError("the connection to the Dask scheduler was lost")
            with suppress(queue.Empty):
                future = tasks.finished.get(timeout=POLL_SECONDS)
                position = tasks.waiting.pop(future)
                if tasks.deserves_another_try(position, future):
                    tasks.submit(position, jobs[position])
                else:
                    finish(jobs[position], _outcome_of(future))
                future.release()
    finally:
        if client.status == "running":
            tasks.close()


class _Tasks:
    """A run's tasks. Dask blames all that were queued on a lost worker, so we count the starts.

    It estimates a task's time from those whose keys start with the same words. If it took a fit to
    be as quick as sending the data, it would not move it to an idle worker.
    """

    def __init__(self, client: Any) -> None:
        self.finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.waiting: dict[Any, int] = {}  # each future's position among the jobs
        self._client, self._run = client, secrets.token_hex(8)
        self._sent: dict[int, Any] = {}
        self._starts: Counter[int] = Counter()
        self._submissions: Counter[int] = Counter()
        client.subscribe_topic(self._run, lambda event: self._starts.update([event[1]]))

    def submit(self, position: int, job: Job) -> None:
        self._submissions[position] += 1
        name, rows = f"{self._run}-{position}-{self._submissions[position]}", id(job.data)
        if rows not in self._sent or self._sent[rows].status == "error":
            # As a task and not scattered, so that the scheduler can replace a lost copy.
            content = pickle.dumps(job.data)
            self._sent[rows] = self._client.submit(bytes, content, key=f"glebridge-data-{name}")
        work = replace(job, data=cast(Any, None)), self._sent[rows], self._run, position
        key = f"glebridge-fit-{name}"
        future = self._client.submit(_run_cell, *work, key=key, priority=-position, retries=1)
        future.add_done_callback(self.finished.put)
        self.waiting[future] = position

    def deserves_another_try(self, position: int, future: Any) -> bool:
        from distributed import KilledWorker

        is_lost = future.status == "error" and isinstance(future.exception(), KilledWorker)
        is_suspect = self._starts[position] >= _MOST_LOSSES
        return is_lost and not is_suspect and self._submissions[position] < _MOST_SUBMISSIONS

    def close(self) -> None:
        self._client.cancel([*self.waiting, *self._sent.values()])
        with suppress(OSError):
            self._client.unsubscribe_topic(self._run)
            self._client.run(_end_idle, self._run, on_error="ignore")


def _outcome_of(future: Any) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except Exception as error:
        return Outcome("failed", error=f"Dask could not run it: {type(error).__name__}: {error}")
    return outcome


def _run_cell(job: Job, data: bytes, run: str, position: int) -> Outcome:
    """The task. It runs the cell in another process, which cannot harm Dask's worker."""
    from distributed import get_worker

    host = get_worker()
    key = host.get_current_task()
    host.log_event(run, position)

    def is_cancelled() -> bool:  # Dask only marks a running task that is no longer wanted
        return bool(getattr(host.state.tasks.get(key), "state", "cancelled") == "cancelled")

    with _worker_for(run) as worker:
        outcome = worker.run(replace(job, data=pickle.loads(data)), is_cancelled)
        if outcome.status == "pending":
            raise GlebridgeError("the fit was cancelled")
    return outcome


@contextmanager
def _worker_for(run: str) -> Iterator[Worker]:
    """Another run's process is never taken, as it may hold older code of the user's."""
    with _idle_lock:
        worker = next((each for each in _idle if _idle[each][0] == run), None)
        if worker is not None:
            _idle.pop(worker)[1].cancel()
    worker = worker or Worker(cores=1)
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    timer = threading.Timer(_IDLE_SECONDS, lambda: _end_idle(run, timer))
    timer.daemon = True
    with _idle_lock:
        _idle[worker] = run, timer
        timer.start()


def _end_idle(run: str, expired: threading.Timer | None = None) -> None:
    """End the run's waiting processes, or only the one whose timer this is."""
    with _idle_lock:
        for worker, (owner, timer) in list(_idle.items()):
            if owner == run and expired in (None, timer):
                del _idle[worker]
                timer.cancel()
                worker.close()
