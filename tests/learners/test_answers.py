"""What LeastCost tells from its held-out chances: promises, doubts, rows to label and reasons."""

import json
import pickle
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from toy_data import make_problem, make_visits

from glebridge import Dataset, LeastCost, compare, load_model, save_model
from glebridge.errors import DataError, GlebridgeWarning, OptionError
from glebridge.learners.least_cost import estimator as module

X, Y = make_problem(4600, n_labels=4)
NEW, TRUTH = X[600:], Y[600:] == 1
X, Y = X[:600], Y[:600]
TOPICS = {"grain": ["wheat", "barley"], "metal": ["copper", "zinc"], "fuel": ["diesel", "petrol"]}


def quick(estimator="auto", **options):
    return LeastCost(estimator, n_trees=0, random_state=0, **options)


def row_recall(truth, chosen):
    has = truth.any(axis=1)
    return ((truth & (chosen == 1)).sum(axis=1)[has] / truth.sum(axis=1)[has]).mean()


def make_posts(n_rows, seed=0):
    rng, rows = np.random.default_rng(seed), []
    filler = [
        "the",
        "a",
        "price",
        "market",
        "today",
        "rose",
        "fell",
        "traders",
        "said",
        "week",
        "year",
        "north",
        "south",
    ]
    for row in range(n_rows):
        tags = [tag for tag in TOPICS if rng.random() < 0.4] or ["grain"]
        words = [*rng.choice(filler, 6), *(rng.choice(TOPICS[tag]) for tag in tags)]
        rows.append((f"post-{row:04}", " ".join(rng.permutation(words)), tags))
    frame = pd.DataFrame(rows, columns=["id", "body", "topics"])
    return Dataset.from_frame(frame, tags="topics", text_features=["body"])


POSTS = make_posts(150)


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, Y)


@pytest.fixture(scope="module", params=["auto", "linear"])
def tagger(request):
    return quick(request.param).fit(POSTS)


@pytest.mark.parametrize("estimator", ["auto", "linear", LogisticRegression()], ids=str)
@pytest.mark.parametrize("set_aside", [0, 0.5])
def test_promises_are_kept_on_new_rows(estimator, set_aside):
    model = quick(estimator, set_aside=set_aside).fit(X, Y)
    assert row_recall(TRUTH, model.predict(NEW, recall=0.9)) == pytest.approx(0.9, abs=0.035)
    assert 0.9 < row_recall(TRUTH, model.predict(NEW, recall=0.9, confidence=0.99)) < 0.98
    assert TRUTH[model.predict(NEW, precision=0.7) == 1].mean() == pytest.approx(0.7, abs=0.05)
    assert 0.7 < TRUTH[model.predict(NEW, precision=0.7, confidence=0.99) == 1].mean() < 0.9
    chosen = model.predict(NEW, recall=0.8, confidence=0.99, per_label=True)
    assert ((chosen & TRUTH).sum(axis=0) > 0.8 * TRUTH.sum(axis=0)).all()
    as_cost = "recall:0.8,confidence=0.99,per_label=true"
    assert np.array_equal(chosen, model.predict(NEW, cost=as_cost))


def test_a_promise_with_groups_is_for_new_groups():
    features, labels, patients = make_visits(500, seed=0)
    old = patients < 150
    for set_aside in (0, 0.5):
        model = quick(set_aside=set_aside).fit(features[old], labels[old], groups=patients[old])
        assert row_recall(labels[~old], model.predict(features[~old], recall=0.8)) > 0.75
    careless = quick().fit(features[old], labels[old])
    assert row_recall(labels[~old], careless.predict(features[~old], recall=0.8)) < 0.7


@pytest.mark.parametrize("set_aside", [0, 0.5])
@pytest.mark.parametrize(
    "form", [np.array, lambda X: sparse.csr_matrix(np.tile(X, 5) > np.linspace(-1, 1, 30))]
)
def test_many_copies_of_each_row_promise_what_the_rows_do_once(form, set_aside):
    rows, new = np.tile(np.arange(80), 8), form(NEW)
    model = quick(set_aside=set_aside).fit(form(X[rows]), Y[rows])
    assert row_recall(TRUTH, model.predict(new, recall=0.8, confidence=0.95)) > 0.8
    assert len(model.audit())


