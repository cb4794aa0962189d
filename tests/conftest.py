import gc
import os
import pickle
import signal
import threading
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Thousands of tests keep millions of objects, which the collector would walk through too often.
gc.set_threshold(50_000, 20, 50)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Test workers share the cores, and BLAS threads that wait for one another would slow them all.
if os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell's background job ignores Ctrl-C and passes that on, so the tests that send it would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The tests' own files are UTF-8. `.ci/tour.py` tries the product under Windows's code page.
if os.name == "nt":
    os.environ.setdefault("PYTHONUTF8", "1")

# With all the libraries loaded, frequent collections would be a notable part of the time.
gc.set_threshold(50_000)

ROOT = Path(__file__).resolve().parents[1]


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def no_garbage_for_later_files():
    """An unclosed socket warns when it is collected, and a later test may count that warning."""
    yield
    gc.collect()


@pytest.fixture(scope="session")
def shared():
    """The folder of real datasets and ARFF cases beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the MULAN and MEKA datasets in ../shared, which are not distributed")
    return folder


@pytest.fixture(scope="session")
def samples():
    """The small datasets that come with the project."""
    return ROOT / "arff_data"


@pytest.fixture(scope="session")
def java():
    """The real Weka, MEKA and MULAN, running in this process."""
    from glebridge.java import JavaError  # after the threads are set above
    from glebridge.java.jvm import require
    from glebridge.java.runtime import find_runtime

    try:
        runtime = find_runtime()
        require("MEKA")
        require("MULAN")
    except JavaError as error:
        pytest.skip(str(error))
    return runtime


@pytest.fixture(scope="session")
def boomer():
    pytest.importorskip("mlrl", reason="needs the extra `boomer`")


@pytest.fixture(autouse=True)
def boomer_as_a_parameter(request):
    """Many tests run for every method, or for every stored model."""
    if "boomer" in request.node.name.partition("[")[2].lower():
        request.getfixturevalue("boomer")


@pytest.fixture(scope="module")
def fits_here():
    """For tests that are not about workers, which take seconds to start.

    Fits are made on the run's own thread, unless they are parallel or have a time limit. A run
    waits before its fits while the event is clear.
    """
    from glebridge.experiments import fitting, study, workers

    def run_here(jobs, finish, cancelled, n_jobs):
        if n_jobs not in (None, 1) or any(job.time_limit for job in jobs):
            workers.run_locally(jobs, finish, cancelled, n_jobs=n_jobs)
            return
        while not (free.wait(0.01) or cancelled.is_set()):
            pass
        for job in takewhile(lambda _: not cancelled.is_set(), jobs):
            load = partial(pickle.loads, job.method.content)
            outcome = fitting.run_cell(load, job.data, job.split, lambda: None)
            finish(job, replace(outcome, versions=outcome.versions | job.method.versions()))

    free = threading.Event()
    free.set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(study, "run_locally", run_here)
        yield free


def pytest_runtest_setup(item):
    if os.name == "nt" and item.get_closest_marker("unix"):
        pytest.skip("needs Unix's signals, forks, links or shell")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI: {report.longrepr}"
    return report
