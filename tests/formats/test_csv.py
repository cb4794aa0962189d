"""CSV and TSV as people save them, their labels, and test files beside them."""

import csv
import gzip
import warnings

import numpy as np
import pytest
from arff_files.helpers import xml
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_array_equal

from glebridge import GLE, Dataset, GlebridgeWarning, load_model, read_data, save_model, write_data
from glebridge.errors import DataError, OptionError

pytestmark = pytest.mark.filterwarnings("error")

SOIL = "ph,rain,oats,rye\n6.5,2,0,1\n7,4,1,0\n"
NAN = np.nan


@pytest.fixture
def read(save):
    return lambda text, *given, **options: read_data(save(text, "a.csv"), *given, **options)


@pytest.mark.parametrize(
    "text",
    [
        SOIL,
        SOIL.strip(),
        "\ufeff" + SOIL.replace("\n", "\r\n"),
        SOIL.replace("\n", "\r"),
        SOIL.replace(",", "\t"),
        SOIL.replace(",", ", "),
        SOIL.replace("\n", ",\n"),
        SOIL.replace("\n", "\n\n"),
        SOIL.replace("\n", "\n,,,\n"),
        SOIL.replace("6.5", '"6,5"'),
        "sep=;\n" + SOIL.replace(",", ";").replace(".", ","),
        "Soil, 2024\n\n" + SOIL.replace(",", ";").replace(".", ","),
        "Soil,,,\n,,,\n" + SOIL,
        "# from a, b, c, d and e, too\n" + SOIL,
        ",ph,rain,oats,rye\n0,6.5,2,0,1\n1,7,4,1,0\n",
        "ph,rain,,oats,rye\n6.5,2,,0,1\n7,4,,1,0\n",
        '"ph","rain","oats","rye"\n"6.5","2","FALSE","yes"\n"7","4","true","No"\n',
        "ph,rain,oats,rye\n6.5,2,-1,+1\n7,4,1.0,-1\n",
    ],
)
def test_ways_to_save_one_table(read, text):
    data = read(text, -2)
    assert (data.encoded_names, data.label_names) == (["ph", "rain"], ["oats", "rye"])
    assert (data.X.tolist(), data.Y.tolist()) == ([[6.5, 2], [7, 4]], [[0, 1], [1, 0]])


@pytest.mark.parametrize("good_rows", [0, 300])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,0", "3 cells under 4 headings"),
        ("1,2,0,1,5", "5 cells under 4 headings"),
        ("n.d.,2,0,1", "'n.d.' in column 'ph' is not a plain number"),
        ("12%,2,0,1", "'12%' in column 'ph'"),
        ("1,2,2,1", "label 'oats' is 2"),
        ("1,2,maybe,1", "'maybe'"),
        ("1,2,-1,1", "absent=-1 or absent=0"),
        ('"1,2,0,1', "1 cell under|quote"),
        ("1\0,2,0,1", "zero byte"),
        ("\udce9,2,0,1", "0xE9 is not utf-8"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, good_rows, row, cause):
    text = SOIL + "1,2,0,1\n" * good_rows + f"\n{row}\n1,2,0,1\n"
    with pytest.raises(DataError, match=f"a.csv, line {good_rows + 5}: .*({cause})"):
        read(text.encode(errors="surrogateescape"), -2)


@pytest.mark.parametrize(
    ("text", "cause", "options", "X"),
    [
        ("a;y\n1.234;1\n", "decimal='.' or", {"decimal": ","}, [[1234]]),
        ("a;y\n1,234;1\n", "decimal='.' or", {"decimal": ","}, [[1.234]]),
        ('a,y\n"1,234",1\n', "decimal='.' or", {"decimal": "."}, [[1234]]),
        ("6.5,1\n7,0\n", "heading=False", {"heading": False}, [[6.5], [7]]),
        ("a,y\n1,1\n2,0\n3+,0\n", "in nominal", {"nominal": "a"}, np.eye(3).tolist()),
    ],
)
def test_what_is_not_certain_is_left_to_an_option(read, text, cause, options, X):
    with pytest.raises(DataError, match=cause):
        read(text, -1)
    assert read(text, -1, **options).X.tolist() == X


