"""What unknown labels, groups, repeats, wild values, noise, sparse files and hierarchies cost."""

import time
import warnings
from dataclasses import replace
from itertools import product

import numpy as np
from _data import SMALL, halves, load, parser
from _measuring import figure, print_header, print_row
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold

from glebridge import Dataset, SharedRidge, evaluate, make_method
from glebridge.methods import METHODS
from glebridge.metrics import log_loss

MEASURES = ["average_precision", "example_f1", "macro_f1"]
ON_THE_KERNEL = ["gle", "rakel", "br-kernel", "clems", "least-cost"]


def run(method, train, test, **options):
    """The three measures, and the CPU seconds of the fit."""
    began = time.process_time()
    model = make_method(method, random_state=0, **options).fit(train)
    seconds = time.process_time() - began
    values = evaluate(test.Y, model.predict(test), model.decision_function(test), metrics=MEASURES)
    return np.array([*values.values(), seconds])


class Splits:
    """One random half of each dataset, with each method's results on it as it is."""

    def __init__(self, arguments):
        self.folder = arguments.data
        self.pairs = {name: halves(load(self.folder, name), 0) for name in arguments.datasets}
        self._clean = {}

    def each(self, method, change=lambda *pair: pair, **options):
        return np.array([run(method, *change(*pair), **options) for pair in self.pairs.values()])

    def clean(self, method):
        if method not in self._clean:
            self._clean[method] = self.each(method)
        return self._clean[method]


def signed(value):
    return f"{value:+.3f}".replace("0.", ".").replace("-", "−")


def unknown(splits):
    def hide(shares):
        def change(train, test):
            gone = np.random.default_rng(0).random(train.Y.shape) < np.resize(
                shares, train.Y.shape[1]
            )
            return train.with_labels(np.where(gone, np.nan, train.Y)), test

        return change

    cases = [("30%", [0.3], method, "skip") for method in ON_THE_KERNEL]
    cases += [("30%", [0.3], "gle", "absent")]
    uneven = "80% of every second label", [0, 0.8]
    cases += [(*uneven, "gle", "skip"), (*uneven, "least-cost", "skip"), (*uneven, "gle", "absent")]
    print_header(["unknown", "method", "read as", "average precision", "example F1", "time"])
    for title, shares, method, rule in cases:
        found, clean = splits.each(method, hide(shares), unknown_labels=rule), splits.clean(method)
        change, ratios = (found - clean).mean(axis=0), found[:, 3] / clean[:, 3]
        times = f"{ratios.mean():.2f}× (at most {ratios.max():.2f}×)"
        print_row([title, f"`{method}`", f'`"{rule}"`', *map(signed, change[:2]), times])


def repeats(splits):
    print_header(["every row twice", "example F1", "on the worst dataset"])
    for method in ("gle", "br-kernel", "least-cost", "clems"):
        found = splits.each(method, lambda train, test: (Dataset.concat([train, train]), test))
        change = (found - splits.clean(method))[:, 1]
        print_row([f"`{method}`", signed(change.mean()), signed(change.min())])


