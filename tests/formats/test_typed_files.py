"""JSON Lines, Parquet, workbooks and fastText's lines."""

import datetime
import gzip
import json
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_array_equal
from pyarrow import parquet

from glebridge import Dataset, read_data, write_data
from glebridge.cli import main
from glebridge.errors import DataError, GlebridgeWarning, OptionError
from glebridge.formats import data_files, find_datasets, read_outputs, write_predictions

pytestmark = pytest.mark.filterwarnings("error")
nan = np.nan
PLOTS = pd.DataFrame(
    {
        "id": ["007", "008", "009", "010"],
        "ph": [5.5, None, 0.1 + 0.2, 7.0],
        "soil": ["clay", "sand", None, "peat"],
        "wet": [True, False, True, True],
        "note": ['a "dry"\nyear', "é, ;", "=1+1", "1.50"],
        "trees": ["oak;elm", "oak", None, "ash"],
    }
)
WRITERS = {
    ".csv": lambda frame, path: frame.to_csv(path, index=False),
    ".jsonl": lambda frame, path: write_lines(path, records(frame)),
    ".json": lambda frame, path: path.write_text(json.dumps(records(frame), indent=2)),
    ".parquet": lambda frame, path: frame.to_parquet(path),
    ".xlsx": lambda frame, path: workbook(path, [frame.columns, *frame.fillna(nan).values]),
}


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def workbook(path, rows, change=None):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet("plots")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, [None if pd.isna(cell) else cell for cell in row])
        if change:
            change(book, sheet)
    return path


def sets(data):
    return [
        None if np.isnan(row).all() else {*np.array(data.label_names)[row == 1].tolist()}
        for row in data.Y
    ]


@pytest.mark.parametrize("ending", WRITERS)
def test_the_same_rows_give_the_same_dataset(tmp_path, ending):
    WRITERS[ending](PLOTS, path := tmp_path / f"plots{ending}")
    data = read_data(path, tags="trees", text_features=["note"])
    assert data.label_names == ["ash", "elm", "oak"]
    assert data.Y.tolist() == [[0, 1, 1], [0, 0, 1], [0, 0, 0], [1, 0, 0]]
    expected = [[5.5, 1, 0, 0, 1], [nan, 0, 0, 1, 0], [0.3, nan, nan, nan, 1], [7, 0, 1, 0, 1]]
    np.testing.assert_allclose(data.X, expected, rtol=1e-15)
    assert {name: list(cells) for name, cells in data.text.items()} == {
        name: list(PLOTS[name]) for name in ("id", "note")
    }
    for other, write in WRITERS.items():
        write(PLOTS.iloc[:2, ::-1], test := tmp_path / f"test{other}")
        np.testing.assert_allclose(read_data(test, like=data).X, expected[:2])
        assert_array_equal(read_data(test, like=data).Y, data.Y[:2])


@pytest.mark.parametrize("ending", WRITERS)
def test_a_blank_label_means_the_same(tmp_path, ending):
    frame = pd.DataFrame({"ph": [1.5, 2, 3], "oak": [1, None, 1], "elm": [None, 1, None]})
    WRITERS[ending](frame, path := tmp_path / f"plots{ending}")
    assert read_data(path, -2).Y.tolist() == [[1, 0], [0, 1], [1, 0]]
    assert_array_equal(read_data(path, -2, blank="unknown").Y, frame[["oak", "elm"]])


@pytest.mark.parametrize("ending", WRITERS)
def test_a_word_among_numbers_is_refused_with_its_place(tmp_path, ending):
    frame = pd.DataFrame({"ph": ["1.5", "2", "n.d."], "oak": [1, 0, 1]})
    WRITERS[ending](frame, path := tmp_path / f"plots{ending}")
    place = {".jsonl": "line 3", ".json": "row 3", ".parquet": "row 3"}.get(ending, "4")
    with pytest.raises(DataError, match=f"plots{ending}, .*{place}: 'n.d.' in column 'ph'"):
        read_data(path, -1)
    assert read_data(path, -1, nominal=["ph"]).encoded_names == ["ph=1.5", "ph=2", "ph=n.d."]


