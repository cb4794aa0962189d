"""Extremely randomised trees, kept as plain arrays.

A leaf remembers which training rows fell in it, not their mean target. The forest is then small
however many outputs there are, and can average targets other than those it was grown on.

In CLEMS each tree gets 80% of the rows (at most 8,000), tries a third of the features (at most
300), and splits on the 24 main axes of the embedding. Features become ranks, unless their values
have a wide gap.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from glebridge._arrays import Floats, Ints, Matrix
from glebridge.learners.imputation import Imputer, in_single
from glebridge.learners.kernels.scaling import Scaler
from glebridge.learners.parallel import run_jobs
from glebridge.learners.training import TrainingSet, sample_rows

_BAG_SHARE = 0.8  # of the rows for each tree, without replacement; the rest are out of bag
_BAG_ROWS = 8000
_SPLIT_AXES = 24  # splits are judged on this many principal axes of the targets
_EXACT_AXES = 1000  # with more targets, finding all axes takes longer than growing the trees
_SPLIT_FEATURES = 300
_WIDE_GAP = 0.4  # of a column's range
_LEAF = -1


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A row goes left when its feature is ≤ the threshold."""

    imputer: Imputer
    scaler: Scaler
    roots: Ints  # (trees,)
    features: Ints  # (nodes,), −1 in a leaf
    thresholds: Floats  # (nodes,)
    children: Ints  # (nodes, 2)
    shares: Matrix  # sparse (nodes, N): each training row's share of a leaf, or each label's

    def leaves(self, X: Matrix) -> Ints:
        """The leaf of each row in each tree, (rows, trees)."""
        X = in_single(self.scaler(self.imputer(X)))
        found, features = np.empty((X.shape[0], len(self.roots)), dtype=int), self.features
        if sparse.issparse(X) and X.shape[0] * X.shape[1] > 100 * len(features):
            used, features = np.unique(np.maximum(features, 0), return_inverse=True)
            X = X[:, used]  # the others would take longer to fill in than these to find
        for block in gen_batches(X.shape[0], max(1, 2**22 // X.shape[1])):
            values = X[block].toarray() if sparse.issparse(X) else X[block]
            nodes = np.tile(self.roots, len(values))
            moving = np.flatnonzero(self.features[nodes] != _LEAF)
            while moving.size:
                at = nodes[moving]
                right = values[moving // len(self.roots), features[at]] > self.thresholds[at]
                nodes[moving] = at = self.children[at, right.astype(int)]
                moving = moving[self.features[at] != _LEAF]
            found[block] = nodes.reshape(len(values), -1)
        return found

    def neighbours(self, leaves: Ints, say: Floats) -> Matrix:
        """Each training row's weight in each prediction, given each tree's `say` in it."""
        starts = np.arange(0, leaves.size + 1, leaves.shape[1])
        shape = len(leaves), len(self.features)
        return sparse.csr_matrix((say.ravel(), leaves.ravel(), starts), shape=shape) @ self.shares

    def row_weights(self, X: Matrix) -> Matrix:
        """Each training row's weight in the prediction for each row, sparse (rows, N)."""
        leaves = self.leaves(X)
        return self.neighbours(leaves, np.full(leaves.shape, 1 / len(self.roots)))

    def predict(self, X: Matrix, targets: Floats) -> Floats:
        return np.asarray(self.row_weights(X) @ targets)


class _Tree(NamedTuple):
    nodes: Any  # scikit-learn's Tree, or a SparseTree
    bag: Ints
    leaves: Ints  # of the rows in the bag


def _grow(
    X: Matrix, targets: Floats, weights: Floats, groups: Ints, most_tried: int, seed: int
) -> _Tree:
    """The rows of a group are in the bag together, or out of it."""
    n_groups = int(groups.max()) + 1
    size = min(int(np.ceil(_BAG_SHARE * n_groups)), max(1, n_groups - 1), _BAG_ROWS)
    bag = np.flatnonzero(np.isin(groups, sample_rows(n_groups, size, np.random.default_rng(seed))))
    tried = min(-(-X.shape[1] // 3), most_tried)
    if sparse.issparse(X):
        from glebridge.learners.clems.sparse_trees import SparseTree

        grown = SparseTree(X, targets, weights, bag, tried, seed)
        return _Tree(grown, bag, grown.leaves)
    tree = ExtraTreeRegressor(max_features=tried, random_state=seed)
    rows = X[bag]
    return _Tree(tree.fit(rows, targets[bag], weights[bag]).tree_, bag, tree.apply(rows))


def _principal_axes(targets: Floats) -> Floats:
    centred = targets - targets.mean(axis=0)
    centred /= centred.std() or 1  # a tree stops splitting at a tiny absolute impurity
    if centred.shape[1] <= _SPLIT_AXES:
        return np.asarray(centred)
    if centred.shape[1] > _EXACT_AXES:
        axes = randomized_svd(centred, _SPLIT_AXES, n_iter=4, random_state=0)[2]
        return np.asarray(centred @ axes.T)
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_SPLIT_AXES:])


def _ranks_with_gaps(X: Matrix) -> Scaler:
    """Ranks, except in columns whose many values form two clusters far apart.

    Thresholds are drawn evenly, so ranks keep them out of a long tail. But they would also close
    such a gap, and few trees would then split there.
    """
    scaler = Scaler.fit(X, "rank")
    knots = scaler.knots
    gaps = np.diff(knots[:, 1:-1]).max(axis=1)
    is_graded = (np.diff(knots) > 0).mean(axis=1) > 0.5
    split = is_graded & (gaps > _WIDE_GAP * (knots[:, -1] - knots[:, 0]))
    knots[split] = np.linspace(knots[split, 0], knots[split, -1], knots.shape[1], axis=1)
    return scaler


def joined_nodes(trees: list[Any]) -> tuple[Ints, Ints, Floats, Ints]:
    """A Forest's roots, features, thresholds and children, from scikit-learn's Trees."""
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    placed = zip(trees, roots, strict=True)
    children = [np.c_[tree.children_left, tree.children_right] + root for tree, root in placed]
    return (
        roots,
        np.concatenate([np.maximum(tree.feature, _LEAF) for tree in trees], dtype=np.int32),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate(children, dtype=np.int32),
    )


def grow_forest(
    data: TrainingSet,
    targets: Floats,
    held_out: Ints,
    *,
    n_trees: int,
    most_tried: int = _SPLIT_FEATURES,
    n_jobs: int | None,
    rng: np.random.Generator,
) -> tuple[Forest, Matrix]:
    """The forest, and the `row_weights` of `held_out` out of bag: none for a row in every bag."""
    imputer = Imputer.fit(data.X, data.weights)
    filled = imputer(data.X)
    scaler = _ranks_with_gaps(filled)
    X, axes = scaler(filled).astype(np.float32), _principal_axes(targets)
    if sparse.issparse(X):
        X.sort_indices()
    groups = np.unique(data.row_groups, return_inverse=True)[1]
    jobs = [
        partial(_grow, X, axes, data.weights, groups, most_tried, int(s))
        for s in rng.integers(2**31, size=n_trees)
    ]
    trees = run_jobs(jobs, n_jobs=n_jobs, threads=True, step="Growing trees")

    roots, features, thresholds, children = joined_nodes([tree.nodes for tree in trees])
    placed = list(zip(trees, roots, strict=True))
    rows = np.concatenate([tree.bag for tree in trees])
    leaves = np.concatenate([tree.leaves + root for tree, root in placed])
    shares = data.weights[rows] / np.bincount(leaves, data.weights[rows])[leaves]
    by_leaf = sparse.csr_matrix((shares, (leaves, rows)), shape=(len(features), len(data)))
    forest = Forest(imputer, scaler, roots, features, thresholds, children, by_leaf)

    unseen = np.column_stack([~np.isin(held_out, tree.bag) for tree in trees])
    say = unseen / np.maximum(unseen.sum(axis=1, keepdims=True), 1)
    return forest, forest.neighbours(forest.leaves(data.X[held_out]), say)


def out_of_bag(row_weights: Matrix, targets: Floats) -> Floats:
    """The predictions that those weights give; NaN for a row in every bag."""
    return np.where(np.asarray(row_weights.sum(axis=1)) > 0, row_weights @ targets, np.nan)
