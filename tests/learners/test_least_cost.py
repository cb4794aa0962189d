"""LeastCost against brute force over all label sets."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.stats import poisson
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from toy_data import make_counts, make_problem

from glebridge import (
    GLE,
    Cost,
    Dataset,
    LeastCost,
    Prices,
    SharedRidge,
    evaluate,
    load_model,
    save_model,
)
from glebridge.errors import DataError, GlebridgeWarning, OptionError
from glebridge.learners import predict_with_scores
from glebridge.learners.least_cost.distribution import Distributions, LabelSets
from glebridge.learners.least_cost.rules import best_f, f1_cuts
from glebridge.metrics import log_loss


def counts_of(truth, guess):
    return [int(((truth == t) & (guess == g)).sum()) for t, g in ((1, 1), (0, 1), (1, 0), (0, 0))]


def f1(truth, guess):
    tp, fp, fn, _ = counts_of(truth, guess)
    return 1 - 2 * tp / (2 * tp + fp + fn) if tp + fp + fn else 0


def jaccard(truth, guess):
    tp, fp, fn, _ = counts_of(truth, guess)
    return 1 - tp / (tp + fp + fn) if tp + fp + fn else 0


def hamming(truth, guess):
    return (truth != guess).mean()


def rank(truth, guess):
    pairs = product(guess[truth == 1], guess[truth == 0])
    return sum((a < b) + (a == b) / 2 for a, b in pairs)


def composition(truth, guess):
    return 5 * hamming(truth, guess) + f1(truth, guess)


def subset(truth, guess):
    return float((truth != guess).any())


def lopsided(truth, guess):
    """The first label is dear to miss, and the next two must not be predicted together."""
    return 9 * (truth[0] > guess[0]) + (truth != guess).sum() + 4 * guess[1] * guess[2]


def priced(truth, guess):
    return ((truth > guess) * [8, 1, 1, 3] + (truth < guess) * [1, 1, 5, 0.5]).sum()


NAMED = {each.__name__: each for each in (f1, jaccard, hamming, rank, composition, subset)}


def fitted(n_labels, n_rows=150, n_new=25):
    X, Y = make_problem(n_rows + n_new, n_labels=n_labels, noise=0.8)
    model = LeastCost(n_trees=10, random_state=0)
    return model.fit(X[:n_rows], Y[:n_rows], counts=make_counts(Y[:n_rows])), X[n_rows:]


@pytest.fixture(scope="module")
def few():
    return fitted(4)


@pytest.fixture(scope="module")
def many():
    return fitted(9, n_new=12)


def joints(model, X):
    return [joint for block in model._blocks(X) for joint in block.joints(512)]


def regrets(model, X, predicted, function):
    """How much more each prediction is expected to cost than the best of all label sets."""
    every, known = np.array(list(product([0, 1], repeat=model.n_labels_))), {}
    for joint, guess in zip(joints(model, X), predicted, strict=True):
        for truth in joint.sets:
            if truth.tobytes() not in known:
                known[truth.tobytes()] = [function(truth.astype(int), each) for each in every]
        expected = joint.chances @ np.array([known[truth.tobytes()] for truth in joint.sets])
        yield expected[(every == guess).all(axis=1)][0] - expected.min()


@pytest.mark.parametrize(
    ("cost", "function"),
    [
        *NAMED.items(),
        (lopsided, lopsided),
        (Cost(lopsided), lopsided),
        (Prices([8, 1, 1, 3], [1, 1, 5, 0.5]), priced),
    ],
    ids=[*NAMED, "function", "Cost", "Prices"],
)
def test_with_few_labels_no_set_is_expected_to_cost_less(few, cost, function):
    model, X = few
    assert max(regrets(model, X, model.predict(X, cost=cost), function)) < 1e-9


@pytest.mark.parametrize(
    ("cost", "function", "allowed"),
    [
        ("f1", f1, 1e-9),
        ("composition", composition, 1e-9),
        ("jaccard", jaccard, 0.005),
        (lopsided, lopsided, 0.1),
    ],
    ids=["f1", "composition", "jaccard", "function"],
)
def test_with_more_labels_the_search_comes_close(many, cost, function, allowed):
    model, X = many[0], many[1][:5]
    assert max(regrets(model, X, model.predict(X, cost=cost), function)) < allowed


def test_annotation_f_is_the_best_under_the_mean_costs(few):
    model, X = few
    miss, alarm = model.cuts_.miss, model.cuts_.false_alarm

    def cost(truth, guess):
        costs = np.where(truth, miss, alarm)[None]
        return 1 - evaluate([truth], [guess], costs=costs, metrics="annotation_f")["annotation_f"]

    assert max(regrets(model, X, model.predict(X, cost="annotation_f"), cost)) < 1e-9
    assert miss == pytest.approx(4, abs=0.6)  # the counts are 1 to 7
    by_prices = model.predict(X, cost=Prices(list(miss), list(alarm)))
    assert np.array_equal(model.predict(X, cost="mean_cost"), by_prices)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 20))
def test_a_distribution_has_the_calibrated_chances(seed, n_labels, n_sets):
    rng = np.random.default_rng(seed)
    sets = np.unique(rng.random((n_sets, n_labels)) < 0.3, axis=0)
    chances = rng.beta(0.3, 0.5, (3, n_labels)).clip(1e-9, 1 - 1e-9)
    rows = Distributions(chances, rng.dirichlet(np.ones(len(sets)), 3), LabelSets(sets))
    for joint, wanted in zip(rows.joints(512), chances, strict=True):
        assert joint.chances.min() >= -1e-15
        assert joint.chances.sum() == pytest.approx(1)
        assert joint.chances @ joint.sets == pytest.approx(
            wanted, abs=1e-3 if n_labels > 8 else 1e-9
        )


def test_labels_that_exclude_each_other_are_joined_so():
    X = np.zeros((90, 1))
    Y = np.repeat([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [36, 30, 24], axis=0)
    model = LeastCost(LogisticRegression(), random_state=0).fit(X, Y)
    assert model.predict(X[:1], cost="hamming").tolist() == [[0, 0, 0]]
    assert model.predict(X[:1], cost="subset").sum() == 1  # independent labels would give none


def test_a_rare_label_that_is_dear_to_miss_is_predicted_for_a_function():
    X, Y = make_problem(120, n_labels=10)
    Y[:, 0] = 0
    model = LeastCost(n_trees=0, random_state=0).fit(X, Y)
    rows = X[model.predict_proba(X)[:, 0].argsort()[-3:]]
    assert 1e-6 < model.predict_proba(rows)[:, 0].min() <= 1e-3
    predicted = model.predict(rows, cost=lambda t, g: 1e9 * (t[0] > g[0]) + (t != g).sum())
    assert predicted[:, 0].all()


@pytest.mark.parametrize(
    "cost", [*NAMED, "micro_f1", "macro_f1", "annotation_f", "retrieval_f", lopsided]
)
def test_no_row_depends_on_the_others(many, cost):
    model, X = many
    together = model.predict(X, cost=cost)
    assert np.array_equal(model.predict(X[::-1], cost=cost)[::-1], together)
    assert np.array_equal([model.predict(X[[row]], cost=cost)[0] for row in range(4)], together[:4])


def test_many_rows_are_decided_as_few_are(many, monkeypatch):
    model, X = many
    expected = predict_with_scores(model, X)
    monkeypatch.setattr("glebridge.learners.least_cost.estimator._KEPT_CELLS", 1)
    assert np.array_equal(predict_with_scores(model, X), expected)


def test_the_promised_f_is_that_of_the_best_cut():
    rng = np.random.default_rng(0)
    chances, weights = rng.beta(0.5, 2, (30, 1)), rng.integers(1, 4, 30)

    def promised(cut):
        p, w = chances[:, 0], weights * (chances[:, 0] >= cut)
        return 2 * 3 * w @ p / (3 * w @ p + 2 * w @ (1 - p) + 3 * weights @ p)

    assert best_f(chances, weights, 3, 2) == pytest.approx([max(map(promised, chances[:, 0]))])


@pytest.mark.parametrize("scale", [0.002, 0.05, 1])
def test_at_a_labels_cut_predicting_it_changes_nothing(scale):
    chances = scale * np.random.default_rng(0).beta(0.5, 2, 60)
    (cut,) = f1_cuts(chances[:, None], np.ones(60))
    taken = chances > cut
    hits, mistakes = np.ogrid[:80, :80]
    mass = poisson.pmf(hits, chances @ taken) * poisson.pmf(mistakes, abs(taken - chances).sum())

    def expected(hit, mistake):
        whole = 2 * (hits + hit) + mistakes + mistake
        return (mass * np.where(whole, 2 * (hits + hit) / np.maximum(whole, 1), 1)).sum()

    predicting = cut * expected(1, 0) + (1 - cut) * expected(0, 1)
    assert predicting == pytest.approx(cut * expected(0, 1) + (1 - cut) * expected(0, 0), abs=1e-3)


BASES = {
    "auto": "auto",
    "low-rank": SharedRidge(rank=60),
    "gle": GLE(),
    "one-label": LogisticRegression(),
    "margins": OneVsRestClassifier(LinearSVC()),
    "list": MultiOutputClassifier(KNeighborsClassifier(15)),
    "forest": RandomForestClassifier(20),
    "pipeline": make_pipeline(StandardScaler(), LinearSVC()),
}


@pytest.mark.parametrize("name", BASES)
def test_the_chances_are_calibrated_on_new_rows(name):
    X, Y = make_problem(3300, n_labels=4, noise=0.8)
    model = LeastCost(BASES[name], inner_folds=3, random_state=0).fit(X[:300], Y[:300])
    chances, truth = model.predict_proba(X[300:]), Y[300:]
    for low in (0, 0.25, 0.5, 0.75):
        inside = (chances > low) & (chances <= low + 0.25)
        assert truth[inside].mean() == pytest.approx(chances[inside].mean(), abs=0.07)
    assert log_loss(truth, chances) < 0.8 * log_loss(truth, 0 * chances + Y.mean(axis=0))
    assert np.array_equal(model.predict(X[300:], cost="hamming"), chances > 0.5)
    assert model.decision_function(X[300:]) == pytest.approx(2 * chances - 1)


def test_a_memorising_estimator_is_not_believed():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(200, 3)), rng.integers(2, size=(200, 3))
    model = LeastCost(KNeighborsClassifier(1), random_state=0).fit(X, Y)
    assert model.predict_proba(X) == pytest.approx(0.5, abs=0.2)


def test_named_prices_follow_the_labels_and_the_model_stays_plain(tmp_path):
    X, Y = make_problem(80, n_labels=3)
    data = Dataset.from_arrays(X, Y, label_names=list("abc"))
    model = LeastCost(cost=Prices(miss={"c": 50}), random_state=0).fit(data)
    save_model(tmp_path / "m.model", model)
    model, frame = load_model(tmp_path / "m.model"), data.to_frame()
    shuffled = Dataset.from_frame(frame[frame.columns[::-1]], list("abc"))
    expected = model.predict_proba(data) > [1 / 2, 1 / 2, 1 / 51]
    assert np.array_equal(model.predict(shuffled), expected[:, ::-1])
    model.predict(data, cost="rank")
    assert np.array_equal(model.predict(data), expected)


def test_a_cost_that_cannot_be_served_is_refused():
    X, Y = make_problem(30)
    with pytest.raises(OptionError, match=r"cost must be one of f1, .*nearest name is 'jaccard'"):
        LeastCost(cost="jacard").fit(X, Y)
    with pytest.raises(DataError, match="needs a model that was fitted with tag counts"):
        LeastCost(n_trees=0).fit(X, Y).predict(X, cost="annotation_f")
    with pytest.raises(OptionError, match="estimator must be"):
        LeastCost("svm").fit(X, Y)


@pytest.mark.parametrize("ridge", [SharedRidge(), SharedRidge(rank=20)], ids=["exact", "low-rank"])
def test_the_training_rows_weights_add_up_to_the_estimates(ridge):
    X, Y = make_problem(61, n_labels=4)
    model = LeastCost(ridge, n_trees=0, random_state=0).fit(X[1:], Y[1:], np.arange(60) % 3 + 1)
    weights = model.source_.row_weights(X[:1])
    assert weights @ Y[1:] == pytest.approx(model.source_(X[:1]).tables[0][0], abs=1e-6)


def test_an_explanation(few):
    model, X = few
    found = model.explain(X, 2, cost="jaccard")
    by_label = found.labels.sort_values("label")
    assert by_label.chance.tolist() == pytest.approx(model.predict_proba(X)[2])
    assert by_label.predicted.tolist() == model.predict(X, cost="jaccard")[2].tolist()
    joint, every = joints(model, X)[2], np.array(list(product([0, 1], repeat=4)))
    expected = {
        tuple(np.flatnonzero(guess)): joint.chances @ [jaccard(t, guess) for t in 1 * joint.sets]
        for guess in every
    }
    assert found.sets.labels.tolist() == sorted(expected, key=expected.get)[:4]
    assert found.sets.expected_cost.tolist() == pytest.approx(sorted(expected.values())[:4])
    assert "runners-up, for the cost jaccard" in str(found)
    with pytest.raises(OptionError, match="only 25 rows"):
        model.explain(X, 25)


def test_an_explanation_counts_the_training_rows_as_they_were_given():
    X, Y = make_problem(60, n_labels=3)
    labels = pd.DataFrame(Y, columns=list("abc"), dtype=float)
    labels.iloc[:5] = np.nan
    with pytest.warns(GlebridgeWarning, match="5 of 60"):
        model = LeastCost(unknown_labels="drop", random_state=0).fit(X, labels)
    rows = model.explain(X, 40).training_rows
    assert set(rows.loc[rows.push.abs().groupby(rows.label).idxmax(), "row"]) == {40}
    for label, push, row, its_labels in rows.itertuples(index=False):
        assert its_labels == tuple(labels.columns[Y[row] == 1])
        assert (push > 0) == (label in its_labels)
    assert LeastCost(LogisticRegression()).fit(X, Y).explain(X).training_rows.empty


def test_an_estimator_that_refuses_constant_labels_survives_a_label_of_one_row():
    X, Y = make_problem(60, n_labels=3)
    Y[:, 2] = np.arange(60) == 5
    model = LeastCost(MultiOutputClassifier(LogisticRegression()), random_state=0).fit(X, Y)
    assert model.predict_proba(X).mean(axis=0) == pytest.approx(Y.mean(axis=0), abs=0.05)


def test_a_wrapped_learner_knows_the_names_of_a_frame_of_labels():
    X, Y = make_problem(40, n_labels=3)
    inner = GLE(hierarchy={"c": "a"}, gamma=10)
    model = LeastCost(inner, inner_folds=2).fit(X, pd.DataFrame(Y, columns=list("abc")))
    assert model.source_.estimator.parent_pairs_.tolist() == [[2, 0]]
