"""Each reading option is declared once, and reaches Python, the commands and the workbench."""

import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import glebridge
from glebridge import read_arff, read_data
from glebridge.errors import OptionError
from glebridge.experiments import DataSpec, dataset_table

NEW_OPTION = """
    first_rows: int | None = _option(int, "Read only so many rows.", metavar="N")

    def __post_init__"""
USE = "as_dataset(table, path, data_stem(path), request)"
PROGRAM = """
from glebridge import read_data
from glebridge.cli import main
from glebridge.experiments import DataSpec
from glebridge.widgets import DataView
from widgets.driving import field

assert len(read_data("d.csv", -1, first_rows=2)) == 2
assert "Read only so many rows" in read_data.__doc__ and "first_rows" in DataSpec.__doc__

view = DataView(DataSpec("d.csv", labels=-1, first_rows=3))
view.wait()
assert len(view.dataset) == 3
field(view, "Other options of read_data").value = "first_rows=4"
view.wait()
assert len(view.dataset) == 4

main("convert d.csv --labels -1 --first-rows 5 --to csv -o out.csv".split())
"""


def test_a_new_option_needs_only_its_declaration_and_its_use(tmp_path):
    package = shutil.copytree(Path(glebridge.__file__).parent, tmp_path / "glebridge")
    for name, old, new in [
        ("_read_options.py", "\n    def __post_init__", NEW_OPTION),
        ("formats/reading.py", USE, f"{USE}[: request.first_rows]"),
    ]:
        (package / name).write_text((package / name).read_text("utf-8").replace(old, new), "utf-8")
    (tmp_path / "d.csv").write_text("x,a\n" + "0.5,1\n1.5,0\n" * 4)
    program = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n{PROGRAM}"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert len(read_data(tmp_path / "out.csv", -1)) == 5


def test_a_study_takes_every_option_of_read_data():
    ours, theirs = (inspect.signature(each).parameters for each in (read_data, DataSpec))
    for name in ours.keys() - {"path", "like"}:
        assert theirs[name].default == ours[name].default


@pytest.mark.parametrize(("read", "name"), [(read_arff, "delimiter"), (read_data, "delimeter")])
def test_an_argument_that_a_reader_lacks_is_refused(read, name):
    with pytest.raises(TypeError, match=name):
        read("d.arff", **{name: ";"})


@pytest.mark.parametrize("option", [{"blank": "none"}, {"delimiter": 4}, {"counts": [1]}])
def test_a_bad_value_is_refused_alike(option, save):
    path = save("x,a\n0.5,1\n", "d.csv")
    with pytest.raises(OptionError, match=next(iter(option))) as in_python:
        read_data(path, -1, **option)
    with pytest.raises(OptionError) as in_study:
        dataset_table([DataSpec(path, labels=-1, **option)])
    assert str(in_study.value) == str(in_python.value)