def test_other_cells_settle_the_decimal_mark(read):
    assert read("a;b;y\n1.234;0,5;1\n", -1).X.tolist() == [[1234, 0.5]]
    assert read("a;y\n" + "1;1\n" * 300 + "0,5;0\n", -1).X[-1] == 0.5


def test_unmarked_labels_are_suggested_and_an_xml_marks_them(read, save):
    with pytest.raises(DataError, match=r"the last 2 could be \(labels=-2\): 'oats', 'rye'"):
        read(SOIL)
    save(xml("rye", "oats"), "a.xml")
    assert read(SOIL).label_names == ["oats", "rye"]


def test_minus_one_or_zero_may_be_unknown(read):
    text = "x,a\n1,-1\n2,0\n3,1\n"
    assert_array_equal(read(text, -1, absent=-1).Y.ravel(), [0, NAN, 1])
    assert_array_equal(read(text, -1, absent=0).Y.ravel(), [NAN, 0, 1])


def test_kinds_of_column(read):
    rows = [f"r{n},{'ab'[n % 2]},text {n},NA,2024-01-0{n % 2 + 1},{n % 2}" for n in range(12)]
    with pytest.warns(GlebridgeWarning, match="nothing is learned from 'note', 'day'"):
        data = read("\n".join(["id,kind,note,gap,day,y", *rows]), -1)
    assert (data.encoded_names, list(data.text)) == (["kind=b", "gap"], ["id", "note", "day"])
    assert read("id,x,y\n007,1,0\n", -1, as_text="id").text["id"].tolist() == ["007"]


def test_a_count_of_labels_includes_dropped_columns(read):
    data = read(SOIL, -2, drop=["rye", "ph"])
    assert (data.feature_names, data.label_names) == (["rain"], ["oats"])
    with pytest.raises(DataError, match=r"drop names 'rains'.*nearest name is 'rain'"):
        read(SOIL, -2, drop="rains")


@pytest.mark.parametrize("cell", ["b;a", '"b, a"', "a|b|a", "\"['a', 'b']\""])
def test_tags(read, cell):
    data = read(f"x,t\n1,{cell}\n2,\n3,?\n", tags="t")
    assert data.label_names == ["a", "b"]
    assert_array_equal(data.Y, [[1, 1], [0, 0], [NAN, NAN]])


def test_a_doubtful_separator_is_asked_for(read):
    with pytest.raises(DataError, match=r"line 3: .*tag_separator"):
        read("x,t\n1,a\n2,a x\n", tags="t")
    assert read("x,t\n1,a\n2,a x\n", tags="t", tag_separator=" ").label_names == ["a", "t=x"]
    with pytest.raises(OptionError, match="labels or tags"):
        read(SOIL, -2, tags="rye")


TRAIN = "colour,wet,code,gap,t\nred,true,01,,a;b\ngreen,false,x,,c\nblue,true,y,,a\n"


@pytest.fixture(params=["like", "aligned_to", "stored model"])
def lined_up(request, read, tmp_path):
    train = read(TRAIN, tags="t")
    if request.param == "stored model":
        save_model(tmp_path / "m", GLE().fit(train))
        train = load_model(tmp_path / "m").header_
    if request.param == "aligned_to":
        return lambda text: read(
            text, **{"tags": "t"} if ",t\n" in text else {"labels": []}
        ).aligned_to(train)
    return lambda text: read(text, like=train)


def test_a_test_file_with_fewer_values_and_tags(lined_up):
    test = lined_up("gap,code,wet,colour,t\n,01,TRUE,red,c\n,01,TRUE,,\n")
    assert_array_equal(test.X, [[0, 0, 1, 1, 1, 0, 0, NAN], [NAN, NAN, NAN, 1, 1, 0, 0, NAN]])
    assert test.Y.tolist() == [[0, 0, 1], [0, 0, 0]]
    assert np.isnan(lined_up("colour,wet,code,gap\nred,true,x,\n").Y).all()


