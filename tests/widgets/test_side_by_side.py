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
from widgets.driving import markup_of, saved, text_of

from glebridge import Dataset, LeastCost, Prices, SharedRidge, compare
from glebridge.arff import read_scores
from glebridge.experiments import DataSpec
from glebridge.experiments.store import PENDING
from glebridge.widgets import CompareView, SideBySide, TakeAwayView
from glebridge.widgets.state.explaining import Explainer
from glebridge.widgets.state.export import prediction_files
from glebridge.widgets.state.methods import MethodEntry, MethodOptions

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


def settled(view):
    view.wait(120)
    assert view._messages.value == ""
    return view


def row_numbers(view):
    return re.findall(r"<tr><td>(\d+)</td>", settled(view)._rows.value)


def test_without_results_it_says_what_to_do():
    assert "Compare at least two methods first" in SideBySide()._content.children[0].value
    assert "Results.load(folder)" in SideBySide("a folder")._messages.value


def test_names_stay_text_everywhere(results):
    view = settled(SideBySide(results))
    view._label.value = 1
    settled(view)
    pages = [view._rows, view._tally, view._wins, view._labels._picture, view._curves._picture]
    pages.append(view._reliability._picture)
    for page in pages:
        assert r"_&lt;u&gt;$\oops$&lt;/u&gt;" in page.value
        assert "<b>" not in page.value
    assert r"$\frac{$" in view._curves._picture.value
    assert "dice (no scores)" in view._curves._picture.value
    assert "dice (no probabilities)" in view._reliability._picture.value
    assert view._labels.file("pdf")[1].startswith(b"%PDF")
    assert b"'=1+1" in view._labels_file()[1]


def test_the_pages_list_every_disagreement_once(results):
    view = SideBySide(results)
    numbers = row_numbers(view)
    while not view._next.disabled:
        view._next.click()
        numbers += row_numbers(view)
    differing = []
    for fold in range(2):
        ours, dice = (results.output("marked", name, 0, fold) for name in (OURS, "dice"))
        differing += list(ours.rows[(ours.predictions != dice.predictions).any(axis=1)] + 1)
    assert len(differing) > 20
    assert sorted(map(int, numbers)) == sorted(differing)


def test_a_failed_method_is_explained_and_choices_outlast_new_results(results):
    view = SideBySide(results)
    view._second.value, view._repeat.value = "broken", 1
    view.show(copy.copy(results))
    assert (view._second.value, view._repeat.value) == ("broken", 1)
    assert "no luck" in settled(view)._notes.value
    assert view._findings.layout.display == "none"
    view._second.value = OURS
    assert "two different methods" in settled(view)._notes.value
    view._second.value = "dice"
    assert "of repeat 1" in settled(view)._notes.value
    assert view._findings.layout.display is None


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
    saved(take_away._downloads["table"], "CSV")
    view._next.click()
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
    why = view._why
    assert [title for title, _ in why._row.options] == row_numbers(view)
    why._row.index = 1
    why._button.click()
    fold, row = why._row.value
    assert f"Row {row + 1}, as {OURS} sees it" in text_of(why)
    assert "<b>" not in markup_of(why)
    data, train = by_cost.dataset("d"), by_cost.split("d", 0, fold)[0]
    model = copy.copy(PRICED).set_params(random_state=by_cost.details("d", OURS, 0, fold)["seed"])
    expected = model.fit(data[train]).explain(data, row)
    for label, chance in zip(expected.labels.label, expected.labels.chance, strict=True):
        assert f"{label} {chance:.3f}" in text_of(why)
    label, push, place, _ = expected.training_rows.iloc[0]
    assert f"{label} {push:+.3f} {train[place] + 1} " in text_of(why)
    why._method.value = "ticked"
    assert "sees it" not in text_of(why)
    why._button.click()
    assert "as ticked sees it" in text_of(why)
    assert "for the cost annotation_f" in text_of(why)
    view._second.value = "clems"
    assert [name for name, _ in settled(view)._why._method.options] == [OURS]
    assert "sees it" not in text_of(why)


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
        view._next.click()
    last = row_numbers(view)
    view._back.click()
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
    rows = re.findall(r"<tr><td>(\d+)</td><td>songs-test.csv</td><td>song(\d+)<", view._rows.value)
    assert [int(song) - int(number) for number, song in rows] == [39] * 10
    view._why._button.click()
    assert f"Row {rows[0][0]} of songs-test.csv, as ours" in text_of(view._why)
    assert "of songs-train.csv" in view._why._tables[-1].value
    assert view._labels_file()[0] == "songs-ours-vs-all-per-label.csv"
    assert view._curves.file("svg")[0] == "songs-ours-vs-all-precision-recall.svg"


def test_the_known_labels_of_partly_known_rows_count(given):
    view = settled(SideBySide(given))
    pair, output = view._shown.pair, given.output("songs", "all")
    assert "20 test rows from 1 fold" in text_of(view)
    assert "gb-unknown" in view._rows.value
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
    script = TakeAwayView("kept")._script()
    monkeypatch.chdir(tmp_path.parent)
    exec(script.partition("analysis =")[0], found := {})
    assert found["results"].methods == given.methods


def test_the_views_take_over_a_stored_studys_reference_test_and_level(tmp_path):
    data = Dataset.from_arrays(*make_problem(n_rows=30, n_labels=3, seed=0), name="d")
    report = {"reference": "mlknn", "test": ["paired", "wilcoxon"], "alpha": 0.02}
    compare([data], ["all-labels", "mlknn"], folds=2, report=report, folder=tmp_path, n_jobs=1)
    assert 'test="paired", reference="mlknn", alpha=0.02' in text_of(TakeAwayView(tmp_path))
    assert "where mlknn is better" in text_of(settled(CompareView(tmp_path)))
