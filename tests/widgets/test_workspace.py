"""A workbench is left and taken up again. A new one in the same folder stands for a new kernel."""

import contextlib
import json
import shutil
import sys
from pathlib import Path

import ipywidgets as w
import numpy as np
import pytest
from experiments.support import wait_until
from sklearn.model_selection import ShuffleSplit
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner
from widgets.driving import (
    boxes,
    button,
    choices,
    choose,
    datasets_of,
    field,
    fill,
    markup_of,
    messages,
    pictures,
    press,
    rows_of,
    settled,
    tab,
    text_of,
    tick,
    toy,
    upload,
    visible,
)

from glebridge import CLEMS, GLE, compare, write_arff
from glebridge.cli import app
from glebridge.errors import GlebridgeError
from glebridge.experiments import DataSpec, MethodSpec, Results, Study, StudySpec
from glebridge.metrics import Metric, Prices
from glebridge.widgets import CompareView, RunView, Workbench

ROWS = "tempo,genres\n" + "".join(f"{n},{'rock;live' if n % 2 else 'folk'}\n" for n in range(12))
SIZE = Metric("size", "Labels predicted", lambda truth, predicted: predicted.sum(), True)


def no_figure(summary, kind):
    return None, kind


@pytest.fixture(scope="module", autouse=True)
def nothing_is_drawn(fits_here):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("glebridge.widgets.DataView._draw", lambda self: None)
        patch.setattr("glebridge.widgets.state.comparison.ComparisonSummary.figure", no_figure)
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


def click(run):
    return text_of(press(run, "Run"))


def fits(results):
    """Each fit with its time, which tells one that was reused from one that was made again."""
    cells = results.cells()[["dataset", "method", "repeat", "fold", "fit_seconds"]]
    return set(cells.dropna().itertuples(index=False))


def titles(run):
    return list(rows_of(run))


def test_a_study_by_compare_goes_on_with_one_more_method(project):
    before = fits(Results.load("out"))
    run = tab(Workbench("data", folder="out"), "Run")
    assert titles(run) == ["tree", "plain"]
    assert datasets_of(run) == {"a": True, "memory": True, "b": False}
    tick(run, "all-labels")
    click(run)
    assert run.results.statuses() == {"done": 12}
    assert before < fits(run.results)
    assert titles(tab(Workbench("out"), "Run")) == ["tree", "plain", "all-labels"]

    tick(run, "b")
    click(run)
    assert (run.results.statuses()["failed"], "tree" in messages(run)) == (2, True)
    again = RunView("data", {"tree": DecisionTreeClassifier()}, folder="out")
    click(again)
    assert again.results.statuses() == {"done": 18}
    assert before < fits(again.results)


@pytest.mark.filterwarnings("ignore")
def test_a_method_added_to_the_stored_rows_does_not_learn_of_tags_in_the_test_file(project):
    Path("s-train.csv").write_text("x,t\n" + "0.5,b\n0.75,b\n9.5,e\n9.25,e\n" * 5)
    Path("s-test.csv").write_text("x,t\n0.5,a;b\n9.5,e\n")
    spec = DataSpec("s-train.csv", test="s-test.csv", tags="t")
    expected = compare(spec, ["all-labels"]).output("s", "all-labels").predictions
    compare(spec, ["frequent-set"], folder="tags")
    Path("s-test.csv").unlink()
    tick(run := RunView(folder="tags"), "all-labels")
    click(run)
    assert run.results.output("s", "all-labels").predictions.tolist() == expected.tolist()
    assert not expected[:, -1].any()


def test_a_study_of_the_release_keeps_its_results(tmp_path):
    stored = Path(__file__).parents[1] / "experiments" / "stored-v1"
    folder = shutil.copytree(next(stored.rglob("study.json")).parents[1], tmp_path / "old")
    before = Results.load(folder)
    run = RunView(folder=folder)
    tick(run, "all-labels")
    click(run)
    assert run.results.methods[:-1] == before.methods
    assert fits(before) < fits(run.results)


