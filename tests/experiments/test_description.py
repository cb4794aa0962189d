"""What a study says of itself: its paragraph for a paper, its datasets and its notes."""

import json
import re
import shutil
import subprocess
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from toy_data import make_problem
from typer.testing import CliRunner

from glebridge import Dataset, compare, read_data, write_arff
from glebridge.analysis import cite
from glebridge.analysis.bibliography import plain_text
from glebridge.cli import app
from glebridge.errors import OptionError
from glebridge.experiments import MethodSpec, Results, Study, dataset_table, read_study
from glebridge.experiments.description import method_in_words
from glebridge.java import SHORT_NAMES
from glebridge.methods import METHODS, make_method

pytestmark = pytest.mark.usefixtures("fits_here")

STUDY = """
datasets = ["data"]
split = "stratified"
folds = 2
seed = 7
hide_labels = 0.1
metrics = ["hamming_loss"]
report = {test = ["paired", "bonferroni-dunn"], reference = "near_50%", alpha = 0.1}

[[methods]]
method = "frequent-set"
name = "gle"
oversample = 0.2

[[methods]]
method = "mlknn"
name = "near_50%"
grid = {n_neighbors = [1, 3]}
per_dataset = {d1 = {n_neighbors = 2}}

[[methods]]
method = "all-labels"
skip = ["d2"]
"""


def toy(seed):
    X = np.random.default_rng(seed).normal(size=(24 + seed, 3))
    return Dataset.from_arrays(X, (X > [0, 0.3, -0.3]).astype(int), name=f"d{seed}")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A study whose data files are gone, and the table that they gave."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "data").mkdir()
    for seed in range(6):
        write_arff(folder / "data" / f"d{seed}.arff", toy(seed))
    write_arff(folder / "data" / "copy.arff", toy(5))
    (folder / "study.toml").write_text(STUDY)
    with pytest.warns(UserWarning):  # noqa: PT030
        read_study(folder / "study.toml").run(folder / "out")
    table = dataset_table(folder / "data").to_frame()
    shutil.rmtree(folder / "data")
    return folder / "out", table


def test_the_paragraph_says_how_the_study_was_made(stored):
    text = str(Results.load(stored[0]).describe())
    for words in [
        "3 methods on 7 datasets",
        "2-fold cross-validation with iteratively stratified folds (Sechidis et al., 2011).",
        "from the seed 7.",
        "we hid 10% of the known entries of each label",
        "gle, which is the most frequent label set; ",
        "near_50%, which is ML-kNN (Zhang and Zhou, 2007)",
        "oversampled (Charte et al., 2015), by up to 20%",
        "we chose n_neighbors from {1, 3} by 3-fold cross-validation",
        "On d1, near_50% had n_neighbors=2 instead.",
        "We did not run all-labels on d2.",
        "compared near_50% with each other method by the two-sided paired t-test at level 0.1",
        "Bonferroni–Dunn test (Dunn, 1961; Demšar, 2006) with near_50% as the control",
        f"NumPy {np.__version__}",
    ]:
        assert words in text
    assert not re.search("Lo et al|Nadeau|Wilcoxon|Nemenyi|source", text)


def test_what_is_left_out_leaves_the_paragraph_and_the_notes(stored):
    whole = Results.load(stored[0]).analysis()
    assert any("not independent" in note for note in whole.notes)
    part = whole.select(datasets=["d0", "d5"], methods=["near_50%", "all-labels"])
    text = " ".join([str(part.describe()), *part.notes, str(part.dataset_table())])
    assert not re.search("d[1-4]|copy|oversampl|not independent", text)
    assert "too few datasets for a test across them" in text


def test_the_report_has_the_paragraph_and_the_datasets_and_they_compile(stored, tmp_path):
    folder, table = stored
    result = CliRunner().invoke(app, ["compare", str(folder), "-o", str(tmp_path), "--alpha", ".2"])
    assert result.exit_code == 0, result.output
    assert "near_50% is significantly" in result.output
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "study-datasets.csv"), table)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in ["paired t-test at level 0.2", "@article", "MeanIR"])
    assert "Statistics of the datasets" in (tmp_path / "tables.tex").read_text()

    everything = resources.files("glebridge.analysis").joinpath("references.bib").read_text()
    (tmp_path / "all.bib").write_text(everything)
    for name, extra in [("all", r"\nocite{*}"), ("study-references", "")]:
        (tmp_path / "paper.tex").write_text(
            rf"\documentclass[twocolumn]{{article}}\begin{{document}}\input{{study-setup}}{extra}"
            rf"\bibliographystyle{{plain}}\bibliography{{{name}}}\end{{document}}"
        )
        for command in [["pdflatex", "-interaction=nonstopmode"], ["bibtex"]]:
            log = subprocess.run([*command, "paper"], cwd=tmp_path, capture_output=True, text=True)
            assert log.returncode == 0, log.stdout
        assert "Warning" not in log.stdout
    assert (tmp_path / "paper.bbl").read_text().count(r"\bibitem") == 7


