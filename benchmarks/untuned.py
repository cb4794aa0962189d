"""Each default rival beside the untuned scikit-learn version of itself, on text and on tables.

It prints example-based F1; for csbr, where a miss costs 3 and a false alarm 1, the cost of a row.
"""

import re
import time
import warnings

import numpy as np
import pandas as pd
from _data import halves, load, parser
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from glebridge import Prices, make_method
from glebridge.metrics import example_f1

TEXTS = ["cooking", "goemotions", "long-documents"]
TABLES = ["emotions", "scene", "yeast", "flags", "medical", "slashdot"]
TEXT_ROWS, TAGS = 1500, 20
PRICES = Prices(miss=3, false_alarm=1)


def long_documents(rng, n_words=6000):
    """Made-up news: common words, and a few from the vocabulary of each of a text's topics."""

    def zipf(size):
        return (shares := 1 / np.arange(1, size + 1)) / shares.sum()

    topics = np.array([rng.choice(n_words, 150, replace=False) for _ in range(TAGS)])
    topics[:, ::3] = topics[rng.integers(3, size=TAGS), ::3]  # related topics share words
    for _ in range(2 * TEXT_ROWS):
        tags = rng.choice(TAGS, rng.geometric(0.8), replace=False, p=zipf(TAGS))
        words = list(rng.choice(n_words, 5 + int(rng.lognormal(4.4, 0.8)), p=zipf(n_words)))
        size = len(words) * rng.beta(2, 9) / len(tags)
        for tag in tags:
            words += list(rng.choice(topics[tag], rng.poisson(size), p=zipf(150)))
        yield " ".join(f"w{word}" for word in words), tags


def tagged_texts(folder, name, rng):
    if name == "cooking":
        lines = (folder / name / "cooking.stackexchange.txt").read_text("utf-8").splitlines()
        tag = re.compile(r"__label__(\S+)")
        return [(tag.sub("", line), tag.findall(line)) for line in lines]
    if name == "goemotions":
        lines = (folder / name / "train.tsv").read_text("utf-8").splitlines()
        return [(text, tags.split(",")) for text, tags, _ in (line.split("\t") for line in lines)]
    return list(long_documents(rng))


def split(folder, name):
    """X and Y for training, and for testing."""
    if name not in TEXTS:
        train, test = halves(load(folder, name), 0)
        seen = train.Y.any(axis=0)
        return train.X, train.Y[:, seen].astype(int), test.X, test.Y[:, seen].astype(int)
    rng = np.random.default_rng(0)
    texts, tags = zip(*tagged_texts(folder, name, rng), strict=True)
    texts, Y = np.array(texts, dtype=object), MultiLabelBinarizer().fit_transform(tags)
    Y = Y[:, np.argsort(-Y.sum(axis=0), kind="stable")[:TAGS]]
    train, test = rng.permutation(np.flatnonzero(Y.any(axis=1)))[: 2 * TEXT_ROWS].reshape(2, -1)
    words = TfidfVectorizer(sublinear_tf=True).fit(texts[train])
    return words.transform(texts[train]), Y[train], words.transform(texts[test]), Y[test]


def untuned(name):
    """Given a scikit-learn estimator, our methods neither tune it nor scale its features."""
    if name in ("plst", "faie"):
        return [TransformedTargetRegressor(Ridge(), transformer=PCA(0.95), check_inverse=False)]
    whole = {
        "mlknn": KNeighborsClassifier,
        "forest": RandomForestClassifier,
        "mlp": MLPClassifier,
    }
    if name in whole:
        return [whole[name]()]
    kinds = [LogisticRegression] if name == "pcc" else [LogisticRegression, LinearSVC]
    return [ours(name).set_params(estimator=kind()) for kind in kinds]


def ours(name):
    return make_method(name, cost=PRICES) if name == "csbr" else make_method(name)


def measured(name, model, X, Y, new_X, new_Y):
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    began = time.process_time()
    predicted = model.fit(X, Y).predict(new_X) > 0.5
    seconds = time.process_time() - began
    if name == "csbr":
        return ((predicted != new_Y) * np.where(new_Y, 3, 1)).sum(axis=1).mean(), seconds
    return example_f1(new_Y, predicted), seconds


def main():
    options = parser(__doc__)
    options.add_argument("--datasets", nargs="+", default=TEXTS + TABLES)
    methods = "br cc ecc lp pcc cft plst faie mlknn forest mlp csbr"
    options.add_argument("--methods", nargs="+", default=methods.split())
    arguments = options.parse_args()
    warnings.simplefilter("ignore")  # untuned solvers often stop before they converge
    table = {}
    for dataset in arguments.datasets:
        rows = split(arguments.data, dataset)
        for name in arguments.methods:
            value, seconds = measured(name, ours(name), *rows)
            best = min if name == "csbr" else max
            other, other_seconds = best(measured(name, each, *rows) for each in untuned(name))
            table.setdefault(dataset, {})[name] = f"{value:.3f} / {other:.3f}"
            times = f"{seconds:.1f} s / {other_seconds:.1f} s"
            print(dataset, name, table[dataset][name], times, flush=True)
    print(pd.DataFrame(table).to_string())


if __name__ == "__main__":
    main()