def test_a_test_file_with_new_values_and_tags(lined_up):
    with pytest.warns(GlebridgeWarning) as caught:
        test = lined_up("colour,wet,code,gap,t\npink,false,x,some,a;z\n")
    assert_array_equal(test.X, [[NAN, NAN, NAN, 0, 0, 1, 0, NAN]])
    assert test.Y.tolist() == [[1, 0, 0, 1]]
    said = " ".join(str(each.message) for each in caught)
    assert all(part in said for part in ["has 'pink'", "has 'some'"])


def test_a_test_file_need_not_repeat_drop_and_absent(read):
    train = read("junk,x,y\n1,1,0\n2,2,-1\n", -1, drop="junk", absent=0)
    test = read("junk,x,y\n1,3,-1\n2,4,1\nn.d.,5,1\n", like=train)
    assert_array_equal(np.c_[test.X, test.Y], [[3, NAN], [4, 1], [5, 1]])
    assert read("junk,x,y\n1,3,0\n", -1).aligned_to(train).X.tolist() == [[3]]


@pytest.mark.parametrize("twin", ["CAFÉ", "café."])
@pytest.mark.parametrize("options", [{"labels": -1}, {"tags": "c"}])
def test_two_spellings_of_a_word_are_pointed_out(read, twin, options):
    with pytest.warns(GlebridgeWarning, match="in 'c' count as two values"):
        read(f"c,y\ncafé,0\n{twin},1\n", **options)


def test_words_in_a_column_of_numbers_are_refused(read):
    with pytest.raises(DataError, match="line 2: column 'ph' has 'sour', but only numbers"):
        read("ph,rain\nsour,1\n", like=read(SOIL, -2))


def test_joined_files_keep_every_value_and_tag(read):
    both = Dataset.concat([read("c,t\nred,a\n", tags="t"), read("c,t\nblue,b\n", tags="t")])
    assert (both.encoded_names, both.label_names) == (["c=blue"], ["a", "b"])
    assert (both.X.tolist(), both.Y.tolist()) == ([[0], [1]], [[1, 0], [0, 1]])


def test_encodings_and_compression(save):
    text = SOIL.replace("ph", "säure")
    assert read_data(save(text.encode("cp1252"), "a.csv"), -2, encoding="cp1252").X[0, 0] == 6.5
    path = save(text.replace(",", "\t").encode("utf-16"), "a.txt")
    assert read_data(path, -2, encoding="utf-16").feature_names[0] == "säure"
    assert read_data(save(gzip.compress(text.encode()), "b.CSV.gz"), -2).name == "b"


def test_no_written_cell_is_a_formula(read, tmp_path):
    data = read('=x,note,@y\n-1,=1+1,1\n2,"\t+A1",0\n3,-2+3,0\n', -1, as_text="note")
    (path,) = write_data(tmp_path / "b.csv", data)
    assert list(csv.reader(path.read_text().splitlines())) == [
        ["'=x", "note", "'@y"],
        ["-1", "'=1+1", "1"],
        ["2", "'\t+A1", "0"],
        ["3", "'-2+3", "0"],
    ]


def test_a_bad_label_is_reported_at_its_first_line(tmp_path):
    (file := tmp_path / "a.csv").write_text("x,topic\n1,1\n2,sport\n3,food\n4,sport\n5,food\n")
    with pytest.raises(DataError, match="line 3: label 'topic' is 'sport'"):
        read_data(file, labels=-1)


@pytest.mark.parametrize("place", [0, 150, 300])
def test_the_whole_file_shows_how_numbers_are_written(read, place):
    rows = ["999;2;1"] * 300
    rows.insert(place, "1.234;2,5;0")
    assert read("\n".join(["n;p;y", *rows]), -1).X[place].tolist() == [1234, 2.5]


