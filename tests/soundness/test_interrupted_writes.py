"""A full disk or a kill in the middle of any write leaves the old files whole."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from toy_data import make_counts, make_problem

from glebridge import Dataset, write_arff
from glebridge._atomic import atomic_write, written_together
from glebridge.experiments import Results

pytestmark = pytest.mark.usefixtures("fits_here")

TESTS = Path(__file__).parents[1]
SETUP = f"""
from pathlib import Path
data = read_arff('toy.arff', counts='toy-counts.csv')
results = Results.load({str(TESTS / "experiments" / "stored-v1")!r})
Path('out').mkdir(exist_ok=True)
"""
# Leaves files that are ours, and so may be replaced, but have other labels and counts.
EARLIER = """
data = Dataset.from_arrays(data.X, data.Y, counts=data.counts*2, label_names=[*'abc'], name='toy')
"""
RECORD = ".glebridge-outputs"
PREDICT = "predict toy.arff toy.arff -m br-kernel -o out/a.arff --scores out/s.arff"

# The code, and whether its files belong together so that none may be replaced alone.
WRITES = {
    "ARFF, XML and counts": ("write_arff('out/a.arff', data)", True),
    "gzip": ("write_arff('out/a.arff.gz', data)", True),
    "bzip2": ("write_arff('out/a.arff.bz2', data)", True),
    "scores": ("glebridge.arff.write_scores('out/s.arff', data, data.counts / 7)", True),
    "predictions and scores": (
        f"glebridge.cli.app({PREDICT.split()}, standalone_mode=False)",
        True,
    ),
    "model": (
        f"save_model('out/a.model', load_model({str(TESTS / 'stored_models/1/gle.model')!r}))",
        True,
    ),
    "folds": (
        "glebridge.experiments.Study([data[:21]], [], folds=2).export_folds('out')",
        True,
    ),
    "exported predictions": ("results.export_predictions('out', fold=0)", False),
    "store": ("results.save('out')", False),
}


def contents(folder):
    skipped = "lock", RECORD
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in skipped)
    return {path: path.read_bytes() for path in files if path.suffix != ".part"}


def interrupt(confined, folder, code, size, kill):
    """Check that the write stops at `size` bytes, as it should, and return the files."""
    answer = confined(code, file_size=size, kill=kill)
    drafts = list(folder.rglob(".glebridge-*.part"))
    if kill:
        assert answer == "SIGKILL"
        assert size in [draft.stat().st_size for draft in drafts]
    else:
        assert answer.startswith("OSError: [Errno 27] File too large: '")
        assert (folder.parent / answer.split("'")[1]).is_file()
        assert drafts == []
    return contents(folder)


@pytest.fixture(autouse=True)
def toy(tmp_path):
    X, Y = make_problem(40, n_features=2, n_labels=3)
    write_arff(tmp_path / "toy.arff", Dataset.from_arrays(X.round(1), Y, counts=make_counts(Y)))


@pytest.mark.parametrize("case", WRITES)
def test_the_old_files_stay(case, confined, tmp_path):
    code, together = WRITES[case]
    folder = tmp_path / "out"
    assert confined(SETUP + code) == "done"
    new = contents(folder)
    if "data" in code:
        assert confined(SETUP + EARLIER + code) == "done"
    for name in {"a.model", "s.arff", "a.arff"} & {path.name for path in new}:
        (folder / name).write_bytes(b"old")
    old, largest = contents(folder), max(map(len, new.values()))
    for size, kill in [(0, False), (largest - 1, False), (largest // 2, True)]:
        left = interrupt(confined, folder, SETUP + code, size, kill)
        assert left.keys() == old.keys()
        for path, content in left.items():
            assert content == old[path] or (not together and content == new[path])
    assert confined(SETUP + code) == "done"
    assert contents(folder).keys() == new.keys()


def test_a_stored_cell_outlives_a_failed_save_over_it(confined, tmp_path):
    shutil.copytree(TESTS / "experiments" / "stored-v1", tmp_path / "out")
    before = Results.load(tmp_path / "out").to_frame("hamming_loss")
    for kill in (False, True):
        interrupt(confined, tmp_path / "out", SETUP + "results.save('out')", 300, kill)
        after = Results.load(tmp_path / "out").to_frame("hamming_loss")
        np.testing.assert_array_equal(after["value"], before["value"])


def test_reports(confined, tmp_path):
    (tmp_path / "out").mkdir()
    old = {tmp_path / "out" / name: b"old" for name in ("values.csv", "report.html")}
    for path, content in old.items():
        path.write_bytes(content)
    code = SETUP + "analysis = results.analysis().select(methods=['bad'])\n"
    code += "analysis.write('out', 'hamming_loss', overwrite=True)"
    for size, kill in [(1500, False), (100, True)]:  # the first files fit in 1500 bytes
        assert interrupt(confined, tmp_path / "out", code, size, kill) == old


def test_a_download(confined, tmp_path):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    names = ["toy.arff", "toy.xml"]
    hashes = {name: hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() for name in names}
    (tmp_path / "cache").mkdir()
    (cached := tmp_path / "cache" / "toy.arff").write_text("old")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        code = f"""
import os
os.environ['no_proxy'] = '127.0.0.1'
glebridge.datasets._SHA256 = {hashes}
glebridge.datasets.fetch_files('toy', cache='cache', base_url='http://127.0.0.1:{server.server_port}')
"""
        try:
            full, killed = (confined(code, file_size=300, kill=kill) for kill in (False, True))
            left = cached.read_text()
            again = confined(code)
        finally:
            server.shutdown()
    assert full.startswith("DataError: could not fetch")
    assert "File too large" in full
    assert (killed, left, again) == ("SIGKILL", "old", "done")
    assert cached.read_bytes() == (tmp_path / "toy.arff").read_bytes()


def test_a_draft_that_failed_is_not_put_in_place_with_the_others(tmp_path):
    def fail():
        with atomic_write(tmp_path / "bad") as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    with written_together():
        with pytest.raises(KeyboardInterrupt):
            fail()
        with atomic_write(tmp_path / "good") as stream:
            stream.write(b"whole")
        assert not (tmp_path / "good").exists()
    assert [path.name for path in tmp_path.glob("[.bg]*") if path.name != RECORD] == ["good"]