TAGS = st.lists(st.sampled_from([*"ab ,;|é\\", "[a]", "a's", '"a"']), max_size=3).map(
    lambda pieces: f"t{''.join(pieces)}t"
)


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.sets(TAGS, max_size=3), max_size=4))
@pytest.mark.filterwarnings("ignore:.*count as two values")
def test_lists_of_tags_come_back(ending, rows):
    rows = [{"oak"}, *rows]
    frame = pd.DataFrame({"ph": 0.5, "labels": [row if row is None else [*row] for row in rows]})
    data = Dataset.from_frame(frame, tags="labels")
    with tempfile.TemporaryDirectory() as folder:
        assert sets(read_data(write_data(Path(folder, f"a{ending}"), data)[0])) == rows


def test_doccano(tmp_path):
    rows = [
        {"id": 2**60 + 1, "text": "a goal \ud83d", "label": ["sport"], "meta": {"likes": 3}},
        {"id": 2 * 2**60 + 1, "text": "?", "label": [], "meta": {}},
        {"id": 3 * 2**60 + 1, "text": None, "label": None, "meta": {"by": {"age": 40}}},
        {"id": 4 * 2**60 + 1, "text": "a vote", "label": "politics"},
        {"id": 5 * 2**60 + 1, "text": "new"},
    ]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows))
    (path := tmp_path / "all.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    data = read_data(path, text_features=["text"])
    assert sets(data) == [{"sport"}, set(), None, {"politics"}, None]
    assert list(data.text["text"]) == [row["text"] for row in rows]
    assert list(data.text["id"]) == [str(row["id"]) for row in rows]
    assert data.encoded_names == ["meta.likes", "meta.by.age"]
    assert_array_equal(data.X[:3], [[3, nan], [nan, nan], [nan, 40]])
    settled = read_data(path, text_features=["text"], blank="absent", drop=["meta"])
    assert (sets(settled)[2], settled.encoded_names) == (set(), [])


def test_lists_beside_columns_of_labels_need_a_choice(tmp_path):
    rows = [{"ph": 0.5 + n, "labels": [n], "joy": 1 - n, "fear": n} for n in (0, 1)]
    with pytest.raises(DataError, match="labels=-2"):
        read_data(write_lines(tmp_path / "a.jsonl", rows))


def test_a_tag_with_the_name_of_a_column_is_written_plainly(save, tmp_path):
    data = read_data(save("__label__text a\n", "a.txt"))
    assert write_data(tmp_path / "b.ft", data)[0].read_text() == "__label__text a\n"
    assert json.loads(write_data(tmp_path / "b.jsonl", data)[0].read_text())["labels"] == ["text"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n\n{"a": 2\n{"a": 3}', "line 3: not valid JSON"),
        ('[{"a": 1},\n{"a": 2,}]', "line 2: not valid JSON"),
        ('{"a": 1}\n7', "line 2: a row must be an object"),
        ('[{"a": 1}, [2]]', "item 2: a row must be an object"),
        ('{"a": 1}\n{"a": ' + "[" * 10**5, "line 2: .*nested"),
        ('{"a":' * 20 + "1" + "}" * 20, "limit of 8"),
        ("\n".join(f'{{"k{n}": 1}}' for n in range(5000)), "5,000 different keys"),
        ('{"a.b": 1, "a": {"b": 0}}', "two columns are named 'a.b'"),
        ("{}\n{}", "no columns"),
        ("\n", "no rows"),
    ],
    ids=range(10),
)
def test_bad_json(save, text, message):
    with pytest.raises(DataError, match=f"a.jsonl.*{message}"):
        read_data(save(text, "a.jsonl"), -1)


def test_lists_near_the_limit_of_nesting_are_read_or_refused(save):
    outcomes = set()
    for depth in range(800, 1001, 4):
        path = save('{"labels": ["a"], "x": ' + "[" * depth + "]" * depth + "}", "a.jsonl")
        try:
            outcomes.add(read_data(path, as_text=["x"]).label_names[0])
        except DataError as error:
            outcomes.add("nested" in str(error))
    assert outcomes <= {"a", True}


def test_the_column_of_tags_in_another_letter_case(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"x": 0.5, "Topics": t} for t in ("a;b", None)])
    assert sets(read_data(path, tags="topics")) == [{"a", "b"}, set()]


