import copy
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from experiments.support import Unruly
from sklearn.metrics import average_precision_score
from sklearn.naive_bayes import GaussianNB
from toy_data import make_counts, make_problem
from widgets.driving import (
    button,
    choices,
    choose,
    field,
    fill,
    markup_of,
    messages,
    pictures,
    press,
    saved,
    settled,
    text_of,
)

from glebridge import Dataset, LeastCost, Prices, SharedRidge, compare
from glebridge.arff import read_scores
from glebridge.experiments import DataSpec
from glebridge.experiments.store import PENDING
from glebridge.widgets import CompareView, SideBySide, TakeAwayView
from glebridge.widgets.state.explaining import Explainer
from glebridge.widgets.state.method_entries import MethodEntry, MethodOptions
from glebridge.widgets.state.method_pair import pair_up
from glebridge.widgets.state.take_away import prediction_files

pytestmark = pytest.mark.usefixtures("fits_here")

NAMES = ["<b>bold</b>", r"$\frac{$", "_under", "=1+1"]
OURS = r"_<u>$\oops$</u>"


@pytest.fixture(scope="module")
def results():
    X, Y = make_problem(n_rows=45, n_labels=4, seed=0)
    data = Dataset.from_arrays(X, Y, label_names=NAMES, name="marked")
    methods = {OURS: "br-kernel", "dice": Unruly(), "broken": Unruly("raise")}
    with warnings.catch_warnings(action="ignore"):
        return compare([data], methods, folds=2, repeats=2)


def row_numbers(view):
    return re.findall(r"<tr><td>(\d+)</td>", markup_of(settled(view)))


def test_without_results_it_says_what_to_do():
    assert "Compare at least two methods first" in text_of(SideBySide())
    assert "Results.load(folder)" in messages(SideBySide("a folder"))


def test_names_stay_text_everywhere(results):
    view = settled(SideBySide(results))
    choose(view, NAMES[1])
    _, curves, reliability = drawn = pictures(view).values()
    assert all(r"_&lt;u&gt;$\oops$&lt;/u&gt;" in svg for svg in drawn)
    assert ("<b>bold" in markup_of(view), "<u>" in markup_of(view)) == (False, False)
    assert r"$\frac{$" in curves
    assert "dice (no scores)" in curves
    assert "dice (no probabilities)" in reliability
    assert saved(view, "PDF")[1].startswith(b"%PDF")
    assert b"'=1+1" in saved(view, "All labels as CSV")[1]


def test_the_pages_list_every_disagreement_once(results):
    view = SideBySide(results)
    numbers = row_numbers(view)
    while not button(view, "Next").disabled:
        button(settled(view), "Next").click()
        numbers += row_numbers(view)
    differing = []
    for fold in range(2):
        ours, dice = (results.output("marked", name, 0, fold) for name in (OURS, "dice"))
        differing += list(ours.rows[(ours.predictions != dice.predictions).any(axis=1)] + 1)
    assert len(differing) > 20
    assert sorted(map(int, numbers)) == sorted(differing)


def test_a_failed_method_is_explained_and_choices_outlast_new_results(results):
    view = SideBySide(results)
    second, repeat = field(view, "Second method"), field(view, "Repeat")
    second.value, repeat.value = "broken", 1
    view.show(copy.copy(results))
    assert (second.value, repeat.value) == ("broken", 1)
    assert ("no luck" in text_of(view), pictures(view)) == (True, {})
    second.value = OURS
    assert not pictures(view)
    second.value = "dice"
    assert ("repeat 1" in text_of(view), len(pictures(view))) == (True, 3)


