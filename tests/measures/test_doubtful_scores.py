"""Tables that would give a ranking measure a value that the user does not mean."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from glebridge import evaluate
from glebridge.errors import DataError

TRUTH, SAID = np.array([[1, 0, 0], [1, 1, 0]]), np.array([[1, 1, 0], [0, 1, 0]])


@pytest.mark.parametrize("form", [np.array, np.bool_, pd.DataFrame, sparse.csr_matrix])
@pytest.mark.parametrize("name", ["ranking_loss", "macro_auc", "annotation_f_at_1"])
def test_predictions_are_not_ranked(form, name):
    given = {"metrics": name, "counts": TRUTH}
    with pytest.raises(DataError, match="decision_function"):
        evaluate(TRUTH, scores=form(SAID), **given)
    assert 0 <= evaluate(TRUTH, scores=form(SAID) * 1.0, **given)[name] <= 1


@pytest.mark.parametrize("options", [{"convention": "meka"}, {"unknown_labels": "drop"}])
def test_nor_under_other_rules(options):
    truth = np.vstack([TRUTH, [1, 0, np.nan if "unknown_labels" in options else 0]])
    with pytest.raises(DataError, match="decision_function"):
        evaluate(truth, scores=np.vstack([SAID, SAID[0]]), metrics="ranking_loss", **options)


def test_whole_numbers_are_ranked_where_no_tie_misleads():
    for scores, loss in [(TRUTH, 0), (0 * TRUTH, 1), ([[3, 1, 0], [2, 1, 0]], 0)]:
        assert evaluate(TRUTH, scores=scores)["ranking_loss"] == loss