def test_a_test_file_has_the_training_files_decimal_mark(read):
    train = read("a;y\n0,5;1\n", -1)
    assert read("a;y\n1.234;1\n", like=train).X.tolist() == [[1234]]
    assert read("a,y\n0.5,1\n", like=train).X.tolist() == [[0.5]]


PLOTS = ["p1,1.5,20,fir", "p2,2,35,yew;fir", "p3,4,1,yew", "p4,0.25,7,fir"]


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    "row", ["Total,7.75,63,", "SUMME:,7.8,,", "Grand Total,7.75,63,4", "Total,,,4"]
)
def test_a_row_of_totals_is_refused(read, row, place):
    with pytest.raises(DataError, match=f"line {place + 2}: .*totals"):
        read("\n".join(["id,a,b,t", *PLOTS[:place], row, *PLOTS[place:]]), tags="t")


@pytest.mark.parametrize("row", [",7.75,63,", "all plots,7.75,63,", "Average,1.94,15.75,"])
def test_a_row_that_may_be_of_totals_is_refused_until_it_has_tags(read, row):
    text = "\n".join(["id,a,b,t", *PLOTS, row])
    with pytest.raises(DataError, match=r"line 6: .*totals.*\[\]"):
        read(text, tags="t")
    assert read(text + "[]", tags="t").Y[4].tolist() == [0, 0]
    assert read(text + "yew", tags="t").Y[4].tolist() == [0, 1]


def test_totals_among_label_columns(read):
    text = "id,x,a,b\np,1.5,1,1\nq,2.5,1,0\nr,3,0,1\nsum,7,"
    for labels in "2,2", ",":
        with pytest.raises(DataError, match=r"line 5: .*totals"):
            read(text + labels, -2)
    assert [len(read(text + labels, -2)) for labels in ["0,1", "0,0", "?,?"]] == [4, 4, 4]


@pytest.mark.parametrize("place", [0, 4])
@pytest.mark.parametrize(
    "row",
    [
        "Max,4,35,",
        "MINIMUM:,0.25,1,0",
        "Median,1.75,13.5,#NUM!",
        "Std,1.56,15.09,",
        "Std. Dev.,1.35,13,",
        "var,,227.58,",
        "count,4,4,",
    ],
)
def test_a_row_of_other_figures_is_refused(read, row, place):
    with pytest.raises(DataError, match=rf"a\.csv, line {place + 2}: "):
        read("\n".join(["id,a,b,t", *PLOTS[:place], row, *PLOTS[place:]]), tags="t")


@pytest.mark.parametrize("row", ["Max,4,35,fir", "Max,4,34,", "Max,0.25,1,", "Min,0.25,1,[]"])
def test_a_row_with_such_a_name_and_values_of_its_own_is_data(read, row):
    assert len(read("\n".join(["id,a,b,t", *PLOTS, row]), tags="t")) == 5


def test_figures_among_label_columns_and_people_with_their_names(read):
    text = "id,x,a,b\nAda,1.5,1,0\nMax,7,1,1\nMin,3,0,0\nEve,9.5,0,1\n"
    assert read(text, -2).X.ravel().tolist() == [1.5, 7, 3, 9.5]
    for rows in ["Max,9.5,1,1", "Min,1.5,0,0\nMax,9.5,1,1", "max,9.5,,", "Median,5,0.5,0.5"]:
        with pytest.raises(DataError, match=r"line 6: .*summary"):
            read(text + rows, -2)
    assert len(read(text + "Maximum,9.5,1,0", -2)) == 5
    oldest = "id,town,x,a\nAda,Bath,1.5,1\nEve,Bath,9.5,0\nMax,York,9.5,1\nIda,York,2,0"
    assert len(read(oldest, -1)) == 4


def test_in_a_sheet_of_only_0_and_1_a_name_is_not_enough(read):
    text = "id,a,b\nMin,0,0\nAda,1,0\nEve,0,1\nMax,1,1\n"
    assert len(read(text, -2)) == 4
    with pytest.raises(DataError, match="line 5: "):
        read("id,a,b\nIda,1,0\nAda,1,0\nEve,0,1\nMin,0,0\nMax,1,1\n", -2)


