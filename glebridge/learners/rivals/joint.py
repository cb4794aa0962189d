"""The distribution over label sets that a chain of probabilistic links defines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.learners.rivals.links import Link

_BLOCK_CELLS = 2**22  # the most labels of drawn sets that are in memory at once
_MOST_BRANCHES = 2**14  # in one call of a link, which may copy the features for each


@dataclass(frozen=True)
class Joint:
    """One row's label sets and their chances, which sum to 1, and each label's own chance."""

    sets: Bools  # (S, K)
    chances: Floats  # (S,)
    marginals: Floats  # (K,)

    def given_some_label(self) -> "Joint":
        """The distribution given that the set is not empty, unless no other set is possible."""
        kept = self.sets.any(axis=1)
        if not kept.any():
            return self
        chance = self.chances[kept].sum()
        return Joint(self.sets[kept], self.chances[kept] / chance, self.marginals / chance)


def joints(links: list[Link], X: Matrix, n_samples: int, seed: int) -> Iterator[Joint]:
    """Each row's distribution: exact if there are at most `n_samples` sets, and else sampled."""
    n_labels = len(links)
    exact = 2**n_labels <= n_samples
    width = 2**n_labels if exact else n_samples
    noise = None if exact else np.random.default_rng(seed).random((n_labels, width))
    for block in gen_batches(X.shape[0], max(1, _BLOCK_CELLS // (width * n_labels))):
        yield from _grow(links, X[block], width, noise)


def _grow(links: list[Link], X: Matrix, width: int, noise: Floats | None) -> Iterator[Joint]:
    """Walk down the tree of label sets, asking each link once for each distinct branch.

    Without `noise` a branch holds a chance. With it, a branch holds a run of the samples, and n
    samples of chance p send ⌊np + u⌋ to "present" for a uniform u: as unbiased as n coin tosses,
    but steadier. u depends on the label and the run alone, so rows do not affect each other.
    """
    n_rows, n_labels = X.shape[0], len(links)
    total = 1.0 if noise is None else width
    paths = np.zeros((n_rows * width, n_labels), order="F")
    rows, mass, first = np.arange(n_rows), np.full(n_rows, total, float), np.zeros(n_rows, int)
    marginals = np.empty((n_rows, n_labels))
    for j, link in enumerate(links):
        condensed, count = link.condense(X), len(rows)
        parts = gen_batches(count, _MOST_BRANCHES)
        scores = np.concatenate([link.scores(condensed[rows[p]], paths[p, :j]) for p in parts])
        present = mass * np.clip((scores + 1) / 2, 0, 1)
        marginals[:, j] = np.bincount(rows, present) / total
        if noise is not None:
            present = np.minimum(np.floor(present + noise[j, first]), mass)
        paths[:count, j] = present == mass
        forks = np.flatnonzero((present > 0) & (present < mass))
        paths[count : count + len(forks), :j] = paths[forks, :j]
        paths[count : count + len(forks), j] = 1
        mass[forks] -= present[forks]
        first = np.append(first, first[forks] + mass[forks].astype(int))
        rows, mass = np.append(rows, rows[forks]), np.append(mass, present[forks])
    sets = np.ascontiguousarray(paths[: len(rows)] == 1)
    by_row = np.split(np.argsort(rows, kind="stable"), np.bincount(rows).cumsum()[:-1])
    for branches, row_marginals in zip(by_row, marginals, strict=True):
        yield Joint(sets[branches], mass[branches] / total, row_marginals)
