"""DataFrames of pandas and polars, as datasets and given straight to a learner."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from glebridge import GLE, Dataset, load_model, save_model
from glebridge.errors import DataError, GlebridgeWarning, OptionError

pytestmark = pytest.mark.filterwarnings("error")
either = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
POSTS = {
    "body": ["a late goal", "a close vote", "a vote on the goal"] * 8,
    "topics": [["sport"], ["politics"], ["sport", "politics"]] * 8,
}


@either
def test_a_column_of_lists(make):
    frame = make({"ph": [5.5, 6.0, 6.5, 7.0], "trees": [["oak", "elm"], ["oak"], [], None]})
    data = Dataset.from_frame(frame, tags="trees")
    assert (data.label_names, data.encoded_names) == (["elm", "oak"], ["ph"])
    assert_array_equal(data.Y, [[1, 1], [0, 1], [0, 0], [np.nan, np.nan]])
    with pytest.raises(DataError, match=r"'trees'.*tags"):
        Dataset.from_frame(frame, ["trees"])
    for choice in {}, {"labels": -1, "tags": "trees"}:
        with pytest.raises(OptionError, match="tags"):
            Dataset.from_frame(frame, **choice)


@pytest.mark.parametrize("kind", [tuple, set, frozenset, np.array, ";".join, str])
def test_any_kind_of_list(kind):
    frame = pd.DataFrame({"ph": 1.5, "trees": [kind(["oak", "elm"]), kind(["oak"])]})
    assert Dataset.from_frame(frame.set_axis([7, 7]), tags="trees").Y.tolist() == [[1, 1], [0, 1]]


def test_the_types_of_polars():
    soil = pl.Series(["sand", "clay"], dtype=pl.Enum(["sand", "clay"]))
    columns = {"n": [3, None], "soil": soil, "at": [{"x": 0.5}, {"x": 1.5}], "oak": [True, False]}
    data = Dataset.from_frame(pl.DataFrame(columns), ["oak"])
    assert data.encoded_names == ["n", "soil=clay", "at.x"]
    assert_array_equal(np.c_[data.X, data.Y], [[3, 0, 0.5, 1], [np.nan, 1, 1.5, 0]])
    with pytest.raises(DataError, match="LazyFrame"):
        Dataset.from_frame(pl.LazyFrame(columns), ["oak"])


@either
def test_like_the_training_data(make):
    soil = pd.Categorical(["clay", "sand", "peat"])
    columns = {"ph": [5.5, 6, 7], "soil": soil, "trees": [["oak"], ["elm"], []]}
    train = Dataset.from_frame(pd.DataFrame(columns), tags="trees")
    new = {"trees": [["yew"], ["oak"]], "soil": ["sand", "loam"], "ph": [1.0, 2.0]}
    with pytest.warns(GlebridgeWarning, match="'loam'"):
        test = Dataset.from_frame(make(new), like=train)
    assert_array_equal(test.X, [[1, 0, 0, 1], [2, np.nan, np.nan, np.nan]])
    assert (test.label_names, test.Y.tolist()) == (["elm", "oak", "yew"], [[0, 0, 1], [0, 1, 0]])
    assert np.isnan(Dataset.from_frame(make({"soil": ["sand"], "ph": [1.0]}), like=train).Y).all()
    with pytest.raises(DataError, match="'ph'"):
        Dataset.from_frame(make({"soil": ["sand"]}), like=train)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_fit_encodes_categories(convert, tmp_path):
    soil = pd.Categorical(["clay", "sand", "peat"] * 8)
    X = pd.DataFrame({"ph": np.linspace(5, 7, 24), "soil": soil}, index=range(24, 0, -1))
    Y = np.c_[soil == "clay", soil != "peat"].astype(int)
    model = GLE(random_state=0).fit(convert(X), Y)
    assert model.header_.encoded_names == ["ph", "soil=clay", "soil=peat", "soil=sand"]
    save_model(tmp_path / "m", model)
    new = pd.DataFrame({"soil": pd.Categorical(["peat", "clay"]), "ph": 6.0, "other": 1})
    assert load_model(tmp_path / "m").predict(convert(new)).tolist() == [[0, 0], [1, 1]]
    assert model.score(convert(X), Y) == 1


WORDS = pd.DataFrame({"ph": 1.5, "body": POSTS["body"]})


@pytest.mark.parametrize(
    ("X", "column"),
    [
        (WORDS, "'body'"),
        (WORDS["body"], "'body'"),
        (WORDS.assign(soil=pd.Categorical(["clay", "sand"] * 12)), "'body'"),
        (pl.from_pandas(WORDS), "'body'"),
        (pl.from_pandas(WORDS)["body"], "'body'"),
        (WORDS.to_numpy(), "1"),
        (POSTS["body"], "0"),
    ],
)
def test_fit_refuses_text_and_says_how_to_learn_from_it(X, column):
    with pytest.raises(DataError, match=f"column {column}.*from_frame with text_features"):
        GLE().fit(X, np.eye(24, 2))


@either
def test_a_model_of_text_predicts_from_frames_and_strings(make):
    model = GLE(random_state=0).fit(
        Dataset.from_frame(make(POSTS), tags="topics", text_features=["body"])
    )
    new = make({"topics": [["rain"], []], "body": ["a close vote", "a late goal"]})
    for rows in new, new["body"], list(new["body"]), np.array(new["body"]):
        assert model.predict(rows).tolist() == [[1, 0], [0, 1]]
    for wrong in "a goal", [[1.0]], make({"text": ["a goal"]}):
        with pytest.raises(DataError, match="'body'"):
            model.predict(wrong)


def test_strings_are_not_enough_for_a_model_with_other_features():
    frame = pd.DataFrame(POSTS).assign(likes=[0.5, 1.5] * 12)
    data = Dataset.from_frame(frame, tags="topics", text_features=["body"])
    model = GLE(random_state=0).fit(data)
    assert_array_equal(model.decision_function(frame.iloc[:, ::-1]), model.decision_function(data))
    with pytest.raises(DataError, match="'likes'"):
        model.predict(["a late goal"])
