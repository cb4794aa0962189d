"""A study that is clicked together once, and what is made of it."""

import contextlib
import html
import io
import itertools
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from widgets.driving import MARKUP, PATIENCE, markup_of, saved, text_of, toy

from glebridge import read_arff, write_arff
from glebridge.arff import read_scores
from glebridge.experiments import Results
from glebridge.metrics import METRICS
from glebridge.widgets import CompareView, TakeAwayView, Workbench
from glebridge.widgets.state.comparison import AnalysisSettings, ComparisonSummary

pytestmark = pytest.mark.usefixtures("fits_here")

ODD = "<i>$\\bad{$ 'x' \"y\""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "my data").mkdir()
    for seed in range(5):
        write_arff(folder / "my data" / f"d{seed}.arff", toy(seed=seed, label_names=MARKUP))
    return folder


@pytest.fixture(scope="module")
def bench(home):
    with contextlib.chdir(home):
        bench = Workbench("my data", ["gle", "br-kernel", "all-labels"])
        bench.wait(PATIENCE)
        bench._data._reading.keep.value = "3"
        gle, splits = bench._run._methods.rows[0], bench._run._splits
        gle.unfold.value, gle.cost.value = True, "jaccard"
        gle.texts["labelset_size"].value, gle.texts["gamma"].value = "2", "[1, 100]"
        bench._run._methods.rows[1].unfold.value = True
        bench._run._methods.rows[1].texts["name"].value = ODD
        gle.texts["name"].value = "ours"
        splits.split.value, splits.folds.value, splits.seed.value = "stratified", 2, 7
        bench._run.start()
        assert "Finished: 30 of 30 fits" in text_of(bench._run)
    return bench


def turn(bench, title):
    bench._tabs.selected_index = bench._tabs.titles.index(title)
    bench.wait(PATIENCE)
    return bench._tabs.children[bench._tabs.selected_index]


def settings(results, metric="example_f1", test="none"):
    names = tuple(results.datasets), tuple(results.methods)
    return AnalysisSettings(metric, "ours", test, 0.05, *names)


def test_the_run_used_what_was_clicked(bench):
    options = bench.results.details("d1", "ours")["options"]
    assert (options["scoring"], options["labelset_size"]) == ("jaccard", 2)
    assert [bench.results.dataset(name).Y.shape[1] for name in ("d0", "d1")] == [3, 4]


def test_the_progress_table_has_each_mean(bench):
    means = bench.results.analysis("example_f1").table("example_f1").means
    row = " ".join(f"● ● {mean:.4f}" for mean in means["all-labels"])
    assert f"all-labels {row}" in text_of(bench._run)


def test_the_code_gives_the_same_results_and_the_same_table(bench, home, monkeypatch, capsys):
    form = turn(bench, "Compare")._form
    form.metric.value, form.reference.value, form.test.value = "hamming_loss", ODD, "paired"
    form.datasets.boxes["d4"].value = False
    downloads = turn(bench, "Take away")._downloads
    monkeypatch.chdir(home)
    found = {}
    exec(saved(downloads["code"], "Python")[1], found)
    assert found["results"]._store.folder != bench.results._store.folder
    assert (found["results"].datasets, found["results"].methods) == (
        bench.results.datasets,
        bench.results.methods,
    )
    for place in bench.results.cells()[["dataset", "method", "repeat", "fold"]].to_numpy():
        again, first = found["results"].output(*place), bench.results.output(*place)
        for part in ("rows", "predictions", "scores"):
            assert np.array_equal(getattr(again, part), getattr(first, part))
    table = found["table"]
    assert (table.metric, table.reference, table.test) == ("hamming_loss", ODD, "paired")
    assert list(table.means.index) == ["d0", "d1", "d2", "d3"]
    assert saved(downloads["table"], "CSV") == ("hamming_loss.csv", table.to_csv().encode())
    assert saved(downloads["table"], "LaTeX") == ("hamming_loss.tex", table.to_latex().encode())
    assert "Hamming loss" in capsys.readouterr().out


@pytest.mark.parametrize(("metric", "sign"), [("example_f1", 1), ("hamming_loss", -1)])
def test_standings_follow_the_measures_direction(bench, metric, sign):
    means = bench.results.to_frame(metric).groupby(["method", "dataset"])["value"].mean()
    differences = ComparisonSummary(bench.results, settings(bench.results, metric)).differences()
    assert list(differences) == [ODD, "all-labels"]
    for rival, dataset in itertools.product(differences, bench.results.datasets):
        gap = means["ours", dataset] - means[rival, dataset]
        outcome, difference = differences[rival][dataset]
        assert outcome == {1: "win", 0: "tie", -1: "loss"}[np.sign(round(sign * gap, 12))]
        assert float(difference.replace("−", "-")) == pytest.approx(gap, abs=5e-5)


def test_compare_shows_every_figure_and_keeps_names_as_text(bench):
    view = CompareView(bench.results)
    text = text_of(view)
    assert "Error" not in text
    assert "CD = " in text
    assert "<i>$" not in markup_of(view)
    for box in view._figures.values():
        assert ODD in html.unescape(markup_of(box))
    view._form.methods.boxes["ours"].value = False
    assert "choose another reference method" in text_of(view)
    assert "Spread over" not in text_of(view)
    view._form.reference.value = "all-labels"
    assert "No Friedman test" in text_of(view)
    assert view._figures["critical-difference"].figure is None


