"""A workbench is left and taken up again. A new one in the same folder stands for a new kernel."""

import contextlib
import re
import shutil
from pathlib import Path

import ipywidgets as w
import numpy as np
import pytest
from sklearn.model_selection import ShuffleSplit
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner
from widgets.driving import PATIENCE, text_of, toy

from glebridge import CLEMS, GLE, compare, write_arff
from glebridge.cli import app
from glebridge.experiments import DataSpec, MethodSpec, Results, StudySpec
from glebridge.metrics import Metric, Prices
from glebridge.widgets import CompareView, RunView, Workbench
from glebridge.widgets.state.comparison import ComparisonSummary
from glebridge.widgets.state.controls import Controls
from glebridge.widgets.state.methods import MethodEntry, entries_for
from glebridge.widgets.state.workspace import Workspace

ROWS = "tempo,genres\n" + "".join(f"{n},{'rock;live' if n % 2 else 'folk'}\n" for n in range(12))
SIZE = Metric("size", "Labels predicted", lambda truth, predicted: predicted.sum(), True)


@pytest.fixture(scope="module", autouse=True)
def nothing_is_drawn(fits_here):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("glebridge.widgets.DataView._draw", lambda self: None)
        patch.setattr("glebridge.widgets.CompareView._update", lambda self: None)
        yield


@pytest.fixture
def held(fits_here):
    fits_here.clear()
    yield
    fits_here.set()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A study by `compare`, of which one dataset and one method exist only in memory."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "data").mkdir()
    for seed, name in enumerate("ab"):
        write_arff(folder / "data" / f"{name}.arff", toy(seed=seed))
    with contextlib.chdir(folder):
        compare(
            [DataSpec("data/a.arff", keep_labels=3), toy("memory", 5)],
            {"tree": DecisionTreeClassifier(), "plain": "br-kernel oversample=0.1"},
            split="holdout",
            repeats=2,
            folder="out",
        )
    return folder


@pytest.fixture
def project(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "moved"))


def tick(run, method, value=True):
    run._methods.groups["Python"].boxes[method].value = value


def click(run):
    run._run.click()
    return text_of(run)


def keys(results):
    return {cell.key for cell in results._manifest.cells}


def titles(run):
    return [entry.title for entry in run._methods.entries]


def test_a_study_by_compare_goes_on_with_one_more_method(project):
    before = Results.load("out")
    bench = Workbench("data", folder="out")
    run = bench._run
    assert (titles(run), run._datasets.value) == (["tree", "plain"], ("a", "memory"))
    assert list(run._datasets.boxes) == ["a", "memory", "b"]
    tick(run, "all-labels")
    assert "Finished: 12 of 12 fits" in click(run)
    assert bench.results.methods == ["tree", "plain", "all-labels"]
    assert keys(before) < keys(bench.results)
    assert titles(Workbench("out")._run) == ["tree", "plain", "all-labels"]

    run._datasets.boxes["b"].value = True
    assert "tree has no result for 2 splits of b: only its results are stored" in click(run)
    again = Workbench("data", {"tree": DecisionTreeClassifier()}, folder="out")
    assert "Finished: 18 of 18 fits in" in click(again._run)
    assert set(again.results.cells()["status"]) == {"done"}
    assert keys(before) < keys(again.results)


def test_a_study_of_the_release_keeps_its_results(tmp_path):
    stored = Path(__file__).parents[1] / "experiments" / "stored-v1"
    folder = shutil.copytree(next(stored.rglob("study.json")).parents[1], tmp_path / "old")
    before = Results.load(folder)
    run = Workbench(folder)._run
    tick(run, "all-labels")
    assert "Finished" in click(run)
    assert run.results.methods[:-1] == before.methods
    assert keys(before) < keys(run.results)