def test_the_folder_keeps_what_was_never_run(project):
    first = Workbench("data", ["gle", "br"], folder="new")
    data = upload(tab(first, "Data"), {"songs.csv": ROWS.encode()})
    fill(data, "The labels are", "tags in one column")
    fill(data, "Column names", "genres")
    settled(data)
    run = tab(first, "Run")
    press(rows_of(run)["br"], "×")
    press(run, "Copy")
    fill(run, "nu", "0")
    choose(rows_of(run)["gle (nu=0)"], "svm")
    fill(run, "Folds", 3)
    tick(run, "b", False)
    tick(run, "gle", False)
    shutil.rmtree("uploads")
    Path("new").rename("renamed")

    bench = settled(Workbench("data", ["gle", "br", "lp"], folder="renamed"))
    fill(tab(bench, "Data"), "Dataset", "songs")
    assert settled(bench).dataset.label_names == ["folk", "live", "rock"]
    run = tab(bench, "Run")
    assert datasets_of(run) == {"a": True, "b": False, "songs": True}
    assert (titles(run), field(run, "Folds").value) == (["lp"], 3)
    tick(run, "gle")
    assert titles(run) == ["lp", "gle", "gle (svm, nu=0)"]


def rerun(datasets, methods):
    """The cell is run, and a control is changed, which saves them all."""
    run = RunView(datasets, methods, folder="new")
    field(run, "Seed").value += 1
    return run


def label_counts(run):
    run.start()
    results = settled(run).results
    return {name: len(results.dataset(name).label_names) for name in results.datasets}


def test_a_changed_reading_in_the_cell_takes_effect(project):
    tick(rerun("data", ["all-labels"]), "a", False)
    run = rerun([DataSpec("data/a.arff", keep_labels=2), "data/b.arff"], ["all-labels"])
    assert label_counts(run) == {"a": 2, "b": 4}
    assert label_counts(rerun("data/a.arff", None)) == {"a": 4, "b": 4}


def test_a_reading_that_the_cell_replaces_stays_under_another_name(project):
    data = settled(tab(Workbench("data/a.arff", ["all-labels"], folder="new"), "Data"))
    fill(data, "Keep the most frequent", "3")
    settled(data)
    run = rerun(DataSpec("data/a.arff", keep_labels=2), None)
    assert datasets_of(run) == {"a": True, "a (data)": False}
    tick(run, "a (data)")
    assert label_counts(run) == {"a": 2, "a (data)": 3}


@pytest.mark.parametrize(
    "first", ["mlknn n_neighbors=3", MethodSpec("mlknn", grid={"smoothing": [1, 2]})]
)
def test_changed_options_in_the_cell_take_effect(project, first):
    rerun("data", {"mine": first})
    run = press(rerun("data", {"mine": "mlknn n_neighbors=9"}), "Options")
    assert (titles(run), field(run, "n_neighbors").value) == (["mine"], "9")
    assert "mine" not in boxes(run)


def test_what_was_changed_in_the_controls_is_never_lost_to_the_cell(project):
    run = press(rerun("data", {"mine": "mlknn n_neighbors=3", "lp": "lp"}), "Options")
    fill(run, "smoothing", "2")
    press(rows_of(run)["lp"], "×")
    tick(run, "b", False)
    run = press(rerun("data", {"mine": "mlknn n_neighbors=9", "lp": "lp"}), "Options")
    assert (titles(run), datasets_of(run)) == (["mine"], {"a": True, "b": False})
    assert [field(run, name).value for name in ("n_neighbors", "smoothing")] == ["9", ""]
    tick(run, former := "mlknn (n_neighbors=3, smoothing=2)")
    assert titles(run) == ["mine", former]


def test_what_joins_the_cell_is_ticked(project):
    rerun("data/a.arff", ["gle"])
    run = rerun("data", ["gle", "gle nu=1"])
    assert (titles(run), datasets_of(run)) == (["gle", "gle nu=1"], {"a": True, "b": True})


def test_a_row_that_was_never_run_has_a_box_when_a_study_is_brought_back(project):
    click(run := rerun("data/a.arff", {"mine": "mlknn"}))
    field(run, "Seed").value += 1
    run.start()
    press(settled(run), "Copy")
    fill(run, "n_neighbors", "7")
    press(press(run, "Bring back"), "Bring it back")
    assert titles(run) == ["mine"]
    tick(run, "mlknn (n_neighbors=7)")
    assert titles(RunView(folder="new")) == ["mine", "mlknn (n_neighbors=7)"]


