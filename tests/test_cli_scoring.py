"""`score` counts every tag of either side, and never takes the truth for the predictions."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from test_cli import run  # noqa: F401

from glebridge.learners import MultiLabelLearner

# ruff: noqa: F811


def save(**files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)


def measured(run, line, metric="hamming_loss"):
    outcome = run(f"score {line} --metric {metric} --json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)[metric]


def refusal(run, line):
    outcome = run(f"score {line}")
    assert (outcome.code, outcome.out) == (1, "")
    return outcome.err


@pytest.mark.parametrize("other", ["f.csv", "./f.csv", "link.csv", "copy.csv"])
@pytest.mark.parametrize(
    ("heading", "option"),
    [
        ("oak,elm,pred_oak,pred_elm", "--prefix pred_"),
        ("oak,elm,oak_pred,elm_pred", "--columns *_pred"),
        ("true_oak,true_elm,pred_oak,pred_elm", "--prefix pred_"),
    ],
)
def test_the_truth_beside_the_predictions(run, other, heading, option):
    save(f_csv=f"{heading}\n1,0,1,0\n0,1,1,0\n1,1,0,1\n0,1,0,0\n")
    shutil.copy("f.csv", "copy.csv")
    os.link("f.csv", "link.csv")
    assert option in refusal(run, f"f.csv {other} --labels 2").replace("'", "")
    assert measured(run, f"f.csv {other} --labels 2 {option}") == 0.5


def test_the_truth_beside_the_predictions_in_arff(run):
    columns = "".join(f"@attribute {name} {{0,1}}\n" for name in ["a", "b", "p.a", "p.b"])
    text = f"@relation 'r: -C 2'\n{columns}@attribute x numeric\n@data\n1,0,1,1,5\n0,1,0,1,6\n"
    save(f_arff=text, g_arff=text)
    assert "--prefix p." in refusal(run, "f.arff g.arff")
    assert measured(run, "f.arff g.arff --prefix p.") == 0.25


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("id,tags,guess\nx,a;c,a\ny,c,c;e\nz,a,\n", "--columns guess"),
        ("id,tags,p_a,p_c,p_e\nx,a;c,1,0,0\ny,c,0,1,1\nz,a,0,0,0\n", "--prefix p_"),
    ],
)
@pytest.mark.parametrize("truth", ["f.csv", "t.csv"])
def test_true_tags_beside_the_predictions(run, text, option, truth):
    save(f_csv=text, g_csv=text, t_csv="id,tags\nx,a;c\ny,c\nz,a\n")
    line = f"{truth} g.csv --tags tags --id id"
    assert option in refusal(run, line).replace("'", "")
    assert measured(run, f"{line} {option}") == pytest.approx(3 / 9)


def test_a_file_is_not_scored_against_itself_but_perfect_predictions_are(run):
    assert "same file" in refusal(run, "toy-test.arff ./toy-test.arff")
    shutil.copy("toy-test.arff", "toy-dev.arff")
    assert measured(run, "toy-test.arff toy-dev.arff") == 0


def test_labels_do_not_stand_in_for_scores(run):
    save(t_csv="a,b\n1,0\n0,1\n", p_csv="a,b\n1,1\n0,1\n")
    for file in "p.csv", "t.csv":
        assert "has no scores" in refusal(run, f"t.csv p.csv --labels 2 --scores {file}")
    assert "scores" in refusal(run, "t.csv p.csv --labels 2 --metric ranking_loss")
    save(f_csv="a,b,p_a,p_b,s_a,s_b\n1,0,1,1,.6,.7\n0,1,0,1,.1,.9\n")
    line = "f.csv f.csv --labels 2 --prefix p_ --scores f.csv"
    assert measured(run, line, "ranking_loss") == 0.5


def test_true_tags_without_a_column_are_misses_and_rank_last(run):
    heading = "row,a,b,score_a,score_b,probability_a,probability_b"
    save(t_csv="x,tags\n5,a;c;d\n", p_csv=f"{heading}\n1,1,0,-3,-4,.9,.2\n")
    line = "t.csv p.csv --tags tags --scores p.csv --probabilities p.csv"
    assert measured(run, line, "example_f1") == 0.5
    assert measured(run, line, "ranking_loss") == pytest.approx(2 / 3)
    assert measured(run, line, "brier_score") == pytest.approx((0.01 + 0.04 + 1 + 1) / 4)
    save(s_csv="row,score_c\n1,.5\n")
    assert "label 'a'" in refusal(run, "t.csv p.csv --tags tags --scores s.csv")


def test_a_label_that_is_only_ranked_counts_in_the_ranking(run):
    save(t_csv="x,tags\n5,a\n", p_csv="x,tags\n5,a\n", s_csv="row,score_a,score_b\n1,.6,.7\n")
    assert measured(run, "t.csv p.csv --tags tags --scores s.csv", "one_error") == 1


@pytest.mark.parametrize("form", ["tags", "columns", "prefixed", "libsvm"])
@pytest.mark.parametrize("seed", range(3))
def test_f1_is_that_of_the_sets_of_tags(run, form, seed):
    random = np.random.default_rng(seed)
    names = list("01234") if form == "libsvm" else ["ball", "football", "c", "d", "e"]
    true = [{names[0], *random.choice(names[:4], 2)} for _ in range(6)]
    columns = [name for name in names if name != names[2]]
    guess = [set(random.choice(columns, random.integers(1, 3))) for _ in true]

    def lines(sets, template, mark):
        return "".join(template.format(n + 1, mark.join(sorted(s))) for n, s in enumerate(sets))

    line = "t.csv p.csv --tags tags --id x"
    save(t_csv="x,tags\n" + lines(true, "{},{}\n", ";"))
    if form == "libsvm":
        save(t_svm=lines(true, "{1} 1:{0}\n", ","), p_svm=lines(guess, "{1} 1:{0}\n", ","))
        line = "t.svm p.svm"
    elif form == "tags":
        save(p_csv="x,tags\n" + lines(guess, "{},{}\n", ";"))
    else:
        rows = [[("p_" if form == "prefixed" else "") + name for name in columns]]
        rows += [[str(int(name in each)) for name in columns] for each in guess]
        save(p_csv="".join(",".join(row) + "\n" for row in rows))
    expected = [2 * len(t & g) / (len(t) + len(g)) for t, g in zip(true, guess, strict=True)]
    assert measured(run, line, "example_f1") == pytest.approx(np.mean(expected))


def test_headings_that_are_numbers_or_in_another_case(run):
    save(t_csv="id,codes\nx,0;7\ny,7\n", p_csv="id,0,7\nx,1,1\ny,1,1\n")
    assert measured(run, "t.csv p.csv --tags codes --id id") == 0.25
    save(t_csv="x,oak,elm\n5,1,0\n6,0,1\n", p_csv="Elm,OAK\n0,1\n1,1\n")
    assert measured(run, "t.csv p.csv --labels -2") == 0.25


@pytest.mark.parametrize("ending", ["csv", "arff"])
def test_predictions_do_not_depend_on_the_true_tags(run, ending):
    rows = "".join(f"{n % 3}.{n},{['ash', 'elm', 'oak'][n % 3]}\n" for n in range(30))
    save(train_csv=f"x,trees\n{rows}")
    assert run("fit train.csv --tags trees -o m.model").code == 0
    written = set()
    for text in "x\n0.1\n2.1\n", "x,trees\n0.1,oak\n2.1,elm\n", "x,trees\n0.1,ash;yew\n2.1,oak\n":
        save(test_csv=text)
        for command in "predict train.csv test.csv --tags trees", "apply m.model test.csv":
            assert run(f"{command} -o out.{ending}").code == 0
            written.add(Path(f"out.{ending}").read_text())
    assert len(written) == 1
    line = f"test.csv out.{ending} --tags trees"
    assert measured(run, line, "example_f1") == pytest.approx((2 / 3 + 1) / 2)


@pytest.mark.parametrize("number", ["", ",1"])
def test_info_counts_rows_with_the_text_of_a_training_row(run, number):
    heading = "body,tags" + (",x" if number else "")
    for name, texts in [("a", ["red oak", "elm", "ash"]), ("b", ["elm", "yew", "red oak", "fir"])]:
        rows = "".join(f"{text},{name}{number}\n" for text in texts)
        Path(f"{name}.csv").write_text(f"{heading}\n{rows}")
    outcome = run("info a.csv b.csv --tags tags --text-features body --json")
    assert json.loads(outcome.out)["test_rows_in_training"] == 2


def test_macro_f1_leaves_out_unused_labels_and_gives_the_others_figure(run):
    save(t_csv="a,b,c,d\n1,0,0,0\n0,1,0,0\n", p_csv="a,b,c,d\n1,0,0,0\n0,0,0,0\n")
    outcome = run("score t.csv p.csv --labels 4 --metric macro_f1")
    assert outcome.out.split() == ["macro_f1", "0.5000"]
    assert "0.2500" in outcome.err


@pytest.mark.parametrize(
    ("predicted", "named", "f1"),
    [("a\n1\n", "'c'", 0.5), ("a,b,c,d\n1,1,0,0\n", "'b'", 0.4), ("b,a\n1,1\n", "'b'", 0.4)],
)
def test_label_columns_that_only_one_file_has(run, predicted, named, f1):
    save(t_csv="x,a,c,d\n5,1,1,1\n", p_csv=predicted)
    cause = refusal(run, "t.csv p.csv --labels -3")
    assert named in cause
    assert "--columns '*'" in cause
    assert measured(run, "t.csv p.csv --labels -3 --columns *", "example_f1") == f1


def test_other_columns_are_not_taken_for_labels(run):
    save(t_csv="a,b,c\n1,0,1\n0,1,1\n", p_csv="ph,wet,a,b,c\n6.5,1,1,1,0\n7,0,0,1,0\n")
    assert measured(run, "t.csv p.csv --labels 3") == 0.5
    save(p_csv="p_a,p_b,p_c\n1,1,0\n0,1,1\n")
    for option in "", "--columns p_*":
        assert measured(run, f"t.csv p.csv --labels 2 {option}") == 0.25
    assert "none of the true labels" in refusal(run, "t.csv p.csv --labels 3 --columns p_a")


@pytest.mark.parametrize("heading", ["id,a,b", "id,a,b,x"])
def test_an_id_may_be_spelled_otherwise_but_not_differ(run, heading):
    def rows(*ids):
        return "".join(f"{each},1,0{',.5' if 'x' in heading else ''}\n" for each in ids)

    save(
        t_csv="id,a,b,x\n7,1,0,.5\n8,1,1,.5\n9,1,0,.5\n", p_csv=f"{heading}\n{rows(7.0, 8.0, 9.0)}"
    )
    assert measured(run, "t.csv p.csv --labels a,b") == pytest.approx(1 / 6)
    save(p_csv=f"{heading}\n{rows(8, 7, 9)}")
    assert "not the same rows" in refusal(run, "t.csv p.csv --labels a,b")


@pytest.mark.parametrize("to", ["csv", "arff"])
def test_a_truth_of_only_unseen_tags_is_scored_as_in_a_folder(run, to):
    Path("d").mkdir()
    Path("d/a-train.csv").write_text("x,t\n" + "0.5,b\n0.75,b\n9.5,e\n9.25,e\n" * 5)
    Path("d/a-test.csv").write_text("x,t\n0.5,n;m\n9.5,n\n")
    assert run(f"predict d -o o --to {to} --tags t --method mlknn --set n_neighbors=3").code == 0
    measures = "--tags t --json --metric hamming_loss --metric ranking_loss"
    (row,) = json.loads(run(f"score d o {measures}").out)
    alone = run(f"score d/a-test.csv o/a-test.{to} --scores o/scores/a-test-scores.arff {measures}")
    assert {"dataset": "a"} | json.loads(alone.out) == row
    assert row["hamming_loss"] == 5 / 8
    assert "named alike" in alone.err


def test_true_tags_under_other_headings_are_not_taken_for_unseen(run):
    save(t_csv="x,t\n1.5,oak\n2.5,elm\n", p_csv="oak_pred,elm_pred\n1,0\n0,1\n")
    assert "elm" in refusal(run, "t.csv p.csv --tags t")
    assert measured(run, "t.csv p.csv --tags t --columns *_pred") == 0


def test_all_three_outputs_take_one_pass_over_the_rows(run, monkeypatch):
    save(a_csv="x,b\n" + "0.5,0\n9.5,1\n" * 8, t_csv="x,b\n0.75,?\n9.25,?\n")
    passes, scored = [], MultiLabelLearner._scored
    monkeypatch.setattr(
        MultiLabelLearner, "_scored", lambda self, X: passes.append(X) or scored(self, X)
    )
    files = "-o p.csv --scores p.csv --probabilities p.csv"
    assert run(f"predict a.csv t.csv {files} --labels -1 --method frequent-set").code == 0
    assert len(passes) == 1
    assert Path("p.csv").read_text().split()[0] == "row,b,score_b,probability_b"
