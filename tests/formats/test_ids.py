"""A column that only numbers or names the rows is carried along, and not learned from."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from test_cli import run  # noqa: F401

from glebridge import GLE, Dataset, GlebridgeWarning, load_model, read_data, write_data
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec, load_datasets

pytestmark = pytest.mark.filterwarnings("ignore::glebridge.GlebridgeWarning")

RNG = np.random.default_rng(0)


def frame_with(name, values):
    ph = np.random.default_rng(len(values)).normal(size=len(values))
    return pd.DataFrame({name: values, "ph": ph, "oak": (ph > 0) * 1, "elm": (ph < 1) * 1})


def features(name, values, **options):
    return Dataset.from_frame(frame_with(name, values), -2, **options).encoded_names


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(10)),
        ("n", np.arange(300) + 5001),
        ("n", RNG.permutation(25)),
        ("n", RNG.permutation(1000)[:200] * 10),
        ("n", RNG.permutation(500_000)[:20_000]),
        ("n", [np.nan, *RNG.permutation(60)]),
        ("index", [7, 2, 900]),
        ("index", [*range(20), *range(20)]),
        ("Sample No.", [7, 2, 900]),
        ("songId", RNG.integers(10**17, 10**18, 50)),
        ("protein", pd.Categorical([f"p{n}" for n in range(12)])),
    ],
)
def test_ids(name, values):
    assert features(name, values) == ["ph"]
    assert len(features(name, values, as_feature=name)) > 1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("dose", [1, 2, 3, 4]),
        ("weight", RNG.random(300)),
        ("price", RNG.choice(10**6, 300, replace=False)),
        ("price", np.sort(RNG.choice(10**6, 300, replace=False))),
        ("lot", np.random.default_rng(0).integers(10**6, size=200_000)),
        ("age", RNG.choice(np.arange(18, 90), 20, replace=False)),
        ("day", np.arange(300) % 30),
        ("index", RNG.random(50)),
        ("body mass index", [22, 31, 27]),
        ("shop_id", np.arange(300) % 7),
        ("colour", pd.Categorical(["red", "green", "blue"])),
        ("country", pd.Categorical(RNG.integers(30, size=40))),
    ],
)
def test_real_features(name, values):
    assert features(name, values)[0].startswith(name)


@given(st.integers(2, 400), st.integers(1, 7), st.integers(0, 2**16))
def test_a_whole_measurement_stays_whatever_its_range(rows, digits, seed):
    values = np.random.default_rng(seed).normal(0, 10**digits, rows).round()
    assert features("x", values) == ["x", "ph"]


def test_features_that_were_turned_into_ranks_stay():
    frame = pd.DataFrame(RNG.random((50, 3)), columns=[*"abc"]).rank().assign(oak=1)
    assert Dataset.from_frame(frame, -1).encoded_names == ["a", "b", "c"]


@pytest.mark.parametrize("ending", ["arff", "csv", "svm", "xc", "mat"])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("named", [False, True])
def test_in_every_format_and_a_test_file_follows(tmp_path, ending, sparse, named):
    frame = frame_with("n", RNG.permutation(60) + 1).to_numpy()
    data = Dataset.from_arrays(frame[:, :2], frame[:, 2:])
    if named:
        data = Dataset.from_frame(data.to_frame().rename(columns={"x0": "n"}), -2, as_feature=["n"])
    paths = [tmp_path / f"a-{part}.{ending}" for part in ("train", "test")]
    for path, rows in zip(paths, (data[:55], data[55:]), strict=True):
        write_data(path, rows, sparse=sparse if ending in ("arff", "mat") else None)
    with pytest.warns(GlebridgeWarning, match="as_feature"):
        train = read_data(paths[0], labels=-2)
    ((name, text),) = train.text.items()
    assert (train.shape, list(map(float, text))) == ((55, 1), frame[:55, 0].tolist())
    assert read_data(paths[1], like=train).shape == read_data(paths[1], train).shape == (5, 1)
    asked = read_data(paths[0], labels=-2, as_feature=[name])
    assert read_data(paths[0], like=asked).shape == (55, 2)


@pytest.mark.parametrize("file", ["twice.csv", "then-without-index.csv"])
def test_an_index_that_was_saved_twice(shared, file):
    data = read_data(shared / "input-cases/index-saved-twice" / file, labels=-2)
    assert (data.encoded_names, len(data.text)) == (["ph"], 2)


def test_an_id_keeps_its_spelling(save):
    ids = ["007", "12345678901234567891", "3"]
    text = "id,x,y\n" + "\n\n".join(f"{each},0.5,1" for each in ids)
    assert read_data(save(text, "a.csv"), -1).text["id"].tolist() == ids


@pytest.mark.parametrize("values", [RNG.permutation(40), pd.Categorical(range(40))])
@pytest.mark.parametrize("ending", ["arff", "csv"])
def test_a_model_that_learned_from_one_finds_it_in_rows_read_alone(tmp_path, values, ending):
    data = Dataset.from_frame(frame_with("n", values), -2, as_feature="n")
    model = GLE(random_state=0).fit(data)
    alone = read_data(write_data(tmp_path / f"a.{ending}", data)[0], labels=-2)
    assert list(alone.text) == ["n"]
    assert_array_equal(model.decision_function(alone), model.decision_function(data.X))


def test_numbers_that_show_only_in_all_the_folds_together(tmp_path):
    frame = frame_with("n", RNG.permutation(50))
    for fold in range(5):
        frame[fold::5].to_csv(tmp_path / f"a-fold{fold + 1}.csv", index=False)
    for asked, names in [((), ["ph"]), (["n"], ["n", "ph"])]:
        (data,) = load_datasets([DataSpec(tmp_path, labels=-2, as_feature=asked)], given=True)
        assert data.rows.encoded_names == names


def test_the_commands(run):  # noqa: F811
    frame_with("n", [f"{n:03}" for n in range(40)]).to_csv("n.csv", index=False)
    assert "--as-feature" in run("predict n.csv n.csv --labels -2 -o p.csv").err
    assert run("score n.csv p.csv --labels -2").code == 0
    assert run("fit n.csv --labels -2 --as-feature n -o m.model").code == 0
    assert load_model("m.model").header_.encoded_names == ["n", "ph"]


def test_a_request_that_cannot_be_met(save):
    path = save("@relation 't: -C 1'\n@attribute y {0,1}\n@attribute s string\n@data\n1,a\n")
    with pytest.raises(DataError, match=r"'s'.*text_features"):
        read_data(path, as_feature="s")
    with pytest.raises(DataError, match="'z', not a column"):
        read_data(path, as_feature="z")
    with pytest.raises(OptionError, match="'s'"):
        read_data(path, as_feature="s", drop="s")