CLASSES = {"names": ["joy", "anger", "fear"], "_type": "ClassLabel"}


def with_classes(path, feature, lists):
    info = {"info": {"features": {"text": {"dtype": "string"}, "mood": feature}}}
    table = pa.table({"text": ["a", "b", "c"], "mood": lists})
    parquet.write_table(table.replace_schema_metadata({"huggingface": json.dumps(info)}), path)
    return path


@pytest.mark.parametrize("feature", [[CLASSES], {"feature": CLASSES, "_type": "List"}])
def test_class_names_of_hugging_face(tmp_path, feature):
    path = with_classes(tmp_path / "a.parquet", feature, [[0, 1], [1, 0], [2, 0]])
    expected = [{"joy", "anger"}, {"joy", "anger"}, {"fear", "joy"}]
    assert sets(read_data(path, text_features=["text"])) == expected
    with pytest.raises(DataError, match=r"'mood' has '\[3\]' in row 2"):
        read_data(with_classes(path, feature, [[0], [3], []]))


def test_parquet_types(tmp_path):
    columns = {
        "id": [2**60 + 1, None, 3 * 2**60 + 1],
        "soil": pa.array(["sand", "clay", "sand"]).dictionary_encode(),
        "day": [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        "site": [{"ph": 5.5}, None, {"ph": 7}],
        "image": [b"\xff"] * 3,
        "oak": [True, False, None],
    }
    parquet.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    with pytest.raises(DataError, match="'image' holds bytes"):
        read_data(path, -1)
    data = read_data(path, -1, drop=["image"], blank="unknown")
    assert data.encoded_names == ["soil=clay", "site.ph"]
    assert_array_equal(np.c_[data.X, data.Y], [[0, 5.5, 1], [1, nan, 0], [0, 7, nan]])
    assert list(data.text["id"]) == [str(2**60 + 1), None, str(3 * 2**60 + 1)]
    assert data.text["day"][1] == "2020-01-02"


@pytest.mark.parametrize("ending", [".parquet", ".xlsx"])
def test_damage_and_limits(tmp_path, ending):
    frame = pd.DataFrame({"text": [f"{n}{'a' * 500}" for n in range(200)], "oak": 1})
    WRITERS[ending](frame, path := tmp_path / f"a{ending}")
    with pytest.raises(DataError, match="max_unpacked"):
        read_data(path, -1, max_unpacked=50_000)
    for content in path.read_bytes()[:-40], b"a,b\n1,0\n", b"":
        path.write_bytes(content)
        with pytest.raises(DataError, match=f"a{ending}: damaged"):
            read_data(path, -1)


def test_a_small_parquet_file_of_very_many_values(tmp_path):
    block = pa.table({"a": pa.nulls(2**24, pa.int8())})
    with parquet.ParquetWriter(path := tmp_path / "a.parquet", block.schema) as writer:
        for _ in range(3):
            writer.write_table(block, row_group_size=2**24)
    with pytest.raises(DataError, match="50,331,648 values"):
        read_data(path, -1)


ROWS = [["site", "ph", "oak", "elm"], ["a", 5.5, 1, 0], ["a", "6", 0, 1], ["b", 7, 1, 1]]


def test_titles_merged_cells_and_formulas(tmp_path):
    def change(book, sheet):
        sheet.merge_range("A1:D1", "Survey")
        sheet.merge_range("A3:B3", "Plot")
        sheet.merge_range("C3:D3", "Trees")
        sheet.merge_range("A5:A6", "a")
        sheet.write_formula("B7", "=3+4", None, 7)
        sheet.write_formula("D7", "=NA()", None, "#N/A")
        book.add_worksheet("empty")
        book.add_worksheet("notes").write_column("A1", ["Read me", "Plots of 2020"])
        (hidden := book.add_worksheet("lists")).write("A1", "oak")
        hidden.hide()

    data = read_data(workbook(tmp_path / "a.xlsx", [[], [], [], *ROWS], change), -2)
    assert data.encoded_names == ["site=b", "ph"]
    assert_array_equal(np.c_[data.X, data.Y], [[0, 5.5, 1, 0], [0, 6, 0, 1], [1, 7, 1, nan]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, sheet: sheet.write_formula("A3", "=1/0", None, "#DIV/0!"), "A3: .*#DIV/0!"),
        (lambda _, sheet: sheet.merge_range("A6:D6", "Wet plots"), "A6:D6: .*merged"),
        (lambda _, sheet: sheet.write("XFD2000", 1), "XFD.*limit"),
        (
            lambda book, _: book.add_worksheet("more").add_table("A1:B3", {"data": [[1, 2]]}),
            "'plots', 'more'.*sheet",
        ),
    ],
)
def test_a_doubtful_workbook(tmp_path, change, message):
    with pytest.raises(DataError, match=f"a.xlsx.*{message}"):
        read_data(workbook(tmp_path / "a.xlsx", ROWS, change), -2)


