"""Data, and estimators that misbehave on purpose."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from sklearn.base import BaseEstimator
from toy_data import make_counts, make_problem

from glebridge import Dataset
from glebridge.experiments.data_spec import as_specs
from glebridge.experiments.loading import load_datasets
from glebridge.experiments.method_spec import as_methods
from glebridge.experiments.plan import make_plan
from glebridge.experiments.spec import StudySpec


def toy(name="toy", seed=0, counts=False, **shape):
    X, Y = make_problem(**{"n_rows": 45, "n_labels": 4, "seed": seed} | shape)
    return Dataset.from_arrays(X, Y, counts=make_counts(Y) if counts else None, name=name)


def load(datasets, given=False):
    return load_datasets(as_specs(datasets), given=given)


def plan(datasets, methods, split="kfold", folds=2, **options):
    datasets, methods = tuple(as_specs(datasets)), tuple(as_methods(methods))
    return make_plan(StudySpec(datasets, methods, split=split, folds=folds, **options))


def statuses(results):
    return results.cells().groupby("method", sort=False)["status"].agg(list).to_dict()


def wait_until(condition):
    """The bound only keeps a broken test from hanging."""
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("the condition never came true")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def noted_pids(folder):
    return [int(path.name) for path in Path(folder).glob("[0-9]*")]


class Unruly(BaseEstimator):
    """It draws its predictions from the global generator, after doing as `act` says.

    It leaves its process id in the folder `notes`, and behaves once that holds a file "behave".
    """

    def __init__(self, act="behave", notes=None):
        self.act = act
        self.notes = notes

    def fit(self, X, Y):
        self.n_labels_ = Y.shape[1]
        pids = [os.getpid()]
        if self.notes and Path(self.notes, "behave").exists():
            return self
        if self.act == "hang":
            pids.append(
                subprocess.Popen([sys.executable, "-c", "import time; time.sleep(900)"]).pid
            )
        for pid in pids if self.notes else []:
            Path(self.notes, str(pid)).touch()
        if self.act == "raise":
            raise RuntimeError("no luck")
        if self.act == "crash":
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        if self.act == "hang":
            sum(range(10**15))  # no other thread of the process can run meanwhile
        print("chatter on standard output")
        return self

    def predict(self, X):
        drawn = np.random.random((len(X), self.n_labels_))  # noqa: NPY002
        return drawn if self.act == "fractions" else drawn > 0.5
