"""A column of tags, in the notations that programs write."""

import csv
import json
import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from glebridge import read_data
from glebridge.errors import DataError

QUICK = settings(max_examples=60, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tags") / "a.csv"

    def read(cells, **options):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["x", "t"], *([0.5, cell] for cell in cells)])
        with warnings.catch_warnings(action="ignore"):
            return read_data(path, tags="t", **options)

    return read


def sets(data):
    return [{name for name, y in zip(data.label_names, row, strict=True) if y} for row in data.Y]


def each(template, mark, tags):
    return mark.join(map(template.format, tags))


def postgres(tag):
    return tag if tag.isalpha() else json.dumps(tag, ensure_ascii=False)


QUOTED = {
    "python": repr,
    "json": json.dumps,
    "compact json": lambda tags: json.dumps(tags, separators=(",", ":"), ensure_ascii=False),
    "tuple": lambda tags: repr(tuple(tags)),
    "set": lambda tags: repr(set(tags)),
    "frozenset": lambda tags: repr(frozenset(tags)),
    "numpy": lambda tags: np.array2string(np.array(tags), max_line_width=20),
    "numpy's repr": lambda tags: repr(np.array(tags)),
    "numpy's scalars": lambda tags: repr(list(np.array(tags))),
    "bytes": lambda tags: repr([tag.encode() for tag in tags]),
    "r": lambda tags: f"c({json.dumps(tags)[1:-1]})" if tags else "character(0)",
    "postgres": lambda tags: "{" + ",".join(map(postgres, tags)) + "}",
    "sql": lambda tags: "ARRAY[" + each("'{}'", ",", (t.replace("'", "''") for t in tags)) + "]",
    "label studio": lambda tags: json.dumps({"choices": tags}),
}
BARE = {
    "spark": lambda tags: f"[{', '.join(tags)}]",
    "scala": lambda tags: f"WrappedArray({', '.join(tags)})",
    "stack exchange": lambda tags: each("<{}>", "", tags),
    "stack exchange's xml": lambda tags: each("&lt;{}&gt;", "", tags),
    "stack exchange since 2024": lambda tags: each("|{}", "", tags) + "|",
    "forms": ", ".join,
    "semicolons": ";".join,
    "lines": "\r\n".join,
    "sharepoint": ";#".join,
}
REAL = ["c#", "c++", ".net", "children's", "rock (live)", "'90s", "r&b", "new york", "दाल", "😀"]
REAL += ["tools (saw, axe)", '12" vinyl', "tcp/ip", "3"]
AWKWARD = ["a, b", "a;b", 'the "best"', "[deleted]", "<18", "x: 1"]


def rows_of(tags):
    return st.lists(st.lists(st.sampled_from(tags), unique=True, max_size=4), max_size=4)


@pytest.mark.parametrize("notation", QUOTED | BARE)
@settings(QUICK, max_examples=20)
@given(st.data())
def test_round_trips(read, notation, data):
    rows = [["fir", "yew"], *data.draw(rows_of(REAL + AWKWARD if notation in QUOTED else REAL))]
    assert sets(read(map((QUOTED | BARE)[notation], rows))) == list(map(set, rows))


@settings(QUICK, max_examples=300)
@given(st.lists(st.text("ab[](){}'\", ", max_size=9), min_size=1, max_size=2))
def test_no_label_has_half_a_pair(read, cells):
    try:
        names = read(cells).label_names
    except DataError:
        return
    for name in names:
        spellings = [f"{quote}{name.replace(quote, 2 * quote)}{quote}" for quote in "'\""]
        if any(
            each.replace(" ", "") in cell.replace(" ", "") for each in spellings for cell in cells
        ):
            continue  # it was quoted, so nothing was cut
        assert [name.count(mark) for mark in "[({"] == [name.count(mark) for mark in "])}"]
        assert name.count('"') % 2 == 0
        assert name.count("'") % 2 == 0 or re.search(r"\w'", name)


@pytest.mark.parametrize(
    ("cells", "rows"),
    [
        (["[ 0 12]", "[3]", "[]"], ["0|12", "3", ""]),
        (["c(1L, 5L)", "2:4", "7"], ["1|5", "2|3|4", "7"]),
        (['c("a, b", "c")', "a, b", "new york"], ["a, b|c", "a, b", "new york"]),
        (["['a', 'b']", "a", "a, b"], ["a|b", "a", "a|b"]),
        (["{a,NULL}", "['b', nan]"], ["a", "b"]),
        (["(a, b)", "(a,)", "(b)"], ["a|b", "a", "b"]),
        (["<a>, <b>", "[‘a’, ‘b’]", "“a”"], ["a|b", "a|b", "a"]),
        (["[a;b]", "[c]"], ["a|b", "c"]),
        (['"a";"b;c"', "'a', 'd'"], ["a|b;c", "a|d"]),
        (["(a) x;y (b)", "(live)"], ["(a) x|y (b)", "(live)"]),
        (["c#", "c++", ".net", "children's", "rock (live)", "sci-fi", "asp.net"], None),
        (["[0, 1, 1]", "[1. 0. 0.]", "[False  True False]"], ["t_1|t_2", "t_0", "t_1"]),
        (["011", "100"], ["t_1|t_2", "t_0"]),
        (["0,1", "1", "0"], ["0|1", "1", "0"]),
        (["01", "10", "11"], None),
        (["yes;no;no", "No;Yes;Yes"], ["t_0", "t_1|t_2"]),
        (["{t,f}", "{f,t}"], ["t_0", "t_1"]),
        (["1;2.0", "1.0", "2"], ["1|2", "1", "2"]),
        (["250;250.1", "250.0"], ["250|250.1", "250.0"]),
        (["R&amp;B;pop", "R&D;pop"], ["R&B|pop", "R&D|pop"]),
        ([r"[\"a\",\"b\"]", r"[\"a\"]"], ["a|b", "a"]),
        (["citta';N'-methyl", "b"], ["citta'|N'-methyl", "b"]),
        (['["a) x", "[0,10)"]', '[":)"]'], ["a) x|[0,10)", ":)"]),
        (['["a=1", "b=0"]'], ["a=1|b=0"]),
    ],
)
def test_cells(read, cells, rows):
    assert sets(read(cells)) == [set(row.split("|")) - {""} for row in rows or cells]


