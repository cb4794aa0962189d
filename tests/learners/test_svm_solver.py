"""The compiled solver against LIBSVM, as scikit-learn's SVC runs it."""

import signal
import warnings

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from sklearn.svm import SVC

from glebridge import GLE, Prices, RAkEL, SharedSVM, load_model, read_arff, save_model
from glebridge.errors import DataError, GlebridgeWarning
from glebridge.learners.members import smo
from glebridge.learners.members.svm import Gram, PairwiseSVM, fit_pairwise_svm
from glebridge.learners.rivals import CostSensitiveBinaryRelevance

pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


def problem(seed, n_rows, n_features, n_labels, binary):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    Y = X @ rng.normal(size=(n_features, n_labels)) + rng.normal(size=(n_rows, n_labels)) > 0.5
    Y[0] = ~Y[1]
    return 1.0 * (X > 0) if binary else X, Y


def assert_same_as_libsvm(X, Y, weights, C):
    ours = fit_pairwise_svm(Gram.of(X, 1, ""), Y, weights, C)
    classes = np.unique(Y, axis=0, return_inverse=True)[1]
    plain = SVC(kernel="precomputed", C=C, decision_function_shape="ovo")
    theirs = plain.fit(X @ X.T, classes, weights).decision_function(X @ X.T)
    theirs = theirs.T if theirs.ndim == 2 else -theirs[None]
    assert ours.coefficients @ X @ X.T + ours.intercepts[:, None] == pytest.approx(theirs, abs=5e-3)
    return np.abs(ours.intercepts - plain.intercept_ * (1 if len(theirs) > 1 else -1))


@given(
    st.integers(0, 10**6),
    st.integers(2, 60),
    st.integers(1, 8),
    st.integers(1, 3),
    st.booleans(),
    st.sampled_from([0.01, 1, 20]),
)
def test_the_decisions_are_libsvms(seed, n_rows, n_features, n_labels, binary, C):
    X, Y = problem(seed, n_rows, n_features, n_labels, binary)
    assert_same_as_libsvm(X, Y, np.random.default_rng(seed).choice([0.5, 1, 1, 3], n_rows), C)


@pytest.mark.parametrize("small_cache", [False, True])
def test_it_takes_libsvms_steps_through_shrinking(small_cache, monkeypatch):
    if small_cache:
        monkeypatch.setattr(smo, "_CACHE_CELLS", 1)
    X, Y = problem(0, 1500, 20, 2, binary=False)
    assert assert_same_as_libsvm(X, Y, np.ones(1500), 1).max() < 1e-9


@pytest.mark.parametrize("C", [1, 30])
def test_it_takes_libsvms_steps_for_rare_labels_with_many_ties(C):
    """Few rows can then be lowered, and the solver takes those from a list."""
    rng = np.random.default_rng(0)
    X, Y = 1.0 * (rng.random((1500, 60)) < 0.1), rng.random((1500, 3)) < [0.001, 0.01, 0.03]
    assert assert_same_as_libsvm(X, Y, np.ones(1500), C).max() < 1e-9


@pytest.mark.parametrize(("name", "size"), [("scene", 4), ("medical", 14), ("enron", 6)])
def test_members_predict_real_data_as_plain_svc_does(shared, name, size):
    train, test = (read_arff(shared / f"data/{name}/{name}-{p}.arff") for p in ("train", "test"))
    with warnings.catch_warnings(action="ignore"):  # one labelset leaves labels uncovered
        model = RAkEL(paper=True, labelset_size=size, n_labelsets=1, random_state=0).fit(train)
    labels = model.labelsets_[0]
    patterns, classes = np.unique(train.Y[:, labels], axis=0, return_inverse=True)
    plain = SVC(kernel="linear").fit(train.X, classes).predict(test.X)
    assert np.array_equal(model.predict(test)[:, labels], patterns[plain])


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_the_winner_is_the_first_class_with_the_most_wins(seed, n_labels):
    rng, n_classes = np.random.default_rng(seed), 2**n_labels
    patterns, (first, second) = np.eye(n_classes, dtype=bool), np.triu_indices(n_classes, 1)
    values, gram = (1.0 * rng.integers(-1, 2, shape) for shape in [(len(first), 6), (6, 40)])
    member = PairwiseSVM(patterns, sparse.csr_matrix(values), np.zeros(len(first)))
    won = np.where(values @ gram > 0, first[:, None], second[:, None])
    expected = [np.bincount(column).argmax() for column in won.T]
    assert member.vote(gram, gram.T.copy(), False).argmax(axis=0).tolist() == expected


