"""What a paper needs of a study: fair baselines, a readable account of it, and its times."""

import errno
import os
import subprocess

import joblib
import numpy as np
import pytest
from typer.testing import CliRunner

from glebridge import Dataset, compare, write_arff
from glebridge.cli import app
from glebridge.errors import OptionError
from glebridge.experiments import MethodSpec, Results, Study, read_study
from glebridge.methods import METHODS, make_method
from glebridge.metrics import ScoringRules

pytestmark = pytest.mark.usefixtures("fits_here")

STANDARD = ["Linear SVM", "BR", "ECC", "ML-kNN", "RAkEL", "Random forest", "MLP"]
MINE = """
from sklearn.neighbors import KNeighborsClassifier

class GraphKRR(KNeighborsClassifier):
    def fit(self, X, Y):
        import joblib
        return super().fit(X, Y)
"""


def toy(n_labels=2, name="toy"):
    X = np.random.default_rng(0).normal(size=(30, 3))
    return Dataset.from_arrays(X, (X[:, :n_labels] > 0).astype(int), name=name)


def unlike(analysis):
    return [note for note in analysis.notes if "tuned alike" in note]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    methods = {r"no graph ($\nu_{i,j}=0$), 5%": "mlknn", "cost $5": "frequent-set"}
    return compare(toy(), methods, folds=2, folder=tmp_path_factory.mktemp("plain"))


@pytest.mark.filterwarnings("ignore")
def test_the_standard_methods_are_tuned_alike_even_on_few_rows_and_labels():
    standard = MethodSpec("standard", tune_for="micro_f1", tune_size=0.3)
    results = compare(toy(), [standard], split="holdout")
    assert results.methods == STANDARD
    assert set(results.statuses()) == {"done"}
    chosen = results.settings().groupby("method")["setting"].agg(set)
    assert all("threshold" in chosen[name] for name in STANDARD)
    assert len(results.details("toy", "ML-kNN")["tuning"]) == 4
    assert unlike(results.analysis()) == []
    text = str(results.describe())
    assert "For Linear SVM, BR and ECC, we chose the threshold by holding out 30%" in text
    assert "base learner of BR and ECC was logistic regression" in text
    assert "Example-based F1." not in text


def test_standard_is_the_same_wherever_it_is_named(tmp_path):
    write_arff(tmp_path / "toy.arff", toy())
    (tmp_path / "study.toml").write_text('datasets = ["toy.arff"]\nmethods = ["gle", "standard"]')
    assert read_study(tmp_path / "study.toml").methods == ["gle", *STANDARD]
    assert Study(toy(), {"ours": "gle", "rivals": "standard"}).methods == ["ours", *STANDARD]
    flags = ["-m", "standard", "-m", "clems", "--cost", "rank", "--skip", "toy=MLP"]
    command = ["compare", str(tmp_path / "toy.arff"), *flags, "-o", str(tmp_path / "out")]
    assert "MLP skips every dataset" in str(CliRunner().invoke(app, command).exception)
    with pytest.raises(OptionError, match="several methods"):
        make_method("standard")
    with pytest.raises(OptionError, match="no option 'nu'"):
        MethodSpec("standard nu=0")


def test_the_notes_name_the_methods_that_were_not_tuned_alike():
    grid = {"n_neighbors": [3, 5]}
    methods = {
        "bare": "mlknn",
        "cut": "mlknn tune_threshold=true",
        "full": MethodSpec("mlknn", grid=grid, tune_threshold=True),
        "other": MethodSpec("mlknn", grid=grid, tune_threshold=True, tune_for="hamming_loss"),
        "itself": "br-kernel",
        "trivial": "all-labels",
    }
    analysis = compare(toy(), methods, split="holdout").analysis("example_f1")
    for pair, fact in [
        (["bare", "cut"], "no tune_threshold for bare"),
        (["cut", "full"], "no grid for cut"),
        (["itself", "other"], "other suits Hamming loss"),
    ]:
        (note,) = unlike(analysis.select(methods=pair))
        assert fact in note
    assert unlike(analysis.select(methods=["full", "itself", "trivial"])) == []


def test_a_threshold_beside_a_ranking_measure_is_said_to_suit_f1():
    results = compare(toy(), ["br-kernel", "br-kernel scoring=ranking_loss"], split="holdout")
    assert unlike(results.analysis()) == []


def test_the_paragraph_has_the_users_libraries_and_no_code_names(tmp_path):
    (tmp_path / "graphs.py").write_text(MINE)
    own = f"{tmp_path.as_posix()}/graphs:GraphKRR"
    methods = [own, MethodSpec(own, name="ours:v2"), MethodSpec(f"br estimator={own}", name="each")]
    text = str(compare(toy(), methods, folds=2).describe("macro_f1"))
    assert "were GraphKRR; ours:v2, which is GraphKRR; and each" in text
    assert "graphs" not in text
    assert "cloudpickle" not in text
    assert f"joblib {joblib.__version__}" in text


