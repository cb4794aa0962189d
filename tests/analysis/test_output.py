import base64
import csv
import io
import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from analysis.test_records import analyse, frames, from_means
from markdown_it import MarkdownIt

from glebridge.analysis import Analysis, FrameTable

pytestmark = pytest.mark.usefixtures("fits_here")

METHODS = [
    "_a_b 50% R&D #1",
    r"$\frac$ {x}~^\input{none}",
    "<script>alert(1)</script>",
    "=1+1",
    "[x](y) *b* `c` | d",
    "Dembczyński í ß γ 中文",
    "\"q\" --x ''y''",
]
DATASETS = ["*star", "[bracket]", "@sum", "a,b", "<b>&amp;", "-x", "$a$"]
ERROR = "<img src=x> 100% of $HOME\\bin\n\tat a_b.C\x1b[2J " + "long " * 100


@pytest.fixture(scope="module")
def awkward():
    random = np.random.default_rng(0)
    results = {
        dataset: {m: list(random.normal(0.8 - 0.05 * j, 0.02, 3)) for j, m in enumerate(METHODS)}
        for dataset in DATASETS
    }
    results["a,b"]["=1+1"][1] = "failed"
    return analyse(results, error=ERROR)


@pytest.fixture(scope="module")
def written(awkward, tmp_path_factory):
    return {path.name: path for path in awkward.write(tmp_path_factory.mktemp("out") / "new")}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def compile_latex(text, folder):
    has_tex = shutil.which("pdflatex") and shutil.which("kpsewhich")
    if not has_tex or subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True).returncode:
        pytest.skip("needs pdflatex with the booktabs package")
    (folder / "paper.tex").write_text(text, encoding="ascii")
    command = [
        "pdflatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "paper",
    ]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]
    assert (folder / "paper.pdf").read_bytes().startswith(b"%PDF")
    return (folder / "paper.log").read_text(errors="replace")


def test_the_folder_holds_what_write_returns(written):
    names = ["values.csv", "cells.csv", "summary.csv", "tables.md", "tables.tex", "report.html"]
    assert list(written) == names
    assert set(written["report.html"].parent.glob("[!.]*")) == set(written.values())


def test_the_latex_compiles_with_any_names(written, tmp_path):
    text = written["tables.tex"].read_text()
    assert r"\_a\_b 50\% R\&D \#1" in text
    assert r"Dembczy\'{n}ski \'{\i} {\ss} $\gamma$" in text
    log = compile_latex(text, tmp_path)
    assert not re.search("Missing character|Float too large|Overfull", log)


def test_a_table_of_any_size_and_any_latin_name_fits_in_a_paper(tmp_path):
    letters = "".join(map(chr, range(1, 0x250))) + "αΩ●○±×≤→−²…–—‘’“”"
    names = [letters[start : start + 10] for start in range(0, len(letters), 10)]
    table = analyse({name: {f"m{j}": [0.1 * j, 0.3] for j in range(9)} for name in names}).table(
        "f1"
    )
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    log = compile_latex(f"{preamble}\n{table.to_latex()}\\end{{document}}", tmp_path)
    assert not re.search("Missing character|Float too large|Overfull", log)


def test_the_report_keeps_names_as_text_and_loads_nothing(written):
    page = Page(written["report.html"].read_text(encoding="utf-8"))
    assert set(METHODS + DATASETS) <= set(page.texts)
    assert not {"script", "link", "b"} & set(page.tags)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    pictures = [base64.b64decode(link.split(",")[1]) for link in page.links if link[0] != "#"]
    assert len(pictures) == page.tags.count("img") == 4
    for picture in pictures:
        text = " ".join(ElementTree.fromstring(picture).itertext())
        assert all(method in text for method in METHODS)


def test_the_notebook_view_keeps_names_as_text(awkward):
    page = Page(awkward._repr_html_())
    assert {*METHODS, *DATASETS, "failed 1/3"} <= set(page.texts)
    assert not {"script", "img", "b"} & set(page.tags)


def test_markdown_keeps_names_as_text(written):
    source = written["tables.md"].read_text(encoding="utf-8")
    page = Page(MarkdownIt("commonmark").enable("table").render(source))
    assert {*METHODS, *DATASETS, "failed 1/3"} <= set(page.texts)
    assert not {"script", "img", "a", "b", "code"} & set(page.tags)


@pytest.mark.parametrize("name", ["values.csv", "cells.csv", "summary.csv"])
def test_csv_holds_no_formula(written, name):
    with written[name].open(encoding="utf-8", newline="") as stream:
        fields = {field for row in csv.reader(stream) for field in row}
    assert {"'=1+1", "'@sum", "'-x", "a,b"} <= fields
    assert not any(field.startswith(("=", "+", "@", "-x")) for field in fields)


def test_csv_keeps_every_digit_and_the_sign():
    table = analyse({"a\rb": {"m": [-1 / 3]}}).table("f1")
    (row,) = csv.DictReader(io.StringIO(table.to_csv(), newline=""))
    assert (row["dataset"], float(row["mean"])) == ("a\rb", -1 / 3)


