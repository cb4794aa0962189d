"""LeastCost's and `evaluate`'s speed, as ratios of CPU times on one thread, taken in one run."""

import json
import os
import subprocess
import sys
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from _data import parser
from _measuring import figure, print_header
from limits import in_turns, print_ratio, seconds
from scipy import sparse
from sklearn import metrics
from threadpoolctl import threadpool_limits

from glebridge import LeastCost, evaluate, read_data

# Straight labels are drawn from linear log odds, which need a wide and ill-conditioned kernel.
MILLION = """
import json, sys, time
import numpy as np
from _measuring import peak_gib
from _synthetic import tall
from glebridge import LeastCost, evaluate
from threadpoolctl import threadpool_limits

def made(n_rows, seed):
    if sys.argv[1] == "curved":
        X, Y, _ = tall(n_rows, seed)
        return X[:, :60].copy(), Y[:, :20].copy()
    slopes, rng = np.random.default_rng(0).normal(size=(60, 20)), np.random.default_rng([1, seed])
    X = rng.normal(size=(n_rows, 60))
    return X, X @ slopes / 3 + rng.logistic(size=(n_rows, 20)) > 3.5

train, (X, Y) = made(int(sys.argv[2]), 0), made(20_000, 1)
with threadpool_limits(1):
    began = time.process_time()
    model = LeastCost(random_state=0).fit(*train)
    seconds = time.process_time() - began
    scores = evaluate(Y, model.predict(X), model.predict_proba(X))
print(json.dumps([seconds, scores["example_f1"], scores["average_precision"], peak_gib()]))
"""


def timed(job, *arguments, **options):
    return partial(seconds, partial(job, *arguments, **options))


def predicting(arguments):
    """A model of 7,800 rows of cooking, which has 736 labels."""
    whole = read_data(arguments.data / "cooking" / "cooking.stackexchange.txt")
    train, test = whole[:7800], whole[-500:]
    for kind in ("auto", "linear"):
        model = LeastCost(kind, random_state=0).fit(train)
        model.predict(test[:1])
        times = in_turns(3, timed(model.predict, test), timed(model.predict_proba, test))
        print_ratio(f"`predict` 500 rows of cooking, {kind}", "`predict_proba`", times)
        first = seconds(partial(model.explain, test[:1]))
        times = in_turns(3, timed(model.explain, test[1:2]), timed(model.predict, test[1:2]))
        print_ratio(f"`explain`, {kind}", "`predict` one row", times, f"first: {first:.1f} s")


def text(arguments):
    from linear import at_one, features, libmultilabel

    X, Y, new, truth = features(arguments.data, "goemotions")
    LeastCost("linear").fit(X[:300], Y[:300]).predict(new[:5])  # loads the compiled loops
    model = LeastCost(random_state=0)
    times = in_turns(
        1, timed(lambda: model.fit(X, Y).predict(new)), timed(libmultilabel, X, Y, new)
    )
    note = f"P@1 {figure(at_one(truth, model.predict_proba(new)), 3)}"
    print_ratio("fit and predict goemotions", "LibMultiLabel with a given C", times, note)


def million(arguments):
    """Fits to 60 dense features and 20 labels, each in a new process, here and in `--older`."""
    if arguments.older is None:
        return
    here, rows = Path(__file__).resolve().parent, str(arguments.rows)
    for rule in ("curved", "straight"):
        runs = []
        for checkout in (here.parent, arguments.older.resolve()):
            env = os.environ | {"PYTHONPATH": str(checkout)}
            command = [sys.executable, "-c", MILLION, rule, rows]
            runs.append(json.loads(subprocess.check_output(command, cwd=here, env=env)))
        note = "; ".join(f"F1 {f1:.4f}, AP {ap:.4f}, {gib:.1f} GiB" for _, f1, ap, gib in runs)
        work = f"fit {arguments.rows:,} rows with {rule} labels"
        print_ratio(work, "the older checkout", [[run[0] for run in runs]], note)


def scoring(arguments):
    rng, shape = np.random.default_rng(0), (100_000, 30_000)
    cells = np.arange(shape[0]).repeat(10), rng.integers(shape[1], size=10 * shape[0])
    scores = sparse.csr_matrix((rng.random(10 * shape[0]), cells), shape)
    truth, predicted = scores.copy(), (scores > 0.5).astype(int)
    truth.data = 1 * (rng.random(scores.nnz) < scores.data)
    truth.eliminate_zeros()
    theirs = {
        "hamming_loss": metrics.hamming_loss,
        "subset_loss": metrics.zero_one_loss,
        "jaccard": partial(metrics.jaccard_score, average="samples"),
        "example_f1": partial(metrics.f1_score, average="samples"),
        "micro_f1": partial(metrics.f1_score, average="micro"),
        "macro_f1": partial(metrics.f1_score, average="macro"),
    }
    ours = partial(evaluate, truth, predicted, metrics=list(theirs), convention="sklearn")
    values = []
    times = in_turns(
        3, timed(ours), timed(lambda: values.append([f(truth, predicted) for f in theirs.values()]))
    )
    np.testing.assert_allclose(list(ours().values()), values[0])
    tracemalloc.start()
    every = seconds(partial(evaluate, truth, predicted, scores))
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    given = sum(each.data.nbytes + each.indices.nbytes for each in (truth, predicted, scores)) / 1e6
    note = f"all measures, with scores: {every:.1f} s, and {peak:.0f} MB for {given:.0f} MB"
    print_ratio("`evaluate` 6 measures, sparse 100,000 × 30,000", "scikit-learn", times, note)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (predicting, text, million, scoring)}
    command = parser(__doc__)
    command.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    command.add_argument("--rows", type=int, default=1_000_000, help="for `million`")
    command.add_argument("--older", type=Path, help="a checkout of 0.3.0, which `million` needs")
    chosen = command.parse_args()
    warnings.simplefilter("ignore")
    print_header(["work", "against", "seconds", "its seconds", "ratio", "range", "note"])
    with threadpool_limits(1):
        for part in chosen.parts:
            parts[part](chosen)
