"""A stored fit is reused only while the files that it read are as they were."""

import json
import shutil
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
from experiments.support import statuses
from sklearn.base import BaseEstimator

from glebridge import compare
from glebridge.errors import GlebridgeWarning
from glebridge.experiments import Results, Study

MODULE = """
import json
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

AT_IMPORT = json.loads(Path("import.json").read_text())


@cache
def cached():
    return json.loads(Path(__file__).with_name("cached.json").read_text())


class AtImport(BaseEstimator):
    def fit(self, X, Y):
        self.n_labels_ = Y.shape[1]
        return self

    def predict(self, X):
        return np.full((len(X), self.n_labels_), AT_IMPORT)
"""


def load(name):
    return json.loads(Path(f"{name}.json").read_text())


class Configured(BaseEstimator):
    """It reads files in many ways, and writes some. predict.json says what it predicts."""

    def __init__(self, model_file="option.json"):
        self.model_file = model_file
        load("constructor")

    def fit(self, X, Y):
        import configured_helpers

        self.n_labels_ = Y.shape[1]
        time.sleep(600 * load("slow"))
        configured_helpers.cached()
        self.extras_ = Path("optional.json").exists(), list(Path("plugins").iterdir())
        if not Path("default.json").exists():
            Path("default.json").write_text("0")
        load("default")
        with Path("log.txt").open("a") as log, tempfile.TemporaryDirectory() as scratch:
            log.write("fitted\n")
            for file in (Path(scratch, "rows.npy"), "rows.npy"):
                np.save(file, X)
                np.load(file)
        return self

    def predict(self, X):
        return np.full((len(X), self.n_labels_), load("predict"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / "plugins").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    Path("configured_helpers.py").write_text(MODULE)
    for name in ("constructor", "option", "predict", "cached", "import", "slow"):
        Path(f"{name}.json").write_text("0")
    yield Path.cwd()
    sys.modules.pop("configured_helpers", None)


def n_reused(study):
    """How many fits a run would take from the store, which is left as it is."""
    shutil.rmtree("copy", ignore_errors=True)
    with warnings.catch_warnings(action="ignore"):
        run = study.start(shutil.copytree("out", "copy"))
        count = run.progress[0]
        run.cancel()
        run.wait()
    return count


def shares(results, method):
    return [results.output("toy", method, 0, fold).predictions.mean() for fold in range(2)]


def test_fits_are_made_again_once_a_file_has_changed(project, data):
    study = Study([data], {"mine": Configured(), "other": "frequent-set"}, folds=2)
    study.run("out")
    assert n_reused(study) == 4
    names = ["constructor", "option", "cached", "import", "default", "optional", "plugins/new"]
    for file in (Path(f"{name}.json") for name in names):
        existed = file.exists()
        file.write_text("1")
        assert n_reused(study) == 2, file
        file.write_text("0") if existed else file.unlink()
    assert n_reused(study) == 4
    Path("predict.json").write_text("1")
    with pytest.warns(GlebridgeWarning, match=r"2 stored fits.*predict\.json"):
        assert shares(study.run("out"), "mine") == [1, 1]
    assert shares(Results.load("out/earlier/1"), "mine") == [0, 0]


def test_a_named_module_is_imported_again_once_its_file_has_changed(project, data):
    for value in (0, 1):
        Path("import.json").write_text(str(value))
        results = compare([data], {"mine": "configured_helpers:AtImport"}, folds=2, folder="out")
        assert shares(results, "mine") == [value] * 2


def test_a_moved_project_keeps_its_fits_and_watches_its_own_files(project, data, monkeypatch):
    study = Study([data], [Configured()], folds=2)
    study.run("out")
    monkeypatch.chdir(shutil.copytree(project, project.with_name("moved")))
    (project / "cached.json").unlink()
    (project / "configured_helpers.py").unlink()
    assert n_reused(study) == 2
    Path("cached.json").write_text("1")  # which is read by its full path
    assert n_reused(study) == 0


def test_a_timeout_is_tried_again_once_its_file_has_changed(project, data):
    Path("slow.json").write_text("1")
    study = Study([data], {"mine": Configured()}, split="holdout", time_limit=2)
    with pytest.warns(GlebridgeWarning, match="time limit"):
        assert statuses(study.run("out")) == {"mine": ["timeout"]}
    assert n_reused(study) == 1
    Path("slow.json").write_text("0")
    assert n_reused(study) == 0
