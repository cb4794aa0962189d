"""One cost for training, tuning and scoring, against sums written out by hand."""

import json
import pickle
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier
from toy_data import make_counts, make_problem

from glebridge import (
    GLE,
    Cost,
    CostSensitiveGLE,
    Dataset,
    Prices,
    compare,
    evaluate,
    load_model,
    make_method,
    read_arff,
    save_model,
    write_arff,
)
from glebridge.cli import main
from glebridge.errors import DataError, OptionError
from glebridge.experiments import DataSpec, MethodSpec, Results, read_study
from glebridge.experiments.data_spec import as_specs
from glebridge.experiments.keys import serialize
from glebridge.experiments.loading import load_datasets
from glebridge.experiments.method_spec import search_for
from glebridge.learners.rivals.joint import joints
from glebridge.methods import parse_cost
from glebridge.metrics import Metric, cost_matrix, get_metric, get_scorer

pytestmark = pytest.mark.usefixtures("fits_here")

NAMES, SHUFFLE = ["ant", "bee", "cat", "dog"], [2, 0, 3, 1]
MISS, ALARM = [9, 1, 4, 1], [1, 1, 1, 2.5]
NAMED = Prices({"cat": 4, "ant": 9}, {"dog": 2.5}, name="cost")
CSV = "label,miss,false_alarm\ncat,4,1\ndog,1,2.5\nant,9,1\n"
SETS = np.array(list(product((0, 1), repeat=4)))
X, Y = make_problem(n_rows=60, n_labels=4, noise=1)
GUESS = make_problem(n_rows=60, n_labels=4, noise=2)[1]
WEIGHTS = np.random.default_rng(0).integers(1, 4, len(Y))
DATA = Dataset.from_arrays(X, Y, label_names=NAMES, weights=WEIGHTS, name="toy")
FRAME = pd.DataFrame(Y, columns=NAMES)
SHUFFLED = Dataset.from_arrays(X, FRAME.iloc[:, SHUFFLE], weights=WEIGHTS, name="shuffled")


def by_hand(truth, prediction):
    cells = zip(truth, prediction, MISS, ALARM, strict=True)
    return sum(miss if true else alarm for true, said, miss, alarm in cells if true != said)


def mean_of(function):
    def mean(truth, predicted, sample_weight=None):
        rows = zip(np.asarray(truth).tolist(), np.asarray(predicted).tolist(), strict=True)
        return np.average([function(*row) for row in rows], weights=sample_weight)

    return mean


@Cost
def rework(truth, prediction):
    return 3 * any(map(np.greater, truth, prediction)) + sum(map(np.less, truth, prediction)) ** 2


@pytest.mark.parametrize(
    "cost",
    [
        Prices(MISS, ALARM, "cost"),
        NAMED.for_labels(NAMES),
        NAMED.for_labels(NAMES[::-1]).for_labels(NAMES),
        Prices(pd.Series(MISS, NAMES)[::-1], pd.Series(ALARM), "cost", label_names=NAMES),
        Cost(by_hand, "cost"),
    ],
)
def test_a_cost_is_the_same_for_a_pair_a_matrix_and_a_mean(cost):
    expected = [[by_hand(truth, said) for said in SETS] for truth in SETS]
    assert [[cost(truth, said) for said in SETS] for truth in SETS] == expected
    assert cost_matrix(cost, SETS, SETS).tolist() == expected
    found = evaluate(Y, GUESS, metrics=cost, sample_weight=WEIGHTS)
    assert found == {"cost": pytest.approx(mean_of(by_hand)(Y, GUESS, WEIGHTS))}
    assert not get_metric(cost).greater_is_better


@pytest.mark.parametrize("prices", [NAMED, Prices(MISS, ALARM, "cost").for_labels(NAMES)])
def test_prices_follow_the_columns_of_a_frame(prices):
    truth, guess = FRAME.iloc[:, SHUFFLE], pd.DataFrame(GUESS, columns=NAMES).iloc[:, ::-1]
    found = evaluate(truth, guess, metrics=prices)["cost"]
    assert found == pytest.approx(mean_of(by_hand)(Y, GUESS))
    expected = list(map(by_hand, Y, GUESS))
    assert cost_matrix(prices, truth, guess).diagonal().tolist() == expected
    assert [prices(truth.iloc[row], guess.iloc[row]) for row in range(9)] == expected[:9]


