"""`linear` and `least-cost` beside LibMultiLabel and napkinXC, on the same features.

Speed is the CPU time to fit and score with a given C. For quality, each peer chooses its C and its
thresholds on a held-out fifth of the training rows, and is then fitted to all of them.
"""

import tempfile
import time
from functools import partial
from statistics import geometric_mean, median
from unittest.mock import patch

import numpy as np
from _data import parser
from _measuring import figure, print_header, print_row
from scipy import sparse
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_info, threadpool_limits

from glebridge import evaluate, make_method, read_data
from glebridge.learners.text import Vocabulary
from glebridge.learners.thresholds import CutSearch, cut
from glebridge.learners.training import TrainingSet

DATASETS = ["goemotions", "cooking", "bibtex", "tmc2007-500", "delicious"]
MEASURES = ["micro_f1", "macro_f1"]


def features(folder, name):
    """X and Y for training, and for testing. The rows have length 1."""
    if name == "goemotions":
        columns = {"tags": "x1", "text_features": ["x0"], "as_text": ["x2"]}
        train = read_data(folder / name / "train.tsv", heading=False, **columns)
        test = read_data(folder / name / "test.tsv", heading=False, like=train)
    elif name == "cooking":
        whole = read_data(folder / name / "cooking.stackexchange.txt")
        train, test = whole[:12404], whole[12404:]
    else:
        train, test = (read_data(folder / name / f"{name}-{p}.arff") for p in ("train", "test"))
    if train.header.text_features:
        X, new = map(Vocabulary.fit(train, *train.header.text_features), (train, test))
    else:
        X, new = (normalize(sparse.csr_matrix(part.X)) for part in (train, test))
    return X, train.Y.astype(int), new, test.Y.astype(int)


def linear(X, Y, new, C=0.5):
    return make_method("linear", C=C, threshold=0, random_state=0).fit(X, Y).decision_function(new)


def libmultilabel(X, Y, new, C=0.5):
    """One SVM against the rest for each label. It takes a thread for each core that it finds."""
    from libmultilabel.linear import train_1vsrest

    with patch("psutil.cpu_count", return_value=1):
        model = train_1vsrest(sparse.csr_matrix(Y), X, options=f"-s 1 -c {C} -B 1", verbose=False)
    return np.asarray(model.predict_values(new))


def napkinxc(X, Y, new, C=10, most=100):
    """Its probabilistic label tree: 2p − 1 for each row's likeliest labels."""
    from napkinxc.models import PLT

    with tempfile.TemporaryDirectory() as folder:
        model = PLT(folder, liblinear_c=C, threads=1, seed=1)
        model.fit(X, [np.flatnonzero(row).tolist() for row in Y])
        found = model.predict_proba(new, top_k=most)
    scores = np.full((new.shape[0], Y.shape[1]), -1.0)
    for row, pairs in zip(scores, found, strict=True):
        labels, chances = zip(*pairs, strict=True)
        row[list(labels)] = 2 * np.array(chances) - 1
    return scores


def at_one(Y, scores):
    return Y[np.arange(len(Y)), scores.argmax(axis=1)].mean()


def measure(name, Y, predictions):
    return evaluate(Y, predictions.astype(int), metrics=[name])[name]


def speed(folder, names, turns):
    sides = {"`linear`": linear, "LibMultiLabel": libmultilabel}
    sides["napkinXC"] = partial(napkinxc, most=5)
    print_header(["seconds (P@1)", *sides, *(f"{peer} / `linear`" for peer in list(sides)[1:])])
    ratios = []
    for name in names:
        X, Y, new, truth = features(folder, name)
        linear(X[:50], Y[:50], new[:5])  # loads the compiled loops
        seconds, quality = {side: [] for side in sides}, {}
        for side in list(sides) * turns:
            start = time.process_time()
            scores = sides[side](X, Y, new)
            seconds[side].append(time.process_time() - start)
            quality[side] = figure(at_one(truth, scores), 3)
        ours, *peers = map(median, seconds.values())
        ratios.append([peer / ours for peer in peers])
        cells = [f"{median(seconds[side]):.2f} ({quality[side]})" for side in sides]
        print_row([name, *cells, *(f"{ratio:.1f}×" for ratio in ratios[-1])])
    means = (f"**{geometric_mean(column):.1f}×**" for column in np.transpose(ratios))
    print_row(["geometric mean", "", "", "", *means])


def tuned_peer(peer, values_of_C, X, Y, new, truth):
    """Its macro F1 is the better on the test rows of one threshold and one for each label."""
    held, rest = np.split(np.random.default_rng(0).permutation(len(Y)), [len(Y) // 5])
    judged = TrainingSet(X[held], Y[held] == 1, np.ones(len(held)))
    tried = {C: peer(X[rest], Y[rest], X[held], C) for C in values_of_C}

    def best_cut(C, name, threshold="auto"):
        return CutSearch.from_options(name, threshold, "auto", judged).best(tried[C], judged)

    C = max(tried, key=lambda C: sum(best_cut(C, name).quality for name in MEASURES))
    scores = peer(X, Y, new, C)

    def tested(name, threshold="auto"):
        best = best_cut(C, name, threshold)
        return measure(name, truth, cut(scores, best.threshold, best.keep_top))

    macro = max(tested("macro_f1"), tested("macro_f1", "per_label"))
    return at_one(truth, scores), tested("micro_f1"), macro


def tuned_linear(X, Y, new, truth):
    micro = make_method("linear", scoring="micro_f1", random_state=0).fit(X, Y)
    macro = make_method("linear", scoring="macro_f1", threshold="per_label", random_state=0)
    predictions = micro.predict(new), macro.fit(X, Y).predict(new)
    values = map(measure, MEASURES, [truth] * 2, predictions)
    return at_one(truth, micro.decision_function(new)), *values


def least_cost(X, Y, new, truth):
    model = make_method("least-cost", random_state=0).fit(X, Y)
    values = (measure(name, truth, model.predict(new, cost=name)) for name in MEASURES)
    return at_one(truth, model.decision_function(new)), *values


TUNED = {
    "least-cost": least_cost,
    "linear": tuned_linear,
    "LibMultiLabel": partial(tuned_peer, libmultilabel, (0.15, 0.5, 1.5)),
    "napkinXC": partial(tuned_peer, napkinxc, (2, 10)),
}


def quality(folder, names, methods):
    print_header(["P@1 / micro F1 / macro F1", *methods])
    for name in names:
        data = features(folder, name)
        cells = (" / ".join(figure(value, 3) for value in TUNED[m](*data)) for m in methods)
        print_row([name, *cells])


def main():
    options = parser(__doc__)
    options.add_argument("--datasets", nargs="+", default=DATASETS)
    options.add_argument("--parts", nargs="+", default=["speed", "quality"])
    options.add_argument("--methods", nargs="+", default=list(TUNED), help="for quality")
    options.add_argument("--turns", type=int, default=1)
    chosen = options.parse_args()
    print("BLAS kernels:", *{pool.get("architecture", "") for pool in threadpool_info()})
    with threadpool_limits(1):
        if "speed" in chosen.parts:
            speed(chosen.data, chosen.datasets, chosen.turns)
        if "quality" in chosen.parts:
            quality(chosen.data, chosen.datasets, chosen.methods)


if __name__ == "__main__":
    main()
