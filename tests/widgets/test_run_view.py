import re

import pytest
from hypothesis import given, strategies as st
from widgets.driving import (
    boxes,
    button,
    choose,
    field,
    fill,
    messages,
    press,
    rows_of,
    settled,
    text_of,
    tick,
    toy,
)

from glebridge import GLE
from glebridge.errors import OptionError
from glebridge.experiments import DataSpec, MethodSpec, StudySpec
from glebridge.java import JavaError, JavaNotFoundError, class_path, runtime
from glebridge.widgets import RunView
from glebridge.widgets.state.method_entries import (
    _JAVA_MEMBERS,
    MethodEntry,
    MethodOptions,
    catalogue,
    method_specs,
)
from glebridge.widgets.state.take_away import script_of

J48 = "weka.classifiers.trees.J48"


@pytest.mark.parametrize(
    ("choice", "title", "options"),
    [
        (MethodEntry("gle", settings={"nu": " "}), "gle", {}),
        (
            MethodEntry("gle", "LogisticRegression", "C=10 max_iter=50", {"gamma": "[1, 10]"}),
            "gle (LogisticRegression C=10 max_iter=50, gamma=[1, 10])",
            {
                "gamma": [1, 10],
                "estimator": "LogisticRegression",
                "estimator__C": 10,
                "estimator__max_iter": 50,
            },
        ),
        (
            MethodEntry("clems", "weka:M5P", "-M 5", name=" mine "),
            "mine",
            {"regressor": "weka:M5P", "regressor__options": "-M 5"},
        ),
        (
            MethodEntry("meka:CC", "weka:J48", "-C 0.3", {"options": "-S 2"}),
            "meka:CC (weka:J48 -C 0.3, -S 2)",
            {"options": f"-S 2 -W {J48} -- -C 0.3"},
        ),
        (
            MethodEntry("mulan:RAkEL", "weka:SMO", "-C 2", {"options": "15, 3"}),
            "mulan:RAkEL (weka:SMO -C 2, 15, 3)",
            {"options": "LabelPowerset(SMO('-C 2')), 15, 3"},
        ),
    ],
)
def test_what_is_typed_becomes_options(choice, title, options):
    assert choice.spec() == MethodSpec(choice.method, name=title, options=options)


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        (MethodEntry("gle", settings={"nu": "0,5"}), "ambiguous"),
        (MethodEntry("gle", "svm", "Z=1"), "has no option 'Z'"),
        (MethodEntry("gle", "svm", "C='1"), "cannot read the member's options"),
        (MethodEntry("meka:CC", "", "-C 1"), "choose a member learner"),
        (MethodEntry("meka:CC", "weka:SMO", "", {"options": f"-W {J48}"}), "with -W"),
    ],
)
def test_what_cannot_be_meant_is_refused_with_the_methods_name(choice, words):
    with pytest.raises(OptionError, match=f"^{choice.method} .*{words}"):
        choice.spec()


def test_copies_are_numbered():
    assert [spec.name for spec in method_specs([MethodEntry("br")] * 3)] == ["br", "br #2", "br #3"]


def test_every_method_has_a_form_whose_defaults_can_be_typed():
    for method in (name for names in catalogue().values() for name in names):
        typed = {option.name: option.default for option in MethodOptions(method).options}
        assert repr(MethodEntry(method, settings=typed).learner()) == repr(
            MethodEntry(method).learner()
        )
    assert (
        "powers of ten" in {each.name: each.help for each in MethodOptions("gle").options}["gamma"]
    )


@pytest.mark.parametrize("method", _JAVA_MEMBERS)
def test_the_member_reaches_a_java_method(method):
    try:
        runtime.find_runtime()
        class_path()
    except JavaError as error:
        pytest.skip(str(error))
    data = toy()
    few, many = (
        MethodEntry(method, "weka:IBk", f"-K {k}").learner().fit(data).decision_function(data)
        for k in (1, 15)
    )
    assert (few != many).any()


