"""A stored study is set up again, changed and brought back."""

import json
import math
import shutil
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from sklearn.tree import DecisionTreeClassifier
from toy_data import make_problem

from glebridge import GLE, Dataset, LeastCost, write_arff
from glebridge.experiments import DataSpec, MethodSpec, Results, Store, Study, revising, setup
from glebridge.experiments.data_spec import StoredRows
from glebridge.metrics import Prices

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*unknown labels"),
    pytest.mark.usefixtures("fits_here"),
]


class Planned(Exception):
    pass


def manifest_of(study, revise=lambda plan: None):
    def stop(plan):
        revise(plan)
        raise Planned(plan.manifest)

    with pytest.raises(Planned) as raised:
        revising.start_revised(study, Path("unused"), 1, stop)
    return raised.value.args[0]


def set_up_again(results, **changes):
    methods = revising.methods_of(results)
    kept = [each.name for each in methods if isinstance(each, setup.KeptMethod)]
    study = Study(
        revising.datasets_of(results),
        [each for each in methods if each.name not in kept],
        **revising.options_of(results) | changes,
    )
    return manifest_of(study, lambda plan: revising.keep_methods(plan, results, kept)), kept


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
    from_files, from_memory = revising.datasets_of(results)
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


def test_a_replaced_study_stays_in_the_store(project, tmp_path):
    results, store = Results.load(project / "out"), Store(tmp_path)
    results.save(tmp_path)
    assert store.replaced() == []
    store.write_manifest(set_up_again(results, seed=4)[0])
    assert [store.read_manifest(file) for file in store.replaced()] == [results._manifest]


@pytest.mark.parametrize(
    "method",
    [
        GLE(paper=True, gamma=(1, math.inf)),
        LeastCost(cost=Prices([1, 2, 3], name="mine")),
        MethodSpec("br oversample=0.5", grid={"estimator": ["LinearSVC", "LogisticRegression"]}),
    ],
)
def test_our_methods_come_back_with_the_same_keys(method):
    data = Dataset.from_arrays(*make_problem(20, 3, 3, 0))
    first = manifest_of(Study(data, method))
    ((name, stored),) = json.loads(json.dumps(first.setup["methods"])).items()
    assert manifest_of(Study(data, setup.method_from_plain(name, stored))) == first


@pytest.mark.parametrize(
    "fields",
    [
        {"method": "planted:Model"},
        {"method": "br estimator=planted:Model"},
        {"method": "br", "options": {"estimator": "planted:Model"}},
        {"method": "br", "grid": {"estimator": ["planted.Model"]}},
        {"method": r"""br estimator='"planted\x3aModel"'"""},
        {"method": 3},
    ],
)
def test_no_stored_name_is_imported(fields, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('it was imported')")
    monkeypatch.syspath_prepend(tmp_path)
    assert setup.method_from_plain("m", setup.plain(fields)) == setup.KeptMethod("m")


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
    stored = json.dumps(setup.plain(value), allow_nan=False)
    assert repr(setup.from_plain(json.loads(stored))) == repr(value)