def test_objects_that_were_never_run_come_back_with_the_cell(project):
    data = [toy(), DataSpec("data/a.arff", groups=np.arange(48) // 4)]
    rerun(data, [DecisionTreeClassifier()])
    click(run := rerun(data, [DecisionTreeClassifier()]))
    assert run.results.statuses() == {"done": 10}


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_row_that_names_own_code_comes_back_and_imports_it_only_when_told(project, is_typed):
    module = f"planted_{is_typed}"
    Path(f"{module}.py").write_text("from sklearn.tree import DecisionTreeClassifier as Tree")
    run = rerun("data/a.arff", {"mine": "br" if is_typed else f"{module}:Tree max_depth=2"})
    if is_typed:
        choose(press(run, "Options"), "member: default")
        fill(run, "The member's options", f"estimator={module}:Tree")
    sys.modules.pop(module, None)
    for _ in range(2):  # saving it again loses nothing either
        tick(run := rerun("data/a.arff", None), "all-labels")
        assert f"{module}:Tree" in text_of(rows_of(run)["mine"])
    click(run)
    assert (run.results, "mine" in messages(run), module in sys.modules) == (None, True, False)
    press(run, "Trust its code")
    if is_typed:
        assert module in field(press(rows_of(run)["mine"], "Options"), "The member's options").value
    else:
        click(run)
        assert run.results.details("a", "mine")["options"]["max_depth"] == 2


def test_the_default_split_is_that_of_compare():
    data = toy()
    datasets = [DataSpec(data[:30], test=data[30:], name="pair"), toy("whole", 1)]
    run = RunView(datasets, ["all-labels"])
    for caption, value, options in [
        ("Seed", 0, {}),
        ("Folds", 3, {"folds": 3}),
        ("Split", "One random test share", {"split": "holdout"}),
        ("Split", "Own split, or else random folds", {}),
    ]:
        fill(run, caption, value)
        run.start()
        expected = compare(datasets, ["all-labels"], **options).to_frame("micro_f1")
        assert settled(run).results.to_frame("micro_f1").equals(expected)


def test_a_sweep_is_read_as_on_the_command_line(project):
    command = ["compare", "data/a.arff", "-m", "mlp max_iter=2", "--split", "holdout"]
    command += ["--sweep", "hidden_layer_sizes=(3,),(2,2)", "--jobs", "1", "-o", "typed"]
    assert CliRunner().invoke(app, command).exit_code == 0
    run = RunView(folder="typed")
    assert field(run, "over the values").value == "(3,), (2, 2)"
    fill(run, "over the values", "(3,),(2,2),(4,)")
    click(run)
    for sizes in [(3,), (2, 2), (4,)]:
        point = run.results.at({"hidden_layer_sizes": sizes})
        assert point.details("a", "mlp max_iter=2")["options"]["hidden_layer_sizes"] == [*sizes]


def test_an_option_without_a_control_of_its_own_has_a_box(project):
    first = RunView(toy(), ["all-labels"], folder="new")
    fill(first, "Score folds", "pooled, as in MEKA")
    fill(first, "Convention", "MEKA")
    run = RunView(toy(), folder="new")
    assert [fold.selected_index for fold in visible(run, w.Accordion)] == [0]
    click(run)
    expected = compare(toy(), ["all-labels"], pooled=True, convention="meka")
    assert run.results.to_frame().equals(expected.to_frame())


def test_a_run_asks_before_it_replaces_results_and_they_can_be_brought_back(project):
    run = RunView(folder="out")
    before = fits(run.results)
    fill(run, "Seed", 1)
    assert "8 finished fits" in click(run)
    press(run, "Cancel")
    assert fits(run.results) == fits(Results.load("out")) == before
    click(run)
    fill(run, "Seed", 2)
    assert "8 finished fits" not in text_of(run)
    click(run)
    anyway = button(run, "Run anyway")
    anyway.click()
    anyway.click()
    assert "under way" not in messages(run)
    assert not fits(run.results) & before

    run = RunView(folder="out")
    assert "seed 0" in field(run, "Earlier studies").label
    press(press(run, "Bring back"), "Bring it back")
    assert fits(run.results) == fits(Results.load("out")) == before
    assert "seed 2" in field(run, "Earlier studies").label
    click(run := RunView(folder="out"))
    assert fits(run.results) == before


@pytest.mark.parametrize("folder", ["out", None])
def test_a_new_view_follows_the_run_and_stopping_it_loses_nothing(project, folder, held):
    before = Results.load("out")
    first = tab(Workbench("data", folder=folder, results=None if folder else "out"), "Run")
    fill(first, "Seed", 1)
    first.start()
    button(first, "Run").click()
    wait_until(lambda: first.results.statuses()["pending"])
    second = tab(Workbench("data", folder=folder), "Run")
    assert (field(second, "Seed").value, button(second, "Run").disabled) == (1, True)
    press(second, "Stop")
    for view in (second, first):
        assert not messages(view)
        assert view.results.cells().equals(before.cells())
    assert Results.load("out").cells().equals(before.cells())


def test_typing_a_folder_never_replaces_a_study(project):
    before, folder = fits(Results.load("out")), "Store in the folder"
    bench = Workbench("data", ["all-labels"])
    upload(settled(tab(bench, "Data")), {"up.arff": Path("data/b.arff").read_bytes()})
    click(run := tab(bench, "Run"))
    fill(run, folder, "out")
    assert "tree, plain on a, memory" in click(run)
    press(run, "Cancel")
    assert (field(run, folder).value, bench.results.methods) == ("", ["all-labels"])
    fill(run, folder, "data/a.arff")
    assert "a.arff" in messages(run)
    fill(run, folder, "mine")
    assert fits(Results.load("mine")) == fits(bench.results)
    shutil.rmtree("uploads")
    fill(run, folder, "out")
    press(run, "Open that study")
    assert fits(bench.results) == fits(Results.load("out")) == before
    assert titles(run) == ["tree", "plain"]

    fill(shown := tab(bench, "Compare"), "Open a stored experiment", "mine")
    press(shown, "Open")
    assert fits(bench.results) == before
    press(shown, "Open that study")
    assert datasets_of(run) == {"a": True, "b": True, "up": True}
    assert (field(run, folder).value, bench.results.methods) == ("mine", ["all-labels"])
    fill(RunView(toy(), folder="unrun"), "Folds", 3)
    fill(run, folder, "unrun")
    press(run, "Open that study")
    assert (bench.results, shown.results, field(run, "Folds").value) == (None, None, 3)


@pytest.mark.parametrize("content", ["{", "[1]", '{"datasets": {}}'])
def test_damaged_controls_give_way_to_the_studys(project, content):
    Path("out/store/workbench.json").write_text(content)
    run = RunView(folder="out")
    assert "out" in messages(run, "warning")
    assert titles(run) == ["tree", "plain"]


HIDDEN = ["myprices:f", "'my' 'prices:f'", "'my' \t'weka:f'", "('my' # =\n'prices:f')"]


@pytest.mark.parametrize(
    "row",
    [
        {"method": "myprices:f"},
        {"method": "br", "member": "myprices:f"},
        {"method": "br", "settings": {"estimator": "myprices:f"}},
        {"method": "br", "member": "LogisticRegression", "member_options": "estimator=myprices:f"},
        *({"method": "least-cost", "settings": {"cost": cost}} for cost in HIDDEN),
        *({"given": {"dict": [["method", f'least-cost cost="{cost}"']]}} for cost in HIDDEN),
    ],
)
def test_stored_rows_and_sweeps_import_nothing(project, row):
    for module in ("myprices", "myweka"):
        Path(f"{module}.py").write_text("open('imported', 'w').close()")
    rerun("data/a.arff", ["br"])
    stored = json.loads((file := Path("new/store/workbench.json")).read_text())
    sweep = StudySpec(sweep=[{"cost": ["myprices:f"]}, {"nu": [0, 1]}]).to_plain()["options"]
    stored["spec"]["options"] |= sweep
    file.write_text(json.dumps(stored | {"rows": [row | {"name": "m"}]}))
    run = RunView(folder="new")
    click(run)
    assert (titles(run), field(run, "Sweep the option").value) == (["m"], "nu")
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
    run = RunView(toy(), **given)
    fill(run, "Folds", 2)
    press(run, "×")
    tick(run, "DecisionTreeClassifier")
    assert field(rows_of(run)["priced"], "Price of a miss").value == 4
    click(run)
    expected = compare(toy(), [*methods[1:], methods[0]], folds=2, metrics=[SIZE]).to_frame()
    bench = Workbench(toy(), **given)
    assert bench.results.to_frame().equals(expected)
    measure = field(tab(bench, "Compare"), "Measure")
    offered = [name for _, name in measure.options]
    assert offered[:2] == ["size", "prices:miss=4,false_alarm=1"]
    assert (measure.value, "micro_f1" in offered) == ("size", True)


def test_sweeps_and_a_splitter_are_taken_up_and_keep_the_cells_of_an_own_estimator(tmp_path):
    before = compare(
        toy(),
        {"tree": DecisionTreeClassifier(), "plain": "br-kernel"},
        split=ShuffleSplit(2),
        sweep=[{"max_depth": [1, 2]}, {"oversample": [0, 0.5]}],
        learning_curve=[0.5],
        folder=tmp_path,
    )
    run, curve = RunView(folder=tmp_path), "Learning curve at"
    captions = ["Split", curve, "Sweep the option", "over the values"]
    assert [field(run, each).value for each in captions] == [
        "stored",
        "50%",
        "oversample",
        "0, 0.5",
    ]
    assert "max_depth" in text_of(run)
    fill(run, curve, "50 %, 200%")
    assert "50 %, 200%" in messages(press(run, "Run"))
    fill(run, curve, "50%, 20")
    click(run)
    assert run.results.statuses() == {"done": 22}
    for point in [{"max_depth": 2}, {"oversample": 0.5}, {"train_size": 0.5}]:
        assert fits(run.results.at(point)) == fits(before.at(point))
    assert sorted(set(run.results.learning_curve("example_f1").to_frame()["n_train"])) == [20, 22]
    view = CompareView(run.results)
    tick(view, "plain", False)
    drawn = pictures(view)
    assert sorted(name.split("-")[1] for name in drawn) == ["max_depth", "oversample", "train_size"]
    assert not any("plain" in svg for svg in drawn.values())
    assert "4 finished fits" in click(press(run, "Do without"))


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        (GLE(paper=True, nu=0), {"nu": "0", "Name in the tables": "GLE"}),
        ({"svm": "gle estimator=svm estimator.C=2"}, {"The member's options": "C=2"}),
        (CLEMS(n_trees=7), {"n_trees": "7"}),
    ],
)
def test_a_method_that_a_form_can_hold_gets_one(method, fields):
    run = press(RunView(methods=method), "Options")
    assert {caption: field(run, caption).value for caption in fields} == fields


