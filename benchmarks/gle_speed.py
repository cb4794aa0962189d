"""A whole default GLE on one fold of bibtex, against plain SVC for two of its members."""

import tempfile
from pathlib import Path

import numpy as np
from _data import load, parser
from _measuring import in_new_process, print_header, print_row
from sklearn.model_selection import KFold
from sklearn.svm import SVC

from glebridge import GLE, Dataset, save_model


def fit_and_predict(train: Dataset, test: Dataset) -> np.ndarray:
    model = GLE(scoring="hamming_loss", random_state=0).fit(train)
    model.predict(test)
    return model.labelsets_


def plain_members(train: Dataset, test: Dataset, labelsets: np.ndarray) -> None:
    for labels in labelsets:
        classes = np.unique(train.Y[:, labels], axis=0, return_inverse=True)[1]
        SVC(kernel="linear").fit(train.X, classes).predict(test.X)


def main() -> None:
    data = load(parser(__doc__).parse_args().data, "bibtex")
    train, test = (
        data[rows] for rows in next(KFold(3, shuffle=True, random_state=0).split(data.Y))
    )
    ours = in_new_process(fit_and_predict, train, test)
    plain = in_new_process(plain_members, train, test, ours.result[:2])
    print_header(["fit and predict", "seconds", "CPU seconds", "peak GiB"])
    for name, usage in [(f"GLE, {len(ours.result)} members", ours), ("SVC, 2 members", plain)]:
        print_row(
            [name, f"{usage.seconds:.1f}", f"{usage.cpu_seconds:.1f}", f"{usage.peak_gib:.2f}"]
        )
    print(f"\nGLE is {plain.seconds / ours.seconds:.1f} times as fast")
    with tempfile.TemporaryDirectory() as folder:
        save_model(path := Path(folder, "bibtex.model"), GLE(random_state=0).fit(data))
        print(f"The model of all {len(data)} rows takes {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
