import os
import re
import threading
from dataclasses import replace
from functools import partial

import ipywidgets as w
import numpy as np
import psutil
import pytest
from experiments.support import wait_until
from sklearn.linear_model import LogisticRegression
from toy_data import make_problem, make_visits
from widgets.driving import (
    button,
    choices,
    field,
    fill,
    markup_of,
    messages,
    pasted,
    pictures,
    press,
    saved,
    settled,
    text_of,
    visible,
)

from glebridge import CLEMS, GLE, CostSensitiveGLE, Dataset, LeastCost, Prices, evaluate, write_arff
from glebridge.errors import GlebridgeError
from glebridge.experiments import DataSpec, call_in_worker
from glebridge.metrics import METRICS
from glebridge.widgets import DataView, InsideCLEMS, InsideGLE, InsideLeastCost, inside_views
from glebridge.widgets.state import price_probe, sliding
from glebridge.widgets.state.gle_probe import GLEProbe, Setting
from glebridge.widgets.state.price_probe import PriceProbe

NAMES = ["<b>bold</b>", r"$\frac{$", "_under", "plain"]


@pytest.fixture(scope="module")
def data():
    X, Y = make_problem(n_rows=45, n_labels=4, seed=0)
    return Dataset.from_arrays(X, Y, label_names=NAMES, name=r"<u>$\oops$")


@pytest.fixture(autouse=True)
def in_this_process(request, monkeypatch):
    """A worker takes seconds to start, so only the tests that are about it get one."""
    if "worker" not in request.node.name:
        monkeypatch.setattr(inside_views, "call_in_worker", lambda function, _: function())


def start(view):
    visible(view, w.Button)[0].click()
    return view


def started(view):
    return settled(start(view))


def is_shown(view):
    return bool(pictures(view))


@pytest.mark.parametrize("kind", [InsideGLE, InsideCLEMS, InsideLeastCost])
def test_nothing_is_read_before_the_click_and_errors_are_in_words(kind, tmp_path, data):
    view = kind()
    assert "Choose a dataset first" in text_of(view)
    view.show(tmp_path / "absent.arff")
    assert not messages(view)
    assert "absent.arff" in messages(started(view))
    assert (is_shown(view), button(view, "Stop").disabled) == (False, True)
    assert "'gle'" in messages(kind(data, "gle"))
    assert "ndarray" in messages(kind(data.X))


@pytest.mark.parametrize("kind", [InsideGLE, InsideLeastCost])
def test_the_held_out_figures_are_of_whole_groups(kind):
    X, Y, patients = make_visits(60, seed=0)

    def f1(groups):
        view = started(kind(DataSpec(Dataset.from_arrays(X, Y), groups=groups)))
        return float(re.search(rf"{METRICS['example_f1'].title} (\d\.\d+)", text_of(view))[1])

    assert f1(patients) < 0.7 < 0.8 < f1(None)


def test_sliders_update_the_view_without_a_fit(data, monkeypatch):
    view = started(InsideGLE(data, GLE(labelset_size=2)))
    before, text = pictures(view), text_of(view)
    assert "<b>bold</b>" in text
    assert "<u>" not in markup_of(view)
    monkeypatch.delattr(GLE, "_fit_members")
    gamma, nu, threshold = visible(view, w.SelectionSlider)
    gamma.value, nu.value, threshold.value = 0.2, 50.0, 0.9
    assert all(each in text_of(view) for each in ["gamma=0.2", "nu=50.0", "threshold=0.9"])
    moved = pictures(view)
    assert [svg != before[name] for name, svg in moved.items()] == [True, True]
    assert rb"&lt;u&gt;$\oops$" in saved(view, "SVG")[1]
    assert saved(view, "PDF", 1)[1].startswith(b"%PDF")
    threshold.value = 0.5
    assert [svg != moved[name] for name, svg in pictures(view).items()] == [True, False]
    settled(press(view, "Back to the fit"))
    button(view, "Stop").click()  # as one that arrives just after the fit has ended
    assert (pictures(view), text_of(view)) == (before, text)
    view.show(data[:30])
    assert not is_shown(view)


def test_a_file_brings_its_tag_counts(samples, data):
    view = started(InsideGLE(samples / "digits-test.arff", CostSensitiveGLE(n_labelsets=8)))
    assert "Cost-sensitive annotation F" in text_of(view)
    view.show(data, CostSensitiveGLE())
    assert "“Tag counts”" in messages(started(view))


