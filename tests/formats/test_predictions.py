"""Predictions as CSV, and other tools' names for their columns."""

import pytest

from glebridge import read_data
from glebridge.errors import DataError
from glebridge.formats import read_outputs, write_predictions

pytestmark = pytest.mark.filterwarnings("error")

GUESS, SCORES, CHANCES = [[0, 1], [1, 1]], [[-0.1, 2], [1 / 3, 0]], [[0, 0.5], [1, 0.75]]


@pytest.fixture(params=[(), ["id"]], ids=["IDs", "no IDs"])
def truth(request, save):
    path = save("id,ph,body,oats,rye\n=a,6.5,one,0,1\nb,7,two,1,0\n", "t.csv")
    return read_data(path, -2, text_features="body", drop=request.param)


def labels_in(path, truth, **options):
    return read_outputs(truth, {"predictions": path}, **options).values["predictions"].tolist()


def graded_in(path, truth, kind="scores"):
    found = read_outputs(truth, {"predictions": path, kind: path})
    return found.values[kind], found.doubts


def test_predictions_read_back(truth, tmp_path):
    path = write_predictions(tmp_path / "p.csv", truth, GUESS, scores=SCORES, probabilities=CHANCES)
    heading, *rows = path.read_text().splitlines()
    first = "id" if "id" in truth.text else "row"
    assert heading == f"{first},oats,rye,score_oats,score_rye,probability_oats,probability_rye"
    assert rows[0].split(",")[0] == ("'=a" if first == "id" else "1")
    assert labels_in(path, truth) == GUESS
    for kind, expected in [("scores", SCORES), ("probabilities", CHANCES)]:
        values, doubts = graded_in(path, truth, kind)
        assert (values.tolist(), doubts) == (expected, [])
    path.write_text("\n".join([heading, *rows[::-1]]))
    for read in labels_in, graded_in:
        with pytest.raises(DataError, match=r"line 2: .*not the same rows in the same order"):
            read(path, truth)


def test_scores_do_not_stand_in_for_probabilities(truth, tmp_path):
    path = write_predictions(tmp_path / "p.tsv", truth, GUESS, scores=CHANCES)
    with pytest.raises(DataError, match="has no probabilities"):
        graded_in(path, truth, "probabilities")


def test_a_shared_prefix(truth, save):
    path = save("ph,p.rye,p.oats,s.oats,s.rye\n6.5,TRUE,FALSE,0,.5\n7,TRUE,TRUE,1,.75\n", "p.csv")
    assert labels_in(path, truth) == GUESS
    assert graded_in(path, truth)[0].tolist() == CHANCES


def test_the_truth_beside_the_predictions_is_not_taken_for_them(truth, save):
    path = save("oats,rye,pred_oats,pred_rye\n0,1,0,1\n1,0,1,1\n", "p.csv")
    with pytest.raises(DataError, match="prefixes '', 'pred_'; say with prefix"):
        labels_in(path, truth)
    assert labels_in(path, truth, prefix="pred_") == GUESS
    assert labels_in(path, truth, prefix="") == truth.Y.tolist()


def test_boomers_names(shared):
    folder = shared / "input-cases/renamed-prediction-columns"
    assert labels_in(folder / "predicted.arff", read_data(folder / "truth.arff")) == GUESS