def test_the_choice_of_a_sheet_and_a_formula_without_a_result(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["ph", "oak"])
    book.active.append([1.5, "=1-0"])
    sheet = book.create_sheet("Plots")
    for row in ROWS:
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert read_data(path, -2, sheet="plots").Y.tolist() == [[1, 0], [0, 1], [1, 1]]
    with pytest.raises(DataError, match="cell B2: the formula"):
        read_data(path, -1, sheet="Sheet")
    with pytest.raises(DataError, match=r"'trees'.*'Sheet', 'Plots'"):
        read_data(path, -1, sheet="trees")
    with pytest.raises(OptionError, match="CSV"):
        write_data(path, Dataset.from_arrays([[1]], [[1]]))


def test_a_message_counts_rows_and_not_the_lines_in_cells(tmp_path):
    rows = [["ph", "trees"], [1.5, "oak\nelm"], [2.5, "oak"]]
    data = read_data(workbook(tmp_path / "a.xlsx", rows), tags="trees")
    assert sets(data) == [{"oak", "elm"}, {"oak"}]
    with pytest.raises(DataError, match=r" 4: 'n\.d\.'"):
        read_data(workbook(tmp_path / "a.xlsx", [*rows, ["n.d.", "oak"]]), tags="trees")


def test_numbers_as_text_with_a_decimal_comma(tmp_path):
    rows = [["ph", "oak"], ["5,5", 1], [1234, 0]]
    assert read_data(workbook(tmp_path / "a.xlsx", rows), -1).X.tolist() == [[5.5], [1234]]
    path = workbook(tmp_path / "a.xlsx", [*rows, [1.234, 0]])
    with pytest.raises(DataError, match="'5,5'"):
        read_data(path, -1)
    assert read_data(path, -1, decimal=",").X.tolist() == [[5.5], [1234], [1.234]]


def test_fasttext(save, tmp_path):
    text = "__label__c++ __label__[x] a goal\n\na\tvote __label__None\r\nno__label__here\n"
    data = read_data(save(text, "posts.train"))
    assert sets(data) == [{"c++", "[x]"}, {"None"}, set()]
    assert list(data.text["text"]) == ["a goal", "a\tvote", "no__label__here"]
    assert data.header.text_features == ("text",)
    for ending in ".ft", ".jsonl":
        back = read_data(write_data(tmp_path / f"b{ending}", data)[0], like=data)
        assert (sets(back), list(back.text["text"])) == (sets(data), list(data.text["text"]))
    assert sets(read_data(save("a goal\n", "new.ft"), like=data)) == [None]
    guessed = save("__label__c++\n\n__label__None __label__c++\n", "guessed.txt")
    found = read_outputs(data, {"predictions": guessed}).values["predictions"]
    assert sets(data.with_labels(found)) == [{"c++"}, set(), {"None", "c++"}]
    with pytest.raises(DataError, match="line 2: a label's name"):
        read_data(save("__label__a b\n__label__ a b\n", "bad.txt"))