@pytest.mark.parametrize(
    "cell",
    [
        "{'fir': 0.9, 'yew': 0.0}",
        "{fir -> 1, yew -> 0}",
        "[['fir', 'yew']]",
        "[[0, 4, 'fir'], [5, 9, 'yew']]",
        '[{"name": "fir"}]',
        "[Row(name='fir')]",
        "['fir', 'yew'",
        "['fir' ... 'yew']",
        "[fir, yew, ...]",
        "<fir><yew",
        "[" * 5000,
        "c(" * 2000 + ")" * 2000,
    ],
    ids=lambda cell: cell[:30],
)
def test_another_notation_is_refused_with_its_cell(read, cell):
    with pytest.raises(DataError, match="line 3: ") as refusal:
        read(["fir", cell])
    assert repr(cell)[1:10] in str(refusal.value)


@pytest.mark.parametrize("cell", ["[0.1, 0.9, 0.3]", "[0, 3, 0]", "[0, 0]", "[1, -1, -1]"])
def test_only_vectors_of_zeros_and_ones_are_read(read, cell):
    with pytest.raises(DataError, match=r"line 3: .*vector"):
        read(["[0, 1, 1]", cell])


@pytest.mark.parametrize(
    "cells",
    [
        ["[1, -1]", "[-1, 1]"],
        ["1;?;0", "0;1;1"],
        ["1;;0", "0;1;1"],
        ["c(TRUE, FALSE, NA)", "c(FALSE, TRUE, TRUE)"],
        ["[null, 1, 0]", "[0, null, 1]"],
        ["low, high, low", "high, high, low"],
        ["pos;neg", "neg;neg", "pos;pos", "neg;pos"],
        ["a=1;b=0", "a=0;b=1"],
        ["{a:1,b:0}", "{a:0,b:1}"],
        ["['a';'b'", "c"],
    ],
)
@pytest.mark.parametrize("separator", [False, True])
def test_what_is_no_set_of_tags_is_refused(read, cells, separator):
    mark = (";" if ";" in cells[0] else ",") if separator else None
    with pytest.raises(DataError, match="line 2: "):
        read(cells, tag_separator=mark)


@pytest.mark.parametrize("cells", [["a) x;b) y", "b) y"], ["car;car;bus", "bus;bus"], ["p:1;q:2"]])
def test_the_separator_confirms_doubtful_tags(read, cells):
    with pytest.raises(DataError, match=r"line 2: .*tag_separator"):
        read(cells)
    assert sets(read(cells, tag_separator=";")) == [set(cell.split(";")) for cell in cells]


@pytest.mark.parametrize(("trained", "new"), [("2", "2.0"), ("2.0", "2"), ("2", "[2.0]")])
def test_a_number_is_the_training_files_tag(read, trained, new):
    assert read([new], like=read(["1;3", trained])).Y.tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("mark", ["#", " ", "/", "+", "-", "_", "::", "、", " & "])
def test_an_unusual_separator_is_asked_for(read, mark):
    cells = [f"fir{mark}yew", "yew", f"box{mark}fir"]
    with pytest.raises(DataError, match=r"line 2: .*tag_separator"):
        read(cells)
    assert read(cells, tag_separator=mark).label_names == ["box", "fir", "yew"]


def test_a_bare_cell_among_lists_may_be_one_tag(read):
    cells = ['c("fir", "yew")', "food, drink"]
    with pytest.raises(DataError, match=r"line 3: .*tag_separator"):
        read(cells)
    assert sets(read(cells, tag_separator=";"))[1] == {"food, drink"}


def test_vectors_do_not_fit_named_labels(read):
    with pytest.raises(DataError, match="vector"):
        read(["[0, 1, 1]"], like=read(["a;b;c"]))


def test_one_comma_does_not_make_the_separator(read):
    cells = [f"{a} {b}" for a in "abcd" for b in "efgh"] + [*"abcd", "1,000"]
    with pytest.raises(DataError, match="tag_separator"):
        read(cells)


def test_a_test_file_follows_its_training_file(read):
    train = read(["['a, b', 'c']", "['new york']"])
    assert sets(read(["a, b", "new york", "old york"], like=train)) == [
        {"a, b"},
        {"new york"},
        {"old york"},
    ]
    assert sets(read(["0,1"], like=read(["0,2", "1"]))) == [{"0", "1"}]
    assert read(["[0, 1]"], like=read(["[1, 1]", "[1, 0]"])).Y.tolist() == [[0, 1]]


def test_many_tags_leave_the_features_dense(read):
    data = read(["a;b;c;d", "?", ""])
    assert data.X.tolist() == [[0.5]] * 3
    np.testing.assert_array_equal(data.Y, [[1] * 4, [np.nan] * 4, [0] * 4])
