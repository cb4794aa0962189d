"""Use every part of the installed glebridge once, on any system, as a user would from a terminal.

Usage: python .ci/tour.py [commands] [study] [bridge] [plugin]; all four by default.
"""

import csv
import ctypes
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import psutil

SAMPLES = Path(__file__).resolve().parents[1] / "arff_data"
GLEBRIDGE = shutil.which("glebridge", path=sysconfig.get_path("scripts"))
TRAIN, TEST, PAIRS = (
    Path("mes données", f"{name}.arff") for name in ("digits-train", "digits-test", "pairs")
)
PATIENCE = 1800


def run(*command, encoding="utf-8", **options):
    print(">", *command, flush=True)
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE, **options
    )
    out, said = done.stdout.decode(encoding), done.stderr.decode(errors="replace")
    assert done.returncode == 0, f"status {done.returncode}:\n{out}\n{said}"
    assert not re.search("Traceback|Exception|Unable to create", out + said), out + said
    return out


def glebridge(*arguments):
    return run(GLEBRIDGE, *arguments)


def measured(predictions):
    from glebridge import evaluate, read_data

    return evaluate(read_data(TEST).Y, read_data(predictions).Y)


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def commands():
    assert "digits" in glebridge("info", TRAIN)
    glebridge("predict", TRAIN, TEST, "-o", "prédit.arff", "--jobs", "2")
    scored = json.loads(glebridge("score", TEST, "prédit.arff", "--json"))
    assert scored["example_f1"] > 0.7
    glebridge("fit", TRAIN, "-o", "modèle.model", "--jobs", "1")
    glebridge("apply", "modèle.model", TEST, "-o", "appliqué.arff")
    assert Path("appliqué.arff").read_bytes() == Path("prédit.arff").read_bytes()
    glebridge("convert", PAIRS, "--to", "csv", "-o", "converti")
    assert len(rows_of("converti/pairs.csv")) > 100
    if os.name == "nt":  # a file that is open cannot be replaced
        with Path("converti/pairs.csv").open("rb"):
            command = [GLEBRIDGE, "predict", TRAIN, TEST, "-o", "converti/pairs.csv"]
            said = subprocess.run(command, capture_output=True, encoding="utf-8").stderr
        assert "has it open" in said, said


def study():
    """A study that is stopped by Ctrl-C and run again equals one that ran through."""
    from glebridge import read_data

    prices = Path("mes données", "new prices.csv")
    lines = ["label,miss,false_alarm", *(f"{name},3,1" for name in read_data(PAIRS).label_names)]
    prices.write_text("\n".join(lines), encoding="utf-8")
    priced = "least-cost cost=prices:" + str(prices).replace(" ", "\\ ")
    methods = ["-m", "gle", "-m", "frequent-set", "-m", "gle-paper", "-m", priced]
    command = ["compare", PAIRS, *methods, "--folds", "3", "--metric", "example_f1", "-o"]

    # A console of its own, so that the Ctrl-C stays there.
    apart = {"creationflags": subprocess.CREATE_NO_WINDOW} if os.name == "nt" else {}
    run(sys.executable, __file__, "--interrupt", *command, "étude", **apart)
    kept = {path: path.stat().st_mtime_ns for path in finished_cells("étude")}
    assert 0 < len(kept) < 12, kept
    assert {json.loads(path.read_bytes())["status"] for path in kept} == {"done"}

    table = glebridge(*command, "étude", "--export-predictions")
    assert {"●", "±"} <= set(table), table
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert glebridge(*command, "entière", "--jobs", "1") == table
    assert rows_of("étude/values.csv") == rows_of("entière/values.csv")


def finished_cells(folder):
    return sorted(Path(folder, "store", "cells").glob("*.json"))


def interrupt(arguments):
    """Run a study, and press Ctrl-C once a cell is stored. No worker may outlive it."""
    signal.signal(signal.SIGINT, lambda *_: None)
    if os.name == "nt":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # in case it was to be ignored
    else:
        os.setsid()
    process = subprocess.Popen([GLEBRIDGE, *arguments], stderr=subprocess.PIPE)
    deadline = time.monotonic() + PATIENCE
    while not finished_cells(arguments[-1]):
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    started = psutil.Process(process.pid).children(recursive=True)
    os.kill(0, signal.CTRL_C_EVENT if os.name == "nt" else signal.SIGINT)  # to the whole terminal
    said = process.communicate(timeout=PATIENCE)[1].decode()
    assert process.returncode == 130, said
    assert f"goes on from the fits in {arguments[-1]}" in said, said
    assert started
    assert not psutil.wait_procs(started, timeout=30)[1]


def bridge():
    glebridge("java", "setup")
    for method in ("meka:BR", "mulan:MLkNN"):
        glebridge("predict", TRAIN, TEST, "-m", method, "-o", "java.arff")
        assert measured("java.arff")["example_f1"] > 0.5
    glebridge("compare", PAIRS, "-m", "meka:CC", "--folds", "2", "--jobs", "1", "-o", "java")
    assert [row["status"] for row in rows_of("java/cells.csv")] == ["done", "done"]
    # With an empty cache, the jars join a JVM that is already running.
    home = Path("à part").resolve()
    run(
        sys.executable, "-c", LATE_JARS, TRAIN, env=os.environ | {"GLEBRIDGE_JAVA_CACHE": str(home)}
    )
    assert any((home / "wekafiles").iterdir())


LATE_JARS = """
import os, sys
from glebridge import read_data
from glebridge.java import MekaClassifier, WekaClassifier
data = read_data(sys.argv[1])[:60]
WekaClassifier("J48").fit(data.X, data.Y[:, 0])
del os.environ["GLEBRIDGE_JAVA_CACHE"]
assert (MekaClassifier("BR").fit(data).predict(data) == data.Y).mean() > 0.9
"""


def plugin():
    """MEKA's own command line scores our GLE as our command does."""
    from glebridge.java import class_path
    from glebridge.java.runtime import find_runtime

    glebridge("java", "plugin", "-o", "mon plugin.jar")
    jars = os.pathsep.join(map(str, ["mon plugin.jar", *class_path()]))
    report = run(
        *(find_runtime().program("java"), "-cp", jars, "meka.classifiers.multilabel.GLE"),
        *("-t", TRAIN, "-T", TEST, "-threshold", "0.5"),
        encoding="latin-1",
        env=os.environ | {"GLEBRIDGE_TIMEOUT": str(PATIENCE)},
    )
    glebridge("predict", TRAIN, TEST, "-o", "python.arff")
    ours = 1 - measured("python.arff")["subset_loss"]
    theirs = re.search(r"Exact match +(\S+)", report)[1].replace(",", ".")
    assert abs(float(theirs) - ours) <= 0.0005, (theirs, ours)


def main(names):
    parts = {part.__name__: part for part in (commands, study, bridge, plugin)}
    if unknown := set(names) - set(parts):
        sys.exit(f"there is no part {min(unknown)!r}; use {', '.join(parts)}")
    sys.stdout.reconfigure(encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix="José's work ", ignore_cleanup_errors=True) as folder:
        shutil.copytree(SAMPLES, Path(folder, "mes données"))
        os.chdir(folder)
        for name in names or parts:
            parts[name]()
            print(f"{name}: passed", flush=True)
        os.chdir(SAMPLES)


if __name__ == "__main__":
    interrupt(sys.argv[2:]) if sys.argv[1:2] == ["--interrupt"] else main(sys.argv[1:])