@pytest.mark.parametrize("cost", [NAMED, Prices(MISS, ALARM), Cost(by_hand)])
def test_a_scorer_keeps_the_training_order_of_labels(cost):
    model = make_method("br-kernel", random_state=0).fit(DATA)
    expected = pytest.approx(-mean_of(by_hand)(Y, model.predict(DATA), WEIGHTS))
    assert get_scorer(cost)(model, SHUFFLED) == expected
    assert get_scorer(cost)(model, X, FRAME.iloc[:, SHUFFLE], sample_weight=WEIGHTS) == expected


def test_a_scorer_takes_names_from_y_for_another_librarys_estimator():
    tree = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, FRAME)
    expected = -mean_of(by_hand)(Y, tree.predict(X))
    assert get_scorer(NAMED)(tree, X, FRAME) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate(Y, GUESS, metrics=NAMED), "these labels have no names"),
        (lambda: GLE(scoring=NAMED).fit(X, Y), "these labels have no names"),
        (lambda: make_method("clems", cost=NAMED).fit(X, Y), "these labels have no names"),
        (lambda: Prices({"Cat": 2}).for_labels(NAMES), "'Cat', which is no label.*is 'cat'"),
        (lambda: compare([DATA], ["br"], metrics=Prices({"elk": 2})), "toy: .*'elk'"),
        (lambda: Prices([1, 2]).per_label(4), "miss has 2 prices for 4 labels"),
        (lambda: Prices(false_alarm={"cat": -1}), r"false_alarm\['cat'\] must be a number, 0"),
        (lambda: Prices(miss=np.nan), "miss must be a number"),
        (lambda: Cost("f1"), "Cost takes a function"),
        (lambda: evaluate(Y, GUESS, metrics=Cost(lambda t, p: -1)), "the cost function gave -1"),
        (lambda: evaluate(Y, GUESS, metrics=[Prices(MISS), Prices(ALARM)]), "two .* 'prices'"),
        (lambda: parse_cost("prices:mis=5"), "prices are written as"),
        (lambda: parse_cost("prices:absent.csv"), "absent.csv"),
        (lambda: make_method("csbr", cost=rework).fit(DATA), "its cost must be Prices"),
        (lambda: make_method("pcc", cost=rework).fit(DATA), "or Prices"),
        (lambda: DataSpec(DATA, counts="a.csv", costs=Y), "counts or costs, not both"),
        (lambda: compare([DataSpec(DATA, test=DATA, costs=Y)], ["br"]), "give test_costs too"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(OptionError, match=message):
        call()


@pytest.mark.parametrize("name", ["hamming", "rank", "composition", "f1", "jaccard"])
def test_a_built_in_cost_is_a_measure(name):
    (value,) = evaluate(Y, GUESS, metrics=name).values()
    cost = 1 - value if get_metric(name).greater_is_better else value
    assert cost == pytest.approx(cost_matrix(name, Y, GUESS).diagonal().mean())


@pytest.mark.parametrize("method", ["gle", "rakel", "br-kernel"])
def test_tuning_finds_what_scoring_every_threshold_finds(method):
    rows = Y.any(axis=1)  # so that keep_top is tuned too
    options = {"random_state": 0} | ({"gamma": [1, 1000]} if method == "gle" else {})
    asked = Counter()

    def counting(truth, prediction):
        asked[truth.tobytes(), prediction.tobytes()] += 1
        return by_hand(truth, prediction)

    slow = Metric("slow", "Slow", mean_of(by_hand), False)
    expected = make_method(method, scoring=slow, **options).fit(DATA[rows])
    for scoring, given in [
        (NAMED, (DATA[rows],)),
        (NAMED, (X[rows], FRAME[rows], WEIGHTS[rows])),
        (Cost(counting), (DATA[rows],)),
    ]:
        model = make_method(method, scoring=scoring, **options).fit(*given)
        assert (model.threshold_, model.keep_top_) == (expected.threshold_, expected.keep_top_)
        assert model.threshold_curve_["score"] == pytest.approx(expected.threshold_curve_["score"])
    assert set(asked.values()) == {1}


@pytest.mark.parametrize(
    ("method", "options"), [("clems", {"n_trees": 5}), ("cft", {"n_rounds": 2})]
)
def test_training_for_named_prices_is_training_for_their_function(method, options):
    def shuffled(truth, prediction):
        return by_hand(truth[np.argsort(SHUFFLE)], prediction[np.argsort(SHUFFLE)])

    first, second = (
        make_method(method, cost=cost, random_state=0, **options).fit(SHUFFLED).predict(X)
        for cost in (NAMED, Cost(shuffled))
    )
    assert np.array_equal(first, second)


def test_pcc_takes_the_set_of_least_expected_price():
    model = make_method("pcc", cost=NAMED, order=[1, 3, 0, 2], random_state=0).fit(SHUFFLED)
    chain, back = model.model_, np.argsort(SHUFFLE)
    found = joints(chain.links, chain.inputs(X[:20]), 1024, 0)
    for joint, said in zip(found, model.predict(DATA[:20]), strict=True):
        truths = chain.in_label_order(joint.sets)[:, back]
        expected = [joint.chances @ [by_hand(truth, each) for truth in truths] for each in SETS]
        assert said.tolist() == SETS[np.argmin(expected)].tolist()


@pytest.mark.parametrize(("method", "tuning"), [("cs-gle", {"scoring": "mean_cost"}), ("csbr", {})])
def test_prices_train_as_their_matrix_does(method, tuning):
    def predictions(data, options, **fitting):
        return make_method(method, random_state=0, **options).fit(data, **fitting).predict(X)

    matrix = np.where(Y, MISS, ALARM)[:, SHUFFLE]
    expected = predictions(SHUFFLED, tuning, costs=matrix)
    counted = SHUFFLED.with_counts(make_counts(SHUFFLED.Y))
    assert np.array_equal(predictions(counted, {"cost": NAMED}), expected)
    assert np.array_equal(predictions(SHUFFLED, {}, costs=NAMED), expected)
    assert np.array_equal(predictions(SHUFFLED.with_costs(matrix), tuning), expected)


@pytest.mark.parametrize("scoring", ["example_f1", get_metric("annotation_f")])
def test_scoring_overrules_the_prices_in_tuning(scoring):
    priced = CostSensitiveGLE(cost=NAMED, scoring=scoring, random_state=0).fit(DATA)
    plain = CostSensitiveGLE(scoring=scoring, random_state=0)
    plain.fit(DATA, costs=np.where(Y, MISS, ALARM))
    assert priced.tuning_curve_["score"].tolist() == plain.tuning_curve_["score"].tolist()


@pytest.mark.parametrize("prices", [NAMED, NAMED.for_labels(NAMES), Prices(5)])
def test_prices_are_plain_data_in_a_model_file(prices, tmp_path):
    model = make_method("pcc", cost=prices, random_state=0).fit(DATA)
    save_model(tmp_path / "model", model)
    loaded = load_model(tmp_path / "model")
    assert loaded.cost == prices == pickle.loads(pickle.dumps(prices))
    assert np.array_equal(loaded.predict(DATA), model.predict(DATA))


def test_a_decorated_function_can_be_pickled():
    again = pickle.loads(pickle.dumps(rework))
    assert (again.name, again([1, 0, 0], [0, 1, 1])) == ("rework", 7)


def test_a_spreadsheets_file_of_prices(tmp_path):
    text = "Our prices\r\nMiss;note;Label;false_alarm\r\n4;;cat;1\r\n1;x;dog;2,5\r\n9;;ant;1\r\n"
    (file := tmp_path / "a=b.csv").write_bytes(text.encode("utf-8-sig"))
    prices = make_method("gle", scoring=f"prices:{file}").scoring
    assert np.array_equal(prices.per_label(4, NAMES), [MISS, ALARM])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV + "bee,much,1", "line 5: miss of 'bee' is 'much', not a number"),
        (CSV + "bee,1,-1", "line 5: false_alarm of 'bee' is '-1'"),
        (CSV + "bee,1", "line 5: false_alarm of 'bee' is ''"),
        (CSV + "bee,1,2,5", "line 5: 4 cells under 3 headings"),
        (CSV + "cat,1,1", "line 5: 'cat' is listed twice"),
        ("label,miss\ncat,1", "line 1: there is no column named 'false_alarm'"),
        ("label,miss,false_alarm", "there are no prices"),
    ],
)
def test_a_bad_file_of_prices_is_refused(text, message, tmp_path):
    (file := tmp_path / "p.csv").write_text(text)
    with pytest.raises(DataError, match=f"p.csv.*{message}"):
        parse_cost(f"prices:{file}")


