"""One study in one process, in two, and on a Dask scheduler with two workers on this machine."""

import argparse
import tempfile
import time
import warnings
from typing import Any

import dask
from _data import load, parser
from _measuring import print_header, print_row
from distributed import Client, LocalCluster

from glebridge import GlebridgeWarning, compare
from glebridge.experiments import Results

LOOPBACK = "127.0.0.1"


def timed(options: argparse.Namespace, **where: Any) -> tuple[float, Results]:
    datasets = [load(options.data, name) for name in options.datasets]
    began = time.perf_counter()
    results = compare(
        datasets, ["gle", "br"], folds=options.folds, repeats=options.repeats, **where
    )
    return time.perf_counter() - began, results


def on_dask(options: argparse.Namespace) -> tuple[float, Results]:
    """The time leaves out the start of the cluster, and includes that of our worker processes."""
    no_pages = {f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")}
    with (
        tempfile.TemporaryDirectory() as folder,
        dask.config.set(no_pages | {"temporary-directory": folder}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host=LOOPBACK,
            scheduler_port=0,
            scheduler_kwargs={"dashboard": False},
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        return timed(options, scheduler=client)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--datasets", nargs="+", default=["emotions", "scene"])
    arguments.add_argument("--folds", type=int, default=5)
    arguments.add_argument("--repeats", type=int, default=5)
    options = arguments.parse_args()
    warnings.simplefilter("ignore", GlebridgeWarning)
    runs = {
        "one process": timed(options, n_jobs=1),
        "two processes": timed(options, n_jobs=2),
        "Dask, two workers": on_dask(options),
    }
    alone, expected = runs["one process"]
    print_header(["run on", "fits done", "their CPU seconds", "seconds", "speed-up", "same values"])
    for name, (seconds, results) in runs.items():
        cells = results.cells()
        same = results.to_frame("example_f1").equals(expected.to_frame("example_f1"))
        work = (cells["status"] == "done").sum(), f"{cells['cpu_seconds'].sum():.1f}"
        print_row(
            [name, *work, f"{seconds:.1f}", f"{alone / seconds:.2f}×", "yes" if same else "no"]
        )


if __name__ == "__main__":
    main()
