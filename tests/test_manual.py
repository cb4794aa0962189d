"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from glebridge.cli import main

pytestmark = pytest.mark.usefixtures("fits_here")

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


# Examples that download or need Java are covered by the tests of those parts.
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(blocks(page, "python"))
    if page.stem != "java" and "fetch_dataset" not in code
]


@pytest.fixture
def beside_the_samples(samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path / "arff_data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", EXAMPLES)
def test_a_python_example_runs_without_warnings(code, beside_the_samples, recwarn):
    exec(code, {"__name__": "example"})
    assert [str(warning.message) for warning in recwarn] == []


@pytest.mark.parametrize(
    "page", ["README.md", "docs/commands.md", "docs/costs.md", "docs/answers.md"]
)
def test_the_commands_succeed(page, beside_the_samples):
    lines = re.findall(r"(?:^|&& )glebridge (.*)", "".join(blocks(ROOT / page, "sh")), re.M)
    assert lines
    for line in lines:
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        assert stop.value.code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_bibliography_has_every_work_that_reports_cite():
    entries = (ROOT / "glebridge" / "analysis" / "references.bib").read_text("ascii")
    titles = re.findall(r"^  title = \{(.*)\},$", entries, re.M)
    listed = re.findall(r"\*(.*)\*", (ROOT / "docs" / "bibliography.md").read_text("utf-8"))
    assert sorted(listed) == sorted(re.sub("[{}]", "", title) for title in titles)