def test_a_small_file_is_solved_again_to_the_same_coefficients(tmp_path):
    X, Y = problem(0, 80, 4, 5, binary=False)
    model = RAkEL(SharedSVM(C=0.7), threshold=0, random_state=0).fit(X, Y, np.linspace(1, 2, 80))
    save_model(tmp_path / "m", model, small=True)
    loaded = load_model(tmp_path / "m")
    assert not any(member.is_whole for member in loaded.members_.members)
    assert np.array_equal(loaded.decision_function(X), model.decision_function(X))
    for ours, theirs in zip(loaded.members_.members, model.members_.members, strict=True):
        assert (ours.coefficients != theirs.coefficients).nnz == 0


def test_a_pair_that_does_not_converge_is_refused():
    X, Y = problem(0, 12, 2, 1, binary=False)
    with pytest.raises(DataError, match="scaling='standard'"):
        fit_pairwise_svm(Gram.of(np.r_[X, X], 1, ""), np.r_[Y, Y[::-1]], np.ones(24), 1e14)


def test_features_beyond_single_precision_are_refused():
    with pytest.raises(DataError, match="too large"):
        Gram.of(np.array([[1e30], [1]]), 1, "")


def test_arrays_that_do_not_fit_together_never_reach_compiled_code():
    X, Y = problem(0, 30, 3, 2, binary=False)
    member = fit_pairwise_svm(Gram.of(X, 1, ""), Y, np.ones(30), 1)
    with pytest.raises(ValueError, match="do not match"):
        PairwiseSVM(member.patterns, member.coefficients[:1], member.intercepts)


@pytest.mark.parametrize("work", [1, 5000])
def test_pausing_changes_nothing(work, monkeypatch):
    X, Y = problem(0, 90, 2, 2, binary=False)
    given = Gram.of(X, 1, ""), Y, np.ones(90), 30
    whole, pauses = fit_pairwise_svm(*given), []
    monkeypatch.setattr(smo, "_PAUSE_WORK", work)
    monkeypatch.setattr(smo, "stop_if_abandoned", lambda: pauses.append(1))
    paused = fit_pairwise_svm(*given)
    assert len(pauses) > 2 * len(whole.intercepts)  # so also inside pairs
    assert np.array_equal(paused.coefficients.toarray(), whole.coefficients.toarray())
    assert np.array_equal(paused.intercepts, whole.intercepts)


@pytest.mark.filterwarnings("ignore:.*very slow")
def test_an_svm_that_does_not_converge_is_refused_with_the_remedy(monkeypatch):
    X, Y = problem(0, 80, 4, 3, binary=False)
    X[:, 0] *= 1e4
    monkeypatch.setattr(smo, "MAX_STEPS", 10**4)
    models = [GLE(paper=True, n_jobs=n_jobs, random_state=0) for n_jobs in (1, 2)]
    for model in [*models, CostSensitiveBinaryRelevance("svm", cost=Prices(miss=2))]:
        with pytest.raises(DataError, match="scaling='standard'"):
            model.fit(X, Y)
        assert model.set_params(estimator=SharedSVM(scaling="standard")).fit(X, Y).predict(X).any()


def test_large_features_that_converge_keep_libsvms_model():
    X, Y = problem(0, 60, 3, 2, binary=False)
    X[:, 0] += 200
    with pytest.warns(GlebridgeWarning, match="very slow"):
        model = RAkEL(paper=True, labelset_size=2, random_state=0).fit(X, Y)
    full = fit_pairwise_svm(Gram.of(X, 1, ""), Y, np.ones(60), 1)
    assert np.array_equal(model.members_.members[0].intercepts, full.intercepts)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends signals")
def test_ctrl_c_inside_compiled_code_is_a_keyboard_interrupt():
    X, Y = problem(0, 200, 2, 1, binary=False)
    gram = Gram.of(X, 1, "")
    fit_pairwise_svm(gram, Y, np.ones(200), 1)  # compiles

    def fit_until_interrupted():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        while True:
            fit_pairwise_svm(gram, Y, np.ones(200), 1e4)

    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit_until_interrupted()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