def test_a_key_depends_on_the_prices_and_not_on_their_file(tmp_path):
    def key(name, text):
        (tmp_path / name).write_text(text)
        spec = MethodSpec("clems", grid={"cost": ["f1", f"prices:{tmp_path / name}"]})
        return serialize("clems", search_for(spec, None), "").checksum

    assert key("a.csv", CSV) == key("b.csv", CSV) != key("a.csv", CSV.replace("9", "8"))


class Dearest(BaseEstimator):
    """Predicts the label with the highest costs, once it has seen that they are its rows'."""

    def fit(self, X, Y, costs):
        assert np.allclose(costs[:, 0], np.abs(X[:, 0]))
        self.row_ = np.eye(Y.shape[1], dtype=int)[costs.sum(axis=0).argmax()]
        return self

    def predict(self, X):
        return np.tile(self.row_, (len(X), 1))


@pytest.mark.filterwarnings("ignore:.*weights")
def test_a_study_splits_and_keeps_costs_of_every_kind(tmp_path):
    matrix = np.abs(X[:, :4]) * [1, 1, 9, 1]
    spec = DataSpec(DATA, costs=pd.DataFrame(matrix, columns=NAMES).iloc[:, SHUFFLE])
    tuned = MethodSpec("br-kernel", grid={"threshold": [0.9, -0.3]}, tune_for=NAMED)
    methods = [Dearest(), "cs-gle", tuned, GLE(scoring=rework)]
    compare([spec], methods, folds=2, folder=tmp_path, n_jobs=1)
    results = Results.load(tmp_path)
    frame = results.to_frame(["mean_cost", NAMED, rework]).set_index(["method", "fold", "metric"])
    for method, fold in product(results.methods, (0, 1)):
        output = results.output("toy", method, 0, fold)
        rows, said = output.rows, output.predictions
        expected = {
            "mean_cost": np.average(((said != Y[rows]) * matrix[rows]).sum(1), 0, WEIGHTS[rows]),
            "cost": mean_of(by_hand)(Y[rows], said, WEIGHTS[rows]),
            "rework": mean_of(rework.row_function)(Y[rows], said, WEIGHTS[rows]),
        }
        found = {name: frame.loc[(method, fold, name), "value"] for name in expected}
        assert found == pytest.approx(expected)
    assert results.output("toy", "Dearest").predictions[0].tolist() == [0, 0, 1, 0]
    offered = set(results.to_frame()["metric"])
    assert "retrieval_f" in offered
    assert "high_count_fnr" not in offered


