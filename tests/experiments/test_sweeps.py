"""One study file with sweeps, a learning curve, groups and a gap, run once."""

import numpy as np
import pandas as pd
import pytest
from experiments.support import plan, toy
from sklearn.metrics import hamming_loss
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner

from glebridge import GLE
from glebridge.cli import app
from glebridge.cli.compare import _sweep, _with_skips
from glebridge.errors import OptionError
from glebridge.experiments import MethodSpec, Results, Sweep, parse_values, spec_of
from glebridge.experiments.method_spec import search_for
from glebridge.experiments.revising import plan_revision
from glebridge.experiments.stored_fits import stored_study
from glebridge.experiments.sweeps import at_point

pytestmark = [
    pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning"),
    pytest.mark.usefixtures("fits_here"),
]

STUDY = """
datasets = [{ source = "a.csv", labels = -4 }, { source = "b.csv", labels = -4 }]
split = "GroupKFold n_splits=2"
groups = "site"
metrics = ["hamming_loss"]
learning_curve = [10, 0.75, 1, 500]

[[methods]]
method = "frequent-set"
skip = ["a"]

[[methods]]
method = "gle nu=1"
name = "gle"

[[sweep]]
nu = [0, 1]

[[sweep]]
labelset_size = [2, 0]
threshold = [-0.5, 0.0]
datasets = ["b"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweeps")
    for seed, name in enumerate("ab"):
        frame = toy(seed=seed).to_frame()
        frame.insert(0, "site", [f"site {row % 9}" for row in range(45)])
        frame.to_csv(folder / f"{name}.csv", index=False)
    (folder / "study.toml").write_text(STUDY)
    words = ["compare", str(folder / "study.toml"), "--jobs", "1", "-o", str(folder / "out")]
    ran = CliRunner().invoke(app, words)
    assert ran.exit_code == 1, ran.output  # a labelset cannot be empty
    (folder / "printed.txt").write_text(ran.stdout, "utf-8")
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return Results.load(folder / "out")


def planned(methods, sweep=None, curve=None, hide=None):
    return plan([toy()], methods, sweep=sweep, learning_curve=curve, hide_labels=hide)


def test_a_point_is_the_method_with_that_value(results):
    losses = []
    for fold in (0, 1):
        seed, (train, test) = (
            results.details("b", "gle", 0, fold)["seed"],
            results.split("b", 0, fold),
        )
        model, groups = GLE(nu=0, random_state=seed), results._groups("b")[train]
        model.fit(results.training_rows("b", 0, fold), groups=groups)
        rows = results.dataset("b")[test]
        losses.append(hamming_loss(rows.Y, model.predict(rows)))
    table = results.sweep("hamming_loss", "nu").to_frame().set_index(["dataset", "nu"])
    assert table["mean"]["b", 0] == pytest.approx(np.mean(losses))
    assert set(table["method"]) == {"gle"}
    assert results.at({"nu": 0}).details("b", "gle")["settings"]["nu"] == 0


def test_sweeps_stay_out_of_the_comparison_and_reuse_its_fits(results):
    assert results.sweeps == ["nu", "labelset_size, threshold", "train_size"]
    assert len(results.cells()) == 6
    keys = {cell.key for cell in stored_study(results)[1].cells}
    for point in ({"nu": 1}, {"train_size": 1}):
        assert {cell.key for cell in stored_study(results.at(point))[1].cells} <= keys
    with pytest.raises(OptionError, match="name one of the sweeps"):
        results.sweep("hamming_loss")


def test_a_curve_has_nested_training_rows_and_the_same_test_rows(results):
    train, test = results.split("b", 0, 1)
    small, large = (results.at({"train_size": size}).split("b", 0, 1) for size in (10, 0.75))
    assert set(small[0]) < set(large[0]) < set(train)
    assert (len(small[0]), len(large[0])) == (10, round(0.75 * len(train)))
    assert list(small[1]) == list(large[1]) == list(test)
    assert list(small[0]) != list(train[:10])
    assert any("no point at 500" in note for note in results.notes())
    frame = results.learning_curve("macro_f1").to_frame().query("dataset == 'b'")
    panel = results.learning_curve("macro_f1").plot().axes[1]
    drawn = {tuple(line.get_ydata()) for line in panel.lines}
    assert drawn == {tuple(own["mean"]) for _, own in frame.groupby("method")}
    assert list(panel.lines[0].get_xdata()) == sorted(set(frame["n_train"]))


def test_hidden_labels_follow_their_rows_into_a_curve():
    jobs = planned(["br"], curve=[0.5], hide=0.4).jobs
    whole, half = jobs[0].split, jobs[2].split
    rows = np.searchsorted(whole.train, half.train)
    assert np.array_equal(half.hidden, whole.hidden[rows])


def test_two_options_make_a_map_that_shows_its_gaps(results):
    table = results.sweep("hamming_loss", "labelset_size, threshold")
    means = table.to_frame().set_index(["labelset_size", "threshold"])["mean"]
    grid = table.plot().axes[0].images[0].get_array().filled(np.nan)
    assert np.array_equal(grid, means.to_numpy().reshape(2, 2).T, equal_nan=True)
    assert np.isnan(grid[:, 1]).all()
    assert "failed 2/2" in str(table)
    assert any(n.startswith("In the sweep of labelset_size") for n in results.notes())


def test_the_reports_and_a_copy_have_them_all(results, folder, tmp_path):
    for file in ("printed.txt", "out/report.html", "out/tables.md", "out/tables.tex"):
        text = (folder / file).read_text("utf-8")
        assert "Sweep of nu" in text
        assert "Learning curve" in text
    assert set(pd.read_csv(folder / "out/sweeps.csv")["sweep"]) == set(results.sweeps)
    assert "gamma" in set(pd.read_csv(folder / "out/study-settings.csv")["setting"])
    results.save(tmp_path)
    curves = (each.learning_curve("cpu_seconds") for each in (Results.load(tmp_path), results))
    assert pd.DataFrame.equals(*(curve.to_frame() for curve in curves))
    assert "Sweep of labelset" not in results.analysis().select(datasets="a").text()


def test_a_method_that_is_left_out_is_a_gap_and_no_failure(results):
    analysis = results.analysis()
    table = analysis.table("hamming_loss")
    assert analysis.failures().empty
    assert table.reference == "frequent-set"
    assert table.ranks.loc["a"].isna().all()
    assert table.to_frame()["problem"].tolist() == ["not run", "", "", ""]
    assert "frequent-set on a: the study leaves this method out there" in results.notes()
    assert len(results.training_rows("a")) == len(results.split("a")[0])
    with pytest.raises(OptionError, match="leaves frequent-set out on a"):
        results.output("a", "frequent-set")


def test_the_stored_study_can_be_set_up_again_without_a_fit(results, folder):
    again = plan_revision(spec_of(results), results)
    assert again.manifest.all_cells == stored_study(results)[1].all_cells


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("(10,),(20,20)", [(10,), (20, 20)]),
        ("[0, 0.1]", [0, 0.1]),
        ("[1,2],[3]", [[1, 2], [3]]),
        ("[1,2],", [[1, 2]]),
        ("{0:1,1:3}, balanced, none, false", [{0: 1, 1: 3}, "balanced", None, False]),
        ("'prices:miss=5,false_alarm=1', rank", ["prices:miss=5,false_alarm=1", "rank"]),
    ],
)
def test_typed_values_are_divided_at_their_outer_commas(text, values):
    assert parse_values("x", text) == values


@pytest.mark.parametrize("text", ["", "1,,2", "(1,2", "{1,2}"])
def test_what_is_no_list_of_values_is_refused(text):
    with pytest.raises(OptionError):
        parse_values("x", text)


def test_a_point_replaces_the_option_wherever_it_was_set():
    spec = MethodSpec("gle", grid={"nu": [1, 2], "gamma": [1, 2]}, per_dataset={"a": {"nu": 3}})
    for dataset in "ab":
        search = search_for(at_point(spec, dataset, {"nu": 7}), dataset)
        assert [(c.estimator.nu, c.estimator.gamma) for c in search.candidates] == [(7, 1), (7, 2)]
    trees = [DecisionTreeClassifier(max_depth=depth) for depth in (1, 2)]
    points = planned(["br"], {"estimator": trees}).manifest.points
    assert [point.values["estimator"] for point in points] == list(map(repr, trees))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: planned(["gle"], {"nuu": [0]}), "the sweep of nuu: .*nu"),
        (lambda: planned(["gle"], {"nu": 1}), "must list the values of nu"),
        (lambda: planned(["gle"], {"nu": [1, 1.0]}), "twice"),
        (lambda: planned(["gle"], {"nu": range(10**9)}), "at most"),
        (lambda: planned(["gle"], {"a": [1], "b": [1], "c": [1]}), "one or two options"),
        (lambda: planned(["gle"], Sweep({"nu": [0]}, methods=["gel"])), "did you mean 'gle'"),
        (lambda: planned(["gle"], Sweep({"nu": [0]}, datasets=["toi"])), "did you mean 'toy'"),
        (lambda: planned(["gle", "br"], Sweep({"nu": [0]}, methods=["br"])), "nu"),
        (lambda: planned(["gle"], curve=[0, 1]), "shares of the training rows"),
        (lambda: planned(["gle"], curve=[1.5]), "shares of the training rows"),
        (lambda: planned(["gle"], curve=[400]), "nothing to fit"),
        (lambda: planned([MethodSpec("br", skip=["toi"])]), "did you mean 'toy'"),
        (lambda: planned(["gle", MethodSpec("br", skip="toy")]), "br skips every dataset"),
        (lambda: _sweep("nu"), "OPTION=V1,V2"),
        (lambda: _with_skips(["br"], ["toy=gle"]), "--skip"),
    ],
)
def test_mistakes_are_refused_before_any_fit(make, message):
    with pytest.raises(OptionError, match=message):
        make()


def test_the_flags_are_read_as_options_are():
    assert _sweep("gamma = 1, 10 keep-top=[true,false]") == {
        "gamma": [1, 10],
        "keep-top": [True, False],
    }
    assert _with_skips(["gle nu=0", "br"], ["a=gle nu=0", "b=gle nu=0"]) == [
        MethodSpec("gle nu=0", skip=["a", "b"]),
        MethodSpec("br"),
    ]
