"""Store the small models that are not here yet, in the current format's folder.

Files already here stand for what users have saved, and are never made again.
Run from the project's root: PYTHONPATH=tests python tests/stored_models/add.py
"""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
from scipy import sparse
from toy_data import NEED_TRUST, make_counts, make_problem, quick_method

from glebridge import (
    CLEMS,
    GLE,
    Dataset,
    SharedRidge,
    SharedSVM,
    make_method,
    save_model,
)
from glebridge.methods import METHODS
from glebridge.metrics import Metric, get_metric, macro_f1
from glebridge.storage import FORMAT_VERSION

HERE = Path(__file__).parent
X, Y = make_problem(36, n_labels=3)
X = np.round(X, 2)
X[::7, 1], X[:, 2] = np.nan, X[:, 2] > 0


def rows(form=np.array, repeated=False):
    """Repeated rows come twice or three times, and some copies have other labels."""
    chosen = np.r_[:30, :12, :4] if repeated else np.r_[:30]
    labels = Y[chosen]
    labels[30::3, 0] ^= 1
    return Dataset.from_arrays(form(X[chosen]), labels, counts=make_counts(labels))


def outputs(model):
    return {
        "X": np.where(np.isnan(X[30:]), None, X[30:]).tolist(),
        "predictions": model.predict(X[30:]).tolist(),
        "scores": model.decision_function(X[30:]).round(9).tolist(),
        "probabilities": model.predict_proba(X[30:]).round(9).tolist(),
    }


def store(path, model, data, small=False):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        save_model(path, model.set_params(random_state=0).fit(data), small=small)
        path.with_suffix(".json").write_text(json.dumps(outputs(model)) + "\n")


def main():
    variants = {
        "gle-low-rank": GLE(SharedRidge(rank=10, scaling="rank", kernel="cauchy")),
        "gle-corrected": GLE(SharedRidge(memory_gib=6**2 * 8 / 2**30)),
        "gle-hard": GLE(SharedRidge(scaling="unit", kernel="rbf"), votes="hard"),
        "gle-soft-svm": GLE(SharedSVM(scaling="standard"), votes="soft"),
        "clems-trees": CLEMS("rank", regressor="trees", n_trees=3, embedding="spectral"),
        "least-cost-linear": make_method("least-cost", estimator="linear"),
    }
    models = {name: quick_method(name) for name in METHODS} | variants
    folder = HERE / str(FORMAT_VERSION)
    for name, model in models.items():
        form = np.array if name in METHODS else sparse.csr_matrix
        place = folder / "pickled" if name in NEED_TRUST else folder
        for ending, repeated in {"": False, "-repeated": True}.items():
            store(full := place / f"{name}{ending}.model", model, rows(form, repeated))
            if re.search("ridge_model|svm_members", zipfile.Path(full, "model.json").read_text()):
                store(folder / "small" / full.name, model, rows(form, repeated), small=True)
    with_pickles = {
        "own-measure": GLE(scoring=Metric("mine", "Mine", macro_f1, True)),
        "measure-at-2": GLE(scoring=get_metric("precision_at_2")),
        "java-meka": make_method("meka:CC"),
        "java-mulan": make_method("mulan:MLkNN"),
        "java-members": make_method("gle", estimator="weka:NaiveBayes"),
        "java-regressor": make_method("clems", regressor="weka:REPTree"),
    }
    for name, model in with_pickles.items():
        store(folder / "pickled" / f"{name}.model", model, rows(repeated=True))


if __name__ == "__main__":
    main()
