"""The user's estimator by module and name, and a study's threshold search for any method."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from experiments.support import Unruly, plan, toy
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier

from glebridge import Dataset, _own_modules, make_method, read_arff, write_arff
from glebridge.cli import main
from glebridge.errors import OptionError
from glebridge.experiments import (
    KeptMethod,
    MethodSpec,
    Results,
    StudySpec,
    Sweep,
    plain_spec,
    read_study,
)
from glebridge.experiments.data_spec import as_specs
from glebridge.experiments.description import method_in_words
from glebridge.experiments.fitting import run_cell
from glebridge.experiments.loading import load_datasets
from glebridge.experiments.method_spec import as_methods, search_for
from glebridge.experiments.resampling import inner_folds
from glebridge.experiments.sweeps import at_point, swept_methods

MODULE = """
from pathlib import Path
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

Path("imported").touch()

class Near(BaseEstimator):
    def __init__(self, k=1):
        self.k = k
    def fit(self, X, Y):
        self.inner_ = KNeighborsClassifier(self.k).fit(X, Y)
        return self
    def predict(self, X):
        return self.inner_.predict(X)

def make(size):
    return Pipeline([("near", Near(size))])

ready, number = Near(3), 7
"""
DATA = toy(n_rows=60)


def forget():
    for name in ("mine", "lib", "lib.mine", "lib.size"):
        sys.modules.pop(name, None)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(_own_modules, "_folders", set())
    Path("lib").mkdir()
    for file in ("mine.py", "lib/mine.py"):
        Path(file).write_text(MODULE)
    write_arff("train.arff", DATA[:40])
    write_arff("test.arff", DATA[40:])
    yield
    forget()


def command(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.mark.parametrize(
    "method",
    [
        "mine:Near --set k=3",
        "mine:make --set size=3",
        "mine:make --set size=1 --set near.k=3",
        "mine:ready",
        "lib.mine:ready",
        "lib/mine.py:ready",
        "sklearn.neighbors:KNeighborsClassifier --set n_neighbors=3",
        "sklearn.multioutput:MultiOutputClassifier --set estimator=mine:Near --set estimator.k=3",
    ],
)
def test_a_class_a_function_or_an_estimator_predicts_as_in_python(method):
    Path("mine.py").write_text(MODULE.replace("fit(X, Y)\n", "fit(X, Y); self.classes_ = 0\n"))
    assert command(f"predict train.arff test.arff -o out.arff -m {method}") == 0
    expected = KNeighborsClassifier(3).fit(DATA.X[:40], DATA.Y[:40]).predict(DATA.X[40:])
    assert np.array_equal(read_arff("out.arff").Y, expected)


def test_a_saved_model_needs_trust_but_not_its_module_and_matches_columns(capsys):
    assert command("predict train.arff test.arff -o direct.arff -m mine:ready") == 0
    assert command("fit train.arff -o m -m mine:ready") == 0
    Path("mine.py").unlink()
    forget()
    frame = DATA[40:].to_frame()
    write_arff("turned.arff", Dataset.from_frame(frame.iloc[:, ::-1], DATA.label_names))
    assert command("apply m turned.arff -o out.arff") != 0
    assert command("apply m turned.arff -o out.arff --trust") == 0
    assert np.array_equal(read_arff("out.arff").Y[:, ::-1], read_arff("direct.arff").Y)
    assert command("apply m test.arff -o p.csv --trust --probabilities") != 0
    assert "Near gives no probabilities" in capsys.readouterr().err


def test_it_learns_from_text():
    Path("posts.csv").write_text("body,topics\n" + "late goal,sport\nclose vote,politics\n" * 3)
    reading = "--tags topics --text-features body"
    assert command(f"predict posts.csv posts.csv -o p.csv -m mine:ready {reading}") == 0
    assert Path("p.csv").read_text().split()[1:3] == ["1,0,1", "2,1,0"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent:Near", {}, "'absent' is not installed"),
        ("lib/absent.py:Near", {}, "there is no file"),
        ("mine:Far", {}, "mine has no 'Far'; it has"),
        ("mine:number", {}, "no estimator"),
        ("mine:make", {}, "missing 1 required .* 'size'"),
        ("mine:Near", {"n": 2}, "no option 'n'; its options are k"),
        ("broken:Near", {}, "ModuleNotFoundError: No module named 'absent'"),
        ("json:Near", {}, "another module named 'json'"),
    ],
)
def test_mistakes_are_named(name, options, message):
    Path("broken.py").write_text("import absent")
    Path("json.py").write_text(MODULE)
    with pytest.raises(OptionError, match=message):
        make_method(name, **options)


def test_a_study_takes_the_module_beside_it_and_its_store_runs_none():
    Path("lib/mine.py").write_text(MODULE.replace("Near(3)", "Near(5)"))
    Path("lib/s.toml").write_text('datasets=["../train.arff"]\nmethods=["mine:ready"]\nfolds=2')
    assert make_method("mine:ready").k == 3
    read_study("lib/s.toml").run("store")
    assert make_method("mine:ready").k == 3
    forget()
    Path("imported").unlink()
    results = Results.load("store")
    assert results.details("train", "mine:ready", 0, 0)["options"] == {"k": 5}
    assert command("compare store -o report") == 0
    assert "The method was ready." in (paragraph := str(results.describe()))
    assert str(Path.cwd()) not in paragraph
    assert not Path("imported").exists()
    assert "mine" not in sys.modules


def test_an_edited_module_is_imported_again():
    def key():
        return plan([DATA], ["mine:ready"]).jobs[0].key

    Path("lib/size.py").write_text("K = 3")
    Path("mine.py").write_text("from lib.size import K" + MODULE.replace("Near(3)", "Near(K)"))
    first, kind = key(), type(make_method("mine:ready"))
    assert (key(), type(make_method("mine:ready"))) == (first, kind)
    Path("lib/size.py").write_text("K = 5")
    assert make_method("mine:ready").k == 5
    second = key()
    Path("mine.py").write_text(Path("mine.py").read_text().replace("(self.k)", "(self.k + 1)"))
    assert len({first, second, key()}) == 3


def test_a_sweep_takes_a_functions_argument_and_the_threshold_search():
    methods = as_methods(["mine:make size=1", MethodSpec("mlknn", tune_threshold=True)])
    assert swept_methods(Sweep({"size": [1, 2]}), methods) == methods[:1]
    assert swept_methods(Sweep({"tune_threshold": [False, True]}), methods) == methods
    untuned = at_point(methods[1], "toy", {"tune_threshold": False})
    assert not search_for(untuned, "toy").tunes


def test_a_stored_setup_imports_no_module_that_it_names():
    specs = [
        MethodSpec("mine:ready"),
        MethodSpec("br estimator='mi'ne:Near"),
        MethodSpec("br", options={"estimator": "lib/mine.py:Near"}),
        MethodSpec("br", grid={"estimator": ["auto", "mine:ready"]}),
    ]
    stored = list(map(plain_spec, specs))
    forget()
    Path("imported").unlink()
    assert [KeptMethod.unless_ours("it", each) for each in stored] == [KeptMethod("it")] * 4
    assert not Path("imported").exists()
    java = MethodSpec("br estimator=weka:J48", name="a: b")
    assert KeptMethod.unless_ours("a: b", plain_spec(java)) == java


def cell(spec, data):
    (loaded,) = load_datasets(as_specs([data]), given=False)
    (split,) = StudySpec(split="holdout").splitting.splits(loaded)
    return run_cell(lambda: search_for(spec, None), loaded.rows, split, lambda: None), split


@pytest.mark.parametrize("method", ["mlknn n_neighbors=30", RidgeClassifier(300)], ids=str)
@pytest.mark.parametrize("inner", [{"tune_size": 0.4}, {"tune_folds": 2}], ids=str)
def test_a_tuned_threshold_helps_and_is_blind_to_the_test_rows(method, inner):
    data = toy(n_rows=300, noise=1.2)
    spec = MethodSpec(method, tune_threshold=True, tune_for="micro_f1", **inner)
    (plain, split), (tuned, _) = cell(MethodSpec(method), data), cell(spec, data)
    f1 = [f1_score(data.Y[split.test], o.predictions, average="micro") for o in (plain, tuned)]
    assert f1[1] > f1[0] + 0.05
    assert np.array_equal(plain.scores, tuned.scores)
    assert tuned.settings["threshold"] < 0
    flipped = data.Y.copy()
    flipped[split.test] = 1 - flipped[split.test]
    other = run_cell(lambda: search_for(spec, None), data.with_labels(flipped), split, lambda: None)
    assert np.array_equal(other.predictions, tuned.predictions)


class Rescaled(RidgeClassifier):
    def __init__(self, factor=1, shift=0):
        super().__init__()
        self.factor, self.shift = factor, shift

    def decision_function(self, X):
        return self.factor * super().decision_function(X) + self.shift


@pytest.mark.parametrize("kind", [True, "per_label"])
def test_a_tuned_threshold_does_not_depend_on_the_scale_of_the_scores(kind):
    scales = [(1, 0), (1e-4, 0), (50, 1000)]
    found = [cell(MethodSpec(Rescaled(*each), tune_threshold=kind), DATA)[0] for each in scales]
    assert 0 < found[0].predictions.mean() < 1
    for (factor, shift), each in zip(scales, found, strict=True):
        assert np.array_equal(each.predictions, found[0].predictions)
        threshold = (np.array(each.settings["threshold"]) - shift) / factor
        assert threshold == pytest.approx(found[0].settings["threshold"])


class Fickle(RidgeClassifier):
    """Its probabilities fail after a fit to so many rows."""

    def __init__(self, failing=()):
        super().__init__()
        self.failing = failing

    def fit(self, X, Y):
        self.n_rows_ = len(X)
        return super().fit(X, Y)

    def predict_proba(self, X):
        if self.n_rows_ in self.failing:
            raise ValueError("no luck")
        return 0.1 / (1 + np.exp(-self.decision_function(X)))


def test_a_threshold_cuts_the_kind_of_output_that_it_was_tuned_on():
    specs = (
        MethodSpec(each, tune_threshold=True, tune_folds=2)
        for each in (RidgeClassifier(), Fickle([20]), Fickle([40]))
    )
    scored, in_tuning, at_last = (cell(spec, DATA)[0] for spec in specs)
    assert np.array_equal(in_tuning.predictions, scored.predictions)
    assert "tuned on probabilities, but the final fit has none" in at_last.error


def test_thresholds_with_a_grid_for_each_label_and_in_the_key():
    spec = MethodSpec("mlknn tune_threshold=per_label", grid={"n_neighbors": [1, 9]}, tune_size=0.3)
    found, _ = cell(spec, DATA)
    assert len(found.settings["threshold"]) == 4
    assert found.chosen == max(found.tuning, key=lambda each: each["value"])["options"]
    assert "needs a method with" in cell(MethodSpec(Unruly(), tune_threshold=True), DATA)[0].error
    assert [len(rows) for rows in inner_folds(DATA, 0.3, 0)[0]] == [42, 18]
    words = method_in_words(spec)
    assert words["grid"][1:] == ["a threshold for each label"]
    assert words["tuning"].startswith("holding out 30% of")
    settings = [{}, {"tune_size": 0.3}, {"tune_for": "macro_f1"}]
    specs = [MethodSpec("mlknn", tune_threshold=True, **each) for each in settings]
    assert len({plan([DATA], [each]).jobs[0].key for each in [*specs, "mlknn"]}) == 4


COSTS = """
from pathlib import Path
from glebridge import Cost

