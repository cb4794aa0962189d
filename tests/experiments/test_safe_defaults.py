"""What a study does when no option is set: its split, its scoring and the files that it writes."""

import os

import numpy as np
import pytest
from experiments.support import toy
from sklearn.model_selection import GroupKFold
from typer.testing import CliRunner

from glebridge import GLE, compare, write_arff
from glebridge.cli import app
from glebridge.errors import DataError, OptionError
from glebridge.experiments import Imported, MethodSpec, Results, Study, spec_of
from glebridge.experiments.revising import plan_revision
from glebridge.experiments.stored_fits import stored_study
from glebridge.metrics import Metric, get_scorer, ranking_loss

pytestmark = pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """One dataset is a pair of files, one is folds, and one is whole with some unknown labels."""
    folder, whole = tmp_path_factory.mktemp("data"), toy("whole", seed=2)
    for name, rows in [("train", slice(30)), ("test", slice(30, None))]:
        write_arff(folder / f"pair-{name}.arff", toy()[rows])
    for fold in range(3):
        write_arff(folder / f"parts-fold{fold + 1}.arff", toy(seed=1)[fold::3])
    whole = whole.with_labels(np.where(np.eye(45, 4), np.nan, whole.Y))
    return compare([folder, whole], ["all-labels"], folder=tmp_path_factory.mktemp("out"))


def test_a_dataset_keeps_the_split_that_it_comes_with(results):
    assert results.cells().groupby("dataset").size().to_dict() == {
        "pair": 1,
        "parts": 3,
        "whole": 5,
    }
    assert results.split("pair")[1].tolist() == list(range(30, 45))
    text = str(results.describe())
    assert "For whole we used 5-fold" in text
    assert "For pair we used the division" in text
    assert plan_revision(spec_of(results), results).manifest == stored_study(results)[1]


@pytest.mark.parametrize(
    ("options", "n_splits"),
    [({}, 1), ({"folds": 3}, 3), ({"split": "kfold"}, 5), ({"groups": np.arange(45) // 3}, 5)],
)
def test_a_pair_is_joined_only_on_request(data, tmp_path, options, n_splits):
    assert len(Study([(data[:30], data[30:])], **options).export_folds(tmp_path)) == 2 * n_splits


def test_every_known_entry_is_scored(results):
    values = results.to_frame("hamming_loss").query("dataset == 'whole'")["value"]
    truths = (results.output("whole", "all-labels", 0, fold).test.Y for fold in range(5))
    assert values.tolist() == pytest.approx([1 - np.nanmean(truth) for truth in truths])


def test_splits_that_cannot_keep_groups_apart_are_refused(data, tmp_path):
    groups = np.arange(45) % 9
    with pytest.raises(DataError, match="9 groups in both"):
        Study([(data[:30], data[30:])], split="given", groups=groups).export_folds(tmp_path)
    with pytest.raises(OptionError, match="column in groups"):
        Study([data], split=GroupKFold(3)).export_folds(tmp_path)


def test_the_truth_is_not_imported_as_predictions(data, tmp_path):
    Study([data], folds=2).export_folds(tmp_path)
    with pytest.raises(OptionError, match="true labels"):
        compare([data], [Imported("x", tmp_path / "toy-0-{fold}-test.arff")], folds=2)


def test_a_measure_of_chances_is_not_given_scores(data, results):
    brier = Metric("mine", "Mine", lambda Y, scores: np.mean((Y - scores) ** 2), False, "scores")
    for use in [
        lambda: compare([data], ["gle"], metrics=brier),
        lambda: compare([data], [MethodSpec("gle", grid={"nu": [0, 1]}, tune_for=brier)]),
        lambda: results.to_frame(brier),
        lambda: get_scorer(brier),
        lambda: GLE(scoring=brier).fit(data),
    ]:
        with pytest.raises(OptionError, match='needs="probabilities"'):
            use()
    ranking = Metric("mine", "Mine", ranking_loss, False, "scores")
    assert results.to_frame(ranking)["value"].equals(results.to_frame("ranking_loss")["value"])


@pytest.mark.parametrize("kind", ["report", "analysis", "predictions", "folds"])
def test_only_our_own_unchanged_output_is_replaced(results, data, tmp_path, kind):
    write = {
        "report": lambda **o: results.write_reports(tmp_path, "jaccard", **o),
        "analysis": lambda **o: results.analysis("jaccard").write(tmp_path, [], **o),
        "predictions": lambda **o: results.export_predictions(tmp_path, dataset="parts", **o),
        "folds": lambda **o: Study([data], folds=2).export_folds(tmp_path, **o),
    }[kind]
    write()
    first, *_, last = write()
    first.unlink()
    last.write_text("mine")
    with pytest.raises(OptionError, match=last.name):
        write()
    assert (first.exists(), last.read_text()) == (False, "mine")
    write(overwrite=True)
    assert last.read_text("utf-8") != "mine"


def test_a_report_from_before_the_record_is_replaced_unless_it_was_edited(results, tmp_path):
    analysis = results.analysis("jaccard")
    for path in analysis.write(tmp_path, []):
        os.utime(path, (0, 0))
    (tmp_path / ".glebridge-outputs").unlink()
    (tmp_path / "tables.tex").write_text("mine")
    with pytest.raises(OptionError, match=r"tables\.tex"):
        analysis.write(tmp_path, [])
    os.utime(tmp_path / "tables.tex", (0, 0))
    analysis.write(tmp_path, [])
    assert (tmp_path / "tables.tex").read_text("utf-8") != "mine"


def test_the_command_refuses_before_any_fit(data, tmp_path):
    (path, *_) = write_arff(tmp_path / "toy.arff", data)
    (tmp_path / "summary.csv").write_text("mine")
    command = ["compare", str(path), "-m", "all-labels", "--split", "holdout", "-o", str(tmp_path)]
    command += ["--metric", "jaccard", "--jobs", "1"]
    assert CliRunner().invoke(app, command).exit_code != 0
    assert not (tmp_path / "store").exists()
    assert CliRunner().invoke(app, [*command, "--overwrite"]).exit_code == 0
    assert Results.load(tmp_path).methods == ["all-labels"]
    assert "jaccard" in (tmp_path / "summary.csv").read_text("utf-8")