def test_rows_of_few_values_promise_only_if_new_rows_will_repeat_them():
    rng = np.random.default_rng(0)
    kinds = rng.integers(5, size=(2600, 2))
    features = np.eye(5)[kinds].reshape(-1, 10)
    labels = rng.random((2600, 3)) < rng.beta(0.3, 0.3, (5, 5, 3))[tuple(kinds.T)]
    chosen = quick().fit(features[:600], labels[:600]).predict(features[600:], recall=0.8)
    assert row_recall(labels[600:], chosen) == pytest.approx(0.82, abs=0.05)
    assert labels[600:][chosen == 1].mean() > 0.8
    rows = np.tile(np.arange(40), 8)
    with pytest.raises(DataError, match="copies"):
        quick().fit(X[rows] > 0, Y[rows]).predict(NEW > 0, recall=0.8)
    assert quick().fit(X[rows] > 0, Y[rows], groups=range(320)).predict(NEW > 0, recall=0.8).any()


@pytest.mark.parametrize("options", [{}, {"set_aside": 0.3}, {"estimator": "linear"}], ids=str)
@pytest.mark.parametrize("has_empty_rows", [False, True])
def test_copies_in_other_groups_are_held_out_too(options, has_empty_rows):
    rows, groups = np.r_[:200, :200], np.arange(400) // 2
    features, labels = X[rows], Y[rows]
    if has_empty_rows:
        features, labels = np.r_[features, 0 * X[:200]], np.r_[labels, 0 * Y[:200]]
        groups = np.r_[groups, :200]
    model = quick(**options).fit(features, labels, groups=groups)
    assert row_recall(TRUTH, model.predict(NEW, recall=0.9)) > 0.86
    joined = quick(**options).fit(features, labels, groups=groups % 100)
    np.testing.assert_allclose(model.held_out_proba_, joined.held_out_proba_)


def test_groups_that_copies_chain_together_promise_nothing(tmp_path):
    rows = np.r_[:200, 1:201]
    save_model(
        path := tmp_path / "m.model", quick().fit(X[rows], Y[rows], groups=np.r_[:400] % 200)
    )
    with pytest.raises(DataError, match="another group"):
        load_model(path).predict(NEW, recall=0.9)


@pytest.mark.parametrize("set_aside", [0, 0.4])
def test_tags_that_no_training_row_has_count_as_missed(set_aside, tmp_path):
    frame, labels = pd.DataFrame(np.r_[X, NEW]).add_prefix("x"), np.r_[Y, TRUTH]
    tags = [
        [f"usual{each}" for each in np.flatnonzero(row)] if number % 7 else [f"once{number}"]
        for number, row in enumerate(labels)
    ]
    train = Dataset.from_frame(frame.assign(tags=tags)[:400], tags="tags")
    save_model(path := tmp_path / "m.model", quick(set_aside=set_aside).fit(train))
    model = load_model(path)
    with pytest.raises(DataError, match="at most") as refusal:
        model.predict(frame, recall=0.9, confidence=0.95)
    most = float(re.findall(r"at most ([\d.]+),", str(refusal.value))[0])
    assert 0.65 < most < 6 / 7
    for asked in (0.6, most):
        chosen = model.predict(frame[400:], recall=asked, confidence=0.95) == 1
        found = zip(tags[400:], chosen, strict=True)
        names = np.array(model.label_names_)
        assert np.mean([np.isin(true, names[row]).mean() for true, row in found if true]) > asked


def test_a_promise_follows_the_weights_and_skips_unknown_labels():
    hard = np.arange(len(X)) % 2 == 0
    noisy = np.where(hard[:, None], Y[::-1], Y)
    sizes = [
        quick("linear").fit(X, noisy, np.where(hard, weight, 1)).predict(NEW, recall=0.8).mean()
        for weight in (0.01, 1)
    ]
    assert sizes[0] < 0.7 * sizes[1]
    partly = np.where(np.random.default_rng(0).random(Y.shape) < 0.4, np.nan, Y)
    model = quick().fit(X, partly)
    assert TRUTH[model.predict(NEW, precision=0.8) == 1].mean() == pytest.approx(0.8, abs=0.04)
    assert row_recall(TRUTH, model.predict(NEW, recall=0.9)) == pytest.approx(0.9, abs=0.035)
    listed = model.audit(Y.size)
    assert len(listed) == (~np.isnan(partly)).sum()
    assert np.array_equal(partly[listed.row, listed.label], listed.given)


