"""The studies in benchmarks/papers load, and their scripts print what a results folder holds."""

import re
import runpy
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_multilabel_classification
from sklearn.metrics import f1_score, hamming_loss, label_ranking_loss

from glebridge import Dataset, make_method
from glebridge.datasets import dataset_names
from glebridge.errors import GlebridgeWarning
from glebridge.experiments import DataSpec, Imported, Results, compare, read_study

pytestmark = pytest.mark.usefixtures("fits_here")

ROOT = Path(__file__).resolve().parents[1]
PAPERS = ROOT / "benchmarks" / "papers"
STUDIES = ["ablation", "cal500", "clems", "gle", "gle-bibtex", "sizes"]

X, Y = make_multilabel_classification(40, 5, n_classes=6, allow_unlabeled=False, random_state=0)
TOY = Dataset.from_arrays(X, Y, counts=Y * np.random.default_rng(0).integers(1, 9, Y.shape))
PAIR = [f"{name} labelset_size=3 n_labelsets=4" for name in ("gle-paper", "rakel-paper")]
HALVES = {"split": "holdout", "test_size": 0.5, "repeats": 1}


def contents(study):
    return tomllib.loads((PAPERS / f"{study}.toml").read_text("utf-8"))


def sources(study):
    return [e["source"] if isinstance(e, dict) else e for e in contents(study)["datasets"]]


def toy_datasets(study):
    given = [e.get("name") if isinstance(e, dict) else None for e in contents(study)["datasets"]]
    stems = [Path(source.removeprefix("fetch:")).stem for source in sources(study)]
    names = [name or stem for name, stem in zip(given, stems, strict=True)]
    return [DataSpec(TOY, name=name) for name in names]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One store for all, so that the few distinct cells are fitted once."""
    path = tmp_path_factory.mktemp("papers")
    compare([TOY], ["frequent-set", "all-labels", *PAIR], folder=path, **HALVES)
    return path


@pytest.fixture(autouse=True)
def beside_the_scripts(monkeypatch):
    monkeypatch.syspath_prepend(PAPERS)


def toy_run(study, folder, special, stand_in="frequent-set"):
    """The study on toy rows, with trivial methods under its methods' names."""
    file = PAPERS / f"{study}.toml"
    methods = {
        name: stand_in if special(name) else "all-labels" for name in read_study(file).methods
    }
    return read_study(file, datasets=toy_datasets(study), methods=methods, **HALVES).run(folder)


