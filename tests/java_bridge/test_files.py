"""The libraries read what we write, and we read what Weka reads."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from java_bridge.support import as_label, cells, make_data, meka_load, mulan_load, weka_load
from numpy.testing import assert_array_equal

from glebridge import Dataset, read_arff, read_data, write_arff, write_data
from glebridge.cli import main
from glebridge.errors import DataError
from glebridge.java.jvm import java_class

pytestmark = pytest.mark.usefixtures("java")

AWKWARD = [
    "it's",
    "two words",
    "a,b",
    "50%",
    "{x}",
    'say "hi"',
    "back\\slash",
    "naïve 音",
    "?",
    "a\tb",
]


def awkward_data():
    """Odd names and values, every kind of column, weights, and labels in the middle."""
    rng = np.random.default_rng(1)
    labels = [f"label {name}" for name in AWKWARD[:8]]
    frame = pd.DataFrame(
        {name: rng.normal(size=12) * 10.0 ** rng.integers(-30, 30, 12) for name in AWKWARD[:4]}
    )
    for name in labels:
        frame[name] = as_label(rng.integers(2, size=12))
    frame["choice"] = pd.Categorical.from_codes(np.arange(12) % 11 - 1, AWKWARD)
    frame["note"] = [*AWKWARD, None, "end"]
    frame["when"] = pd.date_range("2020-02-27 01:02:03", periods=12)
    frame.iloc[3, 0], frame.iloc[4, 1] = np.nan, 0
    return Dataset.from_frame(frame, labels, as_text=["note"], weights=np.arange(1, 13) / 4)


def column_by_weka(instances, column):
    attribute = instances.attribute(column)
    numeric = attribute.isNumeric() and not attribute.isDate()

    def value(row):
        return row.value(column) if numeric else str(row.stringValue(column))

    return [None if row.isMissing(column) else value(row) for row in instances]


def assert_same_table(instances, data, renamed=lambda name: name):
    frame = data.to_frame()
    names = [renamed(str(instances.attribute(c).name())) for c in range(instances.numAttributes())]
    assert sorted(names) == sorted(frame.columns)
    for column, name in enumerate(names):
        ours = data.text[name] if name in data.text else frame[name].astype(object)
        ours = [None if pd.isna(value) else value for value in ours]
        assert column_by_weka(instances, column) == ours, name
    weights = np.ones(len(data)) if data.weights is None else data.weights
    assert [row.weight() for row in instances] == list(weights)


def assert_meka_reads(path, data):
    instances = meka_load(path)
    n_labels = instances.classIndex()
    names = [str(instances.attribute(label).name()) for label in range(n_labels)]
    assert [name.removesuffix("-") for name in names] == data.label_names
    assert_array_equal(cells(instances)[:, :n_labels], data.Y)
    assert_same_table(instances, data, lambda name: name.removesuffix("-"))


def assert_mulan_reads(path, data):
    loaded = mulan_load(path, path.with_suffix(".xml"))
    instances, labels = loaded.getDataSet(), list(loaded.getLabelIndices())
    assert [str(instances.attribute(label).name()) for label in labels] == data.label_names
    assert_array_equal(cells(instances)[:, labels], data.Y)
    assert_same_table(instances, data)


@pytest.mark.parametrize("sparse", [False, True])
def test_each_library_loads_what_write_arff_writes(sparse, tmp_path):
    data = awkward_data()
    for style in (None, "meka", "mulan"):
        path = tmp_path / f"{style}.arff"
        write_arff(path, data, sparse=sparse, style=style)
        assert_same_table(weka_load(path), data)
        if style:
            assert_meka_reads(path, data)
        if style != "meka":
            assert_mulan_reads(path, data)


def test_a_predictions_file_serves_both_libraries(tmp_path):
    _, test = make_data("sparse-nominal")
    predicted = test.with_labels(1 - test.Y)
    write_arff(tmp_path / "predicted.arff", predicted)
    assert_meka_reads(tmp_path / "predicted.arff", predicted)
    assert_mulan_reads(tmp_path / "predicted.arff", predicted)


@pytest.mark.parametrize("layout", ["--sparse", "--dense"])
@pytest.mark.parametrize(
    ("to", "check"), [("meka", assert_meka_reads), ("mulan", assert_mulan_reads)]
)
def test_each_library_loads_what_convert_writes(to, check, layout, tmp_path):
    data = awkward_data()
    write_arff(tmp_path / "data.arff", data)
    options = ["--to", to, layout, "--keep-text", "-o", str(tmp_path / to)]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["convert", str(tmp_path / "data.arff"), *options])
    check(tmp_path / to / "data.arff", data)


@pytest.mark.parametrize("name", ["birds", "genbase"])
def test_real_files_survive_conversion(shared, name, tmp_path):
    data = read_arff(shared / "data" / name / f"{name}-test.arff")[:20]
    write_arff(tmp_path / "data.arff", replace(data, source=None), style="mulan")
    assert_meka_reads(tmp_path / "data.arff", data)
    assert_mulan_reads(tmp_path / "data.arff", data)


words = st.text(st.sampled_from(list("ab1 ,'\"%{}\\?é音\t\n")), min_size=1, max_size=5).filter(
    lambda text: text.strip() == text and text != "?"
)
numbers = st.sampled_from([0.0, np.nan]) | st.floats(-1e12, 1e12)


@given(st.data())
def test_we_read_the_files_that_weka_writes_as_weka_does(tmp_path_factory, data):
    attribute, java_list = java_class("weka.core.Attribute"), java_class("java.util.ArrayList")
    names = data.draw(st.lists(words, min_size=1, max_size=4, unique=True))
    declared = [data.draw(st.lists(words, max_size=4, unique=True)) for _ in names]
    names, declared = ["first label", "second label", *names], [["0", "1"], ["0", "1"], *declared]
    attributes = [
        attribute(name, java_list(values)) if values else attribute(name)
        for name, values in zip(names, declared, strict=True)
    ]
    instances = java_class("weka.core.Instances")("made: -C 2", java_list(attributes), 0)
    for _ in range(data.draw(st.integers(1, 5))):
        row = [data.draw(st.sampled_from([0.0, 1.0])) for _ in range(2)]
        for values in declared[2:]:
            codes = st.sampled_from([np.nan, *map(float, range(len(values)))])
            row.append(data.draw(codes if values else numbers))
        kind = java_class(f"weka.core.{data.draw(st.sampled_from(['Dense', 'Sparse']))}Instance")
        instances.add(kind(data.draw(st.sampled_from([1.0, 1.0, 2.5])), np.array(row)))
    path = tmp_path_factory.mktemp("weka") / "made.arff"
    path.write_text(str(instances.toString()), encoding="utf-8")
    assert_same_table(weka_load(path), read_arff(path))


def test_we_read_the_shared_cases_as_weka_does(shared):
    compared = 0
    for path in sorted((shared / "arff-cases").rglob("*.arff")):
        try:
            data, instances = read_arff(path), weka_load(path)
        except (DataError, java_class("java.lang.Exception")):
            continue
        assert_same_table(instances, data)
        compared += 1
    assert compared >= 15


@pytest.mark.filterwarnings("ignore:.*is left out")
@pytest.mark.parametrize("style", ["meka", "mulan"])
def test_a_spreadsheet_with_ids_and_dates_runs_there(tmp_path, style):
    rows = [f"r{n},2024-01-0{n % 9 + 1},{n},{'ab'[n % 2]},{n > 5},{n % 2}" for n in range(12)]
    (tmp_path / "in.csv").write_text("\n".join(["id,day,x,c,big,odd", *rows]))
    data = read_data(tmp_path / "in.csv", -2, as_text=["day"], as_feature=["x"])
    path = write_data(tmp_path / "out.arff", data, style=style)[0]
    tree = java_class("weka.classifiers.trees.J48")()
    if style == "meka":
        instances, model = meka_load(path), java_class("meka.classifiers.multilabel.BR")()
        model.setClassifier(tree)
        model.buildClassifier(instances)
        found = [list(model.distributionForInstance(row)) for row in instances]
    else:
        loaded = mulan_load(path, path.with_suffix(".xml"))
        model = java_class("mulan.classifier.transformation.BinaryRelevance")(tree)
        model.build(loaded)
        found = [list(model.makePrediction(row).getBipartition()) for row in loaded.getDataSet()]
    assert_array_equal(found, data.Y)


@pytest.mark.parametrize("to", ["meka", "mulan"])
def test_a_converted_pair_of_csv_files_has_one_header_and_runs(to, tmp_path):
    for part, tags in [("train", ["a;b", "a", "b"]), ("test", ["b", "c"])]:
        rows = [f"r{n},zone {tag},{tag}" for n, tag in enumerate(tags * 4)]
        (tmp_path / f"posts-{part}.csv").write_text("\n".join(["id,zone,tags", *rows]))
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["convert", str(tmp_path), "--tags", "tags", "--to", to, "-o", str(tmp_path / to)])
    paths = [tmp_path / to / f"posts-{part}.arff" for part in ("train", "test")]
    tree = java_class("weka.classifiers.trees.J48")()
    if to == "meka":
        train, test = map(meka_load, paths)
        model = java_class("meka.classifiers.multilabel.BR")()
        model.setClassifier(tree)
        model.buildClassifier(train)
        found = model.distributionForInstance(test[0])
    else:
        loaded = [mulan_load(path, path.with_suffix(".xml")) for path in paths]
        train, test = (each.getDataSet() for each in loaded)
        model = java_class("mulan.classifier.transformation.BinaryRelevance")(tree)
        model.build(loaded[0])
        found = model.makePrediction(test[0]).getBipartition()
    assert train.equalHeaders(test)
    assert list(found) == [0, 1, 0]
