"""β against a numerical minimiser of the objective, written out with the explicit Laplacian."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.optimize import minimize
from sklearn.svm import SVC
from toy_data import make_counts, make_problem

from glebridge import GLE, CostSensitiveGLE
from glebridge.learners.labelsets import draw_labelsets
from glebridge.learners.weights import label_scores, normal_equations


def full_votes(labelsets, votes, n_labels):
    Q = np.zeros((len(labelsets), votes.shape[2], n_labels))
    for m, labels in enumerate(labelsets):
        Q[m][:, labels] = votes[m].T
    return Q


def objective(Q, Y, gamma, nu, costs=1.0):
    J = Y.astype(float)
    degrees = (J @ J.T).sum(axis=1)
    root = np.diag([d**-0.5 if d else 0 for d in degrees])
    laplacian = np.eye(len(Y)) - root @ J @ J.T @ root

    def value(beta):
        H = np.tensordot(beta, Q, 1)
        misfit = ((costs * (2 * J - 1 - H)) ** 2).sum()
        return (misfit + gamma * beta @ beta + nu * np.trace(H.T @ laplacian @ H)) / 2

    return value


def brute_force(value, size):
    return minimize(value, np.zeros(size), jac="3-point", options={"gtol": 1e-7}).x


def random_votes(seed, n_rows=12, n_labels=5):
    rng = np.random.default_rng(seed)
    labelsets = draw_labelsets(n_labels, 2, 6, rng)
    Y = rng.random((n_rows, n_labels)) < 0.3
    Y[0] = False
    return rng, labelsets, rng.uniform(-1, 1, (6, 2, n_rows)), Y


@given(
    st.integers(0, 999), st.sampled_from([0, 0.5, 20]), st.sampled_from([0, 1, 7]), st.booleans()
)
def test_beta_minimises_the_objective(seed, gamma, nu, with_costs):
    rng, labelsets, votes, Y = random_votes(seed)
    costs = rng.uniform(0, 3, Y.shape) if with_costs else None
    beta = normal_equations(labelsets, votes, Y, np.ones(len(Y)), costs)[0].solve([gamma], nu)[0]
    value = objective(full_votes(labelsets, votes, 5), Y, gamma, nu, costs if with_costs else 1)
    assert beta == pytest.approx(brute_force(value, 6), abs=1e-5)


@given(st.integers(0, 999))
def test_a_weight_is_a_number_of_copies(seed):
    rng, labelsets, votes, Y = random_votes(seed)
    copies = rng.integers(1, 4, len(Y))
    rows = np.repeat(np.arange(len(Y)), copies)
    (weighted,) = normal_equations(labelsets, votes, Y, copies.astype(float))
    (repeated,) = normal_equations(labelsets, votes[:, :, rows], Y[rows], np.ones(len(rows)))
    assert weighted.solve([1, 10], 2) == pytest.approx(repeated.solve([1, 10], 2))


def test_gamma_zero_with_dependent_members_gives_the_shortest_solution():
    Y = np.array([[1, 0], [0, 1], [1, 1]], dtype=bool)
    votes = np.stack([2.0 * Y.T - 1] * 2)
    (equations,) = normal_equations(np.array([[0, 1], [0, 1]]), votes, Y, np.ones(3))
    assert equations.solve([0], 0)[0] == pytest.approx([0.5, 0.5])


@given(st.integers(0, 999))
def test_scores_are_the_weighted_votes(seed):
    rng, labelsets, votes, _ = random_votes(seed)
    beta = rng.uniform(0.1, 1, 6)
    H = np.tensordot(beta, full_votes(labelsets, votes, 5), 1)
    totals = [beta[(labelsets == j).any(axis=1)].sum() for j in range(5)]
    assert label_scores(labelsets, votes, beta[None], 5, normalize=False)[0] == pytest.approx(H)
    normalised = label_scores(labelsets, votes, beta[None], 5, normalize=True)[0]
    assert normalised == pytest.approx(H / totals)


def test_negative_weights_never_turn_a_unanimous_vote_around():
    labelsets, votes = np.array([[0], [0]]), np.ones((2, 1, 1))
    assert label_scores(labelsets, votes, np.array([[-1.0, 1.0]]), 1, normalize=True) == 1


@pytest.mark.parametrize("learner", [GLE, CostSensitiveGLE])
def test_the_papers_method_from_end_to_end(learner):
    X, Y = make_problem()
    train, test, counts = slice(60), slice(60, None), make_counts(Y)[:60]
    extra = {"counts": counts} if learner is CostSensitiveGLE else {}
    model = learner(paper=True, labelset_size=2, n_labelsets=6, gamma=10, random_state=0)
    model.fit(X[train], Y[train], **extra)

    votes = []
    for labels in model.labelsets_:
        classes = Y[train][:, labels] @ [2, 1]
        found = SVC(kernel="linear", C=1).fit(X[train], classes).predict(X)
        votes.append(2 * np.array([found // 2, found % 2]) - 1)
    Q = full_votes(model.labelsets_, np.array(votes), 5)
    costs = np.where(Y[train], counts, counts.sum() / (Y[train] == 0).sum()) if extra else 1
    beta = brute_force(objective(Q[:, train], Y[train], 10, 1, costs), 6)

    assert model.weights_ == pytest.approx(beta, abs=1e-5)
    H = np.tensordot(beta, Q[:, test], 1)
    assert model.decision_function(X[test]) == pytest.approx(H, abs=1e-4)
    assert np.array_equal(model.predict(X[test]), H > 0)


@pytest.mark.parametrize("with_costs", [False, True])
def test_overlapping_parts_have_the_equations_of_their_own_rows(with_costs):
    rng = np.random.default_rng(0)
    labelsets, votes = np.array([[0, 1], [1, 3], [0, 3]]), rng.uniform(-1, 1, (3, 2, 30))
    Y, weights, costs = rng.random((30, 4)) < 0.3, rng.uniform(0.5, 2, 30), rng.random((30, 4))
    parts = [(rng.permutation(29)[:size], scale) for size, scale in [(20, 1.5), (20, 3), (7, 1)]]
    found = normal_equations(labelsets, votes, Y, weights, costs if with_costs else None, 2, parts)
    for equations, (rows, scale) in zip(found, parts, strict=True):
        own = votes[:, :, rows], Y[rows], scale * weights[rows], costs[rows] if with_costs else None
        (alone,) = normal_equations(labelsets, *own)
        for name, sums in vars(alone).items():
            assert getattr(equations, name) == pytest.approx(sums)


@pytest.mark.parametrize("n_rows", [1, 400])
def test_equal_weights_give_the_exact_fraction_of_hard_votes(n_rows):
    labelsets = np.repeat(np.arange(60), np.arange(1, 61))[:, None]  # label j has j + 1 members
    votes = np.random.default_rng(0).choice([-1.0, 1.0], (len(labelsets), 1, n_rows))
    scores = label_scores(labelsets, votes, np.ones((1, len(labelsets))), 60, normalize=True)[0]
    for label in range(60):
        in_favour = (votes[labelsets[:, 0] == label, 0] > 0).sum(axis=0)
        assert scores[:, label].tolist() == [2 * int(n) / (label + 1) - 1 for n in in_favour]


@pytest.mark.parametrize("n_rows", [1, 400])
@pytest.mark.parametrize("vote", [-1.0, 1.0])
def test_unanimous_labels_tie_whatever_the_weights(vote, n_rows):
    labelsets = np.repeat(np.arange(60), np.arange(1, 61))[:, None]
    betas = np.random.default_rng(0).normal(0.3, 1, (1, len(labelsets)))
    votes = np.full((len(labelsets), 1, n_rows), vote)
    assert (label_scores(labelsets, votes, betas, 60, normalize=True) == vote).all()