def test_clems_draws_the_users_cost_beside_another(data):
    def misses(truth, prediction):
        return 3 * (truth > prediction).sum() + (truth < prediction).sum()

    view = started(InsideCLEMS(data, CLEMS(misses)))
    fill(view, "Cost on the right", "Hamming loss")
    fill(view, "Mark sets with the label", NAMES[1])
    (picture,) = pictures(view).values()
    for text in ["Your cost (misses)", "Hamming loss", "Two dimensions keep", r"without $\frac{$"]:
        assert text in picture
    assert "&lt;b&gt;bold" in markup_of(view)
    assert is_shown(view)


@pytest.mark.parametrize(("action", "words"), [("stop", "Stopped"), ("show", "was given up")])
def test_a_fit_that_no_worker_can_take_is_given_up_at_once(action, words, data):
    entered, released = threading.Event(), threading.Event()

    def slow(truth, prediction):
        entered.set()
        released.wait(120)
        return (truth != prediction).sum()

    view = start(InsideCLEMS(data, CLEMS(slow)))
    assert entered.wait(120)
    assert "gb-busy" in markup_of(view)
    if action == "stop":
        press(view, "Stop")
    else:
        view.show(data[:30])
    view.wait(60)
    released.set()
    assert (is_shown(view), button(view, "Embed the label sets").disabled) == (False, False)
    assert (messages(view), words in messages(view, "note")) == ("", True)


def test_stop_ends_a_worker_that_never_yields_and_the_next_fit_is_not_held_up(data, tmp_path):
    def endless(truth, prediction):
        (tmp_path / str(os.getpid())).touch()
        return sum(range(10**15))  # holds Python's lock, so no thread could end it

    view = start(InsideCLEMS(data, CLEMS(endless)))
    wait_until(lambda: any(tmp_path.iterdir()))
    press(view, "Stop")
    view.wait(60)
    wait_until(lambda: not psutil.pid_exists(int(next(tmp_path.iterdir()).name)))
    assert not button(view, "Embed the label sets").disabled
    Y = data.Y.copy()
    Y[0, 0] = np.nan
    model = CLEMS(lambda truth, prediction: (truth != prediction).sum(), unknown_labels="drop")
    view.show(replace(data, Y=Y), model)
    assert "Your cost" in text_of(started(view))
    assert "unknown label" in messages(view, "warning")


def test_a_workers_crash_is_told_in_words():
    with pytest.raises(GlebridgeError, match=r"crashed \(exit code 3"):
        call_in_worker(partial(os._exit, 3), lambda: False)


@pytest.mark.parametrize("kind", [InsideGLE, InsideCLEMS, InsideLeastCost])
def test_the_test_file_is_left_alone(kind, data, tmp_path):
    for name, rows in {"x": data, "x-train": data[:30], "x-test": data[30:]}.items():
        write_arff(tmp_path / f"{name}.arff", rows)
    view = started(kind(DataSpec(sorted(tmp_path.glob("*.arff")))))
    assert "x-train.arff (30)" in text_of(view)
    assert len(sliding.training_rows(tmp_path).rows) == 30
    assert "all 45 rows" in sliding.training_rows(tmp_path / "x.arff").origin


def test_more_labels_can_be_opened_and_dropped_ones_are_in_view():
    names = [f"l{index}" for index in range(12)]
    Y = np.repeat(np.eye(2), 6, axis=1)[np.arange(20) % 2]
    view = started(InsideCLEMS(Dataset.from_arrays(Y + 0.0, Y, label_names=names)))
    assert "<summary>and 3 more</summary> +l9, +l10, +l11</details>; −l0" in markup_of(view)


@pytest.mark.parametrize("hierarchy", [False, {"plain": "_under"}])
def test_each_price_gives_what_the_model_predicts_for_rows_that_it_never_saw(data, hierarchy):
    Y, weights = data.Y.copy(), np.arange(45) % 4 + 0.0
    Y[::5, 1] = np.nan
    data = replace(data, Y=Y, weights=weights)
    model = LeastCost(n_trees=3, hierarchy=hierarchy, random_state=0)
    probe = PriceProbe(data, model)
    held = np.isin(np.arange(45), probe.checked.positions)
    model.fit(data[~held])
    for each in (probe, probe.sample(6)):
        test = data[each.checked.positions]
        scored = {"sample_weight": test.weights, "unknown_labels": "skip"}
        for pair in [(1, 100), (1, 3), (4, 1), (100, 1)]:
            result, prices = each.at(pair), Prices(*pair, "cost")
            expected = model.predict(test, cost=prices)
            assert np.array_equal(result.predictions, expected)
            values = evaluate(test.Y, expected, metrics=[prices, "micro_recall"], **scored)
            shown = [line[1] for line in price_probe.measures_table(each, result)[1]]
            assert [shown[0], shown[3]] == [f"{value:.4f}" for value in values.values()]


