import runpy

import pytest
from numpy.testing import assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import f1_score

from glebridge.arff import read_arff


def test_the_script_makes_the_committed_samples(samples, tmp_path):
    runpy.run_path(str(samples / "make_samples.py"))["make_samples"](tmp_path)
    made = {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    assert len(made) == 6
    assert made == {name: (samples / name).read_bytes() for name in made}


@pytest.mark.parametrize("part", ["train", "test"])
def test_the_counts_are_of_three_digits(samples, part):
    stem = samples / f"digits-{part}"
    dataset = read_arff(f"{stem}.arff", counts=f"{stem}-counts.csv")
    assert set(dataset.counts.sum(axis=1)) == {3}
    assert_array_equal(dataset.counts > 0, dataset.Y)


def test_the_samples_can_be_learned(samples):
    pairs = read_arff(samples / "pairs.arff")
    digits = [read_arff(samples / f"digits-{part}.arff") for part in ["train", "test"]]
    assert pairs.is_sparse
    for train, test, gamma in [(*digits, 3e-4), (pairs[:300], pairs[300:], 0.03)]:
        model = KernelRidge(kernel="rbf", gamma=gamma, alpha=0.1).fit(train.X, train.Y)
        assert f1_score(test.Y, model.predict(test.X) > 0.4, average="samples") > 0.8
