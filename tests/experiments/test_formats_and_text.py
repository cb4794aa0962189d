import pickle

import numpy as np
import pandas as pd
import pytest
from experiments.support import load, plan
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner

from glebridge import Dataset, compare, make_method, write_data
from glebridge.cli import app
from glebridge.errors import OptionError
from glebridge.experiments import DataSpec, Imported, MethodSpec, Results, Study, read_study
from glebridge.experiments.fitting import run_cell
from glebridge.experiments.notes import on_repeated_rows
from glebridge.formats import write_predictions
from glebridge.learners.estimator_input import input_for

pytestmark = pytest.mark.usefixtures("fits_here")


def posts(words=("goal", "vote")):
    """Only the text tells the labels."""
    Y = np.array([[row % 2, row // 2 % 2] for row in range(40)])
    body = [" ".join(["news", *np.array(words)[row == 1]]) for row in Y]
    frame = pd.DataFrame({"id": list(map(str, range(40))), "size": 1.0, "body": body})
    frame.loc[0, "body"] = None
    frame[["sport", "politics"]] = Y
    return Dataset.from_frame(frame, -2, as_text=["id"], text_features=["body"], name="posts")


def test_a_csv_test_file_lines_up_by_name_and_loses_nothing(tmp_path):
    (tmp_path / "s-train.csv").write_text("url,n,zone,tags\nu,1,007,a;b\nv,2,x,b\nw,3,x,a\n")
    (tmp_path / "s-test.csv").write_text("tags,zone,n,url\nc d,007,4,y\nb,12,5,z\n")
    (tmp_path / "study.toml").write_text(
        'split = "given"\nmethods = ["br"]\n[[datasets]]\nsource = "."\ntags = "tags"\n'
        'drop = ["url"]\nnominal = ["zone"]'
    )
    results = read_study(tmp_path / "study.toml").run()
    rows = results.dataset("s")
    assert rows.label_names == ["a", "b", "c d"]
    assert results.output("s", "br").test.Y.tolist() == [[0, 0, 1], [0, 1, 0]]
    frame = rows.to_frame()
    assert (list(frame.n), list(frame.zone)) == ([1, 2, 3, 4, 5], ["007", "x", "x", "007", "12"])


def test_the_parts_of_a_matlab_file_are_its_given_split(tmp_path, data):
    write_data(tmp_path / "m.mat", data[:30], test=data[30:])
    (loaded,) = load(tmp_path, given=True)
    assert (loaded.name, loaded.n_train) == ("m", 30)
    assert np.array_equal(loaded.rows.Y, data.Y)
    assert [len(load([DataSpec(tmp_path, part=p)])[0].rows) for p in (None, "test")] == [45, 15]


@pytest.mark.filterwarnings("ignore:.*order of their rows")
def test_the_command_reads_a_csv_and_imports_one(tmp_path, data):
    write_data(tmp_path / "d-train.csv", data[:30])
    write_data(tmp_path / "d-test.csv", data[30:])
    guess = 1 - data.Y[30:]
    path = write_predictions(tmp_path / "predictions.csv", data[30:], guess, scores=guess * 0.7)
    flags = ["--labels", "-4", "--drop", "x0", "--split", "given", "--metric", "hamming_loss"]
    for _ in range(2):  # the reports of the first run are not datasets
        arguments = ["compare", str(tmp_path), *flags, "--import", f"p={path}", "-o", str(tmp_path)]
        assert CliRunner().invoke(app, arguments).exit_code == 0
    results = Results.load(tmp_path)
    assert results.to_frame().value.tolist() == [1]
    assert "x0" not in results.dataset("d").feature_names
    study = Study([(data[:30], data[30:])], Imported("p", path, scores=path), split="given")
    assert np.array_equal(study.run().output("toy", "p").scores, guess * 0.7)


def test_methods_learn_from_text_or_say_that_they_do_not():
    tree, words = DecisionTreeClassifier(), make_column_transformer((TfidfVectorizer(), "body"))
    body = FunctionTransformer(lambda frame: frame["body"])
    methods = {
        "ours": "br",
        "named": make_pipeline(words, tree),
        "searched": GridSearchCV(make_pipeline(words, tree), {}, cv=2),
        "asked": MethodSpec(
            make_pipeline(body, TfidfVectorizer(), tree),
            as_frame=True,
            grid={"tfidfvectorizer.binary": [True, False]},
        ),
        "plain": tree,
        "tuned": MethodSpec(tree, grid={"max_depth": [4, 5]}),
        "picky": make_pipeline(make_column_transformer(("passthrough", ["size"])), tree),
    }
    with pytest.warns(UserWarning, match="learns without the text in 'body'"):
        results = compare(
            DataSpec(posts(), keep_labels=2), methods, folds=2, metrics="hamming_loss"
        )
    losses = results.to_frame().groupby("method").value.max()
    assert losses[["ours", "named", "searched", "asked", "plain"]].max() <= 0.05  # one lacks text
    assert losses["tuned"] <= 0.05
    assert losses["picky"] > 0.3
    assert [note.split()[0] for note in results.notes() if "text" in note] == ["picky"]
    assert list(results.dataset("posts").text["body"]) == list(posts().text["body"])


class Counting(DecisionTreeClassifier):
    def fit(self, X, y):
        self.alpha_ = X.shape[1]  # which a study keeps as a setting
        return super().fit(X, y)


def test_the_words_are_those_of_the_training_rows():
    parts = posts(), posts(("ball", "law"))
    (job,) = plan([parts], [Counting()], "given", None).jobs
    found = run_cell(lambda: pickle.loads(job.method.content), job.data, job.split, lambda: None)
    alone = make_method("linear").fit(parts[0])
    assert found.settings["alpha"] == alone.n_features_in_


def test_rows_that_differ_only_in_their_text_are_no_repeats():
    data = posts()  # of five texts, one of them missing
    assert data.statistics().repeated_rows == 35
    splits = [
        (job.split.train, job.split.test) for job in plan([data], ["br"], GroupKFold(2), None).jobs
    ]
    (note,) = on_repeated_rows(data, splits)
    assert "35 of 40 rows repeat" in note
    assert " 0 of 40 test rows" in note


def test_a_frame_has_no_labels_and_no_id_unasked():
    rest = make_column_transformer((TfidfVectorizer(), "body"), remainder="passthrough")
    assert list(input_for(make_pipeline(rest), posts(), False)) == ["size", "body"]
    assert list(input_for(object(), posts(), True)) == ["id", "size", "body"]
    with pytest.raises(OptionError, match="ours learn from text_features"):
        MethodSpec("br", as_frame=True)
    with pytest.raises(OptionError, match="give text_features where the Dataset is made"):
        load([DataSpec(posts(), text_features=["id"])])


def test_the_text_and_the_frame_count_in_the_key():
    tree = DecisionTreeClassifier()
    cases = [(posts(), tree), (posts(("a", "b")), tree), (posts(), MethodSpec(tree, as_frame=True))]
    assert len({plan([data], [method]).jobs[0].key for data, method in cases}) == 3
