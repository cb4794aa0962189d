"""A program written against a release keeps working: `released/` has what each one offered.

A name may go if a row of the upgrade page has it and its module. A default may change if that page
shows the old one, as in `name="old"` or `--flag old`. An argument may be renamed if the
page says "`old=` is now `new=`".
"""

import json
import re
from pathlib import Path

import pytest
from promises.surface import surface

NOW = json.loads(json.dumps(surface()))
RELEASES = sorted((Path(__file__).parent / "released").glob("*.json"))
MADE_FOR_THE_USER = {"glebridge.experiments:Run"}  # its docstring calls its arguments internal
UPGRADING = (Path(__file__).parents[2] / "docs" / "upgrading.md").read_text("utf-8")


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text("utf-8"))


def with_upgrade_steps(old, new):
    """The old arguments, with the new default wherever the upgrade page shows the old one."""
    for before, after in re.findall(r"`(\w+)=` is now `(\w+)=`", UPGRADING):
        renamed = {each.partition("=")[0]: each for each in new if f" {after}=" in each}
        old = [renamed.get(each.partition("=")[0].replace(before, after), each) for each in old]
    now = {each.partition("=")[0]: each for each in new}
    return [
        now.get(each.partition("=")[0], each)
        if "=" in each and f"`{each.partition(' ')[2]}`".replace("'", '"') in UPGRADING
        else each
        for each in old
    ]


def accepts_the_same_calls(old, new):
    """Arguments keep their names, defaults and places, and new ones are optional."""
    now = {each.partition("=")[0]: each for each in new}  # a required one may get a default
    old = [now.get(each, each) for each in with_upgrade_steps(old, new)]

    def by_position(arguments):
        return [each for each in arguments if each.startswith("positional")]

    added = [each for each in new if each not in old]
    return (
        set(old) <= set(new)
        and by_position(new)[: len(by_position(old))] == by_position(old)
        and all("=" in each or each.startswith("var_") for each in added)
    )


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        (["positional a", "positional b=1", "positional c=2", "keyword_only d=3"], True),
        (["positional a=0", "positional b=1"], True),
        (["positional a", "positional b=2"], False),
        (["positional a", "positional c=2", "positional b=1"], False),
        (["positional a", "keyword_only b=1"], False),
        (["positional a", "positional b=1", "keyword_only d"], False),
    ],
)
def test_the_comparison_of_arguments(new, accepted):
    assert accepts_the_same_calls(["positional a", "positional b=1"], new) is accepted


def has_upgrade_step(name, page):
    """For a member, a row that names its class will do if the class has gone too."""
    module, _, path = name.partition(":")
    first = path.partition(".")[0]
    wanted = path if f"{module}:{first}" in NOW["python"] else first
    return any(f"`{module}`" in row and f"`{wanted}`" in row for row in page.splitlines())


def test_a_removed_name_needs_its_own_upgrade_step():
    page = "| `glebridge` no longer has `Old` or `GLE.old` | `glebridge.data` has |\n`Other`"
    names = ["Old", "Old.fit", "GLE.old", "GLE.older", "Other"]
    found = [has_upgrade_step(f"glebridge:{name}", page) for name in names]
    assert found == [True, True, True, False, False]


def test_every_name_is_still_there_and_takes_the_same_calls(released):
    gone = released["python"].keys() - NOW["python"].keys()
    assert [name for name in gone if not has_upgrade_step(name, UPGRADING)] == []
    changed = {
        name: (old, NOW["python"][name])
        for name, old in released["python"].items()
        if old is not None
        and name not in MADE_FOR_THE_USER | gone
        and not accepts_the_same_calls(old, NOW["python"][name])
    }
    assert changed == {}


def test_every_command_takes_the_same_arguments_and_flags(released):
    for name, old in released["commands"].items():
        new = NOW["commands"][name]
        for (kind, was_required), (now, required) in zip(
            old["arguments"], new["arguments"], strict=False
        ):
            assert (now, required and not was_required) == (kind, False), name
        assert len(new["arguments"]) >= len(old["arguments"]), name
        assert not any(required for _, required in new["arguments"][len(old["arguments"]) :]), name
        for flag, default in old["flags"].items() - new["flags"].items():
            assert flag in new["flags"], name
            assert f"`{flag} {default}`".replace("'", "") in UPGRADING, name
        added = new["flags"].keys() - old["flags"].keys()
        assert "required" not in [new["flags"][flag] for flag in added], name


@pytest.mark.parametrize("table", ["methods", "metrics"])
def test_every_name_in_a_table_means_the_same(released, table):
    assert released[table].items() <= NOW[table].items()
