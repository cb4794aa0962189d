"""Scores and predictions are not measured against the wrong rows or labels."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from toy_data import make_problem

from glebridge import Dataset, compare, evaluate, write_arff
from glebridge.arff import write_scores
from glebridge.cli import main
from glebridge.errors import DataError
from glebridge.formats.arff import scores
from glebridge.formats.arff.scores import _fingerprint as fingerprint
from glebridge.metrics.sets import count_unused_labels

pytestmark = pytest.mark.usefixtures("fits_here")

X, Y = make_problem(30, n_labels=3)
X[X < 0], X[3, 1] = 0, np.nan
DATA = Dataset.from_arrays(X, Y)


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    """Score the first 15 rows with the scores file as it is; return the output and the messages."""
    monkeypatch.chdir(tmp_path)
    write_arff("truth.arff", DATA[:15], style="meka", sparse=True)
    write_arff("p.arff", DATA[:15].with_labels(1 - Y[:15]))

    def score():
        with pytest.raises(SystemExit):
            main(["score", "truth.arff", "p.arff", "--scores", "s.arff", "--json"])
        return capsys.readouterr()

    return score


def test_the_right_scores_pass_in_silence(score):
    write_scores("s.arff", DATA[:15], Y[:15])
    out, err = score()
    assert (json.loads(out)["ranking_loss"], err) == (0, "")


def test_scores_for_the_rows_in_another_order_are_refused(score):
    order = [1, 0, *range(2, 15)]
    write_scores("s.arff", DATA[order], Y[order])
    assert score() == (
        "",
        "error: s.arff was written for the rows of truth.arff in another order\n",
    )


def test_scores_for_another_fold_of_the_same_size_are_refused(score):
    write_scores("s.arff", DATA[15:], Y[15:])
    out, err = score()
    assert (out, "other rows" in err) == ("", True)


def test_scores_from_fewer_features_are_taken(score):
    write_scores("s.arff", DATA[:15].without(["x0"]), Y[:15])
    assert json.loads(score().out)["ranking_loss"] == 0


def test_scores_from_elsewhere_are_taken_with_a_warning(score, tmp_path):
    path = write_scores(tmp_path / "s.arff", DATA[:15], Y[:15])
    path.write_text("@relation scores\n" + path.read_text().partition("\n")[2])
    out, err = score()
    assert json.loads(out)["ranking_loss"] == 0
    assert "cannot be checked" in err


def test_the_fingerprint_depends_on_the_values_and_their_names_alone(monkeypatch):
    expected, names = fingerprint(DATA), DATA.feature_names
    monkeypatch.setattr(scores, "_BLOCK_CELLS", 20)
    turned = Dataset.from_arrays(sparse.csr_matrix(X[:, ::-1]), 1 - Y, feature_names=names[::-1])
    assert fingerprint(turned) == expected
    assert fingerprint(Dataset.from_arrays(X[:, ::-1], Y))[0] != expected[0]


def test_the_fingerprint_in_stored_files_never_changes(tmp_path):
    rows = Dataset.from_arrays([[0.1, 0], [np.nan, -2], [0, 0]], [[1], [0], [1]])
    written = write_scores(tmp_path / "scores.arff", rows, rows.Y).read_text("utf-8")
    assert "rows 13007ee446e0 order 3cd2a67a7053" in written


def test_a_frame_with_a_renamed_label_is_not_scored_in_the_wrong_order():
    truth = pd.DataFrame(Y, columns=["a", "b", "c"])
    renamed = truth.rename(columns={"c": "C"})
    assert evaluate(truth, renamed)["hamming_loss"] == 0
    with pytest.raises(DataError, match="'b' in the place of 'a'"):
        evaluate(truth, renamed[["b", "a", "C"]])


def test_unused_labels_are_those_that_the_earlier_rule_counted_as_right():
    truth = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [np.nan, 0, 1, 0]])
    predicted, weights = np.array([[0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 1, 0]]), np.array([1, 0, 1])
    rows = {"sample_weight": weights[:2], "convention": "glebridge-0.3"}
    value = evaluate(truth[:2], predicted[:2], **rows)["macro_f1"]
    assert count_unused_labels(truth, predicted, weights) == 4 * value == 2


def test_compare_tells_of_unused_labels_where_it_shows_macro_f1():
    results = compare([DATA.with_labels(Y * [1, 1, 0])], ["frequent-set"], folds=2)
    note = "up to 1 of 3 labels are neither true nor predicted"
    assert note in results.notes()[0]
    assert note in results.analysis("macro_f1").text()
    assert note not in results.analysis("hamming_loss").text()