Path("imported").touch()

def plain(truth, prediction):
    return 10 * (truth > prediction).any() + (truth < prediction).sum()

@Cost
def rework(truth, prediction):
    return plain(truth, prediction)

number = 7
"""


def mean_rework(truth, predicted):
    return np.mean(10 * (truth > predicted).any(axis=1) + (truth < predicted).sum(axis=1))


def test_the_commands_take_a_cost_by_its_module(capsys):
    Path("mine.py").write_text(COSTS)
    assert command("fit train.arff -m least-cost --cost mine:rework -o model") == 0
    assert command("predict train.arff test.arff -m least-cost --cost mine:plain -o own.arff") == 0
    model = make_method("least-cost", random_state=0).fit(read_arff("train.arff"))
    expected = model.predict(DATA[40:], cost=sys.modules["mine"].plain)
    assert not np.array_equal(expected, model.predict(DATA[40:]))
    assert np.array_equal(read_arff("own.arff").Y, expected)

    capsys.readouterr()
    assert command("score test.arff own.arff --metric mine:rework --json") == 0
    scored = json.loads(capsys.readouterr().out)
    assert scored["rework"] == pytest.approx(mean_rework(DATA[40:].Y, expected))
    for name, message in {"plain": "use Cost(function)", "number": "is no cost"}.items():
        assert command(f"score test.arff own.arff --metric mine:{name}") == 1
        assert message in capsys.readouterr().err

    forget()
    Path("mine.py").unlink()
    assert command("apply model test.arff --trust -o later.arff") == 0
    assert np.array_equal(read_arff("later.arff").Y, expected)


def test_a_study_takes_the_cost_beside_it_and_its_store_runs_none(capsys):
    Path("lib/mine.py").write_text(COSTS)
    Path("lib/s.toml").write_text(
        'datasets=["../train.arff"]\nsplit="holdout"\nmetrics=["mine:rework", "jaccard"]\n'
        'methods=["clems n_trees=3 cost=mine:rework", {method="br", tune_threshold=true, '
        'tune_for="mine:rework"}]'
    )
    results = read_study("lib/s.toml").run("store")
    truth = DATA.Y[results.split("train")[1]]
    found = results.to_frame().query("metric == 'rework'")
    expected = [mean_rework(truth, results.output("train", m).predictions) for m in results.methods]
    assert found["value"].tolist() == pytest.approx(expected)
    assert str(Path.cwd()) not in str(results.describe())

    forget()
    Path("imported").unlink()
    assert command("compare store -o report") == 0
    manifest = Path("store/store/study.json")
    manifest.write_text(manifest.read_text().replace('"jaccard"', '"lib/mine.py:rework"'))
    assert command("compare store -o report") == 1
    assert not Path("imported").exists()
    manifest.write_text(manifest.read_text().replace('"lib/mine.py:rework"', '"jaccard"'))
    capsys.readouterr()
    assert command("compare store --metric lib/mine.py:rework -o report") == 0
    assert "rework" in capsys.readouterr().out
