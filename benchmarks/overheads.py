"""Time three kinds of work around the learning, each beside a reference in the same run.

    python benchmarks/overheads.py [measures] [fits] [files] [--older CHECKOUT] [--store FOLDER]

measures  the label-wise measures of 300 rows and 2,000 labels, against one sort of the columns
fits      scoring and reporting 2,000 stored fits again, against the glebridge in CHECKOUT
files     `glebridge convert` and `apply` on a folder of 1,200 small files, against one of 120

Times are CPU seconds on one thread. A command's time includes starting Python.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from _measuring import children_cpu, print_header, print_row
from sklearn.datasets import make_multilabel_classification
from threadpoolctl import threadpool_limits

from glebridge import Dataset, evaluate, write_arff

HERE = Path(__file__).resolve().parents[1]
LABEL_WISE = ["macro_auc", "mean_average_precision", "macro_f1", "retrieval_f", "retrieval_f_at_10"]
AGAIN = """
import sys, time, matplotlib.figure
from glebridge.experiments import Results
began = time.process_time()
results = Results.load(sys.argv[1])
results.to_frame()
scored = time.process_time()
results.write_reports(sys.argv[2])
print(scored - began, time.process_time() - scored)
"""


def least_seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(15):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def run_python(checkout: Path, *arguments: object) -> str:
    """Run Python with the glebridge that lies in this folder, and return what it prints."""
    one_thread = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=checkout,
        env=os.environ | one_thread | {"PYTHONPATH": str(checkout)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def command_seconds(*arguments: object) -> float:
    before = children_cpu()
    run_python(HERE, "-m", "glebridge", *arguments)
    return children_cpu() - before


def write_datasets(folder: Path, n_files: int, n_rows: int, n_labels: int) -> Path:
    folder.mkdir()
    for seed in range(n_files):
        X, Y = make_multilabel_classification(n_rows, 8, n_classes=n_labels, random_state=seed)
        write_arff(folder / f"set{seed}.arff", Dataset.from_arrays(X, Y), style="meka")
    return folder


def measures() -> None:
    rng = np.random.default_rng(0)
    truth = (rng.random((300, 2000)) < 0.05).astype(int)
    scores = rng.normal(size=truth.shape) + truth
    given = {"predictions": (scores > 1).astype(int), "scores": scores, "counts": 3 * truth}
    sort = least_seconds(partial(np.sort, scores, axis=0))
    print_header(["300 × 2,000", "ms", f"times one np.sort ({1000 * sort:.1f} ms)"])
    cases = {name: partial(evaluate, truth, metrics=name, **given) for name in LABEL_WISE}
    cases["macro_auc, tied scores"] = partial(cases["macro_auc"], scores=scores.round(1))
    cases["macro_auc, weighted rows"] = partial(cases["macro_auc"], sample_weight=rng.random(300))
    for name, job in cases.items():
        seconds = least_seconds(job)
        print_row([name, f"{1000 * seconds:.1f}", f"{seconds / sort:.1f}"])


def fits(folder: Path, older: Path | None, store: Path) -> None:
    """The older glebridge makes the store, so that both score it by the same measures."""
    if not store.exists():
        data = write_datasets(folder / "data", 10, 300, 10)
        methods = ["frequent-set", "all-labels", "br-kernel", "br-kernel threshold=0"]
        design = [f"--method={name}" for name in methods] + ["--folds=10", "--repeats=5"]
        run_python(older or HERE, "-m", "glebridge", "compare", data, *design, "-o", store)
    checkouts = ({"older": older} if older else {}) | {"now": HERE}
    times = {}
    print_header(["2,000 fits again", "scoring, s", "reporting, s", "both, s"])
    for name, checkout in checkouts.items():
        parts = list(map(float, run_python(checkout, "-c", AGAIN, store, folder / name).split()))
        times[name] = np.array([*parts, sum(parts)])
        print_row([name, *(f"{seconds:.1f}" for seconds in times[name])])
    if older:
        print_row(["share", *(f"{share:.2f}" for share in times["now"] / times["older"])])
        values = [pd.read_csv(folder / name / "values.csv")["value"] for name in checkouts]
        if not np.allclose(*values, rtol=0, atol=1e-12, equal_nan=True):
            sys.exit("the two give different values")


def files(folder: Path) -> None:
    inputs = [write_datasets(folder / str(n_files), n_files, 20, 3) for n_files in (120, 1200)]
    model = folder / "model"
    command_seconds("fit", inputs[0] / "set0.arff", "-m", "frequent-set", "-o", model)
    commands = {f"convert --to {to}": ["convert", "--to", to] for to in ("meka", "mulan", "csv")}
    print_header(["command", "120 files, s", "1,200 files, s", "ratio"])
    for name, command in (commands | {"apply": ["apply", model]}).items():
        few, many = (
            command_seconds(*command, each, "-o", folder / f"{name} {each.name}") for each in inputs
        )
        print_row([name, f"{few:.1f}", f"{many:.1f}", f"{many / few:.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="measures, fits or files; by default all")
    parser.add_argument("--older", type=Path, metavar="CHECKOUT", help="a clone of a release")
    parser.add_argument("--store", type=Path, metavar="FOLDER", help="keep and reuse the fits")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        older = arguments.older and arguments.older.resolve()
        store = (arguments.store or Path(scratch, "study")).resolve()
        parts = {
            "measures": measures,
            "fits": partial(fits, Path(scratch), older, store),
            "files": partial(files, Path(scratch)),
        }
        if unknown := set(arguments.parts) - set(parts):
            parser.error(f"there is no part {min(unknown)!r}")
        for name in arguments.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
