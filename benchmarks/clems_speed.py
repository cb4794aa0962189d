"""CLEMS against its authors' recipe on half of enron."""

import numpy as np
from _data import load, parser
from _measuring import figure, in_new_process, print_header, print_row
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import train_test_split

from glebridge import CLEMS, Dataset
from glebridge.metrics import cost_matrix, example_f1


def dense_smacof(wanted: np.ndarray, W: np.ndarray, dimension: int) -> np.ndarray:
    """The best of 8 random starts, each of up to 300 Guttman transforms."""
    inverse = np.linalg.pinv(np.diag(W.sum(axis=1)) - W, hermitian=True)
    rng, results = np.random.default_rng(0), []
    for _ in range(8):
        points, previous = rng.random((len(W), dimension)), np.inf
        for _ in range(300):
            distances = euclidean_distances(points)
            stress = (W * (distances - wanted) ** 2).sum()
            if previous - stress < 1e-3 * stress:
                break
            B = -W * wanted / np.maximum(distances, 1e-9)
            points, previous = inverse @ ((B - np.diag(B.sum(axis=1))) @ points), stress
        results.append((stress, points))
    return min(results, key=lambda result: result[0])[1]


def recipe(train: Dataset, test: Dataset) -> float:
    sets, index, frequencies = np.unique(train.Y, axis=0, return_inverse=True, return_counts=True)
    size = len(sets)
    wanted, W = np.zeros((2, 2 * size, 2 * size))
    wanted[:size, size:] = np.sqrt(cost_matrix("f1", sets, sets))
    W[:size, size:] = frequencies[:, None]
    points = dense_smacof(wanted + wanted.T, W + W.T, sets.shape[1])
    forests = (
        RandomForestRegressor(100, random_state=0).fit(train.X, target)
        for target in points[index].T
    )
    found = np.column_stack([forest.predict(test.X) for forest in forests])
    return example_f1(test.Y, sets[cdist(found, points[size:]).argmin(axis=1)])


def ours(train: Dataset, test: Dataset) -> float:
    return example_f1(test.Y, CLEMS(random_state=0).fit(train).predict(test))


def main() -> None:
    data = load(parser(__doc__).parse_args().data, "enron")
    halves = train_test_split(data, train_size=0.5, random_state=0)
    quick, slow = in_new_process(ours, *halves), in_new_process(recipe, *halves)
    print_header(["fit and predict", "example F1", "CPU seconds", "peak GiB"])
    for name, run in [("CLEMS", quick), ("the recipe", slow)]:
        print_row([name, figure(run.result, 3), f"{run.cpu_seconds:.1f}", f"{run.peak_gib:.2f}"])
    print(f"\nCLEMS is {slow.cpu_seconds / quick.cpu_seconds:.0f} times as fast, by CPU time")


if __name__ == "__main__":
    main()
