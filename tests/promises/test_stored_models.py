"""Models that earlier releases stored predict as they did."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from glebridge import load_model
from glebridge.methods import METHODS
from glebridge.storage import FORMAT_VERSION

STORED = Path(__file__).parents[1] / "stored_models"


def assert_outputs(model, expected):
    rows = np.array(expected["X"], dtype=float)
    assert model.predict(rows).tolist() == expected["predictions"]
    assert model.decision_function(rows) == pytest.approx(np.array(expected["scores"]), abs=1e-7)
    chances = model.predict_proba(rows)
    assert chances.shape == (len(rows), len(model.header_.label_names))
    if "probabilities" in expected:
        assert chances == pytest.approx(np.array(expected["probabilities"]), abs=1e-7)


def test_every_method_has_stored_models_with_and_without_repeated_rows():
    """Until a release has written the current format, it is the last release's methods."""
    folder, names = STORED / str(FORMAT_VERSION), METHODS
    if not folder.exists():
        folder, names = STORED / str(FORMAT_VERSION - 1), ["gle", "gle-paper", "rakel", "clems"]
    stored = {file.stem for file in folder.rglob("*.model")}
    assert stored >= {name + ending for name in names for ending in ("", "-repeated")}


@pytest.mark.parametrize(
    "file", sorted(STORED.rglob("*.model")), ids=lambda file: str(file.relative_to(STORED))
)
def test_a_model_file(file, request):
    if file.name.startswith("java"):
        request.getfixturevalue("java")
    model = load_model(file, trust=file.parent.name == "pickled")
    assert_outputs(model, json.loads(file.with_suffix(".json").read_text()))


def test_a_pickled_part_is_found_though_its_module_has_gone(tmp_path):
    """As after a move inside a package."""
    stored, moved = STORED / "2/pickled/own-measure.model", tmp_path / "moved.model"
    with ZipFile(stored) as old, ZipFile(moved, "w") as new:
        assert b"glebridge.metrics.sets" in old.read("pickles/0")
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"metrics.sets", b"metrics.gone"))
    expected = json.loads(stored.with_suffix(".json").read_text())
    assert_outputs(load_model(moved, trust=True), expected)
