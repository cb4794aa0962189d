"""The workbench in real JupyterLab and Voilà. The tests share one notebook, in this order."""

import re
import zipfile

import numpy as np
import pandas as pd
import psutil
import pytest
from experiments.support import wait_until
from playwright.sync_api import expect, sync_playwright
from sklearn.model_selection import ShuffleSplit
from widgets.browser import (
    choose,
    choose_theme,
    download,
    field,
    jupyter,
    launch,
    new_page,
    open_tab,
    run_cell_again,
    run_notebook,
    skip_without_chromium_or_java,
    write_notebook,
)
from widgets.driving import MARKUP, settled, tick, toy

from glebridge import compare, read_arff, write_arff
from glebridge.errors import GlebridgeError
from glebridge.experiments import Results, Study
from glebridge.experiments.worker_main import SCRIPT
from glebridge.widgets import RunView

ODD = "<b>$x_1$"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    (folder / "my_datasets").mkdir()
    write_arff(folder / "my_datasets" / "a.arff", toy(label_names=[c * 27 for c in "abcdefghijkl"]))
    write_arff(folder / "my_datasets" / "marked.arff", toy("m", 1, MARKUP, 90), style="mulan")
    start = "from glebridge.widgets import Workbench\n"
    write_notebook(folder / "lab.ipynb", f"{start}Workbench('my_datasets', ['gle'], folder='out')")
    write_notebook(folder / "app.ipynb", f"{start}Workbench('first')")
    write_notebook(folder / "kept.ipynb", f"{start}Workbench(folder='kept')")
    return folder


@pytest.fixture(scope="module")
def site(root, tmp_path_factory):
    skip_without_chromium_or_java()
    strays = []
    with jupyter(root, tmp_path_factory.mktemp("home")) as url, sync_playwright() as playwright:
        page = new_page(launch(playwright), strays)
        page.on("dialog", lambda dialog: (strays.append(dialog.message), dialog.accept()))
        yield page, url, strays


@pytest.fixture(scope="module")
def page(site):
    page, url, _ = site
    run_notebook(page, url("lab/tree/lab.ipynb"))
    return page


@pytest.fixture(scope="module")
def finished(page, root):
    """GLE against MEKA's classifier chain, on the dataset with markup in its labels."""
    run = open_tab(page, "Run")
    run.get_by_role("checkbox", name="a", exact=True).uncheck()
    run.locator(".gb-captioned", has_text="MEKA").get_by_label("CC", exact=True).check()
    field(run, "Folds").fill("3")
    field(run, "Folds").press("Tab")
    expect(run).to_contain_text("1 dataset × 2 methods × 3 splits = 6 fits")
    run.get_by_role("button", name="Run").dblclick()
    run.get_by_text("Finished: 6 of 6 fits").wait_for()
    expect(run.locator(".gb-error")).to_have_count(0)
    return Results.load(root / "out")


def workers_of(root):
    return [
        process
        for process in psutil.Process().children(recursive=True)
        if SCRIPT in process.as_dict(["cmdline"], [])["cmdline"]
        and process.as_dict(["cwd"])["cwd"] == str(root)
    ]


def test_choosing_data_shows_its_labels_as_text(page):
    data = open_tab(page, "Data")
    field(data, "Dataset").select_option(label="marked")
    expect(data.locator(".gb-tiles b").first).to_have_text("90")
    for picture in (data.locator("svg").first, data.locator("svg").last):
        expect(picture).to_contain_text(MARKUP[1])
        expect(picture).to_contain_text("<img src=x")


def test_figures_side_by_side_are_whole_in_a_narrow_window(page):
    data, usual = open_tab(page, "Data"), page.viewport_size
    field(data, "Dataset").select_option(label="a")
    expect(data.locator("svg").last).to_contain_text("l" * 27)
    page.set_viewport_size({"width": 1260, "height": usual["height"]})
    page.wait_for_function("document.querySelector('.gb-columns').clientWidth < 830")
    cut = data.locator(".gb-picture").evaluate_all(
        "all => all.map(p => p.scrollWidth - p.clientWidth)"
    )
    page.set_viewport_size(usual)
    field(data, "Dataset").select_option(label="marked")
    assert cut == [0, 0]