def test_what_is_left_out_stays_in_view_and_another_study_starts_whole(project):
    view = CompareView("out")
    tick(view, "a", False)
    assert "1 of 2 datasets" in text_of(view)
    view.show(shutil.copytree("out", "other"))
    assert "2 of 2 datasets" in text_of(view)


def test_broken_uploads_are_marked_unticked_mended_and_removed(project):
    arff, xml = write_arff("bare.arff", toy(seed=7), style="mulan")
    arff.write_text("@relation bare\n" + arff.read_text().partition("\n")[2])
    bench = settled(Workbench("data", ["br"]))
    run, data, good = tab(bench, "Run"), tab(bench, "Data"), Path("data/a.arff").read_bytes()
    upload(data, {"also.arff": good, "bare.arff": arff.read_bytes(), "junk.arff": b"junk"})
    assert [name for name, on in datasets_of(run).items() if not on] == ["bare", "junk"]
    upload(data, {"bare.xml": xml.read_bytes()})
    assert (field(data, "Dataset").label, len(data.dataset)) == ("bare", 48)
    assert datasets_of(run)["bare"]
    assert "also.arff" in messages(upload(data, {"also.arff": good + b"\n"}), "warning")
    upload(data, {"junk.arff": b"junk"})
    assert field(data, "Dataset").label == "junk (cannot be read)"
    fill(press(data, "Remove"), "Dataset", "a")
    upload(press(data, "Remove"), {"more.arff": good})
    assert list(datasets_of(run)) == ["b", "also", "bare", "more"]
    assert Path("data/a.arff").is_file()