def test_every_format_shows_the_same_numbers(awkward, written):
    summary = (
        pd.read_csv(written["summary.csv"]).query("metric == 'example_f1'").dropna(subset="mean")
    )
    texts = [
        written[name].read_text("utf-8") for name in ("tables.md", "tables.tex", "report.html")
    ]
    for text in [*texts, awkward.text()]:
        assert all(f"{mean:.4f}" in text for mean in summary["mean"])
        assert "Friedman test over 6 datasets" in text


def test_terminal_text_is_narrow_and_free_of_control_codes(awkward):
    tables, failures = awkward.text().split("Failed fits")
    assert max(map(len, tables.splitlines())) <= 100
    assert all(name in tables for name in METHODS)
    assert "\x1b" not in failures
    assert "100% of $HOME" in failures


@pytest.mark.parametrize("status", ["failed", "pending"])
@pytest.mark.parametrize("metrics", [["example_f1"], []])
def test_a_run_without_any_result_is_still_reported(status, metrics, tmp_path):
    analysis = analyse({"d": {"a": [status] * 2, "b": [status] * 2}}, metrics)
    assert f"4 fits: 4 {status}" in analysis.text()
    assert analysis.summary()["mean"].isna().all()
    assert f"{status} 2/2" in analysis.write(tmp_path)[-1].read_text(encoding="utf-8")


def test_notes_reach_every_report(tmp_path):
    analysis = Analysis(*frames({"d": {"a": [0.5]}}), notes=["3 rows have unknown labels"])
    reports = [path.read_text("utf-8") for path in analysis.write(tmp_path, [])[3:]]
    for text in [analysis.text(), analysis._repr_html_(), *reports]:
        assert "3 rows have unknown labels" in text


def test_notes_are_no_markdown(tmp_path):
    notes = ["1. set: rows left out", "- x", "==="]
    Analysis(*frames({"d": {"a": [0.5]}}), notes=notes).write(tmp_path, [])
    page = Page(MarkdownIt().render((tmp_path / "tables.md").read_text("utf-8")))
    assert "\n".join(notes) in page.texts


def test_a_bad_option_writes_nothing(awkward, tmp_path):
    with pytest.raises(ValueError, match="no metric 'jaccard'"):
        awkward.write(tmp_path, ["f1", "jaccard"])
    assert not list(tmp_path.iterdir())


def test_the_diagram_draws_each_group_and_the_critical_difference():
    analysis = from_means(np.random.default_rng(0).normal(np.arange(12), 2, (10, 12)))
    test, figure = analysis.friedman("f1"), analysis.plot_critical_difference("f1")
    spans = [(min(line.get_xdata()), max(line.get_xdata()), line) for line in figure.axes[0].lines]
    bars = [(low, high) for low, high, line in spans if line.get_linewidth() > 2]
    assert len(bars) == len(test.groups) > 1
    for (low, high), group in zip(bars, test.groups, strict=True):
        ranks = test.average_ranks
        assert tuple(ranks.index[ranks.between(low, high)]) == group
    assert (1, 1 + test.critical_difference) in [span[:2] for span in spans]
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_the_diagram_explains_when_there_is_no_test():
    figure = from_means([[0.1, 0.2, 0.3]]).plot_critical_difference("f1")
    assert not figure.axes
    assert "at least 5 datasets" in figure.texts[0].get_text()


def test_plots_show_the_values_and_name_what_is_missing():
    frame, cells = frames({"d": {"a": [0.2, 0.4], "b": [0.9, "timeout"], "c": [0.5, 0.7]}})
    cells.loc[cells["method"] == "c", "fit_seconds"] = np.nan
    analysis = Analysis(frame, cells)

    (axes,) = analysis.plot_spread("f1").axes
    drawn = np.concatenate([line.get_xdata() for line in axes.lines])
    assert drawn == pytest.approx([0.2, 0.4, 0.3, 0.5, 0.7, 0.6])
    assert [text.get_text() for text in axes.texts] == ["timed out 1/2"]

    (axes,) = analysis.plot_time("f1").axes
    assert [tuple(line.get_xydata()[0]) for line in axes.lines] == [pytest.approx((2, 0.3))]
    assert " ".join(axes.get_xlabel().split()) == "Not drawn: b (timed out 1/2), c (not timed)"


def test_twelve_methods_differ_by_shape_and_pyplot_holds_no_figure():
    figure = from_means([np.linspace(0, 1, 12)]).plot_time("f1")
    assert len({line.get_marker() for line in figure.axes[0].lines}) == 12
    pyplot = sys.modules.get("matplotlib.pyplot")
    assert figure.canvas.manager is None
    assert pyplot is None or not pyplot.get_fignums()


def test_notes_leave_with_what_they_are_about():
    results = {name: {"a": [0.5], "b": [0.4]} for name in ("d", "d: e")}
    notes = [("rare", "d", None), ("odd", "d: e", None), ("warned", "d", "b"), ("slow", None, "b")]
    notes.append("b: for all")
    analysis = Analysis(*frames(results), notes=notes)
    assert analysis.select(datasets="d: e").notes == ["odd", "slow", "b: for all"]
    assert analysis.select(datasets="d", methods="a").notes == ["rare", "b: for all"]


