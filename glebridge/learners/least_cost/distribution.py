"""Joining a row's calibrated chances into a distribution over its label sets.

The training rows' label sets say which labels go together. Each gets a prior weight times
exp(θ·y), and the row's θ is moved until the labels' chances are near the calibrated ones. What is
still missing, or too much, is then made up by turning single labels on or off independently, which
also reaches sets that no training row has.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from glebridge._arrays import Bools, Floats, Ints
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.rivals.joint import Joint

_EXACT_LABELS = 8  # up to so many, every label set is listed
_STEPS = 10
_CACHED_CELLS = 2**16
_PENALTY = 0.01  # on θ², relative to the variance of its label


def all_sets(n_labels: int) -> Bools:
    """Every label set, in the order of the binary numbers that they spell."""
    return np.asarray(np.arange(2**n_labels)[:, None] >> np.arange(n_labels)[::-1] & 1, dtype=bool)


class LabelSets:
    """The training rows' label sets, in the forms that joining needs."""

    def __init__(self, table: Bools) -> None:
        self.table, listed = table, sparse.csr_matrix(table)
        self.lists = listed.indptr.astype(np.uint32), listed.indices.astype(np.uint32)
        self.occurs = np.asarray(table.any(axis=0))


def _logit(chances: Floats) -> Floats:
    kept = chances.clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(kept / (1 - kept)))  # several times as fast as SciPy's


def tilted(prior: Floats, sets: LabelSets, chances: Floats) -> Floats:
    """The sets' weights, (rows, L), as near to the prior as the chances allow.

    θ minimises log Σ prior · exp(θ·y) − θ·chances, with a small penalty for where no weights can
    give those chances. A row whose step does not lower that takes a shorter one.
    """
    from glebridge.learners.least_cost.loops import weigh_sets

    prior, chances = np.array(prior.T, order="C"), np.array(chances.T, order="C")
    weights, wanted = np.empty(prior.shape), _logit(chances)
    half_penalty = _PENALTY / 2 * chances * (1 - chances)

    def at(theta: Floats) -> tuple[Floats, Floats]:
        """The labels' chances and the loss, which is NaN if the weights leave the floats' range."""
        total, by_label = weigh_sets(*sets.lists, prior, np.exp(theta), weights)
        total[~np.isfinite(total) | (total < 1e-290)] = np.nan
        pull = np.einsum("ij,ij->j", theta, chances - half_penalty * theta)
        return by_label / total, np.log(total) - pull

    theta, length = np.zeros(chances.shape), np.full(chances.shape[1], 0.8)
    reached, loss = at(theta)
    for _ in range(_STEPS):
        gap = wanted - _logit(reached) - _PENALTY * theta
        moved = theta + length * gap.clip(-3, 3) * sets.occurs[:, None]
        new_reached, new_loss = at(moved)
        better = new_loss < loss - 1e-9
        theta, loss = np.where(better, moved, theta), np.where(better, new_loss, loss)
        reached = np.where(better, new_reached, reached)
        length = np.where(better, length, length / 2)
    total = weigh_sets(*sets.lists, prior, np.exp(theta), weights)[0]
    return np.divide(weights.T, total[:, None], order="C")


@lru_cache(maxsize=2)
def _turns(n_labels: int, n_samples: int) -> NDArray[np.uint16]:
    """For each label, the order of the samples in which every row turns it on or off."""
    return np.random.default_rng(0).random((n_labels, n_samples)).argsort(axis=1).astype(np.uint16)


@dataclass(frozen=True)
class Distributions:
    """The distributions of some rows. The joining is done only for a cost that needs it."""

    chances: Floats  # (rows, K)
    prior: Floats  # (rows, L)
    sets: LabelSets

    @property
    def is_exact(self) -> bool:
        return bool(self.chances.shape[1] <= _EXACT_LABELS)

    def _weights(self) -> Iterator[Floats]:
        """Each row's, found for as many rows at once as stay in the processor's cache."""
        for rows in gen_batches(len(self.prior), max(32, _CACHED_CELLS // self.prior.shape[1])):
            yield from tilted(self.prior[rows], self.sets, self.chances[rows])

    def table(self) -> Floats:
        """The chance of each of `all_sets`, (rows, 2^K)."""
        n_rows, n_labels = self.chances.shape
        table = np.zeros((n_rows, 2**n_labels))
        table[:, self.sets.table @ 2 ** np.arange(n_labels)[::-1]] = list(self._weights())
        for label, wanted in enumerate(self.chances.T[:, :, None, None]):
            absent, present = np.moveaxis(table.reshape(n_rows, 2**label, 2, -1), 2, 0)
            has = present.sum(axis=(1, 2), keepdims=True)
            moved = absent * np.maximum(wanted - has, 0) / np.maximum(1 - has, 1e-300)
            moved -= present * np.maximum(has - wanted, 0) / np.maximum(has, 1e-300)
            absent -= moved
            present += moved
        return table

    def samples(self, n_samples: int) -> Iterator[tuple[Ints, Bools]]:
        """For each row, the labels in an evenly spread sample, and which draws have each."""
        from glebridge.learners.least_cost.loops import sample_sets

        turns = _turns(self.chances.shape[1], n_samples)
        for weights, chances in zip(self._weights(), self.chances, strict=True):
            yield sample_sets(*self.sets.lists, weights, chances, turns)

    def joints(self, n_samples: int) -> Iterator[Joint]:
        """Each row's distribution: exact for few labels, and otherwise that of its sample."""
        n_labels = self.chances.shape[1]
        if self.is_exact:
            for row, chances in zip(self.table(), self.chances, strict=True):
                yield Joint(all_sets(n_labels), row, chances)
            return
        for (labels, draws), chances in zip(self.samples(n_samples), self.chances, strict=True):
            distinct, index = distinct_rows(np.ascontiguousarray(draws.T))
            sets = np.zeros((len(distinct), n_labels), dtype=bool)
            sets[:, labels] = distinct
            yield Joint(sets, np.bincount(index) / n_samples, chances)
