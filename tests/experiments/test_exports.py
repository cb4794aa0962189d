"""What can be taken out of results: joined folds, a report in memory, and a copy."""

import numpy as np
import pytest
from toy_data import make_problem

from glebridge import Dataset, compare
from glebridge.arff import read_arff, read_scores
from glebridge.errors import OptionError
from glebridge.experiments import Results

pytestmark = pytest.mark.usefixtures("fits_here")
DATA = Dataset.from_arrays(*make_problem(n_rows=30, n_labels=3, seed=0), name="d")


@pytest.fixture(scope="module")
def results():
    return compare([DATA], ["mlknn"], folds=3, repeats=2, metrics="micro_f1", n_jobs=1)


def test_all_folds_are_joined_in_the_datasets_order(results, tmp_path):
    labels, scores = results.export_predictions(tmp_path, repeat=1, fold="all")
    assert labels == tmp_path / "mlknn" / "d-1-all.arff"
    written = read_arff(labels)
    assert np.array_equal(written.X, DATA.X)
    for fold in range(3):
        output = results.output("d", "mlknn", 1, fold)
        assert np.array_equal(written.Y[output.rows], output.predictions)
        assert np.array_equal(read_scores(scores)[1][output.rows], output.scores)


def test_a_copy_keeps_the_script_and_need_not_replace_another_study(results, tmp_path):
    results.script = "results = compare(...)"
    results.save(tmp_path)
    copy = Results.load(tmp_path)
    assert (copy.script, copy.folder, copy.is_temporary) == (results.script, tmp_path, False)
    assert results.is_temporary
    results.save(tmp_path, replace=False)  # the same study
    with pytest.raises(OptionError, match=tmp_path.name):
        compare([DATA], ["mlknn"], folds=2, n_jobs=1).save(tmp_path, replace=False)
    assert len(Results.load(tmp_path).cells()) == 6
