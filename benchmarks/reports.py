"""The time to write a report of 20 datasets and 2 methods, against that of release 0.3.0.

    python benchmarks/reports.py RELEASED

RELEASED is a checkout of 0.3.0. It runs the study once, and each version then writes its report
from that store in a new process, in turns. The times are CPU seconds, loading and scoring included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from _measuring import print_header, print_row

TARGET = 4
STUDY = """
from sklearn.datasets import make_multilabel_classification as make
from glebridge import Dataset, compare
data = [Dataset.from_arrays(*make(random_state=n), name=f"data{n}") for n in range(20)]
compare(data, ["br-kernel", "mlknn"], folds=5, folder="study")
"""
REPORT = """
import tempfile, time
from glebridge.experiments import Results
began = time.process_time()
Results.load("study").write_reports(tempfile.mkdtemp(dir="."))
print(time.process_time() - began)
"""


def output_of(code: str, checkout: Path, folder: str) -> str:
    env = os.environ | {"PYTHONPATH": str(checkout.resolve()), "OMP_NUM_THREADS": "1"}
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env, text=True)


def main(released: Path) -> None:
    checkouts = released, Path(__file__).resolve().parents[1]
    with tempfile.TemporaryDirectory() as folder:
        output_of(STUDY, released, folder)
        turns = [[float(output_of(REPORT, each, folder)) for each in checkouts] for _ in range(2)]
    then, now = map(min, zip(*turns, strict=True))
    print_header(["0.3.0", "now", "ratio", "target"])
    print_row([f"{then:.1f} s", f"{now:.1f} s", f"{then / now:.1f}", TARGET])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("released", type=Path, help="a checkout of 0.3.0")
    main(parser.parse_args().released)