def test_gle_runs_against_meka(page, finished):
    assert finished.cells()["status"].tolist() == ["done"] * 6
    assert finished.details("marked", "meka:CC")["versions"]["MEKA"]
    means = finished.to_frame("example_f1").groupby("method")["value"].mean()
    compare = open_tab(page, "Compare")
    expect(compare.locator(".glebridge-sheet strong")).to_have_text(f"{means.max():.4f}")
    expect(compare.locator(".gb-differences")).to_contain_text(
        f"{abs(means['gle'] - means['meka:CC']):.4f}"
    )
    expect(compare.locator("svg:visible")).to_have_count(2)
    assert compare.evaluate("view => view.scrollWidth <= view.clientWidth")
    pair = open_tab(page, "Side by side")
    expect(pair.locator("table.gb-rows")).to_contain_text(MARKUP[0])
    reliability = pair.get_by_role("img", name="reliability")
    for text in ("All labels together", "Observed frequency", "Entries", "meka:CC"):
        expect(reliability).to_contain_text(text)
    field(pair, "Label, for the curves and the rows below").select_option(index=1)
    expect(reliability).to_contain_text(MARKUP[0])
    field(pair, "Label, for the curves and the rows below").select_option(index=0)
    expect(pair).to_contain_text("They disagree on")
    expect(reliability).to_contain_text("All labels together")
    number = pair.locator("table.gb-rows tbody tr").nth(1).locator("td").first.inner_text()
    field(pair, "Row to explain").select_option(label=number)
    pair.get_by_role("button", name="Explain").click()
    expect(pair.locator(".gb-warning")).to_contain_text(f"makes of row {number}. It does not tell")
    expect(pair.locator(".gb-why").last).to_contain_text("Training rows")
    for name in MARKUP:
        expect(pair.locator(".gb-why").first).to_contain_text(name)
    assert pair.evaluate("view => view.scrollWidth <= view.clientWidth")


def test_the_downloaded_arff_reads_back(page, finished, tmp_path):
    take = open_tab(page, "Take away")
    field(take, "Method").select_option(label="meka:CC")
    with zipfile.ZipFile(
        download(take, "ARFF, XML, scores and probabilities", tmp_path)
    ) as archive:
        archive.extractall(tmp_path)
    stem = tmp_path / "marked-meka_CC-0-all"
    found = read_arff(f"{stem}.arff", labels=f"{stem}.xml")
    assert found.label_names == MARKUP
    assert np.array_equal(found.X, finished.dataset("marked").X)
    for fold in range(3):
        output = finished.output("marked", "meka:CC", fold=fold)
        assert np.array_equal(found.Y[output.rows], output.predictions)
    table = pd.read_csv(download(take, "CSV", tmp_path))
    assert table["method"].tolist() == ["gle", "meka:CC"]
    assert download(take, "PDF", tmp_path).read_bytes().startswith(b"%PDF")
    assert 'MethodSpec("meka:CC")' in download(take, "Python", tmp_path).read_text()


def test_a_slider_moves_the_measures(page):
    inside = open_tab(page, "Inside GLE")
    inside.get_by_role("button", name="Fit GLE").click()
    measures = inside.locator("table", has_text="Held-out measure")
    expect(measures).to_be_visible()
    before = measures.text_content()
    track = inside.locator(".gb-threshold .noUi-base")
    track.click(position={"x": track.bounding_box()["width"] * 0.95, "y": 1})
    expect(measures).not_to_have_text(before)
    inside.get_by_role("button", name="Back to the fit").click()
    expect(measures).to_have_text(before)