def test_the_folder_keeps_what_was_never_run(project):
    first = Workbench("data", ["gle", "br"], folder="new")
    first._data._take_upload({"songs.csv": ROWS.encode()})
    first.wait(PATIENCE)
    first._data._reading.labels.value, first._data._reading.columns.value = "tags", "genres"
    first.wait(PATIENCE)
    run = first._run
    run._methods.rows[0].copy.click()
    run._methods.rows[1].member.value, run._methods.rows[1].texts["nu"].value = "svm", "0"
    run._methods.rows[2].remove.click()
    run._splits.folds.value, run._datasets.boxes["b"].value = 3, False
    tick(run, "gle", False)
    shutil.rmtree("uploads")
    Path("new").rename("renamed")

    run = Workbench("data", ["gle", "br", "lp"], folder="renamed")._run
    assert (titles(run), run._datasets.value, run._splits.count) == (["lp"], ("a", "songs"), 3)
    assert run._available.read("songs").rows.label_names == ["folk", "live", "rock"]
    tick(run, "gle")
    assert titles(run) == ["lp", "gle", "gle (svm, nu=0)"]


def rerun(datasets, methods):
    """The cell is run, and a control is changed, which saves them all."""
    run = RunView(datasets, methods, folder="new")
    run._splits.seed.value += 1
    return run


def left():
    return Workspace("new").controls(None)


def test_a_changed_reading_in_the_cell_takes_effect(project):
    rerun("data", ["all-labels"])._datasets.boxes["a"].value = False
    run = rerun([DataSpec("data/a.arff", keep_labels=2), "data/b.arff"], ["all-labels"])
    click(run)
    assert {n: len(run.results.dataset(n).label_names) for n in run.results.datasets} == {
        "a": 2,
        "b": 4,
    }
    rerun("data/a.arff", None)
    assert (left().ticked, list(left().datasets)) == (["a", "b"], ["a", "b"])
    assert left().datasets["a"].keep_labels is None


@pytest.mark.parametrize(
    "first", ["mlknn n_neighbors=3", MethodSpec("mlknn", grid={"smoothing": [1, 2]})]
)
def test_changed_options_in_the_cell_take_effect(project, first):
    rerun("data", {"mine": first})
    rerun("data", {"mine": "mlknn n_neighbors=9"})
    assert [row.learner().n_neighbors for row in left().rows] == [9]
    assert (left().rows[0].given, left().unticked_rows) == (None, [])


def test_what_was_changed_only_in_the_controls_stays(project):
    run = rerun("data", {"mine": "mlknn n_neighbors=3", "lp": "lp"})
    run._methods.rows[0].unfold.value = True
    run._methods.rows[0].texts["smoothing"].value = "2"
    run._methods.rows[1].remove.click()
    run._datasets.boxes["b"].value = False
    rerun("data", {"mine": "mlknn n_neighbors=9", "lp": "lp"})
    assert [row.settings for row in left().rows] == [{"n_neighbors": "9", "smoothing": "2"}]
    assert left().ticked == ["a"]


def test_what_joins_the_cell_is_ticked(project):
    rerun("data/a.arff", ["gle"])
    run = rerun("data", ["gle", "gle nu=1"])
    assert (titles(run), left().ticked) == (["gle", "gle nu=1"], ["a", "b"])


def test_a_row_that_was_never_run_has_a_box_when_a_study_is_brought_back(project):
    run = rerun("data/a.arff", {"mine": "mlknn"})
    click(run)
    run._splits.seed.value += 1
    run.start()
    run.wait(PATIENCE)
    run._methods.rows[0].copy.click()
    run._methods.rows[1].texts["n_neighbors"].value = "7"
    run._bring.click()
    run._question.yes.click()
    assert titles(run) == ["mine"]
    run._methods.own.boxes["mlknn (n_neighbors=7)"].value = True
    assert (titles(run), left().unticked_rows) == (["mine", "mlknn (n_neighbors=7)"], [])


