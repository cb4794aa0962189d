"""The Python side alone: confidences, counts, requests of every kind, and building."""

import io
import json
import struct
import zipfile
from hashlib import sha256

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from plugin.support import LABELS, write_counts, write_rows

from glebridge import read_arff
from glebridge.cli import main
from glebridge.errors import DataError, OptionError
from glebridge.plugin.counts import counts_by_content, counts_by_id
from glebridge.plugin.protocol import Frame, read_frame, write_frame
from glebridge.plugin.session import Session, around_half

CELLS = np.array([[1, 0, 0.5, 2], [0, 1, -1, 0], [1, 1, np.nan, 1], [0, 0, 3, 0]])
HEADER = {
    "relation": "toy",
    "attributes": [
        {"name": "a", "kind": "nominal", "values": ["0", "1"]},
        {"name": "b", "kind": "nominal", "values": ["0", "1"]},
        {"name": "x", "kind": "numeric"},
        {"name": "c", "kind": "nominal", "values": ["r", "g", "b"]},
    ],
    "label_columns": [0, 1],
}
FIT = {
    "method": "gle",
    "settings": ["random_state=0", "gamma=1", "threshold=0"],
    "header": HEADER,
    "rows": 4,
    "sparse": False,
}


def packed(cells):
    rows, columns = np.nonzero(cells)
    parts = [np.ones(len(cells)), np.bincount(rows), columns, cells[rows, columns]]
    kinds = [">f8", ">i4", ">i4", ">f8"]
    return b"".join(part.astype(kind).tobytes() for part, kind in zip(parts, kinds, strict=True))


def request(kind, fields, data):
    return Frame(kind, json.dumps(fields).encode(), data)


def as_bytes(*frames):
    stream = io.BytesIO()
    for frame in frames:
        write_frame(stream, frame)
    return stream.getvalue()


def served(session, content):
    """The replies other than warnings."""
    replies = io.BytesIO()
    session.serve(io.BytesIO(content), replies)
    replies.seek(0)
    return [frame for frame in iter(lambda: read_frame(replies), None) if frame.kind != b"W"]


@pytest.fixture(scope="module")
def valid(tmp_path_factory):
    """A fit, a load, a prediction and a fit with counts, as (kind, fields, data)."""
    rows = packed(CELLS)
    model = Session().answer(request(b"F", FIT, rows))[-1].data
    predict = {"model": sha256(model).hexdigest(), "by_position": True} | FIT
    path = tmp_path_factory.mktemp("counts") / "counts.csv"
    path.write_text("id,a,b\n1,2,0\n2,0,3\n3,1,1\n4,0,0\n")
    counts = {"method": "cs-gle", "counts": str(path), "id": "id", "ids": ["1", "2", "3", "4"]}
    return [
        (b"F", FIT, rows),
        (b"L", {"keep": [], "trust": False}, model),
        (b"P", predict, rows),
        (b"F", FIT | counts, rows),
    ]


@pytest.fixture(scope="module")
def loaded(valid):
    session = Session()
    session.answer(request(*valid[1]))
    return session.models


def test_valid_requests_give_results_and_models_do_not_pile_up(valid):
    session = Session()
    replies = served(session, as_bytes(*(request(*each) for each in [*valid, valid[2]])))
    assert [reply.kind for reply in replies] == [b"R", b"R", b"R", b"R", b"E"]
    assert np.frombuffer(replies[2].data, ">f8").shape == (8,)
    assert b"not loaded" in replies[4].text
    (other,) = session.models
    session.answer(request(b"L", {"keep": [other], "trust": False}, valid[1][2]))
    assert len(session.models) == 2
    session.answer(request(*valid[1]))
    assert list(session.models) == [valid[2][1]["model"]]


def test_an_unexpected_error_comes_with_its_traceback(valid, monkeypatch):
    monkeypatch.setattr("glebridge.GLE.fit", lambda *_: 1 / 0)
    (reply,) = Session().answer(request(*valid[0]))
    assert reply.kind == b"X"
    assert reply.text.startswith(b"ZeroDivisionError: division by zero\nTraceback")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"GLEBF" + struct.pack(">II", 2**28 + 1, 0), b"over the limit"),
        (b"GLEBF" + struct.pack(">II", 0, 2**30), b"ends inside a frame"),
        (b"hello, is anyone there?", b"a frame starts with b'hell'"),
        (as_bytes(Frame(b"F", b"[" * 100_000)), b"not JSON"),
        (as_bytes(request(b"F", FIT | {"rows": 0}, b"")), b"has no rows"),
        (as_bytes(request(b"F", FIT, packed(CELLS * [1, 1, 1, 2]))), b"'c' holds 4"),
    ],
    ids=lambda value: value[:20].hex(),
)
def test_what_is_refused(content, message):
    (reply,) = served(Session(), content)
    assert (reply.kind, message in reply.text) == (b"E", True)