def test_info_tabulates_a_folder_or_a_stored_study(stored, tmp_path):
    X, Y = make_problem(30, n_features=2, n_labels=3)
    data = Dataset.from_arrays(X, Y)
    write_arff(tmp_path / "a-train.arff", data[:20])
    write_arff(tmp_path / "a-test.arff", data[20:])
    (tmp_path / "bad.arff").write_text("@relation x\n@data\n")
    result = CliRunner().invoke(app, ["info", str(tmp_path), "--json"])
    (row,) = json.loads(result.stdout)
    assert (row["dataset"], row["rows"], row["cardinality"]) == ("a", 30, Y.sum() / 30)
    assert result.exit_code == 1
    assert "bad.arff" in result.stderr
    latex = CliRunner().invoke(app, ["info", str(stored[0]), "--table", "latex"]).stdout
    assert f"d3 & 27 & 3 & 3 & {toy(3).Y.sum() / 27:.3f}" in latex


def test_splitters_sweeps_and_rules_of_scoring():
    results = compare(
        [toy(0)],
        [KNeighborsClassifier(3)],
        split=GroupKFold(2),
        groups=np.arange(24) // 3,
        sweep={"weights": ["uniform", "distance"]},
        learning_curve=[0.5],
        metrics="macro_f1",
    )
    text = str(results.describe(pooled=True, convention="mulan"))
    for words in [
        "2 splits from GroupKFold(n_splits=2,",
        "keeping the rows of a group together",
        "KNeighborsClassifier with n_neighbors=3.",
        "at each weights in {uniform, distance}",
        "with a random 50% of the training rows",
        "all folds were scored together",
        "by the rules of MULAN (Tsoumakas et al., 2011)",
    ]:
        assert words in text
    assert "scored by itself" in str(results.describe())
    assert "These fits used a random 50%" in str(results.at({"train_size": 0.5}).describe())


def test_a_store_of_the_first_release_claims_no_defaults():
    text = str(Results.load(Path(__file__).parent / "stored-v1").describe("hamming_loss"))
    assert "br, which is binary relevance (Boutell et al., 2004); slow; and bad" in text
    assert "Of 12 fits, 4 failed and 4 passed the time limit" in text
    assert "default" not in text


def test_every_method_has_a_source():
    java = [f"{library}:{name}" for library in ("MEKA", "MULAN") for name in SHORT_NAMES[library]]
    assert [name for name in [*METHODS, *java] if not cite(name)] == ["all-labels", "frequent-set"]
    for method in [
        "gle estimator=weka:RandomForest",
        make_method("gle", estimator="weka:RandomForest"),
    ]:
        sources = method_in_words(MethodSpec(method))["sources"]
        assert cite(*sources) == cite("gle", "weka:RandomForest")


@pytest.mark.parametrize(
    ("cost", "source"),
    [
        ("recall:0.9", "; Angelopoulos et al., 2024"),
        ("recall=0.9,confidence=0.95", "; Bates et al., 2021"),
        ("precision:0.8,per_label=true,confidence=0.9", "; Angelopoulos et al., 2025"),
        ("precision:0.8", ""),
        ("example_f1", ""),
    ],
)
def test_a_promise_cites_what_proves_it(cost, source):
    for method in [f"least-cost cost={cost}", make_method("least-cost", cost=cost)]:
        cited = plain_text(cite(*method_in_words(MethodSpec(method))["sources"]))
        assert cited == f" (Platt, 1999; Dembczyński et al., 2011{source})"


def test_ids_are_no_features_except_in_a_study_that_showed_them_as_such(tmp_path, monkeypatch):
    rows = [f"p{row},{row % 5}.5,{row % 2},{row // 2 % 2}" for row in range(12)]
    (tmp_path / "d.csv").write_text("\n".join(["id,x,a,b", *rows]))
    data = read_data(tmp_path / "d.csv", -2)
    results = compare(data, ["all-labels"], folds=2)
    assert results.dataset_table().to_frame()["features"].tolist() == [1]
    old = Path(__file__).parent / "stored-v2"
    monkeypatch.setattr(Results, "dataset", lambda *_: data)
    assert Results.load(old).dataset_table().to_frame()["features"].tolist() == [2]
    (shown,) = json.loads(CliRunner().invoke(app, ["info", str(old), "--json"]).stdout)
    assert (shown["features"], shown["features_by_kind"]["string"]) == (2, 1)


@pytest.mark.parametrize("report", ["paired", {"tests": 1}, {"reference": "x"}, {"rope": "wide"}])
def test_bad_options_for_the_report_are_refused_before_any_work(report):
    with pytest.raises(OptionError, match="report"):
        Study([toy(0)], ["br"], report=report)
