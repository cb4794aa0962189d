"""Failures, time limits, cancelling and being killed."""

import os
import subprocess
import sys

import joblib
import pandas as pd
import psutil
import pytest
import threadpoolctl
from experiments.support import Unruly, is_gone, noted_pids, statuses, toy, wait_until
from sklearn.base import BaseEstimator

from glebridge import GlebridgeError, GlebridgeWarning, compare
from glebridge.errors import DataError
from glebridge.experiments import MethodSpec, Results, Study
from glebridge.progress import listen

pytestmark = pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")


@pytest.mark.unix
def test_a_bad_method_fails_its_own_cells_only(data, tmp_path):
    def study(limit):
        methods = {act: Unruly(act, tmp_path) for act in ("raise", "crash")}
        methods["hang"] = MethodSpec(Unruly("hang", tmp_path), time_limit=limit)
        return Study([data], methods | {"br": "br"}, split="holdout")

    with pytest.warns(GlebridgeWarning, match="3 of 4 fits have no result"):
        results = study(0.5).run(tmp_path / "out", n_jobs=2)
    cells = results.cells()
    assert list(cells["status"]) == ["failed", "failed", "timeout", "done"]
    assert cells["error"][0] == "RuntimeError: no luck"
    assert "crashed (Killed" in cells["error"][1]
    assert cells["error"][2] == "passed the time limit of 0.5 s"
    assert "in fit" in results.details("toy", "raise")["trace"]
    assert list(results.to_frame("micro_f1")["value"].isna()) == [True, True, True, False]
    with pytest.raises(DataError, match="no luck"):
        results.output("toy", "raise")
    wait_until(lambda: all(map(is_gone, noted_pids(tmp_path))))

    kept = Study([data], [Unruly("hang", tmp_path)], split="holdout", time_limit=0.5)
    run = kept.start(tmp_path / "out")
    assert run.progress == (1, 1)  # a timeout is not tried again
    run.wait()
    (tmp_path / "behave").touch()
    assert set(study(None).run(tmp_path / "out").cells()["status"]) == {"done"}


def test_cancelling_keeps_what_is_done_and_leaves_no_process(data, tmp_path):
    before = set(psutil.Process().children())
    study = Study([data], ["br", Unruly("hang", tmp_path)], folds=2)
    run = study.start(tmp_path / "out")
    wait_until(lambda: len(noted_pids(tmp_path)) == 2)
    assert (run.running, run.progress) == (True, (1, 4))
    assert run.results.to_frame("jaccard")["value"].count() == 1
    with pytest.raises(GlebridgeError, match="another run is writing"):
        study.start(tmp_path / "out")
    with pytest.raises(TimeoutError):
        run.wait(timeout=0)
    run.cancel()
    assert statuses(run.wait()) == {"br": ["done", "pending"], "Unruly": ["pending"] * 2}
    assert set(psutil.Process().children()) <= before
    wait_until(lambda: all(map(is_gone, noted_pids(tmp_path))))


def test_an_interrupt_or_a_failing_callback_ends_the_run(data, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = set(psutil.Process().children())
    study = Study([data], ["br", Unruly("hang")], folds=2)
    with listen(interrupt), pytest.raises(KeyboardInterrupt):
        study.run(tmp_path)
    with pytest.raises(ZeroDivisionError):
        Study([data], ["cc", Unruly("hang")]).start(
            tmp_path, n_jobs=2, on_cell=lambda _: 1 / 0
        ).wait()
    assert set(psutil.Process().children()) <= before


def test_a_killed_run_takes_its_workers_along_and_resumes(tmp_path):
    program = (
        "import sys; from experiments.support import Unruly, toy; from glebridge import compare\n"
        "compare([toy()], ['br', Unruly('hang', sys.argv[1])], folds=2, folder=sys.argv[1])"
    )
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], env=settings) as parent:
        try:
            wait_until(lambda: len(noted_pids(tmp_path)) == 2 or parent.poll() is not None)
            family = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    wait_until(lambda: all(is_gone(process.pid) for process in family))
    left = Results.load(tmp_path)
    assert statuses(left) == {"br": ["done", "pending"], "Unruly": ["pending"] * 2}

    (tmp_path / "behave").touch()
    resumed = compare([toy()], ["br", Unruly("hang", str(tmp_path))], folds=2, folder=tmp_path)
    assert set(resumed.cells()["status"]) == {"done"}
    pd.testing.assert_series_equal(resumed.cells().iloc[0], left.cells().iloc[0])


def test_workers_share_the_cores(data):
    class Counting(BaseEstimator):
        def fit(self, X, Y):
            threads = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
            raise ValueError(threads, joblib.effective_n_jobs(-1))

        def predict(self, X): ...

    errors = compare([data], [Counting()], folds=2, n_jobs=2).cells()["error"]
    assert set(errors) == {f"ValueError: ({{1}}, {max(1, joblib.cpu_count() // 2)})"}
