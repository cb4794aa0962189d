"""GLE beside other implementations of RAkEL: the same split, k and M, and one core for each.

Needs the `benchmarks` extra and Java. A time is that of fit plus predict. Each is taken in a new
process, after a run on a few rows has loaded the libraries, compiled code and the JVM.
"""

import multiprocessing
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from _data import load, parser
from _measuring import figure, print_header, print_row
from _peers import PEERS, Answer, dense_svc
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from glebridge import GLE, Dataset, RAkEL
from glebridge.metrics import micro_f1

# The paper's k and M, and how many members the peers are timed on.
SIZES = {
    "scene": (4, 15, 15),
    "medical": (14, 250, 12),
    "enron": (16, 250, 4),
    "bibtex": (24, 250, 5),
}
OURS = {"`gle`": {}, "`gle-paper gamma=100`": {"paper": True, "gamma": 100}}
_REPEAT_SECONDS = 25  # a run is repeated, up to five times, until it has taken this long in all
_TURNS_SECONDS = 150  # and so are two runs in turns, up to seven times
_TUNED_FOR = "example_f1", "average_precision"

Job = Callable[[Dataset, Dataset, np.ndarray], Answer]


def ours(train: Dataset, test: Dataset, labelsets: np.ndarray, **options: Any) -> Answer:
    count, size = labelsets.shape
    model = GLE(labelset_size=size, n_labelsets=count, random_state=0, **options).fit(train)
    return model.predict(test), np.unique(model.labelsets_)


def _timed(job: Job, train: Dataset, test: Dataset, labelsets: np.ndarray, cores: int) -> Any:
    warnings.simplefilter("ignore")
    job(train[:: len(train) // 60], test[:20], labelsets[:2])
    times: list[float] = []
    with threadpool_limits(cores):
        while len(times) < 5 and sum(times) < _REPEAT_SECONDS:
            began = time.perf_counter()
            answer = job(train, test, labelsets)
            times.append(time.perf_counter() - began)
    return statistics.median(times), *answer


def timed(*arguments: Any, cores: int = 1, limit: float | None = None) -> Any:
    """The seconds, the predictions and the labels covered."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(_timed, (*arguments, cores)).get(limit)


def compare(name: str, train: Dataset, test: Dataset, peers: list[str], limit: float) -> list[str]:
    """Print the dataset's rows of the table, and return remarks for below it."""
    size, count, sample = SIZES[name]
    labelsets = (
        RAkEL(labelset_size=size, n_labelsets=count, random_state=0).fit(train[:9]).labelsets_
    )
    results = {
        label: timed(partial(ours, **options), train, test, labelsets)
        for label, options in OURS.items()
    }
    default = results["`gle`"][1]

    def quality(predicted: np.ndarray, labels: np.ndarray) -> list[str]:
        both = (micro_f1(test.Y[:, labels], each[:, labels]) for each in (predicted, default))
        return [str(len(labels)), *(figure(value, 3) for value in both)]

    fastest = np.inf
    for label, peer in PEERS.items():
        if peer.__name__ not in peers or (peer is dense_svc and not train.is_sparse):
            continue
        try:
            taken, *answer = timed(peer, train, test, labelsets[-sample:], limit=limit)
        except multiprocessing.TimeoutError:
            print_row([name, label, sample, f"stopped after {limit:g} s", *[""] * 4])
            continue
        fastest = min(fastest, scaled := taken * count / sample)
        print_row([name, label, sample, f"{scaled:,.1f}", "", *quality(*answer)])
    for label, (taken, *answer) in results.items():
        ratio = f"**{fastest / taken:,.1f}×**"
        print_row([name, label, count, f"{taken:,.2f}", ratio, *quality(*answer)])

    if name == "bibtex":
        return [_two_cores(label, train, test, labelsets) for label in OURS]
    if name == "scene":
        return [_many_gammas(each, train, test, labelsets) for each in _TUNED_FOR]
    return []


def in_turns(first: Callable[[], Any], second: Callable[[], Any]) -> np.ndarray:
    """The seconds of two `timed` runs, (turns, 2), in turns since a machine's speed drifts."""
    pairs: list[tuple[float, float]] = []
    while len(pairs) < 7 and np.sum(pairs) < _TURNS_SECONDS:
        pairs.append((first()[0], second()[0]))
    return np.array(pairs)


def _spread(values: np.ndarray) -> str:
    ends = f"{values.min():.2f} to {values.max():.2f} in {len(values)} turns"
    return f"{np.median(values):.2f} ({ends if len(values) > 1 else 'one turn'})"


def _two_cores(label: str, *problem: Any) -> str:
    runs = (
        partial(timed, partial(ours, n_jobs=n, **OURS[label]), *problem, cores=n) for n in (1, 2)
    )
    one, two = in_turns(*runs).T
    times = f"{np.median(one):.1f} s on one core and {np.median(two):.1f} s on two"
    return f"{label} on bibtex takes {times}; the ratio is {_spread(one / two)}."


def _many_gammas(scoring: str, *problem: Any) -> str:
    grids = "auto", np.logspace(0, 7, 1000).tolist()
    runs = (partial(timed, partial(ours, gamma=each, scoring=scoring), *problem) for each in grids)
    few, many = in_turns(*runs).T
    return f"Seconds that a thousand γ add on scene, tuned for {scoring}: {_spread(many - few)}."


def help_seconds() -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "glebridge", "--help"], check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--datasets", nargs="+", choices=SIZES, default=list(SIZES))
    peers = [peer.__name__ for peer in PEERS.values()]
    arguments.add_argument("--peers", nargs="+", choices=peers, default=peers)
    arguments.add_argument("--limit", type=float, default=1800, help="seconds for each peer")
    chosen, remarks = arguments.parse_args(), []
    quality = ["labels covered", "micro-F1 on those", "`gle`'s on those"]
    print_header(["dataset", "method", "members run", "seconds for all", "speed-up", *quality])
    for name in chosen.datasets:
        data = load(chosen.data, name)
        rows = next(KFold(3, shuffle=True, random_state=0).split(data.Y))
        remarks += compare(name, *(data[part] for part in rows), chosen.peers, chosen.limit)
    middle = statistics.median(help_seconds() for _ in range(5))
    print("", *remarks, f"`glebridge --help` takes {middle:.2f} s.", sep="\n")


if __name__ == "__main__":
    main()
