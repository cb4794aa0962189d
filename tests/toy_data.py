"""Small learnable problems for the tests."""

import numpy as np

from glebridge import make_method

SMALL = {
    "clems": {"n_trees": 10},
    "least-cost": {"n_trees": 10},
    "cft": {"n_rounds": 2},
    "ecc": {"n_chains": 2},
    "forest": {"n_estimators": 8, "max_features": 0.6, "min_samples_leaf": 3},
    "boosted": {"max_iter": 4, "learning_rate": 0.5, "min_samples_leaf": 5, "max_depth": 3},
    "mlp": {"hidden_layer_sizes": 8, "max_iter": 12, "learning_rate_init": 0.1},
    "boomer": {"max_rules": 60},
}
NEED_TRUST = {"boosted", "boomer"}  # their model files hold pickles


def make_problem(n_rows=90, n_features=6, n_labels=5, seed=0, noise=0.5):
    """Labels that are noisy half-spaces of the features; some rows have none."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    directions = rng.normal(size=(n_features, n_labels))
    directions /= np.linalg.norm(directions, axis=0)
    return X, (X @ directions + noise * rng.normal(size=(n_rows, n_labels)) > 0.4).astype(int)


def make_counts(Y, seed=0):
    return Y * np.random.default_rng(seed).integers(1, 8, Y.shape)


def quick_method(name):
    """A seeded learner from the table, with few trees and rounds."""
    return make_method(name, random_state=0, **SMALL.get(name, {}))


def make_visits(n_patients, seed):
    """Four noisy visits of each patient, whose labels the features only partly explain."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(n_patients, 12))
    labels = features[:, :4] + rng.normal(size=(n_patients, 4)) > 0.5
    patients = rng.permutation(np.repeat(np.arange(n_patients), 4))
    return (
        features[patients] + 0.1 * rng.normal(size=(len(patients), 12)),
        labels[patients],
        patients,
    )