def test_the_paragraph_names_the_base_learners_of_meka(jars):
    smo = {"options": "-W weka.classifiers.functions.SMO"}
    methods = ["meka:ECC", MethodSpec("meka:BR", name="SVMs", options=smo), "meka:BPNN"]
    text = str(compare(toy(), methods, split="holdout").describe("macro_f1"))
    assert "of MEKA's ECC was Weka's J48." in text
    assert "of SVMs was Weka's SMO." in text
    assert (text.count("base learner"), text.count("meka:")) == (2, 0)


def test_the_paragraph_names_the_base_learners_of_mulan(jars):
    svms = MethodSpec("mulan:RAkEL", name="SVMs", options={"options": "LabelPowerset(SMO()), 3, 2"})
    methods = ["mulan:ECC", svms, "mulan:AdaBoostMH", "mulan:MLkNN"]
    results = compare(toy(n_labels=3), methods, split="holdout")
    assert set(results.statuses()) == {"done"}
    text = str(results.describe("macro_f1"))
    assert "of MULAN's ECC was Weka's J48." in text
    assert "of SVMs was Weka's SMO." in text
    assert "of MULAN's AdaBoostMH was Weka's AdaBoostM1 over DecisionStump." in text
    assert text.count("base learner") == 3


@pytest.mark.parametrize("convention", ScoringRules.TITLES)
def test_the_paragraph_has_the_rule_that_macro_f1_followed(convention):
    data = Dataset.from_arrays(np.arange(8.0)[:, None], [[1, 0]] * 7 + [[0, 0]])
    rows = [(range(4, 8), range(4))]
    results = compare(data, "frequent-set", split=rows, convention=convention)
    (value,) = results.to_frame("macro_f1")["value"]
    text = str(results.describe("macro_f1"))
    assert ("counted 0" in text) == (value == 0.5)
    assert ("left out" in text) == (convention == "glebridge")


def test_names_hold_mathematics_only_when_asked(plain, tmp_path):
    table, paragraph = plain.analysis().table(["example_f1", "macro_f1"]), plain.describe()
    for each in (table, paragraph):
        assert r"\nu" not in each.to_latex()
        assert r"($\nu_{i,j}=0$)" in each.to_latex(escape=False)
        assert r"cost {\char36}5" in each.to_latex(escape=False)
    body = table.to_latex(escape=False) + paragraph.to_latex(escape=False)
    assert "U+" not in body
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert log.returncode == 0, log.stdout


def test_the_command_prints_the_ranks_and_one_measure(plain, tmp_path):
    result = CliRunner().invoke(app, ["compare", str(plain.folder), "-o", str(tmp_path)])
    assert result.stdout.count(" is better)") == 1
    assert "Example-based F1 (higher" in result.stdout
    ranks = plain.analysis().table("hamming_loss").average_ranks
    (line,) = (line for line in result.stdout.splitlines() if line.startswith("Hamming loss"))
    assert list(map(float, line.split()[2:])) == list(ranks)
    assert str(tmp_path / "report.html") in result.stderr


def test_the_list_of_methods_has_each_once_under_a_heading():
    lines = CliRunner().invoke(app, ["methods"]).stdout.splitlines()
    names = [line.split()[0] for line in lines if line.startswith(" ")]
    assert sorted(name for name in names if ":" not in name) == sorted([*METHODS, "standard"])
    assert "n_neighbors" in CliRunner().invoke(app, ["methods", "standard"]).stdout


def test_times_serve_wherever_measures_do(plain, tmp_path):
    seconds = plain.cells()["cpu_seconds"]
    assert list(plain.to_frame("cpu_seconds")["value"]) == list(seconds)
    pooled = plain.to_frame(["cpu_seconds", "jaccard"], pooled=True, convention="meka")
    assert list(pooled["metric"][:2]) == ["cpu_seconds", "jaccard"]
    assert pooled["value"][0] == pytest.approx(seconds[:2].mean())
    results = compare(toy(), "mlknn", folds=2, metrics=["fit_seconds"], folder=tmp_path)
    results.write_reports(tmp_path)
    assert "Seconds to fit (lower" in str(Results.load(tmp_path))


@pytest.mark.parametrize("room", [0, 5])  # files; the disk fills before the fits, or during them
def test_a_full_disk_names_the_users_folder(tmp_path, monkeypatch, room):
    calls = iter(range(room))

    def fsync(_):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="Make room") as raised:
            compare(toy(), "all-labels", folds=2, folder=tmp_path)
    assert raised.value.filename == str(tmp_path)
    assert compare(toy(), "all-labels", folds=2, folder=tmp_path).statuses() == {"done": 2}
