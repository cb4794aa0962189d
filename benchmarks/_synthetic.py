"""Seeded data whose labels are drawn with known chances, so that the best score is known."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils import gen_batches

from glebridge._arrays import Matrix


class Rows(NamedTuple):
    """Given its features, each label of a row is drawn by itself with its chance."""

    X: Matrix
    Y: np.ndarray
    chances: np.ndarray


def tall(n_rows: int, seed: int) -> Rows:
    """100 dense features and 50 labels, about 5 to a row. `seed` picks the rows, not the rule.

    A label's log odds are a sum of curved functions of 12 directions among the features.
    """
    rule, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    directions = np.linalg.qr(rule.normal(size=(100, 12)))[0]
    slopes, shifts = rule.normal(size=(12, 40)) / 12**0.5, rule.uniform(0, 2 * np.pi, 40)
    mixes, levels = rule.normal(size=(40, 50)) * 0.55, rule.uniform(-5, -2.5, 50)
    X, Y = np.empty((n_rows, 100)), np.empty((n_rows, 50), dtype=bool)
    chances = np.empty(Y.shape, dtype=np.float32)
    for block in gen_batches(n_rows, 1000):
        noise = rng.normal(size=X[block].shape)
        hidden = noise @ directions
        X[block] = noise + 2 * hidden @ directions.T
        waves = np.sin(hidden @ slopes + shifts) - np.sin(shifts) * np.exp(-0.5)
        chances[block] = expit(waves @ mixes + levels)
        Y[block] = rng.random(Y[block].shape) < chances[block]
    return Rows(X, Y, chances)


def like_eur_lex(n_rows: int, seed: int, n_words: int = 5000, n_labels: int = 4000) -> Rows:
    """Sparse counts of about 230 words to a row, and about 5 labels, most of them rare.

    A row is about three topics. Each has words of its own, and makes its own ten labels likely.
    """
    rule, rng = np.random.default_rng(0), np.random.default_rng([2, seed])
    n_topics = n_labels // 10
    words = rule.integers(n_words, size=(n_topics, 60))
    common, popular = (1 / (np.arange(n) + 10.0) for n in (n_words, n_topics))
    topics = rng.choice(n_topics, (n_rows, 3), p=popular / popular.sum())
    used = np.c_[
        words[topics[:, :, None], rng.integers(60, size=(n_rows, 3, 12))].reshape(n_rows, -1),
        rng.choice(n_words, (n_rows, 250), p=common / common.sum()),
    ]
    cells = np.repeat(np.arange(n_rows), used.shape[1]), used.ravel()
    X = sparse.csr_matrix((np.ones(used.size), cells), shape=(n_rows, n_words))
    chances = np.full((n_rows, n_topics, 10), 0.2 / n_labels, dtype=np.float32)
    chances[np.arange(n_rows)[:, None], topics] = 0.85 / np.arange(1, 11) ** 1.3
    chances = chances.reshape(n_rows, -1)
    return Rows(X, rng.random(chances.shape, dtype=np.float32) < chances, chances)


def documents(n_rows: int, seed: int) -> Rows:
    """Counts of 20,000 words. Each of a row's labels brings 6 of its 300 words, among 40 others.

    The chances are not known, so the labels stand in for them.
    """
    rule, rng = np.random.default_rng(0), np.random.default_rng([3, seed])
    words, Y = rule.integers(20_000, size=(20, 300)), rng.random((n_rows, 20)) < 0.1
    Y[np.arange(n_rows), rng.integers(20, size=n_rows)] = True
    rows, labels = np.nonzero(Y)
    own = words[labels[:, None], rng.integers(300, size=(len(labels), 6))]
    rows = np.r_[np.repeat(rows, 6), np.repeat(np.arange(n_rows), 40)]
    columns = np.r_[own.ravel(), rng.integers(20_000, size=n_rows * 40)]
    return Rows(sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), (n_rows, 20_000)), Y, Y)


def write_wide(path: Path, n_columns: int) -> None:
    """A sparse ARFF file of 500 rows and 5 labels. Whatever its width, it has the same values."""
    rng, step = np.random.default_rng(0), n_columns // 50_000
    lines = ["@relation 'wide: -C 5'", *(f"@attribute y{label} {{0,1}}" for label in range(5))]
    lines += [*(f"@attribute w{column} numeric" for column in range(n_columns)), "@data"]
    for _ in range(500):
        labels = np.flatnonzero(rng.random(5) < 0.3)
        telling = 30 * labels[:, None] + rng.integers(30, size=(len(labels), 8))
        words = np.union1d(telling, rng.integers(50_000, size=80))
        cells = [f"{label} 1" for label in labels]
        cells += [f"{5 + step * word} {rng.integers(1, 4)}" for word in words]
        lines.append("{" + ",".join(cells) + "}")
    path.write_text("\n".join(lines) + "\n")


def best_predictions(chances: np.ndarray, n_draws: int = 500) -> np.ndarray:
    """Each row's likeliest labels, as many as give the best example F1 on drawn label sets."""
    rng, chosen = np.random.default_rng(0), np.zeros(chances.shape, dtype=int)
    for row, own in zip(chosen, chances, strict=True):
        order = np.argsort(-own)[:50]
        hits = (rng.random((n_draws, len(order))) < own[order]).cumsum(axis=1)
        sizes = hits[:, -1:] + rng.poisson(max(0, own.sum() - own[order].sum()), (n_draws, 1))
        f1 = (2 * hits / (sizes + np.arange(1, len(order) + 1))).mean(axis=0)
        if f1.max() > (sizes == 0).mean():
            row[order[: f1.argmax() + 1]] = 1
    return chosen
