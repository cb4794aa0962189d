"""A study that is clicked together once, and what is made of it."""

import contextlib
import html
import io
import itertools
import re
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from java_bridge.support import java_class
from widgets.driving import (
    MARKUP,
    PATIENCE,
    choices,
    choose,
    field,
    fill,
    markup_of,
    messages,
    pictures,
    press,
    rows_of,
    saved,
    settled,
    tab,
    text_of,
    tick,
    toy,
)

from glebridge import compare, read_arff, write_arff
from glebridge.arff import read_scores
from glebridge.experiments import DataSpec, Results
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
        fill(tab(bench, "Data"), "Keep the most frequent", "3")
        run = tab(settled(bench), "Run")
        gle, other, _ = rows_of(run).values()
        choose(press(gle, "Options"), f"tuned for {METRICS['jaccard'].title}")
        fill(gle, "labelset_size", "2")
        fill(gle, "gamma", "[1, 100]")
        fill(gle, "Name in the tables", "ours")
        fill(press(other, "Options"), "Name in the tables", ODD)
        fill(run, "Split", "Stratified folds")
        fill(run, "Folds", 2)
        fill(run, "Seed", 7)
        assert settled(press(run, "Run")).results.statuses() == {"done": 30}
    return bench


def turn(bench, title):
    return settled(tab(bench, title))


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
    assert f"all-labels {row}" in text_of(tab(bench, "Run"))


def test_the_code_gives_the_same_results_and_the_same_table(bench, home, monkeypatch, capsys):
    compare = tab(bench, "Compare")
    for title in ["Hamming loss", ODD, "Paired t-test, as in the GLE paper"]:
        choose(compare, title)
    tick(compare, "d4", False)
    view = turn(bench, "Take away")
    monkeypatch.chdir(home)
    found = {}
    exec(saved(view, "Python")[1], found)
    assert found["results"].folder != bench.results.folder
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
    name, content = saved(view, "CSV")
    assert name == "hamming_loss-glebridge.csv"
    named = table.to_frame().assign(convention="glebridge", pooled=False)
    assert content.decode().splitlines() == named.to_csv(index=False).splitlines()
    latex = table.to_latex(caption="Hamming loss (lower is better). Convention: glebridge")
    assert saved(view, "LaTeX") == ("hamming_loss-glebridge.tex", latex.encode())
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
    assert [ODD in html.unescape(svg) for svg in pictures(view).values()] == [True] * 3
    tick(view, "ours", False)
    assert ("ours" in messages(view), pictures(view)) == (True, {})
    fill(view, "Reference method", "all-labels")
    assert list(pictures(view)) == ["example_f1-spread-glebridge", "example_f1-time-glebridge"]


def test_folds_are_pooled_and_scored_by_a_convention_also_in_what_is_taken_away(bench):
    view, rules = TakeAwayView(bench.results), {"pooled": True, "convention": "sklearn"}
    for caption, value in {
        "Measure": "macro_f1",
        "Score folds": True,
        "Convention": "sklearn",
    }.items():
        field(view, caption).value = value
    means = pd.read_csv(io.BytesIO(saved(view, "CSV")[1]))["mean"]
    assert np.allclose(means, bench.results.to_frame("macro_f1", **rules)["value"])
    assert 'analysis("macro_f1", pooled=True, convention="sklearn")' in text_of(view)


def test_a_wide_table_is_turned(bench, monkeypatch):
    summary = ComparisonSummary(bench.results, replace(settings(bench.results), datasets=("d0",)))
    assert '<th scope="col">ours</th>' in summary.table_html()
    monkeypatch.setattr("glebridge.widgets.state.comparison._CHARACTERS_ACROSS", 60)
    assert '<th scope="row">ours</th>' in summary.table_html()


@pytest.mark.parametrize(("rows", "folds"), [("all folds together", [0, 1]), ("fold 1", [1])])
def test_predictions_and_scores_belong_to_their_rows(bench, rows, folds, tmp_path):
    view = TakeAwayView(bench.results)
    for caption, title in {"Dataset": "d2", "Method": ODD, "Rows": rows}.items():
        fill(view, caption, title)
    name, content = saved(view, "ARFF, XML, scores and probabilities")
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


def test_weka_reads_the_downloaded_predictions(bench, java, tmp_path):
    name, content = saved(TakeAwayView(bench.results), "ARFF alone")
    (tmp_path / name).write_bytes(content)
    rows = java_class("weka.core.converters.ConverterUtils$DataSource").read(str(tmp_path / name))
    output = bench.results.output("d0", "ours", fold="all")
    labels = [rows.attribute(label) for label in output.test.label_names]
    read = [[int(str(row.stringValue(label))) for label in labels] for row in rows]
    assert read == output.predictions.tolist()


