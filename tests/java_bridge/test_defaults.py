"""What every learner does by default, MEKA's and MULAN's do too."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from toy_data import make_problem

from glebridge import Dataset
from glebridge.java import MekaClassifier, MulanClassifier

X, Y = make_problem(120, n_labels=4)
NAMES = ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    "model", [MekaClassifier("RAkEL", "-k 2 -M 5"), MulanClassifier("BR")], ids=repr
)
def test_a_hierarchy_takes_away_only_the_labels_without_a_parent(java, model):
    flat = Dataset.from_arrays(X, np.c_[Y[:, 0] | Y[:, 1], Y[:, 1:]], label_names=NAMES)
    nested = replace(flat, header=replace(flat.header, label_parents=(("b", "a"),)))
    new = 3 * np.random.default_rng(0).normal(size=(500, X.shape[1]))
    free = model.fit(flat).predict(new)
    kept, chances = model.fit(nested).predict(new), model.predict_proba(new)
    is_orphan = free[:, 1] > free[:, 0]
    assert is_orphan.any() or model.name == "RAkEL"  # whose labels have unequal numbers of votes
    assert_array_equal(kept[~is_orphan], free[~is_orphan])
    assert (kept[:, 1] <= kept[:, 0]).all()
    assert (chances[:, 1] <= chances[:, 0]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [MekaClassifier("BR"), MulanClassifier("MLkNN")], ids=repr)
def test_rows_with_an_unknown_label_are_learned_from_and_groups_are_taken(java, model):
    holed = np.where(np.arange(120)[:, None] % 8 == np.arange(4), np.nan, Y)
    model.fit(X, holed, groups=np.arange(120) // 3)
    assert model.n_training_rows_ == 120
    assert np.mean(model.predict(X) == Y) > 0.75
