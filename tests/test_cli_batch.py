"""`predict FOLDER` and `score FOLDER OUT`."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_cli import DATA, contents, run  # noqa: F401

from glebridge import GLE, evaluate, read_data, write_data
from glebridge.formats import find_datasets

PARTS = {"a": (DATA[:50], DATA[50:]), "b_c": (DATA[30:], DATA[:30])}


@pytest.fixture
def batch(run):  # noqa: F811
    Path("data").mkdir()
    for name, parts in PARTS.items():
        for role, part in zip(["train", "test"], parts, strict=True):
            write_data(f"data/{name}-{role}.arff", part.with_counts(None))
    return run


def table(outcome):
    return pd.DataFrame(json.loads(outcome.out)).set_index("dataset")


def test_each_pair_gives_what_python_gives(batch):
    assert batch("predict data -o out").code == 0
    scored = table(batch("score data out --json"))
    assert list(scored.index) == list(PARTS)
    for name, (train, test) in PARTS.items():
        model = GLE(random_state=0).fit(train)
        assert np.array_equal(read_data(f"out/{name}-test.arff").Y, model.predict(test))
        expected = evaluate(test.Y, model.predict(test), model.decision_function(test))
        assert scored.loc[name].to_dict() == pytest.approx(expected)


def test_datasets_side_by_side_give_the_same_files_and_messages(batch):
    Path("data/bad-train.arff").write_text("@relation bad\n@attribute x numeric\n@data\n1")
    shutil.copy("data/a-test.arff", "data/bad-test.arff")
    outcomes = [batch(f"predict data -o {n} -m br --jobs {n}") for n in (1, 2)]
    for outcome in outcomes:
        assert outcome.code == 1
        assert "--labels" in outcome.err
    for name in ["a-test.arff", "b_c-test.arff", "scores/a-test-scores.arff"]:
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()


def test_the_table_comes_in_each_form(batch):
    batch("predict data -o out -m br --probabilities out/chances")
    line = "score data out --probabilities out/chances --metric log_loss --metric jaccard"
    exact = table(batch(f"{line} --json"))
    as_csv = pd.read_csv(io.StringIO(batch(f"{line} --table csv").out), index_col="dataset")
    pd.testing.assert_frame_equal(as_csv, exact)
    assert f"b\\_c & {exact.log_loss['b_c']:.4f}" in batch(f"{line} --table latex").out
    assert f"{exact.jaccard['a']:.4f}" in batch(line).out
    one = batch("score data/a-test.arff out/a-test.arff --metric jaccard --table json")
    assert table(one).jaccard["a-test"] == exact.jaccard["a"]


def test_bad_and_lone_files_are_listed_at_the_end(batch):
    Path("data/a-test.arff").write_text("@relation broken\n@data")
    shutil.copy("data/b_c-train.arff", "data/untested-train.arff")
    shutil.copy("data/b_c-test.arff", "data/untrained-test.arff")
    outcome = batch("predict data -o out -m br")
    failures = outcome.err.partition("3 of 4 failed")[2]
    assert outcome.code == 1
    assert all(name in failures for name in ["a-test", "untested-train", "untrained-test"])
    assert [path.name for path in Path("out").glob("*.arff")] == ["b_c-test.arff"]

    scored = batch("score data out --json")
    assert (scored.code, list(table(scored).index)) == (1, ["b_c"])
    assert "2 of 3 failed" in scored.err


def test_what_an_earlier_run_left_does_not_pass_for_the_latest(batch):
    batch("predict data -o out -m br")
    Path("data/a-train.arff").write_text("@relation broken\n@data")
    assert batch("predict data -o out -m cc --seed 3").code == 1
    assert table(batch("score data out --json")).method.to_dict() == {"a": "br", "b_c": "cc seed=3"}

    batch("fit data/b_c-train.arff -o other.model -m frequent-set")
    assert batch("apply other.model data/b_c-test.arff -o out").code == 0
    assert table(batch("score data out --json")).ranking_loss.isna().tolist() == [False, True]


def test_subfolders_tables_and_two_parts_in_one_file(run):  # noqa: F811
    train, test = (part.with_counts(None) for part in PARTS["a"])
    for folder in ["data/plain", "data/bare", "data/both"]:
        Path(folder).mkdir(parents=True)
    for role, part in [("train", train), ("test", test)]:
        write_data(f"data/plain/plain_{role}.arff.gz", part)
        write_data(f"data/bare/{role}.csv", part)
    write_data("data/both/both.mat", train, test=test)
    for _ in range(2):  # the second time, the predictions lie among the data
        assert run("predict data -o data/out -m br --labels -3").code == 0
    names = {path.name for path in Path("data/out").glob("*-test.csv")}
    assert names == {"bare-test.csv", "both-test.csv"}
    scored = table(run("score data data/out --labels -3 --json"))
    assert list(scored.index) == ["bare", "both", "plain"]
    assert np.allclose(scored, scored.loc["plain"])
    assert [group.name for group in find_datasets("data/bare")] == ["bare"]


def test_the_predictions_of_apply_are_scored_too(batch):
    batch("fit toy-train.arff -o toy.model -m br")
    Path("new").mkdir()
    write_data("new/monday.arff", DATA[50:].with_counts(None))
    batch("apply toy.model new -o out --scores")
    scored = table(batch("score new out --scores out --json"))
    assert list(scored.index) == ["monday"]
    assert scored.ranking_loss["monday"] < 0.5


@pytest.mark.parametrize(
    "line",
    [
        "predict data -o data",
        "predict data -o out.arff",
        "predict data -o out --scores scores.arff",
        "predict data data/a-test.arff -o out",
        "predict data/a-train.arff -o out.arff",
        "predict data -o out -m nothing",
        "predict data -o out --jobs 0",
        "predict data -o out --counts toy-train-counts.csv",
        "score data data",
        "score data nowhere",
        "score data toy-test.arff",
    ],
)
def test_a_bad_request_changes_nothing(batch, line):
    before = contents()
    outcome = batch(line)
    assert (outcome.code, outcome.out) == (1, "")
    assert "GLEBRIDGE_DEBUG" not in outcome.err
    assert contents() == before


def test_a_file_of_the_users_in_the_output_is_kept(batch):
    Path("out").mkdir()
    mine = Path(shutil.copy("toy-test.arff", "out/a-test.arff"))
    assert batch("predict data -o out -m br").code == 1
    assert mine.read_bytes() == Path("toy-test.arff").read_bytes()
    assert batch("predict data -o out -m br --overwrite").code == 0


def tagged(path, *rows, times=1):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("x,t\n" + "".join(f"{row}\n" for row in rows) * times)


def test_no_pair_is_passed_over_wherever_it_lies(run):  # noqa: F811
    for place in ["data", "data/old", "data/new"]:
        tagged(f"{place}/a-train.csv", "0.5,oak", "9.5,elm", times=10)
        tagged(f"{place}/a-test.csv", "0.5,oak", "9.5,elm")
    truth = Path("data/new/a-test.csv").read_bytes()
    assert run("predict data -o data/new -m br --tags t --overwrite").code == 1
    assert Path("data/new/a-test.csv").read_bytes() == truth
    for method in ["br", "frequent-set"]:
        assert run(f"predict data -o data/{method} -m {method} --tags t").code == 0
    scored = table(run("score data data/br --tags t --json"))
    assert scored.hamming_loss.to_dict() == {"a": 0, "new/a": 0, "old/a": 0}


@pytest.mark.parametrize("ending", ["csv", "arff", "jsonl", "parquet"])
def test_true_tags_are_scored_in_the_training_datas_spelling(run, ending):  # noqa: F811
    tagged("data/a-train.csv", "0.5,Rock", "9.5,Jazz", times=10)
    tagged("data/a-test.csv", "0.5,rock", "9.5,JAZZ", "0.5,Rock")
    run(f"predict data -o out -m br --tags t --to {ending}")
    assert table(run("score data out --tags t --json")).hamming_loss["a"] == 0
    alone = run(f"score data/a-test.csv out/a-test.{ending} --tags t --json")
    assert json.loads(alone.out)["hamming_loss"] == 0


def test_a_test_file_is_cut_into_tags_as_its_training_file_is(run):  # noqa: F811
    tagged("data/a-train.csv", "0.5,deep learning", "9.5,web;ai", times=10)
    tagged("data/a-test.csv", "0.5,deep learning", "0.6,deep learning")
    run("predict data -o out -m br --tags t")
    assert table(run("score data out --tags t --json")).hamming_loss["a"] == 0


@pytest.mark.parametrize(
    ("first", "second", "flags"),
    [("0.5", "9.5", ""), ("red wood", "tall tree", "--text-features x")],
)
def test_a_test_file_that_was_sorted_since_is_refused(run, first, second, flags):  # noqa: F811
    rows = [f"{first},oak", f"{second},elm"]
    tagged("data/a-train.csv", *rows, times=10)
    tagged("data/a-test.csv", *rows)
    run(f"predict data -o out -m br --tags t {flags}")
    before = run(f"score data out --tags t {flags}")
    assert (before.code, "warning" in before.err) == (0, False)
    tagged("data/a-test.csv", *reversed(rows))
    assert run(f"score data out --tags t {flags}").code == 1
