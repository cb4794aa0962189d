"""The features and words that LeastCost names as reasons, and the texts that it keeps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from glebridge import Dataset, LeastCost, load_model, save_model
from glebridge.cli import main

FILLER = ["the", "a", "cat", "dog", "sun", "rain", "bus", "car"]
THAI = ["วันนี้", "อากาศ", "ดีมาก", "ฉัน", "ต้องการ", "สินค้า", "มาช้า", "ครับ", "บ้าน", "เรา"]
REFUND = "คืนเงิน"


def tagger(filler, yes, no="", space=" "):
    """A linear model of label A, whose texts have `yes` where the others have `no`."""
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    texts = [space.join(rng.permutation([*rng.choice(filler, 5), yes if a else no])) for a in y]
    data = Dataset.from_frame(
        pd.DataFrame({"t": texts, "A": y, "B": 1 - y}), ["A", "B"], text_features=["t"]
    )
    return LeastCost("linear", random_state=0).fit(data), texts


def pushes(model, rows, label="A"):
    return model.explain(rows, label=label, top=100).features.set_index("feature").push


def lost(model, text, shorter):
    chances = model.predict_proba([text, shorter])[:, 0]
    return pytest.approx(chances[0] - chances[1])


@pytest.mark.parametrize(
    ("estimator", "age"),
    [
        ("auto", 44),
        ("linear", 44),
        ("ridge", 44),
        (LogisticRegression(solver="liblinear"), 44),
        ("auto", 0),
    ],
)
def test_a_filled_column_among_sparse_ones_is_compared_with_its_mean(estimator, age):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(1.0 * (rng.random((200, 60)) < 0.03)).add_prefix("w")
    X["age"] = rng.normal(50, 10, 200)
    Y = pd.DataFrame({"A": X.age + rng.normal(0, 8, 200) > 50, "B": X.w0 > 0}).astype(int)
    model = LeastCost(estimator, n_trees=0, random_state=0).fit(X, Y)
    rows = X.iloc[[0, 0]].assign(age=[age, X.age.mean()])
    chances = model.predict_proba(rows)[:, 0]
    assert chances[0] < chances[1] - 0.1
    assert pushes(model, rows)["age"] == pytest.approx(chances[0] - chances[1], abs=1e-5)


@pytest.mark.parametrize("spelled", ["Straße STRASSE", "\uff33trasse strasse", "stra\u00adsse"])
def test_spellings_that_the_model_takes_as_one_are_one_reason(spelled):
    model, _ = tagger(FILLER, "straße")
    found = pushes(model, [f"cat {spelled}"])
    assert found.idxmax() == "strasse"
    assert found["strasse"] == lost(model, f"cat {spelled}", "cat")


@pytest.mark.parametrize(
    ("filler", "pair", "turned", "space"),
    [(FILLER, "not good", "good not", " "), (list("的了在是我有和就人都"), "上海", "海上", "")],
)
def test_a_pair_is_named_where_the_order_decides(filler, pair, turned, space):
    model, _ = tagger(filler, pair, turned, space)
    assert list(model.top_features("A", None).index[[0, -1]]) == [pair, turned]
    apart = " ж ".join(pair.split() if space else pair)
    assert pushes(model, [pair])[pair] == lost(model, pair, apart)


def test_parts_are_named_in_a_script_without_spaces():
    model, texts = tagger(THAI, REFUND, space="")
    assert all(part.strip("*") in REFUND for part in model.top_features("A", 5).index)
    found = pushes(model, [texts[1]])
    part = found.idxmax().strip("*")
    assert part in REFUND
    assert found.max() == lost(model, texts[1], texts[1].replace(part, " "))
    assert max(len(name.strip("*")) for name in found.index) <= 5


def test_a_file_holds_no_rows_sentence_without_spaces(tmp_path):
    model, texts = tagger(THAI, REFUND, space="")
    save_model(tmp_path / "m.model", model)
    terms = load_model(tmp_path / "m.model").vocabularies_[0].words
    assert not {text for text in texts if texts.count(text) == 1} & set(terms)
    assert (model.predict(texts)[:, 0] == np.arange(200) % 2).all()


@pytest.mark.parametrize(
    ("column", "cell", "is_id"),
    [
        ("notes", "Smith {} is ill", False),
        ("notes", "患者{}有糖尿病", False),
        ("notes", "x" * 70 + "{}", False),
        ("ticket", "T-{}", True),
        ("id", "case {}", True),
    ],
)
def test_unused_prose_is_no_id(column, cell, is_id):
    x = np.random.default_rng(0).normal(size=40)
    frame = pd.DataFrame({"x": x, column: map(cell.format, range(40)), "A": x > 0, "B": x > 1})
    data = Dataset.from_frame(frame, ["A", "B"], as_text=[column])
    assert ("id" in LeastCost(n_trees=0).fit(data).audit(1)) == is_id


def test_audit_does_not_replace_its_prices(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=40)
    pd.DataFrame({"x": x, "A": 1 * (x > 0), "B": 1 * (x > 1)}).to_csv("train.csv", index=False)
    (tmp_path / "p.csv").write_text(prices := "label,miss,false_alarm\nA,2,1\nB,3,1\n")
    audit = ["audit", "train.csv", "--labels", "A,B", "--set", "cost=prices:p.csv", "-o"]
    for output, fails in (("list.csv", False), ("p.csv", True)):
        with pytest.raises(SystemExit) as stop:
            main([*audit, output])
        assert bool(stop.value.code) == fails, capsys.readouterr().err
    assert (tmp_path / "p.csv").read_text() == prices
