"""`glebridge compare`, and study files."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from experiments.support import toy

from glebridge import write_arff
from glebridge.cli import main
from glebridge.experiments import Results

pytestmark = pytest.mark.usefixtures("fits_here")

STUDY = """
folds = 2
seed = 3
metrics = ["hamming_loss", "annotation_f"]

[[datasets]]
source = ["data/toy-train.arff", "data/toy-test.arff"]
keep_labels = 3

[[methods]]
method = "gle"
name = "GLE"
options = { estimator = "LogisticRegression", "estimator.C" = 2 }
per_dataset.toy = { labelset_size = 2, n_labelsets = 3 }
time_limit = 600

[[methods]]
method = "br estimator=LogisticRegression"
grid.estimator.C = [0.1, 10]
tune_for = "hamming_loss"
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    (tmp_path / "data").mkdir()
    data = toy(counts=True)
    write_arff(tmp_path / "data" / "toy-train.arff", data[:30])
    write_arff(tmp_path / "data" / "toy-test.arff", data[30:])
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["compare", *map(str, arguments)])
        return ended.value.code, *capsys.readouterr()

    return run


def test_from_a_study_file_to_tables_and_on_to_a_new_metric(command, tmp_path, monkeypatch):
    (tmp_path / "study.toml").write_text(STUDY, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.chdir(tmp_path / "data")
    code, out, _ = command("../study.toml", "--repeats", 2, "--jobs", 1, "-o", "../out")
    monkeypatch.chdir(tmp_path)
    assert code == 0
    assert "8 done" in out
    assert "Cost-sensitive annotation F" in out
    results = Results.load("out")
    assert results.dataset("toy").Y.shape == (45, 3)
    options = results.details("toy", "GLE")["options"]
    assert (options["labelset_size"], options["estimator__C"]) == (2, 2)
    assert len(results.details("toy", results.methods[1])["tuning"]) == 2
    written = pd.read_csv("out/values.csv")
    assert list(written["value"]) == pytest.approx(list(results.to_frame()["value"]))

    shutil.rmtree("data")
    code, out, _ = command("out", "--metric", "coverage", "--export-predictions", "-o", "again")
    assert (code, "Coverage" in out, "Hamming" in out) == (0, True, False)
    assert (tmp_path / "again" / "predictions" / "GLE" / "toy-1-1.arff").is_file()


def test_exported_folds_come_back_as_a_method_and_a_failure_shows(command):
    design = ["data", "--folds", 2, "-o", "out"]
    assert command(*design, "--export-folds", "meka")[0] == 0
    shutil.copytree("out/folds", "theirs", ignore=shutil.ignore_patterns(".*"))
    theirs = ["--import", "oracle=theirs/{dataset}-0-{fold}-test.arff"]
    code, out, err = command(
        *design, *theirs, "--import", "lost={fold}.arff", "--metric", "jaccard"
    )
    assert code == 1
    assert "1.0000" in out
    assert "failed 2/2" in out
    assert "warning: oracle on toy: the predictions equal the true labels" in err


def test_one_of_a_thing_is_not_called_several(command):
    _, _, err = command("data", "--split", "given", "--import", "x=lost.arff", "-o", "out")
    assert "1 fit, of which 1 is already done" in err
    assert "1 of 1 fit has no result. It is x on toy" in err
    assert repr(Results.load("out")) == "<Results: 1 dataset, 1 method; 1 failed>"


def test_a_report_never_overwrites_an_input(command, tmp_path):
    counts = shutil.copy("data/toy-test-counts.csv", tmp_path / "summary.csv")
    before = counts.read_bytes()
    reading = ["data/toy-test.arff", "--counts", counts, "--split", "holdout"]
    code, _, err = command(
        *reading, "--overwrite", "--import", "x=y.arff", "--metric", "jaccard", "-o", "."
    )
    assert (code, counts.read_bytes()) == (1, before)
    assert "summary.csv is an input" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data", "at least one method"),
        ("absent.arff -m br", "absent.arff: No such file"),
        ("absent.toml", "absent.toml: No such file"),
        ("data -m br --test z", "--test must be one of"),
        ("data -m br --reference gle", "--reference must be one of 'br'"),
        ("data -m br --jobs 0", "n_jobs must be"),
        ("data --import x.arff", "NAME=FILE"),
        ("data --export-folds csv", "--export-folds must be one of"),
        ("data study.toml", "the only DATA"),
        ("study.toml -m br", "--method does not go with a study file"),
        ("study.toml --import x=y.arff", "--import does not go with a study file"),
    ],
)
def test_a_bad_command_gets_one_line(command, tmp_path, arguments, message):
    code, out, err = command(*arguments.split(), "-o", "out")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("folds = 2", "folds = ", "not a TOML file"),
        ("folds = 2", "fold = 2", "no key 'fold'; did you mean 'folds'"),
        ("folds = 2", 'folds = "2"', "folds must be a whole number"),
        ("[[datasets]]", "[datasets]", "datasets must be a list"),
        ("source =", "sources =", "entry 1 of datasets: there is no key 'sources'"),
        ('"data/toy-test.arff"', "7", "source must be a path"),
        ("keep_labels = 3", "encoding = 8", "encoding must be"),
        ("keep_labels = 3", "as_text = 1", "as_text must list"),
        ("keep_labels = 3", "keep_labels = 0", "keep_labels"),
        ('method = "gle"', "", "entry 1 of methods: method is missing"),
        ('method = "gle"', "method = 1", "a method is a name"),
        ("labelset_size", "k", "GLE has no option 'k'"),
        ("per_dataset.toy =", "per_dataset =", "per_dataset must be a table"),
        ("per_dataset.toy", "per_dataset.tyo", "no dataset for GLE named 'tyo'"),
        ("time_limit = 600", 'time_limit = "10m"', "time_limit must be a number"),
        ("time_limit = 600", "repeats = 3", "goes above the first"),
        ("[0.1, 10]", "[]", "entry 2 of methods: the grid must list"),
    ],
)
def test_a_mistyped_study_file_is_named_with_the_cause(command, tmp_path, old, new, message):
    (tmp_path / "study.toml").write_text(STUDY.replace(old, new))
    code, _, err = command("study.toml", "-o", "out")
    assert code == 1
    assert err.startswith("error: study.toml: ")
    assert message in err


def test_help_imports_nothing_heavy():
    program = "import sys, glebridge.cli; print({'numpy', 'pandas', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