def test_only_a_datasets_own_folds_are_on_offer():
    data = toy()
    datasets = [toy("whole", 1), DataSpec(data[:30], test=data[30:], name="pair")]
    view = TakeAwayView(compare(datasets, ["all-labels"]))
    assert choices(field(view, "Rows"))[:2] == ["all folds together", "fold 0"]
    fill(view, "Dataset", "pair")
    assert choices(field(view, "Rows")) == ["the test rows"]


def test_a_time_is_shown_by_a_convention_that_lacks_the_first_measure(bench):
    view = TakeAwayView(Results.load(bench.results.folder, metrics="composition_loss"))
    fill(view, "Measure", "Seconds to fit")
    fill(view, "Convention", "scikit-learn")
    assert saved(view, "CSV")[0] == "fit_seconds-sklearn.csv"


def test_inside_keeps_an_edited_method_and_names_a_dataset_that_cannot_be_read(tmp_path):
    (tmp_path / "junk.arff").write_text("junk")
    (tmp_path / "ids.csv").write_text("id,x,a\nr1,0.5,1\nr2,1.5,0\n")
    datasets = [DataSpec(tmp_path / "ids.csv", labels=-1), tmp_path / "junk.arff"]
    bench, caption = Workbench(datasets, ["gle", "gle nu=1"]), "Method, with its options from Run"
    assert " 1 features" in text_of(bench)
    field(turn(bench, "Inside GLE"), caption).index = 1
    fill(press(tab(bench, "Run"), "Options", 1), "nu", "2")
    inside = turn(bench, "Inside GLE")
    assert field(inside, caption).index == 1
    fill(inside, "Dataset", "junk")
    assert "junk cannot be read" in text_of(turn(settled(bench), "Inside GLE"))


def test_figures_and_the_report_are_downloaded(bench):
    view = TakeAwayView(Results.load(bench.results.folder, metrics=["example_f1", "micro_f1"]))
    tick(press(view, "None"), "d0")
    choose(view, "Quality against time")
    assert b"Seconds" in saved(view, "SVG")[1]
    assert saved(view, "PDF")[1].startswith(b"%PDF")
    choose(view, "Critical differences")
    assert "5 datasets" in messages(press(view, "PDF"))
    archive = zipfile.ZipFile(io.BytesIO(saved(view, "HTML, LaTeX and CSV of every measure")[1]))
    assert {"report.html", "tables.tex", "study.py"} <= set(archive.namelist())
    values = pd.read_csv(archive.open("values.csv"))
    assert set(values["dataset"]) == {"d0"}
    assert {"example_f1", "micro_f1"} <= set(values["metric"])


def test_a_stored_experiment_reopens_with_its_code(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    view = TakeAwayView(bench.results)
    fill(view, "Folder", "kept")
    assert not messages(press(press(view, "Store"), "Store"))

    again = Workbench()
    compare = turn(again, "Compare")
    folder = field(compare, "Open a stored experiment")
    assert folder.options == ("kept",)
    folder.value = "nowhere"
    assert "nowhere" in messages(press(compare, "Open"))
    folder.value = "kept"
    press(compare, "Open")
    assert saved(turn(again, "Take away"), "Python") == saved(view, "Python")
    assert again.results.to_frame("micro_f1").equals(bench.results.to_frame("micro_f1"))

    shutil.rmtree("kept/store/code")
    assert 'results = Results.load("kept")' in text_of(TakeAwayView("kept"))
    study = tmp_path / "kept" / "store" / "study.json"
    study.write_text(study.read_text().replace('"ours"', '"theirs"'))
    assert "kept" in messages(press(view, "Store"))
    assert Results.load("kept").methods[0] == "theirs"


@pytest.mark.parametrize("option", ["oversample=0.3", "tune_threshold=True"])
def test_the_views_inside_name_only_the_options_that_they_use(option):
    bench = Workbench([toy()], [f"least-cost n_trees=5 {option}"])
    bench.wait(PATIENCE)
    page = turn(bench, "Inside LeastCost")
    for text in (field(page, "Method, with its options from Run").label, text_of(page)):
        assert "n_trees=5" in text
        assert option.partition("=")[0] not in text


def test_the_views_inside_get_the_dataset_and_the_options(bench, home, monkeypatch):
    monkeypatch.chdir(home)
    assert re.search("labelset_size=2.* on d0", text_of(tab(bench, "Inside GLE")))
    fill(tab(bench, "Run"), "gamma", "1,5")
    assert "1,5" in messages(inside := tab(bench, "Inside GLE"))
    assert "on d0" not in text_of(inside)
    fill(tab(bench, "Run"), "gamma", "")
    fill(tab(bench, "Inside GLE"), "Dataset", "d1")
    assert "on d1" in text_of(settled(bench))


@pytest.mark.parametrize("kind", [CompareView, TakeAwayView])
def test_without_results_a_view_says_what_to_do(kind):
    assert "No results yet" in text_of(kind())
    assert "int" in messages(kind(3))
