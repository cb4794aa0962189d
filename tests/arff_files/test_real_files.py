import json

import numpy as np
import pytest
from arff_files.helpers import assert_same, dense, written_values
from numpy.testing import assert_array_equal

from glebridge.arff import read_arff, write_arff
from glebridge.data import Dataset
from glebridge.data.exchange import import_liac
from glebridge.errors import DataError
from glebridge.formats import data_files

FEATURES_AND_LABELS = {
    "bibtex": (1836, 159),
    "birds": (260, 19),
    "cal500": (68, 174),
    "delicious": (500, 983),
    "emotions": (72, 6),
    "enron": (1001, 53),
    "flags": (19, 7),
    "genbase": (1186, 27),
    "hierarchical": (82, 364),
    "medical": (1449, 45),
    "scene": (294, 6),
    "tmc2007-500": (500, 22),
    "yeast": (103, 14),
}


def cases(shared, *, bad):
    for expected in sorted((shared / "arff-cases").glob("*/expected.json")):
        if expected.parent.name.startswith("bad-") == bad:
            yield data_files(expected.parent)[0], json.loads(expected.read_bytes())


def test_good_cases_load_and_survive_writing(shared, tmp_path):
    good = list(cases(shared, bad=False))
    assert len(good) >= 25
    for number, (path, expected) in enumerate(good):
        dataset = read_arff(path)
        assert dataset.label_names == expected["label_names"], path
        assert dataset.feature_names == expected["feature_names"], path
        assert written_values(dataset, dataset.feature_names) == expected["features"], path
        assert_array_equal(dataset.Y, np.array(expected["labels"], dtype=float), str(path))
        assert_array_equal(dataset.weights, expected.get("weights"), str(path))
        for sparse in [False, True]:
            written, *_ = write_arff(tmp_path / f"{number}.arff", dataset, sparse=sparse)
            assert_same(read_arff(written), dataset)


def test_bad_cases_are_refused_with_their_cause(shared):
    bad = list(cases(shared, bad=True))
    assert len(bad) >= 9
    for path, expected in bad:
        with pytest.raises(DataError) as caught:
            read_arff(path)
        assert str(path) in str(caught.value)
        message = str(caught.value).replace(str(path), "").lower()
        assert any(cause in message for cause in expected["error_mentions"]), message


@pytest.mark.parametrize("name", FEATURES_AND_LABELS)
def test_mulan_files_load_and_line_up(shared, name):
    first, *others = map(read_arff, data_files(shared / "data" / name))
    assert (len(first.feature_names), len(first.label_names)) == FEATURES_AND_LABELS[name]
    assert list(first.text) == (["protein"] if name == "genbase" else [])
    for other in others:
        assert other.aligned_to(first).shape == other.shape
        assert other.encoded_names == first.encoded_names


@pytest.mark.parametrize(
    "file", ["birds/birds-test", "flags/flags", "medical/medical", "hierarchical/hierarchical-test"]
)
def test_values_are_those_that_liac_arff_reads(shared, file):
    path = shared / "data" / f"{file}.arff"
    ours = read_arff(path)
    theirs = import_liac().loads(path.read_text(encoding="utf-8"))
    assert ours.to_frame().shape == np.shape(theirs["data"])
    assert written_values(ours, [a.name for a in ours.header.attributes]) == theirs["data"]


def test_meka_files(shared):
    folder = shared / "data" / "meka"
    imdb = read_arff(folder / "Imdb.arff.bz2")
    assert (imdb.shape, imdb.Y.shape[1], imdb.X.indices.dtype) == ((120919, 1001), 28, np.int32)
    music = read_arff(folder / "Music.arff")
    unlabelled = read_arff(folder / "Music_missing_classes.arff", like=music)
    assert np.isnan(unlabelled.Y).all()
    assert_array_equal(unlabelled.X, music.X)
    with pytest.raises(DataError, match=r"'c-class'.*multi-target"):
        read_arff(folder / "solar_flare.arff")


def test_the_two_editions_of_enron_line_up(shared):
    mulan = read_arff(shared / "data" / "enron" / "enron.arff")
    meka = read_arff(shared / "data" / "meka" / "Enron.arff.bz2", like=mulan)
    assert_array_equal(dense(meka.X), dense(mulan.X))
    assert_array_equal(meka.Y, mulan.Y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["birds", "emotions", "flags", "hierarchical", "scene", "yeast"])
def test_published_test_files_are_not_taken_for_scaled(shared, name):
    train, test = (read_arff(shared / f"data/{name}/{name}-{p}.arff") for p in ("train", "test"))
    assert test.aligned_to(train).header.read_notes.scales


@pytest.mark.unix
@pytest.mark.parametrize(("file", "count"), [("medical/medical", 45), ("langlog/llog", 75)])
def test_a_stale_count_is_refused(shared, tmp_path, file, count):
    path, link = shared / "data" / f"{file}.arff", tmp_path / "alone.arff"
    link.symlink_to(path)
    with pytest.raises(DataError, match=f"after -C {count}.*labels=-{count}"):
        read_arff(link)
    assert read_arff(link, labels=-count).label_names == read_arff(path).label_names
    with pytest.raises(DataError, match=r"\.xml marks"):
        read_arff(path, labels=count)


def test_statistics_are_the_published_ones(shared):
    folder = shared / "data" / "scene"
    scene = Dataset.concat(map(read_arff, data_files(folder))).statistics()
    assert (scene.rows, scene.distinct_label_sets) == (2407, 15)
    assert (scene.cardinality, scene.density) == pytest.approx((1.074, 0.179), abs=5e-4)


def test_cal500_counts(shared):
    folder = shared / "data" / "cal500"
    cal500 = read_arff(folder / "cal500.arff", counts=folder / "cal500-counts.csv")
    positive = cal500.counts[cal500.Y == 1]
    assert (positive.min(), positive.max()) == (2, 14)
    assert np.count_nonzero(cal500.counts[cal500.Y == 0]) == 4242