def groups(splits):
    """Four noisy visits of each of 200 made-up patients, and 2,000 new patients."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2200, 12))
    labels = features[:, :4] + rng.normal(size=(2200, 4)) > 0.5
    patients = np.r_[np.repeat(np.arange(200), 4), 200:2200]
    X, Y = features[patients] + 0.1 * rng.normal(size=(len(patients), 12)), labels[patients]
    print_header(["log loss on new patients", "without `groups`", "with"])
    for method in ("least-cost", "gle", "clems"):
        model = make_method(method, random_state=0)
        losses = [
            log_loss(Y[800:], model.fit(X[:800], Y[:800], groups=given).predict_proba(X[800:]))
            for given in (None, patients[:800])
        ]
        print_row([f"`{method}`", *(figure(value, 3) for value in losses)])


def wild(splits):
    train, test = halves(load(splits.folder, "emotions"), 0)
    rng = np.random.default_rng(0)
    places = [*rng.choice(len(train), 2), *enumerate(rng.choice(train.shape[1], 2))]
    X = rng.normal(size=(1000, 10))
    X[(spikes := rng.random(1000) < 0.06), 0] = 30000
    Y = np.c_[spikes, X[:, 1:3] > 0]
    print_header(
        ["method", "example F1 on emotions", "the lowest with a fill value", "F1 of a spike"]
    )
    for method in ("gle", "least-cost", "clems", "br", "mlknn", "mlp"):
        found = []
        for value, place in product((1e20, -9999), places):
            filled = train.X.copy()
            filled[place] = value
            found.append(run(method, replace(train, X=filled), test)[1])
        said = make_method(method, random_state=0).fit(X[:500], Y[:500]).predict(X[500:])
        values = run(method, train, test)[1], min(found), f1_score(spikes[500:], said[:, 0])
        print_row([f"`{method}`", *(figure(value, 3) for value in values)])


def noise(splits):
    def add(*pair):
        rng = np.random.default_rng(0)
        dense = [part.X.toarray() if part.is_sparse else part.X for part in pair]
        wider = [np.c_[X, rng.normal(size=(len(X), 500))] for X in dense]
        return [Dataset.from_arrays(X, part.Y) for X, part in zip(wider, pair, strict=True)]

    weighted = {"estimator": SharedRidge(feature_weights=True)}
    found = [splits.clean("gle"), splits.each("gle", **weighted)]
    found += [splits.each("gle", add), splits.each("gle", add, **weighted)]
    table = np.column_stack([each[:, 0] for each in found])
    print_header(["average precision", "as it is", "with weights", "with noise", "and weights"])
    for name, row in zip([*splits.pairs, "mean"], [*table, table.mean(axis=0)], strict=True):
        print_row([name, *(figure(value, 3) for value in row)])
    clean, _, noisy, mended = table.mean(axis=0)
    print(
        f"\nThe weights win back {(mended - noisy) / (clean - noisy):.0%} of the loss. Without "
        f"noise they change it by {signed((table[:, 1] - table[:, 0]).min())} at worst, and a fit "
        f"takes {(found[1][:, 3] / found[0][:, 3]).mean():.1f} times as long."
    )


def forms(splits):
    pair, differing = halves(load(splits.folder, "yeast")[:1200], 0), {}
    for method in METHODS:
        predicted = []
        for form in (np.asarray, sparse.csr_matrix):
            train, test = (replace(part, X=form(part.X), counts=part.Y) for part in pair)
            options = {"n_labelsets": 10} if method.endswith("paper") else {}
            predicted.append(
                make_method(method, random_state=0, **options).fit(train).predict(test)
            )
        differing[method] = int((predicted[0] != predicted[1]).any(axis=1).sum())
    print(f"\nDense and sparse yeast differ in at most {max(differing.values())} of 600 rows.")


def hierarchy(splits):
    data = load(splits.folder, "hierarchical")
    children, parents = np.vectorize(data.label_names.index)(data.header.label_parents).T
    methods = list(product(("gle", "least-cost"), ({}, {"hierarchy": False})))
    print_header(["method", "hierarchical F", "rows with a child alone", "seconds to fit"])
    for name, options in [*methods, ("mulan:HMC", {})]:
        found = []
        for train, test in KFold(5, shuffle=True, random_state=0).split(data.Y):
            began = time.process_time()
            model = make_method(name, random_state=0, **options).fit(data[train])
            seconds, said = time.process_time() - began, model.predict(data[test])
            value = evaluate(data.Y[test], said, hierarchy=data.header)["hierarchical_f"]
            found.append(
                [value, (said[:, children] > said[:, parents]).any(axis=1).mean(), seconds]
            )
        value, share, seconds = np.mean(found, axis=0)
        title = f"`{name}{' hierarchy=false' if options else ''}`"
        print_row([title, figure(value, 3), f"{share:.0%}", f"{seconds:.1f}"])


def rare(splits):
    print_header(["`threshold=per_label`", "macro F1", "example F1"])
    for method in ("gle", "br-kernel"):
        change = (splits.each(method, threshold="per_label") - splits.clean(method)).mean(axis=0)
        print_row([f"`{method}`", signed(change[2]), signed(change[1])])


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (unknown, groups, repeats, wild, noise, forms, hierarchy, rare)
    }
    command = parser(__doc__)
    command.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    command.add_argument("--datasets", nargs="+", default=SMALL)
    chosen = command.parse_args()
    warnings.simplefilter("ignore")
    shared = Splits(chosen)
    for part in chosen.parts:
        parts[part](shared)
