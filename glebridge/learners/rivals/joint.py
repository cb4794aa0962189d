"""The distribution over label sets that a chain defines, and the set of least expected cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap

import numpy as np
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.learners.rivals.links import Link
from glebridge.metrics import COSTS, Confusion, cost_matrix

_BLOCK_CELLS = 2**22  # the most labels of drawn sets that are in memory at once
_MOST_BRANCHES = 2**14  # in one call of a link, which may copy the features for each
_TIE = 1e-12  # values this close differ by rounding alone
_LIKELY_SETS = 64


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
        parts = starmap(slice, pairwise([*range(0, count, _MOST_BRANCHES), count]))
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


def _first_least(costs: Floats) -> int:
    return int((costs <= costs.min() + _TIE).argmax())


def best_of_each_size(cost: str, joint: Joint) -> tuple[Bools, Floats]:
    """The best set of 0, 1, 2, … labels, and their expected costs.

    This is the general F-measure maximiser of Dembczyński et al. (2011). It suits any cost that,
    for a truth of s labels and a prediction of k, is a + b·TP: each label then adds its own term,
    Σ_s b(s, k)·P(the label is present and the truth has s labels), and the k least are best.
    A label that is in no possible set never helps, and is left out.
    """
    n_labels = joint.sets.shape[1]
    possible = np.flatnonzero(joint.sets.any(axis=0))
    sizes, group = np.unique(joint.sets.sum(axis=1), return_inverse=True)
    by_size = (group == np.arange(len(sizes))[:, None]) * joint.chances
    k = np.arange(len(possible) + 1.0)[:, None]

    def with_hits(tp: float) -> Floats:
        hits = np.full((len(k), len(sizes)), tp)
        return COSTS[cost](Confusion(hits, k - hits, sizes - hits, n_labels - k - sizes + hits))

    none = with_hits(0.0)
    terms = (with_hits(1.0) - none) @ (by_size @ joint.sets[:, possible])
    chosen = terms.round(12).argsort(axis=1, kind="stable").argsort(axis=1) < k
    sets = np.zeros((len(k), n_labels), dtype=bool)
    sets[:, possible] = chosen
    return sets, none @ by_size.sum(axis=1) + (terms * chosen).sum(axis=1)


def _best_of_all_sizes(cost: str, joint: Joint) -> Bools:
    sets, costs = best_of_each_size(cost, joint)
    return np.asarray(sets[_first_least(costs)])


def _hamming(joint: Joint) -> Bools:
    return joint.marginals > 0.5 + _TIE


def cheaper_choices(miss: Floats, false_alarm: Floats, marginals: Floats) -> Bools:
    total = miss + false_alarm
    return marginals * total > false_alarm + _TIE * total


def above_row_mean(marginals: Floats) -> Bools:
    """The rule for rank loss. With ties at one half, label j adds (|y| − K·y_j) / 2 to the loss.

    A label that makes no difference, as the only label never does, is decided by its own chance.
    """
    lead = marginals - marginals.mean(axis=-1, keepdims=True)
    return np.where(np.abs(lead) > _TIE, lead > 0, marginals > 0.5 + _TIE)


def _jaccard(joint: Joint) -> Bools:
    """No efficient rule is known: the best among F1's best of each size and the likeliest sets."""
    likeliest = np.argsort(-joint.chances.round(12), kind="stable")[:_LIKELY_SETS]
    sets = np.vstack([best_of_each_size("f1", joint)[0], joint.sets[likeliest]])
    return np.asarray(sets[_first_least(joint.chances @ cost_matrix("jaccard", joint.sets, sets))])


RULES: dict[str, Callable[[Joint], Bools]] = {
    "f1": partial(_best_of_all_sizes, "f1"),
    "jaccard": _jaccard,
    "hamming": _hamming,
    "rank": lambda joint: above_row_mean(joint.marginals),
    "composition": partial(_best_of_all_sizes, "composition"),
}
