"""A real scheduler with worker processes of its own, on this machine's loopback address."""

import os
import threading
from contextlib import contextmanager
from dataclasses import replace

import dask
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from experiments.support import Unruly, is_gone, noted_pids, statuses, wait_until

from glebridge import compare, write_arff
from glebridge.errors import OptionError
from glebridge.experiments import MethodSpec, Study, cluster


@contextmanager
def local_client(folder, n_workers, settings):
    place = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    no_pages = {f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")}
    with (
        dask.config.set(no_pages | settings | {"temporary-directory": str(folder / "dask")}),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address="127.0.0.1:0",
            **place,
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [socket for process in family for socket in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with local_client(tmp_path_factory.mktemp("cluster"), 2, {}) as client:
        yield client


@pytest.mark.usefixtures("jars")
def test_a_killed_worker_changes_no_result(client, data, tmp_path):
    (path, _) = write_arff(tmp_path / "toy.arff", data)
    methods = [Unruly("hang", tmp_path), "gle", "meka:CC"]
    run = Study([path], methods, split="holdout").start(scheduler=client.scheduler.address)
    path.unlink()  # the workers get no file
    wait_until(lambda: len(noted_pids(tmp_path)) == 2)
    (tmp_path / "behave").touch()
    hanging = [psutil.Process(pid) for pid in noted_pids(tmp_path)]
    (host,) = {process.parent() for process in hanging} - set(hanging)
    assert host in psutil.Process().children(recursive=True)
    host.kill()
    results, serial = run.wait(), compare([data], methods, split="holdout")
    assert results.to_frame().equals(serial.to_frame())
    assert set(results.cells()["status"]) == {"done"}
    for method in results.methods:
        ours, theirs = results.output("toy", method), serial.output("toy", method)
        assert np.array_equal(ours.scores, theirs.scores)
    wait_until(lambda: all(map(is_gone, noted_pids(tmp_path))))


@pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")
def test_lost_workers_fail_only_a_fit_that_was_running_at_several(data, tmp_path, monkeypatch):
    """One thread, so that the others are only queued. Dask gives up on them all at each loss."""
    monkeypatch.setattr(cluster, "_MOST_LOSSES", 2)
    methods = {"hang": Unruly("hang", tmp_path), "queued": "all-labels", "too": "frequent-set"}
    with local_client(tmp_path, 1, {"distributed.scheduler.allowed-failures": 0}) as client:
        run = Study([data], methods, split="holdout").start(scheduler=client)
        for losses in (1, 2):
            wait_until(lambda count=2 * losses: len(noted_pids(tmp_path)) == count)
            (pid,) = client.run(os.getpid).values()
            psutil.Process(pid).kill()
        results = run.wait()
    assert statuses(results) == {"hang": ["failed"], "queued": ["done"], "too": ["done"]}


@pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")
@pytest.mark.unix
def test_crashes_and_cancelling_spare_the_cluster(client, data, tmp_path):
    hosts = set(client.nthreads())  # the one that was killed above may come back at any time
    methods = {"crash": Unruly("crash"), "hang": Unruly("hang", tmp_path)}
    run = Study([data], methods, split="holdout").start(scheduler=client)
    wait_until(lambda: len(noted_pids(tmp_path)) == 2 and run.progress == (1, 2))
    kinds = client.run_on_scheduler(lambda dask_scheduler: set(dask_scheduler.task_prefixes))
    assert kinds == {"glebridge-data", "glebridge-fit"}  # as one kind, fits would not be spread
    run.cancel()
    assert statuses(run.wait()) == {"crash": ["failed"], "hang": ["pending"]}
    wait_until(lambda: all(map(is_gone, noted_pids(tmp_path))))
    assert set(client.nthreads()) >= hosts > set()


@pytest.mark.filterwarnings("ignore::glebridge.errors.GlebridgeWarning")
def test_processes_are_reused_until_a_time_limit_or_the_end(client, data, tmp_path):
    client.wait_for_workers(2)
    methods = {
        "hang": MethodSpec(Unruly("hang"), time_limit=0.2, skip=["many"]),
        "fine": MethodSpec(Unruly(notes=tmp_path), skip=["one"]),
    }
    results = compare(
        [replace(data, name="one"), replace(data, name="many")],
        methods,
        split={"one": [[0]], "many": "KFold n_splits=8"},
        scheduler=client,
    )
    assert statuses(results) == {"hang": ["timeout"], "fine": ["done"] * 8}
    assert 1 <= len(noted_pids(tmp_path)) <= 3
    assert all(map(is_gone, noted_pids(tmp_path)))


def test_a_process_ends_by_itself_if_its_run_has_gone(monkeypatch):
    monkeypatch.setattr(cluster, "_IDLE_SECONDS", 0.01)
    with cluster._worker_for("gone") as worker:
        monkeypatch.setattr(worker, "close", (closed := threading.Event()).set)
    assert closed.wait(60)
    assert not cluster._idle


def test_a_bad_scheduler_is_refused(data):
    with pytest.raises(OptionError, match="an address or a Dask Client"):
        compare([data], ["br"], scheduler=8786)
    with pytest.raises(OptionError, match="n_jobs or a scheduler"):
        compare([data], ["br"], scheduler="", n_jobs=2)


def test_a_fit_is_made_again_once_a_file_that_it_read_has_changed(client, data, tmp_path):
    settings = tmp_path / "settings.txt"

    class Configured(Unruly):
        def predict(self, X):
            return np.full((len(X), self.n_labels_), int(settings.read_text()))

    study = Study([data], {"mine": Configured()}, split="holdout")
    settings.write_text("0")
    study.run(tmp_path / "out", scheduler=client)
    assert study.start(tmp_path / "out", scheduler=client).wait().cells()["status"].eq("done").all()
    assert not (tmp_path / "out" / "earlier").exists()
    settings.write_text("1")
    with pytest.warns(UserWarning, match="settings.txt"):
        results = study.run(tmp_path / "out", scheduler=client)
    assert results.output("toy", "mine").predictions.all()
