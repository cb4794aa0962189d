"""One study, run once in worker processes, and what can be done with its results."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiments.support import Unruly, statuses, toy
from sklearn import metrics as reference

import glebridge
from glebridge import GLE, Dataset, GlebridgeWarning, compare, read_arff
from glebridge.arff import read_scores
from glebridge.errors import DataError, OptionError
from glebridge.experiments import Results, Study
from glebridge.experiments.stored_fits import stored_study
from glebridge.metrics import Metric

pytestmark = pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")

METHODS = {"gle": "gle", "br": "br", "coin": Unruly()}
STORED = Path(__file__).parent / "stored-v1"


def datasets():
    odd = toy("odd", seed=1, counts=True)
    Y = odd.Y.copy()
    Y[:4, 1] = np.nan
    return [toy("plain"), replace(odd, Y=Y, weights=np.linspace(1, 3, 45))]


def run(folder, **options):
    return compare(datasets(), METHODS, folds=2, repeats=2, folder=folder, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def results(folder):
    return run(folder)


@pytest.fixture
def copy(results, folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def value(frame, *place):
    return frame.set_index(list(frame.columns[:-1]))["value"][place]


def test_the_frames_have_every_cell_in_the_order_of_the_study(results):
    frame, cells = results.to_frame(), results.cells()
    assert list(frame) == ["dataset", "method", "repeat", "fold", "metric", "value"]
    assert list(cells)[4:] == [
        "status",
        "error",
        "n_train",
        "n_test",
        "fit_seconds",
        "predict_seconds",
        "cpu_seconds",
    ]
    places = [
        (d, m, r, f) for d in ("plain", "odd") for m in METHODS for r in (0, 1) for f in (0, 1)
    ]
    assert list(cells.iloc[:, :4].itertuples(index=False)) == places
    assert list(frame.iloc[:, :4].drop_duplicates().itertuples(index=False)) == places
    assert set(cells["status"]) == {"done"}
    assert set(cells["n_train"] + cells["n_test"]) == {45}
    assert cells["fit_seconds"].notna().all()


def test_fits_keep_their_cpu_time_and_settings(results, folder):
    loaded, details = Results.load(folder), results.details("plain", "gle", 1, 1)
    model = GLE(random_state=details["seed"]).fit(results.training_rows("plain", 1, 1))
    table = loaded.settings().query("dataset == 'plain' and repeat == 1 and fold == 1")
    kept = dict(table.query("method == 'gle'")[["setting", "value"]].to_numpy())
    assert kept == details["settings"]
    assert (kept["gamma"], kept["threshold"]) == pytest.approx((model.gamma_, model.threshold_))
    assert kept["kernel"] == model.members_.model.kernel.shape
    assert (loaded.cells()["cpu_seconds"] > 0).all()
    means = loaded.cells().groupby(["dataset", "method"])["cpu_seconds"].mean()
    assert loaded.analysis().table("cpu_seconds").means.loc["odd", "br"] == means["odd", "br"]


def test_fits_of_the_first_release_say_that_they_kept_no_settings():
    old = Results.load(STORED)
    with pytest.warns(GlebridgeWarning, match="kept no settings or CPU time, because glebridge 0"):
        old.settings()
    assert old.cells()["cpu_seconds"].isna().all()
    assert old.details(old.datasets[0], old.methods[0])["settings"] is None


def test_a_cell_is_what_its_seed_and_rows_give_by_hand(results):
    data, details = datasets()[0], results.details("plain", "gle", 1, 1)
    train, test = (data[rows] for rows in results.split("plain", 1, 1))
    model = GLE(random_state=details["seed"]).fit(train)
    frame = results.to_frame()
    assert value(frame, "plain", "gle", 1, 1, "micro_f1") == pytest.approx(
        reference.f1_score(test.Y, model.predict(test), average="micro")
    )
    assert value(frame, "plain", "gle", 1, 1, "ranking_loss") == pytest.approx(
        reference.label_ranking_loss(test.Y, model.decision_function(test))
    )
    assert details["options"] == model.get_params()
    assert details["versions"]["numpy"] == np.__version__
    assert details["versions"]["glebridge"] == glebridge.__version__


def test_known_entries_are_scored_and_weights_count(results, folder):
    for fold in (0, 1):
        output = results.output("odd", "br", 0, fold)
        test = datasets()[1][output.rows]
        known = ~np.isnan(test.Y)
        cells = (known * test.weights[:, None])[known]
        loss = reference.hamming_loss(test.Y[known], output.predictions[known], sample_weight=cells)
        assert value(results.to_frame(), "odd", "br", 0, fold, "hamming_loss") == pytest.approx(
            loss
        )
    with pytest.warns(GlebridgeWarning) as caught:
        run(folder)
    assert {each.filename for each in caught} == {__file__}
    assert "odd: 4 of 45 test rows have unknown labels" in str(results)
    assert "only the known entries" in results._repr_html_()


def test_a_measure_is_nan_without_the_scores_or_counts_that_it_needs(results):
    frame = results.to_frame(["one_error", "annotation_f"])
    unscored = (frame["method"] == "coin") & (frame["metric"] == "one_error")
    uncounted = (frame["dataset"] == "plain") & (frame["metric"] == "annotation_f")
    assert frame["value"].isna().equals(unscored | uncounted)


def test_workers_and_order_change_nothing(results):
    methods = dict(reversed(METHODS.items()))
    other = compare(datasets()[::-1], methods, folds=2, repeats=2, n_jobs=2)
    for place in results.cells().iloc[:, :4].itertuples(index=False):
        ours, theirs = results.output(*place), other.output(*place)
        assert np.array_equal(ours.predictions, theirs.predictions)
        assert np.array_equal(ours.scores, theirs.scores)


def test_a_second_run_fits_only_what_is_new_or_damaged(results, copy):
    fitted = []
    study = Study(datasets(), METHODS, folds=2, repeats=2)
    again = study.start(copy, on_cell=fitted.append).wait()
    assert not fitted
    pd.testing.assert_frame_equal(again.cells(), results.cells())

    first, second, *_ = sorted((copy / "store" / "cells").glob("*.npz"))
    shutil.copy(second, first)
    second.with_suffix(".json").write_text("{")
    next((copy / "store" / "inputs").iterdir()).write_bytes(b"")
    with pytest.raises(DataError, match="is damaged"):
        Results.load(copy).to_frame()
    study = Study(datasets(), METHODS | {"new": "gle nu=0"}, folds=2, repeats=2)
    mended = study.start(copy, on_cell=fitted.append).wait().to_frame()
    assert len(fitted) == 2 + 8
    old = mended[mended["method"] != "new"].reset_index(drop=True)
    pd.testing.assert_frame_equal(old, results.to_frame())


def test_a_stored_fit_that_took_too_long_for_a_new_limit_is_a_timeout(results, copy):
    assert set(run(copy, time_limit=1e-9).cells()["status"]) == {"timeout"}
    pd.testing.assert_frame_equal(run(copy).cells(), results.cells())


def test_saved_results_take_a_new_metric_without_the_data(results, tmp_path):
    results.save(tmp_path)
    reopened = Results.load(tmp_path)
    pd.testing.assert_frame_equal(reopened.to_frame(), results.to_frame())
    size = Metric("size", "Set size", lambda truth, guess, **weights: guess.mean(), False)
    frame = reopened.to_frame([size, "precision_at_2"])
    assert value(frame, "plain", "br", 0, 1, "size") == (
        results.output("plain", "br", 0, 1).predictions.mean()
    )
    odd = results.output("odd", "br")
    assert value(frame, "odd", "br", 0, 0, "size") == odd.predictions[odd.rows >= 4].mean()
    text = reopened.analysis([size]).text()
    assert "Set size (lower is better)" in text
    assert "odd: only rows without unknown labels" in text


def test_predictions_export_to_arff(results, tmp_path):
    labels, scores = results.export_predictions(
        tmp_path, dataset="odd", method="gle", repeat=1, fold=0
    )
    assert labels == tmp_path / "gle" / "odd-1-0.arff"
    output, written = results.output("odd", "gle", 1, 0), read_arff(labels)
    assert np.array_equal(written.Y, output.predictions)
    assert np.array_equal(written.X, datasets()[1].X[output.rows])
    assert np.array_equal(read_scores(scores)[1], output.scores)
    with pytest.raises(OptionError, match="no finished fit"):
        results.export_predictions(tmp_path, fold=7)
    with pytest.raises(OptionError, match="did you mean 'gle'"):
        results.output("odd", "glee")


def test_the_first_format_still_opens():
    stored = Results.load(STORED)
    assert statuses(stored) == {
        "br": ["done", "done", "done", "done"],
        "slow": ["timeout"] * 4,
        "bad": ["failed"] * 4,
    }
    expected = pd.read_csv(STORED / "values.csv")
    frame = stored.to_frame(expected["metric"].unique())
    pd.testing.assert_frame_equal(frame, expected, check_dtype=False)
    assert stored.details("dense", "br")["chosen"].keys() == {"estimator__C"}
    thin = stored.dataset("sparse")
    assert isinstance(thin, Dataset)
    assert (thin.is_sparse, thin.text["id"][3], thin.weights[1]) == (True, "row 3", 2)


def test_the_script_that_an_earlier_release_kept_is_found(tmp_path):
    root = shutil.copytree(STORED, tmp_path / "out") / "store"
    facts = json.loads((root / "study.json").read_text())
    del facts["format"], facts["version"]
    name = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]
    (root / "code").mkdir()
    (root / "code" / f"{name}.txt").write_text("results = compare(...)")
    store, manifest = stored_study(Results.load(root.parent))
    assert store.read_code(manifest) == "results = compare(...)"


def test_an_earlier_releases_cells_are_fitted_again_and_kept(tmp_path):
    folder, stored = shutil.copytree(STORED, tmp_path / "out"), Results.load(STORED)
    study = Study([stored.dataset("dense")], ["br"], folds=2, seed=5)
    with pytest.warns(GlebridgeWarning, match="4 stored fits .* glebridge's own code has changed"):
        run = study.start(folder)
    run.cancel()
    run.wait()
    kept = Results.load(folder / "earlier" / "1")
    pd.testing.assert_frame_equal(kept.to_frame(), stored.to_frame())
    assert statuses(study.run(folder)) == {"br": ["done", "done"]}
    assert [each.name for each in (folder / "earlier").iterdir()] == ["1"]


def test_the_same_seed_still_gives_the_stored_splits():
    stored = Results.load(STORED)
    run = Study([stored.dataset("dense")], ["br"], folds=2, seed=5).start()
    run.cancel()
    fresh = run.wait()
    assert np.array_equal(fresh.split("dense", 0, 1)[1], stored.split("dense", 0, 1)[1])
    for fact in ("seed", "data_checksum"):
        assert fresh.details("dense", "br")[fact] == stored.details("dense", "br")[fact]


def test_a_later_format_is_neither_read_nor_overwritten(copy, tmp_path):
    manifest = copy / "store" / "study.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 4}))
    for use in (Results.load, run):
        with pytest.raises(DataError, match="a later glebridge"):
            use(copy)
    with pytest.raises(DataError, match="holds no results"):
        Results.load(tmp_path)
