import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from toy_data import NEED_TRUST, make_counts, make_problem, quick_method

from glebridge import CLEMS, GLE, Dataset, SharedRidge, SharedSVM, load_model, save_model
from glebridge.errors import GlebridgeWarning, ModelFileError
from glebridge.learners.kernels.ridge import RidgeModel
from glebridge.methods import METHODS
from glebridge.storage import FORMAT_VERSION

X, Y = make_problem(40, n_labels=3)
DATA = Dataset.from_arrays(X, Y, counts=make_counts(Y))
NEW = make_problem(20, seed=1)[0]
PLAIN = [name for name in METHODS if name not in NEED_TRUST]
STORED = Path(__file__).parent / "stored_models"


def assert_same(one, other, rows=NEW):
    assert np.array_equal(one.predict(rows), other.predict(rows))
    assert one.decision_function(rows) == pytest.approx(other.decision_function(rows), abs=1e-9)


def rewrite_manifest(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["model.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (entries | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.model"


@pytest.mark.parametrize(
    "model",
    [
        *map(quick_method, PLAIN),
        GLE(SharedRidge(rank=10, width=[1, 2]), gamma=np.array([1.0, 2.0]), random_state=0),
        GLE(SharedSVM(scaling="rank"), votes="soft", random_state=np.random.RandomState(0)),
        CLEMS(regressor="trees", n_trees=3, embedding="spectral", candidates=[(1, 1, 1)]),
    ],
    ids=[*PLAIN, "low-rank", "soft-svm", "trees"],
)
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_our_own_models_load_whole_without_trust(model, form, path):
    save_model(path, model.fit(Dataset.from_arrays(form(X), Y, counts=DATA.counts)))
    loaded = load_model(path)
    assert_same(loaded, model)
    assert vars(loaded).keys() == vars(model).keys()
    assert loaded.header_ == model.header_


@pytest.mark.parametrize("name", ["gle", "rakel", "clems", "br-kernel", "least-cost", "plst"])
def test_only_a_small_file_is_solved_again(name, path, monkeypatch):
    model, small = quick_method(name).set_params(random_state=0).fit(DATA), path.with_name("small")
    save_model(path, model)
    save_model(small, model, small=True)
    assert small.stat().st_size < path.stat().st_size
    assert_same(load_model(small), model)
    save_model(small, load_model(small))
    monkeypatch.delattr(RidgeModel, "solve")
    assert_same(load_model(path), model)
    assert_same(load_model(small), model)


def test_a_solution_of_another_shape_is_refused(path):
    save_model(path, SharedRidge().fit(X, Y))

    def with_other_array(manifest):
        fields = manifest["model"]["object"][2]["model_"]["object"][1]
        fields["coefficients"], fields["weights"] = fields["weights"], fields["coefficients"]

    rewrite_manifest(path, with_other_array)
    with pytest.raises(ModelFileError, match="solution does not match"):
        load_model(path)


def test_the_column_names_of_a_data_frame_are_kept(path):
    frame = pd.DataFrame(X, columns=list("abcdef"))
    save_model(path, model := GLE().fit(frame, Y))
    assert_same(load_model(path), model, frame)
    with pytest.raises(ValueError, match="same order"):
        load_model(path).predict(frame[frame.columns[::-1]])


@pytest.mark.parametrize(
    "model",
    [
        GLE(LogisticRegression()),
        CLEMS(regressor=Ridge()),
        CLEMS(lambda truth, guess: (truth != guess).sum(), n_trees=3),
        make_pipeline(StandardScaler(), GLE()),
    ],
    ids=["classifier", "regressor", "function", "pipeline"],
)
def test_a_model_with_foreign_parts_needs_trust_and_says_what_it_needs(model, path):
    save_model(path, model.fit(X, Y))
    with pytest.raises(ModelFileError, match=r"needs Python 3\.\d+, .*cloudpickle \d.*trust=True"):
        load_model(path)
    assert_same(load_model(path, trust=True), model)
    rewrite_manifest(path, lambda manifest: manifest.update(kind="plain"))
    with pytest.raises(ModelFileError, match="trust=True"):
        load_model(path)


def test_other_library_versions_are_reported(path):
    save_model(path, GLE(LogisticRegression()).fit(X, Y))
    rewrite_manifest(path, lambda manifest: manifest["needs"].update({"scikit-learn": "0.1"}))
    with pytest.warns(GlebridgeWarning, match=r"scikit-learn 0\.1 \(here"):
        load_model(path, trust=True)


def test_a_later_format_asks_for_an_upgrade(path):
    save_model(path, GLE().fit(DATA))
    rewrite_manifest(path, lambda manifest: manifest.update(version=FORMAT_VERSION + 1))
    with pytest.raises(ModelFileError, match="upgrade"):
        load_model(path)


@pytest.mark.parametrize(
    "content", [b"", b"@relation r", b"\xac\xed\0\5sr", pickle.dumps([1]), b"PK\5\6" + bytes(18)]
)
def test_a_foreign_file_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(ModelFileError, match=r"saved\.model: this is not a glebridge model"):
        load_model(path, trust=True)


@given(st.floats(0, 0.999), st.booleans())
def test_a_damaged_file_is_refused_or_predicts_the_same(tmp_path_factory, place, cut):
    original = STORED / "1" / "gle.model"
    content = bytearray(original.read_bytes())
    at = int(place * len(content))
    content[at] ^= 0x10
    path = tmp_path_factory.getbasetemp() / "damaged.model"
    path.write_bytes(content[:at] if cut else content)
    try:
        loaded = load_model(path)
    except ModelFileError:
        return
    assert not cut
    assert_same(loaded, load_model(original))


def test_a_damaged_header_names_the_file(path):
    path.write_bytes((STORED / "1" / "gle.model").read_bytes())
    rewrite_manifest(path, lambda manifest: manifest.update(model={"header": {}}))
    with pytest.raises(ModelFileError, match=r"saved\.model: .*damaged"):
        load_model(path)


@pytest.mark.parametrize("limit", ["MAX_JSON_BYTES", "MAX_JSON_VALUES", "MAX_UNPACKED_BYTES"])
def test_a_model_that_would_not_load_is_not_saved(limit, path, monkeypatch):
    model = load_model(STORED / "1" / "gle.model")
    monkeypatch.setattr(f"glebridge.storage.unpacking.{limit}", 100)
    with pytest.raises(ModelFileError, match="would not load again"):
        save_model(path, model)
    assert not path.exists()


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    path.write_text("old")
    with pytest.raises(NotFittedError):
        save_model(path, GLE())

    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match=r"No space.*saved\.model"):
        save_model(path, GLE().fit(DATA))
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [(path.name, "old")]


def test_the_adapter_is_found_where_earlier_releases_pickled_it():
    from glebridge.learners import OwnEstimator
    from glebridge.storage.encoding import Decoder

    content = b"cglebridge.experiments.adapter\nOwnEstimator\n."
    assert Decoder(None, lambda _: content).decode({"pickle": 0}) is OwnEstimator
