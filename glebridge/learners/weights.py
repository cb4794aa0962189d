"""GLE's member weights β, and the label scores that they give.

With H = Σ β_m Q_m and the truth Y as ±1, β minimises

    ½‖C ∘ (Y − H)‖² + (γ/2)‖β‖² + (ν/2) tr(HᵀLH),   L = I − D^(−1/2) J Jᵀ D^(−1/2),

where J is the 0/1 label matrix and D holds the row sums of J Jᵀ. A row of weight w counts as w
copies of that row. Neither L nor the flattened votes are ever built: every sum runs label by
label, over the few members that hold the label.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from glebridge._arrays import Bools, Floats, Ints
from glebridge.learners.parallel import run_jobs

_PARTS = 4  # the sums are split alike for any n_jobs, so that they are rounded alike


def votes_by_label(
    labelsets: Ints, votes: Floats, labels: Ints, rows: Ints | None
) -> Iterator[tuple[int, Ints, Floats]]:
    """Yield each label, the members that hold it, and a copy of their votes, (members, rows).

    `rows` picks from the votes' last axis; None is all.
    """
    for label in labels:
        members, places = np.nonzero(labelsets == label)
        cast = votes[members, places]
        cast = cast if rows is None else cast.take(rows, axis=1)
        yield int(label), members, cast.astype(float, copy=False)


@dataclass(frozen=True)
class NormalEquations:
    """β = (gram + γI + ν roughness)⁻¹ target."""

    gram: Floats  # (M, M)
    roughness: Floats  # (M, M), the paper's ρ
    target: Floats  # (M,)

    def solve(self, gammas: Sequence[float], nu: float) -> Floats:
        """β for each γ, (len(gammas), M). Where γ = 0 leaves a choice, the shortest β."""
        values, vectors = eigh(self.gram + nu * self.roughness, driver="evd")
        usable = values > len(values) * np.finfo(float).eps * values.max()
        values, vectors = values[usable], vectors[:, usable]
        return np.asarray((self.target @ vectors / np.add.outer(gammas, values)) @ vectors.T)


def normal_equations(
    labelsets: Ints,
    votes: Floats,
    Y: Bools,
    weights: Floats,
    costs: Floats | None = None,
    scale: float = 1.0,
    n_jobs: int | None = None,
    rows: Ints | None = None,
) -> NormalEquations:
    """Sum up the equations. `scale` lets a part, the votes' `rows`, stand for all of them."""
    weights = weights * scale
    by_label = sparse.csr_matrix(Y.T)
    degrees = by_label.T @ (by_label @ weights)
    roots = np.sqrt(weights)
    shares = np.divide(roots, np.sqrt(degrees), out=np.zeros(len(Y)), where=degrees > 0)
    incidence = by_label.multiply(shares).tocsr()

    def sums(labels: Ints) -> tuple[Floats, Floats, Floats]:
        gram, roughness = np.zeros((2, len(labelsets), len(labelsets)))
        target = np.zeros(len(labelsets))
        for label, members, q in votes_by_label(labelsets, votes, labels, rows):
            block = np.ix_(members, members)
            q *= roots  # a matrix times its own transpose takes half the time
            plain, pooled = q @ q.T, incidence @ q.T
            roughness[block] += plain - pooled.T @ pooled
            truth = roots * (2.0 * Y[:, label] - 1)
            if costs is not None:
                q *= costs[:, label]
                truth *= costs[:, label]
            gram[block] += plain if costs is None else q @ q.T
            target[members] += q @ truth
        return gram, roughness, target

    jobs = [partial(sums, labels) for labels in np.array_split(np.unique(labelsets), _PARTS)]
    parts = run_jobs(jobs, n_jobs=n_jobs, threads=True)
    return NormalEquations(*(reduce(np.add, each) for each in zip(*parts, strict=True)))


def label_scores(
    labelsets: Ints,
    votes: Floats,
    betas: Floats,
    n_labels: int,
    *,
    normalize: bool,
    rows: Ints | None = None,
) -> Floats:
    """Σ β_m q_mj for each row of `betas`, (len(betas), rows, K).

    `normalize` divides by the Σ β_m of the label's members; where that is not above 0, they get
    equal weights. A label that no member holds gets the lowest possible score.
    """
    scores = np.empty((len(betas), n_labels, votes.shape[2] if rows is None else len(rows)))
    scores[:] = -1 if normalize else -np.abs(betas).sum(axis=1)[:, None, None]
    for label, members, q in votes_by_label(labelsets, votes, np.unique(labelsets), rows):
        beta = betas[:, members]
        if normalize:
            beta = np.where(beta.sum(axis=1, keepdims=True) > 0, beta, 1.0)
            total = beta.sum(axis=1, keepdims=True)
            # Counted up from −1, so that labels which every member rejects tie exactly.
            q += 1
            scores[:, label] = beta @ q / total - 1
        else:
            scores[:, label] = beta @ q
    return scores.transpose(0, 2, 1)