def test_a_last_row_of_means_needs_no_name(read):
    nameless = "\n".join(["a,b,t", *(row[3:] for row in PLOTS), ""])
    for text in [nameless + "1.9375,15.75,", "\n".join(["id,a,b,t", *PLOTS, ",1.94,,"])]:
        with pytest.raises(DataError, match=r"line 6: .*means"):
            read(text, tags="t")
        assert len(read(text + "fir", tags="t")) == 5
    assert len(read("a,b,t\n1,1,p\n3,3,q\n2,2,p\n2,2,", tags="t")) == 4


def test_a_category_may_be_named_average(read):
    rows = ["poor,1,p", "average,2.5,", "good,4,q", "average,2.5,"]
    assert len(read("\n".join(["quality,x,t", *rows]), tags="t")) == 4


@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize("heading", ["body,t", '"body","t"'])
def test_stray_quotes_in_two_columns(read, heading, mark):
    text = f'{heading}\nwet,p\n"Hello there,p\ndry,q\nhe is 6",q\n'.replace(",", mark)
    with pytest.raises(DataError, match=r"line 3: .*quoting=False"):
        read(text, tags="t", text_features="body")


@pytest.mark.parametrize("body", ["one\ntwo", "Hi, Tom\nbye", "Hi,\n\nall well, thanks"])
def test_texts_of_several_lines_in_two_columns(read, body):
    data = read(f'body,t\n"{body}",p\ndry,q\n', tags="t", text_features="body")
    assert data.text["body"].tolist() == [body, "dry"]


@pytest.mark.parametrize(("ending", "mark"), [("csv", ","), ("tsv", "\t")])
def test_our_own_text_may_look_like_rows(read, tmp_path, ending, mark):
    body = f"wet{mark}1\ndry"
    data = read(f'body,y\n"{body}",1\nfog,0\n', -1, as_text="body", quoting=True, delimiter=",")
    write_data(path := tmp_path / f"own.{ending}", data)
    assert read_data(path, -1, as_text="body").text["body"].tolist() == [body, "fog"]


@pytest.mark.parametrize("texts", [["goal", "vote; now", "vote"], ["a|b", "c|d"], ["a\tb", "c"]])
def test_one_column_of_new_texts(read, texts):
    train = read("body,t\ngoal,a\nvote,b\n", tags="t", text_features="body")
    assert read("\n".join(["body", *texts]), like=train).text["body"].tolist() == texts


@pytest.mark.parametrize("first", ['"So it began', '"Hello" she said', 'a 5" disk'])
def test_tabs_without_quoting(read, first):
    data = read(f"body\tt\n{first}\ta\nrain, sun\tb\n", tags="t", text_features="body")
    assert data.text["body"].tolist() == [first, "rain, sun"]


@pytest.mark.parametrize("mark", ",\t")
def test_quotes_that_may_swallow_rows(read, mark):
    text = 'id,body,t\nr1,"So it began,a\nr2,and went on,b\nr3,to the end",a\n'.replace(",", mark)
    options = {"tags": "t", "text_features": "body"}
    with pytest.raises(DataError, match=r"line 2: .*quoting=False"):
        read(text, **options)
    train = read(text, **options, quoting=False)
    assert (len(train), len(read(text, like=train)), len(read(text, **options, quoting=True))) == (
        3,
        3,
        1,
    )


def test_lines_are_counted_through_cells_of_several(read):
    with pytest.raises(DataError, match="line 6: label 'y' is 2"):
        read('body,y\n"one\r\ntwo\nthree",1\n\nfour,2\n', -1, as_text="body")