def test_a_wanted_recall_gives_what_the_model_predicts_for_it(data, tmp_path):
    write_arff(file := tmp_path / "d.arff", data)
    view = started(InsideLeastCost(file, LeastCost(n_trees=3, cost="recall:0.85")))
    assert field(view, "Or a wanted recall").label == "recall 0.85"
    assert "recall 0.99" not in choices(field(view, "Or a wanted recall"))  # it has too few rows
    fill(view, "Or a wanted recall", "recall 0.7")
    names = pasted(view)
    predicted = names["model"].predict(names["test"], recall=0.7)
    assert np.array_equal(predicted, names["predicted"])
    pairs = zip(names["test"].Y == 1, predicted, strict=True)
    recall = np.mean([said[truth].mean() for truth, said in pairs if truth.any()])
    assert f"Recall per row with a label {recall:.4f}" in text_of(view)
    fill(view, "Or a wanted recall", "none")
    assert "Cost per row at 1 : 1" in text_of(view)


def test_doubtful_labels_are_listed_by_their_row_in_their_file(tmp_path):
    X = np.repeat([[-3.0], [3.0]], 20, axis=0) + np.random.default_rng(0).normal(size=(40, 1)) / 3
    Y = np.c_[X > 0, X < 0]
    Y[33, 0] = False
    data = Dataset.from_arrays(X, Y, label_names=NAMES[:2])
    write_arff(tmp_path / "d-train.arff", data[:30])
    write_arff(tmp_path / "d-test.arff", data[30:])
    view = press(settled(DataView(tmp_path)), "Find doubtful labels")
    assert f"4 of d-test.arff {NAMES[0]} 0" in text_of(view)
    name, content = saved(view, "All as CSV")
    assert name == "d-doubtful.csv"
    assert content.decode().splitlines()[1].startswith(f"4 of d-test.arff,{NAMES[0]},0,")


def test_the_code_of_each_view_runs_as_pasted_and_gives_what_is_shown(data, tmp_path):
    Y = data.Y.copy()
    Y[::9, 1] = np.nan
    write_arff(file := tmp_path / "it's.arff", replace(data, Y=Y, weights=np.arange(45) % 3 + 1.0))
    spec = DataSpec(file, keep_labels=3, groups=np.arange(45) // 3)
    view = started(InsideLeastCost(spec, LeastCost(n_trees=3, cost=Prices(5, 2))))
    names, text = pasted(view), text_of(view)
    assert visible(view, w.SelectionSlider)[0].label == "5 : 2"
    assert f"learned from {len(names['train'])} rows, and is scored on {len(names['test'])}" in text
    assert f"Macro F1 {names['scored']['macro_f1']:.4f}" in text

    view = started(InsideGLE(spec, GLE(LogisticRegression(C=2), labelset_size=2)))
    visible(view, w.SelectionSlider)[0].value = 0.2
    weights = pasted(view)["model"].weights_
    assert f" {weights.argmax()} {weights.max():.4g} " in text_of(view)

    view = started(InsideCLEMS(spec, CLEMS(Prices(5), regressor="ridge")))
    assert f"{pasted(view)['model'].frequencies_[0]:.1%}" in text_of(view)


@pytest.mark.parametrize("paper", [False, True])
def test_a_sample_has_the_same_scores_for_its_rows(data, paper):
    whole, setting = GLEProbe(data, GLE(paper=paper)), Setting(3, 2, 0.1)
    part = whole.sample(10)
    places = np.isin(whole.checked.positions, part.checked.positions)
    np.testing.assert_allclose(part.at(setting).scores, whole.at(setting).scores[places])
    assert np.array_equal(part.checked.Y, whole.checked.Y[places])
    assert np.array_equal(part.at(setting).beta, whole.at(setting).beta)


@pytest.mark.parametrize(("kind", "total"), [(InsideGLE, 45), (InsideLeastCost, 15)])
def test_a_sample_is_named_on_the_screen_and_can_be_left(kind, total, data, monkeypatch):
    monkeypatch.setattr(sliding, "quick_rows", lambda _: 10)
    view = started(kind(data))
    assert f"10 of the {total}" in messages(view, "note")
    sampled = pictures(view)
    fill(view, "Rows to score", f"all {total}")
    assert (messages(view, "note"), pictures(view) != sampled) == ("", True)