def test_views_follow_a_run_as_its_cells_finish(results, monkeypatch):
    def set_pending(*methods):
        monkeypatch.undo()
        for method in methods:
            monkeypatch.setitem(
                results._outcomes, results._cell("marked", method, 0, 1).key, PENDING
            )

    set_pending("dice", "broken")
    view, take_away = SideBySide(results), TakeAwayView(results)
    assert "Only 1 of 2 folds" in text_of(view)
    assert "2 of 12 fits are still to do" in text_of(take_away)
    saved(take_away, "CSV")
    button(settled(view), "Next").click()
    second_page = row_numbers(view)
    set_pending("dice")
    view.show(results)
    assert row_numbers(view) == second_page
    set_pending()
    view.show(results)
    take_away.show(results)
    assert "45 test rows from 2 folds" in text_of(view)
    assert "still to do" not in text_of(take_away)
    assert "href" not in markup_of(take_away)


PRICED = LeastCost(SharedRidge(), cost=Prices(miss={NAMES[0]: 6}))


@pytest.fixture(scope="module")
def by_cost():
    X, Y = make_problem(n_rows=60, n_labels=4, seed=0)
    data = Dataset.from_arrays(X, Y, counts=make_counts(Y), label_names=NAMES, name="d")
    ticked = MethodEntry("least-cost", settings={"cost": "annotation_f", "n_trees": "5"})
    assert "annotation_f" in MethodOptions("least-cost").costs
    methods = {OURS: PRICED, "ticked": ticked.spec(), "bayes": LeastCost(GaussianNB())}
    return compare([data], methods | {"clems": "clems n_trees=5"}, folds=2, n_jobs=1)


def test_a_row_is_explained_by_the_methods_own_fit(by_cost):
    view = settled(SideBySide(by_cost))
    rows = field(view, "Row to explain")
    assert choices(rows) == row_numbers(view)
    rows.index = 1
    press(view, "Explain")
    fold, row = rows.value
    assert f"Row {row + 1}, as {OURS} sees it" in text_of(view)
    assert "<b>bold" not in markup_of(view)
    data, train = by_cost.dataset("d"), by_cost.split("d", 0, fold)[0]
    model = copy.copy(PRICED).set_params(random_state=by_cost.details("d", OURS, 0, fold)["seed"])
    expected = model.fit(data[train]).explain(data, row)
    for label, chance in zip(expected.labels.label, expected.labels.chance, strict=True):
        assert f"{label} {chance:.3f}" in text_of(view)
    label, push, place, _ = expected.training_rows.iloc[0]
    assert f"{label} {push:+.3f} {train[place] + 1} " in text_of(view)
    fill(view, "As seen by", "ticked")
    assert "sees it" not in text_of(view)
    press(view, "Explain")
    assert "as ticked sees it" in text_of(view)
    assert "for the cost annotation_f" in text_of(view)
    fill(view, "Second method", "clems")
    assert choices(field(settled(view), "As seen by")) == [OURS]
    assert "sees it" not in text_of(view)


def test_another_model_is_never_passed_off_as_the_methods(by_cost, monkeypatch):
    def subject(method):
        found = Explainer(by_cost).explain("d", method, 0, 0, by_cost.split("d")[1][0])
        assert not found.is_own
        assert "a separate LeastCost" in found.subject
        return found.subject

    assert "Neither method is least-cost" in subject(None)
    assert "bayes cannot be fitted again" in subject("bayes")
    other = replace(by_cost.refit("d", OURS), is_same=False)
    monkeypatch.setattr(by_cost, "refit", lambda *_: other)
    assert "gave other results" in subject(OURS)


@pytest.mark.parametrize("option", ["oversample=0.3", "tune_threshold=True"])
def test_a_method_with_options_of_the_study_is_explained_by_its_own_fit(option):
    X, Y = make_problem(n_rows=60, n_labels=4, seed=0)
    Y[12:, 3] = 0
    methods = {"ours": f"least-cost estimator=ridge {option}"}
    data = Dataset.from_arrays(X, Y, name="d")
    results = compare([data], methods, folds=2, hide_labels=0.2, n_jobs=1)
    (train, test), stored = results.split("d"), results.output("d", "ours")
    found = Explainer(results).explain("d", "ours", 0, 0, test[0])
    assert found.is_own
    assert ("threshold" in found.subject) == ("threshold" in option)
    assert {*found.explanation.training_rows.row} <= {*train}
    chances = found.explanation.labels.set_index("label").chance[data.label_names]
    assert chances.to_numpy() == pytest.approx(stored.probabilities[0])


