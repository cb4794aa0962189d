"""Running independent jobs through joblib, with results that do not depend on `n_jobs`."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from glebridge.progress import track

Result = TypeVar("Result")


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _on_one_thread(job: Callable[[], Result]) -> Result:
    with _thread_pools().limit(limits=1):
        return job()


def run_jobs(
    jobs: Sequence[Callable[[], Result]],
    *,
    n_jobs: int | None,
    threads: bool,
    step: str | None = None,
) -> list[Result]:
    """Call each job, in threads or else in processes, and report progress as `step`.

    BLAS gets one thread per job, since the number of its threads changes how sums are rounded.
    """
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        # Label powersets have many classes by nature.
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        run = Parallel(n_jobs, require="sharedmem" if threads else None, return_as="generator")
        results = run(delayed(_on_one_thread)(job) for job in jobs)
        return list(results if step is None else track(results, step, len(jobs)))