@pytest.fixture
def script(monkeypatch, capsys):
    def run(study, *arguments):
        monkeypatch.setattr(sys, "argv", [study, *map(str, arguments)])
        runpy.run_path(str(PAPERS / f"{study}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def tables(text):
    """Each Markdown table by its corner, with its rows by their first cell."""
    found = {}
    for block in re.findall(r"(?:^\|.*\n)+", text, re.M):
        header, _, *rows = (
            [c.strip() for c in line.split("|")[1:-1]] for line in block.splitlines()
        )
        found[header[0]] = {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}
    return found


def value_of(results, dataset, method, measure):
    output = results.output(dataset, method)
    return measure(output.test.Y, output.predictions)


def example_f1(truth, predictions):
    return f1_score(truth, predictions, average="samples")


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_loads_names_public_datasets_and_is_in_the_manual(study):
    assert len(read_study(PAPERS / f"{study}.toml").methods) == len(contents(study)["methods"])
    beside = (PAPERS / ".gitignore").read_text("utf-8").split()  # the files that users put there
    assert set(sources(study)) <= {*beside, *(f"fetch:{name}" for name in dataset_names())}
    page = (ROOT / "docs" / "reproductions.md").read_text("utf-8")
    assert f"benchmarks/papers/{study}.toml" in page
    assert f"benchmarks/papers/{study.partition('-')[0]}.py" in page


def test_gle_and_rakel_share_their_members(folder):
    sizes = [
        each["per_dataset"] for each in contents("gle")["methods"] if "paper" in each["method"]
    ]
    assert sizes == [sizes[0]] * 4
    data = DataSpec(TOY, name="toy")
    results = read_study(PAPERS / "sizes.toml", datasets=[data], methods=PAIR, **HALVES).run(folder)
    train, test = results.split("toy")
    seed = results.details("toy", PAIR[0])["seed"]
    gle = make_method("gle-paper", labelset_size=3, n_labelsets=4, random_state=seed)
    gle.fit(TOY[train])
    assert results.output("toy", PAIR[0]).scores == pytest.approx(gle.decision_function(X[test]))
    gle.weights_, gle.normalize_ = np.ones(4), True
    assert results.output("toy", PAIR[1]).scores == pytest.approx(gle.decision_function(X[test]))


def test_the_gle_tables_put_each_mean_beside_its_printed_figure(folder, script, tmp_path):
    results = toy_run("gle", folder, lambda name: name == "gle-paper")
    results.save(tmp_path)
    toy_run("gle-bibtex", folder, lambda name: name == "gle-paper")
    text = script("gle", tmp_path, folder)
    loss = value_of(results, "enron", "gle-paper", hamming_loss)
    assert list(tables(text))[:4] == ["scene", "enron", "medical", "bibtex"]
    assert list(tables(text)["enron"]) == results.methods
    assert tables(text)["enron"]["gle-paper"]["Hamming loss"] == f"{loss:.4f} / .0488"[1:]
    assert f"enron hamming_loss is {loss / 0.0488 - 1:.1%} behind" in text
    train, test = results.split("enron")  # the stand-in for RAkEL ties all labels
    by_frequency = label_ranking_loss(Y[test], np.tile(Y[train].sum(axis=0), (len(test), 1)))
    (ties,) = tables(text)["ranking loss"].values()
    assert float(ties["enron"]) == pytest.approx(by_frequency, abs=5e-5)


def test_a_failed_method_gets_no_figure_and_no_win(folder, script):
    missing = Imported("missing", folder / "{dataset}.arff")
    with pytest.warns(GlebridgeWarning, match="no result"):
        toy_run("gle", folder, lambda name: name == "default GLE", missing)
    text = script("gle", folder)
    assert tables(text)["scene"]["default GLE"]["One-error"] == "failed 1/1 / .2346"
    assert "default GLE\nBetter in 0 of 15, without a result in 15." in text


def test_the_tally_follows_each_measure_s_direction_at_the_digits_shown(capsys):
    cells = [(0.2, 0.4, "one_error"), (0.3, 0.4, "jaccard"), (0.4004, 0.4, "jaccard")]
    runpy.run_path(str(PAPERS / "_tables.py"))["print_tally"](cells, 3)
    assert (
        capsys.readouterr().out.strip() == "Better in 1 of 3, equal in 1, and at most 25.0% behind."
    )


def test_the_ablation_table(folder, script):
    results = toy_run("ablation", folder, lambda name: name == "hard votes")
    (table,) = tables(script("ablation", folder)).values()
    for name in ("hard votes", "default GLE"):
        shown = float(table[name]["enron"].split(" / ")[0])
        assert shown == pytest.approx(value_of(results, "enron", name, example_f1), abs=5e-4)


def test_the_cal500_table_keeps_the_trivial_baseline(folder, script):
    toy_run("cal500", folder, lambda name: name != "all-labels")
    table = tables(script("cal500", folder))["6 tags"]
    assert table["`all-labels`"]["missed, high count"] == ".000"
    assert float(table["`mulan:MLkNN`"]["missed, high count"]) > 0


def test_the_clems_tables_read_the_method_trained_for_their_cost(folder, script):
    results = toy_run("clems", folder, lambda name: name.endswith("cost=f1"))
    found = tables(script("clems", folder))
    value = value_of(results, "birds", "pcc cost=f1", example_f1)
    assert value < 0.636
    assert found["Example-based F1"]["birds"]["PCC"] == f"{value:.3f} / .636"[1:]
    assert found["Jaccard"]["birds"]["PCC"] == found["Jaccard"]["birds"]["BR"]
    loss = found["Unnormalised rank loss"]["enron"]
    assert loss["CLEMS"] == f"**{loss['BR']}** / 29.400"
    seconds = results.cells().set_index(["dataset", "method"]).cpu_seconds["birds", "cft cost=f1"]
    shown = found["CPU seconds to train and predict"]["birds"]["CFT"]
    assert float(shown) == pytest.approx(seconds, abs=0.051)


def test_the_plot_shows_each_gain_at_its_k_and_m(folder, script, tmp_path):
    best = "gle-paper labelset_size=12 n_labelsets=50 scoring=ranking_loss"
    results = toy_run("sizes", folder, lambda name: name == best)
    ours, theirs = (value_of(results, "enron", m, hamming_loss) for m in (best, results.methods[1]))
    figure = runpy.run_path(str(PAPERS / "sizes.py"))["plot"](Results.load(folder))
    against_k, against_m = (dict(figure.axes[at].lines[1].get_xydata()) for at in (0, 5))
    assert against_k == {3: 0, 6: 0, 12: 0, 24: 0}
    gain = pytest.approx(100 * (1 - ours / theirs))
    assert against_m == {10: 0, 25: 0, 50: gain, 100: 0}
    script("sizes", folder, tmp_path / "gain.png")
    assert (tmp_path / "gain.png").read_bytes().startswith(b"\x89PNG")
