"""Promises, doubtful labels and rows to label, beside MAPIE, cleanlab and random rows.

It needs `pip install mapie cleanlab`. Both get logistic regression, with the C that has the least
cross-validated log loss on the first training half.
"""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from _data import halves, load, parser
from joblib import Memory
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from glebridge import Dataset, LeastCost, evaluate
from glebridge.errors import DataError
from glebridge.learners.least_cost.promises import Promise

DATASETS = ["emotions", "scene", "yeast", "birds", "medical", "enron", "flags", "genbase"]
DATASETS += ["water-quality", "plant-go"]
POOLS = ["emotions", "scene", "yeast", "medical", "enron", "plant-go", "slashdot", "birds"]
POOLS += ["genbase", "langlog"]
TREES = 50  # the default for so few rows is up to 500, which takes three times as long
START, BATCH, ROUNDS = 100, 50, 3


@cache
def dataset(name):
    return load(arguments.data, name)


def logistic(train, C):
    """A function from rows to chances. Word counts stay as they are, and the rest is scaled."""
    is_words = (train.X != 0).mean() < 0.2
    scaled = (lambda X: X) if is_words else StandardScaler().fit(train.X).transform
    models = [
        LogisticRegression(C=C, solver="liblinear", intercept_scaling=10).fit(scaled(train.X), y)
        if np.ptp(y)
        else (y.sum() + 0.5) / (len(y) + 1)
        for y in train.Y.T
    ]

    def chances(X):
        X = scaled(X)
        return np.column_stack(
            [np.full(X.shape[0], m) if np.isscalar(m) else m.predict_proba(X)[:, 1] for m in models]
        )

    return chances


def cross_validated(data, C, n_folds=5):
    chances = np.empty(data.Y.shape)
    for train, test in KFold(n_folds, shuffle=True, random_state=0).split(data.Y):
        chances[test] = logistic(data[train], C)(data.X[test])
    return chances


def best_C(name):
    train = halves(dataset(name), 0)[0]

    def loss(C):
        chances = cross_validated(train, C, 3)
        return evaluate(train.Y, probabilities=chances, metrics=["log_loss"])["log_loss"]

    return min([0.003, 0.03, 0.3, 3, 30], key=loss)


def fitted(name, seed, set_aside):
    train, test = halves(dataset(name), seed)
    model = LeastCost(set_aside=set_aside, n_trees=TREES, random_state=seed).fit(train)
    return model.held_out_, model.predict_proba(test), test.Y == 1


def row_recall(Y, chosen):
    return ((Y & chosen).sum(axis=1) / np.maximum(Y.sum(axis=1), 1))[Y.any(axis=1)].mean()


def promised(fit, *promise):
    """What `predict` gives, from the kept chances; None if it refuses."""
    rows, chances, Y = fit
    try:
        cuts = rows.evidence().cuts(
            Promise(*promise), np.empty((0, 2), int), list(range(Y.shape[1]))
        )
    except DataError:
        return None
    return chances >= cuts


def promises(name, seed):
    fit = remembered(fitted)(name, seed, arguments.set_aside)
    Y, chosen = fit[2], promised(fit, "recall", 0.9)
    found = {"recall .9": row_recall(Y, chosen), "labels": chosen.sum(axis=1).mean()}
    if (chosen := promised(fit, "recall", 0.9, 0.95)) is not None:
        found["recall, sure"] = row_recall(Y, chosen)
        found["kept"] = found["recall, sure"] >= 0.9
    chosen = promised(fit, "recall", 0.9, None, True)
    if (cut := Y.any(axis=0) & ~chosen.all(axis=0)).any():
        found["each label"] = np.mean((Y & chosen)[:, cut].sum(axis=0) / Y[:, cut].sum(axis=0))
    if (chosen := promised(fit, "precision", 0.8)) is not None and chosen.any():
        found["precision .8"] = Y[chosen].mean()
    if (chosen := promised(fit, "precision", 0.8, 0.95)) is not None and chosen.any():
        found["precision kept"] = Y[chosen].mean() >= 0.8
    return found


