"""Running cells on a Dask cluster, whose workers pass them on to worker processes of ours."""

import pickle
import queue
import secrets
import threading
import warnings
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
    # Dask estimates a task's time from those whose keys start with the same words. If it took a fit
    # to be as quick as sending the data, it would not move it to an idle worker.
    run = secrets.token_hex(8)
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    sent: dict[int, Any] = {}
    waiting: dict[Any, Job] = {}
    warnings.filterwarnings("ignore", "Sending large graph", UserWarning, "distributed")
    try:
        for position, job in enumerate(jobs):
            if cancelled.is_set():
                return
            if id(job.data) not in sent:
                # As a task and not scattered, so that the scheduler can replace a lost copy.
                content, key = pickle.dumps(job.data), f"glebridge-data-{run}-{position}"
                sent[id(job.data)] = client.submit(bytes, content, key=key)
            work = replace(job, data=cast(Any, None)), sent[id(job.data)], run  # rows go once
            key = f"glebridge-fit-{run}-{position}"
            future = client.submit(_run_cell, *work, key=key, priority=-position, retries=1)
            future.add_done_callback(finished.put)
            waiting[future] = job
        while waiting and not cancelled.is_set():
            if client.status != "running":
                raise GlebridgeError("the connection to the Dask scheduler was lost")
            with suppress(queue.Empty):
                future = finished.get(timeout=POLL_SECONDS)
                finish(waiting.pop(future), _outcome_of(future))
                future.release()
    finally:
        if client.status == "running":
            client.cancel([*waiting, *sent.values()])
            with suppress(OSError):
                client.run(_end_idle, run, on_error="ignore")


def _outcome_of(future: Any) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except Exception as error:
        return Outcome("failed", error=f"Dask could not run it: {type(error).__name__}: {error}")
    return outcome


def _run_cell(job: Job, data: bytes, run: str) -> Outcome:
    """The task. It runs the cell in another process, which cannot harm Dask's worker."""
    from distributed import get_worker

    host = get_worker()
    key = host.get_current_task()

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