def test_folds_are_pooled_and_scored_by_a_convention_also_in_what_is_taken_away(bench):
    view, rules = TakeAwayView(bench.results), {"pooled": True, "convention": "sklearn"}
    form = view._form
    form.metric.value, form.pooled.value, form.convention.value = "macro_f1", *rules.values()
    means = pd.read_csv(io.BytesIO(saved(view._downloads["table"], "CSV")[1]))["mean"]
    assert np.allclose(means, bench.results.to_frame("macro_f1", **rules)["value"])
    assert 'analysis("macro_f1", pooled=True, convention="sklearn")' in view._script()


def test_a_wide_table_is_turned(bench, monkeypatch):
    summary = ComparisonSummary(bench.results, replace(settings(bench.results), datasets=("d0",)))
    assert '<th scope="col">ours</th>' in summary.table_html()
    monkeypatch.setattr("glebridge.widgets.state.comparison._CHARACTERS_ACROSS", 60)
    assert '<th scope="row">ours</th>' in summary.table_html()


@pytest.mark.parametrize(("rows", "folds"), [("all folds together", [0, 1]), ("fold 1", [1])])
def test_predictions_and_scores_belong_to_their_rows(bench, rows, folds, tmp_path):
    view = TakeAwayView(bench.results)
    view._dataset.value, view._method.value, view._split.label = "d2", ODD, rows
    name, content = saved(view._downloads["predictions"], "ARFF, XML, scores and probabilities")
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path)
    stem = tmp_path / name.removesuffix(".zip")
    found = read_arff(f"{stem}.arff", labels=f"{stem}.xml")
    names, scores = read_scores(f"{stem}-scores.arff")
    assert found.label_names == names == MARKUP
    outputs = [bench.results.output("d2", ODD, fold=fold) for fold in folds]
    assert len(found) == sum(len(output.rows) for output in outputs)
    for output in outputs:
        places = [np.flatnonzero((x == found.X).all(axis=1))[0] for x in output.test.X]
        assert np.array_equal(found.Y[places], output.predictions)
        assert np.array_equal(scores[places], output.scores)


def test_figures_and_the_report_are_downloaded(bench, monkeypatch):
    monkeypatch.setattr(bench.results, "_metrics", [METRICS["example_f1"], METRICS["micro_f1"]])
    view = TakeAwayView(bench.results)
    view._form.datasets.tick(["d0"])
    view._figure.value = "time"
    assert b"Seconds to fit and predict" in saved(view._downloads["figure"], "SVG")[1]
    assert saved(view._downloads["figure"], "PDF")[1].startswith(b"%PDF")
    view._figure.value = "critical-difference"
    view._downloads["figure"].buttons["PDF"].click()
    assert "needs at least 5 datasets" in text_of(view)
    report = view._downloads["report"]
    archive = zipfile.ZipFile(io.BytesIO(saved(report, *report.buttons)[1]))
    assert {"report.html", "tables.tex", "study.py"} <= set(archive.namelist())
    values = pd.read_csv(archive.open("values.csv"))
    assert set(values["dataset"]) == {"d0"}
    assert {"example_f1", "micro_f1"} <= set(values["metric"])


def test_a_stored_experiment_reopens_with_its_code(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    view = TakeAwayView(bench.results)
    view._folder.value = "kept"
    view._save.click()
    view._save.click()
    assert "Stored in kept" in text_of(view)

    again = Workbench()
    compare = turn(again, "Compare")
    assert compare._folder.options == ("kept",)
    compare._folder.value = "nowhere"
    compare._open.click()
    assert "holds no results" in text_of(compare)
    compare._folder.value = "kept"
    compare._open.click()
    assert turn(again, "Take away")._script() == view._script()
    assert again.results.to_frame("micro_f1").equals(bench.results.to_frame("micro_f1"))

    shutil.rmtree("kept/store/code")
    assert 'results = Results.load("kept")' in text_of(TakeAwayView("kept"))
    study = tmp_path / "kept" / "store" / "study.json"
    study.write_text(study.read_text().replace('"ours"', '"theirs"'))
    view._save.click()
    assert "holds another experiment" in text_of(view)
    assert Results.load("kept").methods[0] == "theirs"


@pytest.mark.parametrize("option", ["oversample=0.3", "tune_threshold=True"])
def test_the_views_inside_name_only_the_options_that_they_use(option):
    bench = Workbench([toy()], [f"least-cost n_trees=5 {option}"])
    bench.wait(PATIENCE)
    choice, view = turn(bench, "Inside LeastCost").children
    for text in (choice.children[1].children[-1].label, text_of(view)):
        assert "n_trees=5" in text
        assert option.partition("=")[0] not in text


def test_the_views_inside_get_the_dataset_and_the_options(bench):
    inside = turn(bench, "Inside GLE").view
    assert "labelset_size=2" in text_of(inside)
    assert "on d0" in text_of(inside)
    bench._run._methods.rows[0].texts["gamma"].value = "1,5"
    turn(bench, "Run")
    assert "ambiguous" in text_of(turn(bench, "Inside GLE").view)
    assert "on d0" not in text_of(inside)
    bench._run._methods.rows[0].texts["gamma"].value = ""
    bench._data._choice.value = None
    assert "Choose a dataset first" in text_of(inside)


@pytest.mark.parametrize("kind", [CompareView, TakeAwayView])
def test_without_results_a_view_says_what_to_do(kind):
    assert "No results yet" in text_of(kind())
    assert "results are what compare returns" in text_of(kind(3))
