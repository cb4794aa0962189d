import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from toy_data import NEED_TRUST, SMALL, make_counts, make_problem

from glebridge import GLE, Dataset, LeastCost, Prices, evaluate, read_arff, save_model, write_arff
from glebridge.arff import read_scores, write_scores
from glebridge.cli import main
from glebridge.methods import METHODS

X, Y = make_problem(80, n_labels=3)
DATA = Dataset.from_arrays(X, Y, counts=make_counts(Y), label_names=["[red]a", "b c", "é"])


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds a small dataset."""
    monkeypatch.chdir(tmp_path)
    write_arff("toy-train.arff", DATA[:50])
    write_arff("toy-test.arff", DATA[50:])

    def run(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_predict_gives_what_python_gives(run):
    assert run("predict toy-train.arff toy-test.arff -o out/p.arff --scores s.arff").code == 0
    model, predicted = GLE(random_state=0).fit(DATA[:50]), read_arff("out/p.arff")
    assert np.array_equal(predicted.Y, model.predict(DATA[50:]))
    assert np.array_equal(predicted.X, X[50:])
    assert read_scores("s.arff")[1] == pytest.approx(model.decision_function(DATA[50:]))

    scored = run(
        "score toy-test.arff out/p.arff --scores s.arff --json --counts toy-test-counts.csv"
    )
    expected = evaluate(Y[50:], predicted.Y, read_scores("s.arff")[1], counts=DATA.counts[50:])
    assert json.loads(scored.out) == expected
    table = run("score toy-test.arff out/p.arff --metric jaccard").out
    assert table.split() == ["jaccard", f"{expected['jaccard']:.4f}"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_through_predict_fit_apply_and_score(run, method):
    options = f"--method {method} --counts toy-train-counts.csv"
    options += "".join(f" --set {name}={value}" for name, value in SMALL.get(method, {}).items())
    assert run(f"predict toy-train.arff toy-test.arff -o direct.arff {options}").code == 0
    assert run(f"fit toy-train.arff -o toy.model {options}").code == 0
    applying = "apply toy.model toy-test.arff -o out --scores --probabilities"
    if method in NEED_TRUST:
        assert "--trust" in run(applying).err
        applying += " --trust"
    assert run(applying).code == 0
    assert Path("out/toy-test.arff").read_bytes() == Path("direct.arff").read_bytes()
    scored = run("score toy-test.arff direct.arff --scores out/toy-test-scores.arff --json")
    assert (json.loads(scored.out)["micro_auc"] > 0.7) == (
        method not in ("all-labels", "frequent-set")
    )


def test_one_saved_model_serves_every_cost(run):
    run("fit toy-train.arff -o m -m least-cost --cost rank --counts toy-train-counts.csv")
    model = LeastCost(random_state=0).fit(DATA[:50])
    Path("p.csv").write_text("label,miss,false_alarm\nb c,30,1\n")
    names = "f1 jaccard hamming composition subset micro_f1 macro_f1"
    costs = {f"--cost {n}": n for n in f"{names} annotation_f retrieval_f mean_cost".split()}
    costs |= {"": "rank", "--cost prices:miss=9": Prices(miss=9)}
    for option, cost in (costs | {"--cost prices:p.csv": Prices(miss={"b c": 30})}).items():
        assert run(f"apply m toy-test.arff -o out --probabilities {option}").code == 0
        assert np.array_equal(read_arff("out/toy-test.arff").Y, model.predict(DATA[50:], cost))
    chances = "--probabilities out/toy-test-probabilities.arff"
    scored = run(f"score toy-test.arff out/toy-test.arff {chances} --json")
    brier = np.mean((model.predict_proba(DATA[50:]) - Y[50:]) ** 2)
    assert json.loads(scored.out)["brier_score"] == pytest.approx(brier)
    assert run("apply m out -o again").code == 0  # the probabilities are not taken for a dataset
    assert "'hamming')" in run("apply m toy-test.arff -o out --cost haming").err
    assert "never overwritten" in run("fit toy-train.arff -o p.csv -m pcc --cost prices:p.csv").err


def test_a_cost_that_is_fixed_at_fitting(run):
    line = "predict toy-train.arff toy-test.arff -m pcc"
    run(f"{line} -o a.arff --cost prices:miss=9 --probabilities chances.arff")
    run(f"{line} -o b.arff --set cost=prices:miss=9")
    run(f"{line} -o c.arff")
    assert Path("a.arff").read_text() == Path("b.arff").read_text() != Path("c.arff").read_text()
    assert run("score toy-test.arff a.arff --probabilities chances.arff").code == 0
    run("fit toy-train.arff -o m -m pcc")
    for line in ("apply m toy-test.arff -o out --cost rank", "explain m toy-test.arff --row 1"):
        assert "--method least-cost" in run(line).err
    assert not Path("out").exists()


def test_explain_counts_rows_from_1(run):
    run("fit toy-train.arff -o m -m least-cost")
    expected = LeastCost(random_state=0).fit(DATA[:50]).explain(DATA, 79, cost="subset", top=2)
    line = "explain m toy-test.arff --cost subset --top 2 --row"
    found = json.loads(run(f"{line} 30 --json").out)
    assert (found["row"], found["cost"]) == (30, "subset")
    assert [each["chance"] for each in found["labels"]] == pytest.approx(expected.labels.chance)
    assert [tuple(each["labels"]) for each in found["sets"]] == list(expected.sets.labels)
    assert [each["row"] - 1 for each in found["training_rows"]] == list(expected.training_rows.row)
    first = found["training_rows"][0]
    assert f"{first['push']:+.3f}  {first['row']} " in run(f"{line} 30").out
    for row in (0, 31):
        assert f"--row is {row}, but toy-test.arff has 30 rows" in run(f"{line} {row}").err


def test_predictions_keep_the_test_files_own_order_and_weights(run):
    frame = DATA[50:].to_frame()
    order = ["x3", "é", "x0", "x1", "[red]a", "x2", "x5", "b c", "x4"]
    write_arff("mixed.arff", Dataset.from_frame(frame[order], DATA.label_names, weights=range(30)))
    run("predict toy-train.arff toy-test.arff -o plain.arff")
    assert run("predict toy-train.arff mixed.arff -o p.arff").code == 0
    predicted = read_arff("p.arff")
    assert list(predicted.to_frame()) == order
    assert predicted.weights.tolist() == list(range(30))
    assert np.array_equal(predicted.aligned_to(DATA).Y, read_arff("plain.arff").Y)
    assert run("score toy-test.arff p.arff").out == run("score toy-test.arff plain.arff").out
    weighted = run("score mixed.arff plain.arff --metric hamming_loss --json")
    wrong = (Y[50:] != read_arff("plain.arff").Y).mean(axis=1)
    assert json.loads(weighted.out)["hamming_loss"] == pytest.approx(
        np.average(wrong, weights=range(30))
    )


def test_unknown_labels(run):
    labels = Y[:50].astype(float)
    labels[:4, 0] = np.nan
    write_arff("gaps.arff", DATA[:50].with_labels(labels))
    write_arff("blank.arff", DATA[50:].with_labels(Y[50:] * np.nan))
    assert "from 50 rows" in run("predict gaps.arff blank.arff -o p.arff").err
    assert not np.isnan(read_arff("p.arff").Y).any()
    assert "from 46 rows" in run("fit gaps.arff -o m --set unknown_labels=drop").err
    assert "4 of 50 test rows" in run("score gaps.arff toy-train.arff").err
    assert "nothing to score" in run("score blank.arff p.arff").err
    assert "row 1 has no prediction" in run("score toy-test.arff blank.arff").err


def test_score_tells_scores_from_predicted_labels(run):
    write_scores("s.arff", DATA[50:], Y[50:] * 0.5 + 0.25)
    refused = run("score toy-test.arff s.arff").err
    assert "looks like a file of scores" in refused
    assert "--scores" in refused
    Path("m.arff").write_text("@relation P\n@attribute Y0 real\n@attribute P0 real\n@data\n1,0.9")
    assert "from -x-out-dir" in run("score toy-test.arff m.arff").err
    Path("cut.arff").write_text(Path("s.arff").read_text().partition("@data")[0])
    assert "@data" in run("score toy-test.arff cut.arff").err


def test_score_takes_probabilities_and_no_scores_for_them(run):
    write_scores("p.arff", DATA[50:], Y[50:] * 0.5 + 0.25)
    write_scores("s.arff", DATA[50:], Y[50:] * 0 - 1)
    command = "score toy-test.arff toy-test.arff --prefix="
    assert json.loads(run(f"{command} --probabilities p.arff --json").out)["brier_score"] == 1 / 16
    assert "needs probabilities" in run(f"{command} --scores p.arff --metric log_loss").err
    assert "in row 1 is -1, but a probability" in run(f"{command} --probabilities s.arff").err


def test_score_refuses_other_rows(run):
    write_arff("reversed.arff", DATA[50:][::-1])
    assert "not the same rows in the same order" in run("score toy-test.arff reversed.arff").err
    assert "has 50 rows, but toy-test.arff has 30" in run("score toy-test.arff toy-train.arff").err


def test_a_foreign_member_needs_trust(run):
    assert run("fit toy-train.arff -o m --set estimator=GaussianNB --jobs 1").code == 0
    assert "--trust" in run("apply m toy-test.arff -o out").err
    assert run("apply m toy-test.arff -o out --trust").code == 0


@pytest.mark.parametrize("command", ["apply toy.model", "convert --to meka"])
def test_a_batch_goes_on_past_bad_files(run, command):
    run("fit toy-train.arff -o toy.model")
    Path("in").mkdir()
    Path("in/a-bad.arff").write_text("@relation r\n@attribute x numeric\n@data\n1,2\n")
    write_arff("in/good.arff.gz", DATA.with_counts(None))
    write_arff("good.arff", DATA[:5].with_counts(None))
    outcome = run(f"{command} in missing.arff good.arff toy-test.arff -o out")
    assert outcome.code == 1
    assert sorted(path.name for path in Path("out").glob("*.arff")) == [
        "good.arff",
        "toy-test.arff",
    ]
    assert len(read_arff("out/good.arff")) == 80
    failures = outcome.err.partition("3 of 5 failed:\n")[2].splitlines()
    assert "a-bad.arff" in failures[0]
    assert "missing.arff" in failures[1]
    assert "already holds the result of" in failures[2]


@pytest.mark.parametrize(
    "line",
    [
        "predict toy-train.arff toy-test.arff -o toy-test.arff",
        "predict toy-train.arff toy-test.arff -o link.arff",
        "predict toy-train.arff toy-test.arff -o p.arff --scores ./toy-train.arff",
        "predict toy-train.arff toy-test.arff -o p.arff --scores p.arff",
        "predict toy-train.arff toy-test.arff -o p.arff --scores s.arff --probabilities s.arff",
        "predict toy-train.arff toy-test.arff -o p.arff --probabilities toy-test.arff",
        "predict toy-train.arff toy-test.arff -o toy-train.xml",
        "predict toy-train.arff toy-test.arff -o toy.model",
        "fit toy-train.arff -o toy-train.arff",
        "fit toy-train.arff -o toy-test.arff",
        "fit toy-train.arff --counts toy-train-counts.csv -o toy-train-counts.csv",
        "apply toy.model toy-test.arff -o .",
        "convert . --to mulan -o .",
    ],
)
@pytest.mark.unix
def test_no_command_overwrites_its_input(run, line):
    run("fit toy-train.arff -o toy.model")
    Path("link.arff").symlink_to("toy-train.arff")
    before = contents()
    assert run(line).code == 1
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict nowhere.arff toy-test.arff -o p.arff", "nowhere.arff: No such file"),
        ("predict toy-train.arff toy-test.arff -o .", "is a folder"),
        ("fit toy-train.arff -o m --method gel", "unknown method 'gel'"),
        ("fit toy-train.arff -o m --set gamma=much", "gamma must be a number"),
        (
            "fit toy-train.arff -o m --set estimator=SVC --set estimator.C=-1 --jobs 1",
            "'C' parameter",
        ),
        ("fit toy-train.arff -o m --method cs-gle --counts none", "--counts"),
        ("fit toy-train.arff -o m --cost rank", "gle takes no --cost; the methods that do"),
        ("fit toy-train.arff -o m -m clems --cost rank --set cost=f1", "not both"),
        ("fit toy-train.arff -o m -m least-cost --cost annotation_f --counts none", "--counts"),
        ("fit toy-train.arff -o m --counts toy-test-counts.csv", "toy-test-counts.csv"),
        ("apply toy-train.arff toy-test.arff -o out", "not a glebridge model"),
        ("score toy-test.arff toy-test.arff --prefix= --metric coverage", "needs scores"),
        ("info toy-train.arff --labels nope", "nope"),
        ("info toy-train.arff --encoding klingon", "klingon"),
    ],
)
def test_a_mistake_is_one_clear_line(run, line, message):
    outcome = run(line)
    assert outcome.code == 1
    assert outcome.err.startswith("error: ")
    assert message in outcome.err


def test_an_unexpected_error_is_one_line_that_says_how_to_see_more(run, monkeypatch):
    monkeypatch.setattr("glebridge.learners.GLE._fit", lambda *_: 1 / 0)
    outcome = run("fit toy-train.arff -o m")
    assert outcome.code == 1
    assert outcome.err.startswith("error: ")
    assert "GLEBRIDGE_DEBUG" in outcome.err


def test_info(run):
    facts = json.loads(run("info toy-train.arff --json").out)
    assert facts["cardinality"] == pytest.approx(Y[:50].sum() / 50)
    assert facts["distinct_label_sets"] == len(np.unique(Y[:50], axis=0))
    shown = run("info toy-train.arff --per-label").out
    assert all(word in shown for word in ["density", "MeanIR", "[red]a", "é"])
    assert json.loads(run("info toy-train.arff --labels -2 --json").out)["labels"] == 2


def test_convert_there_and_back(run):
    assert run("convert toy-train.arff --to meka --sparse -o meka").code == 0
    assert run("convert meka --to mulan --dense -o mulan").code == 0
    meka, mulan = read_arff("meka/toy-train.arff"), read_arff("mulan/toy-train.arff")
    assert (meka.is_sparse, meka.header.label_columns) == (True, (0, 1, 2))
    assert (mulan.is_sparse, mulan.header.label_columns) == (False, (6, 7, 8))
    assert np.array_equal(mulan.X, X[:50])
    assert np.array_equal(mulan.Y, Y[:50])


def test_the_lists(run):
    assert {"gle-paper", "meka:CC"} <= set(run("methods").out.split())
    assert "labelset_size" in run("methods gle").out
    assert "top_subset_loss" in run("metrics").out


def test_progress_bars_show_on_a_terminal_only(run, monkeypatch):
    line = "fit toy-train.arff -o m"
    assert "\x1b" not in run(line).err
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    run(line)
    assert "Choosing the kernel" in terminal.getvalue()


def test_the_main_job_needs_no_java(samples, tmp_path):
    shutil.copytree(samples, tmp_path / "my data")
    files = ["my data/digits-train.arff", "my data/digits-test.arff", "-o", "predicted.arff"]
    blocked = "import sys; sys.modules['jpype'] = None; from glebridge.cli import main; main()"
    subprocess.run([sys.executable, "-c", blocked, "predict", *files], cwd=tmp_path, check=True)
    truth, predicted = (
        read_arff(samples / "digits-test.arff"),
        read_arff(tmp_path / "predicted.arff"),
    )
    assert evaluate(truth.Y, predicted.Y)["example_f1"] > 0.85


@pytest.mark.parametrize(
    ("name", "least_f1"),
    [
        ("scene", 0.78),
        ("birds", 0.65),
        ("medical", 0.79),
        ("enron", 0.58),
        ("genbase", 0.98),
        ("bibtex", 0.47),
        ("hierarchical", 0.3),
    ],
)
def test_the_main_job_on_real_datasets(run, shared, name, least_f1):
    train, test = (shared / "data" / name / f"{name}-{part}.arff" for part in ("train", "test"))
    assert run("predict -o p.arff", train, test).code == 0
    assert json.loads(run("score --json", test, "p.arff").out)["example_f1"] > least_f1


def test_a_saved_grid_search_matches_columns_by_name(run):
    search = GridSearchCV(GLE(random_state=0), {"nu": [0, 1]}, cv=2).fit(DATA[:50])
    save_model("search.model", search)
    frame = DATA[50:].to_frame()
    write_arff("turned.arff", Dataset.from_frame(frame[frame.columns[::-1]], DATA.label_names))
    assert run("apply search.model turned.arff -o out --trust --scores").code == 0
    assert np.array_equal(read_arff("out/turned.arff", like=DATA).Y, search.predict(DATA[50:]))
    assert run("convert out --to meka -o meka").code == 0


def test_score_compares_ids_and_tells_of_unused_labels(run):
    header = "@relation 'r: -C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute id string\n"
    Path("one.arff").write_text(header + "@data\n1,0,x\n0,0,y\n")
    Path("other.arff").write_text(header + "@data\n0,0,y\n1,0,x\n")
    assert "row 1 has another 'id'" in run("score one.arff other.arff").err
    remarks = run("score one.arff one.arff --prefix=").err
    assert "1 of 2 labels are neither true nor predicted" in remarks


def test_a_counts_file_may_have_its_own_encoding(run):
    Path("excel.csv").write_text(Path("toy-train-counts.csv").read_text("utf-8-sig"), "cp1252")
    assert "excel.csv" in run("info toy-train.arff --counts excel.csv").err
    assert run("info toy-train.arff --counts excel.csv --counts-encoding cp1252").code == 0


@pytest.mark.unix
def test_only_a_regular_file_is_replaced(run):
    os.mkfifo("pipe")
    assert "pipe: Not a regular file" in run("fit toy-train.arff -o pipe").err
    assert Path("pipe").is_fifo()


def test_the_ids_in_a_counts_file_are_checked(run):
    header = "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute id string\n"
    Path("two.arff").write_text(header + "@data\n1,x\n1,y\n")
    Path("turned.csv").write_text("ID,a\ny,2\nx,3\n")
    Path("other.csv").write_text("id,a\np,2\nq,3\n")
    assert "must be in the same order" in run("info two.arff --counts turned.csv").err
    assert "belong to other rows" in run("info two.arff --counts other.csv").err


LONG = "x" * 300


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"fit toy-train.arff -o {LONG}.model", LONG),
        ("fit toy-train.arff -o locked/m.model", "m.model: Permission denied"),
        ("fit toy-train.arff -o open.model", "open.model"),
        ("predict toy-train.arff toy-test.arff -o locked/p.arff", "p.arff: Permission denied"),
        ("predict toy-train.arff toy-test.arff -o p.csv --scores open.csv", "open.csv"),
        ("predict toy-train.arff toy-test.arff -o taken.arff", "taken.xml"),
        ("compare toy-train.arff -m gle -o toy-test.arff/out", "toy-test.arff"),
        ("compare toy-train.arff -m gle -o held", "summary.csv"),
        ("compare toy-train.arff -m gle -o . --export-predictions", "predictions"),
        ("java plugin -o locked/plugin.jar", "plugin.jar: Permission denied"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(line, cause, run, monkeypatch):
    """Permissions are stood in for, since they do not bind root, and only Windows holds files."""
    for folder in ("locked", "held", "taken.xml"):
        Path(folder).mkdir()
    held = [Path(name).resolve() for name in ("open.model", "open.csv", "held/summary.csv")]
    for file in (*held, Path("predictions")):
        file.write_text("a,b\n")
    before, real_open, real_replace = contents(), Path.open, Path.replace

    def refuse(path):
        raise PermissionError(13, "Permission denied", str(path))

    def opened(path, *rest, **more):
        return refuse(path) if path.parent.name == "locked" else real_open(path, *rest, **more)

    monkeypatch.setattr(Path, "open", opened)
    monkeypatch.setattr(
        Path, "replace", lambda a, b: refuse(b) if b in held else real_replace(a, b)
    )
    for work in ("GLE.fit", "experiments.Study.start", "plugin.builder.build_jar"):
        monkeypatch.setattr(f"glebridge.{work}", lambda *_, **__: pytest.fail("the work began"))
    outcome = run(line)
    assert (outcome.code, outcome.err[:7]) == (1, "error: ")
    assert cause in outcome.err
    assert contents() == before
