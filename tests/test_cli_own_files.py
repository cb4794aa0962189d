"""A file whose name the user did not give is replaced only if it is our own earlier output."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from test_cli import DATA, contents, run  # noqa: F401

from glebridge import GLE, read_arff, save_model, write_arff, write_data
from glebridge.errors import DataError

# ruff: noqa: F811
PLAIN = DATA.with_counts(None)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.model"
    save_model(path, GLE(random_state=0).fit(DATA[:50]))
    return path


def is_refused(run, line, name):
    before, outcome = contents(), run(line)
    assert contents() == before
    return outcome.code == 1 and name in outcome.err and "--overwrite" in outcome.err


def test_the_true_labels_survive_predictions_of_the_same_name(run, model):
    write_data("toy-test.csv", PLAIN[50:])
    line = f"apply {model} toy-test.csv --to arff -o ."
    assert is_refused(run, line, "toy-test.arff")
    assert run(f"{line} --overwrite").code == 0
    assert not np.array_equal(read_arff("toy-test.arff").Y, DATA.Y[50:])
    assert run(line).code == 0


@pytest.mark.parametrize("format", ["arff", "csv", "mat", "xc"])
@pytest.mark.parametrize("command", ["convert", "apply {model} --scores"])
def test_a_command_replaces_its_own_output_until_that_is_edited(run, model, command, format):
    line = f"{command.format(model=model)} toy-test.arff --to {format} -o out"
    assert run(line).code == 0
    first = contents()
    write_arff("toy-test.arff", DATA[:20])
    assert run(line).code == 0
    target = Path(f"out/toy-test.{format}")
    assert target.read_bytes() != first[target]
    target.write_bytes(target.read_bytes() + b"\n")
    assert is_refused(run, line, target.name)


def test_converted_data_and_predictions_are_not_each_other(run, model):
    converting, applying = "convert toy-test.arff --to arff", f"apply {model} toy-test.arff"
    for folder, first, second in [("a", converting, applying), ("b", applying, converting)]:
        assert run(f"{first} -o {folder}").code == 0
        assert is_refused(run, f"{second} -o {folder}", "toy-test.arff")


def test_a_folder_that_was_moved_is_still_known(run):
    assert run("convert toy-test.arff --to csv -o a").code == 0
    shutil.move("a", "b")
    assert run("convert toy-test.arff --to csv -o b").code == 0


def test_a_folder_is_converted_into_itself_twice(run):
    Path("own").mkdir()
    write_arff("own/x.arff", PLAIN)
    assert [run("convert own --to csv -o own").code for _ in range(2)] == [0, 0]


def test_a_name_that_was_given_is_replaced_but_not_those_beside_it(run, model):
    Path("p.arff").write_text("mine")
    Path("p-scores.arff").write_text("mine")
    line = f"apply {model} toy-test.arff -o p.arff"
    assert is_refused(run, f"{line} --scores", "p-scores.arff")
    assert run(line).code == 0
    assert len(read_arff("p.arff")) == 30


def test_the_parts_of_a_matlab_file_do_not_replace_the_published_split(run):
    write_data("both.mat", PLAIN[:10], test=PLAIN[10:20])
    assert is_refused(run, "convert both.mat --to arff -o toy.arff", "toy-test.arff")


def test_a_refusal_is_a_failure_for_a_table_beside_arff_files_too(run, model):
    for folder in "in", "out":
        Path(folder).mkdir()
        write_data(f"{folder}/table.csv", PLAIN)
    write_arff("in/other.arff", PLAIN)
    assert run(f"apply {model} in -o out").code == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("x.xml", '  <label name="b c"/>\n', ""), ("x-counts.csv", "\n", "\n\n")],
)
def test_files_beside_the_data_are_the_users_once_edited(tmp_path, name, old, new):
    path, other = tmp_path / "x.arff", DATA[:40].without(["[red]a"])
    for data in DATA, other, DATA:
        write_arff(path, data)
    edited = (tmp_path / name).read_text("utf-8").replace(old, new)
    (tmp_path / name).write_text(edited, "utf-8")
    with pytest.raises(DataError, match=name):
        write_arff(path, other)
    assert (tmp_path / name).read_text("utf-8") == edited
    assert len(read_arff(path, labels=DATA.label_names)) == len(DATA)


def test_a_hierarchy_is_not_lost_to_an_xml_without_it(tmp_path):
    nested = replace(PLAIN, header=replace(PLAIN.header, label_parents=(("é", "b c"),)))
    for data in PLAIN, nested:
        write_arff(tmp_path / "x.arff", data)
    assert read_arff(tmp_path / "x.arff").header.label_parents == (("é", "b c"),)
