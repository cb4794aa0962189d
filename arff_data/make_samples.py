"""Compose scikit-learn's 8×8 digit images into the multi-label samples in this folder.

python arff_data/make_samples.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from glebridge.arff import write_arff
from glebridge.data import Dataset

SEED = 0
LABELS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def compose(
    images: np.ndarray, digits: np.ndarray, rows: int, places: int, random: np.random.RandomState
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return pictures of digits side by side, and how often each digit occurs in each.

    A digit tends to repeat its left neighbour or to count on from it, so labels are correlated.
    """
    pictures = np.zeros((rows, 8, 8 * places))
    counts = np.zeros((rows, 10))
    for picture, count in zip(pictures, counts, strict=True):
        digit = random.randint(10)
        for place in range(places):
            image = images[random.choice(np.flatnonzero(digits == digit))]
            picture[:, 8 * place : 8 * place + 8] = image
            count[digit] += 1
            digit = (digit + random.choice([0, 1, random.randint(10)], p=[0.3, 0.4, 0.3])) % 10
    names = [f"r{row}c{column}" for row in range(8) for column in range(8 * places)]
    return pd.DataFrame(pictures.reshape(rows, -1), columns=names), counts


def make_samples(folder: Path) -> None:
    # RandomState, unlike Generator, gives the same numbers in every NumPy release.
    random = np.random.RandomState(SEED)
    source = load_digits()
    train, test = np.split(random.permutation(len(source.target)), [1200])

    for part, pool, rows in [("train", train, 450), ("test", test, 150)]:
        pixels, counts = compose(source.images[pool], source.target[pool], rows, 3, random)
        dataset = Dataset.from_arrays(
            pixels, counts > 0, label_names=LABELS, counts=counts, name=f"digits-{part}"
        )
        write_arff(folder / f"digits-{part}.arff", dataset, style="mulan")
        if part == "train":
            (folder / "digits-train.xml").rename(folder / "digits.xml")

    pixels, counts = compose(source.images, source.target, 400, 2, random)
    frame = (pixels >= 8).join(pd.DataFrame(counts > 0, columns=LABELS))
    pairs = Dataset.from_frame(frame, LABELS, sparse=True, name="pairs")
    write_arff(folder / "pairs.arff", pairs, style="meka")


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        make_samples(Path(scratch))
        for made in Path(scratch).iterdir():
            (target / made.name).write_bytes(made.read_bytes())
