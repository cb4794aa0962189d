"""Store a small model of each method that has none yet, in the current format's folder.

Files already here stand for what users have saved, and are never made again.
Run from the project's root: PYTHONPATH=tests python tests/stored_models/add.py
"""

import json
from pathlib import Path

import numpy as np
from scipy import sparse
from toy_data import make_counts, make_problem, quick_method

from glebridge import CLEMS, GLE, Dataset, SharedRidge, SharedSVM, save_model
from glebridge.methods import METHODS
from glebridge.storage import FORMAT_VERSION


def main():
    X, Y = make_problem(36, n_labels=3)
    X = np.round(X, 2)
    X[::7, 1], X[:, 2] = np.nan, X[:, 2] > 0
    models = {name: quick_method(name) for name in METHODS} | {
        "gle-low-rank": GLE(SharedRidge(rank=10, scaling="rank", kernel="cauchy")),
        "gle-hard": GLE(SharedRidge(scaling="unit", kernel="rbf"), votes="hard"),
        "gle-soft-svm": GLE(SharedSVM(scaling="standard"), votes="soft"),
        "clems-trees": CLEMS("rank", regressor="trees", n_trees=3, embedding="spectral"),
    }
    folder = Path(__file__).parent / str(FORMAT_VERSION)
    folder.mkdir(exist_ok=True)
    for name, model in models.items():
        if (path := folder / f"{name}.model").exists():
            continue
        form = np.array if name in METHODS else sparse.csr_matrix
        data = Dataset.from_arrays(form(X[:30]), Y[:30], counts=make_counts(Y[:30]))
        save_model(path, model.set_params(random_state=0).fit(data))
        expected = {
            "X": np.where(np.isnan(X[30:]), None, X[30:]).tolist(),
            "predictions": model.predict(X[30:]).tolist(),
            "scores": model.decision_function(X[30:]).round(9).tolist(),
        }
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
