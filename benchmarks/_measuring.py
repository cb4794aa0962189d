"""Timing, peak memory and printing, for the benchmarks."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import psutil
from threadpoolctl import threadpool_limits


class Usage(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float
    peak_gib: float


def peak_gib() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 2**30
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30


def _measured(job: Callable[..., Any], *arguments: Any) -> Usage:
    wall, cpu = time.perf_counter(), time.process_time()
    with threadpool_limits(1):
        result = job(*arguments)
    return Usage(result, time.perf_counter() - wall, time.process_time() - cpu, peak_gib())


def children_cpu() -> float:
    """The CPU seconds of ended child processes, and of those that they waited for. 0 on Windows."""
    times = os.times()
    return times.children_user + times.children_system


def in_new_process(job: Callable[..., Any], *arguments: Any) -> Usage:
    """Run a job by itself on one thread, so that the peak memory, imports included, is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, job, *arguments).result()


def print_row(cells: Iterable[Any]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(cells: list[str]) -> None:
    print()
    print_row(cells)
    print_row(["---"] * len(cells))


def figure(value: float, digits: int = 4) -> str:
    return f"{value:.{digits}f}".removeprefix("0")