@pytest.mark.parametrize("action", ["Seed", "Run", "Remove", "Bring back", "upload"])
def test_a_stale_page_takes_over_newer_work_and_overwrites_none(project, action):
    fill(earlier := RunView(folder="out"), "Seed", 1)
    earlier.start()
    settled(earlier)
    first, stale = (settled(Workbench("data", folder="out")) for _ in range(2))
    arff = Path("data/b.arff").read_bytes()
    upload(tab(first, "Data"), {"up.arff": arff})
    tick(tab(first, "Run"), "all-labels")
    data, run, study = tab(stale, "Data"), tab(stale, "Run"), Results.load("out").checksum
    if action == "Seed":
        fill(run, "Seed", 7)
    elif action == "upload":
        upload(data, {"more.arff": arff})
    elif action == "Bring back":
        press(press(run, action), "Bring it back")
    else:
        press(data if action == "Remove" else run, action)
    assert "Another page" in messages(data, "warning")
    for view in (run, RunView(folder="out")):
        assert [*datasets_of(view)] == ["a", "memory", "b", "up"] + ["more"] * (action == "upload")
        assert (titles(view)[-1], field(view, "Seed").value) == ("all-labels", 1)
    assert Results.load("out").checksum == study


@pytest.mark.parametrize("is_stopped", [True, False])
def test_a_run_that_no_view_began_is_followed(project, held, fits_here, is_stopped):
    started = Study("data/a.arff", ["all-labels"], folds=2).start("theirs")
    run = RunView(folder="theirs")
    wait_until(lambda: "Running: 0 of 2" in markup_of(run))
    if is_stopped:
        assert "Stopped after 0 of 2" in text_of(press(run, "Stop"))
        with pytest.raises(GlebridgeError, match="theirs was stopped"):
            started.wait()
        fits_here.set()
        click(run)
    fits_here.set()
    assert "Finished: 2 of 2" in text_of(run)
    assert run.results.statuses() == {"done": 2}
    assert "● ●" in text_of(RunView(folder="theirs"))