@pytest.mark.parametrize("measure", ["recall", "precision"])
def test_a_hierarchy_takes_nothing_from_a_promise_for_each_label(measure):
    labels, truth = (np.c_[each[:, :3].any(axis=1), each[:, 0]] for each in (Y, TRUTH))
    model = quick(hierarchy={1: 0}).fit(X, labels)
    chosen = model.predict(NEW, **{measure: 0.7}, confidence=0.95, per_label=True) == 1
    assert (chosen[:, 0] >= chosen[:, 1]).all()
    whole = truth if measure == "recall" else chosen
    assert ((chosen & truth).sum(axis=0) >= 0.7 * whole.sum(axis=0)).all()
    assert (model.held_out_proba_[:, 0] >= model.held_out_proba_[:, 1]).all()


def test_a_label_with_too_few_rows_is_named_each_time():
    labels = pd.DataFrame({"usual": Y[:, 0], "scarce": np.arange(len(Y)) < 8})
    model = quick().fit(X, labels)
    for measure, value in [("recall", 1), ("recall", 1), ("precision", 0)]:
        with pytest.warns(GlebridgeWarning, match=r"9 .*: 'scarce'$"):
            chosen = model.predict(NEW, **{measure: 0.9}, per_label=True)
        assert (chosen[:, 1] == value).all()
        assert 0 < chosen[:, 0].mean() < 1


@pytest.mark.parametrize(
    ("asked", "fact"),
    [
        ({"recall": 1.2}, "1.2"),
        ({"recall": "0.9"}, "recall"),
        ({"precision": np.nan}, "precision"),
        ({"recall": 0.9, "confidence": 95}, "95"),
        ({"recall": 0.9, "precision": 0.9}, "one of"),
        ({"recall": 0.9, "cost": "f1"}, "one of"),
        ({"confidence": 0.9}, "recall"),
        ({"recall": 0.9999}, "9999 held-out"),
        ({"precision": 0.999}, "no cut"),
    ],
)
def test_a_bad_request_is_refused(model, asked, fact):
    with pytest.raises((OptionError, DataError), match=fact):
        model.predict(NEW, **asked)


def test_a_model_from_before_says_to_fit_it_again():
    old = load_model(Path(__file__).parents[1] / "stored_models" / "2" / "least-cost.model")
    for ask in (old.audit, lambda: old.held_out_proba_, lambda: old.predict(X, recall=0.9)):
        with pytest.raises(DataError, match="fit it again"):
            ask()
    assert len(old.explain(X).features)


def test_rows_set_aside_leave_no_trace_in_the_model():
    model = quick(set_aside=0.3).fit(POSTS)
    learned = np.isin(np.arange(len(POSTS)), model.training_positions_)
    assert learned.sum() == 105
    alone = quick().fit(POSTS[learned])
    np.testing.assert_allclose(model.predict_proba(POSTS), alone.predict_proba(POSTS))
    held_out = model.held_out_proba_
    np.testing.assert_allclose(held_out[~learned], alone.predict_proba(POSTS[~learned]), atol=1e-6)
    np.testing.assert_allclose(held_out[learned], alone.held_out_proba_)
    with pytest.raises(DataError, match="99 held-out"):  # which all 150 rows would be enough for
        model.predict(POSTS, recall=0.99)
    with pytest.raises(OptionError, match="set_aside"):
        quick(set_aside=30).fit(POSTS)