def test_clicks_beyond_the_last_page_are_not_counted(results):
    view = settled(SideBySide(results))
    for _ in range(20):
        button(view, "Next").click()
    last = row_numbers(view)
    press(view, "Previous")
    assert len(row_numbers(view)) == 10
    assert set(row_numbers(view)).isdisjoint(last)


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """Partly known test rows with IDs, in a folder that has a subfolder for the dataset."""
    (folder := tmp_path_factory.mktemp("data") / "songs").mkdir()
    X, Y = make_problem(n_rows=60, n_labels=4, seed=0)
    frame = pd.DataFrame(np.c_[X, Y]).add_prefix("c")
    frame.iloc[40::2, -1] = np.nan
    frame.insert(0, "ID", [f"song{row}" for row in range(60)])
    frame[:40].to_csv(folder / "songs-train.csv", index=False)
    frame[40:].to_csv(folder / "songs-test.csv", index=False)
    methods = {"ours": LeastCost(n_trees=0), "all": LeastCost(n_trees=0, cost=Prices(1e6))}
    spec = DataSpec(folder.parent, labels=-4, as_text=["ID"])
    return compare(spec, methods, split="given", unknown_labels="skip")


def test_rows_are_numbered_in_their_own_file_and_downloads_name_the_dataset(given):
    view = settled(SideBySide(given))
    rows = re.findall(r"<tr><td>(\d+)</td><td>songs-test.csv</td><td>song(\d+)<", markup_of(view))
    assert [int(song) - int(number) for number, song in rows] == [39] * 10
    press(view, "Explain")
    assert f"Row {rows[0][0]} of songs-test.csv, as ours" in text_of(view)
    assert "of songs-train.csv" in text_of(view)
    assert saved(view, "All labels as CSV")[0] == "songs-ours-vs-all-per-label.csv"
    assert saved(view, "SVG", 1)[0] == "songs-ours-vs-all-precision-recall.svg"


def test_the_known_labels_of_partly_known_rows_count(given):
    view = settled(SideBySide(given))
    pair, output = pair_up(given, "songs", "ours", "all"), given.output("songs", "all")
    assert "20 test rows from 1 fold" in text_of(view)
    assert "gb-unknown" in markup_of(view)
    known = ~np.isnan(truth := output.test.Y)
    assert pair.mistakes[1].sum() == (truth == 0).sum()
    assert pair.per_label("error")["second"][3] == pytest.approx(1 - np.nanmean(truth[:, 3]))
    area = average_precision_score(truth[known], output.scores[known])
    assert pair.curves()[1].average_precision == pytest.approx(area)
    assert known[pair.disagreements(3), 3].all()


def test_the_archive_has_probabilities_and_the_script_runs_anywhere(given, tmp_path, monkeypatch):
    files = prediction_files(given, "songs", "ours", 0, "all")
    (path := tmp_path / "p.arff").write_bytes(files["songs-ours-0-all-probabilities.arff"])
    assert np.array_equal(read_scores(path)[1], given.output("songs", "ours").probabilities)
    monkeypatch.chdir(tmp_path)
    given.save("kept")
    script = saved(TakeAwayView("kept"), "Python")[1].decode()
    monkeypatch.chdir(tmp_path.parent)
    exec(script.partition("analysis =")[0], found := {})
    assert found["results"].methods == given.methods


def test_the_views_take_over_a_stored_studys_reference_test_and_level(tmp_path):
    data = Dataset.from_arrays(*make_problem(n_rows=30, n_labels=3, seed=0), name="d")
    report = {"reference": "mlknn", "test": ["paired", "wilcoxon"], "alpha": 0.02}
    compare([data], ["all-labels", "mlknn"], folds=2, report=report, folder=tmp_path, n_jobs=1)
    assert 'test="paired", reference="mlknn", alpha=0.02' in text_of(TakeAwayView(tmp_path))
    assert "where mlknn is better" in text_of(settled(CompareView(tmp_path)))
