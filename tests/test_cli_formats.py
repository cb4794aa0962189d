"""The commands on files other than ARFF, and what they write."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_cli import DATA, X, Y, contents, run  # noqa: F401

from glebridge import LeastCost, load_model, read_data, write_data
from glebridge.experiments import Results
from glebridge.formats import FORMATS

# ruff: noqa: F811
WORDS = {"food": "soup bread", "sport": "goal match", "tech": "chip robot"}


def hamming(run, line):
    outcome = run(f"score {line} --metric hamming_loss --json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)["hamming_loss"]


def write_posts(name, tags, first=0):
    rows = {
        "id": [f"{first + n:03}" for n in range(len(tags))],
        "url": "http://example.org",
        "body": [", ".join(WORDS.get(tag, "") for tag in each.split(";")) for each in tags],
        "topics": tags,
    }
    pd.DataFrame(rows).to_csv(name, index=False)


def test_posts_from_fit_to_csv_predictions(run):
    write_posts("train.csv", ["food", "sport", "tech", "food;tech", "sport;tech"] * 6)
    write_posts("test.csv", ["sport", "food;tech"], first=30)
    pd.read_csv("test.csv", dtype=str).drop(columns="topics").to_csv("new.csv", index=False)
    options = "--tags topics --text-features body --drop url --id id -m least-cost"
    assert run(f"fit train.csv -o m {options}").code == 0
    assert run("apply m new.csv -o out --probabilities").code == 0
    assert [path.name for path in Path("out").glob("[!.]*")] == ["new.csv"]
    table = pd.read_csv("out/new.csv", dtype={"id": str})
    assert list(table) == ["id", *WORDS, *(f"probability_{name}" for name in WORDS)]
    assert table.iloc[:, :4].to_numpy().tolist() == [["030", 0, 1, 0], ["031", 1, 0, 1]]
    assert run(f"predict train.csv new.csv -o p.csv --probabilities p.csv {options}").code == 0
    assert Path("p.csv").read_text() == Path("out/new.csv").read_text()
    assert hamming(run, "test.csv p.csv --tags topics --probabilities p.csv") == 0
    assert json.loads(run("explain m new.csv --row 1 --json").out)["sets"][0]["labels"] == ["sport"]


@pytest.mark.parametrize("format", [n for n, f in FORMATS.items() if f.write and not f.is_text])
def test_every_format_goes_in_and_comes_out(run, format):
    ending = FORMATS[format].endings[0]
    run("fit toy-train.arff -o m -m br")
    expected = load_model("m").predict(DATA[50:])
    before = set(contents())
    assert run(f"apply m toy-test.arff -o p{ending}").code == 0
    assert {path.suffix for path in set(contents()) - before} == {
        ending,
        ".xml" if ending == ".arff" else ending,
    }
    assert hamming(run, f"toy-test.arff p{ending}") == pytest.approx(np.mean(expected != Y[50:]))
    assert run(f"convert toy-test.arff --to {format} -o t{ending}").code == 0
    assert run(f"apply m t{ending} -o back.arff").code == 0
    assert np.array_equal(read_data("back.arff", like=DATA).Y, expected)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ("-o p.xlsx", ".xlsx does not say which format"),
        ("-o p.txt", ".txt does not say which format"),
        ("-o p.csv --scores s.mat", "scores are written as"),
    ],
)
def test_an_ending_is_checked_before_anything_is_read(run, outputs, message):
    assert message in run(f"predict nowhere.arff toy-test.arff {outputs}").err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "row,a,b,c,score_a,score_b,score_c\n1,1,0,1,1,0,1\n2,0,1,0,0,1,0\n"),
        ("p.csv", "P a,P b,P c\n1,0,1\n0,1,0\n"),
        ("p.csv", "x,tags\n1,a;c\n2,b\n"),
    ],
)
def test_a_predicted_tag_that_is_never_true_is_a_mistake(run, name, text):
    Path("truth.csv").write_text("x,tags\n1,a\n2,b\n")
    Path(name).write_text(text)
    assert hamming(run, f"truth.csv {name} --tags tags") == pytest.approx(1 / 6)


def test_a_true_tag_that_could_not_be_predicted_is_missed(run):
    Path("truth.csv").write_text("x,tags\n1,a;new\n2,b\n")
    Path("p.csv").write_text("a,b\n1,1\n0,1\n")
    assert hamming(run, "truth.csv p.csv --tags tags") == pytest.approx(2 / 6)


def test_predictions_without_some_features_are_scored(run):
    run("predict toy-train.arff toy-test.arff -o p.arff -m br --drop x0 --id x1")
    wrong = np.mean(Y[50:] != read_data("p.arff", as_text="x1").Y)
    assert hamming(run, "toy-test.arff p.arff") == pytest.approx(wrong)
    write_data("turned.arff", read_data("p.arff", as_text="x1")[::-1])
    assert "not the same rows" in run("score toy-test.arff turned.arff").err


def test_libsvm_labels_keep_their_numbers(run):
    Path("train.svm").write_text("1 1:1\n2 2:1\n3 3:1\n" * 5)
    Path("test.svm").write_text("1 1:1\n2 3:1\n")
    assert "label 1 becomes label 0" in run("predict train.svm test.svm -o p.svm").err
    assert "label 1 becomes label 0" in run("convert train.svm --to libsvm -o t.svm").err
    assert run("predict train.svm test.svm -o p.csv -m br").code == 0
    assert hamming(run, "test.svm p.csv") == pytest.approx(2 / 6)


def test_other_tools_predictions(run, shared):
    case = shared / "input-cases" / "renamed-prediction-columns"
    scored = run("score --json", case / "truth.arff", case / "predicted.arff")
    assert json.loads(scored.out)["hamming_loss"] == 0.25


def test_the_parts_of_a_matlab_file_stay_apart(run):
    plain = DATA.with_counts(None)
    write_data("both.mat", plain[:50], test=plain[50:])
    assert "from 50 rows; predicted 30" in run("predict both.mat both.mat -o p.csv -m br").err
    assert "from 80 rows" in run("fit both.mat -o m -m br --part all").err
    assert run("convert both.mat --to meka -o out").code == 0
    assert np.array_equal(read_data("out/both-test.arff").X, X[50:])
    assert run("convert both.mat --to mat -o again.mat").code == 0
    assert np.array_equal(read_data("again.mat", part="train").X, X[:50])


def test_convert_carries_counts_and_drops_columns(run):
    assert run("convert . --to tsv -o out --drop x0").code == 0
    data = read_data("out/toy-test.tsv", -3, counts="out/toy-test-counts.csv")
    assert np.array_equal(data.counts, DATA.counts[50:])
    assert np.array_equal(data.X, X[50:, 1:])
    Path("toy-train-counts.csv").replace("toy-test-counts.csv")
    assert (
        "toy-test-counts.csv is left behind" in run("convert toy-test.arff --to arff -o t.arff").err
    )


def test_only_files_of_scores_are_skipped(run):
    run("fit toy-train.arff -o m -m br")
    Path("in").mkdir()
    for name in ("exam", "exam-scores", "exam-probabilities"):
        write_data(f"in/{name}.arff", DATA[:5].with_counts(None))
    run("apply m toy-test.arff -o in --scores")
    Path("in/prices.csv").write_text("label,miss\na,2\n")
    outcome = run("apply m in -o out")
    assert outcome.code == 0
    assert len(list(Path("out").glob("exam*.arff"))) == 3
    assert "toy-test-scores.arff is skipped" in outcome.err
    assert "prices.csv" in outcome.err.partition("a table beside the ARFF files is skipped")[2]


def test_messages_name_flags_and_leave_the_users_words(run):
    Path("d.csv").write_text("x,labels=2,as_text\n1.5,0,1\n2.5,1,0\n")
    assert "(--labels -2): 'labels=2', 'as_text'" in run("info d.csv").err
    Path("d.data").write_text("1.5|0|1\n2.5|1|0\n")
    assert "--no-heading" in run("info d.data --format csv --labels -2").err
    assert run("info d.data --format csv --labels -2 --no-heading").code == 0


def test_a_folder_is_scanned_once_and_still_sees_what_was_written_into_it(run, monkeypatch):
    source, target = Path("in"), Path("out")
    source.mkdir()
    for name, label in {"a": "y", "b": "y", "c-test": "y", "c": "z"}.items():
        columns = f"@attribute {label} {{0,1}}\n@attribute x numeric"
        (source / f"{name}.arff").write_text(f"@relation 'r: -C 1'\n{columns}\n@data\n1,2\n0,3\n")
    scans, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda path: scans.append(path) or iterdir(path))
    assert run("convert in --to mulan -o out").code == 0
    assert (scans.count(source), scans.count(target)) == (2, 1)  # and once to find the inputs
    assert read_data(target / "c-test.arff").label_names == ["y"]
    assert read_data(target / "c.arff").label_names == ["z"]


@pytest.mark.parametrize(
    ("names", "to", "warns"),
    [
        ("learn check", "meka", True),
        ("a-train b-test", "mulan", True),
        ("a-train a-test", "meka", False),
        ("learn check", "tsv", False),
    ],
)
def test_convert_warns_of_files_with_equal_features_that_weka_cannot_pair(run, names, to, warns):
    first, second = (Path(f"{name}.csv") for name in names.split())
    first.write_text("tempo,lead,moods\n1,piano,calm\n2,guitar,sad\n3,piano,dance\n4,piano,sad\n")
    second.write_text("tempo,lead,moods\n1,piano,calm\n2,guitar,sad\n3,piano,sad\n4,piano,sad\n")
    outcome = run(f"convert {first} {second} --tags moods --to {to} -o out")
    assert outcome.code == 0
    assert ("name them NAME-train and NAME-test" in outcome.err) is warns


def test_groups_reach_the_fit_and_are_not_learned_from(run):
    patients = np.repeat(np.arange(20), 4)
    noisy = X[patients] + np.random.default_rng(0).normal(0, 0.05, X.shape)
    table = pd.DataFrame(noisy).add_prefix("x").assign(patient=patients)
    table = table.join(pd.DataFrame(Y[patients], columns=["a", "b", "c"]))
    table.to_csv("train.csv", index=False)
    table[:9].drop(columns="patient").to_csv("new.csv", index=False)
    table[:9].assign(patient="other").to_csv("other.csv", index=False)
    train = read_data("train.csv", -3, drop="patient")
    grouped, plain = (
        LeastCost(random_state=0).fit(train, groups=groups).predict_proba(train[:9])
        for groups in (patients, None)
    )
    assert not np.allclose(grouped, plain)
    options = "--labels -3 -m least-cost --groups patient"
    assert run(f"fit train.csv -o m {options}").code == 0
    for name in "new.csv", "other.csv":
        for line in (
            f"predict train.csv {name} {options} --probabilities p.csv",
            f"apply m {name} --probabilities",
        ):
            assert run(f"{line} -o p.csv").code == 0
            assert pd.read_csv("p.csv").iloc[:, -3:].to_numpy() == pytest.approx(grouped)
    for column, cause in [("patiënt", "groups"), ("a", "is a label")]:
        assert cause in run(f"fit train.csv -o m --labels -3 --groups {column}").err


@pytest.mark.parametrize("name", ["a-counts.csv", "a_counts.csv", "A_Counts.CSV"])
def test_every_command_finds_the_counts_beside_the_data(run, name):
    Path("toy-train.arff").rename("a.arff")
    Path("toy-train.xml").rename("a.xml")
    Path("toy-train-counts.csv").rename(name)
    assert run("convert a.arff --to csv -o out").code == 0
    converted = read_data("out/a.csv", -3, counts="out/a-counts.csv")
    assert np.array_equal(converted.counts, DATA.counts[:50])
    assert run("compare a.arff -m br --folds 2 -o study").code == 0
    assert np.array_equal(Results.load("study").dataset("a").counts, DATA.counts[:50])

    method = "-m least-cost --cost mean_cost"
    expected = LeastCost(cost="mean_cost", random_state=0).fit(DATA[:50]).predict(DATA[50:])
    assert run(f"fit a.arff -o m {method}").code == 0
    assert np.array_equal(load_model("m").predict(DATA[50:]), expected)
    assert run(f"predict a.arff toy-test.arff -o p.arff {method}").code == 0
    assert np.array_equal(read_data("p.arff").Y, expected)
    assert run(f"fit a.arff -o m {method} --counts none").code == 1
    before = contents()
    assert run(f"predict a.arff toy-test.arff -o {name}").code == 1
    assert contents() == before


@pytest.mark.parametrize("command", ["fit -o m -m br", "compare -m br --folds 2 -o study", "info"])
def test_counts_that_do_not_fit_are_refused_until_they_are_declined(run, command):
    Path("toy-test-counts.csv").replace("toy-train-counts.csv")
    refusal = run(f"{command} toy-train.arff")
    assert refusal.code == 1
    assert "toy-train-counts.csv" in refusal.err
    assert "--counts none" in refusal.err
    assert run(f"{command} toy-train.arff --counts none").code == 0


def test_rows_to_be_labelled_need_no_fitting_counts(run):
    Path("toy-test-counts.csv").write_text("unrelated\n")
    assert run("predict toy-train.arff toy-test.arff -m br -o p.csv").code == 0
    assert run("fit toy-train.arff -m br -o m").code == 0
    assert run("apply m toy-test.arff -o q.csv").code == 0


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ("b,c\n4,0\n0,5\n", [[0, 4, 0], [0, 0, 5]]),
        ("a,b,c\n1,4,0\n0,0,5\n", [[1, 4, 0], [0, 0, 5]]),
    ],
)
def test_convert_and_compare_read_a_test_file_alike(run, counts, expected):
    Path("t-train.csv").write_text("x,room,tags\n" + "0.5,7,a\n1.5,8,a;b\n2.5,8,\n" * 2)
    Path("t-train-counts.csv").write_text("a,b\n" + "2,0\n1,3\n0,0\n" * 2)
    Path("t-test.csv").write_text("tags,room,x\nb,8,3.5\nc,9,4.5\n")
    Path("t-test-counts.csv").write_text(counts)
    flags = "--tags tags --nominal room"
    assert run(f"convert t-train.csv t-test.csv {flags} --to arff -o out").code == 0
    assert run(f"compare t-train.csv t-test.csv {flags} -m br -o study").code == 0
    converted = read_data("out/t-test.arff", counts="out/t-test-counts.csv")
    for test in (converted, Results.load("study").dataset("t")[6:]):
        assert test.label_names == ["a", "b", "c"]
        assert test.X.tolist() == [[3.5, 0, 1, 0], [4.5, 0, 0, 1]]
        assert test.Y.tolist() == [[0, 1, 0], [0, 0, 1]]
        assert test.counts.tolist() == expected


@pytest.mark.parametrize("name", ["my text_features file.csv", "a labels=3 b.csv", "{tags}.csv"])
def test_a_message_names_flags_and_keeps_a_file_that_is_named_like_an_option(run, tmp_path, name):
    (tmp_path / name).write_text("x,a\n0.5,1\n1.5,0")
    message = run("info", tmp_path / name).err
    assert name in message
    assert "--labels -1" in message