LEAVES = st.one_of(
    st.sampled_from([None, True, "", "\0", "\ud800", "a", "string", "date", "clems", 2**70, "k=1"]),
    st.integers(-2, 5),
    st.floats(),
    st.text("abc=.-1 ", max_size=5),
)
VALUES = LEAVES | st.lists(LEAVES, max_size=4) | st.dictionaries(st.text("ab"), LEAVES, max_size=2)


def changed(value, draw):
    """A copy of the JSON value with one part, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 5)) == 0:
        return draw(VALUES)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value = value.copy()
    if draw(st.integers(0, 5)) == 0:
        del value[key]
    else:
        value[key] = changed(value[key], draw)
    return value


def damaged(content, draw):
    at, removed = draw(st.integers(0, len(content))), draw(st.integers(0, 3))
    inserted = draw(st.binary(min_size=removed, max_size=removed) | st.binary(max_size=3))
    return content[:at] + inserted + content[at + removed :]


@settings(max_examples=400)
@given(st.data())
def test_any_request_gets_a_result_or_our_own_error(valid, loaded, data):
    kind, fields, content = data.draw(st.sampled_from(valid))
    part = data.draw(st.sampled_from(["fields", "fields", "data", "frame"]))
    fields = changed(fields, data.draw) if part == "fields" else fields
    content = damaged(content, data.draw) if part == "data" else content
    stream = as_bytes(request(kind, fields, content))
    stream = damaged(stream, data.draw) if part == "frame" else stream
    session = Session()
    session.models = dict(loaded)
    replies = served(session, stream)
    assert len(replies) == 1 or (replies and part == "frame")
    for reply in replies:
        assert reply.kind in (b"R", b"E"), reply.text.decode()
        if reply.kind == b"R" and kind == b"P":
            assert (abs(np.frombuffer(reply.data, ">f8") - 0.5) <= 0.5).all()


@given(
    st.lists(st.tuples(st.booleans(), st.integers(-5000, 5000)), min_size=1, max_size=30),
    st.floats(-2, 2),
)
def test_confidences_cut_at_half_and_keep_each_sides_order(cells, cut):
    predicted, thousandths = map(np.array, zip(*cells, strict=True))
    found = around_half(predicted, thousandths / 1000, cut)
    assert ((found >= 0) & (found <= 1)).all()
    np.testing.assert_array_equal(found.round(3) > 0.5, predicted)
    np.testing.assert_array_equal(found.round(3) < 0.5, ~predicted)
    for one, confidence in zip(cells, found, strict=True):
        assert list(found < confidence) == [other < one for other in cells]


def test_infinite_chances_stay_within_bounds():
    found = around_half(np.array([0, 0, 1, 1]), np.array([-np.inf, np.inf] * 2), 0.5)
    assert found.tolist() == [0, 0.499, 0.501, 1]


@pytest.fixture
def tagged(folder):
    ids, counts = write_rows(folder / "all.arff", range(90))
    return read_arff(folder / "all.arff"), ids, counts


def test_counts_by_id_from_a_spreadsheet_and_from_arff(tagged, folder):
    data, ids, counts = tagged
    rows = [[f'"{key}"', *map(str, row)] for key, row in zip(ids, counts, strict=True)]
    sheet = ["\ufeffTags", ";".join(["CLIP", *LABELS]), "", *map(";".join, rows)]
    (folder / "a.csv").write_text("\r\n".join(sheet), "utf-8")
    declared = ["@attribute clip string", *(f"@attribute '{name}' numeric" for name in LABELS)]
    arff = ["@relation tags", *declared, "@data", *map(",".join, rows)]
    (folder / "a.arff").write_text("\n".join(arff), "utf-8")
    chosen = [7, 3, 7]
    for name in ("a.csv", "a.arff"):
        found = counts_by_id(data[chosen], folder / name, "clip", [ids[row] for row in chosen])
        np.testing.assert_array_equal(found, counts[chosen])


@pytest.mark.parametrize(
    ("column", "in_file", "in_data", "message"),
    [
        ("song", "r1 é", "r1 é", "no column 'song'"),
        ("clip", "r2 é", "r1 é", "line 91: the ID 'r2 é' is there twice"),
        ("clip", "", "r1 é", "line 91: the ID is missing"),
        ("clip", "r1 é", "r0", "no row for the ID 'r0'"),
        ("clip", "r1 é", None, "no value in the ID column"),
        ("clip", "r1 é", "r2 é", "line 90: the count of .* is 0 although the label is present"),
    ],
)
def test_ids_that_do_not_fit(tagged, folder, column, in_file, in_data, message):
    data, ids, counts = tagged
    counts[1] = 0
    write_counts(folder / "tags.csv", counts, [in_file, *ids[1:]])
    with pytest.raises(DataError, match=message):
        counts_by_id(data[:1], folder / "tags.csv", column, [in_data])


def test_counts_by_content_refuse_to_guess(tagged, folder):
    data, _, counts = tagged
    write_rows(folder / "twins.arff", [0, 1, 0])
    write_counts(path := folder / "twins-counts.csv", np.vstack([counts[:2], 2 * counts[0]]))
    np.testing.assert_array_equal(counts_by_content(data[[0, 1, 0]], path, None)[2], 2 * counts[0])
    np.testing.assert_array_equal(counts_by_content(data[[1]], path, None), counts[[1]])
    with pytest.raises(DataError, match="rows 1 and 3 have the same features and labels"):
        counts_by_content(data[[1, 0]], path, None)
    with pytest.raises(DataError, match="training row 2 is not in"):
        counts_by_content(data[[1, 2]], path, None)
    with pytest.raises(OptionError, match="nothing says which rows"):
        counts_by_content(data, path.rename(folder / "tags.csv"), None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give -o PLUGIN.jar"),
        (["--install", "."], "has no lib/meka-VERSION.jar"),
        (["-o", "meka.jar"], "is not this plugin"),
    ],
)
def test_the_command_says_what_is_lacking(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    zipfile.ZipFile("meka.jar", "w").close()
    with pytest.raises(SystemExit, match="1"):
        main(["java", "plugin", *arguments])
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["meka.jar"]


def test_a_model_keeps_its_solution_unless_that_is_too_large_for_java(monkeypatch):
    def is_solved():
        model = Session().answer(request(b"F", FIT, packed(CELLS)))[-1].data
        return b'"coefficients"' in zipfile.ZipFile(io.BytesIO(model)).read("model.json")

    assert is_solved()
    monkeypatch.setattr("glebridge.plugin.session._LARGEST_SOLVED_MODEL", 100)
    assert not is_solved()


def fitted_header(cells, settings=(), relation="toy"):
    """The header of the model that a fit makes, or else the error's text."""
    fields = FIT | {"rows": len(cells), "header": HEADER | {"relation": relation}}
    session = Session()
    fit = fields | {"settings": [*FIT["settings"], *settings]}
    reply = session.answer(request(b"F", fit, packed(cells)))[-1]
    if reply.kind != b"R":
        return reply.text.decode()
    predict = fields | {"model": sha256(reply.data).hexdigest(), "by_position": True}
    assert session.answer(request(b"P", predict, packed(cells)))[-1].kind == b"R"
    return session.models[predict["model"]].model.header_


def test_row_numbers_are_learned_from_only_on_request():
    cells = np.tile(CELLS, (10, 1))
    cells[:, 2] = np.random.default_rng(0).permutation(40) + 1
    assert "x" not in fitted_header(cells).encoded_names
    assert "x" in fitted_header(cells, ["as_feature=x"]).encoded_names


def test_labels_that_are_one_or_missing_need_a_word():
    cells = np.tile(CELLS, (10, 1))
    cells[:, :2] = np.where(cells[:, :2], 1, np.nan)
    assert "blank" in fitted_header(cells)
    assert fitted_header(cells, ["blank=absent"]).label_names == ["a", "b"]


def test_a_count_is_refused_if_a_filter_has_moved_its_labels():
    start = "toy: -C 2-weka.filters.unsupervised.attribute."
    assert "'a', 'b'" in fitted_header(CELLS, relation=f"{start}Reorder-R3-last,first-2")
    assert fitted_header(CELLS, relation=f"{start}Remove-V-R1,2,5,6").label_names == ["a", "b"]