def test_fasttext_takes_the_names_of_the_training_data(save):
    train = read_data(save("body,topics\nhi,a;b\n", "a.csv"), tags="topics", text_features=["body"])
    test = read_data(save("__label__b ho\n", "b.txt"), like=train)
    assert (test.Y.tolist(), list(test.text["body"])) == ([[0, 1]], ["ho"])


def test_what_fasttext_cannot_hold(tmp_path):
    def write(text, tag):
        frame = pd.DataFrame({"body": [text], "ph": 1.5, "tags": [[tag]]})
        write_data(tmp_path / "a.ft", Dataset.from_frame(frame, tags="tags", text_features="body"))

    with pytest.raises(DataError, match="'red oak'"):
        write("a", "red oak")
    with pytest.warns(GlebridgeWarning, match="'ph'"), pytest.raises(DataError, match="row 1"):
        write("a __label__b", "oak")


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
def test_predictions_read_back(tmp_path, ending):
    truth = Dataset.from_frame(PLOTS[["id", "ph", "trees"]], tags="trees", as_text=["id"])
    values = {"scores": np.arange(12).reshape(4, 3) / 7, "probabilities": np.eye(4, 3) / 3}
    path = write_predictions(tmp_path / f"p{ending}", truth, np.eye(4, 3), **values)
    values["predictions"] = np.eye(4, 3)
    for kind, cells in read_outputs(truth, dict.fromkeys(values, path)).values.items():
        assert_array_equal(cells, values[kind])
    with pytest.raises(DataError, match="same order"):
        read_outputs(truth[::-1], {"predictions": path})


def test_a_line_of_predictions(tmp_path):
    rows = Dataset.from_arrays([[2.5]], label_names=["cat"])
    path = write_predictions(tmp_path / "p.jsonl", rows, [[1]], scores=[[0.1 + 0.2]])
    assert path.read_text() == '{"row": 1, "cat": 1, "score_cat": 0.30000000000000004}\n'


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
def test_unknown_labels_among_ones_stay_unknown(tmp_path, ending):
    data = Dataset.from_arrays([[0.5], [1.5]], [[1, nan], [nan, 1]])
    assert_array_equal(read_data(write_data(tmp_path / f"a{ending}", data)[0], -2).Y, data.Y)


@pytest.mark.filterwarnings("ignore")
def test_a_study_of_a_folder(tmp_path):
    posts = pd.DataFrame({"text": ["a goal", "a vote"] * 6, "topics": ["sport", "politics"] * 6})
    for name, (train, test) in {"a": (".jsonl", ".parquet"), "b": (".xlsx", ".xlsx")}.items():
        WRITERS[train](posts, tmp_path / f"{name}-train{train}")
        WRITERS[test](posts[:4], tmp_path / f"{name}-test{test}")
    store = str(tmp_path / ".study")
    flags = ["--tags", "topics", "--text-features", "text", "-m", "br", "-o", store]
    with pytest.raises(SystemExit, match="0"):
        main(["compare", str(tmp_path), *flags])
    values = pd.read_csv(f"{store}/values.csv")
    assert values.query("metric == 'hamming_loss'").set_index("dataset")["value"].to_dict() == {
        "a": 0,
        "b": 0,
    }


def test_which_files_of_a_folder_are_data(save, tmp_path):
    data = {"a.json": '{"x": 1}\n', "b.json": "[\n{}]", "c.txt": "__label__a b", "d.xlsx": ""}
    for name, text in (data | {"info.json": '{\n"x": 1}', "~$d.xlsx": "", "e.txt": "a"}).items():
        save(text, name)
    assert [path.name for path in data_files(tmp_path)] == list(data)


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_json_rows_decides_nothing(tmp_path, step):
    path = tmp_path / "a.jsonl"
    write_lines(path, [{"x": 0.5, "labels": tags} for tags in [[7.0], [7], [2, 3]][::step]])
    assert read_data(path).label_names == ["2", "3", "7"]
    rows = [{"x": 1.5, "a": 0, "b": 1}, {"x": 2.5, "smoker": 1, "a": 1, "b": 0}][::step]
    for each, labels in [(rows, ["a", "b"]), ([{"m": row} for row in rows], ["m.a", "m.b"])]:
        write_lines(path, each)
        with pytest.raises(DataError, match=r"row \d: .*keys"):
            read_data(path, -2)
        assert read_data(path, labels).Y.tolist() == [[0, 1], [1, 0]][::step]