def test_figures_follow_the_theme(page):
    inside = open_tab(page, "Inside CLEMS")
    inside.get_by_role("button", name="Embed the label sets").click()
    words = inside.locator("svg text").first
    expect(words).to_have_css("fill", "rgb(0, 0, 0)")
    choose_theme(page, "JupyterLab Dark")
    expect(words).to_have_css("fill", "rgb(255, 255, 255)")
    paper = inside.locator("svg path[style*=gb-paper]").first
    expect(paper).to_have_css("fill", re.compile(r"color\(srgb 0\.0\d+ 0\.0\d+ 0\.0\d+\)"))


def test_an_upload_in_several_pieces_arrives_whole(page, root, tmp_path):
    arff, xml = write_arff(tmp_path / "up.arff", toy(n_rows=33), style="mulan")
    arff.write_bytes(b"% padding\n" * 110_000 + arff.read_bytes())
    data = open_tab(page, "Data")
    data.locator("input[type=file]").set_input_files(
        [
            {"name": f"{ODD}{path.suffix}", "mimeType": "", "buffer": content}
            for path, content in [(arff, arff.read_bytes()), (xml, xml.read_bytes())]
        ]
    )
    expect(data.locator(".gb-tiles b").first).to_have_text("33")
    (kept,) = root.glob("uploads/*/*.arff")
    assert kept.read_bytes() == arff.read_bytes()
    tick = open_tab(page, "Run").locator(".gb-ticks code", has_text="x_1")
    expect(tick).to_have_text(kept.stem)

    data = open_tab(page, "Data")
    rows = "".join(f"{row},{'rock;live' if row % 2 else 'folk'}\n" for row in range(12))
    data.locator("input[type=file]").set_input_files(
        {"name": "songs.csv", "mimeType": "text/csv", "buffer": f"tempo,genres\n{rows}".encode()}
    )
    expect(data).to_contain_text("nothing says which columns are labels")
    choose(field(data, "The labels are"), "tags in one column")
    field(data, "Column names").fill("genres")
    field(data, "Column names").press("Enter")
    expect(data.locator(".gb-tiles b").first).to_have_text("12")


def test_the_cell_run_again_follows_the_run_and_its_stop_keeps_the_fits(page, finished, root):
    run = open_tab(page, "Run")
    run.get_by_title("Remove meka:CC").click()
    run.get_by_role("button", name="None").click()
    run.get_by_role("checkbox", name="marked").check()
    field(run, "Repeats").fill("100")
    field(run, "Repeats").press("Tab")
    expect(run).to_contain_text("= 300 fits")
    run.get_by_role("button", name="Run").click()
    expect(run.get_by_role("alertdialog")).to_contain_text("3 finished fits out of view (meka:CC")
    run.get_by_role("button", name="Run anyway").click()
    # The worker is frozen after some new fits, so that a slow browser cannot let the run finish.
    wait_until(lambda: len(list(root.glob("out/store/cells/*.json"))) >= 10)
    (worker,) = workers_of(root)
    worker.suspend()
    run_cell_again(page)
    expect(run).to_contain_text("Running: ")
    expect(run.locator(".gb-progress")).to_contain_text(re.compile(r"([7-9]|\d\d)●"))
    expect(run.locator(".gb-progress")).to_contain_text("so far")
    run.get_by_role("button", name="Stop").click()
    expect(run).to_contain_text("Stopped after")
    expect(run.get_by_role("button", name="Run").first).to_be_enabled()
    assert not workers_of(root)
    counts = Results.load(root / "out").cells()["status"].value_counts()
    assert set(counts.index) == {"done", "pending"}
    expect(run).to_contain_text(f"Stopped after {counts['done']} of")


