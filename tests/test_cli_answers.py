"""Promises, `audit`, `suggest` and reasons in words, on the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_cli import DATA, run  # noqa: F401

from glebridge import LeastCost, load_model, read_arff, read_data

# ruff: noqa: F811
TEXT = "--tags topics --text-features body"


@pytest.fixture
def posts(run):
    rng, words = np.random.default_rng(0), {"grain": "wheat", "metal": "zinc", "fuel": "petrol"}
    tags = rng.choice(list(words), 60)
    bodies = [f"{words[tag]} {' '.join(rng.choice(list('abcdefgh'), 4))}" for tag in tags]
    bodies[4], tags[4] = "=wheat \x1b[2J a", "metal"
    frame = pd.DataFrame({"id": [f"p{row}" for row in range(60)], "body": bodies, "topics": tags})
    frame.assign(shelf=[f"s{row // 2}" for row in range(60)]).to_csv("posts.csv", index=False)
    frame[["id", "body"]].to_csv("pool.csv", index=False)


def test_a_promise_is_a_cost(run):
    model = LeastCost(set_aside=0.4, random_state=0).fit(DATA[:50])
    run("fit toy-train.arff -o m -m least-cost --set set_aside=0.4 --cost recall:0.6")
    assert run("apply m toy-test.arff -o a.arff").code == 0
    assert np.array_equal(read_arff("a.arff").Y, model.predict(DATA[50:], recall=0.6))
    assert run("apply m toy-test.arff -o b.arff --cost recall:0.5,confidence=0.6").code == 0
    expected = model.predict(DATA[50:], recall=0.5, confidence=0.6)
    assert np.array_equal(read_arff("b.arff").Y, expected)
    for cost, fact in {"recall:90": "below 1", "precision:0.99": "no cut"}.items():
        outcome = run(f"predict toy-train.arff toy-test.arff -o c.arff -m least-cost --cost {cost}")
        assert (outcome.code, fact in outcome.err, Path("c.arff").exists()) == (1, True, False)


def test_audit_names_the_wrong_row(run, posts):
    shown = run(f"audit posts.csv {TEXT}").out
    assert shown.splitlines()[1].split()[::4][:2] == ["5", "p4"]
    assert "\x1b" not in shown
    assert run(f"audit posts.csv {TEXT} --groups shelf --id shelf -n 3 -o doubts.csv").code == 0
    found = pd.read_csv("doubts.csv")
    assert (len(found), found.row[0], found.id[0], found.text[0][:7]) == (3, 5, "s2", "'=wheat")
    for flags in ("-o posts.csv", "-o doubts.arff", "-n 0"):
        assert run(f"audit posts.csv {TEXT} {flags}").code == 1


def test_suggest_and_explain_take_rows_without_labels(run, posts):
    run(f"fit posts.csv {TEXT} --groups shelf -o m -m least-cost")
    model = load_model("m")
    assert run("suggest m pool.csv -n 7 -o next.csv").code == 0
    rows = model.suggest(read_data("pool.csv", like=model.header_), 7)
    found = pd.read_csv("next.csv")
    assert list(found) == ["row", "id", "text"]
    assert (list(found.row), list(found.id)) == (list(rows + 1), [f"p{row}" for row in rows])
    reasons = json.loads(run("explain m pool.csv --row 5 --label grain --json").out)
    assert reasons["features"][0]["feature"] == "wheat"
    assert "wheat" in reasons["training_rows"][0]["text"]
    assert "'grain'" in run("explain m pool.csv --row 5 --label grains").err


@pytest.mark.parametrize(
    ("method", "said"),
    [
        ("gle", "holds training rows"),
        ("mlknn", "holds training rows"),
        ("lp --set estimator=svm", "holds training rows"),
        ("br --set estimator=KNeighborsClassifier", "may hold training rows"),
        ("least-cost --set estimator=linear", None),
    ],
)
def test_fit_says_if_the_file_has_training_rows(run, method, said):
    outcome = run(f"fit toy-train.arff -o m --jobs 1 -m {method}")
    assert outcome.code == 0
    assert said in outcome.err if said else "training rows" not in outcome.err
