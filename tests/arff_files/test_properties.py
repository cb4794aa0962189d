import json
import pickle
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from arff_files.helpers import arff, assert_same, dense, written_values
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_array_equal

from glebridge.arff import read_arff, write_arff
from glebridge.data import Dataset, Header
from glebridge.data.exchange import import_liac
from glebridge.errors import DataError
from glebridge.formats.arff.cells import Scanner

pytestmark = pytest.mark.filterwarnings("ignore:.*nothing is learned from")

AWKWARD = st.text("ab01 '\"\\%,{}?&<=;@\t\n\ré東\u2028\xa0", max_size=4)
# liac-arff neither unescapes names nor keeps the quotes at their ends.
LIAC_NAMES = st.from_regex(r"[ab]['%,{} é]{0,3}[ab]", fullmatch=True)
LIAC_VALUES = st.from_regex(r"[ab]['\"\\%, é\t\n]{0,3}", fullmatch=True)


@st.composite
def datasets(draw, names=AWKWARD, words=AWKWARD):
    size = draw(st.integers(1, 4))

    def column(values):
        return draw(st.lists(st.none() | values, min_size=size, max_size=size))

    columns, labels, text = {}, [], []
    for name in draw(st.lists(names, min_size=1, max_size=6, unique=True)):
        kind = draw(st.sampled_from(["label", "number", "nominal", "text"])) if labels else "label"
        if kind == "number":
            columns[name] = np.array(column(st.floats(allow_infinity=False)), dtype=float)
        elif kind == "text":
            columns[name] = pd.Series(column(words), dtype=object)
            text.append(name)
        else:
            declared = st.lists(words, min_size=1, max_size=4, unique=True)
            values = draw(st.permutations(["0", "1"]) if kind == "label" else declared)
            columns[name] = pd.Categorical(column(st.sampled_from(values)), values)
            labels += [name] * (kind == "label")
    frame = pd.DataFrame(columns)[draw(st.permutations(list(columns)))]
    options = {"sparse": draw(st.booleans()), "name": draw(names)}
    return Dataset.from_frame(frame, labels, as_text=text, **options)


@given(datasets(), st.booleans(), st.sampled_from([None, "meka", "mulan"]), st.floats(0, 1e9))
def test_what_is_written_reads_back_equal(dataset, sparse, style, weight):
    dataset = Dataset(
        dataset.header,
        dataset.X,
        dataset.Y,
        weights=np.full(len(dataset), weight),
        counts=np.full(dataset.Y.shape, weight + 1),
        text=dataset.text,
    )
    with tempfile.TemporaryDirectory() as folder:
        written = write_arff(Path(folder, "a.arff"), dataset, sparse=sparse, style=style)
        back = read_arff(written[0], counts=written[-1])
    assert back.is_sparse == sparse
    assert_same(back if style is None else back.aligned_to(dataset), dataset)


@given(datasets(LIAC_NAMES, LIAC_VALUES), st.booleans())
def test_liac_arff_reads_what_is_written(dataset, sparse):
    with tempfile.TemporaryDirectory() as folder:
        path, _ = write_arff(Path(folder, "a.arff"), dataset, sparse=sparse)
        loaded = import_liac().loads(path.read_text(encoding="utf-8"))
    names = [attribute.name for attribute in dataset.header.attributes]
    assert [name for name, _ in loaded["attributes"]] == names
    assert loaded["data"] == written_values(dataset, names)


@given(datasets())
def test_other_forms_turn_back_into_the_same_dataset(dataset):
    labels = dataset.label_names
    assert_same(Dataset.from_liac(dataset.to_liac(), labels), dataset)
    assert_same(Dataset.from_frame(dataset.to_frame(), labels, as_text=[*dataset.text]), dataset)
    assert_same(pickle.loads(pickle.dumps(dataset)), dataset)
    assert Header.from_dict(json.loads(json.dumps(dataset.header.to_dict()))) == dataset.header


def outcome(path, **options):
    try:
        dataset = read_arff(path, **options)
    except DataError as error:
        return str(error)
    text = [list(values) for values in dataset.text.values()]
    return dataset.is_sparse, dense(dataset.X).tobytes(), dataset.Y.tobytes(), text


NUMBERS = st.from_regex(r"[-+]?[0-9]{0,10}\.?[0-9]{1,9}(e-?[0-9])?", fullmatch=True)
VALUES = ["a", "ab", "eightchr", "eightchrs", "0", "?", "c", "d", "e", "ninth"]
CELLS = [st.sampled_from("01?"), NUMBERS, st.sampled_from(VALUES), NUMBERS, st.sampled_from(VALUES)]


@st.composite
def plain_files(draw):
    is_sparse, rows = draw(st.booleans()), []
    for _ in range(draw(st.integers(1, 3))):
        cells = list(map(draw, CELLS))
        if is_sparse:
            cells = [f"{n} {cell}" for n, cell in enumerate(cells) if draw(st.booleans())]
        row = draw(st.sampled_from([",", ", ", "\t", " ,"])).join(cells)
        row = "{" + row + "}" if is_sparse else row
        if draw(st.integers(0, 5)) == 5:
            at = draw(st.integers(0, len(row)))
            row = row[:at] + draw(st.sampled_from("0.-e, {}?_\0")) + row[at + 1 :]
        rows.append(row)
    return arff(f"y {{1,0}}; x real; c {{{','.join(VALUES)}}}; z real; s string", *rows)


@settings(max_examples=200)
@given(plain_files())
def test_the_fast_path_gives_exactly_what_the_general_path_gives(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.arff")
        path.write_text(text)
        fast = outcome(path)
        with mock.patch.object(Scanner, "scan", return_value=None):
            assert fast == outcome(path)


def test_the_fast_path_rounds_correctly(save):
    random = np.random.default_rng(0)
    words = []
    for length in random.integers(1, 20, 30_000):
        digits, point = "".join(map(str, random.integers(0, 10, length))), random.integers(length)
        words.append(f"{'-' * (point % 2)}{digits[:point]}.{digits[point:]}")
    path = save(arff("y {0,1}; x numeric", *(f"1,{word}" for word in words)))
    with mock.patch("glebridge.formats.arff.rows._Parser.parse", side_effect=AssertionError):
        assert_array_equal(read_arff(path).X[:, 0], [float(word) for word in words])