def test_each_parts_costs_follow_their_labels(tmp_path):
    matrix = np.abs(X[:, :4]).round(2)
    write_arff(tmp_path / "a.arff", DATA.with_counts(make_counts(Y)))
    pd.DataFrame(matrix, columns=NAMES).iloc[:, ::-1].to_csv(tmp_path / "c.csv", index=False)
    spec = DataSpec(
        tmp_path / "a.arff",
        test=SHUFFLED,
        costs=tmp_path / "c.csv",
        test_costs=2 * matrix[:, SHUFFLE],
        keep_labels=["bee", "dog"],
    )
    (loaded,) = load_datasets(as_specs([spec]), given=True)
    assert loaded.rows.counts is None
    assert np.array_equal(loaded.rows.costs, np.vstack([matrix, 2 * matrix])[:, [1, 3]])


@pytest.mark.filterwarnings("ignore:.*weights")
def test_prices_on_the_command_line_and_in_a_study_file(tmp_path, monkeypatch, capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        assert stop.value.code == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "in").mkdir()
    write_arff(folder / "a.arff", SHUFFLED)
    (folder / "p.csv").write_text(CSV)
    FRAME.add(1).to_csv(folder / "c.csv", index=False)
    run("predict in/a.arff in/a.arff -o out.arff -m pcc --set cost=prices:in/p.csv")
    said = read_arff("out.arff").aligned_to(DATA).Y
    found = json.loads(run("score in/a.arff out.arff --metric prices:in/p.csv --json"))
    assert found == {"prices:p.csv": pytest.approx(mean_of(by_hand)(Y, said, WEIGHTS))}

    (folder / "study.toml").write_text(
        """folds = 2
        metrics = ["prices:p.csv", "prices:miss=5", "mean_cost"]
        datasets = [{source = "a.arff", costs = "c.csv"}]
        methods = [
            "pcc cost=prices:p.csv",
            {method = "clems", grid.cost = ["f1", "prices:p.csv"], tune_for = "prices:p.csv"},
        ]"""
    )
    results = read_study("in/study.toml").run("out", n_jobs=1)
    assert results.methods == ["pcc cost=prices:p.csv", "clems"]
    values = results.to_frame().groupby("metric")["value"].count().to_dict()
    assert values == {"prices:p.csv": 4, "prices:miss=5,false_alarm=1": 4, "mean_cost": 4}
    assert "prices:p.csv" in run("compare out -o report --metric prices:in/p.csv")
    assert not [path for path in (tmp_path / "report").rglob("*") if ":" in path.name]
