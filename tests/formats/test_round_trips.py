"""What is written reads back, or a warning says what is lost."""

import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arff_files.helpers import assert_same, dense
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from glebridge import Dataset, GlebridgeWarning, read_data, write_arff, write_data
from glebridge.errors import DataError, OptionError
from glebridge.formats import FORMATS, data_files, data_stem

WORDS = st.text("ab01 '\"=+-@?,;|.#\t\n\ré東\xa0", max_size=4) | st.sampled_from(["NA", "true"])
OF_NUMBERS = {name: entry for name, entry in FORMATS.items() if entry.write and not entry.is_text}
NUMBERS = st.floats() | st.just(0.0)


def quietly_back(data, ending, *given, **options):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", GlebridgeWarning)
        return read_data(write_data(Path(folder, f"a{ending}"), data)[0], *given, **options)


@pytest.mark.parametrize("entry", OF_NUMBERS.values(), ids=OF_NUMBERS)
@settings(max_examples=25)
@given(st.data())
def test_numbers_and_labels_come_back_exactly(entry, draw):
    rows, width, labels = (draw.draw(st.integers(1, 4)) for _ in range(3))
    X = draw.draw(arrays(float, (rows, width), elements=NUMBERS))
    states = [0.0, 1.0, np.nan][: 2 + ("unknown" in entry.keeps)]
    Y = draw.draw(arrays(float, (rows, labels), elements=st.sampled_from(states)))
    data = Dataset.from_arrays(X, Y)
    for options in {"labels": -labels}, {"like": data}:
        back = quietly_back(data, entry.endings[0], **options)
        assert_array_equal(dense(back.X), X)
        assert_array_equal(back.Y, Y)


@pytest.mark.parametrize("ending", [".csv", ".tsv"])
@given(st.data())
def test_names_categories_and_text_come_back_exactly(ending, draw):
    rows = draw.draw(st.integers(1, 4))
    names = draw.draw(st.lists(WORDS.filter(bool), min_size=3, max_size=3, unique=True))
    values = draw.draw(st.lists(WORDS, min_size=1, max_size=3, unique=True))

    def column(cells):
        return draw.draw(st.lists(cells, min_size=rows, max_size=rows))

    columns = [
        pd.Categorical.from_codes(column(st.integers(-1, len(values) - 1)), values),
        pd.Series(column(WORDS | st.none()), dtype=object),
        column(st.sampled_from([0, 1, np.nan])),
    ]
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)))
    data = Dataset.from_frame(frame, -1, as_text=[names[1]])
    assert_same(quietly_back(data, ending, like=data, heading=True), data)


@pytest.mark.parametrize("inside", ["\t", ";;;", "|||"])
def test_a_mark_in_quotes_on_every_line_is_no_delimiter(save, inside):
    path = save(f'x,"a{inside}b",oak\n1.5,"c{inside}d",1\n2.5,"e{inside}f",0\n', "a.csv")
    data = read_data(path, ["oak"], as_text=[f"a{inside}b"])
    assert data.text[f"a{inside}b"].tolist() == [f"c{inside}d", f"e{inside}f"]
    assert np.c_[data.X, data.Y].tolist() == [[1.5, 1], [2.5, 0]]


@pytest.fixture
def rich():
    frame = pd.DataFrame({"id": ["p", "q"], "c": pd.Categorical(["u", "v"], ["v", "u"])})
    frame = frame.assign(cat=[1, 0], kitten=[np.nan, 0])
    data = Dataset.from_frame(frame, -2, as_text="id", weights=[1, 2], counts=[[3, 0], [0, 1]])
    return replace(data, header=replace(data.header, label_parents=[("kitten", "cat")]))


@pytest.mark.parametrize(
    ("ending", "lost"),
    [
        ("arff", set()),
        ("csv", {"weights", "hierarchy", "counts", "nominal"}),
        ("mat", {"weights", "hierarchy", "counts", "nominal", "text of"}),
        ("svm", {"weights", "hierarchy", "counts", "nominal", "text of", "names"}),
    ],
)
def test_each_loss_is_named(rich, tmp_path, monkeypatch, recwarn, ending, lost):
    monkeypatch.chdir(tmp_path)
    if ending == "svm":  # which refuses unknown labels
        rich = replace(rich, Y=np.nan_to_num(rich.Y))
    path, *others = write_data(f"a.{ending}", rich)
    said = " ".join(str(each.message) for each in recwarn)
    kinds = ["weights", "hierarchy", "counts", "nominal", "text of", "names", "unknown"]
    assert {kind for kind in kinds if kind in said} == lost
    assert_array_equal(read_data(path, -2, counts=others[-1]).counts, rich.counts)


@pytest.mark.parametrize(("write", "name"), [(write_arff, "a.arff"), (write_data, "a.csv")])
def test_counts_that_outlive_their_file_are_pointed_out(tmp_path, recwarn, write, name):
    data = Dataset.from_arrays([[1]], [[1]], counts=[[2]])
    write(tmp_path / name, data)
    with pytest.warns(
        GlebridgeWarning, match="a-counts.csv has the tag counts of the file that is"
    ):
        write(tmp_path / name, data.with_counts(None))


def test_text_is_left_out_for_meka_unless_it_is_asked_for(rich, tmp_path):
    with pytest.warns(GlebridgeWarning, match="'id' is left out, so that the file runs in MEKA"):
        path = write_data(tmp_path / "a.arff", rich, style="meka")[0]
    assert (read_data(path).feature_names, read_data(path).weights.tolist()) == (["c"], [1, 2])
    assert "id" in read_data(write_data(path, rich, style="meka", keep_text=True)[0]).text


def test_a_failed_write_leaves_the_old_file(save):
    path = save("old", "a.csv")
    frame = pd.DataFrame({"note": pd.Series(["\ud800"], dtype=object), "y": [1]})
    with pytest.raises(DataError, match="cannot be written"):
        write_data(path, Dataset.from_frame(frame, -1, as_text="note"))
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_names_of_files(save, tmp_path):
    for name in ["a.CSV", "a-counts.csv", "b.v2.mat", ".c.arff", "README.txt", "d.ods"]:
        save("Some words\tand more\n", name)
    save("0 1:1\n", "e.txt")
    assert list(map(data_stem, data_files(tmp_path))) == ["a", "b.v2", "e"]
    assert read_data(save("0 1:1\n", "f.csv"), format="libsvm").shape == (1, 1)
    with pytest.raises(DataError, match="save its sheet of data as CSV"):
        read_data(save(b"PK\3\4\t", "d.ods"))
    with pytest.raises(DataError, match="'arff', 'csv'"):
        write_data(tmp_path / "g.yaml", Dataset.from_arrays([[1]], [[1]]))
    with pytest.raises(OptionError, match="has no parts"):
        read_data(tmp_path / "e.txt", part="test")