def test_a_model_remembers_that_there_is_no_heading(read, tmp_path):
    train = read(
        "wet day\train\nlate goal\tsport\n" * 4, heading=False, tags="x1", text_features="x0"
    )
    save_model(tmp_path / "m", GLE().fit(train))
    test = read("wet\train\ngoal\tsport\n", like=load_model(tmp_path / "m").header_)
    assert test.Y.tolist() == [[1, 0], [0, 1]]
    assert len(read_data(write_data(tmp_path / "b.csv", test)[0], like=train)) == 2


def test_accents_are_one_however_they_are_stored(read):
    text = "c,y\ncafé,0\ncafe\u0301,1\ntea,1\n"
    assert read(text, -1).X.tolist() == [[0], [0], [1]]
    assert read(text, tags="c").label_names == ["café", "tea"]


def test_a_test_file_may_spell_in_another_case(lined_up):
    test = lined_up("colour,wet,code,gap,t\nRED,true,X,,A;c\nRED,TRUE,X,,B\n")
    assert_array_equal(test.X, [[0, 0, 1, 1, 0, 1, 0, NAN]] * 2)
    assert (test.label_names, test.Y.tolist()) == (["a", "b", "c"], [[1, 0, 1], [0, 1, 0]])


def test_names_match_in_another_case_unless_two_would(read):
    assert read(SOIL, ["OATS", "Rye"]).label_names == ["oats", "rye"]
    assert read("x,Tags\n1,007\n", tags="tags").label_names == ["007"]
    assert read(SOIL, -2, drop="PH").feature_names == ["rain"]
    assert read(SOIL.upper(), like=read(SOIL, -2)).Y.tolist() == [[0, 1], [1, 0]]
    with pytest.raises(DataError, match="'OAK'"):
        read("x,oak,Oak\n1,0,1\n", ["OAK"])


def test_shares_of_votes_need_a_threshold(read):
    text = "x,a,b\n1,0.1,0.5\n2,0.9,\n3,0,0.4\n"
    with pytest.raises(DataError, match=r"present_from=0\.5") as refusal:
        read(text, -2)
    assert "counts=" not in str(refusal.value)
    train = read(text, -2, present_from=0.5)
    for data in (train, read(text, like=train)):
        assert_array_equal(data.Y, [[0, 1], [1, NAN], [0, 0]])
    with pytest.raises(DataError, match="present_from=1"):
        read(SOIL, -2, present_from=50)
    assert read(text, -2, present_from=0.5, counts="labels").counts[0].tolist() == [0.1, 0.5]


CELLS = ["1", "2", "", "NA", "1.234", "2,5", "0.5", "1,234", "red", "Red", "yes", "2024-01-02"]
TAG_CELLS = ["a", "a;b", "b,c", "", "['a', 'c']", "[b]", "a b", "NA", "<a><b>", "a#b", "[0, 1]"]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(*[st.sampled_from(CELLS)] * 2, st.sampled_from(TAG_CELLS)), min_size=2, max_size=3
    ),
    st.sampled_from([1, 250]),
    st.sampled_from(",;\t"),
)
def test_no_result_depends_on_the_order_of_rows(tmp_path_factory, kinds, times, mark):
    rows = [kinds[0]] * times + kinds[1:]
    path = tmp_path_factory.getbasetemp() / "order.csv"

    def result(order):
        with path.open("w", newline="") as file:
            numbered = ([n + 1, *rows[n]] for n in order)
            csv.writer(file, delimiter=mark).writerows([["n", "p", "q", "t"], *numbered])
        try:
            with warnings.catch_warnings(action="ignore"):
                data = read_data(path, tags="t")[np.argsort(order)]
        except DataError:
            return None
        return data.encoded_names, data.label_names, str(np.c_[data.X, data.Y].tolist())

    order = np.arange(len(rows))
    assert (
        result(order) == result(order[::-1]) == result(np.random.default_rng(0).permutation(order))
    )


def test_lists_of_numbers_point_to_tags(read):
    with pytest.raises(DataError, match=r"line 1: .*tags='x1'"):
        read("wet day\t6,9,27\nlate goal\t3\n", heading=False)