@pytest.mark.parametrize("estimator", ["auto", "linear"])
@pytest.mark.parametrize("grouped", [False, True])
def test_held_out_chances_are_in_the_order_given(estimator, grouped):
    rows = np.random.default_rng(0).permutation(np.r_[:200, :100, :30])
    labels, weights = Y[rows].astype(float), np.ones(len(rows))
    weights[[3, -1]], labels[5] = 0, np.nan
    model = quick(estimator).fit(X[rows], labels, weights, groups=rows // 2 if grouped else None)
    held_out, unused = model.held_out_proba_, [3, 5, -1]
    np.testing.assert_allclose(held_out[unused], model.predict_proba(X[rows[unused]]), atol=1e-6)
    assert abs(held_out - model.predict_proba(X[rows])).max(axis=1).mean() < 0.15
    used = pd.DataFrame(held_out, rows).iloc[np.delete(np.arange(len(rows)), unused)]
    assert used.groupby(level=0).std().max().max() < 1e-6
    assert not model.audit(Y.size).row.isin([3, 5, len(rows) - 1]).any()


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("cells", [0, 10**6])
def test_every_row_is_held_out_beyond_the_rows_that_calibrate(monkeypatch, form, cells):
    monkeypatch.setattr(module, "KERNEL_ROWS", 200)
    monkeypatch.setattr(module, "_HELD_OUT_CELLS", cells)
    features = X if form is np.array else form(np.c_[X, np.zeros((len(X), 70))])
    chance = np.random.default_rng(0).integers(2, size=len(X))
    held_out = quick().fit(features, np.c_[Y, chance]).held_out_proba_
    assert roc_auc_score(Y, held_out[:, :4]) > 0.92
    assert roc_auc_score(chance, held_out[:, 4]) < 0.57
    assert held_out[:, :4].mean() == pytest.approx(Y.mean(), abs=0.03)


@pytest.mark.parametrize("estimator", ["auto", "linear"])
def test_audit_finds_wrong_labels_although_their_rows_repeat(estimator):
    labels = POSTS.Y.copy()
    labels[[7, 40], [0, 2]] = 1 - labels[[7, 40], [0, 2]]
    rows = np.r_[:150, 7, 7]
    found = quick(estimator).fit(POSTS.with_labels(labels)[rows]).audit()
    assert list(found) == ["row", "label", "given", "chance", "id", "text"]
    assert set(found.row[:4]) == {7, 40, 150, 151}
    entry = found.set_index("row").loc[40]
    assert (entry.label, entry.given) == (POSTS.label_names[2], labels[40, 2])
    assert (entry.id, entry.text) == ("post-0040", POSTS.text["body"][40])
    doubt = abs(found.given - found.chance)
    assert doubt.is_monotonic_decreasing
    assert doubt.min() > 0.5


def test_a_frames_index_names_its_rows():
    frame = pd.DataFrame(X[:80], index=[f"r{row}" for row in range(80)])
    found = quick().fit(frame, Y[:80]).audit(5)
    assert list(found.id) == [f"r{row}" for row in found.row]


def test_suggested_rows_are_uncertain_and_no_near_copies(model):
    pool = np.repeat(NEW[:300], 10, axis=0) + np.random.default_rng(0).normal(0, 0.02, (3000, 6))
    rows = model.suggest(pool, 30)
    assert len(set(rows // 10)) == 30
    margins = abs(model.predict_proba(pool) - 0.5).mean(axis=1)
    assert margins[rows].mean() < np.quantile(margins, 0.25)
    assert sorted(model.suggest(np.zeros((4, 6)), 9)) == [0, 1, 2, 3]


def test_top_features_are_the_words_of_the_topic(tagger):
    for label, words in TOPICS.items():
        assert set(tagger.top_features(label, 2).index) == set(words)
    every = tagger.top_features("fuel", None)
    assert every.is_monotonic_decreasing
    assert every.iloc[-1] < 0
    with pytest.raises(OptionError, match="'grain'"):
        tagger.top_features("grains")


@pytest.mark.parametrize("estimator", ["auto", "linear"])
def test_top_features_do_not_depend_on_units(estimator):
    frame = pd.DataFrame(X * [1000, 1, 0.001, 1, 1, 1], columns=list("abcdef"))
    model = quick(estimator).fit(frame, np.c_[X[:, 0] - X[:, 1] > 0, X[:, 2] > 0])
    assert list(model.top_features(0, None).index[[0, -1]]) == ["a", "b"]
    assert model.top_features(1).index[0] == "c"


def test_a_words_push_is_the_chance_lost_without_it(tagger):
    found = tagger.explain(["Copper rose today, said copper traders"], label="metal")
    first, column = found.features.iloc[0], POSTS.label_names.index("metal")
    chances = tagger.predict_proba(
        ["Copper rose today, said copper traders", "rose today, said traders"]
    )[:, column]
    assert (first.feature, first.push) == ("copper", pytest.approx(chances[0] - chances[1]))
    assert set(found.features.label) == {"metal"}
    for _, row in found.training_rows.iterrows():
        assert (row.id, row.text) == (POSTS.text["id"][row.row], POSTS.text["body"][row.row])
    assert len(found.training_rows) or tagger.estimator == "linear"
    assert len(tagger.explain([""]).features) == 0


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_a_features_push_is_the_chance_lost_at_its_usual_value(form):
    features = X if form is np.array else np.c_[X, np.zeros((len(X), 70))]
    model = quick().fit(form(features), Y)
    pushes = model.explain(form(features), 3, top=1).features
    assert len(pushes) >= 4
    for push in pushes.itertuples():
        rows = features[[3, 3]]
        rows[1, push.feature] = X[:, push.feature].mean()
        chances = model.predict_proba(form(rows))[:, push.label]
        assert push.push == pytest.approx(chances[0] - chances[1], abs=1e-5)


def test_a_missed_label_is_shown_with_its_reasons():
    features, labels = make_problem(200, n_labels=12)
    model = quick().fit(features, labels)
    last = model.predict_proba(features[:1]).argmin()
    for table in model.explain(features, label=last).tables().values():
        assert "label" not in table or str(last) in set(table.label)


def test_only_a_kernels_file_tells_of_its_rows(tagger, tmp_path):
    save_model(path := tmp_path / "m.model", tagger)
    loaded, new = load_model(path), make_posts(40, seed=1)
    assert np.array_equal(loaded.predict(new, recall=0.95), tagger.predict(new, recall=0.95))
    pd.testing.assert_series_equal(loaded.top_features("fuel"), tagger.top_features("fuel"))
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["kind"] == "plain"
        content = b"".join(map(archive.read, archive.namelist()))
        arrays = [np.load(archive.open(name)) for name in archive.namelist()[1:]]
    traces = [
        text.encode(encoding) in content
        for text in (POSTS.text["id"][9], POSTS.text["body"][9])
        for encoding in ("utf-8", "utf-32-le")
    ]
    if tagger.estimator == "auto":
        assert sum(traces) == 2
        pd.testing.assert_frame_equal(loaded.audit(9), tagger.audit(9))
        return
    assert not any(traces)
    assert b'"csr"' not in content
    assert not any(len(POSTS) in each.shape for each in arrays)
    with pytest.raises(DataError, match="fit it again"):
        loaded.audit()


def test_a_linear_models_pickle_has_no_id_or_text():
    model = quick("linear").fit(POSTS)
    content = pickle.dumps(model)
    for text in (POSTS.text["id"][9], POSTS.text["body"][9]):
        assert not any(text.encode(each) in content for each in ("utf-8", "utf-32-le"))
    loaded = pickle.loads(content)
    assert np.array_equal(loaded.predict(POSTS, recall=0.9), model.predict(POSTS, recall=0.9))
    with pytest.raises(DataError, match="fit it again"):
        loaded.audit()
    assert len(model.audit(2)) == 2


def test_a_linear_models_file_has_no_value_of_a_dense_row(tmp_path):
    save_model(path := tmp_path / "m.model", quick("linear").fit(X, Y))
    with zipfile.ZipFile(path) as archive:
        values = np.concatenate([np.load(archive.open(n)).ravel() for n in archive.namelist()[1:]])
    assert not np.isin(X, values).all(axis=1).any()


def test_a_promise_is_a_cost_in_a_study(fits_here):
    data = replace(Dataset.from_arrays(X, Y), name="toy")[Y.any(axis=1)]
    method = "least-cost n_trees=0 cost=recall:0.7"
    results = compare([data], [method], folds=2, metrics=["example_recall"])
    assert results.to_frame().value.mean() == pytest.approx(0.7, abs=0.04)
