"""A remedy names a control that is on the screen, and no argument or flag."""

import numpy as np
import pytest
from widgets.driving import choices, field, fill, text_of, toy

import glebridge
from glebridge import GLE, CostSensitiveGLE
from glebridge.experiments import DataSpec, load_datasets
from glebridge.learners.members import svm
from glebridge.widgets import Workbench
from glebridge.widgets.state.captions import CAPTIONS
from glebridge.widgets.view import Messages

pytestmark = pytest.mark.usefixtures("fits_here")


def shown(action):
    messages = Messages()
    with messages.catching():
        action()
    return messages.value.replace("&#x27;", "'")


@pytest.mark.parametrize(
    ("content", "options", "control", "argument"),
    [
        (
            "x,a\n0.5,2\n1.5,7",
            {"labels": -1},
            "“Tag counts” set to “in the label columns”",
            "counts=",
        ),
        ("x,a\n0.5,1\n1.5,0", {}, "“The labels are”", "labels="),
        ("x,a\n0.5,1\n1.5,0", {"labels": -9}, "“The labels are” set to -9", "labels="),
        ("x,a\n0.5,1\n1.5,0", {"labels": -1, "keep_labels": 3}, "“Keep the most", "keep_labels"),
        ("x,a\n0.5,-1\n1.5,0\n2,1", {"labels": -1}, "“Other options of read_data”", "--"),
        ("x,a\n0.5,1\n1.5,0", {"labels": -1, "groups": "z"}, "“Split by groups in”", "groups="),
        ("x,a\né,1\nb,0", {"labels": -1}, "“Encoding”", "encoding="),
        ("x,y,a\n1,2,1\n2,3,0\n3,4,0\n4 kg,5,1", {"labels": -1}, "“ID columns", "as_text"),
        (
            "n,x,a" + "".join(f"\n{n},0.5,1" for n in range(10)),
            {"labels": -1},
            "“Features,",
            "as_f",
        ),
        ("x,a\n0.5,0" + "\n0.5,1\n1.5," * 9, {"labels": -1}, "“Other options of read_data”", "--"),
    ],
)
def test_of_reading(content, options, control, argument, tmp_path):
    (tmp_path / "d.csv").write_text(content, "latin-1")
    text = shown(lambda: load_datasets(DataSpec(tmp_path / "d.csv", **options)))
    assert control in text
    assert argument not in text


def fit_with_unknown_labels():
    data = toy()
    GLE(unknown_labels="drop").fit(
        data.with_labels(np.where(np.eye(*data.Y.shape), np.nan, data.Y))
    )


@pytest.mark.parametrize(
    ("action", "control", "argument"),
    [
        (lambda: CostSensitiveGLE().fit(toy()), "“Tag counts”", "--counts"),
        (fit_with_unknown_labels, "“Options” of the method", "--"),
        (
            lambda: svm.warn_if_slow(np.array([[1e6]])),
            "“The member's options”",
            "--set",
        ),
    ],
)
def test_of_running(action, control, argument):
    text = shown(action)
    assert control in text
    assert argument not in text


def test_each_caption_that_a_message_may_name_is_on_the_screen(samples):
    bench = Workbench(samples / "pairs.arff", [])
    page = text_of(bench) + " ".join(choices(field(bench, "The labels are")))
    fill(bench, "Split", "One random test share")
    page += text_of(bench)
    assert [caption for caption in CAPTIONS.values() if caption not in page] == []


@pytest.mark.parametrize("name", ["time_limit.csv", "my text_features file.csv", "labels=3.csv"])
def test_a_file_named_like_an_option_keeps_its_name(name, tmp_path):
    (tmp_path / name).write_text("x,a\n0.5,1\n1.5,0")
    assert name in shown(lambda: glebridge.read_data(tmp_path / name))


def test_groups_are_not_blamed_for_another_fault_that_has_their_name(tmp_path):
    (file := tmp_path / "d.csv").write_text("id,x,a\n1,0.5,1\n2,1.5,0")
    text = shown(lambda: load_datasets(DataSpec(file, labels=["nothing"], groups="id")))
    assert ("nothing" in text, CAPTIONS["groups"] in text) == (True, False)
