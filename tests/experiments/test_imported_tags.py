"""Imported predictions of tags, and files that hold the truth."""

import pytest

from glebridge import compare
from glebridge.errors import OptionError
from glebridge.experiments import DataSpec, Imported

pytestmark = pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")


@pytest.fixture
def study(tmp_path):
    (tmp_path / "a.csv").write_text("x,tags\n1.5,a\n2.5,b\n3.5,a;b\n")
    (tmp_path / "b.csv").write_text("x,tags\n4.5,a;c;d\n")
    data = DataSpec(tmp_path / "a.csv", test=tmp_path / "b.csv", tags="tags")

    def study(text, **outputs):
        path = tmp_path / ("p.csv" if text else "b.csv")
        if text:
            path.write_text(text)
        method = Imported("theirs", path, **dict.fromkeys(outputs, path))
        return compare([data], [method], split="given")

    return study


def test_true_tags_without_a_column_are_misses(study):
    text = "a,b,score_a,score_b,probability_a,probability_b\n1,0,.5,.25,.9,.2\n"
    results = study(text, scores=True, probabilities=True)
    for name, value in {"example_f1": 0.5, "ranking_loss": 2 / 3, "brier_score": 0.5125}.items():
        assert results.to_frame(name)["value"].tolist() == pytest.approx([value])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x,tags,guess\n4.5,a;c;d,a\n", "the true ones"), ("x,tags\n4.5,a;e\n", "'e'")],
)
def test_the_truth_and_tags_that_the_study_lacks_are_not_scored(study, text, cause):
    assert cause in study(text).cells()["error"][0]


def test_the_test_file_is_not_imported(study):
    with pytest.raises(OptionError, match="true labels"):
        study(None)