def test_a_new_kernel_has_the_study_its_upload_and_its_rows(page, finished, root):
    run = open_tab(page, "Run")
    run.get_by_role("button", name="Bring back").click()
    run.get_by_role("button", name="Bring it back").click()
    expect(run).to_contain_text("1 dataset × 2 methods × 3 splits")
    assert Results.load(root / "out").cells().equals(finished.cells())
    run.get_by_title("Remove meka:CC").click()
    run.get_by_role("checkbox", name="songs").check()
    run.get_by_role("button", name="Copy").click()
    field(run, "nu").fill("0")
    field(run, "nu").press("Tab")
    run.get_by_role("button", name="Run").click()
    run.get_by_role("button", name="Run anyway").click()
    run.get_by_text("Finished: 12 of 12 fits").wait_for()
    before = Results.load(root / "out").cells()

    run_cell_again(page, restart=True)
    expect(open_tab(page, "Compare")).to_contain_text("Example-based F1 (higher is better): where")
    run = open_tab(page, "Run")
    expect(run.locator(".gb-progress")).to_contain_text("gle (nu=0)")
    run.get_by_role("checkbox", name="all-labels").check()
    run.get_by_role("button", name="Run").click()
    run.get_by_text("Finished: 18 of 18 fits").wait_for()
    after = Results.load(root / "out")
    assert (after.datasets, after.methods) == (
        ["marked", "songs"],
        ["gle", "gle (nu=0)", "all-labels"],
    )
    assert after.cells().query("method != 'all-labels'").reset_index(drop=True).equals(before)

    finished.save(root / "other")
    field(run, "Store in the folder").fill("other")
    run.get_by_role("button", name="Run").click()
    expect(run.get_by_role("alertdialog")).to_contain_text("other holds another study")
    run.get_by_role("button", name="Cancel").click()
    expect(field(run, "Store in the folder")).to_have_value("out")
    assert Results.load(root / "other").methods == finished.methods


def test_nothing_left_the_machine_and_no_name_was_run(site, finished):
    assert site[2] == []


def test_voila_reopens_the_experiment_offline(site, finished, root, tmp_path):
    finished.save(root / "first")
    page, url, _ = site
    page.goto(url("voila/render/app.ipynb"))
    page.locator(".gb-differences").wait_for()
    expect(page.locator(".gb-differences")).to_contain_text("meka:CC")
    found = read_arff(download(open_tab(page, "Take away"), "ARFF alone", tmp_path))
    output = finished.output("marked", "gle")
    assert np.array_equal(found.Y[output.rows], output.predictions)


@pytest.fixture(scope="module")
def under_way(root, fits_here):
    """A run of this process, which waits. Since the study before it, its first file has changed."""
    files = [root / f"{name}.arff" for name in "pqr"]
    for seed, file in enumerate(files):
        write_arff(file, toy(seed=seed))
    compare(files[0], ["all-labels"], folds=2, folder=root / "kept")
    write_arff(files[0], toy(n_rows=60))
    (root / "planted.py").write_text("from sklearn.tree import DecisionTreeClassifier as Tree")
    methods = {"ours": "least-cost n_trees=3 cost=prices:miss=5,false_alarm=2"}
    options = {"metrics": ["composition_loss", "macro_f1"], "split": ShuffleSplit(2, test_size=0.6)}
    fits_here.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root)
        run = Study(files, methods | {"mine": "planted:Tree"}, **options).start(root / "kept")
    yield run
    run.cancel()


@pytest.fixture(scope="module")
def app(site, under_way):
    page, url, _ = site
    page.goto(url("voila/render/kept.ipynb"))
    return page


def test_a_page_follows_and_stops_the_run_of_another_process(app, under_way):
    run = open_tab(app, "Run")
    expect(run).to_contain_text("Running: 0 of 12 fits")
    expect(run.locator(".gb-progress")).to_contain_text("○○")
    run.get_by_role("button", name="Stop").click()
    expect(run).to_contain_text("Stopped after 0 of 12 fits")
    with pytest.raises(GlebridgeError, match="stopped"):
        under_way.wait()


