"""Java methods on the command line and in model files."""

import json
import re

import numpy as np
import pytest
from java_bridge.support import WEKA, cells, make_data, meka_load, run_command, weka_load
from jpype import JArray
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

from glebridge import CLEMS, GLE, LeastCost, load_model, read_arff, save_model, write_arff
from glebridge.arff import read_scores
from glebridge.cli import main
from glebridge.errors import ModelFileError
from glebridge.java import MekaClassifier, MulanClassifier, WekaClassifier, WekaRegressor
from glebridge.java.jvm import java_class
from glebridge.methods import make_method

pytestmark = pytest.mark.usefixtures("java")


@pytest.fixture
def folder(mixed, tmp_path, monkeypatch):
    for name, part in zip(["train", "test"], mixed, strict=True):
        write_arff(tmp_path / f"{name}.arff", part)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(*arguments):
    with pytest.raises(SystemExit) as caught:
        main(list(arguments))
    return caught.value.code


@pytest.mark.parametrize(
    ("method", "settings", "model"),
    [
        (
            "meka:CC",
            [f"options=-W {WEKA}.functions.SMO -- -C 2"],
            MekaClassifier("CC", f"-W {WEKA}.functions.SMO -- -C 2"),
        ),
        ("meka:BR", ["threshold=PCut1"], MekaClassifier("BR", threshold="PCut1")),
        ("mulan:MLkNN", ["options=5, 1.0"], MulanClassifier("MLkNN", "5, 1.0")),
        (
            "gle",
            ["estimator=weka:J48", "estimator.options=-C 0.3"],
            GLE(WekaClassifier("J48", "-C 0.3")),
        ),
        ("clems", ["regressor=weka:REPTree"], CLEMS(regressor=WekaRegressor("REPTree"))),
    ],
)
def test_predict_equals_python(method, settings, model, folder, mixed):
    options = [word for setting in [*settings, "random_state=4"] for word in ("--set", setting)]
    arguments = ["train.arff", "test.arff", "-o", "out.arff", "--method", method, *options]
    assert command("predict", *arguments) == 0
    expected = model.set_params(random_state=4).fit(mixed[0]).predict(mixed[1])
    assert_array_equal(read_arff("out.arff").Y, expected)


@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("meka:CC", MekaClassifier("CC")),
        ("mulan:MLkNN", MulanClassifier("MLkNN")),
        ("weka:NaiveBayes", WekaClassifier("NaiveBayes")),
    ],
)
def test_least_cost_wraps_java_with_nominal_features_and_counts(name, estimator, folder, mixed):
    train = mixed[0].with_counts(mixed[0].Y * (1 + np.arange(mixed[0].Y.shape[1])))
    write_arff("train.arff", train)
    options = f"-m least-cost --set estimator={name} --set inner_folds=2 --counts train-counts.csv"
    assert command(*f"fit train.arff -o m {options}".split()) == 0
    line = "apply m test.arff -o out --trust --cost annotation_f --probabilities"
    assert command(*line.split()) == 0
    model = LeastCost(estimator, inner_folds=2, random_state=0).fit(train)
    assert_array_equal(read_arff("out/test.arff").Y, model.predict(mixed[1], "annotation_f"))
    chances = read_scores("out/test-probabilities.arff")[1]
    assert chances == pytest.approx(model.predict_proba(mixed[1]))
    assert roc_auc_score(mixed[1].Y, chances) > 0.7
    assert command("explain", "m", "test.arff", "--row", "1", "--trust") == 0


def test_weka_inside_least_cost_gets_nominal_features_as_such(mixed):
    bayes = WekaClassifier("NaiveBayes")
    inner = LeastCost(bayes, inner_folds=2).fit(mixed[0]).source_.estimator
    alone = make_method("br", estimator=bayes).fit(mixed[0])
    assert inner.predict_proba(mixed[1].X) == pytest.approx(alone.predict_proba(mixed[1]))


def test_without_a_seed_meka_keeps_its_own(folder, mixed):
    assert command("fit", "train.arff", "-o", "m", "--method", "meka:ECC") == 0
    assert load_model("m", trust=True).options_ == MekaClassifier("ECC").fit(mixed[0]).options_


def test_a_wrong_option_is_one_line(folder, capsys):
    assert (
        command("fit", "train.arff", "-o", "m", "--method", "meka:CC", "--set", "options=-Z") == 1
    )
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("error: CC refused the options '-Z': Illegal options: -Z")


def test_a_model_file_needs_trust_and_works_in_a_new_process(folder, mixed):
    model = GLE(MekaClassifier("CC"), n_labelsets=3, random_state=0).fit(mixed[0])
    save_model("model.glebridge", model)
    with pytest.raises(ModelFileError, match=r"(?s)(?=.*trust).*MEKA 1\.9"):
        load_model("model.glebridge")
    result = run_command(["apply", "model.glebridge", "test.arff", "-o", "out", "--trust"], folder)
    assert result.returncode == 0, result.stderr
    assert_array_equal(read_arff(next(folder.glob("out/*.arff"))).Y, model.predict(mixed[1]))


def test_meka_reads_a_folders_predictions_and_gives_the_same_figures(tmp_path, capsys):
    data, out = tmp_path / "data", tmp_path / "out"
    data.mkdir()
    for kind, style in [("dense", "mulan"), ("sparse-nominal", "meka")]:
        for role, part in zip(["train", "test"], make_data(kind), strict=True):
            write_arff(data / f"{kind}-{role}.arff", part, style=style)
    for file in data.glob("dense*.arff"):  # as MULAN publishes them, with only an XML
        file.write_text(re.sub(r"(?m)^@relation .*", "@relation dense", file.read_text()))
    assert command("predict", str(data), "-o", str(out)) == 0
    assert command("score", str(data), str(out), "--convention", "meka", "--json") == 0
    rows = json.loads(capsys.readouterr().out)
    assert len(rows) == 2

    metrics, labels_of = java_class("meka.core.Metrics"), java_class("meka.core.MLUtils").getYfromD
    for row in rows:
        name = row.pop("dataset")
        true = labels_of(meka_load(data / f"{name}-test.arff", "x: -C -5" * (name == "dense")))
        predicted = labels_of(meka_load(out / f"{name}-test.arff"))
        Y, P = (JArray.of(np.array(each, dtype=np.int32)) for each in (true, predicted))
        scores = cells(weka_load(out / "scores" / f"{name}-test-scores.arff"))
        S = JArray.of(scores / 2 + 0.5)  # MEKA's run from 0 to 1, and it takes -1 for missing
        theirs = {
            "hamming_loss": metrics.L_Hamming(Y, P),
            "subset_loss": metrics.L_ZeroOne(Y, P),
            "jaccard": metrics.P_Accuracy(Y, P),
            "example_f1": metrics.P_FmacroAvgD(Y, P),
            "micro_f1": metrics.P_FmicroAvg(Y, P),
            "macro_f1": metrics.P_FmacroAvgL(Y, P),
            "ranking_loss": metrics.L_RankLoss(Y, S),
            "one_error": metrics.L_OneError(Y, S),
            "average_precision": metrics.P_AveragePrecision(Y, S),
            "macro_auc": metrics.P_macroAUROC(Y, S),
        }
        assert row == pytest.approx(theirs, abs=1e-9)