def mapie(name, seed):
    from mapie.risk_control import MultiLabelClassificationController

    train, test = halves(dataset(name), seed)
    aside = train[: int(0.3 * len(train))]
    chances = logistic(train[len(aside) :], remembered(best_C)(name))
    aside = aside[aside.Y.any(axis=1)]  # MAPIE refuses the others
    cuts = np.r_[0, np.geomspace(1e-4, 0.1, 60)[:-1], np.arange(0.1, 1, 0.01)]
    control = MultiLabelClassificationController(lambda p: p, method="crc", predict_params=cuts)
    theirs = control.calibrate(chances(aside.X), aside.Y).predict(chances(test.X))[:, :, 0]
    fit = remembered(fitted)(name, seed, 0.0)
    Y, ours = fit[2], promised(fit, "recall", 0.9)
    # Ours again, cut where it reaches on the test rows just what MAPIE did.
    shares, order = Y / np.maximum(Y.sum(axis=1, keepdims=True), 1), np.argsort(-fit[1].ravel())
    reached = shares.ravel()[order].cumsum() / Y.any(axis=1).sum()
    level = (reached.searchsorted(row_recall(Y, theirs) - 1e-9) + 1) / len(Y)
    return {
        "recall": row_recall(Y, ours),
        "MAPIE's recall": row_recall(Y, theirs),
        "labels": ours.sum(axis=1).mean(),
        "MAPIE's labels": theirs.sum(axis=1).mean(),
        "ratio": ours.sum() / theirs.sum(),
        "ratio at its recall": level / theirs.sum(axis=1).mean(),
    }


def audit(name, seed):
    """One label is added or removed in 5% of the rows."""
    from cleanlab.multilabel_classification import get_label_quality_scores

    data, rng = dataset(name), np.random.default_rng(seed)
    Y, is_wrong = data.Y.copy(), rng.permutation(len(data)) < 0.05 * len(data)
    for row in np.flatnonzero(is_wrong):
        options = np.flatnonzero(Y[row] == rng.integers(2))
        label = rng.choice(options if len(options) else Y.shape[1])
        Y[row, label] = 1 - Y[row, label]
    data = data.with_labels(Y)
    found = (
        LeastCost(n_trees=TREES, random_state=seed).fit(data).audit(Y.size).drop_duplicates("row")
    )
    ours = average_precision_score(is_wrong[found.row], -np.arange(len(found)))
    lists = [np.flatnonzero(row).tolist() for row in Y]
    quality = get_label_quality_scores(lists, cross_validated(data, remembered(best_C)(name)))
    theirs = average_precision_score(is_wrong, -quality)
    return {"audit": ours, "cleanlab": theirs}


def suggest(name, seed):
    """Macro F1 after each batch, and how many rows of a batch differ if each has 4 near copies."""
    pool, test = halves(dataset(name), seed)

    def learned(rows):
        return LeastCost(cost="macro_f1", n_trees=TREES, random_state=seed).fit(pool[rows])

    def measured(model):
        return evaluate(test.Y, model.predict(test), metrics=["macro_f1"])["macro_f1"]

    rows = np.arange(START)
    model = first = learned(rows)
    found = {str(START): measured(first)}
    for _ in range(ROUNDS):
        rest = np.setdiff1d(np.arange(len(pool)), rows)
        rows = np.r_[rows, rest[model.suggest(pool[rest], BATCH)]]
        model = learned(rows)
        found[f"{len(rows)} suggested"] = measured(model)
        found[f"{len(rows)} random"] = measured(learned(np.arange(len(rows))))
    X, rng = pool[START:][:400].X, np.random.default_rng(seed)
    X = np.repeat(X.toarray() if pool.is_sparse else X, 5, axis=0)
    X *= 1 + 0.1 * X.std(axis=0) / (abs(X).mean(axis=0) + X.std(axis=0) + 1e-9) * rng.normal(
        size=X.shape
    )
    batch = first.suggest(Dataset(pool.header, X, np.zeros((len(X), pool.Y.shape[1]))), BATCH)
    return found | {"distinct": len(set(batch // 5))}


PARTS = {
    "promises": (promises, 20),
    "mapie": (mapie, 3),
    "audit": (audit, 2),
    "suggest": (suggest, 3),
}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("part", choices=PARTS)
    options.add_argument("--datasets", nargs="+")
    options.add_argument("--splits", type=int)
    options.add_argument("--set-aside", type=float, default=0.0)
    options.add_argument("--cache", help="a folder that keeps the fits for the next run")
    arguments = options.parse_args()
    remembered = Memory(arguments.cache, verbose=0).cache if arguments.cache else cache(cache)
    warnings.simplefilter("ignore")
    (measure, n_splits), means = PARTS[arguments.part], {}
    for name in arguments.datasets or (POOLS if measure is suggest else DATASETS):
        trials = [measure(name, seed) for seed in range(arguments.splits or n_splits)]
        means[name] = pd.DataFrame(trials).astype(float).mean()
        print(name, means[name].round(3).to_dict(), flush=True)
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())