def test_gaps_in_a_frames_lists_are_no_tags():
    frame = pd.DataFrame({"x": [0.5, 1.5, 2.5], "t": [np.array([3, nan]), [4, pd.NA], [pd.NA]]})
    data = Dataset.from_frame(frame, tags="t", blank="absent")
    assert (data.label_names, data.Y.tolist()) == (["3", "4"], [[1, 0], [0, 1], [0, 0]])


@pytest.mark.parametrize("cells", [[[0, 1, 1], [1, 0, 0]], [[0, 1], [1, 0]]])
def test_hugging_faces_classes_may_name_a_vectors_places(tmp_path, cells):
    names = ["anger", "fear", "joy"][: len(cells[0])]
    features = {"labels": {"_type": "Sequence", "feature": {"_type": "ClassLabel", "names": names}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    columns = pa.table({"x": [0.5, 1.5], "labels": cells}).replace_schema_metadata(metadata)
    parquet.write_table(columns, path := tmp_path / "a.parquet")
    data = read_data(path)
    assert (data.label_names, data.Y.tolist()) == (names, cells)


def test_a_frames_index_is_no_feature(tmp_path):
    frame = pd.DataFrame({"patient": [907, 12, 4410], "x": 0.5, "a": [0, 1, 1], "b": [1, 0, 1]})
    frame.set_index("patient").to_parquet(path := tmp_path / "a.parquet")
    with pytest.warns(GlebridgeWarning, match="patient"):
        data = read_data(path, -2)
    assert (data.encoded_names, data.label_names) == (["x"], ["a", "b"])
    assert data.text["patient"].tolist() == ["907", "12", "4410"]
    kept = read_data(path, -2, as_feature="patient")
    assert {*kept.encoded_names} == {"patient", "x"}
    assert_array_equal(read_data(path, like=kept).X, kept.X)


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
def test_an_embedding_is_named_as_unused(tmp_path, ending):
    frame = pd.DataFrame({"vector": [[0.1, 0.2], [0.3, 0.4]], "labels": [["a"], ["b"]]})
    WRITERS[ending](frame, path := tmp_path / f"a{ending}")
    with pytest.warns(GlebridgeWarning, match="vector"):
        read_data(path)


@pytest.mark.parametrize("ending", [*WRITERS, None])
def test_options_name_columns_in_any_letter_case(tmp_path, ending):
    options = {"tags": "Trees", "as_text": "ID", "text_features": "Note"}
    if ending:
        WRITERS[ending](PLOTS, path := tmp_path / f"a{ending}")
        data = read_data(path, drop="SOIL", **options)
    else:
        data = Dataset.from_frame(PLOTS.drop(columns="soil"), **options)
    assert (data.X.shape, data.header.text_features) == ((4, 2), ("Note",))
    assert data.text["ID"].tolist() == PLOTS["id"].tolist()


@pytest.mark.parametrize(
    "line", ["__label__a,__label__b x", "__label__a, __label__b x", '"__label__a x, y"']
)
def test_a_fasttext_label_must_stand_alone(tmp_path, line):
    (path := tmp_path / "a.txt").write_text(f"{line}\n__label__b z\n")
    with pytest.raises(DataError, match=r"line 1: .*__label__"):
        read_data(path)


def test_fasttexts_usual_names_are_a_pair(tmp_path):
    for name in "soups.train", "soups.test":
        (tmp_path / name).write_text("__label__hot boil it\n__label__cold chill it\n" * 5)
    (tmp_path / "unit.test").write_text("no data\n")
    (group,) = find_datasets(tmp_path)
    assert (group.name, [path.suffix for path in group.paths]) == ("soups", [".train", ".test"])