def test_closing_a_view_leaves_anothers_run_alone(project, held, fits_here):
    started = Study("data/a.arff", ["all-labels"], folds=2).start("theirs")
    (bench := Workbench(folder="theirs")).close()
    bench.wait()
    fits_here.set()
    assert started.wait().statuses() == {"done": 2}


def test_an_upload_replaces_only_what_it_can_and_its_xml_goes_with_it(project):
    arff, xml = (path.read_bytes() for path in write_arff("x.arff", toy(), style="mulan"))
    data = settled(tab(Workbench(folder="new"), "Data"))
    upload(data, {"junk.arff": b"junk"})
    upload(data, {"x.xml": xml})
    assert field(data, "The labels are").value == "auto"
    upload(data, {"x.arff": arff})
    for name in ("x.arff", "x.xml"):
        assert f"earlier {name} stays" in messages(upload(data, {name: b"junk"}))
    folder = Path("new/store/uploads")
    assert [(folder / name).read_bytes() for name in ("x.arff", "x.xml")] == [arff, xml]
    press(data, "Remove")
    assert [path.name for path in folder.iterdir()] == ["junk.arff"]


def test_a_study_comes_back_with_its_own_rows_also_in_a_new_folder(project):
    click(run := rerun(["data/a.arff", "data/b.arff"], ["all-labels"]))
    before = fits(run.results)
    write_arff("data/a.arff", toy(n_rows=30))
    run.start()
    until = field(settled(run), "Earlier studies").label
    fill(run, "Store in the folder", "newer")
    shutil.rmtree("new")
    assert choices(field(run, "Earlier studies")) == [until]
    press(press(run, "Bring back"), "Bring it back")
    for view in (run, RunView(["data/a.arff", "data/b.arff"], folder="newer")):
        assert datasets_of(view) == {"a": True, "b": True, "a (newer)": False}
        assert "Finished" in click(view)
        assert fits(view.results) == before


@pytest.mark.parametrize("was_run", [True, False])
def test_a_dataset_that_was_missing_returns_as_it_was_read(project, was_run):
    run = rerun(DataSpec("data/a.arff", keep_labels=2), ["all-labels"])
    if was_run:
        click(run)
    Path("data").rename("away")
    for _ in range(2):
        assert ("a" in datasets_of(rerun(None, None))) == was_run
    Path("away").rename("data")
    write_arff("data/a.arff", toy(n_rows=30))
    assert settled(Workbench(folder="new")).dataset.Y.shape == (30, 2)
