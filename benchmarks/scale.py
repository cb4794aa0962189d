"""Time, peak memory and quality on large data. --parts chooses among:

real: GLE and CLEMS on large datasets. tall: up to a million made rows.
limit: made documents on both sides of the exact kernel's limit, and with low rank alone.
labels: made data of EUR-Lex's shape. wide: the commands on a sparse file of a million columns.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from _data import parser
from _measuring import figure, in_new_process, print_header, print_row
from _synthetic import Rows, best_predictions, documents, like_eur_lex, tall, write_wide
from sklearn.model_selection import train_test_split

from glebridge import Dataset, evaluate, read_arff
from glebridge.learners.base import predict_with_scores
from glebridge.methods import make_method

MEASURES = ["example_f1", "average_precision"]
PARTS = ["real", "limit", "tall", "labels", "wide"]
HEADER = ["dataset", "training rows", "method", *MEASURES, "CPU seconds", "peak GiB"]
IMDB = {"a tenth of Imdb": 0.1, "Imdb": 1.0}


def train_and_test(folder: Path, name: str) -> list[Dataset]:
    """Imdb has no split of its own, so a random third is tested."""
    if name not in IMDB:
        return [read_arff(folder / name / f"{name}-{part}.arff") for part in ("train", "test")]
    data = read_arff(folder / "meka" / "Imdb.arff.bz2")
    sizes = {"train_size": IMDB[name] * 2 / 3, "test_size": IMDB[name] / 3}
    return train_test_split(data, **sizes, random_state=0)


def run(method: str, train: Dataset, test: Dataset, options: dict) -> dict:
    model = make_method(method, random_state=0, **options).fit(train)
    return evaluate(test.Y, *predict_with_scores(model, test), metrics=MEASURES)


def measure(name: str, method: str, train: Dataset, test: Dataset, **options: int) -> float:
    usage = in_new_process(run, method, train, test, options)
    cells = [name, f"{len(train):,}", f"`{method}`" + (" of low rank" if options else "")]
    cells += [figure(usage.result[each], 3) for each in MEASURES]
    print_row([*cells, f"{usage.cpu_seconds:.0f}", f"{usage.peak_gib:.2f}"])
    return usage.cpu_seconds


def limit() -> None:
    print_header(HEADER)
    test = Dataset.from_arrays(*documents(2000, 1)[:2])
    for n_rows, options in (7000, {}), (13_000, {}), (13_000, {"estimator__rank": 3000}):
        measure("documents", "gle", Dataset.from_arrays(*documents(n_rows, 0)[:2]), test, **options)


def real(chosen: argparse.Namespace) -> None:
    methods = chosen.methods or ["gle", "clems"]
    print_header(HEADER)
    times = {
        (name, method): measure(name, method, *train_and_test(chosen.data, name))
        for name in chosen.datasets
        for method in methods
    }
    for method in methods if set(IMDB) <= set(chosen.datasets) else ():
        tenth, whole = (times[name, method] for name in IMDB)
        print(f"\nFor ten times Imdb's rows, {method} takes {whole / tenth:.1f} times the CPU time")


def run_on_made(
    method: str, make: Callable[[int, int], Rows], n_rows: int, n_tested: int
) -> tuple[dict, float]:
    """The measures, and the CPU time of the fit alone."""
    (X, Y), test = make(n_rows, 0)[:2], make(n_tested, 1)
    start = time.process_time()
    model = make_method(method, random_state=0).fit(X, Y)
    seconds = time.process_time() - start
    return evaluate(test.Y, *predict_with_scores(model, test.X), metrics=MEASURES), seconds


def made(
    make: Callable[[int, int], Rows], methods: list[str], sizes: list[int], n_tested: int
) -> None:
    header = ["example F1", "average precision", "CPU seconds to fit", "peak GiB"]
    print_header(["method", "training rows", *header])
    test = make(n_tested, 1)
    best = evaluate(test.Y, best_predictions(test.chances), test.chances, metrics=MEASURES)
    print_row(["the true chances", "", *(figure(best[each], 3) for each in MEASURES), "", ""])
    times = {}
    for method in methods:
        for n_rows in sizes:
            usage = in_new_process(run_on_made, method, make, n_rows, n_tested)
            values, times[method, n_rows] = usage.result
            cells = [f"`{method}`", f"{n_rows:,}", *(figure(values[each], 3) for each in MEASURES)]
            print_row([*cells, f"{times[method, n_rows]:.0f}", f"{usage.peak_gib:.2f}"])
    for method in methods if len(sizes) > 1 else ():
        ratio = times[method, sizes[-1]] / times[method, sizes[-2]]
        print(f"\n{method}: {sizes[-1]:,} rows take {ratio:.1f} times as long as {sizes[-2]:,}")


def command_seconds(*arguments: object) -> float:
    """The CPU time of Python with these arguments."""
    before = psutil.Process().cpu_times()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    after = psutil.Process().cpu_times()
    return sum(after[2:4]) - sum(before[2:4])


def wide(methods: list[str]) -> None:
    """The two files store the same values, so all that differs is the number of columns."""
    print_header(["method", "columns", "CPU seconds to read", "to fit", "to apply"])
    read = "import sys, glebridge; glebridge.GLE; glebridge.read_arff(sys.argv[1])"
    with tempfile.TemporaryDirectory() as folder:
        file, model, out = (Path(folder, name) for name in ("wide.arff", "model", "out.arff"))
        for n_columns in (50_000, 1_000_000):
            write_wide(file, n_columns)
            reading = command_seconds("-c", read, file)
            for method in methods:
                fit = command_seconds("-m", "glebridge", "fit", file, "-m", method, "-o", model)
                apply = command_seconds("-m", "glebridge", "apply", model, file, "-o", out)
                times = (f"{each:.1f}" for each in (reading, fit, apply))
                print_row([f"`{method}`", f"{n_columns:,}", *times])
                model.unlink()
                out.unlink()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--methods", nargs="+")
    arguments.add_argument("--datasets", nargs="+", default=[*IMDB, "tmc2007-500", "delicious"])
    arguments.add_argument("--rows", nargs="+", type=int, default=[10**3, 10**4, 10**5, 10**6])
    chosen = arguments.parse_args()
    if "real" in chosen.parts:
        real(chosen)
    if "limit" in chosen.parts:
        limit()
    if "tall" in chosen.parts:
        made(tall, chosen.methods or ["gle", "least-cost"], chosen.rows, 2000)
    if "labels" in chosen.parts:
        made(like_eur_lex, chosen.methods or ["gle", "clems", "least-cost"], [19_000], 1000)
    if "wide" in chosen.parts:
        wide(chosen.methods or ["gle", "clems", "least-cost"])


if __name__ == "__main__":
    main()
