"""A stored study is set up again, changed and brought back."""

import json
import math
import shutil
from dataclasses import replace

import pytest
from experiments.support import plan
from hypothesis import given, strategies as st
from sklearn.tree import DecisionTreeClassifier
from toy_data import make_problem

from glebridge import GLE, Dataset, LeastCost, write_arff
from glebridge.experiments import (
    DataSpec,
    KeptMethod,
    MethodSpec,
    Results,
    Study,
    StudyFolder,
    revising,
)
from glebridge.experiments.data_spec import StoredRows
from glebridge.experiments.plain import from_plain, plain
from glebridge.metrics import Prices

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*unknown labels"),
    pytest.mark.usefixtures("fits_here"),
]


def set_up_again(results, **changes):
    spec = replace(revising.spec_of(results), **changes)
    kept = [each.name for each in spec.methods if isinstance(each, KeptMethod)]
    return revising.plan_revision(spec, results).manifest, kept


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    data, other = (Dataset.from_arrays(*make_problem(40, 4, 3, seed)) for seed in (0, 1))
    write_arff(folder / "a-train.arff", data[:25])
    write_arff(folder / "a-test.arff", data[25:])
    datasets = [DataSpec(folder, keep_labels=2), DataSpec(other[:30], test=other[30:], name="b")]
    methods = {"all": "all-labels", "tree": DecisionTreeClassifier()}
    Study(datasets, methods, split="given", seed=3, hide_labels=0.1).run(folder / "out")
    return folder


def test_a_moved_study_is_set_up_again_with_the_same_cells(project, tmp_path):
    moved = shutil.copytree(project, tmp_path / "moved")
    assert str(project) not in (moved / "out/store/study.json").read_text()
    results = Results.load(moved / "out")
    from_files, from_memory = revising.spec_of(results).datasets
    assert (from_files.source[0].resolve().parent, from_files.keep_labels) == (moved.resolve(), 2)
    assert isinstance(from_memory, StoredRows)
    manifest, kept = set_up_again(results)
    assert kept == ["tree"]
    assert set(manifest.cells) == set(results._manifest.cells)
    assert revising.left_behind(results, manifest) == []
    (moved / "a-test.arff").unlink()
    assert set(set_up_again(results)[0].cells) == set(results._manifest.cells)
    assert len(revising.left_behind(results, set_up_again(results, seed=4)[0])) == 4
    assert len(revising.left_behind(results, set_up_again(results, time_limit=1e-9)[0])) == 2


def test_every_option_comes_back_from_the_store(tmp_path):
    options = {
        "split": "stratified",
        "folds": 2,
        "repeats": 2,
        "seed": 7,
        "metrics": ["macro_f1", Prices([1, 2, 3], name="mine")],
        "report": {"test": "paired"},
        "time_limit": 600,
        "hide_labels": {"y0": 0.1},
        "unknown_labels": "drop",
        "pooled": True,
        "convention": "glebridge-0.3",
    }
    data = Dataset.from_arrays(*make_problem(20, 3, 3, 0))
    Study(data, "all-labels", **options).start(tmp_path).cancel()
    assert revising.spec_of(Results.load(tmp_path)).options == options


def test_rows_in_memory_keep_their_own_split_or_their_random_folds():
    data, other = (Dataset.from_arrays(*make_problem(30, 3, 3, seed)) for seed in (0, 1))
    datasets = [DataSpec(data[:20], test=data[20:], name="pair"), DataSpec(other, name="whole")]
    results = Study(datasets, "all-labels").run()
    expected = plan(datasets, "all-labels", "auto", None, repeats=2).manifest
    assert set_up_again(results, repeats=2)[0].cells == expected.cells


def test_a_replaced_study_stays_in_the_store(project, tmp_path):
    results, store = Results.load(project / "out"), StudyFolder(tmp_path)
    results.save(tmp_path)
    assert store.earlier(None) == []
    store.write_manifest(set_up_again(results, seed=4)[0])
    ((_, file),) = store.earlier(None)
    assert Results.load(tmp_path).checksum != results.checksum
    store.bring_back(file)
    assert Results.load(tmp_path).checksum == results.checksum


@pytest.mark.parametrize(
    "method",
    [
        GLE(paper=True, gamma=(1, math.inf)),
        LeastCost(cost=Prices([1, 2, 3], name="mine")),
        MethodSpec("br oversample=0.5", grid={"estimator": ["LinearSVC", "LogisticRegression"]}),
        "br estimator=LogisticRegression estimator.class_weight={0:1,1:3}",
    ],
)
def test_our_methods_come_back_with_the_same_keys(method):
    data = Dataset.from_arrays(*make_problem(20, 3, 3, 0))
    first = plan(data, method).manifest
    ((name, stored),) = json.loads(json.dumps(first.spec["methods"])).items()
    assert plan(data, KeptMethod.unless_ours(name, stored)).manifest == first


@pytest.mark.parametrize(
    "fields",
    [
        {"method": "planted:Model"},
        {"method": "br estimator=planted:Model"},
        {"method": "br", "options": {"estimator": "planted:Model"}},
        {"method": "br", "grid": {"estimator": ["planted.Model"]}},
        {"method": r"""br estimator='"planted\x3aModel"'"""},
        {"method": "br", "grid": {"estimator.estimator": [["planted:Model"]]}},
        {"method": "least-cost", "per_dataset": {"a": {"cost": "planted:f"}}},
        {"method": "br", "tune_for": "planted:f"},
        {"method": 3},
    ],
)
def test_no_stored_name_is_imported(fields, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('it was imported')")
    monkeypatch.syspath_prepend(tmp_path)
    assert KeptMethod.unless_ours("m", plain(fields)) == KeptMethod("m")


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.tuples(inner)
            | st.dictionaries(st.sampled_from(["path", "dict", 1]), inner)
        ),
        max_leaves=4,
    )
)
def test_plain_data_comes_back_as_it_was(value):
    stored = json.dumps(plain(value), allow_nan=False)
    assert repr(from_plain(json.loads(stored))) == repr(value)