def test_stored_code_is_fitted_once_it_is_trusted(app, root):
    run = open_tab(app, "Run")
    expect(run.locator(".gb-method", has_text="mine")).to_contain_text("until you trust it")
    run.get_by_role("button", name="Trust its code").click()
    expect(run.get_by_role("button", name="Trust its code")).to_have_count(0)
    run.get_by_role("button", name="Run").click()
    expect(run).to_contain_text("Finished: 12 of 12 fits")
    assert Results.load(root / "kept").statuses() == {"done": 12}


def test_the_report_has_the_measure_on_screen_by_any_convention(app, tmp_path):
    take = open_tab(app, "Take away")
    choose(field(take, "Measure"), "Micro recall")
    choose(field(take, "Convention"), "scikit-learn")
    expect(take.locator(".gb-code")).to_contain_text('"micro_recall", convention="sklearn"')
    with zipfile.ZipFile(download(take, "HTML, LaTeX and CSV", tmp_path)) as archive:
        values = pd.read_csv(archive.open("values.csv"))
    assert set(values["metric"]) == {"micro_recall", "macro_f1"}


def test_downloads_name_their_convention_and_hold_no_row_twice(app, root, tmp_path):
    take = open_tab(app, "Take away")
    for button in (re.compile(r"^\W*LaTeX$"), "SVG"):
        file = download(take, button, tmp_path)
        assert file.stem.endswith("-sklearn")
        assert "Convention: scikit-learn" in file.read_text("utf-8")
    expect(field(take, "Rows").locator("option")).to_have_text(["fold 0", "fold 1"])
    with pytest.raises(GlebridgeError, match="share test rows"):
        Results.load(root / "kept").export_predictions(tmp_path, fold="all")


def test_the_code_inside_gives_what_is_on_the_screen(app, root, monkeypatch):
    inside = open_tab(app, "Inside LeastCost")
    inside.get_by_role("button", name="Fit LeastCost").click()
    expect(inside).to_contain_text("Cost per row at 5 : 2")
    monkeypatch.chdir(root)
    exec(inside.locator(".gb-call").inner_text(), names := {})
    recall = names["scored"]["micro_recall"]
    shown = inside.locator("tr", has_text="Micro recall").locator("td").nth(1)
    expect(shown).to_have_text(f"{recall:.4f}")
    rows = inside.locator(".gb-scroll", has=app.locator(".gb-rows"))
    assert rows.evaluate("box => box.scrollHeight <= box.clientHeight")


def test_a_study_is_brought_back_with_the_rows_that_it_had(app):
    run = open_tab(app, "Run")
    run.get_by_role("button", name="Bring back").click()
    run.get_by_role("button", name="Bring it back").click()
    expect(run.get_by_role("checkbox", name="p (newer)")).not_to_be_checked()
    data = open_tab(app, "Data")
    expect(field(data, "Dataset")).to_have_value("p")
    expect(data.locator(".gb-tiles b").first).to_have_text("48")


def test_a_stale_page_overwrites_nothing(app, root):
    run = open_tab(app, "Run")
    tick(settled(RunView(folder=root / "kept")), "frequent-set")
    run.get_by_role("checkbox", name="q", exact=True).click()
    expect(run.locator(".gb-warning")).to_contain_text("Another page has changed kept")
    expect(run.get_by_role("checkbox", name="frequent-set")).to_be_checked()
    assert "frequent-set" in (root / "kept/store/workbench.json").read_text()


def test_a_double_click_removes_one_dataset(app):
    data = open_tab(app, "Data")
    data.get_by_role("button", name="Remove").dblclick()
    data.get_by_role("button", name="Add").click()  # its answer comes after those to both clicks
    expect(data.locator(".gb-error")).to_contain_text("type the path")
    expect(field(data, "Dataset").locator("option")).to_have_text(["q", "r", "p (newer)"])