def eight_methods(length, datasets=6):
    random = np.random.default_rng(0)
    names = [f"m{j} estimator=LogisticRegression {'W_' * 40}"[:length].strip() for j in range(8)]
    rows = [f"data{i}-{'long' * 30}"[: max(length, 6)] for i in range(datasets)]
    results = {row: {name: list(random.random(3)) for name in names} for row in rows}
    return analyse(results, ["example_f1", "hamming_loss"])


@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_eight_methods_and_long_names_stay_one_legible_table(columns, tmp_path):
    tables = [
        eight_methods(2, 17).table("f1").to_latex(caption="50% of $x$", label="tab:a_b"),
        eight_methods(25).table(["f1", "hamming_loss"]).to_latex(caption="$F_1$", escape=False),
        eight_methods(90, 3).table("f1").to_latex(),
        eight_methods(90, 8).table("f1").to_latex(ranks=False, std=False),
    ]
    assert [text.count(r"\begin{tabular}") for text in tables] == [1] * 4
    assert r"\caption{50\% of {\char36}x{\char36}}\label{tab:a_b}" in tables[0]
    assert all(text in tables[1] for text in [r"\caption{$F_1$}", "Hamming loss (lower is better)"])
    assert [bool(re.search(r"rank|\\pm|\(1\)", text)) for text in tables] == [True] * 3 + [False]
    logged = "\n".join(tables).replace(r"\resizebox{", r"\logged{")
    start = (
        rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}"
        r"\newcommand\logged[3]{\sbox0{#3}\typeout{WIDE \the\wd0 \the\linewidth}"
        r"\resizebox{#1}{#2}{#3}}\begin{document}"
    )
    log = compile_latex(f"{start}\n{logged}\\end{{document}}", tmp_path)
    assert not re.search("Missing character|Float too large|Overfull", log)
    scales = [float(b) / float(a) for a, b in re.findall(r"WIDE ([\d.]+)pt ?([\d.]+)pt", log)]
    assert len(scales) == 4
    assert min(scales) > 0.75


def test_a_long_table_of_several_measures_goes_on_under_one_label():
    table = eight_methods(2, 17).table(["f1", "hamming_loss"])
    text = table.to_latex(label="tab:all")
    assert [text.count(each) for each in (r"\label", "(continued)", "data16")] == [1, 1, 2]
    assert all(f"{mean:.4f}" in text for mean in table.to_frame()["mean"])
    with pytest.raises(ValueError, match="label may hold"):
        table.to_latex(label="a}%")


@pytest.mark.parametrize("held", ["values.csv", "summary.csv", "report.html"])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_file_that_is_open_elsewhere_keeps_the_whole_old_report(
    held, from_the_start, tmp_path, monkeypatch
):
    old = dict.fromkeys(("values.csv", "summary.csv", "tables.md", "report.html"), b"old")
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    replace = Path.replace

    def as_on_windows(source, target):
        if target.name == held and (from_the_start or source != target):
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(PermissionError, match=f"so no file was.*spreadsheet.*{held}"):
        analyse({"d": {"a": [0.5]}}).write(tmp_path, [], overwrite=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == old


def test_any_frame_is_a_table_in_every_format():
    frame = pd.DataFrame({"dataset": ["=a_b", "中"], "rows": [3, 40], "f1": [1 / 3, np.nan]})
    table = FrameTable(frame, "Scores")
    assert str(table).splitlines()[3:] == ["=a_b     3     0.3333", "中       40    –"]
    assert json.loads(table.to_json()) == [
        {"dataset": "=a_b", "rows": 3, "f1": 1 / 3},
        {"dataset": "中", "rows": 40, "f1": None},
    ]
    assert table.to_csv().splitlines()[1] == f"'=a_b,3,{1 / 3}"
    assert r"=a\_b & 3 & 0.3333" in table.to_latex()


def test_a_reports_picture_puts_each_value_where_its_axis_says(tmp_path):
    values = {"<a> & $b$": [0.21, 0.48, 0.37], "late": [0.9, "timeout", 0.1]}
    analyse({"d": values}).write(tmp_path)
    sources = re.findall(r'base64,([^"]+)', (tmp_path / "report.html").read_text("utf-8"))
    picture = ElementTree.fromstring(base64.b64decode(sources[0]))
    texts = {"".join(each.itertext()): each for each in picture.findall(".//{*}text")}
    assert {"<a> & $b$", "timed out 1/3"} <= texts.keys()

    def across(element):
        return float(re.match(r"translate\((\S+)", element.get("transform"))[1])

    ticks = {float(t): across(each) for t, each in texts.items() if re.fullmatch(r"[\d.]+", t)}
    plot = picture.find("{*}g")
    dots = [across(plot) + float(dot.get("cx")) for dot in plot.findall("{*}circle")]
    to_value = np.polyfit(list(ticks.values()), list(ticks), 1)
    assert np.polyval(to_value, dots) == pytest.approx(values["<a> & $b$"], abs=1e-3)
