import gzip
import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from widgets.driving import (
    MARKUP,
    choose,
    field,
    fill,
    markup_of,
    messages,
    pictures,
    saved,
    send,
    text_of,
    toy,
)

from glebridge import Dataset, write_arff
from glebridge.errors import DataError
from glebridge.experiments import DataSpec, load_datasets
from glebridge.widgets import DataView
from glebridge.widgets.state.dataset_list import DatasetList
from glebridge.widgets.state.label_counts import LabelCounts


def names_and_files(available):
    return {name: [file.name for file in spec.paths] for name, spec in available.specs.items()}


def test_a_folder_brings_its_subfolders_and_pairs_files_within_each(tmp_path):
    files = ["a/x-test.arff", "a/x-train.arff", "a/x.arff", "b/X.arff.gz", "b/y-train.arff"]
    for file in [*files, "b/c/z.arff", "b/c/z.arff.bz2", "b/c/d/deep.arff", ".old/hidden.arff"]:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    available = DatasetList(tmp_path)
    available.add(tmp_path)
    assert available.add(tmp_path / "a" / "x-train.arff") == ["x"]
    assert names_and_files(available) == {
        "x": ["x.arff", "x-train.arff", "x-test.arff"],
        "X (b)": ["X.arff.gz"],
        "y-train": ["y-train.arff"],
        "z": ["z.arff"],
        "z (c)": ["z.arff.bz2"],
    }


def test_all_that_compare_takes_is_listed(samples):
    pairs, available = samples / "pairs.arff", DatasetList("")
    halves = samples / "digits-train.arff", samples / "digits-test.arff"
    available.add([pairs, DataSpec(pairs, name="few", keep_labels=3), halves, toy()])
    shapes = {each.name: each.rows.Y.shape for each in load_datasets([*available.specs.values()])}
    assert shapes == {"pairs": (400, 10), "few": (400, 3), "digits": (600, 10), "toy": (48, 4)}


def test_uploads_join_up_and_stay_in_their_folder(samples, tmp_path):
    def upload(available, *names):
        return available.upload({f"../{name}": (samples / name).read_bytes() for name in names})

    available = DatasetList(tmp_path / "uploads")
    assert upload(available, "digits.xml") == []
    assert upload(available, "digits-train.arff") == ["digits-train"]
    assert upload(available, "digits-test.arff") == ["digits"]
    assert list(available.specs) == ["digits"]
    assert len(load_datasets(available.specs["digits"])[0].rows) == 600
    with pytest.raises(DataError, match=r"README\.md is not an ARFF file"):
        upload(available, "pairs.arff", "README.md")
    DatasetList(tmp_path / "uploads").upload({"digits.xml": b"another visitor's"})
    assert len(load_datasets(available.specs["digits"])[0].rows) == 600
    assert (
        sorted(len(path.relative_to(tmp_path).parts) for path in tmp_path.rglob("*.*")) == [3] * 4
    )


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        ([{"total": 2**30}], "over 500 MiB"),
        ([{"total": 9}, {"name": "a.arff", "piece": "YQ=="}, {"end": True}], "a part was lost"),
    ],
)
def test_a_bad_upload_keeps_nothing(pieces, words, tmp_path):
    assert words in messages(send(DataView(uploads=tmp_path), *pieces))
    assert not list(tmp_path.iterdir())


@settings(max_examples=25)
@given(arrays(float, (12, 5), elements=st.sampled_from([0, 0, 0, 1, 1, 1, 1, np.nan])))
def test_label_counts_match_counting_by_hand(Y):
    counts = LabelCounts(Dataset.from_arrays(np.zeros((12, 1)), Y, label_names=list("abcde")))
    rows = [row for row in Y if not np.isnan(row).any()]
    both = np.array([[sum(r[a] * r[b] for r in rows) for b in range(5)] for a in range(5)])
    assert np.array_equal(counts.together(np.arange(5)), both)
    assert np.array_equal(counts.frequencies[counts.page(0)], sorted(np.diag(both))[::-1])
    assert list(both[2, counts.around(2)[1:]]) == sorted(filter(None, both[2, [0, 1, 3, 4]]))[::-1]
    found = counts.commonest_pairs(10)
    assert [pair[2] for pair in found] == sorted(pair[2] for pair in found)[::-1]
    assert {(a, b): lift for a, b, _, lift in found} == pytest.approx(
        {
            ("abcde"[a], "abcde"[b]): both[a, b] * len(rows) / both[a, a] / both[b, b]
            for a, b in combinations(range(5), 2)
            if both[a, b]
        }
    )


