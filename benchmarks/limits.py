"""The kernel learners beside the arithmetic that they cannot avoid, and beside BOOMER.

Every figure is a ratio of times that are taken in turns, in one run. They are CPU times on one
thread, except for the part `cores`, which needs an idle machine. Loading libraries and compiling
are left out, except for the part `apply`, which times whole commands. `boomer` needs that extra.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from _data import parser
from _measuring import children_cpu, figure, print_header, print_row
from scipy.linalg import lapack
from threadpoolctl import threadpool_limits

from glebridge import Dataset, evaluate, load_model, make_method, read_data, save_model, write_data
from glebridge.learners import predict_with_scores

PARTS = "fit", "boomer", "load", "apply", "clems", "cores"
KERNEL_METHODS = "gle", "rakel", "clems", "br-kernel", "least-cost"

Timer = Callable[[], float]


def seconds(job: Callable[[], Any], clock: Timer = time.process_time) -> float:
    began = clock()
    job()
    return clock() - began


def factorisation(size: int, cores: int | None = None) -> float:
    """One Cholesky factorisation and inverse in double precision, in memory that is ready."""
    matrix = np.full((size, size), 0.5, order="F")
    matrix[np.diag_indices(size)] += 1

    def invert() -> None:
        lapack.dpotri(lapack.dpotrf(matrix, overwrite_a=True, clean=False)[0], overwrite_c=True)

    with threadpool_limits(cores or 1):
        return seconds(invert, time.perf_counter if cores else time.process_time)


def command(*arguments: Any) -> float:
    line = [sys.executable, "-m", "glebridge", *map(str, arguments)]
    env = os.environ | {f"{pool}_NUM_THREADS": "1" for pool in ("MKL", "OMP", "OPENBLAS")}
    return seconds(
        partial(subprocess.run, line, env=env, check=True, capture_output=True), children_cpu
    )


class Run:
    """Fits a method and scores the test rows, and keeps the last model and its quality."""

    def __init__(self, method: str, train: Dataset, test: Dataset, cores: int | None = None):
        self.method, self.train, self.test, self.cores = method, train, test, cores
        self.model: Any = None

    def _work(self) -> None:
        jobs = {"n_jobs": self.cores} if self.cores else {}
        self.model = make_method(self.method, random_state=0, **jobs).fit(self.train)
        self.outputs = predict_with_scores(self.model, self.test)

    def __call__(self) -> float:
        with threadpool_limits(self.cores or 1):
            return seconds(self._work, time.perf_counter if self.cores else time.process_time)

    def quality(self) -> str:
        found = evaluate(self.test.Y, *self.outputs, metrics=["example_f1", "average_precision"])
        return "F1 {}, average precision {}".format(*(figure(each, 3) for each in found.values()))


def print_ratio(work: str, against: str, times: Any, note: str = "") -> None:
    """`times` has the seconds of both in each turn."""
    ratios = np.divide(*np.transpose(times))
    ends = f"{ratios.min():.2f} to {ratios.max():.2f}" if len(ratios) > 1 else ""
    ours, theirs = (f"{each:.3g}" for each in np.median(times, axis=0))
    print_row([work, against, ours, theirs, f"**{np.median(ratios):.2f}×**", ends, note])


def in_turns(turns: int, *timers: Timer) -> np.ndarray:
    return np.array([[timer() for timer in timers] for _ in range(turns)])


def loading(run: Run, reference: float, folder: Path) -> None:
    """Load and predict one row, and then more rows one at a time."""
    name, test = f"`{run.method}`", run.test
    if run.model is None:
        run()
    for kind in ("small", "full"):
        save_model(folder / kind, run.model, small=kind == "small")
        taken = seconds(lambda: load_model(folder / kind).predict(test[:1]))  # noqa: B023
        work, size = f"{name}: load a {kind} file, predict a row", (folder / kind).stat().st_size
        print_ratio(work, "the factorisation", [[taken, reference]], f"{size / 1e6:.1f} MB")
    model, rows = load_model(folder / "full"), [test[i : i + 1] for i in range(30)]
    model.predict(rows[0])
    one = np.median([seconds(partial(model.predict, row)) for row in rows])
    ten = 10 * seconds(partial(model.predict, test)) / len(test)
    print_ratio(f"{name}: one more row", "10 rows of a batch", [[one, ten]])


def applying(files: list[Path], folder: Path) -> None:
    write_data(row := folder / "row.arff", read_data(files[1])[:1])
    fitting = command("fit", files[0], "-o", folder / "model", "--jobs", 1, "--seed", 0)
    taken = command("apply", folder / "model", row, "-o", folder / "predicted.arff")
    print_ratio("`apply` on one row of tmc2007-500", "its `fit`", [[taken, fitting]])


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument(
        "--methods", nargs="+", choices=KERNEL_METHODS, default=KERNEL_METHODS, help="for `load`"
    )
    arguments.add_argument("--turns", type=int, default=3)
    chosen = arguments.parse_args()
    parts, turns = set(chosen.parts), partial(in_turns, chosen.turns)
    warnings.simplefilter("ignore")

    def files(name: str) -> list[Path]:
        return [chosen.data / name / f"{name}-{part}.arff" for part in ("train", "test")]

    print_header(["work", "against", "seconds", "its seconds", "ratio", "range", "note"])
    if parts - {"apply", "clems"}:
        bibtex = [read_data(file) for file in files("bibtex")]
        gle, reference = Run("gle", *bibtex), partial(factorisation, len(bibtex[0]))
        gle()  # loads the compiled loops
        work = "`gle`: fit and score bibtex"
    if "fit" in parts:
        print_ratio(work, "the factorisation", turns(gle, reference), gle.quality())
    if "boomer" in parts:
        Run("boomer", bibtex[0][:50], bibtex[1][:5])()
        boomer = Run("boomer", *bibtex)
        print_ratio(work, "`boomer`", turns(gle, boomer), f"`boomer` has {boomer.quality()}")
    if "cores" in parts:
        runs = [Run("gle", *bibtex, cores=n) for n in (1, 2)]
        times = turns(*runs, partial(reference, 1), partial(reference, 2))
        print_ratio(work + " on one core", "two cores", times[:, :2])
        print_ratio("the factorisation on one core", "two cores", times[:, 2:])
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for method in chosen.methods if "load" in parts else ():
            loading(gle if method == "gle" else Run(method, *bibtex), reference(), Path(folder))
        if "apply" in parts:
            applying(files("tmc2007-500"), Path(folder))
    if "clems" in parts:
        enron = [read_data(file) for file in files("enron")]
        clems, gle = (Run(method, *enron) for method in ("clems", "gle"))
        clems()  # loads the compiled loops
        print_ratio("`clems`: fit and score enron", "`gle`", turns(clems, gle), clems.quality())


if __name__ == "__main__":
    main()
