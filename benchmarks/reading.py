"""Time the readers and writers of CSV, LIBSVM, MATLAB and ARFF beside their libraries' own calls.

    python benchmarks/reading.py [--scale 1] [--repeats 3] [--formats csv svm mat arff]
    python benchmarks/reading.py FOLDER

The files are made up: tall and wide, dense and sparse. With a folder, `read_data` is timed beside
liac-arff on its ARFF files over 1 MB instead. A library's call only gives a frame, matrices or
lists; ours also finds the labels and checks them. Times are the least CPU seconds of the repeats,
with the two sides taking turns. The exit status is 1 if one of ours takes over twice as long.
"""

import argparse
import bz2
import gzip
import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import scipy.io
from _measuring import print_header, print_row
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.preprocessing import MultiLabelBinarizer

from glebridge import Dataset, read_data, write_data
from glebridge.arff import is_arff
from glebridge.data.exchange import import_liac

TARGET = 2
FORMATS = ["csv", "svm", "mat", "arff"]

Call = Callable[[], object]
Case = tuple[str, str, Call, Call]  # what is done, the library's call by name, ours and theirs

liac = import_liac()


def made_up(rows: int, width: int, filled: int | None = None) -> Dataset:
    """Features with six decimals, of which each row has about `filled` if they are sparse."""
    rng = np.random.default_rng(0)
    if filled is None:
        X = rng.normal(size=(rows, width)).round(6)
    else:
        X = sparse.csr_matrix(sparse.random_array((rows, width), density=filled / width, rng=rng))
        X.data = X.data.round(6)
    return Dataset.from_arrays(X, rng.random((rows, 20)) < 0.15)


def read_with_liac(path: Path, is_sparse: bool) -> object:
    opener = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    with opener(path, "rt", encoding="utf-8") as stream:
        return liac.load(stream, return_type=liac.COO if is_sparse else liac.DENSE)


def both_ways(shape: str, data: Dataset, path: Path) -> Iterator[Case]:
    """Each side writes its own file, and both read ours."""
    theirs, options = path.with_stem("theirs"), {}
    match path.suffix:
        case ".csv":
            options = {"labels": -20}
            write = "to_csv", partial(data.to_frame().to_csv, theirs, index=False)
            reads = [("read_csv", partial(pd.read_csv, path))]
        case ".svm":
            dump = partial(dump_svmlight_file, data.X, data.Y, str(theirs), multilabel=True)
            write = "dump_svmlight_file", dump
            reads = [("load_svmlight_file", partial(load_svmlight_file, path, multilabel=True))]
        case ".mat":
            variables = {"data": data.X, "target": 2 * data.Y.T - 1}
            scipy.io.savemat(bare := path.with_stem("bare"), variables, do_compression=True)
            load = partial(scipy.io.loadmat, spmatrix=True)
            yield (
                f"read mat, {shape}, no names",
                "loadmat",
                partial(read_data, bare),
                partial(load, bare),
            )
            variables["feature_names"] = np.array(data.encoded_names, dtype=object)
            write = "savemat", partial(scipy.io.savemat, theirs, variables, do_compression=True)
            reads = [("loadmat", partial(load, path))]
        case _:
            content = data.to_liac()
            write = "liac-arff", lambda: theirs.write_text(liac.dumps(content))
            reads = [("liac-arff", partial(read_with_liac, path, data.is_sparse))]
            if not data.is_sparse:
                reads.append(("loadarff", partial(scipy.io.arff.loadarff, path)))
    title = f"{path.suffix[1:]}, {shape}"
    yield f"write {title}", write[0], partial(write_data, path, data), write[1]
    for name, read in reads:
        yield f"read {title}", name, partial(read_data, path, **options), read


def with_indicators(path: Path, split: Callable[[str], list[str]]) -> object:
    """What it takes to get texts and labels with pandas and scikit-learn."""
    frame = pd.read_csv(path)
    return frame["text"].tolist(), MultiLabelBinarizer().fit_transform(frame["tags"].map(split))


def sheets(scale: float, path: Path) -> Iterator[Case]:
    """CSV files with more in them than numbers."""
    rng, rows = np.random.default_rng(0), int(40_000 * scale)
    words = np.array([f"w{n}" + "," * (n % 50 == 0) for n in range(20_000)])
    texts = [" ".join(row) for row in rng.choice(words, (rows, 50)).tolist()]
    tags = [[f"t{n}" for n in set(row)] for row in (rng.zipf(1.3, (rows, 3)) % 200).tolist()]
    posts = partial(read_data, path, tags="tags", text_features=["text"])
    for join, split in (";".join, partial(str.split, sep=";")), (json.dumps, json.loads):
        pd.DataFrame({"text": texts, "tags": list(map(join, tags))}).to_csv(path, index=False)
        title = f"read csv, texts with 200 tags as {join(['a', 'b'])}"
        yield title, "read_csv and a binarizer", posts, partial(with_indicators, path, split)
        yield (
            title,
            "read_csv",
            posts,
            partial(pd.read_csv, path),
        )
    frame = made_up(rows // 2, 100).to_frame()
    frame.to_csv(path, index=False, sep=";", decimal=",")
    theirs = partial(pd.read_csv, path, sep=";", decimal=",")
    yield "read csv, decimal commas", "read_csv", partial(read_data, path, -20), theirs
    frame.iloc[:, :100] = frame.iloc[:, :100].mask(rng.random((len(frame), 100)) < 0.02)
    for column in frame.columns[:10]:
        frame[column] = rng.choice(["red", "green", "dark, blue"], len(frame))
    frame.to_csv(path, index=False)
    yield (
        "read csv, categories and gaps",
        "read_csv",
        partial(read_data, path, -20),
        partial(pd.read_csv, path),
    )


def made_up_cases(formats: list[str], scale: float, folder: Path) -> Iterator[Case]:
    dense = {"tall": (20_000, 50), "wide": (100, 15_000)}
    thin = {"sparse tall": (20_000, 1000, 50), "sparse wide": (5000, 50_000, 100)}
    for ending in formats:
        shapes = {"csv": dense, "svm": thin}.get(ending, dense | thin)
        for shape, (rows, *sizes) in shapes.items():
            (place := folder / f"{ending} {shape}").mkdir()
            yield from both_ways(shape, made_up(int(rows * scale), *sizes), place / f"a.{ending}")
        if ending == "csv":
            yield from sheets(scale, folder / "sheet.csv")


def real_cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.rglob("*")):
        if is_arff(path) and path.stat().st_size > 1_000_000:
            theirs = partial(read_with_liac, path, read_data(path).is_sparse)
            yield f"read {path.name}", "liac-arff", partial(read_data, path), theirs


def cpu_seconds(call: Call) -> float:
    start = time.process_time()
    result = call()
    seconds = time.process_time() - start
    del result
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of rows")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    options, worst = parser.parse_args(), 0.0
    warnings.simplefilter("ignore")
    print_header(["task", "beside", "ours (s)", "theirs (s)", "ratio"])
    with TemporaryDirectory() as scratch:
        cases = made_up_cases(options.formats, options.scale, Path(scratch))
        for title, peer, *calls in real_cases(options.folder) if options.folder else cases:
            times = [list(map(cpu_seconds, calls)) for _ in range(options.repeats)]
            ours, theirs = np.min(times, axis=0)
            print_row([title, peer, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"])
            worst = max(worst, ours / theirs)
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
