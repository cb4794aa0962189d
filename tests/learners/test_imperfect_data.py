"""Unknown labels, repeated rows, noise, sparse files, hierarchies and rare labels."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from toy_data import make_counts, make_problem, quick_method

from glebridge import (
    CLEMS,
    GLE,
    CostSensitiveGLE,
    Dataset,
    GlebridgeWarning,
    LeastCost,
    MultiLabelLearner,
    Prices,
    SharedRidge,
    evaluate,
    load_model,
    read_data,
    save_model,
)
from glebridge._arrays import repeat_groups, row_groups
from glebridge.errors import OptionError
from glebridge.learners import TrainingSet
from glebridge.learners.clems.forest import grow_forest
from glebridge.learners.rivals import BinaryRelevance, KernelBinaryRelevance
from glebridge.learners.thresholds import CutSearch
from glebridge.learners.training import split_folds
from glebridge.learners.unknown import LabelRidge
from glebridge.methods import METHODS
from glebridge.metrics import macro_f1

ALL_X, ALL_Y = make_problem(700, n_labels=4)
X, Y, NEW, TRUTH = ALL_X[:200], ALL_Y[:200], ALL_X[200:], ALL_Y[200:]
ON_THE_KERNEL = ["gle", "cs-gle", "rakel", "clems", "br-kernel", "least-cost"]
FIXED = {"kernel": "rbf", "scaling": "none", "width": 1, "alpha": 0.3}


def dataset(X, Y, **extras):
    return Dataset.from_arrays(X, Y, counts=make_counts(np.nan_to_num(Y)), **extras)


def hidden(Y, shares, seed=0):
    return np.where(np.random.default_rng(seed).random(Y.shape) < shares, np.nan, Y)


def outputs(model, rows=NEW[:60]):
    return np.hstack([model.predict(rows), model.decision_function(rows)])


def rows_with(labels, features=X[:60], weights=None):
    weights = np.ones(len(labels)) if weights is None else weights
    known, groups = ~np.isnan(labels), repeat_groups(features)
    return TrainingSet(features, labels == 1, weights, known=known, groups=groups)


def test_with_unknown_labels_each_label_gets_the_ridge_of_its_known_rows():
    labels, weights = hidden(Y[:80], [0, 0.3, 0.6, 0.85]), np.arange(80) % 3 + 1.0
    model = KernelBinaryRelevance(SharedRidge(**FIXED), unknown_labels="skip")
    ridge = model.fit(X[:80], labels, weights).model_
    for label, column in enumerate(labels.T):
        known = ~np.isnan(column)
        plain = KernelRidge(alpha=0.3, kernel="precomputed")
        plain.fit(ridge.kernel(X[:80][known], X[:80][known]), column[known], ridge.weights[known])
        expected = 2 * plain.predict(ridge.kernel(NEW, X[:80][known])) - 1
        assert model.decision_function(NEW)[:, label] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("rank", ["auto", 25])
def test_no_label_leaks_into_its_own_rows_held_out_scores(rank):
    labels, features = hidden(Y[:60], 0.4), np.r_[X[:58], X[:2]]

    def held_out(labels):
        ridge = SharedRidge(**FIXED, rank=rank)
        fitted = LabelRidge(ridge, rows_with(labels, features), np.random.default_rng(0))
        table = np.empty(labels.shape)
        for places, filled, found in fitted.solve(lambda f: f.label_sets()[1], np.arange(60)):
            sets = filled.label_sets()[0]
            table[places] = found.T @ np.vstack([sets, np.eye(4)])
        return table

    flipped = labels.copy()
    flipped[[0, 58]] = 1 - labels[[0, 58]]  # a row and its twin
    before, after = held_out(labels), held_out(flipped)
    assert after[[0, 58]] == pytest.approx(before[[0, 58]], abs=1e-9)
    assert np.abs(after - before).max() > 0.05


@pytest.mark.parametrize("rank", ["auto", 15])
def test_equal_rows_are_left_out_together_as_real_refits_would(rank):
    features, weights = np.r_[X[:30], X[:8], X[:3]], np.arange(41) % 3 + 1.0
    model = SharedRidge(**FIXED, rank=rank, random_state=0).fit(features, Y[:41], weights)
    ridge, groups = model.model_, row_groups(features)
    refits = []
    for row in range(41):
        rest = replace(ridge, weights=np.where(groups == groups[row], 1e-12, ridge.weights))
        if rank != "auto":
            rest.centres = ridge.centres[groups[ridge.centres] != groups[row]]
        rest.solve()
        refits.append(rest.predict(features[[row]])[0])
    assert model.leave_one_out_ == pytest.approx(np.array(refits), abs=1e-5)
    by_inverse = ridge.inverse().left_out(1.0 * Y[:41], np.arange(41), groups).T
    assert by_inverse == pytest.approx(np.array(refits), abs=1e-5)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_learns_from_the_known_entries(name):
    """Half of the labels are mostly unknown, and no row is whole."""
    labels = hidden(Y, [0.7, 0.1, 0.7, 0.1])
    labels[np.arange(200), np.arange(200) % 4] = np.nan
    model = quick_method(name).fit(dataset(X, labels))
    chances = model.predict_proba(NEW)
    if name in ("all-labels", "frequent-set"):
        assert chances[0] == pytest.approx(np.nanmean(labels, axis=0))
        return
    assert evaluate(TRUTH, None, chances, metrics="macro_auc")["macro_auc"] > 0.8
    absent = clone(model).set_params(unknown_labels="absent").fit(dataset(X, labels))
    f1 = [macro_f1(TRUTH[:, ::2], each.predict(NEW)[:, ::2]) for each in (model, absent)]
    assert f1[0] > f1[1]


def test_least_cost_stays_calibrated_and_is_stored_whole(tmp_path):
    model = LeastCost(random_state=0).fit(X, hidden(Y, [0.7, 0.1, 0.7, 0.1]))
    assert model.predict_proba(NEW).mean(axis=0) == pytest.approx(TRUTH.mean(axis=0), abs=0.08)
    wrapped = LeastCost(LogisticRegression(), random_state=0).fit(X, hidden(Y, 0.4))
    assert wrapped.predict_proba(NEW).mean(axis=0) == pytest.approx(TRUTH.mean(axis=0), abs=0.08)
    for each in (model, GLE(unknown_labels="skip").fit(X, hidden(Y, 0.4))):
        save_model(tmp_path / "m.model", each)
        assert outputs(load_model(tmp_path / "m.model")) == pytest.approx(outputs(each), abs=1e-8)
    assert not model.explain(NEW).training_rows.empty


def test_binary_relevance_fits_each_label_on_its_known_rows():
    labels = hidden(Y, 0.4)
    model = BinaryRelevance(LogisticRegression(), unknown_labels="skip").fit(X, labels)
    known = ~np.isnan(labels[:, 2])
    expected = LogisticRegression().fit(X[known], Y[known, 2]).predict_proba(NEW)[:, 1]
    assert model.predict_proba(NEW)[:, 2] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("scoring", ["example_f1", "macro_f1", "hamming_loss"])
def test_a_threshold_is_tuned_on_known_entries_only(scoring):
    labels, scores = hidden(Y[:60], 0.3), np.tanh(Y[:60] + X[:60, :4])
    labels[np.isnan(labels).all(axis=1)] = 0
    data = rows_with(labels)
    best = CutSearch.from_options(scoring, "auto", False, data).best(scores, data)
    for threshold, value in list(zip(best.thresholds, best.curve, strict=True))[::20]:
        found = evaluate(labels, scores > threshold, metrics=scoring, unknown_labels="skip")
        assert value == pytest.approx(found[scoring])


def test_the_messages_about_unknown_labels():
    with pytest.warns(GlebridgeWarning, match="unknown_labels='skip'"):
        GLE(unknown_labels="drop").fit(X[:60], hidden(Y[:60], 0.1))
    with pytest.warns(GlebridgeWarning, match="no training row says anything of the label '3'"):
        model = GLE(unknown_labels="skip").fit(X[:60], hidden(Y[:60], [0, 0.2, 0, 1]))
    assert not model.predict(NEW)[:, 3].any()


def test_a_learner_that_needs_whole_rows_gets_the_unknown_entries_filled_in():
    class Whole(MultiLabelLearner):
        _scores = None

        def _fit(self, data, rng):
            self.data_ = data

    labels = hidden(Y, [0.5, 0.5, 0.5, 0])
    data, unknown = Whole(random_state=0).fit(dataset(X, labels)).data_, np.isnan(labels)
    assert data.known is None
    assert np.array_equal(data.Y[~unknown], Y[~unknown])
    assert (data.Y == Y)[unknown].mean() > 0.68
    assert np.array_equal(data.counts > 0, data.Y)


def test_one_unknown_label_does_not_cost_its_row(shared):
    train, test = (read_data(shared / f"data/medical/medical-{n}.arff") for n in ("train", "test"))
    model = GLE(random_state=0).fit(train.with_labels(hidden(train.Y, 0.05)))
    assert model.n_training_rows_ == len(train)
    assert evaluate(test.Y, model.predict(test))["example_f1"] > 0.79


@pytest.mark.parametrize("name", [*ON_THE_KERNEL, "lp", "plst"])
def test_a_row_given_twice_is_a_row_of_weight_two(name):
    data, times = dataset(X[:80], Y[:80]), np.arange(80) % 3 + 1
    repeated = quick_method(name).fit(data[np.repeat(np.arange(80), times)])
    weighted = quick_method(name).fit(data, sample_weight=times)
    assert outputs(repeated) == pytest.approx(outputs(weighted), abs=1e-9)
    assert repeated.n_training_rows_ == times.sum()


def test_no_fold_or_bag_splits_equal_rows():
    features, labels = np.r_[X[:40], X[:40]], np.r_[Y[:40], 1 - Y[:40]]
    data, rng = rows_with(1.0 * labels, features), np.random.default_rng(0)
    for train, test in split_folds(data.row_groups, 3, rng):
        assert set(train % 40).isdisjoint(test % 40)
    _, weights = grow_forest(data, 1.0 * labels, np.arange(80), n_trees=8, n_jobs=None, rng=rng)
    assert weights.sum() > 40
    assert not weights[np.arange(80), (np.arange(80) + 40) % 80].any()


def test_features_with_few_values_are_learned_from_their_repeats():
    """Without its equals a row could not be predicted at all: the labels are parities."""
    features = np.random.default_rng(0).integers(2, size=(300, 3))
    labels = np.c_[features.sum(axis=1) % 2, features[:, 0] ^ features[:, 1]]
    for name in ("gle", "least-cost"):
        assert np.array_equal(quick_method(name).fit(features, labels).predict(features), labels)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("filled", [0.06, 0.8])
def test_dense_and_sparse_rows_give_the_same_model(name, filled):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(70, 40)) * (rng.random((70, 40)) < filled)
    dense, packed = (
        outputs(quick_method(name).fit(dataset(form(features[:50]), Y[:50, :3])), form(features))
        for form in (np.array, sparse.csr_matrix)
    )
    assert np.array_equal(dense, packed)


@pytest.mark.parametrize("kind", [GLE, LeastCost, KernelBinaryRelevance])
def test_feature_weights_find_the_features_among_noise(kind, tmp_path):
    noisy = np.c_[ALL_X, np.random.default_rng(1).normal(size=(700, 150))]
    models = [kind(SharedRidge(feature_weights=on), random_state=0) for on in (False, True)]
    plain, weighted = (each.fit(noisy[:200], Y).decision_function(noisy[200:]) for each in models)
    gain = [evaluate(TRUTH, None, s, metrics="macro_auc")["macro_auc"] for s in (plain, weighted)]
    assert gain[1] > gain[0] + 0.02
    assert models[1].feature_importances_.sum() == pytest.approx(1)
    assert models[1].feature_importances_[:6].sum() > 0.6
    assert not hasattr(models[0], "feature_importances_")
    save_model(tmp_path / "m.model", models[1])
    assert load_model(tmp_path / "m.model").decision_function(noisy[200:]) == pytest.approx(
        weighted
    )


def test_weights_that_do_not_prove_themselves_are_not_used():
    """The second label needs two features that each say nothing alone."""
    features = np.random.default_rng(0).normal(size=(400, 3))
    labels = np.c_[features[:, 0] > 0, features[:, 1] * features[:, 2] > 0]
    model = SharedRidge(feature_weights=True, random_state=0).fit(features, labels)
    assert model.feature_importances_ == pytest.approx(1 / 3)


def nested(rows):
    labels = ALL_Y[rows].copy()
    labels[:, 0] |= labels[:, 1] | labels[:, 2]
    labels[:, 1] |= labels[:, 2]
    data = dataset(ALL_X[rows], labels[:, ::-1], label_names=["other", "oak", "tree", "plant"])
    parents = (("oak", "tree"), ("tree", "plant"))
    return replace(data, header=replace(data.header, label_parents=parents))


@pytest.mark.parametrize("name", ON_THE_KERNEL)
def test_no_label_stands_above_its_parent(name, tmp_path):
    train, test = nested(slice(80)), nested(slice(80, None))
    save_model(tmp_path / "m.model", quick_method(name).fit(train))
    model = load_model(tmp_path / "m.model")
    for table in (model.predict(test), model.decision_function(test), model.predict_proba(test)):
        assert (np.diff(table[:, 1:]) >= 0).all()
    assert model.predict(test)[:, 1].any()
    by_position = clone(model).set_params(hierarchy={1: 2, 2: 3})
    by_position.fit(dataset(train.X, train.Y).with_counts(train.counts))
    assert np.array_equal(by_position.predict(test.X), model.predict(test))


@pytest.mark.parametrize("name", sorted(set(METHODS) - set(ON_THE_KERNEL)))
def test_no_rival_predicts_a_label_without_its_parent(name):
    predicted = quick_method(name).fit(nested(slice(80))).predict(nested(slice(80, None)))
    assert (np.diff(predicted[:, 1:]) >= 0).all()


def test_a_hierarchy_holds_unless_it_is_turned_off_or_the_training_rows_break_it():
    train, test = nested(slice(80)), nested(slice(80, None))

    def orphans(data, **options):
        predicted = KernelBinaryRelevance(threshold=-0.9, **options).fit(data).predict(test)
        return (np.diff(predicted[:, 1:]) < 0).any(axis=0).tolist()

    assert orphans(train) == [False, False]
    assert orphans(train, hierarchy=False) == [True, True]
    broken = train.with_labels(np.vstack([[0, 1, 0, 1], train.Y[1:]])).with_counts(None)
    assert orphans(broken) == [True, False]
    assert orphans(broken, hierarchy=True) == [False, False]
    with pytest.raises(OptionError, match="needs a Dataset whose labels are nested"):
        CLEMS(hierarchy=True).fit(X, Y)
    tuned = GLE(scoring="hierarchical_f", hierarchy=True, gamma=100).fit(train)
    assert tuned.threshold_curve_["score"].max() > 0.6


@pytest.mark.parametrize("kind", [GLE, KernelBinaryRelevance])
def test_a_threshold_for_each_label_finds_the_rare_ones(kind):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2400, 4))
    labels = features + rng.normal(size=(2400, 4)) > [-0.5, 0, 2.3, 2.6]
    shared, own = (
        kind(threshold=each, random_state=0).fit(features[:600], labels[:600])
        for each in ("auto", "per_label")
    )
    assert own.threshold_[2:].max() < own.threshold_[:2].min()
    scores = own.decision_function(features[600:])
    assert np.array_equal(own.predict(features[600:]), scores > own.threshold_)
    f1 = [evaluate(labels[600:], m.predict(features[600:]))["macro_f1"] for m in (shared, own)]
    assert f1[1] > f1[0] + 0.03


def test_each_labels_threshold_follows_its_own_prices():

    model = KernelBinaryRelevance(threshold="per_label", scoring=Prices([9, 1, 1, 1], [1, 9, 1, 1]))
    thresholds = model.fit(ALL_X, ALL_Y).threshold_
    assert thresholds[0] < thresholds[2] - 0.2 < thresholds[1] - 0.4


def test_an_unknown_label_is_no_negative_in_the_costs():
    labels = hidden(Y, 0.5)
    labels[np.isnan(labels).all(axis=1)] = 0
    counts = make_counts(np.nan_to_num(labels))
    balanced = counts[labels == 1].sum() / (labels == 0).sum()
    model = LeastCost(n_trees=0).fit(X, labels, counts=counts)
    assert model.cuts_.false_alarm == pytest.approx(balanced)
    costs = np.where(np.isnan(labels), 100, 1 + 2 * labels)
    tilted = CostSensitiveGLE(cost_power=1, gamma=10, unknown_labels="skip")
    assert tilted.fit(X, labels, costs=costs).label_odds_ == pytest.approx(3)


def test_a_wrapped_learner_gets_costs_that_fit_the_drawn_labels():
    labels = hidden(Y, 0.4)
    model = LeastCost(CostSensitiveGLE(cost_power=1, gamma=10), inner_folds=2, random_state=0)
    assert macro_f1(TRUTH, model.fit(dataset(X, labels)).predict(NEW)) > 0.6
    model.fit(X, labels, costs=Prices(miss=4))
    assert model.source_.estimator.label_odds_ == pytest.approx(4)


def test_a_label_known_in_one_row_is_not_certain():
    labels = 1.0 * Y[:60]
    labels[:, 2:], labels[0, 2:] = np.nan, [0, 1]
    chances = LeastCost(n_trees=0, random_state=0).fit(X[:60], labels).predict_proba(NEW)
    assert chances[:, 2].mean() > 0.1
    assert chances[:, 3].mean() < 0.9


def test_an_explanation_keeps_to_the_hierarchy():
    model = LeastCost(n_trees=0, hierarchy={0: 1}, random_state=0).fit(X[:80], Y[:80])
    for row in np.argsort(TRUTH[:, 1] - 1.0 * TRUTH[:, 0], kind="stable")[:6]:
        found = model.explain(NEW, int(row))
        labels = found.labels.sort_values("label")
        assert np.array_equal(labels.predicted, model.predict(NEW[[row]])[0])
        assert labels.chance.tolist() == pytest.approx(model.predict_proba(NEW[[row]])[0])
        assert all(1 in each for each in found.sets.labels if 0 in each)


def test_a_users_own_option_named_hierarchy_is_left_alone():
    class Own(MultiLabelLearner):
        def __init__(self, hierarchy=None):
            self.hierarchy = hierarchy

        def _fit(self, data, rng):
            pass

        def _scores(self, X):
            return X[:, :4]

    for option in (None, "balanced", {0: 1}):
        assert np.array_equal(Own(option).fit(X, Y).decision_function(NEW), NEW[:, :4])
