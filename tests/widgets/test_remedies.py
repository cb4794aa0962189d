"""A remedy names a control that is on the screen, and no argument or flag."""

import re
from pathlib import Path

import numpy as np
import pytest
from widgets.driving import toy

import glebridge
from glebridge import GLE, CostSensitiveGLE
from glebridge.experiments import DataSpec, Study, load_datasets
from glebridge.learners.members import svm
from glebridge.widgets.view import Messages

pytestmark = pytest.mark.usefixtures("fits_here")

WIDGETS = Path(glebridge.__file__).parent / "widgets"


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
    text = shown(lambda: load_datasets([DataSpec(tmp_path / "d.csv", **options)], given=False))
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
        (lambda: Study(toy(), time_limit=-1), "“Seconds per fit”", "time_limit"),
        (lambda: Study(toy(), "br", split="given").run(), "“Own test file or folds”", "'given'"),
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


def test_each_control_that_is_named_exists():
    paths = [*WIDGETS.glob("*.py"), *WIDGETS.parent.rglob("*options.py")]  # which have captions
    source = "".join(path.read_text("utf-8") for path in paths)
    remedies = (WIDGETS / "state" / "remedies.py").read_text("utf-8")
    assert [name for name in re.findall("“([^{]*?)”", remedies) if f'"{name}' not in source] == []


@pytest.mark.parametrize("name", ["time_limit.csv", "my text_features file.csv", "labels=3.csv"])
def test_a_file_named_like_an_option_keeps_its_name(name, tmp_path):
    (tmp_path / name).write_text("x,a\n0.5,1\n1.5,0")
    assert name in shown(lambda: glebridge.read_data(tmp_path / name))