def test_the_rows_follow_the_ticks_and_hold_the_options():
    view = RunView(toy(), ["gle"])
    tick(view, "clems")
    for title in ["weka:J48", "tuned for Hamming loss", "cost: rank"]:
        choose(view, title)
    fill(press(view, "Copy"), "nu", "0")
    gle = "gle (weka:J48, {}scoring=hamming_loss)"
    assert list(rows_of(view)) == [gle.format(""), gle.format("nu=0, "), "clems (cost=rank)"]
    assert "15 fits" in text_of(view)
    press(press(view, "×", 2), "×", 0)
    assert [name for name, box in boxes(view).items() if box.value] == ["toy", "gle"]
    tick(view, "gle", False)
    assert "method" in messages(press(view, "Run"))


def test_a_run_that_cannot_start_says_why_and_can_be_tried_again():
    view = RunView(toy(), ["br"])
    for text in ["soon", "-1"]:
        fill(view, "Seconds per fit", text)
        assert re.search(f"“Seconds per fit”.*{text}", messages(press(view, "Run")))
    fill(view, "Seconds per fit", "")
    fill(view, "Split", "Own test file or folds")
    assert "“Split” set to “Own test file or folds”" in messages(press(view, "Run"))
    assert (view.results, button(view, "Stop").disabled) == (None, True)


@pytest.mark.parametrize(("methods", "words"), [(["gel"], "'gel'"), ([GLE], "GLE'>")])
def test_a_bad_method_is_told_in_words(methods, words):
    assert words in messages(RunView(methods=methods))


def test_without_java_python_methods_run_and_java_ones_say_what_to_do(tmp_path, monkeypatch):
    blind = "runtime._system_library = runtime._extra_library = lambda: None"
    (tmp_path / "sitecustomize.py").write_text(f"from glebridge.java import runtime\n{blind}")
    monkeypatch.syspath_prepend(tmp_path)  # for the worker
    monkeypatch.setattr(runtime, "_system_library", lambda: None)
    monkeypatch.setattr(runtime, "_extra_library", lambda: None)
    with pytest.raises(JavaNotFoundError):
        runtime.find_runtime()
    plain = RunView(toy())
    assert list(rows_of(plain)) == ["gle", "clems", "br"]
    assert "Java 11" in messages(plain, "warning")
    assert boxes(field(plain, "MEKA"))["CC"].disabled

    view = RunView(toy(), ["br-kernel", "meka:CC"])
    fill(view, "Folds", 2)
    view.start()
    assert re.search("meka:CC.*Java", messages(view))
    assert view.results.cells()["status"].tolist() == ["done", "done", "failed", "failed"]


def test_the_code_keeps_apart_datasets_of_one_name(fits_here):
    data = toy()
    parts = {"toy": data[:30], "toy, test rows": data[30:], "toy 2": data[:20]}
    train, test, few = parts.values()
    run = settled(press(RunView([(train, test), few], ["all-labels"]), "Run"))
    found = {"in_memory": parts}
    exec(run.results.script.rpartition("results = compare")[0], found)
    pair, other = found["datasets"]
    assert [len(rows) for rows in (pair.source, pair.test, other.source)] == [30, 18, 20]


TEXTS = st.text(st.characters(), min_size=1).filter(str.strip)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner),
    max_leaves=4,
)


@given(TEXTS, TEXTS, VALUES)
def test_any_name_and_value_come_back_from_the_code(path, name, value):
    method = MethodSpec("gle", name=name, options={"nu": value})
    study = StudySpec((DataSpec(path, name=name),), (method,))
    found = {}
    exec(script_of(study).rpartition("results = compare")[0], found)
    assert found["datasets"] == list(study.datasets)
    assert found["methods"][0].options == {"nu": value}
    assert (found["methods"][0].name or "gle") == name
