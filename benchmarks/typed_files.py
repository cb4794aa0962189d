"""Time reading and writing JSON Lines, Parquet, Excel and fastText beside their libraries.

    python benchmarks/typed_files.py [--scale 1] [--repeats 3] [--formats jsonl parquet]

Each figure is the best of the repeats, in CPU seconds. The exit status is 1 if a ratio is over 2.
"""

import argparse
import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _measuring import print_header, print_row
from sklearn.preprocessing import MultiLabelBinarizer

from glebridge import read_data, write_data

TARGET = 2
FORMATS = ["jsonl", "parquet", "xlsx", "ft"]
Call = Callable[[], object]


def made_up(scale: float) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    rng = np.random.default_rng(0)
    for shape, rows, width in ("tall", 20_000, 50), ("wide", 100, 10_000):
        rows = int(rows * scale)
        features = pd.DataFrame(rng.random((rows, width))).add_prefix("x")
        labels = pd.DataFrame(rng.integers(2, size=(rows, 10))).add_prefix("y")
        yield shape, features.join(labels), {"labels": -10}
    rows, words = int(40_000 * scale), np.array([f"w{n}" for n in range(20_000)])
    posts = {
        "text": [" ".join(row) for row in rng.choice(words, (rows, 30)).tolist()],
        "labels": [sorted({*row}) for row in words[rng.zipf(2, (rows, 3)) % 30].tolist()],
    }
    yield "text", pd.DataFrame(posts), {"tags": "labels", "text_features": ["text"]}


def library_calls(format: str, frame: pd.DataFrame, path: Path) -> tuple[Call, Call]:
    """What a user would call to write the file, with all digits, and to read it."""

    def write_json() -> None:  # pandas's to_json rounds to 15 digits at most
        path.write_text("".join(json.dumps(row) + "\n" for row in frame.to_dict("records")))

    def write_fasttext() -> None:
        rows = zip(frame["labels"], frame["text"], strict=True)
        path.write_text("".join(f"__label__{' __label__'.join(tags)} {t}\n" for tags, t in rows))

    def read_fasttext() -> object:  # no library reads it
        rows = [line.split() for line in path.read_text().splitlines()]
        texts = [" ".join(w for w in row if not w.startswith("__label__")) for row in rows]
        tags = [[w for w in row if w.startswith("__label__")] for row in rows]
        return texts, MultiLabelBinarizer().fit_transform(tags)

    return {
        "jsonl": (write_json, lambda: pd.read_json(path, lines=True, precise_float=True)),
        "parquet": (lambda: frame.to_parquet(path), lambda: pd.read_parquet(path)),
        "xlsx": (
            lambda: frame.to_excel(path, index=False, engine="xlsxwriter"),
            lambda: pd.read_excel(path, engine="calamine"),
        ),
        "ft": (write_fasttext, read_fasttext),
    }[format]


def ratio(title: list[str], ours: Call, theirs: Call, repeats: int) -> float:
    times = np.zeros((repeats, 2))
    for repeat, side in np.ndindex(times.shape):
        start = time.process_time()
        (ours, theirs)[side]()
        times[repeat, side] = time.process_time() - start
    own, other = times.min(axis=0)
    print_row([*title, f"{own:.3f}", f"{other:.3f}", f"{own / other:.2f}×"])
    return own / other


def measure(
    format: str, shape: str, frame: pd.DataFrame, options: dict[str, Any], path: Path, repeats: int
) -> Iterator[float]:
    write, read = library_calls(format, frame, path)
    write()
    data = read_data(path, **options)
    assert len(data) == len(frame)
    yield ratio([format, shape, "read"], lambda: read_data(path, **options), read, repeats)
    if format != "xlsx":
        yield ratio([format, shape, "write"], lambda: write_data(path, data), write, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    given, ratios = parser.parse_args(), []
    print_header(["format", "file", "job", "glebridge (s)", "library (s)", "ratio"])
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for shape, frame, options in made_up(given.scale):
            for format in given.formats:
                if format != "ft" or shape == "text":
                    path = Path(folder, f"{shape}.{format}")
                    ratios += measure(format, shape, frame, options, path, given.repeats)
    sys.exit(max(ratios) > TARGET)


if __name__ == "__main__":
    main()