def test_the_heat_map_has_the_share_of_the_rows_label():
    counts = LabelCounts(Dataset.from_arrays(np.zeros((4, 1)), [[1, 1], [1, 0], [1, 0], [1, 0]]))
    axes = counts.plot_together(counts.page(0)).axes[0]
    assert {text.get_position(): text.get_text() for text in axes.texts} == {
        (1, 0): "25",
        (0, 1): "100",
    }


def test_983_labels_are_shown_a_page_at_a_time():
    Y = np.arange(983) < np.arange(1, 984)[:, None]
    view = DataView(
        Dataset.from_arrays(Y[:, :2], Y, label_names=[f"t{n}" for n in range(983)], name="data")
    )

    def shown():
        return re.findall(r">(t\d+)<", pictures(view)["data-frequencies"])

    assert shown() == [f"t{n}" for n in range(20)]
    choose(view, "t700")
    assert shown() == ["t700", *(f"t{n}" for n in range(19))]
    choose(view, "981 to 983 of 983")
    assert shown() == ["t980", "t981", "t982"]


def test_markup_in_names_stays_text():
    view = DataView(toy("<i>$x$", label_names=MARKUP))
    assert all(name in text_of(view) for name in MARKUP)
    assert "<img src=x" not in markup_of(view)
    name, content = saved(view, "SVG", 1)
    assert name == "_i__x_-co-occurrence.svg"
    assert MARKUP[1].encode() in content
    assert b"--gb-" not in content


def test_labels_that_are_all_unknown_draw_empty_figures():
    data = toy()
    assert "Error" not in text_of(DataView(data.with_labels(np.full(data.Y.shape, np.nan))))


def test_a_file_without_labels_says_so_and_can_be_told_them(tmp_path):
    arff, _ = write_arff(tmp_path / "source.arff", toy(), style="mulan")
    folder = tmp_path / "data"
    folder.mkdir()
    text = "@relation bare\n" + arff.read_text().partition("\n")[2]
    (folder / "bare.arff.gz").write_bytes(gzip.compress(text.encode()))
    view = DataView(folder)
    assert "bare.arff.gz" in messages(view)
    assert view.dataset is None
    fill(view, "The labels are", "the last columns")
    fill(view, "How many", 4)
    field(view, "Keep the most frequent").value = "two"
    assert "'two'" in messages(view)
    field(view, "Keep the most frequent").value = "2"
    assert "Error" not in text_of(view)
    assert view.dataset.Y.shape == (48, 2)
    assert view.dataset.X.shape == (48, 5)


@pytest.mark.parametrize(
    ("source", "words"),
    [("nowhere", "nowhere: No such file"), (".", "no ARFF file"), (3, "must be a list")],
)
def test_a_bad_source_is_told_in_words(source, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert words in text_of(DataView(source))


def test_the_form_settles_blanks_and_ids(tmp_path):
    rows = [f"{n},0.5,{'1' * (n % 2)}" for n in range(1, 30)]
    (tmp_path / "d.csv").write_text("\n".join(["year,x,a", "0,0.5,0", *rows]))
    view = DataView(DataSpec(tmp_path / "d.csv", labels=-1))
    view.wait()
    assert view.dataset is None
    field(view, "Other options of read_data").value = 'blank="absent"'
    view.wait()
    assert (view.dataset.encoded_names, view.dataset.Y.sum()) == (["x"], 15)
    field(view, "Features, though like IDs").value = "year"
    view.wait()
    assert view.dataset.encoded_names == ["year", "x"]
