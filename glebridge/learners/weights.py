"""GLE's member weights β, and the label scores that they give.

With H = Σ β_m Q_m and the truth Y as ±1, β minimises

    ½‖C ∘ (Y − H)‖² + (γ/2)‖β‖² + (ν/2) tr(HᵀLH),   L = I − D^(−1/2) J Jᵀ D^(−1/2),

where J is the 0/1 label matrix and D holds the row sums of J Jᵀ. A row of weight w counts as w
copies of that row. Neither L nor the flattened votes are ever built: every sum runs label by
label, over the few members that hold the label.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from glebridge._arrays import Bools, Floats, Ints
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.parallel import run_jobs

_ROUNDING = 1e-12
_FEW_ROWS = 100  # for which a loop over the labels takes longer than its sums
_JOBS = 4  # the sums are split alike for any n_jobs, so that they are rounded alike
_JOB_MEMBERS = 1000  # with more, each job's own M × M sums would take too much memory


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
    n_jobs: int | None = None,
    parts: Sequence[tuple[Ints, float]] | None = None,
) -> list[NormalEquations]:
    """Sum up the equations of each part of the rows; by default there is one, of all rows.

    A part has a scale for its weights, by which it stands for more rows. Parts overlap as folds do,
    so the sums are taken once, for each run of rows that belong to the same parts.
    """
    parts = parts or [(np.arange(len(Y)), 1.0)]
    scales = np.zeros((len(Y), len(parts)))
    for column, (rows, scale) in zip(scales.T, parts, strict=True):
        column[rows] = scale
    run_of = distinct_rows(scales > 0)[1]
    order, ends = np.argsort(run_of, kind="stable"), np.bincount(run_of).cumsum()
    runs = [slice(start, end) for start, end in pairwise([0, *ends])]
    in_part = scales[order[ends - 1]].T  # (parts, runs)

    roots, by_label = np.sqrt(weights), sparse.csr_matrix(Y.T)
    degrees = by_label.T @ (by_label @ (weights[:, None] * scales))
    shares = np.divide(scales * roots[:, None], np.sqrt(degrees), out=0 * scales, where=degrees > 0)
    incidence = sparse.vstack([by_label.multiply(each) for each in shares.T], format="csr")
    incidence.eliminate_zeros()
    incidence, roots = incidence[:, order], roots[order, None]

    def products(q: Floats) -> Floats:
        """A matrix times its own transpose takes half the time."""
        return np.tensordot(in_part, [q[run].T @ q[run] for run in runs], axes=1)

    def sums(labels: Ints) -> tuple[Floats, Floats, Floats]:
        gram, roughness = np.zeros((2, len(in_part), len(labelsets), len(labelsets)))
        target = np.zeros((len(in_part), len(labelsets)))
        for label in labels:
            members, places = np.nonzero(labelsets == label)
            block = slice(None), members[:, None], members
            q = np.ascontiguousarray(votes[members, places].T).take(order, axis=0) * roots
            plain, pooled = products(q), (incidence @ q).reshape(len(in_part), -1, len(members))
            roughness[block] += plain - pooled.transpose(0, 2, 1) @ pooled
            truth = roots[:, 0] * (2.0 * Y[order, label] - 1)
            if costs is not None:
                q *= costs[order, label, None]
                truth *= costs[order, label]
            gram[block] += plain if costs is None else products(q)
            target[:, members] += in_part @ [truth[run] @ q[run] for run in runs]
        return gram, roughness, target

    split = np.array_split(np.unique(labelsets), _JOBS if len(labelsets) <= _JOB_MEMBERS else 1)
    found = run_jobs([partial(sums, labels) for labels in split], n_jobs=n_jobs, threads=True)
    totals = (reduce(np.add, each) for each in zip(*found, strict=True))
    return [NormalEquations(*each) for each in zip(*totals, strict=True)]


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
    n_members, size, n_rows = votes.shape
    order, n_rows = (
        np.argsort(labelsets, axis=None, kind="stable"),
        n_rows if rows is None else len(rows),
    )
    bounds = np.searchsorted(labelsets.ravel()[order], np.arange(n_labels + 1))
    held, counts = np.flatnonzero(np.diff(bounds)), np.diff(bounds)
    shares = betas[:, order // size]  # of each vote, label by label
    if normalize:
        is_positive = np.add.reduceat(shares, bounds[held], axis=1) > 0
        shares = np.where(np.repeat(is_positive, counts[held], axis=1), shares, 1.0)
    # Counted up from −1, so that labels which every member rejects tie exactly.
    lowest, votes = int(normalize), votes.reshape(n_members * size, -1)
    scores = np.zeros((len(betas), n_labels, n_rows))
    if len(betas) == 1 and n_rows < _FEW_ROWS:
        sums = sparse.csr_matrix((shares[0], order, bounds), shape=(n_labels, len(votes)))
        scores[0] = sums @ np.add(votes if rows is None else votes[:, rows], lowest, dtype=float)
    else:
        for label in held:
            own = slice(bounds[label], bounds[label + 1])
            q = votes[order[own]] if rows is None else votes[order[own]].take(rows, axis=1)
            np.matmul(shares[:, own], np.add(q, lowest, dtype=float), out=scores[:, label])
    if normalize:  # Divided last, so that equal fractions of hard votes tie, and a draw is 0.
        totals = np.ones((len(betas), n_labels, 1))
        totals[:, held, 0] = np.add.reduceat(shares, bounds[held], axis=1)
        scores /= totals
        scores -= 1
        scores[np.abs(scores - 1) < _ROUNDING] = 1  # labels that every member accepts tie too
    else:
        scores[:, counts == 0] = -np.abs(betas).sum(axis=1)[:, None, None]
    return scores.transpose(0, 2, 1)
