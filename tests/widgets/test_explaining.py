"""Explain, for a study that does not describe its methods, as some of 0.3.0 do not."""

import json
import sys

import pytest
from widgets.driving import toy

from glebridge import LeastCost, SharedRidge, compare
from glebridge.experiments import Results
from glebridge.metrics import Prices
from glebridge.widgets.state.explaining import Explainer

pytestmark = pytest.mark.usefixtures("fits_here")


@pytest.fixture
def folder(tmp_path):
    method = LeastCost(estimator=SharedRidge(kernel="rbf"), cost=Prices(3, 1))
    compare(toy(), {"lc": method}, split="holdout", folder=tmp_path / "study", n_jobs=1)
    file = tmp_path / "study" / "store" / "study.json"
    stored = json.loads(file.read_text())
    stored["spec"]["methods"]["lc"] = None
    file.write_text(json.dumps(stored))
    return tmp_path / "study"


def is_own(folder):
    results = Results.load(folder)
    return Explainer(results).explain("toy", "lc", 0, 0, results.split("toy")[1][0]).is_own


def test_it_is_fitted_again_from_the_options_of_its_fit(folder):
    assert is_own(folder)


@pytest.mark.parametrize("option", ["estimator", "cost"])
def test_no_module_that_those_options_name_is_imported(folder, monkeypatch, option):
    monkeypatch.chdir(folder)
    (folder / "never_imported.py").write_text("from glebridge import SharedRidge as Model")
    (file,) = (folder / "store" / "cells").glob("*.json")
    stored = json.loads(file.read_text())
    stored["options"][option] = "never_imported:Model"
    file.write_text(json.dumps(stored))
    assert not is_own(folder)
    assert "never_imported" not in sys.modules
