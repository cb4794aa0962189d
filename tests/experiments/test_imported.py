import numpy as np
import pytest
from experiments.support import statuses

from glebridge import Dataset, compare, write_arff
from glebridge.arff import write_scores
from glebridge.errors import OptionError
from glebridge.experiments import Imported

pytestmark = pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")

SCORES = np.random.default_rng(0).random((15, 4))


def brought_in(data, path, folder=None, **options):
    method = Imported("theirs", path, **options)
    return compare([(data[:30], data[30:])], [method], split="given", folder=folder)


def backwards(test, Y):
    return Dataset.from_arrays(test.X, Y[:, ::-1], label_names=test.label_names[::-1])


def write_like_meka(path, truth, scores):
    names = [f"{kind}{label}" for kind in "YP" for label in range(truth.shape[1])]
    columns = Dataset.from_arrays(np.zeros((len(truth), 1)), label_names=names)
    return write_scores(path, columns, np.hstack([truth, scores]))


def test_labels_and_scores_are_matched_by_name(data, tmp_path):
    predicted = backwards(data[30:], SCORES > 0.5)
    write_arff(tmp_path / "toy-0.arff", predicted, style="meka")
    scores = write_scores(tmp_path / "scores.arff", predicted, SCORES[:, ::-1])
    results = brought_in(data, tmp_path / "{dataset}-{fold}.arff", scores=scores)
    output = results.output("toy", "theirs")
    assert np.array_equal(output.predictions, SCORES > 0.5)
    assert np.array_equal(output.scores, SCORES)
    assert results.cells()["fit_seconds"].isna().all()


def test_a_changed_file_is_read_again(data, tmp_path):
    for cut in (0.3, 0.7):
        (path, *_) = write_arff(tmp_path / "p.arff", data[30:].with_labels(cut < SCORES))
        output = brought_in(data, path, tmp_path).output("toy", "theirs")
        assert np.array_equal(output.predictions, cut < SCORES)


def test_mekas_votes_need_a_threshold(data, tmp_path):
    path = write_like_meka(tmp_path / "p.arff", data.Y[30:], 10 * SCORES)
    assert "give a threshold" in brought_in(data, path).cells()["error"][0]
    output = brought_in(data, path, threshold=4).output("toy", "theirs")
    assert np.array_equal(output.predictions, SCORES >= 0.4)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path, test: None, "No such file"),
        (lambda path, test: write_arff(path, test[1:]), "14 rows, but the fold has 15"),
        (lambda path, test: write_arff(path, test[::-1]), "row 1 has another 'x0'"),
        (lambda path, test: write_arff(path, test.with_labels(SCORES * np.nan)), "no prediction"),
        (lambda path, test: write_scores(path, test, SCORES), "looks like a file of scores"),
        (lambda path, test: write_like_meka(path, 1 - test.Y, SCORES), "other true labels"),
        (lambda path, test: write_like_meka(path, test.Y[:, :3], SCORES[:, :3]), "has 3 labels"),
        (lambda path, test: write_like_meka(path, test.Y, SCORES * np.nan), "must be a number"),
    ],
)
def test_a_file_that_does_not_fit_fails_its_cell(data, tmp_path, write, message):
    write(tmp_path / "p.arff", data[30:])
    results = brought_in(data, tmp_path / "p.arff")
    assert statuses(results) == {"theirs": ["failed"]}
    assert message in results.cells()["error"][0]
    assert "p.arff" in results.cells()["error"][0]


def test_the_test_file_itself_is_noticed(data, tmp_path):
    (path, _) = write_arff(tmp_path / "p.arff", data[30:])
    assert "equal the true labels" in brought_in(data, path).notes()[0]


def test_repeats_of_one_split_are_no_evidence_for_a_t_test(data, tmp_path):
    for repeat in range(4):
        good = data.Y[30:].copy()
        good[0, : repeat % 2 + 1] = 1 - good[0, : repeat % 2 + 1]
        write_arff(tmp_path / f"good{repeat}.arff", data[30:].with_labels(good))
        write_arff(tmp_path / f"bad{repeat}.arff", data[30:].with_labels(1 - good))
    methods = [Imported(name, tmp_path / f"{name}{{repeat}}.arff") for name in ("good", "bad")]
    results = compare([(data[:30], data[30:])], methods, split="given", repeats=4)
    record = results.analysis().win_tie_loss("hamming_loss")
    assert (record["win"].sum(), record["untested"].sum()) == (0, 1)


def test_one_file_cannot_stand_for_several_folds(data):
    with pytest.raises(OptionError, match=r"put \{fold\} in p\.arff"):
        compare([data], [Imported("theirs", "p.arff")])


def test_exporting_never_overwrites_an_imported_file(data, tmp_path):
    (tmp_path / "theirs").mkdir()
    (path, _) = write_arff(tmp_path / "theirs" / "toy-0-0.arff", data[30:])
    with pytest.raises(OptionError, match="never overwritten"):
        brought_in(data, path).export_predictions(tmp_path)