def test_objects_that_were_never_run_come_back_with_the_cell(project):
    data = [toy(), DataSpec("data/a.arff", groups=np.arange(48) // 4)]
    rerun(data, [DecisionTreeClassifier()])
    assert "Finished: 10 of 10 fits" in click(rerun(data, [DecisionTreeClassifier()]))


def test_the_default_split_is_that_of_compare():
    data = toy()
    datasets = [DataSpec(data[:30], test=data[30:], name="pair"), toy("whole", 1)]
    run = RunView(datasets, ["all-labels"])
    click(run)
    assert run.results.to_frame().equals(compare(datasets, ["all-labels"]).to_frame())
    run._splits.folds.value = 3
    run.start()
    run.wait(PATIENCE)
    assert run.results.to_frame().equals(compare(datasets, ["all-labels"], folds=3).to_frame())


def test_a_sweep_is_read_as_on_the_command_line(project):
    command = ["compare", "data/a.arff", "-m", "mlp max_iter=2", "--split", "holdout"]
    command += ["--sweep", "hidden_layer_sizes=(3,),(2,2)", "--jobs", "1", "-o", "typed"]
    assert CliRunner().invoke(app, command).exit_code == 0
    run = RunView(folder="typed")
    assert [box.value for box in run._splits.swept[0]] == ["hidden_layer_sizes", "(3,), (2, 2)"]
    run._splits.swept[0][1].value = "(3,),(2,2),(4,)"
    click(run)
    for sizes in [(3,), (2, 2), (4,)]:
        point = run.results.at({"hidden_layer_sizes": sizes})
        assert point.details("a", "mlp max_iter=2")["options"]["hidden_layer_sizes"] == [*sizes]


def test_an_option_without_a_control_of_its_own_has_a_box(project):
    first = RunView(toy(), ["all-labels"], folder="new")
    first._splits.more["pooled"].value, first._splits.more["convention"].value = "true", "meka"
    run = RunView(toy(), folder="new")
    (fold,) = (each for each in run._splits.children if isinstance(each, w.Accordion))
    assert fold.selected_index == 0
    click(run)
    expected = compare(toy(), ["all-labels"], pooled=True, convention="meka")
    assert run.results.to_frame().equals(expected.to_frame())


def test_a_run_asks_before_it_replaces_results_and_they_can_be_brought_back(project):
    bench = Workbench(folder="out")
    run, before = bench._run, keys(bench.results)
    run._splits.seed.value = 1
    assert "takes 8 finished fits out of view (tree, plain on a, memory)" in click(run)
    run._question.no.click()
    assert keys(bench.results) == keys(Results.load("out")) == before
    click(run)
    run._splits.seed.value = 2
    assert "out of view" not in text_of(run)
    click(run)
    run._question.yes.click()
    run._question.yes.click()
    assert "Error: a run is under way" not in text_of(run)
    assert not keys(bench.results) & before

    bench = Workbench(folder="out")
    assert "tree, plain on a, memory; 2 splits (holdout), seed 0" in bench._run._earlier.label
    bench._run._bring.click()
    bench._run._question.yes.click()
    assert keys(bench.results) == keys(Results.load("out")) == before
    assert "seed 2" in bench._run._earlier.label
    assert "Finished: 8 of 8" in click(Workbench(folder="out")._run)


@pytest.mark.parametrize("folder", ["out", None])
def test_a_new_view_follows_the_run_and_stopping_it_loses_nothing(project, folder, held):
    before = Results.load("out")
    first = Workbench("data", folder=folder, results=None if folder else "out")._run
    first._splits.seed.value = 1
    first.start()
    first._run.click()
    while first._running.run is None:
        assert not first._running.ended.wait(0.01)
    second = Workbench("data", folder=folder)
    assert (second._run._splits.seed.value, second._run._run.disabled) == (1, True)
    second._run._stop.click()
    for view in (second._run, first):
        assert "The results from before are shown again" in text_of(view)
        assert "Error" not in text_of(view)
    for results in (second.results, first.results, Results.load("out")):
        assert results.cells().equals(before.cells())


def test_typing_a_folder_never_replaces_a_study(project):
    before = keys(Results.load("out"))
    bench = Workbench("data", ["all-labels"])
    run = bench._run
    bench._data._take_upload({"up.arff": Path("data/b.arff").read_bytes()})
    click(run)
    run._splits.folder.value = "out"
    assert "out holds another study: tree, plain on a, memory" in click(run)
    assert "will be lost" in text_of(run)
    run._question.no.click()
    assert (run._splits.folder.value, bench.results.methods) == ("", ["all-labels"])
    run._splits.folder.value = "data/a.arff"
    assert "Error" in text_of(run)
    run._splits.folder.value = "mine"
    assert keys(Results.load("mine")) == keys(bench.results)
    assert run._available.files("up") == [Path("mine/store/uploads/up.arff")]
    run._splits.folder.value = "out"
    run._question.yes.click()
    assert keys(bench.results) == keys(Results.load("out")) == before
    assert titles(run) == ["tree", "plain"]

    bench._tabs.selected_index = 2
    bench._compare._folder.value = "mine"
    bench._compare._open.click()
    assert keys(bench.results) == before
    bench._compare._question.yes.click()
    assert (titles(run), run._datasets.value) == (["all-labels"], ("a", "b", "up"))
    assert (run._splits.folder.value, bench.results.methods) == ("mine", ["all-labels"])
    RunView(toy(), folder="unrun")._splits.folds.value = 3
    run._splits.folder.value = "unrun"
    run._question.yes.click()
    assert (bench.results, run._splits.count) == (None, 3)
    assert "No results yet" in text_of(bench._compare)


@pytest.mark.parametrize("content", ["{", "[1]", '{"datasets": {}}'])
def test_damaged_controls_give_way_to_the_studys(project, content):
    Path("out/store/workbench.json").write_text(content)
    run = RunView(folder="out")
    assert "cannot be set again" in text_of(run)
    assert titles(run) == ["tree", "plain"]


@pytest.mark.parametrize(
    "entry",
    [
        MethodEntry("planted:Model"),
        MethodEntry("br", "planted:Model"),
        MethodEntry("br", settings={"estimator": "planted:Model"}),
        MethodEntry("br", "LogisticRegression", "estimator=planted:Model"),
    ],
)
def test_a_stored_row_that_names_a_module_only_keeps_its_results(entry):
    assert MethodEntry.from_plain(entry.plain()).is_kept


@pytest.mark.parametrize(
    "cost", ["myprices:f", "'my' 'prices:f'", "'my' \t'weka:f'", "('my' # =\n'prices:f')"]
)
def test_stored_texts_and_sweeps_import_nothing(cost, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in ("myprices", "myweka"):
        Path(f"{module}.py").write_text("open('imported', 'w').close()")
    given = {"dict": [["method", f'least-cost cost="{cost}"']]}
    assert MethodEntry.from_plain({"name": "m", "given": given}).is_kept
    spec = StudySpec(sweep=[{"cost": ["myprices:f"]}, {"nu": [0, 1]}], folds=2)
    restored = Controls.from_plain(Controls(spec).to_plain(), None).spec
    assert restored.options == {"sweep": [{"nu": [0, 1]}], "folds": 2}
    assert MethodEntry.from_plain(
        MethodEntry("least-cost", settings={"cost": cost}).plain()
    ).is_kept
    assert not Path("imported").exists()


def test_own_estimators_costs_and_measures_give_what_compare_gives(tmp_path):
    def cost(truth, prediction):
        return float((truth > prediction).sum())

    methods = [
        DecisionTreeClassifier(),
        MethodSpec("clems", name="misses", options={"cost": cost, "regressor": "ridge"}),
        MethodSpec("pcc", name="priced", options={"cost": Prices(miss=4)}),
    ]
    given = {"methods": methods, "metrics": [SIZE], "folder": tmp_path}
    run = Workbench(toy(), **given)._run
    run._splits.folds.value = 2
    run._methods.rows[0].remove.click()
    run._methods.own.boxes["DecisionTreeClassifier"].value = True
    assert (run._methods.rows[1].miss.value, "Finished: 6 of 6" in click(run)) == (4, True)
    expected = compare(toy(), [*methods[1:], methods[0]], folds=2, metrics=[SIZE]).to_frame()
    bench = Workbench(toy(), **given)
    assert bench.results.to_frame().equals(expected)
    offered = [name for _, name in bench._compare._form.metric.options]
    assert offered[:2] == ["size", "prices:miss=4,false_alarm=1"]
    assert (bench._compare._form.metric.value, "micro_f1" in offered) == ("size", True)


def test_sweeps_and_a_splitter_are_taken_up_and_keep_the_cells_of_an_own_estimator(tmp_path):
    before = compare(
        toy(),
        {"tree": DecisionTreeClassifier(), "plain": "br-kernel"},
        split=ShuffleSplit(2),
        sweep=[{"max_depth": [1, 2]}, {"oversample": [0, 0.5]}],
        learning_curve=[0.5],
        folder=tmp_path,
    )
    run = RunView(folder=tmp_path)
    form = run._splits
    assert (form.split.label, form.curve.value) == ("As in the stored study", "50%")
    assert [box.value for box in form.swept[0]] == ["oversample", "0, 0.5"]
    assert "Also as in the stored study: a sweep of max_depth" in text_of(run)
    form.curve.value = "50 %, 200%"
    assert "got '50 %, 200%'" in click(run)
    form.curve.value = "50%, 20"
    assert "Finished: 22 of 22 fits" in click(run)
    assert set(before._manifest.all_cells) < set(run.results._manifest.all_cells)
    assert sorted(set(run.results.learning_curve("example_f1").to_frame()["n_train"])) == [20, 22]
    view = CompareView(run.results)
    view._form.methods.boxes["plain"].value = False
    view._show_sweeps(ComparisonSummary(run.results, view._form.settings()))
    shown = [
        re.sub(r"(?s)<style.*?</style>|<[^>]*>", "", view._sweeps.children[at].value).strip()
        for at in (0, 2, 4)
    ]
    assert sorted(text.partition(":")[0] for text in shown) == [
        "Learning curve",
        "Sweep of max_depth",
        "Sweep of oversample",
    ]
    assert not any("plain" in text for text in shown)
    form.forget.click()
    assert "takes 4 finished fits out of view (tree on toy)" in click(run)


@pytest.mark.parametrize(
    ("method", "entry"),
    [
        ("GLE", MethodEntry("gle")),
        (GLE(paper=True, nu=0), MethodEntry("gle-paper", settings={"nu": "0"}, name="GLE")),
        (
            {"svm": "gle estimator=svm estimator.C=2"},
            MethodEntry("gle", "svm", "C=2", name="svm"),
        ),
        (CLEMS(cost="rank"), MethodEntry("clems", settings={"cost": "rank"}, name="CLEMS")),
    ],
)
def test_a_method_that_a_form_can_hold_gets_one(method, entry):
    assert entries_for(method) == [entry]


def test_what_is_left_out_stays_in_view_and_another_study_starts_whole(project):
    view = CompareView("out")
    view._form.datasets.boxes["a"].value = False
    assert "1 of 2 datasets and 2 of 2 methods. Left out: 'a'" in text_of(view)
    view.show(shutil.copytree("out", "other"))
    assert "2 of 2 datasets and 2 of 2 methods" in text_of(view)


def test_broken_uploads_are_marked_unticked_mended_and_removed(project):
    arff, xml = write_arff("bare.arff", toy(seed=7), style="mulan")
    arff.write_text("@relation bare\n" + arff.read_text().partition("\n")[2])
    bench = Workbench("data", ["br"])
    data, run = bench._data, bench._run

    def upload(**files):
        data._act(lambda: data._take_upload({k.replace("_", "."): v for k, v in files.items()}))
        return text_of(data)

    good = Path("data/a.arff").read_bytes()
    upload(also_arff=good, bare_arff=arff.read_bytes(), junk_arff=b"junk")
    assert run._datasets.value == ("a", "b", "also")
    assert "Cannot be read: 'bare', 'junk'" in text_of(run)
    upload(bare_xml=xml.read_bytes())
    assert (data._choice.label, len(data.dataset)) == ("bare", 48)
    assert run._datasets.value == ("a", "b", "also", "bare")
    assert "also.arff has replaced the earlier upload" in upload(also_arff=good + b"\n")
    upload(junk_arff=b"junk")
    assert data._choice.label == "junk (cannot be read)"
    data._remove.click()
    data._choice.value = "a"
    data._remove.click()
    upload(more_arff=good)
    assert list(run._datasets.boxes) == ["b", "also", "bare", "more"]
    assert Path("data/a.arff").is_file()
